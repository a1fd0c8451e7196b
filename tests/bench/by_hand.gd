extends RefCounted
## The same work in typed GDScript, as a careful game would write it.

const PROPERTIES: Array[StringName] = [&"transform", &"visible", &"hp", &"charge"]
const FILE: String = "user://by_hand.json"
const ITEM: Array = [&"transform", &"visible", &"modulate", &"self_modulate", &"z_index"]
const BODY: Array = ITEM + [&"collision_layer", &"collision_mask"]
const ENEMY_PROPERTIES: Dictionary = {
	"CharacterBody2D": BODY + [&"velocity", &"up_direction", &"hp", &"direction"],
	"CollisionShape2D": ITEM + [&"disabled", &"one_way_collision"],
	"Sprite2D": ITEM + [&"texture", &"frame", &"flip_h", &"flip_v"],
	"Area2D": BODY + [&"monitoring", &"monitorable"],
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
static func capture_enemies(enemies: Array[Node]) -> Array:
	var values: Array = []
	for enemy: Node in enemies:
		for node: Node in [enemy] + enemy.find_children("*", "", true, false):
			values.append([node.process_mode, node.is_processing(), node.get_groups()])
			for property: StringName in ENEMY_PROPERTIES[node.get_class()]:
				values.append(node.get(property))
	return values
