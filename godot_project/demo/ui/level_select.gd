extends Node2D
## The trail's levels. Each is open once the one before it has been completed.

@onready var _levels: HBoxContainer = %Levels


func _ready() -> void:
	# The cave may be the game in play, so this reads the trail's own save.
	var save: CheckpointSave = CheckpointManager.open_save(Game.TRAIL_SLOT)
	var is_open: bool = true
	for card: LevelCard in _levels.get_children():
		var record: Dictionary = save.get_level_record(card.scene) if save else {}
		card.show_record(record, is_open)
		is_open = record.get("times_completed", 0) > 0
	_levels.get_child(0).play_button.grab_focus()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file(Game.TITLE)
