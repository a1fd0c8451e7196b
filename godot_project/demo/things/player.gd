class_name Player
extends CharacterBody2D

signal health_changed(health: int)

const SPEED: float = 260.0
const ACCELERATION: float = 2400.0
const JUMP_SPEED: float = 560.0
const GRAVITY: float = 1500.0
## Seconds for which a jump is still allowed after a ledge, or remembered before a landing.
const LENIENCE: float = 0.1

## HealthTracker returns this to 3 on every respawn, and in the cave on every rest.
var health: int = 3:
	set(value):
		health = value
		health_changed.emit(health)

var _since_floor: float = INF
var _since_jump_pressed: float = INF
var _tween: Tween

@onready var _manager: CheckpointManager = CheckpointManager.of(self)
@onready var _look: Node2D = $Look
@onready var _sprite: Sprite2D = $Look/Sprite


func _ready() -> void:
	_manager.player_died.connect(_vanish.unbind(1))
	_manager.teleport_started.connect(_vanish)
	_manager.player_respawned.connect(_appear.unbind(1))
	_manager.teleport_finished.connect(_appear)
	_manager.player_recovered.connect(_lose_heart.unbind(1))


func _physics_process(delta: float) -> void:
	var direction: float = Input.get_axis(&"left", &"right")
	velocity.x = move_toward(velocity.x, direction * SPEED, ACCELERATION * delta)
	# Letting go of the key early makes a lower jump.
	var cut_short: bool = velocity.y < 0.0 and not Input.is_action_pressed(&"jump")
	velocity.y += GRAVITY * delta * (2.0 if cut_short else 1.0)

	_since_floor = 0.0 if is_on_floor() else _since_floor + delta
	_since_jump_pressed = (
		0.0 if Input.is_action_just_pressed(&"jump") else _since_jump_pressed + delta
	)
	if _since_floor < LENIENCE and _since_jump_pressed < LENIENCE:
		bounce()
	move_and_slide()

	if direction:
		_sprite.flip_h = direction < 0.0
	var stretch: float = absf(velocity.y) / JUMP_SPEED * 0.06
	_sprite.scale = Vector2(0.5 - stretch, 0.5 + stretch)
	_sprite.rotation = velocity.x / SPEED * (0.08 + 0.05 * sin(position.x / 7.0))


func bounce() -> void:
	velocity.y = -JUMP_SPEED * Game.get_jump_factor()
	_since_floor = INF
	_since_jump_pressed = INF


func hurt(from: Vector2) -> void:
	if _manager.is_protected():
		return
	velocity = Vector2(signf(global_position.x - from.x) * 420.0, -300.0)
	_lose_heart()


func _lose_heart() -> void:
	health -= 1
	_sprite.modulate = Color.RED
	create_tween().tween_property(_sprite, ^"modulate", Color.WHITE, 0.4)
	if health <= 0:
		_manager.kill()


func _vanish() -> void:
	_resize(Vector2(0.0, 1.8), Tween.EASE_IN)


func _appear() -> void:
	_resize(Vector2.ONE, Tween.EASE_OUT)


func _resize(to: Vector2, easing: Tween.EaseType) -> void:
	if _tween:
		_tween.kill()
	_tween = create_tween().set_trans(Tween.TRANS_BACK).set_ease(easing)
	_tween.tween_property(_look, ^"scale", to, 0.3)
