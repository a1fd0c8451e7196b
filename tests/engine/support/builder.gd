extends "res://checks.gd"
## Builds small levels. Torch1 to Torch4 stand at x = 200, 400, 600 and 800; the player at zero.

const PLAYER = preload("res://fixtures/player.gd")

static var _files = 0


func level(settings = {}, torches = 4):
	var root = put(null, Node2D.new(), "Level")
	add_player(root, "Player").add_to_group("player", true)
	put(root, CheckpointManager.new(), "Manager", settings)
	for number in range(1, torches + 1):
		var place = {"position": Vector2(200 * number, 0), "order": number}
		shaped(put(root, Checkpoint.new(), "Torch%d" % number, place))
	return root


## A level with one folder of things, which a tracker with these settings covers.
func tracked_level(method, tracking = {}):
	var root = level({"respawn_method": method})
	track(put(root, Node2D.new(), "Things"), tracking.merged({"scope": 1}))
	return root


func add_player(parent, name):
	return shaped(put(parent, PLAYER.new(), name, {"collision_layer": 2}), Vector2(16, 16))


func put(parent, node, name, properties = {}):
	if name:
		node.name = name
	for property in properties:
		node.set(property, properties[property])
	if parent:
		parent.add_child(node)
	return node


## One of the scenes in fixtures/, at (x, 100).
func thing(parent, scene, name, x = 0, properties = {}):
	var node = load("res://fixtures/%s.tscn" % scene).instantiate()
	return put(parent, node, name, properties.merged({"position": Vector2(x, 100)}))


func shaped(body, size = Vector2(32, 32)):
	var box = RectangleShape2D.new()
	box.size = size
	put(body, CollisionShape2D.new(), "Shape", {"shape": box})
	return body


func track(parent, settings = {}):
	return put(parent, CheckpointTracker.new(), "Tracker", settings)


func add_floor(parent, place, width = 400):
	var ground = put(parent, StaticBody2D.new(), "", {"position": place + Vector2(0, 18)})
	return shaped(ground, Vector2(width, 20))


## Writes a script file and loads it. A relaunch finds it too.
func code(text):
	var path = "res://generated/%s.gd" % text.md5_text()
	DirAccess.make_dir_recursive_absolute(ProjectSettings.globalize_path(path.get_base_dir()))
	if not FileAccess.file_exists(path):
		FileAccess.open(ProjectSettings.globalize_path(path), FileAccess.WRITE).store_string(text)
	return load(path)


## Saves what was built as a scene file, as the editor would, and frees it.
func save_scene(root, file = ""):
	_files += 1
	var path = (
		"res://generated/%s.tscn" % (file if file else "%d_%d" % [OS.get_process_id(), _files])
	)
	# In an exported game `res://` takes no new folders, but finds the files beside the executable.
	DirAccess.make_dir_recursive_absolute(ProjectSettings.globalize_path(path.get_base_dir()))
	_own(root, root)
	var scene = PackedScene.new()
	scene.pack(root)
	ResourceSaver.save(scene, path)
	root.free()
	return path


func _own(node, root):
	for child in node.get_children():
		if child.owner == null:
			if child.name.begins_with("@"):
				child.name = child.name.validate_node_name()
			child.owner = root
		_own(child, root)
