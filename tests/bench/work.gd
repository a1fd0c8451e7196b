extends "res://meter.gd"
## What it costs to follow a game's awaits, timers and tweens. Each figure is for one whole frame.

const FRAMES: int = 120
## 2,000 nodes a second.
const NODES_A_FRAME: int = 33


func measure() -> void:
	for count: int in [1000, 7000]:
		await _following(count)
	await _spawning()
	await _ignoring()


func _following(count: int) -> void:
	var tracked: PackedScene = Levels.enemies({"scope": 2}, count / 7)
	var untracked: PackedScene = Levels.enemies({}, count / 7)
	var idle: Array = [[], []]
	var busy: Array = [[], []]
	for _round: int in 5:
		for side: int in 2:
			await _open([tracked, untracked][side])
			idle[side].append(await _time_frames())
			var enemy: Node2D = _things()[0]
			enemy.create_tween().tween_property(enemy, "position:x", 999.0, 2.5)
			get_tree().create_timer(1.0).timeout.connect(enemy.set.bind(&"hp", 7))
			_activate()
			busy[side].append(await _time_frames())
			await _time_frames()
			enemy.position.x = 0.0
			_manager.respawn_player()
			await _time_frames()
			_check(side == 1 or [enemy.position.x, enemy.get(&"hp")] == [999.0, 7], "the jobs")
	_report_cost("%d nodes: a frame with nothing to follow" % count, idle, 0.05)
	_report_cost("%d nodes: with a tween and a timer" % count, busy, 1.0 if count == 1000 else 4.0)


## The bullets are not tracked, and each has a timer, as most do.
func _spawning() -> void:
	var scenes: Array[PackedScene] = [Levels.things(10, true), Levels.things(10, false)]
	for has_timer: bool in [false, true]:
		var times: Array = [[], []]
		for _round: int in 5:
			for side: int in 2:
				await _open(scenes[side])
				var fire: Callable = _fire.bind(Levels.bullet(), has_timer, [])
				await _time_frames(fire)
				times[side].append(await _time_frames(fire))
		if has_timer:
			report("  each with a timer of its own", times, "", false)
		else:
			report("2,000 nodes a second, followed / not", times, "at most 1.1", false)


func _ignoring() -> void:
	var times: Array = [[], []]
	var bullet: PackedScene = Levels.bullet()
	var scene: PackedScene = Levels.enemies({"scope": 2}, 10)
	for _round: int in 9:
		for side: int in 2:
			await _leave()
			var folder: Node2D = Node2D.new()
			folder.add_to_group(&"checkpoint_ignore")
			if side == 0:
				await _open(scene)
			(_level.get_node("Things") if side == 0 else self).add_child(folder)
			await _ticks(3)
			times[side].append(await _time(_come_and_go.bind(bullet, folder)))
			folder.free()
	report("ignored spawns, in a level / outside any", times, "at most 1.1", false)


func _come_and_go(scene: PackedScene, folder: Node) -> void:
	for _index: int in 2000:
		var bullet: Node = scene.instantiate()
		folder.add_child(bullet)
		bullet.free()


## Each bullet lives for a second.
func _fire(scene: PackedScene, has_timer: bool, flying: Array) -> void:
	for index: int in NODES_A_FRAME:
		var bullet: Node2D = scene.instantiate()
		bullet.position = Vector2(index * 100, -5000)
		_level.add_child(bullet)
		if has_timer:
			get_tree().create_timer(1.0).timeout.connect(bullet.queue_free)
		else:
			flying.push_front(bullet)
	while flying.size() > 60 * NODES_A_FRAME:
		flying.pop_back().queue_free()


## The mean milliseconds of a frame in which `work` is done.
func _time_frames(work: Callable = func() -> void: pass) -> float:
	await drawn
	var start: int = Time.get_ticks_usec()
	for _frame: int in FRAMES:
		work.call()
		await drawn
	return (Time.get_ticks_usec() - start) / 1000.0 / FRAMES


func _report_cost(what: String, times: Array, most: float) -> void:
	times[0].sort()
	times[1].sort()
	var cost: float = times[0][2] - times[1][2]
	var row: Array = [what, times[0][2], times[1][2], cost, most, "  MISSED" if cost > most else ""]
	print("%-42s %7.3f ms %7.3f ms %+7.3f  at most %s ms more%s" % row)
