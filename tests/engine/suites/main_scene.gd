extends "res://support/suite.gd"
## Games that swap levels under one main scene.


func test_a_level_under_a_main_scene_is_reloaded_alone():
	for manager_inside in [true, false]:
		var main = await _play_under_main(manager_inside)
		var old = node("Level").get_instance_id()
		await reach(2)
		await die()
		eq([tree.current_scene, p.position, lit()], [main, Vector2(400, 0), [2]])
		check(node("Level").get_instance_id() != old, "the level was not replaced")
		eq(m.level_root, node("Level"))


func test_a_game_that_swaps_its_level_by_hand_keeps_or_ends_progress():
	for manager_inside in [true, false]:
		var main = await _play_under_main(manager_inside)
		var scene = load(node("Level").scene_file_path)
		await reach(2)
		put(null, node("Level"), "Old").queue_free()
		main.add_child(scene.instantiate())
		await ticks(5)
		eq([p.position, lit()], [Vector2(400, 0), [2]], "after a reload:")
		node("Level").queue_free()
		main.add_child(load(TITLE).instantiate())
		await ticks(10)
		main.add_child(scene.instantiate())
		await ticks(5)
		eq([p.position, lit()], [Vector2.ZERO, []], "after a title:")


func test_levels_swapped_with_no_level_root_do_not_share_progress():
	await open(TITLE)
	for name in ["First", "Second"]:
		var root = put(tree.current_scene, level(), name)
		await ticks(3)
		eq([m.has_checkpoint, p.position], [false, Vector2.ZERO])
		await reach(2)
		eq(lit(), [2])
		root.free()


func test_a_level_under_a_main_scene_keeps_what_the_main_scene_set():
	await _play_under_main(
		false, func(placed): put(placed, Marker2D.new(), "Added").owner = placed.get_parent()
	)
	await die()
	check(node("Level/Added") != null, "the main scene's child is gone")
	var inner = level({"respawn_method": 1})
	inner.set_script(load("res://fixtures/sower.gd"))
	inner.get_node("Manager").level_root = inner
	var settings = {"when": "process", "modulate": Color.TRANSPARENT}
	var scene = load(save_scene(inner))
	await open(TITLE)
	var room = scene.instantiate()
	room.add_to_group("rooms")
	put(tree.current_scene, room, "Level", settings)
	await ticks(4)
	for _time in 2:
		await die()
		var again = node("Level")
		eq([again.when, again.entries, again.is_in_group("rooms")], ["process", 1, true])
		eq(again.modulate, Color.WHITE, "the start of a fade:")


func test_where_the_game_puts_the_player_on_entry_is_the_start():
	await open(TITLE)
	var player = add_player(tree.current_scene, "Player")
	player.add_to_group("player")
	var manager = put(player, CheckpointManager.new(), "Manager")
	for x in [-1000, -2000]:
		var room = put(tree.current_scene, Node2D.new(), "Room")
		manager.level_root = room
		manager.get_state()
		player.position = Vector2(x, 0)
		await ticks(3)
		player.position = AWAY
		await die()
		eq(player.position, Vector2(x, 0))
		room.free()


func _play_under_main(manager_inside, adapt = func(_instance): pass):
	var inner = level({"respawn_method": 1})
	var manager = inner.get_node("Manager")
	var main = put(null, Node.new(), "Main")
	if manager_inside:
		manager.level_root = inner
	else:
		manager.reparent(main)
	var instance = put(main, load(save_scene(inner)).instantiate(), "Level")
	adapt.call(instance)
	if not manager_inside:
		manager.level_root = instance
	await play(main)
	return tree.current_scene
