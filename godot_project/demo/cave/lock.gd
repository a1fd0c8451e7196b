extends StaticBody2D


func _on_body_entered(_player: Node2D) -> void:
	if Game.keys > 0:
		Game.keys -= 1
		queue_free()
