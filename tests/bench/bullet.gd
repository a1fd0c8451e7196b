extends Sprite2D


func _physics_process(delta: float) -> void:
	position.y -= 600.0 * delta
