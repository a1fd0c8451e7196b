extends "res://support/suite.gd"
## The arguments that the connections of a rebuilt node pass on.


func test_a_connection_keeps_its_bound_arguments():
	var root = tracked_level(0)
	thing(root.get_node("Things"), "box", "Box")
	await play(root)
	Score.changed.connect(node("Things/Box").set_meta.bind("word", "bang"))
	node("Things/Box").queue_free()
	await die()
	Score.points = 1
	eq(node("Things/Box").get_meta("word", ""), "bang")


func test_a_connection_that_appends_its_source_gives_the_rebuilt_node():
	if Engine.get_version_info().hex < 0x040500:
		skip("Append Source is new in Godot 4.5")
		return
	var root = tracked_level(0)
	root.set_script(
		code("extends Node2D\nvar heard\nfunc hear(source, word): heard = [source, word]")
	)
	var flag = "CONNECT_APPEND_SOURCE_OBJECT"
	var flags = CONNECT_PERSIST | ClassDB.class_get_integer_constant("Object", flag)
	put(root.get_node("Things"), Timer.new(), "Fuse").timeout.connect(root.hear.bind("bang"), flags)
	await play(root)
	for _time in 2:
		node("Things/Fuse").queue_free()
		await die()
		node("Things/Fuse").timeout.emit()
		eq(node(".").heard, [node("Things/Fuse"), "bang"])
