extends Node2D

## Where the gate leads. The last level leaves it empty.
@export_file("*.tscn") var next_level: String

@onready var _manager: CheckpointManager = $CheckpointManager


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file(Game.TITLE)


func _on_gate_body_entered(_player: Node2D) -> void:
	_manager.complete_level()
	get_tree().change_scene_to_file.call_deferred(next_level if next_level else Game.TITLE)
