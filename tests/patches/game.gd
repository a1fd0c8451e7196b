extends RefCounted
## One seeded game: its files before and after a patch, what is played, and what must come of that.

const THING = """extends Node2D
@export var q = 0
var r = %d
var s = %s
var t = null
"""
const ITEM = "extends Resource\n@export var q = 0\n@export var r = 0\n"
const FOLDERS = [".", "F", "F/G"]
const PATCHES = ["none", "value", "rename", "folder", "place", "renumber", "remove"]
const DEEDS = ["none", "free", "q", "r", "s", "t", "move"]

var number
## Each is {before, after, deed}. The first two are {name, folder, place, q}; `after` may be null.
var things = []
var added = []
## Half of the games have the node ids of Godot 4.6.
var has_ids
var moves_files

var _random = RandomNumberGenerator.new()


func _init(seed_number):
	number = seed_number
	_random.seed = seed_number
	has_ids = seed_number % 2 == 0 and Engine.get_version_info().hex >= 0x040600
	moves_files = seed_number % 3 != 0
	var renumbered = []
	for index in 16:
		var before = {
			"name": _word(),
			"folder": _pick(FOLDERS),
			"place": Vector2(100 + index * 50, 200),
			"q": _random.randi_range(1, 99)
		}
		var thing = {"before": before, "after": before.duplicate(), "deed": _pick(DEEDS)}
		things.append(thing)
		_patch(thing, renumbered)
		if has_ids and thing.after and _random.randf() < 0.5:
			_patch(thing, renumbered)
	_pass_names_round(renumbered.filter(func(thing): return thing.after))
	for index in 2:
		added.append({"name": _word(), "folder": ".", "place": Vector2(index * 50, 900), "q": 5})


func path(name, is_patched):
	return "res://game/%d/%s%s" % [number, "moved/" if is_patched and moves_files else "", name]


func node_path(state):
	return state.folder.path_join(state.name).trim_prefix("./")


## The files, by their paths. The scripts stay where they are.
func files(is_patched):
	var version = 2 if is_patched else 1
	var script = '[ext_resource type="Script" path="%s" id="1"]\n'
	var thing = "[gd_scene format=3 uid=%s]\n" % _uid(1) + script % path("thing.gd", false)
	thing += '[node name="Thing" type="Node2D"]\nscript = ExtResource("1")\n'
	var item = '[gd_resource type="Resource" format=3 uid=%s]\n' % _uid(2)
	item += script % path("item.gd", false)
	item += '[resource]\nscript = ExtResource("1")\nq = %d\nr = %d\n' % [version, version]
	return {
		path("thing.gd", false): THING % [version, {"a": version, "b": version}],
		path("item.gd", false): ITEM,
		path("thing.tscn", is_patched): thing,
		path("item.tres", is_patched): item,
		path("level.tscn", is_patched): _level(is_patched),
	}


func _level(is_patched):
	var text = "[gd_scene format=3 uid=%s]\n" % _uid(3)
	text += '[ext_resource type="PackedScene" path="%s" id="1"]\n' % path("thing.tscn", is_patched)
	text += """[node name="Level" type="Node2D"]
[node name="Player" type="CharacterBody2D" parent="."]
[node name="Manager" type="CheckpointManager" parent="."]
persistence = 1
progress_scope = %d
[node name="All" type="CheckpointTracker" parent="."]
scope = 2
[node name="F" type="Node2D" parent="."]
[node name="G" type="Node2D" parent="F"]
"""
	text %= number / 2 % 2
	var states = things.map(func(thing): return thing.after if is_patched else thing.before)
	if is_patched:
		states += added
	for index in states.size():
		var state = states[index]
		if state:
			var id = " unique_id=%d" % (1000 + index) if has_ids else ""
			text += '[node name="%s" parent="%s"%s' % [state.name, state.folder, id]
			text += ' instance=ExtResource("1")]\n'
			text += "position = %s\nq = %d\n" % [var_to_str(state.place), state.q]
	return text


func _patch(thing, renumbered):
	match _pick(PATCHES):
		"value":
			thing.after.q += 100
		"rename":
			thing.after.name = _word()
		"folder":
			thing.after.folder = _pick(FOLDERS)
		"place":
			thing.after.place.y += 77
		"renumber":
			if thing not in renumbered:
				renumbered.append(thing)
		"remove":
			thing.after = null


func _pass_names_round(renumbered):
	var names = renumbered.map(func(thing): return thing.after.name)
	for index in renumbered.size():
		renumbered[index].after.name = names[index - 1]


func _uid(index):
	return '"%s"' % ResourceUID.id_to_text(123456789000 + number * 10 + index)


func _word():
	return "n%x" % _random.randi()


func _pick(options):
	return options[_random.randi() % options.size()]
