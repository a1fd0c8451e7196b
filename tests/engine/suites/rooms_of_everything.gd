extends "res://support/game_suite.gd"
## Whole games whose rooms each have one tracker of everything, as Set Up This Level makes them.


func test_what_was_added_to_a_rooms_root_in_play_is_there_on_a_return():
	for scope in [GAME, LEVEL]:
		await _start("added_%d" % scope, {"progress_scope": scope})
		await reach(1)
		await visit(node("Gem0"))
		await die()
		thing(room(), "box", "Loot", 500)
		await ticks(2)
		await go("East")
		await go("West")
		eq([has("Gem0"), has("Loot"), counts()], [true, true, [0, 0]])


func test_a_hud_shows_the_score_that_a_reload_before_any_checkpoint_returns_to():
	for scope in [GAME, LEVEL]:
		await _start("hud_%d" % scope, {"progress_scope": scope})
		for leave in [reload, func(): m.restart_level()]:
			await _score()
			await leave.call()
			await ticks(10)
			eq([Score.points, node("Hud/Score").text], [0, "0"])


func test_a_hud_shows_the_score_on_continuing_in_a_level_with_no_checkpoint():
	await _start("hud_continued", {"progress_scope": LEVEL})
	await _score()
	await go("East")
	await open(TITLE)
	await relaunch("shows_one_point", [slot])


func test_a_tracker_of_the_players_health_leaves_its_other_values_to_everything():
	for kept in [[CheckpointTracker.RESTORE_CHECKPOINT, 3], [CheckpointTracker.RESTORE_NEVER, 1]]:
		var set_up = func(root): root.get_node("Player/Tracker").restore_to = kept[0]
		await _start("health_%d" % kept[0], {}, set_up)
		await reach(1)
		put(null, p, "", {"health": 1, "collision_mask": 8})
		await die()
		eq([p.health, p.collision_mask], [kept[1], 1])


func test_the_save_hook_of_a_node_added_to_the_root_runs_inside_the_tree():
	await _start("hooked", {"persistence": 0})
	var scene = save_scene(put(null, load("res://fixtures/surveyor.gd").new(), "Surveyor"))
	room().add_child(load(scene).instantiate())
	await ticks(2)
	await go("East")
	await go("West")
	eq(inside("Surveyor").was_in_the_tree, [true])


func test_a_game_whose_save_was_deleted_begins_anew():
	var never = func(root): root.get_node("Tracker").restore_to = CheckpointTracker.RESTORE_NEVER
	await _start("game_over", {}, never)
	await reach(1)
	await _score()
	CheckpointManager.delete_save(slot)
	await open(TITLE)
	await open(rooms[0])
	eq([Score.points, has("Things/Coin")], [0, true])


func test_after_reset_checkpoint_other_rooms_stay_as_they_were_left_until_a_death():
	await _start("reset")
	await visit(inside("Things/Coin"))
	await reach(1)
	await go("East")
	m.reset_checkpoint()
	await go("West")
	eq([has("Things/Coin"), Score.points, lit()], [false, 1, []])
	await go("East")
	await die()
	eq([room_number(), has("Things/Coin"), Score.points], [0, true, 0])


func test_a_torch_that_is_lit_while_a_kill_zones_timer_runs_starts_no_death_loop():
	await _start("dying", {"detect_deaths": true}, _add_kill_zone)
	node("Zone").catch()
	await reach(1)
	await seconds(5)
	eq([count("player_died"), Engine.time_scale, p.position], [1, 1.0, Vector2(200, 0)])


func test_a_kill_zones_timer_does_not_wait_in_the_room_that_was_left():
	await _start("fled", {}, _add_kill_zone)
	node("Zone").catch()
	await go("East")
	eq([room_number(), Engine.time_scale], [1, 1.0])
	await go("West")
	eq(node("Zone/Timer").is_stopped(), true)
	await seconds(2)
	eq([room_number(), p.position], [0, EAST])


func test_slow_motion_ends_with_a_respawn_that_replaces_the_room(method):
	await _start("slow_%d" % method, {"respawn_method": method}, _add_kill_zone)
	await reach(1)
	for door in ["", "East"]:
		if door:
			await go(door)
		node("Zone").catch()
		m.respawn_player()
		await seconds(2)
		eq([room_number(), Engine.time_scale], [0, 1.0])


func test_a_death_before_any_checkpoint_returns_to_the_door(method):
	await _start("door_%d" % method, {"progress_scope": LEVEL, "respawn_method": method})
	await go("East")
	for _death in 2:
		p.position = AWAY
		await die()
		eq([room_number(), p.position], [1, WEST])


func test_before_any_safe_ground_it_is_where_a_respawn_from_another_room_put_the_player():
	await _start("ground")
	await reach(1)
	await go("East")
	await die()
	p.position = AWAY
	m.return_to_safe_ground()
	await ticks(3)
	eq([room_number(), p.position], [0, Vector2(200, 0)])


func shows_one_point(saved):
	CheckpointManager.continue_game(saved)
	await ticks(10)
	eq([room_number(), Score.points, node("Hud/Score").text], [1, 1, "1"])


func _start(name, settings = {}, change = func(_root): pass):
	var set_up = func(root, _index):
		put(root, CheckpointTracker.new(), "All", {"scope": CheckpointTracker.SCOPE_EVERYTHING})
		put(
			put(root, CanvasLayer.new(), "Hud"),
			load("res://fixtures/score_label.gd").new(),
			"Score"
		)
		change.call(root)
	build_game(name, settings, set_up)
	CheckpointManager.new_game(rooms[0], slot)
	await ticks(6)


func _score():
	await visit(node("Things/Coin"))
	node("Hud/Score").show_score()
	eq(Score.points, 1)


func _add_kill_zone(root):
	put(put(root, load("res://fixtures/reloading_zone.gd").new(), "Zone"), Timer.new(), "Timer")


func test_the_last_spawn_that_is_never_set_back_stays_gone_once_it_is_freed():
	var add_folder = func(root, _index):
		track(put(root, Node2D.new(), "Kept"), {"scope": 1, "restore_to": 3})
	build_game("lastspawn", {}, add_folder)
	await open(rooms[0])
	thing(inside("Kept"), "box", "Q", 700)
	await go("East")
	await go("West")
	inside("Kept/Q").free()
	await go("East")
	await go("West")
	eq(has("Kept/Q"), false)
