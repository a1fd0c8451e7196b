extends Area2D

signal pulled

var is_pulled: bool = false

@onready var _handle: Sprite2D = $Handle


func _process(delta: float) -> void:
	_handle.rotation = move_toward(_handle.rotation, 0.6 if is_pulled else -0.6, 8.0 * delta)


func _on_body_entered(_player: Node2D) -> void:
	if not is_pulled:
		is_pulled = true
		pulled.emit()
