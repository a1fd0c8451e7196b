extends RefCounted
## The same work in typed GDScript, as a careful game would write it.

const PROPERTIES: Array[StringName] = [&"transform", &"visible", &"hp", &"charge"]
const FILE: String = "user://by_hand.json"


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
