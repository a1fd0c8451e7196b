extends "res://support/world_suite.gd"
## Seeded: one thing that a script can reach is changed after a checkpoint. It returns, or is named.

const ACTOR = """extends Node2D
signal s
static var x = 0
var y = [0]
var z = func(): y.size()
func a(): pass
"""
const CLASSES = [
	"Sprite2D",
	"Area2D",
	"StaticBody2D",
	"Line2D",
	"Polygon2D",
	"PointLight2D",
	"RayCast2D",
	"Timer",
	"Label",
	"ProgressBar",
	"Marker2D",
	"Node3D",
	"Path2D",
	"Parallax2D",
]
## A change of these is no change of state, or sets the engine going.
const LEFT_OUT = [
	"process_mode",
	"process_thread_group",
	"top_level",
	"autostart",
	"unique_name_in_owner",
	"layout_mode",
	"anchors_preset",
	"autoscroll",
	"clip_children",
	"frame",
]

var _random = RandomNumberGenerator.new()


func test_one_property_of_any_node():
	await _start({}, DEBUG, _furnish)
	await reach(1)
	var returned = 0
	for number in 150:
		_random.seed = number
		var holder = inside("All2").get_child(_random.randi() % CLASSES.size())
		var names = _changeable(holder)
		var name = names[_random.randi() % names.size()]
		var title = "seed %d, %s" % [number, name]
		returned += int(await _returns_or_is_named(holder, holder, name, title))
	check(returned > 20 and returned < 150, "%d returned, so one outcome is untried" % returned)


func test_one_thing_that_no_property_of_a_node_holds():
	await _start({"One": ACTOR}, DEBUG, _furnish)
	await reach(1)
	var one = inside("One")
	for row in [
		[inside("All2/Area2D/Shape"), "shape", "size"],
		[inside("All2/Area2D/Shape"), "shape", "custom_solver_bias"],
		[inside("All2/Sprite2D"), "material", "blend_mode"],
		[inside("All2/Label"), "label_settings", "font_size"],
		[inside("All2/StaticBody2D"), "physics_material_override", "bounce"],
	]:
		await _returns_or_is_named(row[0], row[0].get(row[1]), row[2], row[2])
	for name in ["limit_left", "zoom"]:
		check(await _returns_or_is_named(inside("Eye"), inside("Eye"), name, name), name)
	check(await _returns_or_is_named(one, one, "x", "a static"), "the static")
	one.s.connect(one.a)
	one.s.connect(one.z)
	one.add_to_group("g")
	one.y.append(1)
	await die()
	eq([one.s.is_connected(one.a), one.is_in_group("g"), one.y], [false, false, [0]])
	eq(missed(), ["One:connections"])


func _furnish(root):
	var all = put(root, Node2D.new(), "All2", {"position": Vector2(0, 2000)})
	for type in CLASSES:
		# The templates that are built from source have no 3D.
		put(all, ClassDB.instantiate(type if ClassDB.class_exists(type) else "Node2D"), type)
	shaped(all.get_node("Area2D"))
	all.get_node("Sprite2D").material = CanvasItemMaterial.new()
	all.get_node("Label").label_settings = LabelSettings.new()
	all.get_node("StaticBody2D").physics_material_override = PhysicsMaterial.new()
	put(root, Camera2D.new(), "Eye", {"process_callback": 0})


func _changeable(holder):
	var names = []
	for info in holder.get_property_list():
		var is_plain = info.type in [TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_VECTOR2, TYPE_COLOR]
		var is_layout = info.name.begins_with("offset_") or info.name.begins_with("anchor_")
		if (
			is_plain
			and info.usage & PROPERTY_USAGE_STORAGE
			and not is_layout
			and info.name not in LEFT_OUT
		):
			names.append(info.name)
	return names


## Tells whether it has returned.
func _returns_or_is_named(owner, holder, name, title):
	var old = holder.get(name)
	match typeof(old):
		TYPE_BOOL:
			holder.set(name, not old)
		TYPE_INT:
			holder.set(name, 0 if old == 1 else 1 if old == 0 else old - 1)
		TYPE_FLOAT:
			holder.set(name, old + 0.25)
		TYPE_VECTOR2:
			holder.set(name, old + Vector2.ONE)
		TYPE_COLOR:
			holder.set(name, old.inverted())
	m.respawn_player()
	await ticks(3)
	var has_returned = holder.get(name) == old
	var is_named = missed().any(
		func(miss): return miss.begins_with("%s:" % room().get_path_to(owner))
	)
	check(has_returned != is_named, "%s of %s: %s" % [title, owner.name, missed()])
	holder.set(name, old)
	return has_returned
