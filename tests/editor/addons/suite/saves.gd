@tool
extends "res://addons/suite/editor_suite.gd"
## The Saves dialog.

const PLAY_BUTTON = 2
const SAVE = "user://checkpoints/kept.json"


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


func test_the_saves_dialog_plays_from_a_save_and_leaves_it_as_it_is():
	await _plan_run("_save_at_b")
	EditorInterface.play_custom_scene(LEVEL)
	await _run_ends()
	# The level's own slot is left empty, so only the dialog's request can lead to this save.
	eq(DirAccess.rename_absolute("user://checkpoints/default.json", SAVE), OK)
	DirAccess.remove_absolute("user://checkpoints/default.json.bak")
	var saved = FileAccess.get_file_as_string(SAVE)
	var files = DirAccess.get_files_at("user://checkpoints")

	await _plan_run("_report_then_reach_c")
	_menu("Saves...")
	var table = _table("CheckpointsSaves")
	var row = table.get_root().get_first_child()
	eq([0, 1, 2].map(row.get_text), ["kept", "level.tscn", "B"])
	eq(row.get_button_id(5, row.get_button_count(5) - 1), PLAY_BUTTON)
	table.button_clicked.emit(row, 5, PLAY_BUTTON, MOUSE_BUTTON_LEFT)
	await _run_ends()

	var start = _reported("resumed")
	eq([start.checkpoint, start.is_open, start.score, start.is_debug], ["B", true, 7, true])
	near(start.position, _node("B").position, 40.0)
	eq(_reported("reached"), "C")
	eq(FileAccess.get_file_as_string(SAVE), saved)
	eq(DirAccess.get_files_at("user://checkpoints"), files)
	eq(FileAccess.file_exists("res://.godot/checkpoints_play_from"), false)

	_find("CheckpointsSaves").hide()
	DirAccess.remove_absolute(SAVE)
	await _plan_run(null)


## Names the method of pilot.gd that plays the level's next run.
func _plan_run(method):
	_node(".").set_meta("play", method)
	await _saved_text()


func _run_ends():
	await _soon(EditorInterface.is_playing_scene, "the run starts")
	await _soon(func(): return not EditorInterface.is_playing_scene(), "the run ends", 60)
	await pause(0.3)
