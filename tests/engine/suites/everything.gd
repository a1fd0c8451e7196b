extends "res://support/everything_suite.gd"
## One tracker of everything on the level's root, the game's own deaths, and the rollback check.

const HOLDER = preload("res://fixtures/holder.gd")


func test_nodes_at_any_depth_return_with_their_built_in_state(method):
	await play(_full_level(method, {"debug_mode": true}))
	await visit(node("A/B/Coin0"))
	node("A/Enemy").hp = 2
	node("Hud/Score").text = "1"
	await reach(1)
	await _change_everything()
	await die()
	_expect_as_at_the_checkpoint()
	eq(m.get_rollback_misses(), [])


func test_everything_returns_after_a_relaunch():
	slot = "everything"
	var path = save_scene(_full_level(0, {"persistence": 1, "save_slot": slot}), slot)
	await open(path)
	await visit(node("A/B/Coin0"))
	node("A/Enemy").hp = 2
	node("Hud/Score").text = "1"
	node("A/Enemy/Shape").disabled = true
	await saved_after(torch(1).activate)
	check("Coin1/Shape" not in FileAccess.get_file_as_string(file()), "an untouched node is saved")
	await open(TITLE)
	await relaunch("is_as_saved", [path])


func test_a_container_with_an_embedded_resource_or_a_callable_keeps_its_other_items():
	slot = "embedded"
	var root = _full_level(0, {"persistence": 1, "save_slot": slot})
	put(root, HOLDER.new(), "One")
	put(root, Sprite2D.new(), "Icon", {"texture": AtlasTexture.new()})
	var path = save_scene(root, slot)
	await open(path)
	node("One").target = {"count": 1, "icon": node("Icon").texture}
	await saved_after(torch(1).activate)
	node("One").target.clear()
	await die()
	_expect_the_icon()
	await relaunch("has_the_icon", [path])
	node("One").target = {"count": 1, "action": node("One").hide}
	expect('"target" holds something that was made in play')
	await reach(2)
	node("One").target.count = 2
	await die()
	eq(node("One").target, {"count": 1, "action": node("One").hide})
	node("One").target = [node("One").hide]
	await reach(3)
	node("One").target.append(node("One").show)
	await die()
	eq(node("One").target, [node("One").hide])
	node("One").target.clear()
	await die()
	eq(node("One").target, [node("One").hide])


func test_ignored_nodes_and_menus_are_left_alone():
	var root = _full_level(0)
	root.get_node("A").add_to_group("checkpoint_ignore", true)
	root.get_node("Hud").process_mode = Node.PROCESS_MODE_ALWAYS
	await play(root)
	await reach(1)
	node("A/Enemy").hp = 1
	node("Hud/Score").hide()
	put(node("Hud"), Control.new(), "Menu")
	await die()
	eq([node("A/Enemy").hp, node("Hud/Score").visible, node("Hud/Menu") != null], [1, false, true])


func test_objects_are_set_back_in_place_and_references_find_rebuilt_nodes():
	slot = "objects"
	var root = _full_level(0, {"persistence": 1, "save_slot": slot})
	for name in ["One", "Two"]:
		put(root, HOLDER.new(), name)
	var path = save_scene(root, slot)
	await open(path)
	var shared = node("One").stats
	put(null, shared, "", {"gold": 5, "owner_of": node("A/Enemy")})
	node("Two").stats = shared
	node("One").items.assign([put(null, Stats.new(), "", {"gold": 7}), shared])
	node("One").target = node("A/Enemy")
	await saved_after(torch(1).activate)
	shared.gold = 0
	node("One").items.clear()
	node("Two").stats = Stats.new()
	node("A/Enemy").free()
	await die()
	eq(node("One").stats, shared)
	_expect_objects()
	await open(TITLE)
	await relaunch("has_objects", [path])


func test_a_read_only_property_gets_a_warning():
	var root = level()
	track(put(root, HOLDER.new(), "One"), {"properties": ["doubled"]})
	await play(root)
	await reach(1)
	node("One").stats.gold = 3
	expect('"doubled" could not be set back: it is read-only')
	await die()


func test_the_check_names_what_no_tracker_covers(method):
	var root = _full_level(method, {"debug_mode": true})
	root.get_node("Tracker").scope = CheckpointTracker.SCOPE_CHILDREN
	root.get_node("Tracker2").free()
	for name in ["Platform", "Timer"]:
		root.get_node(name).free()
	await play(root)
	node("A/Enemy").hp = 2
	await reach(1)
	await visit(node("A/B/Coin0"))
	node("A/Enemy").hp = 1
	await die()
	var misses = m.get_rollback_misses().map(
		func(miss): return "%s:%s" % [miss.path, miss.property]
	)
	eq(misses, ["A/Enemy:hp", "Player:steps", "/root/Score:points"])


func test_the_check_names_progress_that_an_open_menu_keeps_and_listing_it_is_enough():
	for listed in [[], ["stats", "items"]]:
		var root = _full_level(0, {"debug_mode": true})
		root.get_node("Hud").process_mode = Node.PROCESS_MODE_ALWAYS
		track(
			put(root.get_node("Hud"), HOLDER.new(), "Bag"),
			EVERYTHING.merged({"properties": listed})
		)
		await play(root)
		await reach(1)
		node("Hud/Bag").stats.gold = 3
		node("Hud/Bag").items.append(Stats.new())
		await die()
		var missed = m.get_rollback_misses().map(func(miss): return miss.property)
		eq(missed, [] if listed else ["items", "stats"])


func test_a_jump_to_the_start_is_the_games_own_death():
	await play(_full_level(0, {"detect_deaths": true}))
	await reach(2)
	await visit(node("A/B/Coin0"))
	var tween = p.create_tween()
	tween.tween_callback(p.set_position.bind(Vector2.ZERO))
	for _frame in 3:
		await tree.process_frame
		check(p.position != Vector2.ZERO, "a frame shows the player at the start")
	eq([p.position, heard("player_died"), Score.points], [Vector2(400, 0), [[&"game"]], 0])
	await reload()
	eq([p.position, m.get_death_count()], [Vector2(400, 0), 2])


func test_walking_back_to_the_start_is_no_death():
	await play(level({"detect_deaths": true}))
	for direction in [1, -1]:
		p.velocity.x = 300 * direction
		await seconds(0.5)
	eq(count("player_died"), 0)


func test_a_player_who_died_in_a_cart_returns_to_its_own_parent():
	await play(_full_level(0))
	await reach(1)
	p.reparent(node("Platform"))
	await die()
	eq([p.get_parent(), p.position], [tree.current_scene, Vector2(200, 0)])


func test_a_crate_on_the_spawn_moves_the_player_to_the_nearest_free_place():
	var root = _full_level(0)
	shaped(put(root, RigidBody2D.new(), "Crate", {"position": Vector2(200, 0), "freeze": true}))
	await play(root)
	torch(1).activate()
	await die()
	eq(p.position, Vector2(200, -24))


func test_a_tracker_aimed_at_the_trees_root_is_refused():
	var root = level()
	track(root, EVERYTHING.merged({"target": ^"/root"}))
	expect('The target "/root"')
	await play(root)


func is_as_saved(path):
	await open(path)
	_expect_as_at_the_checkpoint(true)


func has_objects(path):
	await open(path)
	_expect_objects()


func has_the_icon(path):
	await open(path)
	_expect_the_icon()


func _expect_the_icon():
	eq(node("One").target, {"count": 1, "icon": node("Icon").texture})


func _expect_objects():
	var one = node("One")
	eq([one.stats.gold, one.items.map(func(item): return item.gold)], [5, [7, 5]])
	eq([node("Two").stats, one.items[1]], [one.stats, one.stats])
	eq([one.target, one.stats.owner_of], [node("A/Enemy"), node("A/Enemy")])


func _change_everything():
	await visit(node("A/B/Coin1"))
	put(null, node("A/Enemy"), "", {"hp": 1, "modulate": Color.RED, "collision_layer": 8})
	node("A/Enemy/Shape").disabled = true
	node("A/Enemy").add_to_group("angry")
	node("A").process_mode = Node.PROCESS_MODE_DISABLED
	node("Hud/Score").text = "2"
	thing(node("A/B"), "box", "Dropped")
	p.health = 0
	p.get_node("Shape").free()


func _expect_as_at_the_checkpoint(disabled = false):
	var enemy = node("A/Enemy")
	eq([names("A/B"), Score.points, node("Hud/Score").text], [["Coin1"], 1, "1"])
	eq([enemy.hp, enemy.modulate, enemy.is_in_group("angry")], [2, Color.WHITE, false])
	eq([enemy.get_node("Shape").disabled, enemy.can_process()], [disabled, true])
	eq([p.health, p.has_node("Shape"), p.position], [3, true, Vector2(200, 0)])
