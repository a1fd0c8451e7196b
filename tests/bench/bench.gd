extends "res://meter.gd"
## `cargo xtask bench`. Each figure is a median, with its two sides measured by turns in this run.
## The targets are meant for 10,000 nodes. A wrong result ends the run with an error.

const LargeGames = preload("res://large_games.gd")
const Objects = preload("res://objects.gd")
const Ordinary = preload("res://ordinary.gd")
const Slots = preload("res://slots.gd")
const Work = preload("res://work.gd")

var _rounds: int


func _ready() -> void:
	await drawn
	if OS.get_cmdline_user_args()[0].is_valid_int():
		_measure_all()
	elif OS.get_cmdline_user_args()[0] == "--debug-mode":
		_debug_mode()
	elif OS.get_cmdline_user_args().size() == 2:
		var slots: Slots = Slots.new()
		add_child(slots)
		await slots.print_peak_with(
			load(OS.get_cmdline_user_args()[0]), OS.get_cmdline_user_args()[1]
		)
		get_tree().quit()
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
	await _leave()
	for script: GDScript in [Ordinary, Objects, Work, LargeGames, Slots]:
		var part: Node = script.new()
		add_child(part)
		await part.call(&"measure")
		await part.call(&"_leave")
	get_tree().quit(0 if is_correct else 1)


## A release template has no debug mode, so the editor's binary runs this.
func _debug_mode() -> void:
	var scene: PackedScene = Levels.enemies({"scope": 2}, 150)
	var captures: Array = [[], []]
	var respawns: Array = [[], []]
	for _round: int in 9:
		for side: int in 2:
			await _open(scene)
			_manager.debug_mode = side == 0
			await _ticks(3)
			captures[side].append(await _time(_activate))
			_things()[0].set(&"hp", 1)
			respawns[side].append(await _time(_manager.respawn_player))
			_check(_things()[0].get(&"hp") == 3, "the respawn")
	report("a checkpoint, in debug mode / not", captures, "at most 8", false)
	report("a respawn, in debug mode / not", respawns, "at most 8", false)
	await _leave()
	get_tree().quit(0 if is_correct else 1)


func _loading(tracked: PackedScene, untracked: PackedScene) -> void:
	var times: Array = [[], []]
	for _round: int in _rounds:
		for side: int in 2:
			await _leave()
			times[side].append(await _time(_enter.bind([tracked, untracked][side])))
	report("level load, tracked / untracked", times, "at most 1.5")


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
	report("capture / GDScript get() loop", times, "at most 0.75")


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
	report("respawn, 1% changed / reload", times, "at most 0.1")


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
	report("checkpoint, with a save / without", held, "at most 2")
	report("save and load / GDScript JSON", trips, "at most 0.33")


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
	report("respawn, 1% of pickups taken / reload", times, "at most 0.02")
	report("  of which the engine's, for any add_child", [times[2], times[0]], "", false)


func _save() -> void:
	_activate()
	_wait_for_the_disk()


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
