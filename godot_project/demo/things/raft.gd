extends AnimatableBody2D
## Its place follows from `time`, so a respawn finds it where it was at the checkpoint.

@export var travel: Vector2 = Vector2(300.0, 0.0)
@export var period: float = 5.0

var time: float = 0.0

@onready var _home: Vector2 = position


func _physics_process(delta: float) -> void:
	time += delta
	position = _home + travel * (0.5 - 0.5 * cos(TAU * time / period))
