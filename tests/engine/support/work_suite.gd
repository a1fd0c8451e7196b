extends "res://support/game_suite.gd"
## For tests of work in flight. The nodes A and B, or the player, get a `go()` with the body under
## test. No name in it means anything.

## A test awaits this and no clock, so that it is not work in flight itself.
signal ticked

const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}
const PRELUDE = """
var v = false
var w = 0
func t(seconds): return get_tree().create_timer(seconds).timeout
func go():
"""
const FLAG = "v = true; await t(0.8); v = false; w += 1"


func begin(title):
	super(title)
	_start_ticking()


func clean_up():
	await super()
	tree.physics_frame.disconnect(ticked.emit)


func ticks(count = 1):
	_start_ticking()
	for _tick in count:
		await ticked


func until(condition, limit = 600):
	for tick in limit:
		if condition.call():
			return tick
		await ticks()
	fail("it waited in vain for %d ticks" % limit)
	return limit


## Writes two rooms and enters the first. In `body`, what follows an @ stands outside `go()`.
func start(body, who = "A", settings = {}, change = func(_root): pass):
	var parts = body.split("\n@")
	var text = parts[0].indent("\t") + "\n" + "\n".join(parts.slice(1))
	var busy = code("extends Node2D" + PRELUDE + text)
	var set_up = func(root, _index):
		_add_actors(root, busy, who)
		change.call(root)
	var own = {"respawn_delay": 0.1, "blink_during_grace": false, "persistence": 0}
	_files += 1
	build_game("work_%d_%d" % [OS.get_process_id(), _files], settings.merged(own), set_up, 2)
	await enter()


func enter():
	await open(TITLE)
	Stash.clear()
	CheckpointManager.new_game(rooms[0], slot)
	await ticks(12)


func light(number = 1):
	torch(number).activate()
	await ticks()


func through_door():
	var left = tree.current_scene.get_instance_id()
	p.global_position = inside("East").global_position
	var has_left = func():
		return tree.current_scene and tree.current_scene.get_instance_id() != left
	var waited = await until(has_left)
	await ticks(4)
	return waited


## What the rollback check says of work in flight.
func named_work():
	var misses = m.get_rollback_misses().filter(
		func(miss): return miss.property == "work in flight"
	)
	return misses.map(func(miss): return "%s: %s" % [miss.expected, miss.actual])


func _start_ticking():
	if not tree.physics_frame.is_connected(ticked.emit):
		tree.physics_frame.connect(ticked.emit)


func _add_actors(root, busy, who):
	for name in ["Things", "Enemies", "Gem0", "Gem1", "Tracker", "Player/Tracker"]:
		root.get_node(name).free()
	root.get_node("Player").set_script(busy if who == "Player" else null)
	var library = AnimationLibrary.new()
	library.add_animation(&"x", put(null, Animation.new(), "", {"length": 0.8}))
	for name in ["A", "B"]:
		var settings = {"script": busy if who == "A" else null, "position": Vector2(-600, 0)}
		var actor = shaped(put(root, Area2D.new(), name, settings.merged({"collision_mask": 2})))
		put(actor, Timer.new(), "T", {"one_shot": true})
		put(actor, AnimationPlayer.new(), "P").add_animation_library(&"", library)
	put(root, Node2D.new(), "L")
	track(root, EVERYTHING)
	put(root, CheckpointTracker.new(), "Tracker2", EVERYTHING.merged({"target": ^"/root/Stash"}))
