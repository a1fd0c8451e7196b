extends RefCounted
## The same work in typed GDScript, as a careful game would write it.

const PROPERTIES: Array[StringName] = [&"transform", &"visible", &"hp", &"charge"]
const FILE: String = "user://by_hand.json"
## What Everything reads of each class.
const ENEMY_PROPERTIES: Dictionary = {
	"CanvasItem": [&"transform", &"visible", &"modulate", &"self_modulate", &"z_index"],
	"CollisionObject2D": [&"collision_layer", &"collision_mask"],
	"CharacterBody2D": [&"velocity", &"up_direction", &"hp", &"direction"],
	"CollisionShape2D": [&"disabled", &"one_way_collision"],
	"Sprite2D": [&"texture", &"hframes", &"vframes", &"frame", &"flip_h", &"flip_v"],
	"Area2D": [&"monitoring", &"monitorable"],
	"Timer": [&"time_left", &"wait_time", &"paused"],
	"AnimationPlayer": [&"assigned_animation", &"speed_scale", &"active"],
}


## The tightest loop that reads listed properties: no names, no allocation.
static func capture(nodes: Array[Node], into: Array) -> void:
	var at: int = 0
	for node: Node in nodes:
		for property: StringName in PROPERTIES:
			into[at] = node.get(property)
			at += 1


static func save(nodes: Array[Node]) -> void:
	var states: Dictionary = {}
	for node: Node2D in nodes:
		var at: Transform2D = node.transform
		states[node.name] = {
			"transform": [at.x.x, at.x.y, at.y.x, at.y.y, at.origin.x, at.origin.y],
			"visible": node.visible,
			"hp": node.get(&"hp"),
			"charge": node.get(&"charge"),
		}
	FileAccess.open(FILE, FileAccess.WRITE).store_string(JSON.stringify(states, "", false))


static func restore(nodes: Array[Node]) -> void:
	var states: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(FILE))
	for node: Node2D in nodes:
		var state: Dictionary = states[node.name]
		var at: Array = state["transform"]
		node.transform = Transform2D(
			Vector2(at[0], at[1]), Vector2(at[2], at[3]), Vector2(at[4], at[5])
		)
		node.visible = state["visible"]
		node.set(&"hp", int(state["hp"]))
		node.set(&"charge", state["charge"])


## Reads what `SCOPE_EVERYTHING` does of each enemy's seven nodes.
static func capture_enemies(nodes: Array[Node], properties: Array[Array]) -> Array:
	var values: Array = []
	for index: int in nodes.size():
		var node: Node = nodes[index]
		values.append(node.process_mode)
		values.append(node.is_processing())
		values.append(node.get_groups())
		for property: StringName in properties[index]:
			values.append(node.get(property))
	return values


static func properties_of(node: Node) -> Array:
	var found: Array = []
	for kind: String in ENEMY_PROPERTIES:
		if node.is_class(kind):
			found.append_array(ENEMY_PROPERTIES[kind])
	return found
