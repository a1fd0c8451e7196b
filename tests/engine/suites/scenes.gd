extends "res://support/suite.gd"


func test_a_manager_works_as_a_child_of_the_player(method):
	var root = level({"respawn_method": method})
	root.get_node("Manager").reparent(root.get_node("Player"))
	await play(root)
	await reach(2)
	await die()
	eq([p.position, CheckpointManager.of(torch(1))], [Vector2(400, 0), node("Player/Manager")])


func test_the_player_is_found_by_group_or_by_name():
	for how in ["Player", ""]:
		var root = level()
		var player = root.get_node("Player")
		player.remove_from_group("player")
		if how:
			put(null, player, "Hero").add_to_group(how, true)
		await play(root)
		await visit(torch(1), node("Hero" if how else "Player"))
		eq(lit(), [1])


func test_an_autoload_follows_the_levels_and_is_silent_between_them(method):
	var autoload = put(tree.root, CheckpointManager.new(), "Auto", {"respawn_method": method})
	await seconds(0.5)
	autoload.kill()
	eq(autoload.get_state(), FRESH)
	for number in [2, 1]:
		var root = level()
		root.get_node("Manager").free()
		await play(root)
		eq([m, autoload.has_checkpoint], [autoload, false])
		await reach(number)
		await die()
		eq([p.position.x, lit(), m.get_death_count()], [200.0 * number, [number], 1])


func test_an_autoload_gives_way_to_the_levels_own_manager():
	var autoload = put(tree.root, CheckpointManager.new(), "Auto")
	await play(level())
	await reach(1)
	autoload.kill()
	await seconds(2)
	eq([m, m.get_death_count()], [node("Manager"), 1])
	eq(events.filter(func(event): return event[0] == "Auto"), [])


func test_a_reload_while_down_is_the_respawn():
	await play(level())
	m.collect()
	await ticks()
	m.kill()
	await ticks(5)
	await reload()
	await seconds(2)
	eq([count("player_respawned"), m.get_death_count(), counts()], [1, 1, [0, 0]])


func test_a_reload_with_no_checkpoint_and_no_death_is_no_respawn():
	var root = level()
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	await play(root)
	Score.points = 30
	await reload()
	eq([count("player_respawned"), m.is_protected(), Score.points], [0, false, 0])


func test_ready_gets_true_answers_after_a_reload():
	await play(level())
	m.collect(3)
	await reach(1)
	var seen = []
	var ask = func(added):
		if added is CheckpointManager:
			added.ready.connect(func(): seen.append([added.get_banked(), added.has_checkpoint]))
	tree.node_added.connect(ask)
	await reload()
	tree.node_added.disconnect(ask)
	eq(seen, [[3, true]])


func test_a_restart_forgets_everything_and_no_respawn_follows():
	for by_reload in [true, false]:
		var root = level({"keep_on_reload": not by_reload})
		track(root, {"target": ^"Score", "properties": ["points"]})
		Score.points = 7
		await play(root)
		Score.points = 50
		m.set_flag("seen", true, true)
		await reach(1)
		await reach(2)
		m.kill()
		await ticks(5)
		events.clear()
		if by_reload:
			tree.reload_current_scene()
		else:
			m.restart_level()
		await seconds(3)
		eq(
			[p.position, m.get_state(), lit(), count("player_respawned")],
			[Vector2.ZERO, FRESH, [], 0]
		)
		eq([Score.points, m.get_death_count(), m.get_flag("seen")], [7, 0, null])
		await reach(1)
		eq(lit(), [1])


func test_the_reload_method_keeps_progress_even_with_keep_on_reload_off():
	await play(level({"keep_on_reload": false, "respawn_method": 1}))
	await reach(2)
	await die()
	eq(p.position, Vector2(400, 0))


func test_another_level_starts_fresh():
	await play(level())
	await reach(2)
	await play(level())
	p.position = AWAY
	await die()
	eq([p.position, lit()], [Vector2.ZERO, []])


func test_a_title_screen_ends_the_progress():
	var path = await play(level())
	await reach(2)
	await open(TITLE)
	await open(path)
	eq([p.position, m.get_state(), lit()], [Vector2.ZERO, FRESH, []])


func test_a_completed_level_replays_fresh():
	var root = level()
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	await play(root)
	await reach(2)
	await die()
	m.collect(2)
	m.set_flag("medal", "gold", true)
	m.set_flag("door", true)
	Score.points = 90
	m.complete_level()
	eq([counts(), m.has_checkpoint], [[2, 0], false])
	await reload()
	eq([p.position, lit(), counts(), Score.points], [Vector2.ZERO, [], [0, 0], 90])
	eq([m.get_flag("medal"), m.get_flag("door"), m.get_death_count()], ["gold", null, 1])


func test_a_level_that_is_taken_out_and_put_back_goes_on():
	await play(tracked_level(0))
	await reach(2)
	var root = tree.current_scene
	tree.root.remove_child(root)
	await ticks(5)
	tree.root.add_child(root)
	tree.current_scene = root
	await ticks(3)
	await die()
	eq([p.position, lit()], [Vector2(400, 0), [2]])


func test_a_player_spawned_after_a_reload_is_put_at_the_checkpoint():
	var root = level()
	root.get_node("Player").free()
	var path = save_scene(root)
	for launch in 2:
		expect("No player found")
		await open(path)
		add_player(tree.current_scene, "Player").add_to_group("player")
		await ticks(3)
		eq(p.position, Vector2(400 * launch, 0))
		await reach(2)


func test_a_level_with_no_file_restarts_and_respawns_in_place():
	await play_unsaved(level({"respawn_method": 1}))
	await reach(2)
	expect("no scene file to reload")
	await die()
	eq(p.position, Vector2(400, 0))
	m.restart_level()
	await ticks(2)
	eq([p.position, lit(), m.get_death_count()], [Vector2.ZERO, [], 0])


func test_a_level_can_be_instantiated_on_a_worker_thread():
	if lacks("threads"):
		return
	var root = tracked_level(0)
	shaped(put(root, CheckpointPickup.new(), "Coin", {"position": Vector2(0, 100)}))
	shaped(put(root, CheckpointHazard.new(), "Hazard", {"position": Vector2(0, 900)}))
	var scene = load(save_scene(root))
	var thread = Thread.new()
	thread.start(scene.instantiate)
	await play_unsaved(thread.wait_to_finish())
	await visit(node("Coin"))
	await reach(2)
	await die()
	eq([p.position, counts()], [Vector2(400, 0), [1, 0]])


func test_an_autoload_finds_a_level_that_was_added_by_hand():
	put(tree.root, CheckpointManager.new(), "Auto")
	var root = level()
	root.get_node("Manager").free()
	tree.root.add_child(root)
	await ticks(3)
	await visit(root.get_node("Torch2"))
	await die()
	eq(p.position, Vector2(400, 0))


func test_calls_on_the_line_after_a_reload_still_count():
	for command in ["restart_level", "reset_checkpoint", "complete_level"]:
		var root = level()
		track(root, {"target": ^"Score", "properties": ["points"]})
		Score.points = 0
		await play(root)
		m.collect(3)
		Score.points = 5
		await reach(2)
		var manager = m
		tree.reload_current_scene()
		eq(manager.get_banked(), 3)
		manager.call(command)
		await ticks(4)
		eq([p.position, lit(), counts()], [Vector2.ZERO, [], [0, 0]], command)
		eq(Score.points, 5 if command == "complete_level" else 0, command)


func test_an_autoload_announces_that_the_next_level_counts_from_zero():
	put(tree.root, CheckpointManager.new(), "Auto")
	for _level in 2:
		var root = level()
		root.get_node("Manager").free()
		await play(root)
		m.collect(3)
		await ticks()
	eq(heard("pickups_changed"), [[&"pickup", 0, 3], [&"pickup", 0, 0], [&"pickup", 0, 3]])


func test_a_restart_begins_where_a_level_with_a_ticked_checkpoint_first_did():
	for saved in [true, false]:
		var root = level()
		root.get_node("Torch2").activated = true
		await (play if saved else play_unsaved).call(root)
		await reach(3)
		m.restart_level()
		await ticks(4)
		eq([p.position, lit()], [Vector2.ZERO, [2]])
		await die()
		eq(p.position, Vector2(400, 0))
