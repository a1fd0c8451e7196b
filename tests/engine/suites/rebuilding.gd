extends "res://support/suite.gd"
## Freed nodes of every make, and trackers that are set up wrong.


func test_an_inline_node_returns_with_its_children_and_their_connections():
	for saved in [true, false]:
		var root = tracked_level(0)
		var own = {"modulate": Color.RED, "metadata/kind": "trap"}
		var trap = shaped(put(root.get_node("Things"), Area2D.new(), "Trap", own))
		put(trap, Timer.new(), "Timer", {"wait_time": 9.0}).timeout.connect(
			trap.hide, CONNECT_PERSIST
		)
		await (play if saved else play_unsaved).call(root)
		for _time in 2:
			node("Things/Trap").modulate = Color.BLUE
			node("Things/Trap/Shape").disabled = true
			node("Things/Trap").queue_free()
			await die()
			trap = node("Things/Trap")
			eq(
				[trap.modulate, trap.get_meta("kind"), trap.get_node("Shape").disabled],
				[Color.RED, "trap", false]
			)
			eq(
				[trap.get_node("Timer").wait_time, trap.get_node("Shape").shape.size],
				[9.0, Vector2(32, 32)]
			)
			trap.get_node("Timer").timeout.emit()
			eq(trap.visible, false)


func test_what_the_level_did_in_code_is_done_again(method):
	var root = tracked_level(method)
	root.set_script(load("res://fixtures/level.gd"))
	thing(root.get_node("Things"), "enemy", "Enemy", 300)
	await play(root)
	for _time in 2:
		var enemy = node("Things/Enemy")
		eq([enemy.target, enemy.is_in_group("wave_1")], [p, true])
		enemy.defeat()
		eq(tree.current_scene.heard.pop_back(), enemy)
		await die()
		eq(tree.current_scene.heard, [])


func test_connections_made_during_play_are_made_again():
	var root = tracked_level(0)
	thing(root.get_node("Things"), "box", "Box")
	await play(root)
	var heard_of = []
	node("Things/Box").hidden.connect(func(): heard_of.append("hidden"))
	Score.changed.connect(node("Things/Box").hide)
	node("Things/Box").queue_free()
	await die()
	Score.points = 1
	eq(heard_of, ["hidden"])


func test_an_untyped_dictionary_of_paths_still_holds_paths():
	var root = tracked_level(0)
	var door = code("extends Node2D\n@export var targets = {}").new()
	put(root.get_node("Things"), door, "Door", {"targets": {"up": ^".."}})
	await play(root)
	node("Things/Door").queue_free()
	await die()
	eq(node("Things/Door").targets, {"up": ^".."})


func test_children_that_a_node_makes_itself_are_not_doubled():
	for tracked_late in [false, true]:
		var root = level()
		var grower = put(root, load("res://fixtures/grower.gd").new(), "Grower")
		if not tracked_late:
			track(grower)
		await play_unsaved(root)
		if tracked_late:
			track(grower)
		await ticks(2)
		grower.free()
		await die()
		eq(node("Grower").get_children().map(func(it): return it.get_class()).count("Sprite2D"), 1)
		eq(node("Grower").get_child_count(), 3)


func test_an_instance_set_up_in_code_keeps_its_overrides():
	var root = tracked_level(0)
	var coin = thing(root.get_node("Things"), "coin", "", 0, {"value": 7, "collision_mask": 1})
	coin.get_node("Look").modulate = Color.GREEN
	await play_unsaved(root)
	coin.free()
	await die()
	coin = node("Things/Coin")
	eq([coin.value, coin.collision_mask, coin.get_node("Look").modulate], [7, 1, Color.GREEN])
	eq([coin.get_child_count(), coin.scene_file_path], [2, "res://fixtures/coin.tscn"])


func test_a_node_in_a_nested_or_inherited_scene_keeps_each_layers_overrides():
	var room = put(null, Node2D.new(), "Room")
	track(thing(room, "coin", "Coin", 0, {"value": 2, "linger": 0.5}))
	var root = level()
	root.set_editable_instance(put(root, load(save_scene(room)).instantiate(), "Room"), true)
	root.get_node("Room/Coin").value = 3
	var file = FileAccess.open("res://generated/heir.tscn", FileAccess.WRITE)
	file.store_line(
		'[gd_scene format=3]\n[ext_resource type="PackedScene" path="%s" id="1"]' % save_scene(root)
	)
	file.store_line('[node name="Level" instance=ExtResource("1")]')
	file.store_line('[node name="Coin" parent="Room"]\nz_index = 4')
	file.close()
	await open("res://generated/heir.tscn")
	put(null, node("Room/Coin"), "", {"value": 0, "z_index": 0}).free()
	await die()
	var coin = node("Room/Coin")
	eq([coin.linger, coin.value, coin.z_index, coin.owner], [0.5, 3, 4, node("Room")])


func test_nested_trackers_restore_what_is_inside_a_rebuilt_node(method):
	var root = tracked_level(method)
	var nest = thing(root.get_node("Things"), "box", "Nest")
	track(nest, {"scope": 1, "properties": ["value"]})
	for name in ["Eaten", "Kept"]:
		thing(nest, "box", name)
	await play(root)
	node("Things/Nest/Eaten").free()
	node("Things/Nest/Kept").value = 8
	thing(node("Things/Nest"), "box", "Laid").value = 9
	await reach(1)
	for _time in 2:
		node("Things/Nest").queue_free()
		await die()
		eq(names("Things/Nest"), ["Kept", "Laid"])
		eq([node("Things/Nest/Kept").value, node("Things/Nest/Laid").value], [8, 9])


func test_a_spawn_with_its_own_tracker_is_tracked_anywhere(method):
	var scene = put(null, load("res://fixtures/box.gd").new(), "Drone")
	track(scene, {"properties": ["value"]})
	track(thing(scene, "box", "Gun"), {"properties": ["value"]})
	scene = load(save_scene(scene))
	await play(level({"respawn_method": method}))
	put(tree.current_scene, scene.instantiate(), "Early").get_node("Gun").value = 6
	await reach(1)
	node("Early").free()
	put(tree.current_scene, scene.instantiate(), "Late")
	await die()
	eq([node("Early/Gun").value, node("Late")], [6, null])


func test_a_carried_or_pooled_node_is_put_back_itself():
	var root = tracked_level(0)
	var things = ["Key", "Pooled"].map(
		func(name): return thing(root.get_node("Things"), "box", name).name
	)
	await play(root)
	things = things.map(func(name): return node("Things").get_node(str(name)))
	things[0].reparent(p)
	node("Things").remove_child(things[1])
	await die()
	eq([node("Things/Key"), node("Things/Pooled")], things)
	eq([things[0].position, things[1].owner], [Vector2(0, 100), tree.current_scene])


func test_nodes_that_a_level_adds_by_a_deferred_call_belong_to_its_start(method):
	var path = save_scene(tracked_level(method))
	var fill = func(added):
		if added.name == "Things":
			added.add_child.call_deferred(thing(null, "box", "Deferred"))
	tree.node_added.connect(fill)
	await open(path)
	await die()
	await reach(1)
	await die()
	tree.node_added.disconnect(fill)
	eq(names(), ["Deferred"])


func test_a_tracker_over_everything_leaves_the_player_and_torches_working():
	var root = level()
	track(root, {"scope": 1, "rebuild": true})
	await play(root)
	var player = p
	await reach(2)
	await die()
	eq([p, p.position, m.get_active_checkpoint(), lit()], [player, Vector2(400, 0), torch(2), [2]])


func test_bad_input_is_one_message_each_and_the_rest_is_restored():
	var root = tracked_level(0, {"properties": [" value ", "", "valeu", "target", "Nowhere:text"]})
	var things = root.get_node("Things")
	thing(things, "box", "Box")
	thing(things, "enemy", "Enemy", 300)
	for fault in ["object", "error"]:
		put(things, load("res://fixtures/hooked.gd").new(), fault.capitalize())
	track(root, {"target": ^"../Missing"})
	expect('Things/Tracker: "valeu" does not exist')
	expect('Things/Tracker: "Nowhere:text" does not exist')
	expect('/root/Level/Tracker: The target "../Missing" does not exist')
	expect("Things/Object: _checkpoint_save() returned a value that holds an object")
	expect("Things/Error: _checkpoint_save() failed")
	expect("SCRIPT ERROR")
	await play(root)
	node("Things/Enemy").target = p
	node("Things/Object").fault = "object"
	node("Things/Error").fault = "error"
	await reach(1)
	for _time in 2:
		node("Things/Box").value = 5
		await die()
		eq([node("Things/Box").value, node("Things/Enemy").target], [0, p])


func test_a_part_of_a_property_can_be_tracked_and_settings_can_change_in_play():
	var root = tracked_level(0, {"properties": ["modulate:a"]})
	thing(root.get_node("Things"), "box", "Box")
	await play(root)
	node("Things/Tracker").properties = ["modulate:a", "value"]
	await ticks(2)
	put(null, node("Things/Box"), "", {"modulate": Color(0, 0, 1, 0.5), "value": 3})
	await die()
	eq([node("Things/Box").modulate, node("Things/Box").value], [Color.BLUE, 0])


func test_painted_tiles_roll_back_through_their_data(method):
	var root = level({"respawn_method": method})
	var layer = put(root, TileMapLayer.new(), "Tiles")
	for x in 2:
		layer.set_cell(Vector2i(x, 0), 0, Vector2i.ZERO)
	track(layer, {"properties": ["tile_map_data"]})
	await play(root)
	node("Tiles").erase_cell(Vector2i(0, 0))
	await reach(1)
	node("Tiles").erase_cell(Vector2i(1, 0))
	await die()
	eq(node("Tiles").get_used_cells(), [Vector2i(1, 0)])


func test_a_setter_may_free_other_tracked_nodes_and_call_the_manager():
	var root = tracked_level(0, {"properties": ["value"]})
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	thing(root.get_node("Things"), "box", "Box")
	await play(root)
	Score.points = 5
	var meddle = func():
		node("Things/Box").free()
		m.respawn_player()
		m.export_progress()
	Score.changed.connect(meddle, CONNECT_ONE_SHOT)
	await die()
	eq([Score.points, names(), count("player_respawned")], [0, ["Box"], 2])


func test_nodes_that_are_rebuilt_together_find_each_other_in_ready(method):
	var root = tracked_level(method, {"rebuild": true})
	var script = load("res://fixtures/neighbour.gd")
	var things = root.get_node("Things")
	var pair = ["Key", "Door"].map(func(name): return put(things, script.new(), name))
	for index in 2:
		var other = pair[1 - index]
		put(null, pair[index], "", {"other": other, "other_name": str(other.name)})
		pair[index].unique_name_in_owner = true
		put(pair[index], Timer.new(), "Part")
	await play(root)
	for _time in 2:
		node("Things/Door").queue_free()
		await die()
		pair = [node("Things/Key"), node("Things/Door")]
		for index in 2:
			var it = pair[index]
			var found = [it.by_path, it.by_unique_name, it.exported_in_time, it.other]
			eq(found.count(pair[1 - index]), 4)
			eq([it.other_was_ready, it.other_is_whole], [index == 1, true])
			eq([it.index, it.get_index()], [index + 1, index + 1])


func test_hundreds_of_nodes_are_rebuilt_in_their_order():
	var root = tracked_level(0, {"rebuild": true})
	for number in 400:
		thing(root.get_node("Things"), "box", "Box%d" % number)
	await play(root)
	var listed = func(): return node("Things").get_children().map(func(box): return box.name)
	var before = [listed.call(), node("Things/Box0").get_instance_id()]
	await die()
	eq([listed.call(), is_instance_id_valid(before[1])], [before[0], false])


func test_a_property_needs_to_exist_on_only_one_kind_of_scene_tile():
	var root = level()
	var source = TileSetScenesCollectionSource.new()
	var layer = put(root, TileMapLayer.new(), "Things", {"tile_set": TileSet.new()})
	layer.tile_set.add_source(source, 0)
	for scene in ["box", "enemy"]:
		var tile = source.create_scene_tile(load("res://fixtures/%s.tscn" % scene))
		layer.set_cell(Vector2i(tile, 6), 0, Vector2i.ZERO, tile)
	track(layer, {"scope": 1, "properties": ["hp"]})
	await play(root)
	node("Things/Enemy").hp = 1
	await die()
	eq(node("Things/Enemy").hp, 3)
