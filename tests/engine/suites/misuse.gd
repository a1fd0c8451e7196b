extends "res://support/suite.gd"
## What games do that they should not, or that is merely unusual. The run fails on any panic.

const SIGNALS = {
	"Manager":
	[
		"checkpoint_reached",
		"player_died",
		"player_respawned",
		"grace_ended",
		"pickups_changed",
		"world_restored",
		"teleport_started",
		"teleport_finished",
		"saved",
	],
	"Torch1": ["checkpoint_activated", "torch_lit", "torch_unlit"],
	"Things/Coin": ["collected"],
}


func test_scripts_may_extend_both_classes():
	var root = level()
	root.get_node("Manager").set_script(load("res://fixtures/own_manager.gd"))
	root.get_node("Torch2").set_script(load("res://fixtures/own_checkpoint.gd"))
	await play(root)
	await reach(2)
	await die()
	eq([p.position, lit(), m.calls.size(), torch(2).calls.size()], [Vector2(400, 0), [2], 4, 4])


func test_getters_show_the_new_state_inside_handlers():
	await play(level())
	var seen = []
	var look = func(): seen.append([m.get_state(), counts(), torch(1).activated, p.position.x])
	m.collect(2)
	await ticks()
	torch(1).torch_lit.connect(look)
	m.player_died.connect(look.unbind(1))
	m.player_respawned.connect(look.unbind(1))
	await reach(1)
	await die()
	eq(
		seen,
		[
			[SAVED, [2, 0], true, 200.0],
			[RESPAWNING, [2, 0], true, 0.0],
			[SAVED, [2, 0], true, 200.0]
		]
	)


func test_any_handler_may_do_anything(method):
	var deeds = [
		func(manager): manager.respawn_player(),
		func(manager): manager.restart_level(),
		func(manager): manager.reset_checkpoint(),
		func(manager): manager.complete_level(),
		func(manager): manager.kill(),
		func(manager): manager.import_progress(manager.export_progress()),
		func(manager): manager.flush_save(),
		func(manager): CheckpointManager.delete_save(manager.save_slot),
		func(manager): manager.queue_free(),
		func(manager): manager.set("respawn_delay", 0.2),
		func(_manager): torch(3).set("activated", true),
		func(_manager): torch(1).reset(),
		func(_manager): torch(4).free(),
		func(_manager): node("Things").queue_free(),
		func(_manager): tree.reload_current_scene(),
		func(_manager): tree.change_scene_to_file(TITLE),
	]
	var path = save_scene(_eventful_level(method))
	for source in SIGNALS:
		for signal_name in SIGNALS[source]:
			for deed in deeds:
				await _provoke(path, source, signal_name, deed)


func test_a_handler_may_free_the_checkpoint_whose_property_is_being_set():
	await play(level())
	m.checkpoint_reached.connect(func(_place): torch(1).free())
	torch(1).set_deferred("activated", true)
	await ticks(2)
	expect('The active checkpoint "Torch1" was freed')
	await die()
	eq(p.position, Vector2(200, 0))


func test_a_handler_that_never_stops_respawning_does_not_hang():
	await play(level())
	m.player_respawned.connect(func(_place): m.respawn_player())
	m.respawn_player()
	await ticks(3)
	check(count("player_respawned") > 3, "it did not go on")


func test_no_player_is_one_message():
	var root = level()
	root.get_node("Player").free()
	expect("/root/Level/Manager: No player found. Set Player")
	await play(root)
	node("Manager").kill()
	node("Manager").respawn_player()
	await seconds(3)
	eq(node("Manager").get_state(), FRESH)


func test_a_freed_player_is_one_message_and_a_new_one_is_found():
	await play(level())
	await reach(1)
	p.free()
	expect("No player found")
	await seconds(1)
	add_player(tree.current_scene, "Player").add_to_group("player")
	await die()
	eq(p.position, Vector2(200, 0))


func test_a_freed_active_checkpoint_still_gives_its_place():
	await play(level())
	await reach(2)
	torch(2).free()
	expect('The active checkpoint "Torch2" was freed')
	await die()
	await die()
	eq([p.position, m.get_active_checkpoint()], [Vector2(400, 0), null])


func test_bad_settings_are_one_message_each():
	await play(level())
	var bad = [
		[m, "respawn_delay", NAN, 1.2],
		[m, "respawn_delay", -1.0, 0.05],
		[m, "grace_time", -2.0, 0.0],
		[m, "fall_limit_y", INF, 1000.0],
		[m, "fall_distance", NAN, 0.0],
		[m, "ordering", 7, 0],
		[torch(1), "order", -3, 0],
		[torch(1), "exit_freeze_time", NAN, 2.67],
		[torch(1), "grace_time_override", NAN, -1.0],
	]
	for row in bad:
		expect("%s: %s cannot be" % [row[0].name, row[1]])
		row[0].set(row[1], row[2])
		row[0].set(row[1], row[2])
		eq(row[0].get(row[1]), row[3])
	expect("collect() was given -1")
	m.collect(-1)
	await reach(1)
	await die()
	eq(p.position, Vector2(200, 0))


func test_a_bad_setting_in_a_scene_names_its_node():
	expect("/root/Level/Manager: grace_time cannot be NaN")
	await play_unsaved(level({"grace_time": NAN}))


func test_freed_nodes_in_properties_read_as_null():
	await play(level())
	var marker = put(tree.current_scene, Marker2D.new(), "Marker")
	put(null, torch(1), "", {"spawn_point": marker, "exit": marker})
	marker.free()
	await reach(1)
	eq([torch(1).spawn_point, torch(1).exit, m.get_spawn_position()], [null, null, Vector2(200, 0)])


func test_calls_outside_a_level_are_harmless():
	var manager = CheckpointManager.new()
	var checkpoint = Checkpoint.new()
	expect("before it entered the tree")
	manager.kill()
	manager.restart_level()
	checkpoint.reset()
	eq(
		[manager.get_state(), manager.export_progress(), manager.debug_warp(null)],
		[FRESH, "", false]
	)
	eq([CheckpointManager.of(null), CheckpointManager.of(checkpoint)], [null, null])
	manager.free()
	checkpoint.free()


func test_a_call_from_another_thread_is_one_message():
	if lacks("threads"):
		return
	await play(level())
	var thread = Thread.new()
	expect("another thread")
	thread.start(m.kill)
	thread.wait_to_finish()
	await ticks(2)
	eq(m.get_death_count(), 0)


func test_counts_do_not_overflow():
	await play(level())
	for _time in 2:
		m.collect(9223372036854775807)
	await reach(1)
	eq(counts(), [9223372036854775807, 0])


func _eventful_level(method):
	var root = tracked_level(method, {"all_script_variables": true})
	var quick = {"respawn_delay": 0.05, "grace_time": 0.05, "persistence": 1, "save_slot": "misuse"}
	put(null, root.get_node("Manager"), "", quick)
	var things = root.get_node("Things")
	shaped(put(things, CheckpointPickup.new(), "Coin", {"position": Vector2(0, 100)}))
	thing(things, "enemy", "Enemy", 300)
	var exit = put(root, Marker2D.new(), "Exit", {"position": AWAY})
	put(null, root.get_node("Torch1"), "", {"exit": exit, "exit_freeze_time": 0.05})
	return root


## Plays through every signal, with `deed` as the handler of one.
func _provoke(path, source, signal_name, deed):
	CheckpointManager.delete_save("misuse")
	await open(path)
	var done = []
	var handler = func(_a = 0, _b = 0, _c = 0):
		if done.is_empty():
			done.append(true)
			deed.call(node("Manager"))
	var connect_anew = func(added):
		if added.name == source.get_file():
			added.connect(signal_name, handler)
	connect_anew.call(node(source))
	tree.node_added.connect(connect_anew)
	var save = func():
		node("Manager").flush_save()
		# A browser stores the file in its own time.
		await until(func(): return signal_name != "saved" or not done.is_empty(), 6000)
	var steps = [
		func(): p.position = Vector2(0, 100),
		func(): torch(1).activate(),
		save,
		func(): node("Manager").kill(),
		func(): pass,
		func(): torch(1).reset(),
	]
	for step in steps:
		if tree.current_scene and node("Manager"):
			await step.call()
		await ticks(7)
	tree.node_added.disconnect(connect_anew)
	eq(done, [true], signal_name)
	await open(TITLE)


func test_an_internal_node_is_refused_as_the_level_root():
	await play(level())
	var label = put(tree.current_scene, RichTextLabel.new(), "Label")
	expect("Manager: level_root cannot be the internal node")
	m.level_root = label.get_v_scroll_bar()
	eq(m.level_root, null)


func test_an_internal_node_is_set_back_and_never_freed():
	var root = level()
	var list = put(root, ScrollContainer.new(), "List", {"size": Vector2(50, 50)})
	put(list, Control.new(), "Rows", {"custom_minimum_size": Vector2(40, 500)})
	track(root, {"target": ^"../List/_v_scroll", "properties": ["value"], "rebuild": true})
	track(list, {"scope": CheckpointTracker.SCOPE_CHILDREN})
	await play(root)
	await reach(1)
	var bar = node("List").get_v_scroll_bar()
	var helper = Node2D.new()
	node("List").add_child(helper, false, Node.INTERNAL_MODE_FRONT)
	bar.value = 100
	await die()
	check(is_instance_valid(bar) and is_instance_valid(helper), "an internal node was freed")
	eq(bar.value, 0.0)


func test_a_dialogs_own_button_is_never_freed():
	await play(level())
	var dialog = put(tree.current_scene, AcceptDialog.new(), "Dialog")
	var button = dialog.get_ok_button()
	track(tree.current_scene, {"target": button.get_path(), "rebuild": true})
	await die()
	check(is_instance_valid(button), "the button was freed")
