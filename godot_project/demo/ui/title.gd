extends Node2D

@onready var _continue: Button = %Continue
@onready var _new_game: Button = %NewGame
@onready var _note: Label = %Note


func _ready() -> void:
	_continue.disabled = not CheckpointManager.has_save(Game.TRAIL_SLOT)
	(_new_game if _continue.disabled else _continue).grab_focus()
	for save: Dictionary in CheckpointManager.list_saves():
		if save.slot == Game.TRAIL_SLOT:
			_note.text = _describe(save)


func _describe(save: Dictionary) -> String:
	var level: String = save.level.get_file().get_basename().capitalize()
	var place: String = save.checkpoint.capitalize() if save.checkpoint else "Start"
	if save.completed:
		place = "Finished!"
	return "%s, %s      Deaths: %d" % [level, place, save.deaths]


func _on_continue_pressed() -> void:
	CheckpointManager.continue_game(Game.TRAIL_SLOT)


func _on_new_game_pressed() -> void:
	CheckpointManager.new_game(Game.FIRST_LEVEL, Game.TRAIL_SLOT)


func _on_levels_pressed() -> void:
	get_tree().change_scene_to_file("res://demo/ui/level_select.tscn")


func _on_cave_pressed() -> void:
	get_tree().change_scene_to_file("res://demo/cave/menu.tscn")
