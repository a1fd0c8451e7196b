extends "res://support/work_suite.gd"
## Finding timers and tweens harms no game, whatever else it does.


func test_a_game_does_not_notice_being_followed():
	await start(FLAG)
	var calls = []
	var handlers = [func(): calls.append(1), func(): calls.append(2), func(): calls.append(3)]
	var timer = tree.create_timer(0.5)
	timer.timeout.connect(handlers[0], CONNECT_REFERENCE_COUNTED)
	timer.timeout.connect(handlers[0], CONNECT_REFERENCE_COUNTED)
	timer.timeout.connect(handlers[1])
	timer.timeout.connect(handlers[2], CONNECT_ONE_SHOT)
	await light()
	timer.timeout.disconnect(handlers[0])
	timer.timeout.disconnect(handlers[1])
	eq(handlers.map(timer.timeout.is_connected), [true, false, true])
	await seconds(1)
	eq([calls, handlers.map(timer.timeout.is_connected)], [[1, 3], [true, false, false]])


func test_a_game_may_kill_every_tween_that_it_finds():
	await start(
		"v = true; var x = create_tween(); x.tween_interval(0.8); await x.finished; v = false"
	)
	for _time in 3:
		for tween in tree.get_processed_tweens():
			tween.kill()
		await ticks()
	node("A").go()
	await light()
	await seconds(2)
	await die()
	eq(node("A").v, false)


func test_nothing_is_followed_in_a_level_that_tracks_nothing():
	await play(level())
	var timer = tree.create_timer(1.0)
	timer.timeout.connect(p.hide)
	await ticks(3)
	eq([timer.timeout.get_connections().size(), tree.get_processed_tweens()], [1, []])


func test_timers_are_found_among_many_new_and_dying_objects():
	var random = RandomNumberGenerator.new()
	random.seed = 5
	await start("await t(0.2); await t(0.1); Stash.n += 1")
	var litter = []
	for _job in 60:
		for _object in random.randi() % 40:
			litter.append(RefCounted.new())
		node("A").go()
		await light(1 + _job % 2)
		await ticks()
		m.checkpoint_here()
		litter = litter.slice(random.randi() % (litter.size() + 1))
		await ticks(20)
	await die()
	eq(Stash.n, 60)


func test_levels_may_load_on_other_threads_while_timers_are_awaited():
	if not lacks("threads"):
		await soak(3)


## For longer, run the project with `-- suites/work_finding --as soak SECONDS`.
func soak(duration):
	await start("while true: await t(0.01); w += 1")
	var root = Node2D.new()
	for index in 300:
		shaped(put(root, CheckpointPickup.new(), "Gem%d" % index))
	var path = save_scene(root)
	var load_level = func():
		ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE).instantiate().free()
	node("A").go()
	node("B").go()
	var end = Time.get_ticks_msec() + int(duration) * 1000
	var loads = 0
	while Time.get_ticks_msec() < end:
		var task = WorkerThreadPool.add_task(load_level)
		while not WorkerThreadPool.is_task_completed(task):
			m.checkpoint_here()
			await ticks()
		WorkerThreadPool.wait_for_task_completion(task)
		loads += 1
	check(loads > 1 and node("A").w > 0, "nothing was loaded, or nothing awaited")
	print("%d loads, %d awaits" % [loads, node("A").w * 2])
