extends Area2D
## An ordinary coin, which knows nothing of checkpoints. The tracker above it does the counting.

var _age: float = 0.0

@onready var _sprite: Sprite2D = $Sprite


func _process(delta: float) -> void:
	_age += delta
	_sprite.scale.x = 0.1 + 0.4 * absf(cos(_age * 2.5 + position.x / 90.0))


func _on_body_entered(_player: Node2D) -> void:
	Game.score += 10
	set_deferred(&"monitoring", false)
	var tween: Tween = create_tween().set_parallel()
	tween.tween_property(_sprite, ^"position:y", -40.0, 0.5)
	tween.tween_property(_sprite, ^"modulate:a", 0.0, 0.5)
	tween.finished.connect(queue_free)
