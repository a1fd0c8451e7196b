extends "res://support/suite.gd"
## Seeded scene files, written as the editor would. A rebuilt node must equal the engine's own
## instance.

const WITNESS = "res://fixtures/format/witness.gd"
const HEAD = """[gd_scene format=3]
[ext_resource type="Script" path="%s" id="w"]
[ext_resource type="Script" path="%s" id="d"]
%s
[sub_resource type="CircleShape2D" id="local"]
resource_local_to_scene = true
[sub_resource type="CircleShape2D" id="shared"]
"""

var _random = RandomNumberGenerator.new()
## Each scene so far: its path, and the paths of the nodes in it.
var _scenes = []


func test_a_rebuilt_node_equals_the_engines_instance():
	if lacks("editor"):
		return
	for number in 40:
		_random.seed = number
		_scenes = []
		for depth in 4:
			_write_scene("res://generated/scene_%d_%d.tscn" % [number, depth], depth == 3)
		var root = level({"respawn_delay": 0.05})
		put(
			root,
			CheckpointTracker.new(),
			"Tracker",
			{"scope": 1 + number % 2, "target": ^"../Things"}
		)
		put(root, load(_scenes[-1].path).instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE), "Things")
		await play(root)
		for victim in node("Things").get_children().map(func(child): return str(child.name)):
			await _compare(number, "Things/" + victim)


func test_a_child_under_a_part_that_was_renamed_since_is_rebuilt():
	if Engine.get_version_info().hex < 0x040600:
		skip("node ids are new in Godot 4.6")
		return
	var head = "[gd_scene format=3]\n"
	var inner = """[node name="E" type="Node2D" unique_id=11]
[node name="Claw" type="Node2D" parent="." unique_id=12]
"""
	var outer = """[ext_resource type="PackedScene" path="%s" id="1"]
[node name="Things" type="Node2D" unique_id=1]
[node name="E" parent="." unique_id=4 instance=ExtResource("1")]
[node name="Key" type="Node2D" parent="E/Hand" parent_id_path=PackedInt32Array(4, 12) unique_id=5]
[node name="Tracker" type="CheckpointTracker" parent="." unique_id=6]
scope = 1
[editable path="E"]
"""
	var root = level()
	var path = _store(
		"res://generated/renamed_outer.tscn",
		head + outer % _store("res://generated/renamed.tscn", head + inner)
	)
	put(root, load(path).instantiate(), "Things")
	await play(root)
	node("Things/E").queue_free()
	await die()
	check(node("Things/E/Claw/Key") != null, "the key is gone")


func _compare(number, path):
	var fresh = _describe(path)
	node(path).queue_free()
	await die()
	var rebuilt = _describe(path)
	for key in fresh.merged(rebuilt):
		eq(rebuilt.get(key), fresh.get(key), "seed %d, %s, %s:" % [number, path, key])


func _describe(path):
	var victim = node(path)
	if victim is InstancePlaceholder:
		return {"scene": victim.get_instance_path(), "values": victim.get_stored_values()}
	var facts = victim.describe()
	facts["index"] = victim.get_index()
	for key in victim.seen_in_ready:
		facts["in _ready, " + key] = victim.seen_in_ready[key]
	return facts


## Only the top nodes of the last scene are rebuilt, so no Local To Scene resource is shared
## among them.
func _write_scene(path, is_last):
	var files = ""
	for index in _scenes.size():
		files += (
			'[ext_resource type="PackedScene" path="%s" id="%d"]\n' % [_scenes[index].path, index]
		)
	var scene = {"path": path, "nodes": ["."], "text": "", "tail": "", "is_last": is_last}
	if _scenes and not is_last and _random.randi() % 3 == 0:
		var base = _random.randi() % _scenes.size()
		scene.text = '[node name="Root" instance=ExtResource("%d")]\n' % base
		scene.nodes = _scenes[base].nodes.duplicate()
	else:
		scene.text = '[node name="Root" type="Node2D"]\nscript = ExtResource("w")\n'
	for _node in 2 + _random.randi() % 3:
		_add_node(scene)
	var derived = code('extends "%s"\n@export var more = 1\n' % WITNESS).resource_path
	_store(path, HEAD % [WITNESS, derived, files] + scene.text + scene.tail)
	_scenes.append(scene)


func _add_node(scene):
	var parent = "." if _random.randi() % 2 else _pick(scene.nodes)
	var name = "N%d" % _random.randi_range(0, 1 << 30)
	var path = name if parent == "." else parent.path_join(name)
	var row = '[node name="%s" parent="%s"' % [name, parent]
	if _random.randi() % 3 == 0:
		row += ' index="0" groups=["g%d"]' % (_random.randi() % 3)
	var kind = _random.randi() % 6 if _scenes else 5
	if kind == 0:
		scene.text += row + ' instance_placeholder="%s"]\nnumber = 9\n' % _pick(_scenes).path
		return
	row += ' node_paths=PackedStringArray("friend", "friends")'
	var parts = []
	if kind < 4:
		var inner = _random.randi() % _scenes.size()
		scene.text += row + ' instance=ExtResource("%d")]\n' % inner
		scene.text += 'script = ExtResource("d")\n' if kind == 1 else ""
		parts = _scenes[inner].nodes.slice(1).map(func(part): return path.path_join(part))
	else:
		scene.text += row + ' type="Node2D"]\nscript = ExtResource("w")\n'
	scene.text += 'friend = NodePath("..")\nfriends = [NodePath("."), NodePath("..")]\n'
	scene.text += _values(scene)
	if parts and _random.randi() % 2:
		var part = _pick(parts)
		scene.text += '[node name="%s" parent="%s"]\n' % [part.get_file(), part.get_base_dir()]
		scene.text += _values(scene)
	scene.tail += '[editable path="%s"]\n' % path if parts else ""
	var link = '[connection signal="poked" from="%s" to="%s" method="note" binds=[%d]]\n'
	scene.tail += (
		link % [path, _pick(scene.nodes), _random.randi() % 9] if _random.randi() % 2 else ""
	)
	scene.nodes += [path] + parts


func _values(scene):
	var lines = [
		"number = %d" % (_random.randi() % 99),
		"position = Vector2(%d, 4)" % (_random.randi() % 99),
		'table = {"a": [%d]}' % (_random.randi() % 99),
		'own_shape = SubResource("%s")' % ("shared" if scene.is_last else "local"),
		'shapes = Array[Shape2D]([SubResource("shared")])',
		"metadata/m = %d" % (_random.randi() % 99),
	]
	return "".join(
		lines.filter(func(_line): return _random.randi() % 2).map(func(line): return line + "\n")
	)


func _pick(options):
	return options[_random.randi() % options.size()]


func _store(path, text):
	var file = ProjectSettings.globalize_path(path)
	DirAccess.make_dir_recursive_absolute(file.get_base_dir())
	FileAccess.open(file, FileAccess.WRITE).store_string(text)
	return path
