class_name CaveMenu
extends Node2D
## Three slots. Each continues its save, or begins a new game if it has none.

const FIRST_ROOM: String = "res://demo/cave/rooms/entrance.tscn"
const QUICK_SUFFIX: String = "_quick"

static var _slot_in_play: String = "default"

@onready var _slots: HBoxContainer = %Slots
@onready var _dialogue: Dialogue = $Dialogue


## Each game has a quick save of its own, or a quick load could bring in another game.
static func get_quick_slot() -> String:
	return _slot_in_play + QUICK_SUFFIX


func _ready() -> void:
	for card: SlotCard in _slots.get_children():
		card.play_button.pressed.connect(_play.bind(card.slot))
		card.erase_button.pressed.connect(_erase.bind(card))
	_slots.get_child(0).play_button.grab_focus()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file(Game.TITLE)


func _play(slot: String) -> void:
	_slot_in_play = slot
	if CheckpointManager.get_save_status(slot) == CheckpointManager.SAVE_NONE:
		CheckpointManager.new_game(FIRST_ROOM, slot)
	else:
		CheckpointManager.continue_game(slot)


func _erase(card: SlotCard) -> void:
	var question: String = "Erase this game for good?"
	match CheckpointManager.get_save_status(card.slot):
		CheckpointManager.SAVE_DAMAGED:
			question = "This slot is not empty: its save is damaged. Erase it for good?"
		CheckpointManager.SAVE_NEWER:
			question = "A newer version of the game can still load this save. Erase it for good?"
	var answer: int = await _dialogue.ask(card.title, question, ["Keep it", "Erase it"])
	if answer == 1:
		CheckpointManager.delete_save(card.slot)
		CheckpointManager.delete_save(card.slot + QUICK_SUFFIX)
		card.refresh()
	card.play_button.grab_focus()
