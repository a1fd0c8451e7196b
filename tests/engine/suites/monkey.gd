extends "res://support/save_suite.gd"
## Random use of every member, at every awkward moment, while nodes are freed and reparented.
## There must be no panic, no gem counted twice, and no player left frozen.
##
## For more seeds, run the project with `-- suites/monkey --as hunt FIRST COUNT`. With `--verbose`,
## each action is printed.

## Where an action is taken. The engine lets the tree change only in a `FRAME` or a `HANDLER`.
enum Moment { FRAME, HANDLER, CALLBACK, SCENE_CHANGE }

const MONKEY = preload("res://support/monkey.gd")
const SEEDS = 24
const TICKS = 300
const GEMS = [&"gem_0", &"gem_1", &"gem_2"]
## These come when the disk is ready, which would make a seed's run differ from the last.
const UNTIMELY = ["saved", "save_failed"]

var _monkey = MONKEY.new()
var _seed = 0
var _active = false
## The moments of the actions that are under way, outermost first.
var _moments = []


func test_random_use_breaks_nothing():
	await hunt(0, SEEDS)
	var unused = _monkey.members.map(MONKEY.title).filter(
		func(name): return name not in _monkey.used
	)
	eq(unused, [], "members that were never used:")


func hunt(first, number):
	allow("WARNING: Checkpoints: ")
	tree.node_added.connect(_connect_handlers)
	var trigger = _add_trigger()
	for seed_number in range(int(first), int(first) + int(number)):
		print("seed ", seed_number)
		await _run(seed_number, trigger)
		await clean_up()
		# A game of rooms lasts over a title screen, and the next seed's gems have the same kinds.
		CheckpointManager.new_game(TITLE)
		await ticks(2)
		for name in MONKEY.SLOTS + ["default"]:
			CheckpointManager.delete_save(name)
	trigger.get_parent().free()
	tree.node_added.disconnect(_connect_handlers)


func _run(seed_number, trigger):
	_seed = seed_number
	_monkey.start(seed_number)
	var settings = {"respawn_delay": 0.1, "grace_time": 0.1, "save_slot": MONKEY.SLOTS[0]}
	for option in ["respawn_method", "persistence", "progress_scope"]:
		settings[option] = _monkey.pick([0, 1])
	settings.death_rolls_back = seed_number % 3 != 0
	var together = _monkey.pick([false, true])
	_monkey.scenes = ["a", "b"].map(func(name): return _save_level(name, settings, together))
	await open(_monkey.scenes[0])
	_active = true
	for tick in TICKS:
		trigger.position.x = 100 * (tick % 8 / 4)
		await (tree.process_frame if tick % 2 else tree.physics_frame)
		_act(Moment.FRAME, 0.5)
		await ticks()
		if not _expect_no_double_count():
			break
	_active = false
	await _expect_nobody_frozen()


func _act(moment, chance, targets = []):
	if not _active or _moments.size() > 2 or _monkey.random.randf() > chance:
		return
	_moments.append(moment)
	_monkey.note("in %s on tick %d:" % [Moment.keys()[moment], Engine.get_physics_frames()])
	var roll = _monkey.random.randf()
	if roll < 0.6 or moment == Moment.SCENE_CHANGE:
		_monkey.use_member(targets)
	elif roll < 0.85:
		_walk()
	elif roll < 0.89:
		_toggle_pause()
	elif _moments.all(func(outer): return outer == Moment.FRAME):
		_change_tree(roll)
	else:
		_change_tree_later.call_deferred(roll)
	_moments.pop_back()


func _walk():
	var player = _monkey.pick(tree.get_nodes_in_group("walkers"))
	var area = _monkey.pick(_monkey.nodes("Area2D") + Array(tree.get_nodes_in_group(MONKEY.SPARED)))
	if player and area:
		_monkey.note("%s walks to %s" % [player.name, area.name])
		player.global_position = area.global_position


func _toggle_pause():
	tree.paused = not tree.paused and _monkey.random.randf() < 0.4
	_monkey.note("paused: %s" % tree.paused)


func _change_tree_later(roll):
	if _active:
		_moments.append(Moment.FRAME)
		_change_tree(roll)
		_moments.pop_back()


func _change_tree(roll):
	var victims = Array(tree.get_nodes_in_group("walkers"))
	for kind in MONKEY.classes():
		victims.append(_monkey.pick(_monkey.nodes(kind)))
	var victim = _monkey.pick(victims.filter(func(candidate): return candidate != null))
	if roll > 0.96 or victim == null or tree.current_scene == null:
		_change_scene()
		return
	var deed = _monkey.pick(["free", "queue_free", "reparent", "reparent", "add"])
	var parent = _monkey.pick([tree.current_scene, node("Things"), node("Player")])
	_monkey.note("%s: %s, %s" % [deed, victim.name, parent.name if parent else ""])
	if deed == "add":
		put(tree.current_scene, ClassDB.instantiate(_monkey.pick(MONKEY.classes())), "")
	elif deed == "free":
		victim.free()
	elif deed == "queue_free":
		victim.queue_free()
	elif parent and parent != victim and not victim.is_ancestor_of(parent):
		victim.reparent(parent)


func _change_scene():
	var managers = _monkey.nodes("CheckpointManager")
	var current = tree.current_scene.scene_file_path if tree.current_scene else TITLE
	var path = _monkey.pick(_monkey.scenes + [current, current, TITLE])
	_monkey.note("change to " + path.get_file())
	tree.change_scene_to_file(path)
	_act(Moment.SCENE_CHANGE, 0.7, managers)


func _connect_handlers(added):
	if added.has_meta("monkey"):
		return
	added.set_meta("monkey", true)
	var kind = added.get_class()
	if kind in MONKEY.classes():
		for info in ClassDB.class_get_signal_list(kind, true):
			var handler = _act.bind(Moment.HANDLER, 0.15)
			if info.name not in UNTIMELY:
				added.connect(info.name, handler.unbind(info.args.size()) if info.args else handler)
	if added is CheckpointManager:
		for moment in [added.ready, added.tree_exiting]:
			moment.connect(_act.bind(Moment.SCENE_CHANGE, 0.3, [added]))


## A body that raises a physics callback each time that it is moved.
func _add_trigger():
	var holder = put(Runner, Node2D.new(), "Triggers", {"position": Vector2(0, -90000)})
	var area = shaped(put(holder, Area2D.new(), "Area"))
	for moment in [area.body_entered, area.body_exited]:
		moment.connect(_act.bind(Moment.CALLBACK, 0.6).unbind(1))
	return shaped(put(holder, CharacterBody2D.new(), "Body"))


func _save_level(name, settings, together):
	var root = tracked_level(0, {"all_script_variables": true, "pickup_kind": &"coin"})
	put(null, root.get_node("Manager"), "", settings)
	root.get_node("Player").add_to_group("walkers", true)
	if together:
		var rigid = {"gravity_scale": 0.0, "collision_layer": 2, "position": Vector2(-60, 0)}
		var partner = shaped(put(root, RigidBody2D.new(), "Partner", rigid))
		partner.add_to_group("walkers", true)
		put(partner, CheckpointManager.new(), "Manager2", settings)
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	thing(root.get_node("Things"), "enemy", "Enemy", 300)
	thing(root.get_node("Things"), "coin", "Coin", 400, {"linger": 0.0})
	for index in GEMS.size():
		var gem = thing(root, "pickup", "Gem%d" % index, 500 + 100 * index)
		gem.kind = "%s_%s" % [GEMS[index], name]
		gem.add_to_group(MONKEY.SPARED, true)
	var exit = put(root, Marker2D.new(), "Exit", {"position": AWAY})
	put(null, root.get_node("Torch3"), "", {"exit": exit, "exit_freeze_time": 0.1})
	for kind in MONKEY.classes():
		if kind not in ["Checkpoint", "CheckpointManager", "CheckpointTracker"]:
			var extra = put(root, ClassDB.instantiate(kind), kind)
			if extra is Area2D:
				shaped(extra).position = Vector2(100 * root.get_child_count(), 300)
	return save_scene(root, "monkey_%d_%d_%s" % [OS.get_process_id(), _seed, name])


func _expect_no_double_count():
	var was_active = _active
	_active = false
	var doubled = []
	for manager in _monkey.nodes("CheckpointManager"):
		for gem in GEMS:
			for kind in [gem + "_a", gem + "_b"]:
				var total = manager.get_banked(kind) + manager.get_loose(kind)
				if total > 1:
					doubled.append(kind)
	_active = was_active
	_require(doubled.is_empty(), "counted twice: %s" % [doubled])
	return doubled.is_empty()


## A player may die again and again in a hazard, so it only has to be free for a moment.
func _expect_nobody_frozen():
	tree.paused = false
	var seen_free = {}
	var held = []
	for tick in 400:
		await ticks()
		for manager in _monkey.nodes("CheckpointManager"):
			if not manager.auto_respawn and manager.get_state() == RESPAWNING:
				manager.respawn_player()
		for player in tree.get_nodes_in_group("walkers"):
			if not player.freeze if player is RigidBody2D else player.is_physics_processing():
				seen_free[player.name] = true
		held = tree.get_nodes_in_group("walkers").filter(
			func(walker): return walker.name not in seen_free
		)
		if held.is_empty() and tick > 10:
			break
	_require(held.is_empty(), "left frozen: %s" % [held])


func _require(holds, what):
	check(
		holds, "" if holds else "seed %d: %s after %s" % [_seed, what, _monkey.history.slice(-16)]
	)
