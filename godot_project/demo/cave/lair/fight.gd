extends Area2D
## Stepping in here starts the fight: the gate falls, the camera closes in and the music plays.
## Only a victory undoes that in this script. After a death, the room's tracker does.

const ARENA_WIDTH: int = 850
const GATE_HEIGHT: float = 140.0

var is_on: bool = false

@onready var _manager: CheckpointManager = CheckpointManager.of(self)
@onready var _camera: Camera2D = $"../Player/Camera"
@onready var _gate: StaticBody2D = $"../Gate"
@onready var _music: AudioStreamPlayer = $"../Music"
@onready var _bar: ProgressBar = $"../Hud/Screen/QueenBar"
@onready var _room_width: int = _camera.limit_right


func _move_gate_and_camera(drop: float, right_edge: int, zoom: float) -> void:
	var tween: Tween = create_tween().set_parallel().set_trans(Tween.TRANS_SINE)
	tween.tween_property(_gate, ^"position:y", drop, 0.25).as_relative()
	tween.tween_property(_camera, ^"limit_right", right_edge, 0.8)
	tween.tween_property(_camera, ^"zoom", Vector2(zoom, zoom), 0.8)
	await tween.finished


func _on_body_entered(_player: Node2D) -> void:
	var queen: Node = get_node_or_null(^"../Queen")
	if is_on or not queen:
		return
	is_on = true
	# No quick save during the fight: the Queen's loop of awaits would not run on after a load.
	_manager.hold_checkpoints()
	_music.play()
	_bar.show()
	queen.wake()
	_move_gate_and_camera(GATE_HEIGHT, ARENA_WIDTH, 1.15)


func _on_queen_beaten() -> void:
	is_on = false
	_music.stop()
	_bar.hide()
	await _move_gate_and_camera(-GATE_HEIGHT, _room_width, 1.0)
	_manager.release_checkpoints()
	# Nobody should have to win twice.
	_manager.checkpoint_here()
