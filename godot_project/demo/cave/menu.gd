extends Node2D
## Three slots. Each continues its save, or begins a new game if it has none.

const FIRST_ROOM: String = "res://demo/cave/rooms/entrance.tscn"

@onready var _slots: GridContainer = %Slots


func _ready() -> void:
	var saves: Dictionary = {}
	for save: Dictionary in CheckpointManager.list_saves():
		saves[save.slot] = save
	for number: int in range(1, 4):
		var slot: String = "%s_cave_%d" % [Game.slot, number]
		var play: Button = _add_button(_describe(number, saves.get(slot, {})), 420.0)
		play.pressed.connect(_play.bind(slot))
		var erase: Button = _add_button("Erase", 80.0)
		erase.disabled = slot not in saves
		erase.pressed.connect(_erase.bind(slot))
	_slots.get_child(0).grab_focus()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file(Game.TITLE)


func _describe(number: int, save: Dictionary) -> String:
	if save.is_empty():
		return "%d.  New game" % number
	var room: String = save.level.get_file().get_basename().capitalize()
	var time: String = "%d:%02d" % [save.play_time / 60.0, fmod(save.play_time, 60.0)]
	return "%d.  %s      %s      Deaths: %d" % [number, room, time, save.deaths]


func _add_button(text: String, width: float) -> Button:
	var button: Button = Button.new()
	button.text = text
	button.custom_minimum_size = Vector2(width, 46.0)
	_slots.add_child(button)
	return button


func _play(slot: String) -> void:
	if CheckpointManager.has_save(slot):
		CheckpointManager.continue_game(slot)
	else:
		CheckpointManager.new_game(FIRST_ROOM, slot)


func _erase(slot: String) -> void:
	CheckpointManager.delete_save(slot)
	get_tree().reload_current_scene()
