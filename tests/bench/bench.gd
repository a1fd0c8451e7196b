extends Node
## `cargo xtask bench`. Each figure is a median, with its two sides measured by turns in this run.
## The targets are meant for 10,000 nodes. A wrong result ends the run with an error.

const Levels = preload("res://levels.gd")
const ByHand = preload("res://by_hand.gd")

var _level: Node
var _manager: CheckpointManager
var _rounds: int
var _torch: int = 0
var _correct: bool = true
## Milliseconds by what was measured, for the node count before this one.
var _earlier: Dictionary = {}


func _ready() -> void:
	await get_tree().process_frame
	if OS.get_cmdline_user_args()[0].is_valid_int():
		_measure_all()
	else:
		_print_heap_with(load(OS.get_cmdline_user_args()[0]))


func _measure_all() -> void:
	print("Godot %s, %s" % [Engine.get_version_info().string, OS.get_processor_name()])
	for size: String in OS.get_cmdline_user_args():
		var count: int = size.to_int()
		_rounds = 15 if count < 50000 else 5
		print("\n%d nodes%36s %10s %8s  target" % [count, "ours", "theirs", "ratio"])
		var tracked: PackedScene = Levels.things(count, true)
		var untracked: PackedScene = Levels.things(count, false)
		await _loading(tracked, untracked)
		_memory(tracked, untracked, count)
		await _capturing(tracked)
		await _respawning(tracked, untracked)
		await _saving(tracked)
		await _pickups(count)
	print()
	await _enemies()
	await _many_levels()
	await _tiles()
	await _adding_checkpoints()
	await _idling()
	await _dying()
	get_tree().quit(0 if _correct else 1)


func _loading(tracked: PackedScene, untracked: PackedScene) -> void:
	var times: Array = [[], []]
	for _round: int in _rounds:
		for side: int in 2:
			await _leave()
			times[side].append(await _time(_enter.bind([tracked, untracked][side])))
	_report("level load, tracked / untracked", times, "at most 1.5")


## Each side has a process of its own, because freed memory is not given back to the system.
func _memory(tracked: PackedScene, untracked: PackedScene, count: int) -> void:
	var bytes: Array[int] = []
	for scene: PackedScene in [tracked, untracked]:
		var output: Array = []
		OS.execute(OS.get_executable_path(), ["--headless", "--", scene.resource_path], output)
		bytes.append(output[0].get_slice("heap ", 1).to_int())
	if bytes[0] > 0:
		_print_row(
			"bytes a tracked node, after a checkpoint",
			(bytes[0] - bytes[1]) / count,
			"at most 1024"
		)


func _print_heap_with(scene: PackedScene) -> void:
	await _open(scene)
	_activate()
	print("heap ", _heap_bytes())
	get_tree().quit()


func _capturing(scene: PackedScene) -> void:
	await _open(scene)
	var nodes: Array[Node] = _things()
	var values: Array = []
	values.resize(nodes.size() * ByHand.PROPERTIES.size())
	var times: Array = [[], []]
	for _round: int in _rounds:
		times[0].append(await _time(_activate))
		times[1].append(await _time(ByHand.capture.bind(nodes, values)))
	_check(values[-2] == 3, "the GDScript capture")
	_report("capture / GDScript get() loop", times, "at most 0.75")


func _respawning(tracked: PackedScene, untracked: PackedScene) -> void:
	var times: Array = [[], []]
	for _round: int in _rounds:
		await _open(tracked)
		_activate()
		var changed: Array[Node] = _change_a_hundredth()
		times[0].append(await _time(_manager.respawn_player))
		_check(changed.all(_is_as_made), "the respawn")
		await _open(untracked)
		times[1].append(await _time(_enter.bind(untracked)))
	_report("respawn, 1% changed / reload", times, "at most 0.1")


func _saving(scene: PackedScene) -> void:
	await _open(scene)
	var held: Array = [[], []]
	var trips: Array = [[], []]
	for _round: int in _rounds:
		for side: int in 2:
			_manager.persistence = 1 - side
			held[side].append(await _time(_activate))
			_wait_for_the_disk()
		_manager.persistence = CheckpointManager.PERSISTENCE_PERSISTED
		var nodes: Array[Node] = _things()
		var saves: Array[Callable] = [_save, ByHand.save.bind(nodes)]
		var loads: Array[Callable] = [_load, ByHand.restore.bind(nodes)]
		for side: int in 2:
			var saving: float = await _time(saves[side])
			var changed: Array[Node] = _change_a_hundredth()
			trips[side].append(saving + await _time(loads[side]))
			_check(changed.all(_is_as_made), "the load")
			_wait_for_the_disk()
	CheckpointManager.delete_save("default")
	_report("checkpoint, with a save / without", held, "at most 2")
	_report("save and load / GDScript JSON", trips, "at most 0.33")


func _pickups(count: int) -> void:
	var scene: PackedScene = Levels.pickups(count)
	var times: Array = [[], [], []]
	await _open(scene)
	for _round: int in _rounds:
		var player: CharacterBody2D = _level.get_node("Player")
		player.position = Vector2(-100, 300)
		await _ticks(2)
		for _step: int in 4:
			player.position.x += count / 10.0 + 30.0
			await _ticks(1)
		await _ticks(4)
		_check(_manager.get_loose() == count / 100, "the collecting")
		times[0].append(await _time(_manager.respawn_player))
		_check(_things().size() == count and _manager.get_loose() == 0, "the pickups' return")
		times[1].append(await _time(_enter.bind(scene)))
		await _ticks(3)
		times[2].append(await _time(_level.get_node("Things").add_child.bind(Node2D.new())))
		_things()[-1].free()
	_report("respawn, 1% of pickups taken / reload", times, "at most 0.02")
	_report("  of which the engine's, for any add_child", [times[2], times[0]], "", false)


func _enemies() -> void:
	var tracked: PackedScene = Levels.enemies({"scope": 2})
	var rebuilt: PackedScene = Levels.enemies({"scope": 1, "rebuild": true})
	var untracked: PackedScene = Levels.enemies({})
	var times: Dictionary = {}
	var note: Callable = func(what: String, work: Callable) -> void:
		times.get_or_add(what, []).append(await _time(work))
	for _round: int in 5:
		await _leave()
		await note.call("load", _enter.bind(tracked))
		await _ticks(3)
		await note.call("capture", _activate)
		var nodes: Array[Node] = []
		var properties: Array[Array] = []
		for enemy: Node in _things():
			nodes.append_array([enemy] + enemy.find_children("*", "", true, false))
		properties.assign(nodes.map(ByHand.properties_of))
		await note.call("by hand", ByHand.capture_enemies.bind(nodes, properties))
		for enemy: Node in _things().slice(0, 10):
			enemy.set(&"hp", 1)
		await note.call("changed", _manager.respawn_player)
		await _free(_things().slice(0, 100))
		await note.call("freed", _manager.respawn_player)
		_check(_things().size() == 1000 and _things()[0].get(&"hp") == 3, "the enemies' return")
		times.get_or_add("free", []).append(await _free(_things()))
		await _open(rebuilt)
		await note.call("rebuild", _manager.respawn_player)
		await _leave()
		await note.call("plain load", _enter.bind(untracked))
		await _ticks(3)
		await note.call("reload", _enter.bind(untracked))
		await _ticks(3)
		times.get_or_add("plain free", []).append(await _free(_things()))
	for row: Array in [
		["enemies: capture / GDScript loop", "capture", "by hand", 0.7],
		["enemies: respawn, 1% changed / reload", "changed", "reload", 0.1],
		["enemies: respawn, 10% freed / reload", "freed", "reload", 0.25],
		["enemies: first Rebuild / reload", "rebuild", "reload", 1.2],
		["enemies: freeing, tracked / untracked", "free", "plain free", 1.5],
		["enemies: load, tracked / untracked", "load", "plain load", 1.5],
	]:
		_report(row[0], [times[row[1]], times[row[2]]], "at most %s" % row[3], false)


## Milliseconds until the frame after `nodes` were queued.
func _free(nodes: Array[Node]) -> float:
	await get_tree().process_frame
	var start: int = Time.get_ticks_usec()
	for node: Node in nodes:
		node.queue_free()
	await get_tree().process_frame
	var span: int = Time.get_ticks_usec() - start
	await _ticks(2)
	return span / 1000.0


func _many_levels() -> void:
	var scene: PackedScene = Levels.pickups(500)
	var entering: Array = [[], []]
	var saving: Array = [[], []]
	for side: int in 2:
		for number: int in [200, 1][side]:
			await _time(_enter_saved.bind(scene, number))
			_things().slice(0, 250).map(func(coin: Node) -> void: coin.queue_free())
			await _ticks(2)
		for _round: int in 9:
			await _leave()
			_wait_for_the_disk()
			entering[side].append(await _time(_enter_saved.bind(scene, 0)))
			await _ticks(2)
			saving[side].append(await _time(_level.get_node("Torch%d" % (_round % 2)).activate))
		await _leave()
		CheckpointManager.delete_save("default")
	_report("entering a level, 200 saved / 1", entering, "at most 1.5", false)
	_report("a checkpoint, 200 levels saved / 1", saving, "at most 1.5", false)


func _enter_saved(scene: PackedScene, number: int) -> void:
	if _level:
		_level.free()
	_level = scene.instantiate()
	_level.get_node("Manager").persistence = CheckpointManager.PERSISTENCE_PERSISTED
	_level.get_node("Manager").level_id = str(number)
	get_tree().root.add_child(_level)


func _tiles() -> void:
	await _open(Levels.tiles())
	_activate()
	var layer: TileMapLayer = _level.get_node("Tiles")
	var data: PackedByteArray = layer.tile_map_data
	var times: Array = [[], [], []]
	for _round: int in 5:
		times[0].append(await _time(_manager.respawn_player))
		layer.erase_cell(Vector2i(7, 60))
		times[1].append(await _time(_manager.respawn_player))
		_check(layer.get_cell_source_id(Vector2i(7, 60)) == 0, "the tile's return")
	for _round: int in 5:
		times[2].append(await _time(layer.set_tile_map_data_from_array.bind(data)))
	_report("100,000 tiles: unchanged / rewriting", [times[0], times[2]], "at most 0.01", false)
	_report("100,000 tiles: one changed / rewriting", [times[1], times[2]], "at most 0.1", false)


func _adding_checkpoints() -> void:
	var scene: PackedScene = Levels.things(1, false)
	var times: Array = [[], []]
	var add: Callable = func(count: int) -> void:
		for index: int in count:
			var checkpoint: Checkpoint = Checkpoint.new()
			checkpoint.position = Vector2(index * 50, 900)
			_level.add_child(checkpoint)
	for _round: int in 5:
		for side: int in 2:
			await _open(scene)
			times[side].append(await _time(add.bind([3000, 300][side])))
	_report("checkpoints added in play, 3,000 / 300", times, "at most 12", false)


## The addon's tick is a deferred call, so it lies between two that are deferred around it.
func _idling() -> void:
	var scenes: Array[PackedScene] = [Levels.things(10000, true, 1000), Levels.things(10, true, 10)]
	var times: Array = [[], []]
	for _round: int in 5:
		for side: int in 2:
			await _open(scenes[side])
			_activate()
			for _tick: int in 300:
				times[side].append(await _time(func() -> void: pass, get_tree().physics_frame))
	_report("idle tick, 1,000 and 10,000 / 10 and 10", times, "at most 1.5", false)


func _dying() -> void:
	await _open(Levels.things(100, true))
	var counts: Array = []
	for deaths: int in [500, 10000]:
		for _death: int in deaths:
			_things()[0].queue_free()
			_level.get_node("Things").add_child(Levels.THING.new())
			_manager.kill()
			await _manager.player_respawned
			await _ticks(1)
		counts.append(
			[_heap_bytes(), Performance.get_monitor(Performance.OBJECT_COUNT), _orphans()]
		)
	_check(_things().size() == 100 and _manager.get_death_count() == 10500, "the deaths")
	for index: int in 3:
		var what: String = "growth in 10,000 deaths: " + ["bytes", "objects", "orphans"][index]
		_print_row(what, counts[1][index] - counts[0][index], "flat")


## Milliseconds for `work` and for all that it defers.
func _time(work: Callable, start_on: Signal = get_tree().process_frame) -> float:
	await start_on
	var span: Array[int] = [Time.get_ticks_usec(), 0]
	work.call()
	var stop: Callable = func() -> void: span[1] = Time.get_ticks_usec()
	(func() -> void: stop.call_deferred()).call_deferred()
	await get_tree().create_timer(0.0, true, start_on == get_tree().physics_frame).timeout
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
		await get_tree().physics_frame


func _things() -> Array[Node]:
	return _level.get_node("Things").get_children()


func _activate() -> void:
	_torch = 1 - _torch
	_check(_level.get_node("Torch%d" % _torch).activate(), "the checkpoint")


func _save() -> void:
	_activate()
	_wait_for_the_disk()


## Any question about saves waits for the write in flight.
func _wait_for_the_disk() -> void:
	CheckpointManager.has_save("none")


func _load() -> void:
	var text: String = FileAccess.get_file_as_string("user://checkpoints/default.json")
	_check(_manager.import_progress(text) == OK, "the import")


func _change_a_hundredth() -> Array[Node]:
	var nodes: Array[Node] = _things()
	var changed: Array[Node] = nodes.slice(0, nodes.size(), 100)
	for node: Node2D in changed:
		node.position.y = 0.0
		node.visible = false
		node.set(&"hp", 1)
	return changed


func _is_as_made(node: Node2D) -> bool:
	return node.position.y == 100.0 and node.visible and node.get(&"hp") == 3


func _check(holds: bool, what: String) -> void:
	if not holds:
		_correct = false
		printerr("Wrong result: ", what)


## The resident heap of the whole process, Rust's included. 0 where /proc does not exist.
func _heap_bytes() -> int:
	var status: FileAccess = FileAccess.open("/proc/self/status", FileAccess.READ)
	while status and not status.eof_reached():
		var line: String = status.get_line()
		if line.begins_with("RssAnon:"):
			return line.to_int() * 1024
	return 0


## A release build does not count orphan nodes, but each is an object that is not in the tree.
func _orphans() -> int:
	return int(Performance.get_monitor(Performance.OBJECT_COUNT)) - get_tree().get_node_count()


func _report(what: String, times: Array, target: String, scales: bool = true) -> void:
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
	print("%-42s %7.3f ms %7.3f ms %7.3f  %s" % row, growth)


func _print_row(what: String, figure: int, target: String) -> void:
	print("%-42s %29d  %s" % [what, figure, target])
