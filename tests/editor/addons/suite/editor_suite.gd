@tool
extends "res://checks.gd"
## For tests that run in the real editor, and read what its docks and panels show.

const LEVEL = "res://level.tscn"
const PLAIN = "res://plain.tscn"
const CLASSES = ["", "Manager", "Tracker", "Hazard", "Pickup", "Indicator", "Door"]

var plugin


## A headless window is too small to click in.
func open_window():
	tree.root.size = Vector2i(1600, 1000)
	# `notify_mouse_entered()` does the same, but only since Godot 4.4.
	tree.root.notification(Node.NOTIFICATION_VP_MOUSE_ENTER)


func pause(time):
	var until_ms = Time.get_ticks_msec() + time * 1000
	while Time.get_ticks_msec() < until_ms:
		await tree.process_frame


func _add(parent, node, name):
	node.name = name
	parent.add_child(node)
	node.owner = parent
	return node


func _open(path):
	EditorInterface.open_scene_from_path(path)
	EditorInterface.set_main_screen_editor("2D")
	EditorInterface.get_selection().clear()
	await pause(1.0)


func _menu(label):
	var menu = _find("CheckpointsToolbar").get_child(0).get_popup()
	menu.index_pressed.emit(range(menu.item_count).map(menu.get_item_text).find(label))


func _set_up():
	_menu("Set Up This Level...")
	_find("CheckpointsSetUp").get_ok_button().pressed.emit()
	await pause(0.5)


func _play_from(place):
	EditorInterface.save_scene_as(PLAIN, false)
	await pause(0.5)
	_menu("Play From the Next Click")
	await _click(_on_screen(place))


func _reported(name):
	return FileAccess.open("user://" + name, FileAccess.READ).get_var()


func _history():
	var manager = plugin.get_undo_redo()
	return manager.get_history_undo_redo(manager.get_object_history_id(_node(".")))


func _canvas():
	return tree.root.find_children("*", "CanvasItemEditorViewport", true, false)[0]


func _on_screen(place):
	var view = EditorInterface.get_editor_viewport_2d().global_canvas_transform
	return _canvas().global_position + view * place


## Presses the mouse at one place on the screen, and lets go at the same or another.
func _click(from, to = from):
	for step in [[from, null], [from, true], [to, null], [to, false]]:
		var event = InputEventMouseMotion.new() if step[1] == null else InputEventMouseButton.new()
		event.position = step[0]
		if step[1] != null:
			event.button_index = MOUSE_BUTTON_LEFT
			event.pressed = step[1]
		tree.root.push_input(event)
		await pause(0.1)


func _table(name):
	return _find(name).find_children("*", "Tree", true, false)[0]


func _node(path):
	return EditorInterface.get_edited_scene_root().get_node(path)


func _find(name):
	return tree.root.find_child(name, true, false)


func _of_torches(property):
	return ["A", "B", "C"].map(func(name): return _node(name).get(property))


func _is_shown(node, property):
	var info = node.get_property_list().filter(func(entry): return entry.name == property)[0]
	return info.usage & PROPERTY_USAGE_EDITOR != 0


func _saved_text():
	EditorInterface.save_scene_as(LEVEL, false)
	await pause(0.3)
	return FileAccess.get_file_as_string(LEVEL)


func _soon(condition, what, limit = 5):
	var until_ms = Time.get_ticks_msec() + limit * 1000
	while not condition.call() and Time.get_ticks_msec() < until_ms:
		await tree.process_frame
	check(condition.call(), "it never happened that " + what)


## The tooltip of the warning sign beside a node in the Scene dock.
func _warning(name):
	var dock = tree.root.find_children("*", "SceneTreeDock", true, false)[0]
	var trees = dock.find_children("*", "Tree", true, false)
	var item = trees.filter(func(control): return control.is_visible_in_tree())[0].get_root()
	while item and item.get_text(0) != name:
		item = item.get_next_in_tree()
	if item == null:
		return "it is not in the dock"
	for index in item.get_button_count(0):
		if "configuration warning" in item.get_button_tooltip_text(0, index):
			return " ".join(
				item.get_button_tooltip_text(0, index).replace("\n", " ").split(" ", false)
			)
	return ""


func _rows():
	var table = _table("CheckpointsPlaytest")
	return table.get_root().get_children().map(func(row): return range(5).map(row.get_text))
