extends Area2D

@onready var _sprite: Sprite2D = $Sprite


func _on_body_entered(_player: Node2D) -> void:
	if _sprite.frame == 0:
		_sprite.frame = 1
		Game.score += 500
