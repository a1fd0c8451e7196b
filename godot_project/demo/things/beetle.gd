extends Area2D
## An ordinary enemy, which knows nothing of checkpoints. Jump on it.

const SPEED: float = 55.0

## How far it walks to either side.
@export var reach: float = 90.0

var direction: float = -1.0

@onready var _home: float = position.x
@onready var _sprite: Sprite2D = $Sprite


func _physics_process(delta: float) -> void:
	if absf(position.x - _home) > reach:
		direction = signf(_home - position.x)
	position.x += direction * SPEED * delta
	_sprite.flip_h = direction < 0.0
	_sprite.rotation = 0.05 * sin(position.x / 3.0)


func _on_body_entered(player: Player) -> void:
	if player.global_position.y > global_position.y - 1.0 and player.velocity.y == 0.0:
		player.hurt(global_position)
		return
	player.bounce()
	Game.score += 50
	set_physics_process(false)
	set_deferred(&"monitoring", false)
	var tween: Tween = create_tween()
	tween.tween_property(_sprite, ^"scale", Vector2(0.7, 0.0), 0.3)
	tween.finished.connect(queue_free)
