extends Node2D

@onready var _key: Sprite2D = $Hud/Key


func _process(_delta: float) -> void:
	_key.visible = Game.keys > 0


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file("res://demo/cave/menu.tscn")
