extends Node2D

@onready var _manager: CheckpointManager = $CheckpointManager
@onready var _notice: Label = $Hud/Screen/Notice


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file("res://demo/cave/menu.tscn")
	elif event.is_action_pressed(&"quick_save"):
		var error: Error = _manager.save_copy(CaveMenu.get_quick_slot())
		_tell("Quick saved" if error == OK else "Cannot quick save now")
	elif event.is_action_pressed(&"quick_load"):
		if CheckpointManager.has_save(CaveMenu.get_quick_slot()):
			CheckpointManager.load_copy(CaveMenu.get_quick_slot())
		else:
			_tell("There is no quick save")


func _tell(text: String) -> void:
	_notice.text = text
	_notice.modulate.a = 1.0
	var tween: Tween = create_tween()
	tween.tween_interval(1.0)
	tween.tween_property(_notice, ^"modulate:a", 0.0, 0.4)
