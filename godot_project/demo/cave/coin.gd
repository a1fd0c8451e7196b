extends CheckpointPickup
## The cave's money. As a pickup it is counted for the map, and can be spent in the shop.

var _age: float = 0.0

@onready var _sprite: Sprite2D = $Sprite


func _process(delta: float) -> void:
	_age += delta
	_sprite.scale.x = 0.1 + 0.4 * absf(cos(_age * 2.5 + position.x / 90.0))


func _on_collected() -> void:
	Game.score += 10
	# A pickup frees itself at once, so a copy of its picture floats away.
	var glint: Sprite2D = _sprite.duplicate()
	glint.position = position
	add_sibling(glint)
	var tween: Tween = glint.create_tween().set_parallel()
	tween.tween_property(glint, ^"position:y", position.y - 40.0, 0.4)
	tween.tween_property(glint, ^"modulate:a", 0.0, 0.4)
	tween.finished.connect(glint.queue_free)
