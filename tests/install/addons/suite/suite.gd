@tool
extends "res://addons/suite/editor_suite.gd"
## This script is parsed before the addon is there, so it names the addon's classes only in strings.

const FILTER = "rendering/textures/canvas_textures/default_texture_filter"

## The zip to install, or the folder of the project that the addon is in.
var path


func test_the_editors_installer_puts_the_zip_into_addons():
	# What the AssetLib tab's Import button does once a file is chosen.
	var library = tree.root.find_children("*", "EditorAssetLibrary", true, false)[0]
	library.find_children("*", "EditorFileDialog", false, false)[0].file_selected.emit(path)
	var installer = library.find_children("*", "EditorAssetInstaller", false, false)[0]

	# For an asset that it has downloaded, the editor ticks Ignore Asset Root wherever it can.
	var boxes = installer.find_children("*", "CheckBox", true, false)
	eq(boxes.size(), 1, "check boxes in the installer:")
	if not boxes[0].disabled:
		boxes[0].button_pressed = true
	installer.get_ok_button().pressed.emit()

	var zip = ZIPReader.new()
	zip.open(path)
	for file in zip.get_files():
		check(FileAccess.file_exists("res://" + file), file + " is not where unzipping puts it")
	check(FileAccess.file_exists("res://addons/checkpoints/checkpoint.tscn"), "there is no torch")


func test_the_classes_have_their_icons():
	await _open(LEVEL)
	for suffix in CLASSES:
		_add(_node("."), ClassDB.instantiate("Checkpoint" + suffix), "Checkpoint" + suffix)
	await pause(0.5)
	var dock = tree.root.find_children("*", "SceneTreeDock", true, false)[0]
	var trees = dock.find_children("*", "Tree", true, false)
	var rows = trees.filter(func(control): return control.is_visible_in_tree())[0].get_root()
	eq(rows.get_child_count(), CLASSES.size())
	for row in rows.get_children():
		var icon = "icons/%s.svg" % row.get_text(0).to_snake_case()
		eq(row.get_icon(0).resource_path, _in_addon(icon))


func test_add_torch_adds_a_whole_torch():
	for kind in [
		[0, "checkpoint_pixel.tscn", "torch_pixel.svg"], [1, "checkpoint.tscn", "torch.svg"]
	]:
		ProjectSettings.set_setting(FILTER, kind[0])
		await _add_torch()
		var torch = _node(".").get_child(-1)
		eq(torch.scene_file_path, _in_addon(kind[1]))
		var frame = torch.get_node("Torch").sprite_frames.get_frame_texture(&"lit", 0)
		eq(frame.atlas.resource_path, _in_addon("torch/" + kind[2]))
		eq(torch.get_node("Sound").stream.resource_path, _in_addon("torch/ignite.wav"))
	# The editor would not close with unsaved changes. Headless, it cannot make a preview.
	EditorInterface.save_scene_as(LEVEL, false)


func test_a_torch_that_lacks_a_file_gets_one_message():
	var count = _node(".").get_child_count()
	for file in ["checkpoint.tscn", "torch/ignite.wav"]:
		var files = [_in_addon(file), _in_addon(file + ".import")].filter(FileAccess.file_exists)
		for each in files:
			DirAccess.rename_absolute(each, each + ".away")
		expect("no torch was added, because %s is missing" % _in_addon(file))
		await _add_torch()
		for each in files:
			DirAccess.rename_absolute(each + ".away", each)
	eq(_node(".").get_child_count(), count)


func _in_addon(file):
	return "res://".path_join(path).path_join(file)


func _add_torch():
	var buttons = _find("CheckpointsToolbar").find_children("*", "Button", false, false)
	var button = buttons.filter(func(each): return "Torch" in each.text)[0]
	button.button_pressed = true
	await _click(_on_screen(Vector2(100, 100)))
	button.button_pressed = false
