extends "res://support/suite.gd"

const PIT = Vector2(0, 600)

var _entered = []


func test_nothing_at_the_old_place_fires_again():
	for frozen in [true, false]:
		await _play_with_pit({"freeze_player": frozen}, func(): m.report_fall())
		p.position = PIT
		await seconds(3)
		eq([_entered.size(), m.get_death_count(), p.position], [1, 1, Vector2.ZERO])


func test_also_for_a_player_whose_collision_was_off():
	await _play_with_pit({}, func(): m.report_fall())
	m.player_died.connect(func(_cause): p.get_node("Shape").disabled = true)
	m.player_respawned.connect(func(_place): p.get_node("Shape").disabled = false)
	p.position = PIT
	await seconds(3)
	eq([_entered.size(), m.get_death_count()], [1, 1])


func test_an_overlap_that_is_found_but_not_yet_signalled_is_dropped():
	await _play_with_pit({}, func(): m.report_fall())
	p.position = PIT
	await ticks()
	await tree.process_frame
	m.respawn_player()
	await seconds(1)
	eq([_entered.size(), m.get_death_count()], [0, 0])


func test_a_falling_player_arrives_at_rest():
	var root = level({"fall_limit_enabled": true, "freeze_player": false})
	add_floor(root, Vector2(200, 0), 40)
	await play(root)
	await reach(1)
	put(null, p, "", {"gravity": 980.0, "velocity": Vector2(300, 3000), "position": AWAY})
	await m.player_respawned
	eq(p.velocity, Vector2.ZERO)
	await seconds(1)
	near(p.position, Vector2(200, 0))


func test_a_rigid_body_stays_where_it_is_put():
	for state in [{"angular_velocity": 20.0}, {"sleeping": true}, {"freeze": true}]:
		for commanded in [false, true]:
			await play(
				_level_with(shaped(put(null, RigidBody2D.new(), "", {"gravity_scale": 0.0})))
			)
			torch(2).activate()
			put(null, p, "", {"linear_velocity": Vector2(0, -900)}.merged(state))
			await ticks(3)
			if commanded:
				await tree.process_frame
				m.respawn_player()
				eq(p.position, Vector2(400, 0))
			else:
				await die()
			await ticks(10)
			var server = PhysicsServer2D.body_get_state(
				p.get_rid(), PhysicsServer2D.BODY_STATE_TRANSFORM
			)
			near(p.position, Vector2(400, 0), 0.01, str(state))
			near(server.origin, Vector2(400, 0), 0.01, str(state))
			eq([p.angular_velocity, p.freeze], [0.0, state.has("freeze")])


func test_an_area_or_a_plain_node_can_be_the_player():
	for player in [shaped(Area2D.new()), Node2D.new()]:
		await play(_level_with(player))
		await reach(2)
		await die()
		eq(p.position, Vector2(400, 0))


func test_the_camera_cuts():
	for follower in ["child", "remote", "script", "easing"]:
		var root = level()
		var holder = root.get_node("Player") if follower == "child" else root
		var smooth = {"position_smoothing_enabled": true, "process_callback": 0}
		put(holder, Camera2D.new(), "Camera", smooth)
		if follower == "remote":
			var link = {"remote_path": ^"../../Camera"}
			put(root.get_node("Player"), RemoteTransform2D.new(), "Remote", link)
		await play(root)
		var camera = tree.root.get_camera_2d()
		var weight = {"script": 1.0, "easing": 0.1}.get(follower, 0.0)
		var follow = func(): camera.position = camera.position.lerp(p.position, weight)
		tree.process_frame.connect(follow)
		p.position = Vector2(-5000, 0)
		await seconds(3)
		m.kill()
		await m.player_respawned
		await ticks()
		near(camera.get_screen_center_position(), Vector2.ZERO, 1.0, follower)
		near(
			tree.root.canvas_transform * p.position,
			tree.root.get_visible_rect().size / 2,
			1.0,
			follower
		)
		tree.process_frame.disconnect(follow)


func test_a_fixed_camera_is_left_alone():
	var root = level()
	put(root, Camera2D.new(), "Camera", {"position": Vector2(4000, 0), "process_callback": 0})
	await play(root)
	await die()
	eq(node("Camera").position, Vector2(4000, 0))


func test_the_wait_stands_still_in_a_pause():
	await play(level({"process_mode": Node.PROCESS_MODE_ALWAYS}))
	m.kill()
	await ticks(31)
	tree.paused = true
	await seconds(5)
	tree.paused = false
	eq(await until(func(): return m.get_state() == FRESH), 42)


func test_respawn_player_works_inside_a_physics_callback(method):
	var seen = []
	var on_pit = func():
		m.respawn_player()
		seen.append(p.position)
		m.report_fall()
	await _play_with_pit({"respawn_method": method}, on_pit)
	await reach(1)
	p.position = PIT
	await seconds(2)
	eq([seen, m.get_death_count(), count("player_respawned")], [[Vector2(200, 0)], 0, 1])


func test_a_paused_death_menu_respawns(method):
	await play(level({"auto_respawn": false, "respawn_method": method}))
	await reach(1)
	m.kill()
	await seconds(5)
	eq(m.get_state(), RESPAWNING)
	tree.paused = true
	await tree.process_frame
	m.respawn_player()
	eq([p.position, m.get_state()], [Vector2(200, 0), SAVED])
	await ticks(4)
	eq(count("player_respawned"), 1)
	tree.paused = false
	await ticks(5)
	eq([p.position, m.get_death_count(), p.is_physics_processing()], [Vector2(200, 0), 1, true])


func test_the_player_is_held_while_down_and_its_children_go_on():
	var root = level()
	put(root.get_node("Player"), Timer.new(), "Timer", {"autostart": true, "wait_time": 5.0})
	await play(root)
	p.velocity = Vector2(0, -100)
	m.kill()
	await ticks()
	var before = [p.position, p.steps]
	for _tick in 30:
		p.velocity.x = 300
		p.move_and_slide()
		await ticks()
	eq([p.position, p.steps], before)
	check(node("Player/Timer").time_left < 4.5, "its child stopped too")
	await seconds(1)
	check(p.steps > before[1], "it was not released")


func test_it_blinks_in_grace_and_gets_its_own_alpha_back():
	for blinks in [true, false]:
		await play(level({"blink_during_grace": blinks}))
		p.modulate.a = 0.5
		await die()
		var alphas = {}
		while m.is_protected():
			alphas[p.modulate.a] = true
			await ticks()
		eq([alphas.size(), p.modulate.a], [2 if blinks else 1, 0.5])


func test_fall_distance_counts_from_the_last_floor():
	var root = level({"fall_distance": 300.0})
	add_floor(root, Vector2.ZERO, 40)
	add_floor(root, Vector2(-100, 250), 40)
	add_floor(root, Vector2(-200, 3000), 40)
	root.get_node("Player").gravity = 980.0
	await play(root)
	for place in [Vector2(-100, 0), Vector2(-200, 2990)]:
		p.position = place
		await seconds(1.5)
	eq(m.get_death_count(), 0, "after a short drop and a portal:")
	p.position.x = -300
	await m.player_died
	near(p.position.y, 3300.0, 15.0)


func test_a_platform_does_not_throw_a_player_who_died_on_it():
	var root = level({"freeze_player": false})
	var belt = add_floor(root, Vector2(0, 300), 4000)
	belt.constant_linear_velocity = Vector2(500, 0)
	add_floor(root, Vector2.ZERO, 40)
	root.get_node("Player").gravity = 980.0
	await play(root)
	p.position = Vector2(0, 290)
	await seconds(0.5)
	await die()
	await seconds(0.5)
	near(p.position, Vector2.ZERO)


func test_a_checkpoint_in_a_hazard_is_safe_for_the_grace_time():
	var root = level()
	shaped(put(root, CheckpointHazard.new(), "Hazard", {"position": Vector2(200, 0)}))
	await play(root)
	torch(1).activate()
	m.respawn_player()
	near(await until(func(): return m.get_state() == RESPAWNING), 90, 2)
	node("Hazard").cause = &"fall"
	await m.player_respawned
	check(await until(func(): return m.get_state() == RESPAWNING) < 6, "grace stopped a fall")
	eq(heard("player_died"), [[&"hit"], [&"fall"]])


func test_a_hazard_that_is_not_monitoring_is_harmless():
	var root = level()
	shaped(put(root, CheckpointHazard.new(), "Hazard", {"monitoring": false}))
	await play(root)
	await ticks(10)
	eq(m.get_death_count(), 0)
	node("Hazard").monitoring = true
	await ticks(4)
	eq(m.get_death_count(), 1)


func test_a_platform_does_not_carry_a_player_on_after_a_respawn_in_a_callback():
	var root = level()
	add_floor(root, Vector2(0, 300), 4000).constant_linear_velocity = Vector2(500, 0)
	add_floor(root, Vector2.ZERO, 40)
	shaped(put(root, Area2D.new(), "Pit", {"position": Vector2(300, 300), "collision_mask": 2}))
	root.get_node("Player").gravity = 980.0
	await play(root)
	node("Pit").body_entered.connect(func(_body): m.respawn_player())
	p.position = Vector2(0, 290)
	await seconds(1.5)
	near(p.position, Vector2.ZERO)


func test_an_animatable_body_respawns():
	var root = level()
	root.get_node("Player").free()
	shaped(put(root, AnimatableBody2D.new(), "Player")).add_to_group("player", true)
	await play(root)
	torch(2).activate()
	p.position = AWAY
	await ticks(3)
	await die()
	eq(p.position, Vector2(400, 0))


func _play_with_pit(settings, on_entry):
	var root = level(settings)
	shaped(put(root, Area2D.new(), "Pit", {"position": PIT, "collision_mask": 2}))
	await play(root)
	_entered.clear()
	node("Pit").body_entered.connect(_entered.append)
	node("Pit").body_entered.connect(on_entry.unbind(1))


func _level_with(player):
	var root = level()
	root.get_node("Player").free()
	put(root, player, "Player").add_to_group("player", true)
	return root
