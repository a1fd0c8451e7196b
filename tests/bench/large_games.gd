extends "res://meter.gd"
## The costs of real scenes, many levels and long play.


func measure() -> void:
	await _enemies()
	await _many_levels()
	await _tiles()
	await _adding_checkpoints()
	await _idling()
	await _dying()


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
		report(row[0], [times[row[1]], times[row[2]]], "at most %s" % row[3], false)


## Milliseconds until the frame after `nodes` were queued.
func _free(nodes: Array[Node]) -> float:
	await drawn
	var start: int = Time.get_ticks_usec()
	for node: Node in nodes:
		node.queue_free()
	await drawn
	var span: int = Time.get_ticks_usec() - start
	await _ticks(2)
	return span / 1000.0


func _many_levels() -> void:
	var scene: PackedScene = Levels.pickups(500)
	var slots: Array[String] = ["many", "one"]
	for side: int in 2:
		for number: int in [200, 1][side]:
			await _time(_enter_saved.bind(scene, slots[side], number))
			_things().slice(0, 250).map(func(coin: Node) -> void: coin.queue_free())
			await _ticks(2)
			_activate()
	var opening: Array = [[], []]
	var entering: Array = [[], []]
	var saving: Array = [[], []]
	for _round: int in 9:
		for side: int in 2:
			# The first level that a game enters reads the slot from the disk.
			for times: Array in [opening, entering]:
				await _leave()
				_wait_for_the_disk()
				times[side].append(await _time(_enter_saved.bind(scene, slots[side], 0)))
				await _ticks(2)
			_check(_things().size() == 250, "the saved level")
			var torch: Checkpoint = _level.get_node("Torch0")
			if torch.position == CheckpointManager.of(torch).current_checkpoint_position:
				torch = _level.get_node("Torch1")
			saving[side].append(await _time(func() -> void: _check(torch.activate(), "the torch")))
	await _leave()
	slots.map(func(slot: String) -> void: CheckpointManager.delete_save(slot))
	report("entering a level, 200 saved / 1", entering, "at most 1.5", false)
	report("  as the first of its slot", opening, "", false)
	report("a checkpoint, 200 levels saved / 1", saving, "at most 1.5", false)


func _enter_saved(scene: PackedScene, slot: String, number: int) -> void:
	if _level:
		_level.free()
	_level = scene.instantiate()
	_level.get_node("Manager").persistence = CheckpointManager.PERSISTENCE_PERSISTED
	_level.get_node("Manager").save_slot = slot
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
	report("100,000 tiles: unchanged / rewriting", [times[0], times[2]], "at most 0.01", false)
	report("100,000 tiles: one changed / rewriting", [times[1], times[2]], "at most 0.1", false)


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
	report("checkpoints added in play, 3,000 / 300", times, "at most 12", false)


## The addon's tick is a deferred call, so it lies between two that are deferred around it.
func _idling() -> void:
	var scenes: Array[PackedScene] = [Levels.things(10000, true, 1000), Levels.things(10, true, 10)]
	var times: Array = [[], []]
	for _round: int in 5:
		for side: int in 2:
			await _open(scenes[side])
			_activate()
			for _tick: int in 300:
				times[side].append(await _time(func() -> void: pass, ticked))
	report("idle tick, 1,000 and 10,000 / 10 and 10", times, "at most 1.5", false)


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
