@tool
extends "res://addons/suite/editor_suite.gd"
## What the inspector and the help show, and that showing it changes no scene.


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
