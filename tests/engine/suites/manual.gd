extends "res://support/save_suite.gd"
## Runs the manual's GDScript, which xtask has written to `res://manual/`. The samples for
## whole games are in `manual_games.gd`.


func test_every_sample_has_a_test():
	var files = Array(DirAccess.get_files_at("res://manual")).filter(
		func(file): return file.get_extension() in ["gd", "gdc"]
	)
	check(not files.is_empty(), "there are no samples")
	var games = load("res://suites/manual_games.gd").get_script_method_list()
	var tests = (get_method_list() + games).map(func(method): return method.name)
	for sample in files:
		check("test_" + sample.get_basename() in tests, sample + " is not tested")


func test_lava():
	await _play_with("lava", {"position": Vector2(0, 300), "collision_mask": 2}, shaped)
	await visit(node("Sample"))
	eq(heard("player_died"), [[&"lava"]])


func test_timed_trap():
	var add_timer = func(trap):
		put(trap, Timer.new(), "Timer", {"one_shot": true, "process_callback": 0})
		track(trap)
	await _play_with("timed_trap", {}, add_timer)
	node("Sample/Timer").start(5.0)
	torch(1).activate()
	await seconds(6)
	await die()
	near(node("Sample/Timer").time_left, 5.0, 0.15)


func test_flinch():
	await _play_with("flinch", {}, func(sample): track(sample, {"all_script_variables": true}))
	node("Sample").hurt()
	torch(1).activate()
	await seconds(2)
	await die()
	eq(node("Sample").invincible, false)


func test_talker():
	await _play_with("talker", {}, func(sample): track(sample, {"all_script_variables": true}))
	node("Sample").talk()
	await reach(1)
	eq(m.has_checkpoint, false)
	node("Sample").answered.emit()
	await ticks(2)
	await die()
	eq([m.has_checkpoint, node("Sample").talking], [true, false])


func test_boss_bar():
	var add_boss = func(bar): track(thing(bar.get_parent(), "enemy", "Boss", 900))
	await _play_with("boss_bar", {"boss_path": ^"../Boss"}, add_boss)
	node("Boss").free()
	await ticks(2)
	eq(node("Sample").value, 0.0)
	await die()
	eq(node("Sample").value, 3.0)


func test_title_menu():
	var path = saved_level("default")
	await play_to_torch_2(path)
	var menu = put(tree.root, _sample("title_menu"), "Menu", {"first_level": path})
	for step in [[menu.continue_game, 400.0], [menu.new_game, 0.0]]:
		step[0].call()
		await ticks(4)
		eq(p.position.x, step[1])
		await open(TITLE)


func test_slot_menu():
	var path = saved_level("default")
	for step in [["New game", 0.0], ["Continue (0 min)", 400.0]]:
		var menu = put(tree.root, _sample("slot_menu"), "Menu", {"first_level": path})
		eq(
			menu.get_children().map(func(button): return button.text),
			["New game", step[0], "New game"]
		)
		menu.get_child(1).pressed.emit()
		await ticks(4)
		eq(p.position.x, step[1])
		await reach(2)
		await open(TITLE)
		menu.free()
	CheckpointManager.delete_save("slot_2")
	CheckpointManager.new_game(TITLE, "default")


func test_slot_menu_leaves_a_newer_save_alone_and_keeps_a_damaged_one():
	var path = saved_level("default")
	var newer = '{"version": 99}'.to_utf8_buffer()
	var damaged = '{"version": 3, "saved_'.to_utf8_buffer()
	write(FOLDER + "/slot_1.json", newer)
	write(FOLDER + "/slot_2.json", damaged)
	var menu = put(tree.root, _sample("slot_menu"), "Menu", {"first_level": path})
	eq(
		menu.get_children().map(func(button): return [button.text, button.disabled]),
		[
			["Update the game to play this save", true],
			["Damaged. Start again", false],
			["New game", false],
		]
	)
	expect("it was kept as")
	menu.get_child(0).pressed.emit()
	menu.get_child(1).pressed.emit()
	await ticks(4)
	eq(CheckpointManager.get_save_status("slot_2"), CheckpointManager.SAVE_OK)
	eq([read(FOLDER + "/slot_1.json"), read(FOLDER + "/slot_2.damaged-1")], [newer, damaged])
	await open(TITLE)
	CheckpointManager.delete_save("slot_2")
	CheckpointManager.new_game(TITLE, "default")


func test_lives():
	var add_tracker = func(sample):
		track(
			sample,
			{
				"target": ^"/root/Score",
				"properties": ["points"],
				"restore_to": CheckpointTracker.RESTORE_NEVER
			}
		)
	Score.points = 2
	await _play_with("lives", {"game_over_scene": TITLE}, add_tracker)
	await die()
	eq(Score.points, 1)
	m.kill()
	await ticks(4)
	eq(tree.current_scene.scene_file_path, TITLE)


func test_death_menu():
	await _play_with("death_menu", {"process_mode": Node.PROCESS_MODE_ALWAYS})
	m.auto_respawn = false
	await reach(1)
	for step in [["retry", 200.0], ["restart", 0.0]]:
		m.kill()
		await seconds(2)
		eq([node("Sample").visible, tree.paused], [true, true])
		node("Sample").call(step[0])
		await ticks(4)
		eq([p.position.x, tree.paused, node("Sample").visible], [step[1], false, false])


func test_hero():
	var root = level()
	root.get_node("Player").set_script(load("res://manual/hero.gd"))
	track(root.get_node("Player"), {"properties": ["health"], "restore_to": 1})
	await play(root)
	p.take_damage(3)
	await m.player_respawned
	p.take_damage(1)
	eq([p.health, m.get_death_count()], [3, 1])


func test_coin_label():
	await _play_with("coin_label")
	m.collect(2, &"coin")
	await reach(1)
	await reload()
	eq(node("Sample").text, "2")


func test_kill_zone():
	await _play_with("kill_zone", {"position": Vector2(0, 300), "collision_mask": 2}, shaped)
	await reach(2)
	p.position = Vector2(0, 300)
	await ticks(8)
	eq([p.position, count("player_respawned")], [Vector2(400, 0), 1])


func test_drop_in():
	await _play_with("drop_in")
	await reach(2)
	node("Sample").join(load(save_scene(add_player(null, "Player2"))))
	await visit(torch(3), node("Player2"))
	eq([m.get_active_checkpoint(), CheckpointManager.of(node("Player2")) != m], [torch(3), true])


func _sample(name):
	return load("res://manual/%s.gd" % name).new()


func _play_with(name, properties = {}, finish_it = func(_sample_node): pass):
	var root = level()
	finish_it.call(put(root, _sample(name), "Sample", properties))
	await play(root)
