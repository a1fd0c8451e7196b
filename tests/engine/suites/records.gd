extends "res://support/game_suite.gd"
## The level time, splits and records.

const NOTHING = {
	"times_completed": 0, "best_time": 0.0, "best_splits": {}, "deaths": 0, "taken": {}, "total": {}
}


func test_the_clock_counts_game_seconds_with_deaths_and_not_pauses(method):
	await _play("clock%d" % method, {"respawn_method": method, "respawn_delay": 0.5})
	await seconds(1)
	await die()
	near(m.get_level_time(), 1.62, 0.1)
	tree.paused = true
	await seconds(1)
	tree.paused = false
	Engine.time_scale = 0.5
	await seconds(1)
	near(m.get_level_time(), 2.12, 0.1)
	m.restart_level()
	await ticks(4)
	near(m.get_level_time(), 0.0, 0.1)


func test_the_clock_goes_on_after_a_relaunch(in_rooms):
	await _play("relaunched%d" % in_rooms, {"progress_scope": in_rooms})
	await reach(1)
	await seconds(2)
	var time = m.get_level_time()
	await open(TITLE)
	await relaunch("goes_on_from", [slot, str(time)])


func test_completing_a_game_of_rooms_stops_its_clock_until_the_next_checkpoint():
	await _play("stopped", {"progress_scope": GAME})
	await seconds(1)
	m.complete_level()
	await seconds(1)
	eq(m.get_level_time(), _record().best_time)
	torch(1).activate()
	await seconds(1)
	near(m.get_level_time(), _record().best_time + 1.0, 0.05)


func test_a_replay_never_worsens_the_record(is_saved):
	await _play("best%d" % is_saved, {"persistence": is_saved})
	await visit(inside("Gem0"))
	await visit(inside("Gem1"))
	await die()
	await visit(inside("Gem0"))
	await reach(1)
	var split = heard("split_reached")[0]
	eq(split[1], 0.0)
	var time = m.get_level_time()
	m.complete_level()
	await seconds(1)
	eq(m.get_level_time(), time)
	var expected = {
		"times_completed": 1,
		"best_time": time,
		"best_splits": {"Torch1": split[0]},
		"deaths": 1,
		"taken": {"pickup": 1},
		"total": {"pickup": 2},
	}
	await open(TITLE)
	eq(_record(), expected)
	eq(CheckpointManager.get_level_record(rooms[1]), NOTHING)

	await open(rooms[0])
	near(m.get_level_time(), 0.0, 0.1)
	await seconds(time + 1)
	await reach(1)
	eq(heard("split_reached")[1][1], split[0])
	m.restart_level()
	await seconds(time + 1)
	eq(_record(), expected)
	m.complete_level()
	expected.times_completed = 2
	eq(_record(), expected)

	await reload()
	await visit(inside("Gem0"))
	await visit(inside("Gem1"))
	time = m.get_level_time()
	var manager = m
	tree.change_scene_to_file(TITLE)
	manager.complete_level()
	await ticks(4)
	expected.merge({"times_completed": 3, "best_time": time, "taken": {"pickup": 2}}, true)
	eq(_record(), expected)
	if is_saved:
		eq(CheckpointManager.open_save(slot).get_level_record(rooms[0]), expected)
	CheckpointManager.new_game(TITLE, slot)
	await ticks(2)
	eq(_record(), NOTHING)


func test_a_menu_reads_the_default_slot_before_any_level():
	await _play("menu", {"save_slot": "default"})
	inside("East").completes_level = true
	await go("East")
	await open(TITLE)
	await relaunch("finds_one_completion", [rooms[0]])


func test_a_games_own_coins_and_amounts_count_in_the_total():
	var change = func(root, _index):
		root.get_node("Things/Tracker").pickup_kind = &"q"
		root.get_node("Gem1").amount = 5
	build_game("totals", {"progress_scope": LEVEL}, change)
	await open(rooms[0])
	await visit(inside("Things/Coin"))
	await visit(inside("Gem1"))
	eq(_record().taken, {"pickup": 0, "q": 0})
	await reach(1)
	await open(TITLE)
	await open(rooms[0])
	eq([_record().taken, _record().total], [{"pickup": 5, "q": 1}, {"pickup": 6, "q": 1}])


func test_a_checkpoint_splits_once_in_an_attempt():
	await _play("once", {"ordering": CheckpointManager.ORDERING_LAST_TOUCHED})
	for number in [1, 2, 1]:
		await reach(number)
	m.checkpoint_here()
	eq([count("checkpoint_reached"), count("split_reached")], [4, 2])
	eq(_record().best_splits.keys(), ["Torch1", "Torch2"])


func test_debug_play_sets_no_record(is_saved):
	await _play("debugged%d" % is_saved, {"persistence": is_saved})
	m.debug_mode = true
	m.debug_warp(torch(1))
	m.debug_mode = false
	await visit(inside("Gem0"))
	await reach(2)
	await die()
	m.complete_level()
	await open(TITLE)
	var record = _record()
	eq([record.times_completed, record.best_time, record.deaths], [0, 0.0, 0])
	eq([record.best_splits, record.taken.get("pickup", 0)], [{}, 0])


func test_a_restart_and_a_completion_in_one_frame_set_no_time():
	await _play("oneframe")
	await seconds(1)
	m.restart_level()
	m.complete_level()
	await ticks(4)
	eq(_record().best_time, 0.0)


func test_an_attempt_that_began_in_an_older_save_sets_no_time():
	await _play("older")
	await reach(1)
	var save = JSON.parse_string(m.export_progress())
	for key in ["clock", "record"]:
		save.levels[rooms[0]].erase(key)
	eq(m.import_progress(JSON.stringify(save)), OK)
	await reach(2)
	m.complete_level()
	var record = _record()
	eq([record.times_completed, record.best_time, record.best_splits], [1, 0.0, {}])
	eq(record.total, {"pickup": 2})


func test_the_indicator_shows_the_clock_and_each_split_against_the_best():
	var add_indicator = func(root, _index):
		var hud = put(root, CanvasLayer.new(), "Hud")
		put(hud, CheckpointIndicator.new(), "Indicator", {"show_time": true})
	build_game("shown", {"progress_scope": LEVEL}, add_indicator)
	await open(rooms[0])
	var shown = []
	for time in [61.0, 62.5, 60.75]:
		await until(func(): return m.get_level_time() > time - 0.001, 4000)
		torch(1).activate()
		await ticks(2)
		shown.append(inside("Hud/Indicator/Split").text)
		eq(inside("Hud/Indicator/Time").text.left(3), "1:0")
		await seconds(2.5)
		eq(inside("Hud/Indicator/Split").visible, false)
		m.restart_level()
		await ticks(4)
	eq(shown, ["1:01.00", "+1.50", "-0.25"])
	inside("Hud/Indicator").show_time = false
	await ticks(2)
	eq(inside("Hud/Indicator/Time").visible, false)


func goes_on_from(name, time):
	CheckpointManager.continue_game(name)
	await ticks(4)
	near(m.get_level_time(), float(time), 0.1)


func finds_one_completion(scene):
	eq(CheckpointManager.get_level_record(scene).times_completed, 1)


func _play(name, settings = {}):
	build_game(name, settings.merged({"progress_scope": LEVEL}))
	await open(rooms[0])


func _record():
	return CheckpointManager.get_level_record(rooms[0])
