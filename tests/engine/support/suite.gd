extends "res://support/builder.gd"
## Plays a level and records what the addon signals. `m` and `p` are looked up afresh each time,
## so they hold through a reload.

const TITLE = "res://fixtures/title.tscn"
const AWAY = Vector2(0, -500)
const FRESH = CheckpointManager.STATE_FRESH
const SAVED = CheckpointManager.STATE_SAVED
const RESPAWNING = CheckpointManager.STATE_RESPAWNING

## Each signal as [node name, signal, arguments...].
var events = []
var m:
	get:
		return CheckpointManager.of(p)
var p:
	get:
		return tree.get_first_node_in_group("player")


func _init():
	tree.node_added.connect(_listen)


func clean_up():
	tree.paused = false
	Engine.time_scale = 1.0
	DebugManager.debug_mode = false
	await open(TITLE)
	for node in tree.root.get_children():
		if node != tree.current_scene and node not in [Score, Stash, DebugManager, Runner]:
			node.free()
	Score.points = 0
	Stash.clear()
	events.clear()


func play(root):
	var path = save_scene(root)
	await open(path)
	return path


## Plays a level that no file describes.
func play_unsaved(root):
	tree.unload_current_scene()
	tree.root.add_child(root)
	tree.current_scene = root
	await ticks(3)


func open(path):
	tree.change_scene_to_file(path)
	await ticks(4)


func reload():
	tree.reload_current_scene()
	await ticks(4)


func node(path):
	return tree.current_scene.get_node_or_null(path)


func torch(number):
	return tree.current_scene.find_child("Torch%d" % number, true, false)


## Walks the player into a node, and out again.
func visit(target, player = null):
	var walker = player if player else p
	walker.global_position = target.global_position
	await ticks(4)
	walker.global_position = AWAY
	await ticks(4)


func reach(number):
	await visit(torch(number))


## Kills the player and waits until it is back.
func die():
	var before = count("player_respawned")
	m.kill()
	await until(func(): return count("player_respawned") > before)
	await ticks(4)


func heard(signal_name):
	var matching = events.filter(func(event): return event[1] == signal_name)
	return matching.map(func(event): return event.slice(2))


func count(signal_name):
	return heard(signal_name).size()


func counts(kind = &"pickup"):
	return [m.get_banked(kind), m.get_loose(kind)]


## The numbers of the torches that last said that they are lit.
func lit():
	var found = tree.get_nodes_in_group("checkpoint")
	found = found.filter(func(checkpoint): return checkpoint.get_meta("lit", false))
	return found.map(func(checkpoint): return str(checkpoint.name).to_int())


## The names of the things in a folder, sorted.
func names(folder = "Things"):
	var things = node(folder).get_children().filter(func(child): return child is Node2D)
	var found = things.map(func(child): return str(child.name))
	found.sort()
	return found


## Runs a method of this suite in a new process. Its lines count as this test's own.
func relaunch(method, arguments = []):
	if OS.has_feature("web"):
		await _relaunch_in_a_tab(method, arguments)
		return
	var output = []
	var code = OS.execute(OS.get_executable_path(), launch_line(method, arguments), output, true)
	print(output[0].strip_edges())
	eq(code, 0, "the exit code of %s:" % method)


func launch_line(method, arguments):
	var suite = get_script().resource_path.trim_prefix("res://").get_basename()
	var folder = ProjectSettings.globalize_path("res://")
	var engine = ["--headless", "--fixed-fps", "60"]
	if not OS.has_feature("template"):
		engine += ["--path", folder]
	return engine + ["--", suite, "--as", method] + arguments


## The driver holds this tab's frames back until the other tab has ended.
func _relaunch_in_a_tab(method, arguments):
	var line = launch_line(method, arguments)
	JavaScriptBridge.eval("driver.relaunch(%s)" % JSON.stringify(line.slice(line.find("--"))))
	await ticks()
	eq(int(JavaScriptBridge.eval("driver.exitCode")), 0, "the exit code of %s:" % method)


func _listen(added):
	if not (added is Checkpoint or added is CheckpointManager or added is CheckpointDoor):
		return
	for info in ClassDB.class_get_signal_list(added.get_class(), true):
		var note = _note.bind({"source": added.get_instance_id(), "signal": info.name})
		if not added.is_connected(info.name, note):
			added.connect(info.name, note)


## The signal's own arguments come first, then the dictionary that `_listen` bound.
func _note(a, b = null, c = null, d = null):
	var given = [a, b, c, d].filter(func(argument): return argument != null)
	var bound = given.pop_back()
	var source = instance_from_id(bound.source)
	events.append([str(source.name) if source else "", bound.signal] + given)
	if source and bound.signal.begins_with("torch_"):
		source.set_meta("lit", bound.signal == "torch_lit")
