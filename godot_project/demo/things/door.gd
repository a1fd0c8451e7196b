extends StaticBody2D
## All that it shows follows from its variables, so tracking them is enough to roll it back.

const HEIGHT: float = 150.0

var is_open: bool = false
var lift: float = 0.0

@onready var _shape: CollisionShape2D = $Shape
@onready var _sprite: Sprite2D = $Sprite


func _physics_process(delta: float) -> void:
	lift = move_toward(lift, HEIGHT if is_open else 0.0, 300.0 * delta)
	_sprite.position.y = -lift
	_shape.position.y = -80.0 - lift


func open() -> void:
	is_open = true
