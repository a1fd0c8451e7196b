extends "res://support/save_suite.gd"
## For tests of whole games. Each room has two torches, two gems, a coin that scores, and an enemy
## that returns on a rest. Its doors lead round: West to the room before, East to the next.

const LEVEL = CheckpointManager.PROGRESS_LEVEL
const GAME = CheckpointManager.PROGRESS_GAME
const WEST = Vector2(-300, 0)
const EAST = Vector2(900, 0)

## The scene files.
var rooms = []


func clean_up():
	await super()
	CheckpointManager.new_game(TITLE)
	await ticks(2)
	Score.points = 0


func build_game(name, settings = {}, change = func(_root, _index): pass, number = 3):
	slot = name
	rooms = range(number).map(func(index): return "res://generated/%s_%d.tscn" % [name, index])
	for index in number:
		var own = {"progress_scope": GAME, "persistence": 1, "save_slot": slot}
		var root = level(settings.merged(own), 2)
		track(root, {"target": ^"/root/Score", "properties": ["points"]})
		track(root.get_node("Player"), {"properties": ["health"]})
		for gem in 2:
			thing(root, "pickup", "Gem%d" % gem, 100 * gem)
		track(put(root, Node2D.new(), "Things"), {"scope": 1})
		thing(root.get_node("Things"), "coin", "Coin", 300, {"linger": 0.0})
		track(put(root, Node2D.new(), "Enemies"), {"scope": 1, "restore_to": 2})
		thing(root.get_node("Enemies"), "enemy", "Enemy", 600)
		add_door(root, "West", WEST, rooms[index - 1], &"East")
		add_door(root, "East", EAST, rooms[(index + 1) % number], &"West")
		change.call(root, index)
		save_scene(root, "%s_%d" % [name, index])


func add_door(root, name, place, scene, target):
	var settings = {"position": place, "target_scene": scene, "target_door": target}
	return shaped(put(root, CheckpointDoor.new(), name, settings))


## Saves a main scene that keeps the player and the manager, with the first room in it.
func under_main_scene(name, settings, names_the_room):
	build_game(name, {}, _without_player)
	var own = {"progress_scope": GAME, "persistence": 1, "save_slot": slot}
	var main = level(settings.merged(own), 0)
	main.name = "Main"
	track(main.get_node("Player"), {"properties": ["health"]})
	var first = put(main, load(rooms[0]).instantiate(), "Room")
	main.get_node("Manager").level_root = first if names_the_room else null
	return save_scene(main, name + "_main")


func go(door):
	p.global_position = AWAY
	await ticks(4)
	p.global_position = inside(door).global_position
	await ticks(10)


## The room that is being played.
func room():
	return tree.get_first_node_in_group("checkpoint_door").get_parent()


func room_number():
	return str(room().scene_file_path.get_basename())[-1].to_int()


func inside(path):
	return room().get_node_or_null(path)


func has(path):
	return inside(path) != null


func _without_player(root, _index):
	root.get_node("Player").free()
	root.get_node("Manager").free()


func _with_bench(root, index):
	root.get_node("Player/Tracker").restore_to = CheckpointTracker.RESTORE_ON_REST
	if index == 0:
		put(null, root.get_node("Torch1"), "", {"rest_point": true, "pickup_reward": 4})
