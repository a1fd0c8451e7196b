extends CanvasLayer
## The rooms that have been visited. From a bench, the player can travel to any other that is lit.

const LAIR: String = "res://demo/cave/rooms/lair.tscn"

@onready var _manager: CheckpointManager = CheckpointManager.of(self)
@onready var _rooms: Control = %Rooms
@onready var _queen: Label = %Queen
@onready var _hint: Label = %Hint


func _ready() -> void:
	for room: MapRoom in _rooms.get_children():
		room.bench_picked.connect(_travel)


func _unhandled_input(event: InputEvent) -> void:
	if visible and (event.is_action_pressed(&"map") or event.is_action_pressed(&"ui_cancel")):
		get_viewport().set_input_as_handled()
		_close()
	elif event.is_action_pressed(&"map") and not get_tree().paused:
		_open()


func _open() -> void:
	get_tree().paused = true
	show()
	var visited: PackedStringArray = _manager.get_visited_rooms()
	var benches: Dictionary = {}
	for checkpoint: Dictionary in _manager.get_reached_checkpoints():
		if checkpoint.rest_point:
			benches[checkpoint.scene] = checkpoint.id

	var can_travel: bool = _is_at_lit_bench()
	var previous: Button = null
	for room: MapRoom in _rooms.get_children():
		room.visible = room.scene in visited
		if not room.visible:
			continue
		var is_here: bool = room.scene == owner.scene_file_path
		room.refresh(is_here, benches.get(room.scene, ""), can_travel)
		# Left and right go from bench to bench, whichever floor those are on.
		if room.bench_button.visible:
			if previous:
				previous.focus_neighbor_right = room.bench_button.get_path()
				room.bench_button.focus_neighbor_left = previous.get_path()
			previous = room.bench_button

	if LAIR in visited:
		_queen.text = "Queen beaten" if _manager.is_gone(LAIR, ^"Queen") else "The Queen waits"
	if can_travel:
		_hint.text = "Left and right: pick a bench      Enter: travel      M: close"
	else:
		_hint.text = "Rest at a bench to travel from it      M: close"


func _close() -> void:
	hide()
	get_tree().paused = false


func _is_at_lit_bench() -> bool:
	var bench: Checkpoint = owner.get_node_or_null(^"Bench")
	return bench != null and bench.activated and bench.overlaps_body(owner.get_node(^"Player"))


func _travel(scene: String, bench_id: String) -> void:
	_close()
	if scene != owner.scene_file_path:
		_manager.travel_to_checkpoint(scene, bench_id)
