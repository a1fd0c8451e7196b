extends "res://support/save_suite.gd"
## Saves that are older than their level.


func test_a_renamed_and_moved_checkpoint_is_used_where_it_is():
	var name_it = func(root): root.get_node("Torch2").checkpoint_id = &"bridge"
	await play_to_torch_2(saved_level("s10", name_it))
	var edit = func(root):
		name_it.call(root)
		put(null, root.get_node("Torch2"), "Renamed", {"position": Vector2(1000, 0)})
		root.get_node("Things/Door").free()
		thing(root.get_node("Things"), "box", "New")
	await relaunch("starts_at", [saved_level("s10", edit), "5"])


func test_a_deleted_checkpoint_falls_back_with_one_warning():
	await play_to_torch_2(saved_level("s10"))
	expect('The saved checkpoint "Torch2" is no longer in the level')
	await relaunch(
		"starts_at", [saved_level("s10", func(root): root.get_node("Torch2").free()), "1"]
	)


func test_a_node_that_had_not_moved_follows_an_edit_of_the_level():
	await open(saved_level("moved"))
	node("Things/Enemy").position.x = 333
	node("Things/Door").open = true
	await saved_after(torch(1).activate)
	await open(TITLE)
	var edit = func(root):
		for path in ["Coin0", "Things/Door", "Things/Enemy"]:
			root.get_node(path).position.x = 1500
	await relaunch("finds_the_edit", [saved_level("moved", edit)])


func test_a_saved_value_of_another_type_gets_a_warning():
	await play_to_torch_2(saved_level("retyped"))
	var edit = func(root):
		root.get_node("Things/Enemy").free()
		put(root.get_node("Things"), load("res://fixtures/fighter.gd").new(), "Enemy")
	write(file(), read(file()).get_string_from_utf8().replace('"hp":3', '"hp":[3]'))
	expect("Enemy:hp, which the level no longer has, or has with another type")
	await relaunch("starts_at", [saved_level("retyped", edit), "2"])


func finds_the_edit(path):
	await open(path)
	for _time in 2:
		var things = ["Coin0", "Things/Door", "Things/Enemy"].map(node)
		eq(
			[things.map(func(it): return int(it.position.x)), things[1].open],
			[[1500, 1500, 333], true]
		)
		await die()
