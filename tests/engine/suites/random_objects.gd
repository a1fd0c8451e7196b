extends "res://support/game_suite.gd"
## Seeded walks in rooms that track everything. The items are Resources that an autoload, the
## player, chests and enemies hand around, and some are files.

const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}
const ITEM = "extends Resource\n@export var number = 0\n@export var uses = 0\n"
const CHEST = """extends Node2D
@export var items = []
@export var first = 0
func _ready():
	items = items + [load("%s").new()]
	items[-1].number = first
"""
## Each room's chest has a file, and makes another item in its `_ready`.
const ITEMS = 6

var _random = RandomNumberGenerator.new()


func test_each_item_is_in_one_place_and_stays_one_object():
	for method in 2:
		build_game("items%d" % method, {"respawn_method": method, "save_slot": "default"}, _furnish)
		for seed_number in 3:
			await relaunch("walks", [slot, 10 * method + seed_number])


func walks(name, seed_number):
	_random.seed = int(seed_number)
	rooms = range(3).map(func(index): return "res://generated/%s_%d.tscn" % [name, index])
	await _open_slot(name)
	for step in 70:
		await _take_step(_random.randi() % 14, [name, name + "b"])
		_check_here("seed %s, step %d:" % [seed_number, step])
	var found = _numbers(Stash.a)
	for _room in 3:
		await go("East")
		found += _numbers(inside("Chest").items)
	found.sort()
	eq(found, range(ITEMS), "seed %s, all items:" % seed_number)


func _take_step(kind, slots):
	var chest = inside("Chest")
	match kind:
		0, 1, 2:
			await go(["West", "East"][_random.randi() % 2])
		3, 4, 5:
			if chest.items:
				Stash.a.append(chest.items.pop_at(_random.randi() % chest.items.size()))
				Stash.a[-1].uses += 1
				Stash.n += 1
				p.x = Stash.a[-1]
				inside("Thieves/Thief").x = Stash.a[-1]
		6:
			if Stash.a and Stash.a[0] != p.x:
				chest.items.append(Stash.a.pop_front())
				Stash.n -= chest.items[-1].uses
				chest.items[-1].uses = 0
		7, 8, 9:
			await reach(1 + _random.randi() % 2)
		10, 11:
			await die()
		12:
			m.rewind_checkpoint()
			await ticks(8)
		13:
			await open(TITLE)
			await _open_slot(slots[_random.randi() % 2])


func _open_slot(name):
	if CheckpointManager.continue_game(name) != OK:
		CheckpointManager.new_game(rooms[0], name)
	await ticks(8)


func _check_here(title):
	var items = Stash.a + inside("Chest").items
	var numbers = _numbers(items)
	check(
		numbers.all(func(number): return numbers.count(number) == 1),
		"%s twice in %s" % [title, numbers]
	)
	check(p.x == null or p.x in Stash.a, "%s the weapon is not the item in the bag" % title)
	var wanted = inside("Thieves/Thief").x
	for item in items:
		check(wanted == null or wanted.number != item.number or wanted == item, "%s a copy" % title)
	eq(items.reduce(func(sum, item): return sum + item.uses, 0), Stash.n, title + " uses")


func _numbers(items):
	return items.map(func(item): return item.number)


func _furnish(root, index):
	var holder = code("extends Node2D\nvar x = null\n")
	var path = "res://generated/%s_item_%d.tres" % [slot, index]
	ResourceSaver.save(put(null, code(ITEM).new(), "", {"number": index}), path)
	var chest = {"items": [load(path)], "first": 3 + index}
	put(root, code(CHEST % code(ITEM).resource_path).new(), "Chest", chest)
	track(put(root, Node2D.new(), "Thieves"), EVERYTHING.merged({"restore_to": 2}))
	put(root.get_node("Thieves"), holder.new(), "Thief")
	root.get_node("Player/Tracker").free()
	root.get_node("Player").set_script(holder)
	root.get_node("Torch1").rest_point = true
	root.get_node("Manager").ordering = CheckpointManager.ORDERING_LAST_TOUCHED
	put(root, CheckpointTracker.new(), "All", EVERYTHING)
	put(root, CheckpointTracker.new(), "Kept", EVERYTHING.merged({"target": ^"/root/Stash"}))
