@tool
extends "res://addons/suite/editor_suite.gd"
## The inspector, the warnings, the panels and the dialogs.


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
		menu.index_pressed.emit(index + 2)
		eq(_of_torches("order"), expected[index], menu.get_item_text(index + 2))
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
	eq(row, ["2. B → 3. C", "2", "1", "Good"])
	await _soon(func(): return not EditorInterface.is_playing_scene(), "the run ends", 30)
	await pause(0.3)
	eq(
		[
			FileAccess.get_file_as_string(LEVEL),
			FileAccess.file_exists("res://.godot/checkpoints_play_from")
		],
		[before, false]
	)
	eq(DirAccess.dir_exists_absolute("user://checkpoints"), false)
	var table = _table("CheckpointsPlaytest")
	EditorInterface.get_selection().clear()
	table.get_root().get_first_child().select(0)
	table.item_activated.emit()
	eq(EditorInterface.get_selection().get_selected_nodes(), [_node("B")])
	var settings = EditorInterface.get_editor_settings()
	check("clears" in settings.get_project_metadata("checkpoints_playtests", LEVEL, ""), "not kept")
	_find("CheckpointsPlaytest").find_children("*", "Button", true, false)[0].pressed.emit()
	await _soon(func(): return _rows().is_empty(), "Clear empties it")


func test_a_doors_target_is_a_list_and_its_mistakes_are_warned_of():
	var other = Node2D.new()
	for name in ["West", "East"]:
		_add(other, CheckpointDoor.new(), name)
	other.get_node("East").door_id = &"out"
	var scene = PackedScene.new()
	scene.pack(other)
	other.free()
	ResourceSaver.save(scene, "res://other.tscn")
	var door = _add(_node("."), CheckpointDoor.new(), "Way")
	for row in [
		["target_scene", "res://nowhere.tscn", "does not exist"],
		["activation_action", &"sit", "not in the Input Map"],
		["target_scene", "res://other.tscn", "no shape"],
		["door_id", &"way", "has no CheckpointManager"],
		["target_door", &"East", 'has no door "East"'],
	]:
		door.set(row[0], row[1])
		await _soon(func(): return row[2] in _warning("Way"), row[2] + " appears")
	var info = door.get_property_list().filter(func(entry): return entry.name == "target_door")[0]
	eq(info.hint_string, "West,out")
	door.free()


func test_a_duplicated_torch_gets_the_next_order_and_its_own_id():
	var copy = _add(_node("."), _node("A").duplicate(), "Copy")
	await _soon(func(): return copy.order == 4, "it is renumbered")
	eq([copy.checkpoint_id, _node("A").checkpoint_id, _node("A").order], [&"Copy", &"first", 1])
	copy.free()


func test_misses_are_listed_and_can_be_tracked_or_ignored():
	await _open(PLAIN)
	_add(_node("."), CheckpointManager.new(), "Manager")
	await _play_from(Vector2(150, 100))
	var table = _table("CheckpointsRollback")
	await _soon(func(): return table.get_root().get_child_count() == 2, "the misses come", 60)
	near(_reported("started"), Vector2(150, 100), 2.0)
	var buttons = _find("CheckpointsRollback").find_children("*", "Button", true, false)
	for button in [buttons[1], buttons[0]]:
		table.get_root().get_first_child().select(0)
		button.pressed.emit()
	eq(_node("Ground").is_in_group("checkpoint_ignore"), true)
	eq(Array(ProjectSettings.get_setting("checkpoints/autoloads/tracked")), ["Pilot"])
	await _soon(func(): return not EditorInterface.is_playing_scene(), "the run ends", 30)
	while _history().undo():
		pass
	_node("Manager").free()
	await _open(LEVEL)


func test_an_edit_made_while_the_game_runs_outlives_a_respawn():
	await _open(PLAIN)
	await _set_up()
	_node(".").set_meta("play", "_respawn_after_an_edit")
	DirAccess.remove_absolute("user://started")
	await _play_from(Vector2(150, 100))
	EditorInterface.get_selection().add_node(_node("Ground"))
	await _soon(func(): return FileAccess.file_exists("user://started"), "the run starts", 60)
	# The editor must see the selected node for a frame before the edit, and for one after it.
	for _frame in 10:
		await tree.process_frame
	var history = plugin.get_undo_redo()
	history.create_action("Move")
	history.add_do_property(_node("Ground"), "position", Vector2(300, 260))
	history.commit_action()
	await pause(1.0)
	for _frame in 10:
		await tree.process_frame
	FileAccess.open("user://edited", FileAccess.WRITE).close()
	await _soon(func(): return not EditorInterface.is_playing_scene(), "the run ends", 30)
	eq(_reported("respawned"), Vector2(300, 260))
	await _open(LEVEL)


func test_the_saves_dialog_lists_and_deletes_a_slot():
	DirAccess.make_dir_recursive_absolute("user://checkpoints")
	DirAccess.copy_absolute("res://version_1.json", "user://checkpoints/one.json")
	_menu("Saves...")
	var table = _table("CheckpointsSaves")
	var row = table.get_root().get_first_child()
	eq([0, 2, 3].map(row.get_text), ["one", "Torch2", "pickup: 1, deaths: 1"])
	var question = _find("CheckpointsDeleteSave")
	for answer in [question.get_cancel_button(), question.get_ok_button()]:
		table.button_clicked.emit(row, 5, 1, MOUSE_BUTTON_LEFT)
		await _soon(func(): return question.visible, "it asks")
		check(FileAccess.file_exists("user://checkpoints/one.json"), "it went with no yes")
		answer.pressed.emit()
		await _soon(func(): return not question.visible, "the question closes")
	await _soon(func(): return not FileAccess.file_exists("user://checkpoints/one.json"), "it goes")
	_find("CheckpointsSaves").hide()
