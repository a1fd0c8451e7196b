extends Area2D


func _on_body_entered(_player: Node2D) -> void:
	Game.keys += 1
	queue_free()
