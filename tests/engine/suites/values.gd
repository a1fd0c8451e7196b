extends "res://support/suite.gd"
## Values that a plain `set()` would not bring back.


func test_a_path_follower_goes_on_from_where_it_was(method):
	var root = level({"respawn_method": method})
	var curve = Curve2D.new()
	curve.add_point(Vector2.ZERO)
	curve.add_point(Vector2(1000, 0))
	track(put(put(root, Path2D.new(), "Path", {"curve": curve}), PathFollow2D.new(), "Lift"))
	await play(root)
	node("Path/Lift").progress = 100
	await reach(1)
	node("Path/Lift").progress = 900
	await die()
	node("Path/Lift").progress += 1
	near(node("Path/Lift").position, Vector2(101, 0))


func test_a_value_that_is_clamped_to_a_later_one_returns(method):
	var root = tracked_level(method, {"all_script_variables": true})
	put(root.get_node("Things"), load("res://fixtures/fighter.gd").new(), "Fighter")
	await play(root)
	put(null, node("Things/Fighter"), "", {"max_hp": 6, "hp": 6, "state": "idle"})
	await reach(1)
	put(null, node("Things/Fighter"), "", {"max_hp": 2, "hp": 1})
	await die()
	eq([node("Things/Fighter").hp, node("Things/Fighter").max_hp], [6, 6])
	eq(node("Things/Fighter").state, "idle")


func test_a_control_is_put_back_unless_a_layout_places_it(method):
	var root = tracked_level(method)
	put(root.get_node("Things"), ColorRect.new(), "Free")
	var row = put(root, HBoxContainer.new(), "Row")
	put(row, Control.new(), "First")
	track(put(row, Control.new(), "Second"))
	await play(root)
	node("Things/Free").position = Vector2(5, 6)
	node("Row/First").custom_minimum_size.x = 100
	await reach(1)
	node("Things/Free").position = AWAY
	node("Row/First").custom_minimum_size.x = 0
	await die()
	eq([node("Things/Free").position, node("Row/Second").position.x], [Vector2(5, 6), 4.0])


func test_a_pickup_that_was_moved_or_hidden_is_set_back(method):
	var root = level({"respawn_method": method})
	var folder = put(root, Node2D.new(), "Things")
	for name in ["Early", "Late", "Hidden", "Outside"]:
		thing(folder, "pickup", name)
	await play(root)
	node("Things/Early").position.x = 70
	await reach(1)
	for _time in 2:
		node("Things/Early").position.x = 0
		node("Things/Late").global_rotation = 1
		node("Things/Hidden").hide()
		var outside = node("Things/Outside")
		node("Things").remove_child(outside)
		node("Things").add_child(put(null, outside, "", {"position": AWAY * 2}))
		await die()
		eq([node("Things/Early").position.x, node("Things/Late").rotation], [70.0, 0.0])
		eq([node("Things/Hidden").visible, node("Things/Outside").position.y], [true, 100.0])
