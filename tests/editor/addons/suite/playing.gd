@tool
extends "res://addons/suite/editor_suite.gd"
## Runs that the editor starts: Play From Here, the panels that they fill, and live edits.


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
