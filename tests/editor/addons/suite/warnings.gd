@tool
extends "res://addons/suite/editor_suite.gd"
## The warning signs in the Scene dock.


func test_each_warning_appears_and_clears():
	var cases = [
		["C/Shape", "shape", null, "C", "no shape"],
		["Spikes/Shape", "shape", null, "Spikes", "no shape"],
		["Coin/Shape", "shape", null, "Coin", "no shape"],
		["Player", "name", "Hero", "Manager", "No player found"],
		["Manager", "save_slot", "a/b", "Manager", "not a plain file name"],
		["C", "order", 2, "B", '"C" has order 2 too'],
		["C", "checkpoint_id", &"first", "C", 'has the id "first" too'],
		["C", "position", Vector2(0, 1001), "C", "below the fall line"],
		["Wall", "position", Vector2(600, 50), "C", 'inside the wall "Wall"'],
		["C", "spawn_point", _node("Spikes"), "C", 'inside the hazard "Spikes"'],
		["B/Torch", "sprite_frames", SpriteFrames.new(), "B", 'no animation "unlit" or "lit"'],
		["Door/Tracker", "properties", ["opne"], "Tracker", '"opne" does not exist'],
		["Door/Tracker", "target", ^"../Gone", "Tracker", "does not exist"],
		["Door/Tracker", "pickup_kind", &"coin", "Tracker", "needs an Area2D"],
		["A", "exit", _node("C"), "A", 'lands on the checkpoint "C"'],
	]
	for name in [
		"Manager", "A", "B", "C", "Spikes", "Coin", "Tracker", "ScoreTracker", "Indicator"
	]:
		eq(_warning(name), "", name)
	for row in cases:
		var changed = _node(row[0])
		var old = changed.get(row[1])
		changed.set(row[1], row[2])
		await _soon(func(): return row[4] in _warning(row[3]), row[4] + " appears")
		changed.set(row[1], old)
		await _soon(func(): return _warning(row[3]) == "", row[4] + " clears")


func test_a_doors_target_is_a_list_and_its_mistakes_are_warned_of():
	var other = Node2D.new()
	for name in ["West", "East"]:
		_add(other, CheckpointDoor.new(), name)
	other.get_node("East").door_id = &"out"
	var scene = PackedScene.new()
	scene.pack(other)
	other.free()
	ResourceSaver.save(scene, "res://other.tscn")
	var door = _add(_node("."), CheckpointDoor.new(), "Way")
	for row in [
		["target_scene", "res://nowhere.tscn", "does not exist"],
		["activation_action", &"sit", "not in the Input Map"],
		["target_scene", "res://other.tscn", "no shape"],
		["door_id", &"way", "has no CheckpointManager"],
		["target_door", &"East", 'has no door "East"'],
	]:
		door.set(row[0], row[1])
		await _soon(func(): return row[2] in _warning("Way"), row[2] + " appears")
	var info = door.get_property_list().filter(func(entry): return entry.name == "target_door")[0]
	eq(info.hint_string, "West,out")
	door.free()
