extends RefCounted
## Does random things to the addon's nodes. It finds their classes, methods and properties in
## ClassDB, so a new member is covered without a change here.

## Nodes in this group are left alone, so that a test can count on them.
const SPARED = &"spared"
const SLOTS = ["monkey_a", "monkey_b"]
const NAMES = [&"", &"hit", &"fall", &"pickup", &"a", &"b", &"ui_accept", &"ü/:"]
const NUMBERS = [0.0, 0.05, 0.05, 0.1, 0.1, 0.3, 1.0, -1.0, NAN, INF]
const PATHS = [^"", ^".", ^"..", ^"../..", ^"/root", ^"/root/Score", ^"Score", ^"../Player", ^"No"]
const PROPERTIES = ["hp", "points", "health", "modulate:a", "position", "missing"]

var random = RandomNumberGenerator.new()
## The scene files that it may name.
var scenes = []
## Each member as {class, method} or {class, property}.
var members = []
## The names of the members that it has used.
var used = {}
## What it did, for a failure's message.
var history = []

var _tree: SceneTree = Engine.get_main_loop()
var _exports = []
var _deck = []


static func classes():
	var is_ours = func(name):
		return name.begins_with("Checkpoint") and ClassDB.is_parent_class(name, "Node")
	var found = Array(ClassDB.get_class_list()).filter(is_ours).filter(ClassDB.can_instantiate)
	found.sort()
	return found


static func title(member):
	return "%s.%s" % [member.owner, member.get("method", member.get("property")).name]


func _init():
	for owner in classes():
		var accessors = []
		for property in ClassDB.class_get_property_list(owner, true):
			if property.usage & PROPERTY_USAGE_STORAGE:
				members.append({"owner": owner, "property": property})
				accessors.append_array(["set_" + property.name, "get_" + property.name])
		for method in ClassDB.class_get_method_list(owner, true):
			if not method.name.begins_with("_") and method.name not in accessors:
				members.append({"owner": owner, "method": method})
	members.sort_custom(func(a, b): return title(a) < title(b))


func start(seed_number):
	random.seed = seed_number
	history.clear()
	_exports.clear()
	_deck.clear()


func pick(options):
	return null if options.is_empty() else options[random.randi() % options.size()]


func note(what):
	history.append(what)
	if OS.is_stdout_verbose():
		print("monkey: ", what)


## The nodes in play of this class, but for the spared ones.
func nodes(kind = "Node"):
	var found = _tree.root.find_children("*", kind, true, false)
	var runner = _tree.root.get_node("Runner")
	var is_fair = func(node):
		var ours = node == runner or runner.is_ancestor_of(node)
		return not (ours or node.is_in_group(SPARED) or node.get_parent().is_in_group(SPARED))
	return found.filter(is_fair)


## Uses the next member of a shuffled deck, on one of `targets` or else on any node that has it.
func use_member(targets = []):
	if _deck.is_empty():
		_deck = members.duplicate()
	var member = _deck.pop_at(random.randi() % _deck.size())
	var fitting = targets.filter(func(node): return is_instance_valid(node))
	fitting = fitting.filter(func(node): return node.is_class(member.owner))
	var target = pick(fitting if fitting else nodes(member.owner))
	if target == null:
		return
	used[title(member)] = true
	if member.has("property"):
		var value = _value(member.property)
		note("%s.%s = %s" % [target.name, member.property.name, _show(value)])
		target.get(member.property.name)
		target.set(member.property.name, value)
		return
	var arguments = member.method.args.map(_value)
	note("%s.%s(%s)" % [target.name, member.method.name, ", ".join(arguments.map(_show))])
	var result = target.callv(member.method.name, arguments)
	if member.method.name == "export_progress":
		_exports.append(result)


func _value(info):
	match info.type:
		TYPE_BOOL:
			return random.randf() < 0.5
		TYPE_INT:
			return pick([0, 0, 1, 1, 2, 3, -1, 9223372036854775807])
		TYPE_FLOAT:
			return pick(NUMBERS)
		TYPE_STRING, TYPE_STRING_NAME:
			return type_convert(_text(info.name), info.type)
		TYPE_OBJECT:
			return _object(info.class_name)
	var any = [null, 1, "text", [1.5], {"a": Vector2.ONE}, _tree.root]
	var options = {
		TYPE_NIL: any,
		TYPE_NODE_PATH: PATHS,
		TYPE_VECTOR2: [Vector2.ZERO, Vector2(200, 0), Vector2.INF],
		TYPE_DICTIONARY: [{}, {"a": pick(any)}, {3: 4}],
		TYPE_PACKED_STRING_ARRAY: [[], [pick(PROPERTIES), pick(PROPERTIES)]],
	}
	var value = pick(options.get(info.type, [null]))
	return value if info.type == TYPE_NIL else type_convert(value, info.type)


func _text(name):
	if "slot" in name:
		return pick(SLOTS + SLOTS + ["../out"])
	if "scene" in name:
		return pick(scenes + ["", "res://missing.tscn"])
	if name == "text":
		return pick(_exports + ["{"])
	if name == "id":
		return pick(["Torch1", "Torch2", "Torch3"] + NAMES.slice(0, 2))
	return pick(NAMES)


func _object(kind):
	if random.randf() < 0.25:
		return null
	if kind == &"PackedScene":
		return load("res://fixtures/box.tscn")
	return pick(nodes(kind)) if ClassDB.is_parent_class(kind, "Node") else null


func _show(value):
	return str(value.name) if value is Node else str(value).left(24).c_escape()
