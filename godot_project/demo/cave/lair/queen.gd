extends Area2D
## The boss. She charges across her lair, and can be stomped while she is dizzy from it.

signal health_changed(health: int)
signal beaten

const SPEED: float = 480.0
const DIZZY_TIME: float = 2.0

## The ends of her charge.
@export var west: float = 75.0
@export var east: float = 735.0

var health: int = 4
var is_awake: bool = false
var is_charging: bool = false
var is_dizzy: bool = false

@onready var _sprite: Sprite2D = $Sprite
@onready var _stars: Node2D = $Stars


func _process(_delta: float) -> void:
	_stars.visible = is_dizzy


func wake() -> void:
	is_awake = true
	while is_awake:
		var goal: float = east if position.x < (west + east) / 2.0 else west
		await _rear_up(signf(goal - position.x))
		await _charge(goal)
		is_dizzy = true
		await get_tree().create_timer(DIZZY_TIME, false).timeout
		is_dizzy = false


func _rear_up(direction: float) -> void:
	_sprite.flip_h = direction < 0.0
	var tween: Tween = create_tween()
	tween.tween_property(_sprite, ^"rotation", -0.35 * direction, 0.5)
	tween.tween_property(_sprite, ^"rotation", 0.0, 0.15)
	await tween.finished


func _charge(goal: float) -> void:
	if not is_awake:
		return
	is_charging = true
	for player: Node2D in get_overlapping_bodies():
		_on_body_entered(player)
	var tween: Tween = create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
	tween.tween_property(self, ^"position:x", goal, absf(goal - position.x) / SPEED)
	await tween.finished
	is_charging = false


func _take_stomp() -> void:
	is_dizzy = false
	health = maxi(0, health - Game.get_stomp_damage())
	health_changed.emit(health)
	_sprite.modulate = Color.RED
	var tween: Tween = create_tween()
	tween.tween_property(_sprite, ^"modulate", Color.WHITE, 0.3)
	if health > 0:
		return
	is_awake = false
	Game.score += 1000
	tween.tween_property(_sprite, ^"scale", Vector2(0.8, 0.0), 0.5)
	await tween.finished
	queue_free()
	beaten.emit()


func _on_body_entered(player: Player) -> void:
	var is_from_above: bool = player.velocity.y > 0.0 and player.position.y < position.y - 25.0
	if is_from_above:
		player.bounce()
		if is_dizzy and is_awake:
			_take_stomp()
	elif is_charging:
		player.hurt(global_position)
