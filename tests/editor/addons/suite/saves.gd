@tool
extends "res://addons/suite/editor_suite.gd"
## The Saves dialog.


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
