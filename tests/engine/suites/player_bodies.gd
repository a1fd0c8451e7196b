extends "res://support/suite.gd"
## What a player's body senses and collides with, whatever the game has done to it.

const COIN_PLACE = Vector2(0, 100)


func test_a_freed_body_among_a_players_exceptions_does_not_disturb_a_respawn():
	var partner = await _play_together()
	var bullet = put(tree.current_scene, RigidBody2D.new(), "Bullet")
	p.add_collision_exception_with(bullet)
	bullet.free()
	await _stand_on_spawn(partner)
	for _time in 2:
		await die()
		eq([p.position, partner.position], [Vector2.ZERO, Vector2(1, 0)])
	await _expect_collisions(partner, true)


func test_a_partner_may_drop_out_while_they_overlap_and_join_again():
	var partner = await _play_together()
	await _stand_on_spawn(partner)
	await die()
	partner.queue_free()
	await ticks(2)
	partner = _join(tree.current_scene)
	await die()
	await _expect_collisions(partner, true)


func test_the_games_own_exception_between_players_is_kept():
	for reversed in [false, true]:
		var partner = await _play_together()
		add_floor(tree.current_scene, Vector2(-60, -4), 40)
		(partner if reversed else p).add_collision_exception_with(p if reversed else partner)
		await die()
		await _expect_collisions(partner, false)


func test_players_whose_shapes_were_off_while_down_are_not_flung_apart():
	var partner = await _play_together()
	m.player_died.connect(func(_cause): p.get_node("Shape").disabled = true)
	m.player_respawned.connect(func(_place): p.get_node("Shape").disabled = false)
	m.kill()
	await ticks(2)
	partner.position = Vector2(1, 0)
	await seconds(2)
	eq([p.position, partner.position], [Vector2.ZERO, Vector2(1, 0)])


func test_players_outside_the_level_collide_again_after_a_reload():
	var room = put(null, Node2D.new(), "Room")
	shaped(put(room, Checkpoint.new(), "Torch1", {"position": Vector2(200, 0)}))
	await open(TITLE)
	room = put(tree.current_scene, load(save_scene(room)).instantiate(), "Room")
	var settings = {"level_root": room, "respawn_method": 1}
	var first = _join(tree.current_scene, settings)
	first.add_to_group("player")
	var partner = _join(tree.current_scene, settings)
	partner.position = AWAY
	await reach(1)
	for _time in 2:
		CheckpointManager.of(partner).kill()
		await die()
		eq([first.position, partner.position], [Vector2(200, 0), Vector2(200, 0)])
	await _expect_collisions(partner, true)


func test_players_who_overlap_when_their_managers_go_collide_again():
	var partner = await _play_together()
	await _stand_on_spawn(partner)
	await die()
	CheckpointManager.of(partner).free()
	m.free()
	await ticks(2)
	await _expect_collisions(partner, true)


func test_a_coin_entered_on_the_frame_of_a_respawn_is_still_there(method):
	for kind in ["RigidBody2D", "CharacterBody2D"]:
		for frames in range(5, 13):
			var root = tracked_level(method, {"pickup_kind": &"coin"})
			if kind == "RigidBody2D":
				var body = put(null, RigidBody2D.new(), "", {"gravity_scale": 0.0})
				_replace_player(root, shaped(body, Vector2(16, 16)))
			thing(root.get_node("Things"), "coin", "Coin", 0, {"linger": 0.0})
			await play(root)
			p.set("linear_velocity" if kind == "RigidBody2D" else "velocity", Vector2(0, 600))
			for _frame in frames:
				await tree.process_frame
			m.respawn_player()
			await ticks(6)
			eq([names(), counts(&"coin")], [["Coin"], [0, 0]], "%s, %d frames:" % [kind, frames])


func test_a_hurtbox_entered_on_the_frame_of_a_respawn_does_not_fire():
	var root = level()
	shaped(put(root.get_node("Player"), Area2D.new(), "Hurtbox", {"collision_layer": 4}))
	shaped(put(root, Area2D.new(), "Saw", {"position": AWAY, "collision_mask": 4}))
	await play(root)
	var hits = []
	node("Saw").area_entered.connect(hits.append)
	p.position = AWAY
	await tree.process_frame
	m.respawn_player()
	await ticks(4)
	eq(hits.size(), 0)
	await visit(node("Saw"))
	eq(hits.size(), 1, "on a real visit:")


func test_a_body_that_has_lost_its_shapes_touches_nothing():
	var losses = [
		func(shape): shape.free(),
		func(shape): shape.disabled = true,
		func(shape): shape.shape = null,
	]
	for lose in losses:
		var root = level()
		shaped(put(root, CheckpointPickup.new(), "Coin", {"position": COIN_PLACE}))
		await play(root)
		lose.call(node("Player/Shape"))
		await reach(1)
		await visit(node("Coin"))
		eq([lit(), counts()], [[], [0, 0]])
		shaped(p)
		await reach(1)
		eq(lit(), [1], "with a new shape:")


func test_a_plain_player_whose_area_was_freed_touches_nothing():
	var root = level()
	shaped(put(_replace_player(root, Node2D.new()), Area2D.new(), "Area"))
	await play(root)
	node("Player/Area").free()
	await reach(1)
	eq(lit(), [])


func test_areas_work_when_their_layer_is_cleared_in_play():
	var root = level()
	shaped(put(root, CheckpointHazard.new(), "Hazard", {"position": Vector2(0, 300)}))
	shaped(put(root, CheckpointPickup.new(), "Coin", {"position": COIN_PLACE}))
	await play(root)
	for name in ["Torch1", "Hazard", "Coin"]:
		node(name).collision_layer = 0
	await visit(node("Coin"))
	await reach(1)
	await visit(node("Hazard"))
	eq([lit(), counts(), m.get_death_count(), torch(1).collision_layer], [[1], [1, 0], 1, 0])


func test_a_layer_cleared_among_many_areas_is_noticed():
	await play(level())
	for number in 500:
		var place = {"position": Vector2(number * 50, 900)}
		shaped(put(tree.current_scene, CheckpointPickup.new(), "Coin%d" % number, place))
		node("Coin%d" % number).collision_layer = 0
	await visit(node("Coin499"))
	eq(counts(), [0, 1], "cleared on entering:")
	node("Coin498").collision_layer = 0
	await seconds(0.5)
	await visit(node("Coin498"))
	eq(counts(), [0, 2], "cleared later:")


func test_none_of_thousands_of_areas_on_one_spot_is_missed():
	await play(level())
	for _number in 2500:
		var settings = {"position": Vector2(200, 0), "collision_mask": 0, "monitorable": false}
		shaped(put(tree.current_scene, CheckpointPickup.new(), "", settings))
	p.position = Vector2(200, 0)
	await ticks()
	p.position = AWAY
	await ticks(4)
	eq([lit(), counts()], [[1], [2500, 0]])


func test_a_3d_player_is_one_message():
	if lacks_class("Node3D"):
		return
	for name in ["Player", "Hero"]:
		var root = level()
		root.get_node("Player").free()
		var hero = put(root, ClassDB.instantiate("Node3D"), name)
		if name == "Hero":
			hero.add_to_group("player", true)
		expect("Manager: The player is a 3D node, and Checkpoints is 2D only")
		await play(root)
		await seconds(1)


func test_fall_distance_follows_the_up_direction():
	for up in [Vector2.DOWN, Vector2.LEFT]:
		await play(level({"fall_distance": 300.0}, 0))
		p.up_direction = up
		p.velocity = up * 600
		await seconds(1)
		eq(m.get_death_count(), 0, "while rising:")
		p.velocity = -up * 600
		await until(func(): return m.get_death_count() == 1)
		near(p.position, -up * 305, 15.0)


func test_a_climb_is_no_fall_when_gravity_flips():
	await play(level({"fall_distance": 300.0}, 0))
	p.velocity = Vector2(0, -600)
	await seconds(1)
	p.up_direction = Vector2.DOWN
	near(await until(func(): return m.get_death_count() == 1), 31, 2)


func _play_together():
	var root = level()
	root.get_node("Player").collision_mask = 3
	root.get_node("Manager").player = root.get_node("Player")
	await play(root)
	var partner = _join(tree.current_scene)
	await ticks(2)
	return partner


func _join(parent, settings = {}):
	var player = add_player(null, "")
	put(player, CheckpointManager.new(), "Manager", settings)
	return put(parent, player, "", {"position": Vector2(-60, 0), "collision_mask": 3})


func _stand_on_spawn(partner):
	p.position = AWAY
	await ticks(2)
	partner.position = Vector2(1, 0)


func _expect_collisions(partner, expected):
	p.position = Vector2(0, -900)
	partner.position = Vector2(100, -900)
	await ticks(3)
	eq(p.test_move(p.global_transform, Vector2(200, 0)), expected, "they collide:")


func _replace_player(root, player):
	root.get_node("Player").free()
	put(root, player, "Player", {"collision_layer": 2}).add_to_group("player", true)
	return player
