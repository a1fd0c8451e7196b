extends "res://support/save_suite.gd"
## Who owns progress: sections that come and go, levels side by side, and calls at awkward moments.

const HOOKS = preload("res://fixtures/level_hooks.gd")
const GEM = Vector2(0, 200)


func clean_up():
	HOOKS.clear()
	await super()


func test_every_chunk_of_an_endless_runner_counts():
	for name in ["", "Chunk"]:
		await play(level({}, 0))
		events.clear()
		await _run_chunks(_chunk_scene(), 30, name)
		eq([count("checkpoint_reached"), counts(&"coin"), counts()], [30, [30, 0], [30, 0]])
		eq(m.get_spawn_position(), Vector2(1200 + 29 * 400, 0))


func test_a_death_in_an_endless_runner_returns_to_the_newest_chunk():
	var scene = _chunk_scene()
	await play(level({}, 0))
	await _run_chunks(scene, 8, "")
	var newest = put(tree.current_scene, scene.instantiate(), "", {"position": Vector2(9000, 0)})
	await visit(newest.get_node("Gem"))
	eq(counts(), [8, 1])
	await die()
	eq([p.position, counts(), newest.has_node("Gem")], [Vector2(4000, 0), [8, 0], true])


func test_a_chunk_that_returns_to_its_place_is_the_one_seen_before():
	var scene = _chunk_scene()
	await play(level({}, 0))
	for _time in 3:
		var chunk = put(tree.current_scene, scene.instantiate(), "Chunk", {"position": GEM})
		await _run_through(chunk)
		chunk.free()
	eq([count("checkpoint_reached"), counts(&"coin"), counts()], [1, [1, 0], [1, 0]])


func test_a_checkpoint_in_a_late_section_is_resumed_after_a_relaunch():
	var section = _chunk_scene().resource_path
	var path = saved_level("late_section")
	await open(path)
	await reach(1)
	await _add_late(section)
	await saved_after(node("Chunk/Torch").activate)
	await open(TITLE)
	await relaunch("leaves_before_the_section_comes", [path])
	for _launch in 2:
		await relaunch("resumes_in_the_section", [path, section])


func test_a_checkpoint_in_a_late_section_outlives_a_reload():
	var section = _chunk_scene().resource_path
	await play(level())
	await _add_late(section)
	await visit(node("Chunk/Torch"))
	await reload()
	await _add_late(section)
	eq([p.position, m.get_active_checkpoint()], [Vector2(1200, 0), node("Chunk/Torch")])


func test_a_death_in_one_of_two_levels_leaves_the_other_alone(method):
	for same_file in [false, true]:
		await _play_side_by_side(method, same_file)
		node("Left/Torch2").activate()
		node("Right/Torch3").activate()
		node("Right/Manager").collect(4)
		node("Right/Player").position = AWAY
		var right = node("Right")
		for deaths in [1, 2]:
			node("Left/Manager").kill()
			await seconds(1.5)
			eq(_standing("Left"), [Vector2(400, 0), 0, deaths])
			eq([node("Right"), _standing("Right")], [right, [AWAY, 4, 0]])


func test_two_levels_that_reload_together_keep_their_own_progress():
	for same_file in [false, true]:
		await _play_side_by_side(CheckpointManager.RESPAWN_RELOAD_SCENE, same_file)
		node("Left/Torch2").activate()
		node("Right/Torch3").activate()
		node("Left/Manager").kill()
		node("Right/Manager").kill()
		await seconds(1.5)
		eq(
			[_standing("Left"), _standing("Right")],
			[[Vector2(400, 0), 0, 1], [Vector2(600, 0), 0, 1]]
		)


func test_an_import_on_the_line_after_a_reload_applies(method):
	for command in ["reload_current_scene", "restart_level", "respawn_player"]:
		var text = await _export_then_restart(method)
		var manager = m
		(tree if command == "reload_current_scene" else manager).call(command)
		eq(manager.import_progress(text), OK, command)
		await _expect_imported(command)


func test_an_import_in_a_handler_applies_once(method):
	for signal_name in ["checkpoint_reached", "player_died", "pickups_changed"]:
		var text = await _export_then_restart(method)
		var manager = m
		var imports = []
		var import_once = func(_a, _b = 0, _c = 0):
			if imports.is_empty():
				imports.append(true)
				manager.import_progress(text)
		manager.connect(signal_name, import_once)
		p.position = GEM if signal_name == "pickups_changed" else torch(1).position
		if signal_name == "player_died":
			manager.kill()
		await _expect_imported(signal_name)


func test_an_import_in_the_levels_ready_applies():
	var text = await _export_then_restart(0)
	var path = tree.current_scene.scene_file_path
	await open(TITLE)
	HOOKS.on_ready["Level"] = func(root): root.get_node("Manager").import_progress(text)
	await open(path)
	await _expect_imported("_ready")


func test_what_a_child_sets_before_the_root_picks_the_slot_is_kept():
	var path = saved_level("picked", _hooked.bind({"save_slot": "default"}))
	HOOKS.on_ready["Child"] = _set_flags
	HOOKS.on_ready["Level"] = func(root): root.get_node("Manager").save_slot = slot
	await open(path)
	eq([m.get_flag("door"), m.get_flag("medal"), counts()], [1, 2, [0, 3]])
	await saved_after(torch(1).activate)
	eq([CheckpointManager.has_save("picked"), CheckpointManager.has_save("default")], [true, false])


func test_a_flag_set_before_the_slot_is_picked_joins_that_slots_save():
	var path = saved_level("joined", _hooked.bind({"save_slot": "default"}))
	HOOKS.on_ready["Level"] = func(root): root.get_node("Manager").save_slot = slot
	await open(path)
	m.set_flag("old", true)
	await saved_after(torch(2).activate)
	await open(TITLE)
	HOOKS.on_ready["Child"] = _set_flags
	await open(path)
	eq([p.position, m.get_flag("old"), m.get_flag("medal")], [Vector2(400, 0), true, 2])


func test_a_flag_set_before_the_root_names_the_level_is_kept():
	HOOKS.on_ready["Child"] = _set_flags
	HOOKS.on_ready["Level"] = func(root): root.get_node("Manager").level_id = &"named"
	await play(_hooked(level()))
	eq([m.get_flag("door"), m.get_flag("medal")], [1, 2])


func test_nodes_may_be_added_while_a_level_leaves(method):
	for kind in [
		"Node2D", "Checkpoint", "CheckpointPickup", "CheckpointHazard", "CheckpointTracker"
	]:
		for parent in [^".", ^"Things", ^"/root/Score"]:
			await play(_hooked(tracked_level(method)))
			await reach(2)
			HOOKS.on_exit["Level"] = _add_while_leaving.bind(kind, parent)
			await die()
			await reload()
			eq([p.position, m.get_death_count()], [Vector2(400, 0), 1], "%s %s:" % [kind, parent])
			await open(TITLE)
			HOOKS.clear()
			for added in Score.get_children():
				added.free()


func test_a_manager_added_while_its_level_leaves_does_not_disturb_the_reload():
	await play(_hooked(level()))
	await reach(2)
	HOOKS.on_exit["Level"] = _add_while_leaving.bind("CheckpointManager", ^".")
	await reload()
	eq([p.position, lit(), count("player_respawned")], [Vector2(400, 0), [2], 1])


func leaves_before_the_section_comes(path):
	await open(path)
	eq(m.flush_save(), OK)
	await open(TITLE)


func resumes_in_the_section(path, section):
	await open(path)
	await _add_late(section)
	eq([p.position, m.get_active_checkpoint()], [Vector2(1200, 0), node("Chunk/Torch")])
	p.position = AWAY
	await die()
	eq([p.position, m.flush_save()], [Vector2(1200, 0), OK])


## A section with a coin of the game's own, a pickup, and a torch at x = 200.
func _chunk_scene():
	var chunk = put(null, Node2D.new(), "Chunk")
	shaped(put(chunk, Checkpoint.new(), "Torch", {"position": Vector2(200, 0)}))
	thing(chunk, "pickup", "Gem", 100)
	var coins = put(chunk, Node2D.new(), "Coins")
	track(coins, {"scope": 1, "pickup_kind": &"coin"})
	thing(coins, "coin", "Coin", 0, {"linger": 0.0})
	return load(save_scene(chunk))


func _run_chunks(scene, number, name):
	var chunks = []
	for index in number:
		var place = {"position": Vector2(1000 + index * 400, 0)}
		var chunk = put(null, scene.instantiate(), name, place)
		tree.current_scene.add_child(chunk, not name.is_empty())
		chunks.append(chunk)
		if chunks.size() > 3:
			chunks.pop_front().queue_free()
		await _run_through(chunk)


func _run_through(chunk):
	for place in [Vector2(0, 100), Vector2(100, 100), Vector2(200, 0), AWAY]:
		await ticks()
		p.position = chunk.position + place
		await ticks(4)


func _add_late(section):
	await ticks(20)
	put(tree.current_scene, load(section).instantiate(), "Chunk", {"position": Vector2(1000, 0)})
	await ticks(4)


func _play_side_by_side(method, same_file):
	var main = put(null, Node2D.new(), "Main")
	var scene = null
	for name in ["Left", "Right"]:
		if scene == null or not same_file:
			var root = level({"respawn_method": method})
			root.get_node("Manager").level_root = root
			scene = load(save_scene(root))
		var place = {"position": Vector2(0, 0 if name == "Left" else 5000)}
		put(main, scene.instantiate(), name, place)
	await play(main)


func _standing(side):
	var manager = node(side + "/Manager")
	return [node(side + "/Player").position, manager.get_loose(), manager.get_death_count()]


## The text has the level's one gem banked at torch 2.
func _export_then_restart(method):
	var root = _hooked(level({"respawn_method": method}))
	shaped(put(root, CheckpointPickup.new(), "Gem", {"position": GEM}))
	await play(root)
	await visit(node("Gem"))
	await reach(2)
	var text = m.export_progress()
	m.restart_level()
	await ticks(4)
	return text


func _expect_imported(moment):
	await seconds(2)
	eq(
		[p.position, m.get_active_checkpoint(), node("Gem")],
		[Vector2(400, 0), torch(2), null],
		moment
	)
	p.position = GEM
	await ticks(4)
	eq(counts(), [1, 0], moment)


func _hooked(root, settings = {}):
	root.set_script(HOOKS)
	put(root, HOOKS.new(), "Child")
	put(null, root.get_node("Manager"), "", settings)
	return root


func _set_flags(child):
	var manager = CheckpointManager.of(child)
	manager.set_flag("door", 1)
	manager.set_flag("medal", 2, true)
	manager.collect(3)


func _add_while_leaving(root, kind, parent):
	put(root.get_node(parent), ClassDB.instantiate(kind), "")
