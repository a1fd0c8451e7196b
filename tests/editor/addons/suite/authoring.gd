@tool
extends "res://addons/suite/editor_suite.gd"
## Set Up, Add Torch, and a tracker's picker.

const SECOND = "res://second.tscn"
const TRACKED = "checkpoints/autoloads/tracked"


func test_set_up_adds_what_it_found_and_is_undone_at_once():
	await _open(PLAIN)
	await _set_up()
	var manager = _node("CheckpointManager")
	eq([manager.player, manager.own_spawn_point], [_node("Player"), _node("SpawnPoint")])
	eq([manager.detect_deaths, manager.fall_limit_y], [true, 441.0])
	eq([_node("LevelTracker").scope, Array(ProjectSettings.get_setting(TRACKED))], [2, ["Pilot"]])
	_history().undo()
	eq([_node(".").get_child_count(), Array(ProjectSettings.get_setting(TRACKED))], [3, []])
	await _open(LEVEL)


func test_set_up_takes_the_body_that_reads_input_for_a_player_of_another_name():
	await _open(PLAIN)
	var hero = _node("Player")
	var script = GDScript.new()
	script.source_code = "extends CharacterBody2D\nvar steer = Input.get_axis"
	hero.name = "Knight"
	hero.set_script(script)
	await _set_up()
	eq(_node("CheckpointManager").player, hero)
	_history().undo()
	hero.name = "Player"
	hero.set_script(null)
	await _open(LEVEL)


func test_add_torch_stands_one_on_the_ground_and_the_fall_line_is_dragged():
	await _open(PLAIN)
	await _set_up()
	_find("CheckpointsToolbar").get_child(2).button_pressed = true
	for x in [100, 200]:
		await _click(_on_screen(Vector2(x, 100)))
	_find("CheckpointsToolbar").get_child(2).button_pressed = false
	near(_node("Torch2").position, Vector2(200, 184), 1.5)
	eq([_node("Torch2").order, _node("Torch2").scale], [2, Vector2(0.5, 0.5)])
	check(_node("Torch2").get_index() < _node("Player").get_index(), "it hides the player")
	eq(_node("Torch2/Light").visible, false)
	_node("CheckpointManager").fall_limit_y = 150
	await pause(0.5)
	var handle = Vector2(_canvas().global_position.x + 60, _on_screen(Vector2(0, 150)).y)
	await _click(handle, _on_screen(Vector2(0, 120)))
	near(_node("CheckpointManager").fall_limit_y, 120.0, 2.0)
	while _history().undo():
		pass
	await _open(LEVEL)


func test_set_up_writes_the_projects_answers_and_shows_them_again():
	await _open(PLAIN)
	_menu("Set Up This Level...")
	var dialog = _find("CheckpointsSetUp")
	var rows = _table("CheckpointsSetUp").get_root().get_children()
	eq(
		rows.map(func(row): return [row.get_text(0), row.get_range(1)]),
		[["Pilot", 0.0], ["Mixer", 2.0]]
	)
	dialog.find_children("*", "OptionButton", true, false)[0].select(1)
	_tick("Save at each checkpoint")
	rows[0].get_first_child().set_checked(1, true)
	dialog.get_ok_button().pressed.emit()
	await pause(0.5)
	var written = FileAccess.get_file_as_string("res://project.godot")
	for line in [
		"progress_scope=1", "persistence=1", 'kept_on_death=PackedStringArray("Pilot:score")'
	]:
		check(line in written, line + " was not written")
	_menu("Set Up This Level...")
	eq(dialog.find_children("*", "OptionButton", true, false)[0].selected, 1)
	eq(
		_table("CheckpointsSetUp").get_root().get_first_child().get_first_child().is_checked(1),
		true
	)
	dialog.hide()
	_history().undo()
	check("[checkpoints]" not in FileAccess.get_file_as_string("res://project.godot"), "it stays")
	await _open(LEVEL)


func test_set_up_does_the_other_levels_of_the_folder_and_undoes_them():
	var before = FileAccess.get_file_as_string(PLAIN)
	before = RegEx.create_from_string(' uid="[^"]*"').sub(before, "")
	FileAccess.open(SECOND, FileAccess.WRITE).store_string(before)
	await _open(PLAIN)
	_menu("Set Up This Level...")
	_tick("Set up the other levels of this folder too")
	_find("CheckpointsSetUp").get_ok_button().pressed.emit()
	await pause(0.5)
	var second = load(SECOND).instantiate()
	var manager = second.get_node("CheckpointManager")
	eq(
		[manager.player, manager.own_spawn_point],
		[second.get_node("Player"), second.get_node("SpawnPoint")]
	)
	eq([manager.fall_limit_y, second.get_node("LevelTracker").scope], [441.0, 2])
	second.free()
	_history().undo()
	eq(FileAccess.get_file_as_string(SECOND), before)
	DirAccess.remove_absolute(SECOND)
	await _open(LEVEL)


func test_set_up_offers_a_death_that_is_a_rest_and_suggests_what_that_refills():
	var source = "extends CharacterBody2D\nvar hp = 3\nvar maxHp = 3\nvar isDead = false\nvar q = 0\n"
	FileAccess.open("res://hero.gd", FileAccess.WRITE).store_string(source)
	var other = RegEx.create_from_string(' uid="[^"]*"').sub(
		FileAccess.get_file_as_string(PLAIN), ""
	)
	FileAccess.open(SECOND, FileAccess.WRITE).store_string(other)
	await _open(PLAIN)
	_node("Player").set_script(load("res://hero.gd"))
	_menu("Set Up This Level...")
	var dialog = _find("CheckpointsSetUp")
	var kind = dialog.find_children("*", "OptionButton", true, false)[0]
	var fields = dialog.find_children("*", "LineEdit", true, false)
	var refilled = fields.filter(func(field): return field.placeholder_text)[0]
	eq(refilled.is_visible_in_tree(), false)
	kind.select(2)
	kind.item_selected.emit(2)
	eq([refilled.is_visible_in_tree(), refilled.text], [true, "hp, isDead"])
	refilled.text += ",  q "
	_tick("Set up the other levels of this folder too")
	dialog.get_ok_button().pressed.emit()
	await pause(0.5)

	var second = load(SECOND).instantiate()
	for root in [_node("."), second]:
		var rest = root.get_node("RestTracker")
		eq([rest.target, Array(rest.properties)], [^"../Player", ["hp", "isDead", "q"]])
		eq([rest.restore_to, root.get_node("PlayerTracker").scope], [2, 2])
	second.free()
	var written = FileAccess.get_file_as_string("res://project.godot")
	check("death_rolls_back=false" in written and "progress_scope=1" in written, written)
	_menu("Set Up This Level...")
	eq(kind.selected, 2)
	dialog.hide()
	_history().undo()
	check("[checkpoints]" not in FileAccess.get_file_as_string("res://project.godot"), "it stays")
	_node("Player").set_script(null)
	for file in [SECOND, "res://hero.gd"]:
		DirAccess.remove_absolute(file)
	await _open(LEVEL)


func test_a_new_torch_goes_between_its_neighbours_and_stands_on_a_crate():
	await _open(PLAIN)
	await _set_up()
	var crate = _add(_node("."), RigidBody2D.new(), "Crate")
	crate.position = Vector2(200, 150)
	_add(crate, CollisionShape2D.new(), "Shape").shape = RectangleShape2D.new()
	_find("CheckpointsToolbar").get_child(2).button_pressed = true
	for x in [100, 300, 200]:
		await _click(_on_screen(Vector2(x, 100)))
	_find("CheckpointsToolbar").get_child(2).button_pressed = false
	var torches = ["Torch1", "Torch2", "Torch3"].map(_node)
	eq(
		torches.map(func(torch): return [torch.checkpoint_id, torch.order]),
		[[&"Torch1", 1], [&"Torch2", 3], [&"Torch3", 2]]
	)
	near(torches[2].position, Vector2(200, 124), 1.5)
	_history().undo()
	eq(torches[1].order, 2)
	while _history().undo():
		pass
	crate.free()
	await _open(LEVEL)


func test_a_trackers_properties_are_picked_from_a_list():
	var listed = _node("Door/Tracker").get_property_list()
	var info = listed.filter(func(entry): return entry.name == "properties")[0]
	var choices = info.hint_string.get_slice(":", 1).split(",")
	eq([info.hint, choices[0], "modulate" in choices], [PROPERTY_HINT_TYPE_STRING, "open", true])


func _tick(text):
	for box in _find("CheckpointsSetUp").find_children("*", "CheckBox", true, false):
		if box.text == text:
			box.button_pressed = true
