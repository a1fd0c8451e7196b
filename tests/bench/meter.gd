extends Node
## Opens levels, times work, and prints the rows of the benchmark's table.

## A measurement awaits these and no clock, so that it is not work in flight itself.
signal drawn
signal ticked

const Levels = preload("res://levels.gd")
const ByHand = preload("res://by_hand.gd")

## False once a measured piece of work has given a wrong result.
static var is_correct: bool = true

var _level: Node
var _manager: CheckpointManager
var _torch: int = 0
## Milliseconds by what was measured, for the node count before this one.
var _earlier: Dictionary = {}


func _init() -> void:
	var tree: SceneTree = Engine.get_main_loop()
	tree.process_frame.connect(_relay.bind(drawn))
	tree.physics_frame.connect(_relay.bind(ticked))


func _relay(own: Signal) -> void:
	own.emit()


## Milliseconds for `work` and for all that it defers.
func _time(work: Callable, start_on: Signal = drawn) -> float:
	await start_on
	var span: Array[int] = [Time.get_ticks_usec(), 0]
	work.call()
	var stop: Callable = func() -> void: span[1] = Time.get_ticks_usec()
	(func() -> void: stop.call_deferred()).call_deferred()
	await start_on
	return (span[1] - span[0]) / 1000.0


## What a reload does, less the frame that the engine waits in between.
func _enter(scene: PackedScene) -> void:
	if _level:
		_level.free()
	_level = scene.instantiate()
	get_tree().root.add_child(_level)
	_manager = _level.get_node("Manager")


func _leave() -> void:
	if _level:
		_level.free()
		_level = null
	# Another scene ends the level's progress.
	get_tree().change_scene_to_file("res://empty.tscn")
	await _ticks(5)


func _open(scene: PackedScene) -> void:
	await _leave()
	_enter(scene)
	await _ticks(3)


func _ticks(count: int) -> void:
	for _tick: int in count:
		await ticked


func _things() -> Array[Node]:
	return _level.get_node("Things").get_children()


func _activate() -> void:
	_torch = 1 - _torch
	_check(_level.get_node("Torch%d" % _torch).activate(), "the checkpoint")


## Any question about saves waits for the write in flight.
func _wait_for_the_disk() -> void:
	CheckpointManager.has_save("none")


func _check(holds: bool, what: String) -> void:
	if not holds:
		is_correct = false
		printerr("Wrong result: ", what)


## The resident heap of the whole process, Rust's included. 0 where /proc does not exist.
func _heap_bytes() -> int:
	return _status_bytes("RssAnon:")


func _status_bytes(field: String) -> int:
	var status: FileAccess = FileAccess.open("/proc/self/status", FileAccess.READ)
	while status and not status.eof_reached():
		var line: String = status.get_line()
		if line.begins_with(field):
			return line.to_int() * 1024
	return 0


## A release build does not count orphan nodes, but each is an object that is not in the tree.
func _orphans() -> int:
	return int(Performance.get_monitor(Performance.OBJECT_COUNT)) - get_tree().get_node_count()


func report(
	what: String, times: Array, target: String, scales: bool = true, unit: String = "ms"
) -> void:
	var medians: Array = times.map(
		func(side: Array) -> float:
			side.sort()
			return side[side.size() / 2]
	)
	var row: Array = [what, medians[0], medians[1], medians[0] / medians[1], target]
	var growth: String = ""
	if target and row[3] > target.get_slice("at most ", 1).to_float():
		row[4] += "  MISSED"
	if scales and _earlier.has(what):
		growth = "  (%.1fx the last size; at most 15)" % (medians[0] / _earlier[what])
	_earlier[what] = medians[0]
	print(("%-42s %7.3f UNIT %7.3f UNIT %7.3f  %s".replace("UNIT", unit)) % row, growth)


func _print_row(what: String, figure: int, target: String) -> void:
	print("%-42s %29d  %s" % [what, figure, target])
