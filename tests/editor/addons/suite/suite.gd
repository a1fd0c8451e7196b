@tool
extends "res://checks.gd"
## Runs in the real editor, and reads what its docks and panels show.

const LEVEL = "res://level.tscn"
const CLASSES = ["", "Manager", "Tracker", "Hazard", "Pickup", "Indicator"]

var plugin


func pause(time):
	var until_ms = Time.get_ticks_msec() + time * 1000
	while Time.get_ticks_msec() < until_ms:
		await tree.process_frame


func test_opening_and_saving_changes_nothing_and_runs_no_game_logic():
	var before = await _saved_text()
	_node("Player").position = _node("B").position
	await pause(1.0)
	_node("Player").position = Vector2.ZERO
	eq(
		[_node("B").activated, _node("Manager").get_state(), _node("B").activate()],
		[false, 0, false]
	)
	EditorInterface.reload_scene_from_path(LEVEL)
	await pause(0.5)
	eq(await _saved_text(), before)
	eq(_node(".").get_child_count(true), _node(".").get_child_count())
	eq(DirAccess.dir_exists_absolute("user://checkpoints"), false)


func test_ticking_activated_previews_the_flame_and_saves_only_the_tick():
	var before = await _saved_text()
	for name in ["A", "B"]:
		_node(name).activated = true
	var ticked = await _saved_text()
	eq(ticked.replace("activated = true\n", ""), before)
	eq(
		[_node("B/Torch").animation, _node("B/Light").enabled, _node("A/Light").enabled],
		[&"lit", true, true]
	)
	for name in ["A", "B"]:
		_node(name).activated = false
	eq([_node("B/Torch").animation, _node("A/Flag").modulate], [&"unlit", Color.WHITE])
	eq(await _saved_text(), before)


func test_each_warning_appears_and_clears():
	var cases = [
		["C/Shape", "shape", null, "C", "no shape"],
		["Spikes/Shape", "shape", null, "Spikes", "no shape"],
		["Coin/Shape", "shape", null, "Coin", "no shape"],
		["Player", "name", "Hero", "Manager", "No player found"],
		["Manager", "save_slot", "a/b", "Manager", "not a plain file name"],
		["C", "order", 2, "B", '"C" has order 2 too'],
		["C", "checkpoint_id", &"first", "C", 'has the id "first" too'],
		["C", "position", Vector2(0, 1001), "C", "below the fall line"],
		["Wall", "position", Vector2(600, 50), "C", 'inside the wall "Wall"'],
		["C", "spawn_point", _node("Spikes"), "C", 'inside the hazard "Spikes"'],
		["B/Torch", "sprite_frames", SpriteFrames.new(), "B", 'no animation "unlit" or "lit"'],
		["Door/Tracker", "properties", ["opne"], "Tracker", '"opne" does not exist'],
		["Door/Tracker", "target", ^"../Gone", "Tracker", "does not exist"],
		["Door/Tracker", "pickup_kind", &"coin", "Tracker", "needs an Area2D"],
		["A", "exit", _node("C"), "A", 'lands on the checkpoint "C"'],
	]
	for name in [
		"Manager", "A", "B", "C", "Spikes", "Coin", "Tracker", "ScoreTracker", "Indicator"
	]:
		eq(_warning(name), "", name)
	for row in cases:
		var changed = _node(row[0])
		var old = changed.get(row[1])
		changed.set(row[1], row[2])
		await _soon(func(): return row[4] in _warning(row[3]), row[4] + " appears")
		changed.set(row[1], old)
		await _soon(func(): return _warning(row[3]) == "", row[4] + " clears")


func test_numbering_in_each_direction_and_its_undo():
	var menu = _find("CheckpointsToolbar").get_child(0).get_popup()
	var manager = plugin.get_undo_redo()
	var history = manager.get_history_undo_redo(manager.get_object_history_id(_node(".")))
	var expected = [[1, 2, 3], [3, 2, 1], [2, 3, 1], [2, 1, 3], [2, 1, 3]]
	for index in expected.size():
		menu.index_pressed.emit(index)
		eq(_of_torches("order"), expected[index], menu.get_item_text(index))
		eq(_of_torches("checkpoint_id"), [&"first", &"B", &"C"])
		history.undo()
		eq([_of_torches("order"), _of_torches("checkpoint_id")], [[1, 2, 3], [&"first", &"", &""]])


func test_options_are_hidden_while_they_do_not_apply():
	for row in [
		["Manager", "fall_limit_y", "fall_limit_enabled", false],
		["Manager", "save_slot", "persistence", 0],
		["A", "spawn_point", "exit", _node("Door")]
	]:
		var edited = _node(row[0])
		var old = edited.get(row[2])
		eq(_is_shown(edited, row[1]), true, row[1])
		edited.set(row[2], row[3])
		eq(_is_shown(edited, row[1]), false, row[1])
		edited.set(row[2], old)


func test_every_member_has_f1_help():
	for suffix in CLASSES:
		var type = "Checkpoint" + suffix
		EditorInterface.get_script_editor().goto_help("class_name:" + type)
		await pause(0.5)
		var page = EditorInterface.get_script_editor().find_children(
			type, "EditorHelp", true, false
		)
		var text = page[0].find_children("*", "RichTextLabel", true, false)[0].get_parsed_text()
		for member in ClassDB.class_get_signal_list(type, true):
			check(member.name in text, "%s's help lacks %s" % [type, member.name])
		check("Property Descriptions" in text, type + " has no help")
		check(
			"currently no description" not in text,
			text.get_slice("currently no description", 0).right(120)
		)
	EditorInterface.set_main_screen_editor("2D")


func test_play_from_here_starts_there_and_reaches_the_playtest_view():
	var before = await _saved_text()
	var play = _find("CheckpointsToolbar").get_child(1)
	EditorInterface.get_selection().clear()
	EditorInterface.get_selection().add_node(_node("B"))
	await _soon(play.is_visible_in_tree, "the button shows")
	play.pressed.emit()
	await _soon(func(): return _rows().size() == 1 and _rows()[0][1] == "2", "the run reports", 90)
	var row = _rows()[0]
	near(row.pop_at(3).to_float(), 41.0, 0.2)
	eq(row, ["B → C", "2", "1", "Good"])
	await _soon(func(): return not EditorInterface.is_playing_scene(), "the run ends", 30)
	eq(
		[FileAccess.get_file_as_string(LEVEL), OS.has_environment("CHECKPOINTS_PLAY_FROM")],
		[before, false]
	)
	eq(DirAccess.dir_exists_absolute("user://checkpoints"), false)
	_find("CheckpointsPlaytest").find_children("*", "Button", true, false)[0].pressed.emit()
	await _soon(func(): return _rows().is_empty(), "Clear empties it")


func _node(path):
	return EditorInterface.get_edited_scene_root().get_node(path)


func _find(name):
	return tree.root.find_child(name, true, false)


func _of_torches(property):
	return ["A", "B", "C"].map(func(name): return _node(name).get(property))


func _is_shown(node, property):
	var info = node.get_property_list().filter(func(it): return it.name == property)[0]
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
	var item = trees.filter(func(it): return it.is_visible_in_tree())[0].get_root()
	while item.get_text(0) != name:
		item = item.get_next_in_tree()
	for index in item.get_button_count(0):
		if "configuration warning" in item.get_button_tooltip_text(0, index):
			return " ".join(
				item.get_button_tooltip_text(0, index).replace("\n", " ").split(" ", false)
			)
	return ""


func _rows():
	var table = _find("CheckpointsPlaytest").find_children("*", "Tree", true, false)[0]
	return table.get_root().get_children().map(func(row): return range(5).map(row.get_text))
