extends "res://support/suite.gd"

const DEBUG = {"debug_mode": true}


func test_a_fall_returns_at_once_and_a_hit_stays_down(method):
	await play(level(DEBUG.merged({"auto_respawn": false, "respawn_method": method})))
	await reach(1)
	var player = p
	m.report_fall()
	await ticks()
	eq([p, p.position, m.get_state(), m.get_death_count()], [player, Vector2(200, 0), SAVED, 0])
	eq([count("player_died"), count("player_respawned")], [0, 1])
	await seconds(2)
	m.report_hit()
	await seconds(5)
	eq([heard("player_died"), m.get_state()], [[[&"hit"]], RESPAWNING])


func test_a_spawn_over_a_pit_cannot_spin():
	for line in [-10.0, 40.0]:
		var root = level(DEBUG.merged({"fall_limit_enabled": true, "fall_limit_y": line}))
		root.get_node("Player").gravity = 980.0
		events.clear()
		await play(root)
		await seconds(6)
		near(count("player_respawned"), 4.5, 1.0)
		eq(count("player_died"), 0)


func test_the_debug_manager_autoload_turns_it_on():
	await play(level())
	eq([m.is_debug_active(), m.debug_warp_next(), m.debug_warp(torch(2))], [false, false, false])
	eq([p.position, _overlay()], [Vector2.ZERO, null])
	DebugManager.debug_mode = true
	eq([m.is_debug_active(), m.debug_warp_next(), p.position], [true, true, Vector2(200, 0)])


func test_warps_go_by_order_in_both_directions():
	await play(level(DEBUG))
	torch(2).order = 9
	var places = []
	for warp in ["next", "next", "next", "next", "next", "previous", "previous"]:
		m.call("debug_warp_" + warp)
		await ticks(5)
		places.append(int(p.position.x))
	eq([places, lit()], [[200, 600, 800, 400, 400, 800, 600], [1, 3]])
	m.kill()
	await ticks()
	m.debug_warp(torch(1))
	eq([m.get_state(), m.debug_warp_previous(), m.debug_warp_previous()], [SAVED, true, false])
	await ticks(2)
	eq([p.position, m.get_state(), p.is_physics_processing()], [Vector2.ZERO, FRESH, true])


func test_debug_start_at_holds_on_the_first_start_in_debug_mode_only():
	for debug in [false, true]:
		var root = level({"debug_mode": debug, "persistence": 1, "save_slot": "start_at"})
		put(
			null,
			root.get_node("Manager"),
			"",
			{"debug_start_at": root.get_node("Torch3"), "level_id": &"x"}
		)
		await play(root)
		eq([p.position.x, count("loaded")], [600.0 if debug else 0.0, 0])
		await reach(4)
		await reload()
		eq(p.position.x, 800.0)
		await open(TITLE)


func test_the_keys_warp_respawn_and_plant():
	await play(level(DEBUG))
	for step in [[KEY_F2, 200], [KEY_F2, 400], [KEY_F1, 200]]:
		await _press(step[0])
		eq(p.position, Vector2(step[1], 0))
	p.position = Vector2(5, -300)
	await _press(KEY_F4)
	p.position = AWAY
	await _press(KEY_F3)
	eq([p.position, m.get_death_count()], [Vector2(5, -300), 0])
	await reach(2)
	await _press(KEY_F3)
	eq(p.position, Vector2(400, 0))


func test_a_key_can_be_rebound_and_does_nothing_outside_debug_mode():
	await play(level(DEBUG))
	var default = InputMap.action_get_events("checkpoints_next")[0]
	InputMap.action_erase_events("checkpoints_next")
	InputMap.action_add_event(
		"checkpoints_next", put(null, InputEventKey.new(), "", {"keycode": KEY_N})
	)
	await _press(KEY_F2)
	await _press(KEY_N)
	await seconds(0.2)
	eq([p.position.x, "N  Next checkpoint" in _overlay().get_parsed_text()], [200.0, true])
	m.debug_mode = false
	await _press(KEY_N)
	eq([p.position.x, _overlay()], [200.0, null])
	InputMap.action_add_event("checkpoints_next", default)


func test_reloading_from_disk_shows_the_edit_and_keeps_the_players_place():
	var root = tracked_level(0)
	root.get_node("Manager").debug_mode = true
	var crate = put(null, Node2D.new(), "Crate")
	put(crate, Node2D.new(), "Lid", {"z_index": 1})
	crate = save_scene(crate)
	put(root.get_node("Things"), load(crate).instantiate(), "Crate", {"position": Vector2(11, 0)})
	var path = await play(root)
	await reach(2)
	await die()
	p.position = Vector2(450, -80)
	for edit in [[path, "Vector2(11, 0)", "Vector2(22, 0)"], [crate, "z_index = 1", "z_index = 2"]]:
		var text = FileAccess.get_file_as_string(edit[0]).replace(edit[1], edit[2])
		FileAccess.open(edit[0], FileAccess.WRITE).store_string(text)
	await _press(KEY_F5)
	eq([node("Things/Crate").position.x, node("Things/Crate/Lid").z_index], [22.0, 2])
	eq([p.position, m.get_active_checkpoint()], [Vector2(450, -80), torch(2)])


func test_the_overlay_shows_state_timers_and_counts():
	await play(level(DEBUG))
	m.collect(3, &"gem")
	await reach(2)
	m.kill()
	await seconds(0.5)
	for part in ["Torch2  (2 of 4)", "Respawning 0.", "deaths 1", "gem: 3 banked, 0 loose", "F3"]:
		check(part in _overlay().get_parsed_text(), "it does not show " + part)
	m.debug_overlay = false
	await ticks(2)
	eq(_overlay().visible, false)


func _press(key):
	for pressed in [true, false]:
		Input.parse_input_event(
			put(null, InputEventKey.new(), "", {"keycode": key, "pressed": pressed})
		)
		await ticks(3)


func _overlay():
	return node("CheckpointsOverlay/Panel")
