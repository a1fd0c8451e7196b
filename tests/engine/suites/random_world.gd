extends "res://support/suite.gd"
## Seeded play on a tree of tracked nodes. After a death it must equal the one at the checkpoint.

const BOX = preload("res://fixtures/box.gd")
const RULE = {"scope": 1, "properties": ["value"]}

var _random = RandomNumberGenerator.new()
var _serial = 0


func test_the_world_after_a_death_equals_the_one_at_the_checkpoint(method):
	for number in 25:
		_random.seed = number
		var root = tracked_level(method, RULE)
		root.get_node("Manager").respawn_delay = 0.05
		for _thing in 8:
			_make(root.get_node("Things"), 2)
		await play(root)
		var expected = _describe(node("Things"))
		for checkpoint in [1, 2, 3]:
			for _death in 2:
				await _mutate()
				await die()
				var found = _describe(node("Things"))
				var wrong = [_lacking(expected, found), _lacking(found, expected)]
				eq(wrong, [[], []], "seed %d before %d, missing and extra:" % [number, checkpoint])
			await _mutate()
			torch(checkpoint).activate()
			await ticks()
			expected = _describe(node("Things"))


## An instance or an inline node. Some are folders, with a tracker and things of their own.
func _make(parent, depth):
	_serial += 1
	var name = "Thing%d" % _serial
	var made = thing(null, "box", name) if _random.randi() % 2 else put(null, BOX.new(), name)
	if depth > 0 and _random.randi() % 3 == 0:
		track(made, RULE)
		for _child in _random.randi() % 3:
			_make(made, depth - 1)
	parent.add_child(made)


func _mutate():
	for _step in 12:
		var things = node("Things").find_children("Thing*", "", true, false)
		var folders = [node("Things")] + things.filter(func(item): return item.has_node("Tracker"))
		var folder = folders[_random.randi() % folders.size()]
		if things.is_empty() or _random.randi() % 5 == 0:
			_make(folder, 1)
		else:
			_change(things[_random.randi() % things.size()], folder)
		if _random.randi() % 3 == 0:
			await ticks()
	await ticks()


func _change(target, folder):
	match _random.randi() % 7:
		0:
			target.value = [_random.randi(), "text", [1, {"a": 2.5}]][_random.randi() % 3]
		1:
			target.position = Vector2(_random.randi() % 500, _random.randi() % 500)
			target.rotation = _random.randf()
		2:
			target.visible = not target.visible
			target.scale.x *= -1
		3:
			target.queue_free()
		4:
			target.free()
		_:
			if target != folder and not target.is_ancestor_of(folder):
				target.reparent(folder, false)


func _describe(parent):
	var found = []
	for item in parent.find_children("*", "Node2D", true, false):
		var state = [item.position, item.rotation, item.scale, item.visible, item.value]
		found.append("%s %s" % [parent.get_path_to(item), state])
	return found


func _lacking(these, those):
	return these.filter(func(line): return line not in those)
