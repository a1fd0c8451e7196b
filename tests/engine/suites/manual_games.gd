extends "res://support/update_suite.gd"
## Runs the manual's samples for whole games: maps, shops, deaths that keep the world, and updates.

const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}
const PLACE_OF_DEATH = Vector2(500, -200)


func test_room_list():
	await _play_with("room_list")
	await visit(inside("Gem0"))
	await go("East")
	inside("Sample").refresh()
	eq(inside("Sample").text, "manual_room_list_0: 1 of 2\nmanual_room_list_1: 0 of 2")


func test_travel_menu():
	build_game("manual_travel", {}, _with_bench)
	await open(rooms[0])
	await reach(1)
	await reach(2)
	await go("East")
	inside("Enemies/Enemy").free()
	p.health = 1
	var menu = put(room(), _sample("travel_menu"), "Menu")
	eq(menu.get_children().map(func(button): return button.text), ["Torch1"])
	menu.get_child(0).pressed.emit()
	await ticks(20)
	eq([room_number(), p.position, m.get_active_checkpoint()], [0, Vector2(200, 0), torch(1)])
	eq([p.health, m.is_gone(rooms[1], ^"Enemies/Enemy")], [1, true])
	eq(CheckpointManager.list_saves()[0].checkpoint, "Torch1")


func test_boot_shop():
	await _play_with("boot_shop")
	inside("Sample").buy()
	eq(m.get_flag(&"has_boots"), null)
	m.collect(7, &"coin")
	await reach(1)
	for is_final in [false, true]:
		inside("Sample").buy()
		inside("Sample").buy()
		eq([counts(&"coin"), m.get_flag(&"has_boots")], [[4, 0], true])
		if is_final:
			m.checkpoint_here()
		await die()
		eq(
			[counts(&"coin"), m.get_flag(&"has_boots", false)],
			[[4 if is_final else 7, 0], is_final]
		)


func test_level_select(is_saved):
	build_game("manual_select%d" % is_saved, {"progress_scope": LEVEL, "persistence": is_saved})
	await open(rooms[0])
	await seconds(1)
	var time = m.get_level_time()
	m.complete_level()
	await open(TITLE)
	var menu = _sample("level_select")
	menu.levels.assign(rooms.slice(0, 2))
	put(tree.root, menu, "Menu")
	eq(
		menu.get_children().map(func(button): return button.text),
		["%s_0 (best: %.2f s)" % [slot, time], slot + "_1"]
	)
	menu.get_child(1).pressed.emit()
	await ticks(4)
	eq(room_number(), 1)

	await reach(1)
	await seconds(2)
	await open(TITLE)
	menu.get_child(1).pressed.emit()
	await ticks(4)
	eq([m.has_checkpoint, m.get_level_time() > 2.0], [is_saved == 1, is_saved == 1])


func test_quick_save(is_saved):
	await _play_with("quick_save", {"persistence": is_saved})
	await reach(1)
	await visit(inside("Gem0"))
	p.position = Vector2(77, -40)
	inside("Sample").quick_save()
	eq([inside("Sample").text, m.get_active_checkpoint()], ["Saved", torch(1)])
	for _time in 2:
		await go("East")
		inside("Sample").quick_load()
		await ticks(8)
		await die()
		eq([room_number(), p.position, has("Gem0")], [0, Vector2(77, -40), false])
	m.kill()
	inside("Sample").quick_save()
	eq(inside("Sample").text, "You cannot save now")


func test_upgraded_hero(method):
	var add_hero = func(root, index):
		_with_bench(root, index)
		track(root, EVERYTHING)
		root.get_node("Player").set_script(load("res://manual/upgraded_hero.gd"))
		root.get_node("Player/Tracker").properties = ["damage"]
	for rolls_back in [true, false]:
		var settings = {"respawn_method": method, "death_rolls_back": rolls_back, "grace_time": 0}
		build_game("manual_hero%d%s" % [method, rolls_back], settings, add_hero)
		await open(rooms[0])
		p.upgrade()
		p.take_damage(4)
		await go("East")
		await go("West")
		eq([p.get_health(), p.max_health], [3, 7])
		await reach(1)
		eq([p.get_health(), p.max_health], [7, 7], "after a rest:")

		await go("East")
		p.upgrade()
		p.take_damage(9)
		await seconds(2)
		var full = 7 if rolls_back else 9
		eq([room_number(), p.get_health(), p.max_health], [0, full, full], "after a death:")
		await clean_up()


func test_money_drop(method):
	await _die_with_money("manual_money%d" % method, {"respawn_method": method})
	await seconds(2)
	eq(room_number(), 0)
	await die()
	await _fetch_the_money()
	m.spend(3, &"coin")
	await die()
	await go("East")
	eq([_money(), _purses().map(func(purse): return purse.amount)], [0, [4]])


func test_money_drop_is_not_undone_by_quitting(leaves_the_level):
	await _die_with_money("manual_quit%d" % leaves_the_level, {"auto_respawn": false})
	if leaves_the_level:
		await open(TITLE)
	# The copy is what a game that is killed now would leave on the disk.
	eq(CheckpointManager.copy_save(slot, "left"), OK)
	await open(TITLE)
	eq(CheckpointManager.copy_save("left", slot), OK)
	await relaunch("continues_and_fetches_the_money", [slot])


func test_migration():
	if lacks("project"):
		return
	var score = '[node name="S" type="CheckpointTracker" parent="."]\n'
	score += 'target = NodePath("/root/Score")\nscope = 2\n'
	var lock = '[node name="%s" type="Node2D" parent="."]\n'
	put_level(scripted("Chest", "var open = false") + lock % "Lock" + score, ["Chest.gd"])
	await save_after("t.node('Chest').open = true; t.node('Lock').free(); Score.points = 4", "1.0")
	var before = read(file())

	put_level(scripted("Chest", "var is_open = false") + lock % "NorthGate" + score, ["Chest.gd"])
	var sample = FileAccess.get_file_as_string("res://manual/migration.gd")
	var found = "[t.node('Chest').is_open, t.node('NorthGate'), Score.points]"
	var migrated = "t.eq(%s, [true, null, 40])" % found
	for _launch in 2:
		await after_continue(migrated, "1.2", sample.replace("res://levels/cave.tscn", LEVEL_FILE))
	eq(read(file("before-update-1")), before)


func continues_and_fetches_the_money(name):
	eq(CheckpointManager.continue_game(name), OK)
	await ticks(8)
	await _fetch_the_money()


## Dies in the second room with seven coins, five of them banked in the first.
func _die_with_money(name, settings):
	var purse = load(save_scene(shaped(put(null, CheckpointPickup.new(), "Purse"))))
	var add_drop = func(root, _index):
		track(root, EVERYTHING)
		put(root.get_node("Player"), _sample("money_drop"), "Drop", {"purse_scene": purse})
	build_game(name, settings.merged({"death_rolls_back": false}), add_drop)
	await open(rooms[0])
	m.collect(5, &"coin")
	await reach(1)
	await go("East")
	m.collect(2, &"coin")
	p.position = PLACE_OF_DEATH
	await ticks(4)
	m.kill()
	await ticks(30)
	eq([_money(), _purses().size()], [0, 1])


func _fetch_the_money():
	eq([room_number(), _money(), _purses().size()], [0, 0, 0])
	await go("East")
	eq(_purses().map(func(purse): return purse.position), [PLACE_OF_DEATH])
	await visit(_purses()[0])
	eq([_money(), _purses().size()], [7, 0])
	eq(CheckpointManager.get_level_record(room().scene_file_path).total, {"pickup": 2})


func _money():
	return m.get_banked(&"coin") + m.get_loose(&"coin")


func _purses():
	return room().get_children().filter(
		func(child): return child is CheckpointPickup and child.kind == &"coin"
	)


func _sample(name):
	return load("res://manual/%s.gd" % name).new()


func _play_with(name, settings = {}):
	build_game("manual_" + name, settings, func(root, _index): put(root, _sample(name), "Sample"))
	await open(rooms[0])
