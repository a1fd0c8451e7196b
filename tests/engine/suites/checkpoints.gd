extends "res://support/suite.gd"


func test_an_unnumbered_checkpoint_counts_once():
	await play(level())
	torch(1).order = 0
	for step in [[3, 3], [1, 1], [2, 1], [4, 4], [1, 4]]:
		await reach(step[0])
		eq(m.get_active_checkpoint(), torch(step[1]))


func test_last_touched_accepts_any_but_the_active_one():
	await play(level({"ordering": CheckpointManager.ORDERING_LAST_TOUCHED}))
	torch(1).pickup_reward = 2
	for number in [1, 3, 1, 1]:
		await reach(number)
		eq(m.get_active_checkpoint(), torch(number))
	eq([count("checkpoint_reached"), counts()], [3, [2, 0]])


func test_overlapping_checkpoints_do_not_take_turns():
	await play(level({"ordering": CheckpointManager.ORDERING_LAST_TOUCHED}))
	torch(2).position = torch(1).position
	await ticks(2)
	p.position = torch(1).position
	await seconds(1)
	await die()
	eq([m.get_active_checkpoint(), count("checkpoint_reached")], [torch(2), 1])


func test_of_equals_on_one_tick_the_first_in_the_tree_wins():
	await play(level())
	for number in [2, 3, 4]:
		put(null, torch(number), "", {"order": 0, "position": Vector2(400, 0)})
	await ticks(2)
	await reach(2)
	eq(m.get_active_checkpoint(), torch(2))


func test_only_the_active_one_is_lit_in_that_mode():
	await play(level({"lit_mode": CheckpointManager.LIT_ACTIVE_ONLY}))
	await reach(1)
	await reach(2)
	eq([lit(), torch(1).activated, count("torch_unlit")], [[2], true, 1])
	m.lit_mode = CheckpointManager.LIT_REACHED
	await ticks(2)
	eq(lit(), [1, 2])


func test_a_disabled_checkpoint_counts_once_it_is_enabled():
	await play(level())
	torch(1).enabled = false
	p.position = torch(1).position
	await ticks(6)
	eq([torch(1).activate(), m.has_checkpoint], [false, false])
	torch(1).enabled = true
	await ticks(2)
	eq(lit(), [1])


func test_reset_falls_back_and_reopens_whatever_the_order():
	await play(level())
	torch(1).pickup_reward = 5
	await reach(1)
	await reach(2)
	await reach(3)
	torch(3).reset()
	eq([m.get_spawn_position(), lit()], [Vector2(400, 0), [1, 2]])
	torch(1).activated = false
	await reach(1)
	eq([m.get_active_checkpoint(), counts()], [torch(1), [5, 0]])


func test_activate_is_immediate_and_refused_before_a_death():
	await play(level())
	m.collect(2)
	torch(2).activated = true
	eq([m.get_active_checkpoint(), counts(), lit()], [torch(2), [2, 0], [2]])
	eq([torch(1).activate(), torch(3).activate(p)], [false, true])
	m.report_hit()
	eq(torch(4).activate(), false)


func test_ticked_checkpoints_start_reached_without_ceremony():
	var root = level()
	root.get_node("Torch3").activated = true
	root.get_node("Torch1").activated = true
	await play(root)
	eq([m.get_active_checkpoint(), lit(), p.position], [torch(3), [1, 3], Vector2.ZERO])
	eq(count("checkpoint_activated"), 0)


func test_spawn_point_overrides_and_modifiers_follow_the_active_checkpoint():
	var root = level()
	var marker = put(root, Marker2D.new(), "Spawn", {"position": Vector2(5, -90)})
	var own = {"respawn_delay_override": 0.5, "grace_time_override": 0.0, "spawn_point": marker}
	put(null, root.get_node("Torch1"), "", own.merged({"modifiers": {"speed": 2}}))
	await play(root)
	eq([m.get_modifier("speed"), m.get_modifier("speed", 1)], [null, 1])
	await reach(1)
	m.kill()
	await ticks()
	eq(await until(func(): return m.get_state() == SAVED), 30)
	eq([p.position, m.is_protected(), m.get_modifier("speed")], [Vector2(5, -90), false, 2])
	await reach(2)
	eq(m.get_modifier("speed", 1), 1)


func test_reset_checkpoint_forgets_and_moves_nothing():
	await play(level())
	m.collect()
	p.position = torch(2).position
	await ticks(5)
	m.reset_checkpoint()
	await ticks(5)
	eq([m.get_state(), counts(), lit(), p.position], [FRESH, [0, 0], [], Vector2(400, 0)])
	await reach(1)
	eq(lit(), [1])


func test_a_checkpoint_added_late_registers_itself():
	await play(level())
	var late = shaped(put(null, Checkpoint.new(), "Torch9", {"position": Vector2(0, 300)}))
	tree.current_scene.add_child(late)
	await visit(late)
	eq([m.get_active_checkpoint(), late.is_in_group("checkpoint")], [late, true])


func test_a_thin_checkpoint_is_not_tunnelled():
	var root = level({}, 0)
	shaped(put(root, Checkpoint.new(), "Torch1", {"position": Vector2(1000, 0)}), Vector2(4, 64))
	await play(root)
	for offset in 20:
		p.position = Vector2(500 + offset * 5, 0)
		await ticks(4)
		p.velocity = Vector2(6000, 0)
		await ticks(10)
		p.velocity = Vector2.ZERO
		await ticks(4)
		torch(1).reset()
	eq(count("checkpoint_activated"), 20)
	for x in [950, 1050, 0, 2000]:
		p.position = Vector2(x, 0)
		await ticks(4)
	eq(count("checkpoint_activated"), 20, "after teleports")


func test_a_player_with_no_velocity_is_swept_too():
	await play(level())
	for step in 6:
		p.position.x = 90 * step - 10
		await ticks()
	await ticks(4)
	eq(lit(), [1, 2])


func test_a_hazard_on_a_checkpoint_wins():
	for own in [false, true]:
		var root = level()
		var hazard = Area2D.new() if own else CheckpointHazard.new()
		shaped(put(root, hazard, "Hazard", {"position": Vector2(200, 0), "collision_mask": 2}))
		await play(root)
		if own:
			node("Hazard").body_entered.connect(func(_body): m.report_hit())
		p.velocity = Vector2(400, 0)
		await until(func(): return m.get_state() != FRESH)
		await ticks(5)
		eq([m.get_state(), m.has_checkpoint], [RESPAWNING, false])


func test_only_the_player_triggers_it_on_any_layer():
	var root = level()
	var place = {"position": Vector2(200, 0)}
	shaped(put(root, CharacterBody2D.new(), "Enemy", place))
	shaped(put(root, RigidBody2D.new(), "Crate", place.merged({"freeze": true})))
	put(root, _solid_tiles(), "Tiles", place)
	root.get_node("Torch2").collision_layer = 0
	await play(root)
	await ticks(10)
	eq(lit(), [])
	p.collision_mask = 0
	await ticks()
	await reach(1)
	p.collision_layer = 0
	await reach(2)
	eq(lit(), [1, 2])


func test_duplicates_light_one_by_one():
	await play(level({}, 0))
	var original = load("res://addons/checkpoints/checkpoint.tscn").instantiate()
	original.get_node("Sound").free()
	for number in [1, 2, 3]:
		var place = {"position": Vector2(200 * number, 0)}
		put(tree.current_scene, original.duplicate(7), "Torch%d" % number, place)
	original.free()
	await reach(2)
	eq(lit(), [2])
	eq([1, 2, 3].map(func(it): return torch(it).get_node("Light").enabled), [false, true, false])


func test_checkpoints_with_one_id_stay_apart_and_say_so():
	var root = level()
	root.get_node("Torch1").checkpoint_id = &"same"
	root.get_node("Torch2").checkpoint_id = &"same"
	expect('Torch2: Another checkpoint has the id "same"')
	await play(root)
	await reach(2)
	eq(lit(), [2])


func test_with_no_manager_it_still_lights_for_the_player():
	var root = level()
	root.get_node("Manager").free()
	await play(root)
	await reach(2)
	await reach(2)
	eq([lit(), torch(2).activated, count("checkpoint_activated"), m], [[2], true, 1, null])
	torch(2).reset()
	eq(lit(), [])


func _solid_tiles():
	var tiles = TileSet.new()
	tiles.add_physics_layer()
	var source = TileSetAtlasSource.new()
	source.texture = ImageTexture.create_from_image(Image.create(16, 16, false, Image.FORMAT_L8))
	tiles.add_source(source, 0)
	source.create_tile(Vector2i.ZERO)
	var data = source.get_tile_data(Vector2i.ZERO, 0)
	data.add_collision_polygon(0)
	data.set_collision_polygon_points(0, 0, [Vector2(-8, -8), Vector2(8, -8), Vector2(0, 8)])
	var layer = put(null, TileMapLayer.new(), "", {"tile_set": tiles})
	layer.set_cell(Vector2i.ZERO, 0, Vector2i.ZERO)
	return layer
