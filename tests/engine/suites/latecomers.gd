extends "res://support/save_suite.gd"
## Nodes that the level's own scripts add, in each instance anew.

const SOWER = preload("res://fixtures/sower.gd")
const MOMENTS = ["ready", "process", "process_frame", "physics_frame"]


func test_coins_of_the_first_frame_are_not_doubled(method):
	for when in MOMENTS:
		await play(_sown(level({"respawn_method": method}), when))
		await _take(0)
		await reach(1)
		for _time in 2:
			await _take(50)
			await die()
			eq([node("Sower").places(), counts()], [[50, 100], [1, 0]], when)


func test_coins_of_the_first_frame_outlive_a_death_before_any_checkpoint(method):
	for when in MOMENTS:
		await play(_sown(level({"respawn_method": method}), when))
		await _take(50)
		await die()
		eq([node("Sower").places(), counts()], [[0, 50, 100], [0, 0]], when)


func test_coins_made_in_code_load_into_a_level_that_has_gained_a_sibling():
	for when in ["ready", "process_frame"]:
		await open(saved_level("sown_" + when, _sown.bind(when)))
		await _take(50)
		await saved_after(torch(1).activate)
		await open(TITLE)
		var edit = func(root): put(_sown(root, when).get_node("Sower"), Sprite2D.new(), "New")
		await relaunch("finds_two_coins", [saved_level(slot, edit)])


func test_a_spawn_of_the_first_frame_that_does_not_come_again_is_made_again():
	await play(tracked_level(1))
	m.kill()
	await _next_respawn()
	await tree.process_frame
	thing(node("Things"), "box", "Box", 70)
	await reach(1)
	for _time in 2:
		await die()
		eq([names(), node("Things/Box").position.x], [["Box"], 70.0])


func test_a_spawn_that_the_level_makes_again_from_a_flag_is_not_doubled(method):
	var root = tracked_level(method, {"properties": ["value"]})
	root.get_node("Things").set_script(load("res://fixtures/bridge_builder.gd"))
	await play(root)
	node("Things").build()
	node("Things/Box").value = 4
	await reach(1)
	for _time in 2:
		await die()
		eq([names(), node("Things/Box").value], [["Box"], 4])


func test_a_section_that_is_loaded_late_gets_the_state_of_the_checkpoint():
	var section = put(null, Node2D.new(), "Section")
	thing(section, "pickup", "Coin")
	track(thing(section, "box", "Door", 500), {"properties": ["open"]})
	var scene = load(save_scene(section))
	await play(level({"respawn_method": 1}))
	tree.current_scene.add_child(scene.instantiate())
	await visit(node("Section/Coin"))
	node("Section/Door").open = true
	await reach(1)
	await die()
	await reach(2)
	await die()
	tree.current_scene.add_child(scene.instantiate())
	await ticks(2)
	eq([node("Section/Coin"), node("Section/Door").open, counts()], [null, true, [1, 0]])


func test_what_a_respawn_handler_drops_is_a_spawn():
	await play(tracked_level(1))
	for number in [1, 2, 3]:
		m.kill()
		await _next_respawn()
		thing.call_deferred(node("Things"), "pickup", "Drop", 50 * number)
		await ticks(5)
		await visit(node("Things/Drop"))
		await reach(number)
	eq(counts(), [3, 0])


func test_a_spawn_does_not_take_the_name_of_a_coin_that_is_still_to_come():
	var root = _sown(level({"respawn_method": 1}), "process_frame")
	root.get_node("Sower").first_name = "Coin"
	await play(root)
	await _take(0)
	thing(node("Sower"), "pickup", "Coin", 900)
	await reach(1)
	await die()
	eq(node("Sower").places(), [50, 100, 900])


func test_a_section_that_is_unloaded_at_the_checkpoint_keeps_its_coins(method):
	var section = put(null, Node2D.new(), "Section")
	thing(section, "pickup", "Taken")
	thing(section, "pickup", "Left", 100)
	var scene = load(save_scene(section))
	await play(level({"respawn_method": method}))
	tree.current_scene.add_child(scene.instantiate())
	await visit(node("Section/Taken"))
	node("Section").queue_free()
	await reach(1)
	tree.current_scene.add_child(scene.instantiate())
	await die()
	if method == CheckpointManager.RESPAWN_RELOAD_SCENE:
		tree.current_scene.add_child(scene.instantiate())
		await ticks(2)
	eq(names("Section"), ["Left"])


func finds_two_coins(path):
	await open(path)
	eq([node("Sower").places(), counts()], [[0, 100], [1, 0]])


func _sown(root, when):
	put(root, SOWER.new(), "Sower", {"when": when})
	return root


func _take(x):
	p.position = Vector2(x, 300)
	await ticks(4)
	p.position = AWAY
	await ticks(4)


## Returns within the frame of the respawn.
func _next_respawn():
	var added = null
	while not added is CheckpointManager:
		added = await tree.node_added
	await added.player_respawned
