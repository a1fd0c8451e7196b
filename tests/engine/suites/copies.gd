extends "res://support/work_suite.gd"
## Manual saves, and what a slot menu needs.


func clean_up():
	await super()
	ProjectSettings.set_setting("checkpoints/saves/folder", FOLDER)


func test_a_copy_is_of_this_moment_and_leaves_the_checkpoint_and_the_autosave(in_rooms):
	await _begin({"progress_scope": in_rooms})
	await light()
	m.flush_save()
	var autosave = read(file())
	await visit(inside("Gem0"))
	Score.points = 5
	p.position = Vector2(77, -40)
	eq(m.save_copy("quick"), OK)
	var copy = read(FOLDER + "/quick.json")
	eq([read(file()), counts(), m.get_active_checkpoint()], [autosave, [0, 1], torch(1)])
	await die()
	eq([p.position.x, has("Gem0"), Score.points], [200.0, true, 0])

	await go("East")
	eq(CheckpointManager.load_copy("quick"), OK)
	await ticks(8)
	for _time in 2:
		eq([room_number(), p.position, has("Gem0")], [0, Vector2(77, -40), false])
		eq([counts(), Score.points], [[1, 0], 5])
		await die()
	await light(2)
	m.flush_save()
	var saves = CheckpointManager.list_saves().filter(func(save): return save.slot == slot)
	eq([saves[0].checkpoint, read(FOLDER + "/quick.json")], ["Torch2", copy])


func test_a_spawn_that_a_copy_does_not_have_still_returns_with_the_checkpoint():
	await _begin()
	var box = thing(inside("Things"), "box", "Box")
	box.set_meta("kept", true)
	await light()
	box.free()
	await ticks(2)
	eq(m.save_copy("quick"), OK)
	await die()
	check(has("Things/Box"), "the box is gone")


func test_work_that_a_copy_catches_half_done_counts_in_it():
	await start(FLAG, "A", {"persistence": 1})
	inside("A").go()
	await ticks(5)
	eq(m.save_copy("quick"), OK)
	await ticks(70)
	CheckpointManager.load_copy("quick")
	await ticks(8)
	eq([inside("A").v, inside("A").w], [false, 1])


func test_a_game_with_no_autosave_has_manual_saves():
	await _begin({"persistence": 0})
	await visit(inside("Gem0"))
	await go("East")
	eq([m.save_copy("quick"), CheckpointManager.has_save(slot)], [OK, false])
	await relaunch("loads_the_copy")


func test_no_copy_is_made_at_a_bad_moment_or_in_the_slot_in_play():
	await _begin()
	expect("this slot is being played")
	expect("is not a plain file name")
	eq([m.save_copy(slot), m.save_copy("../x")], [ERR_INVALID_PARAMETER, ERR_INVALID_PARAMETER])
	m.hold_checkpoints()
	eq(m.save_copy("quick"), ERR_BUSY)
	m.release_checkpoints()
	m.kill()
	eq(m.save_copy("quick"), ERR_BUSY)
	m.debug_mode = true
	eq([m.save_copy("quick"), CheckpointManager.has_save("quick")], [ERR_SKIP, false])
	expect("quick.json: there is no such save")
	eq(CheckpointManager.load_copy("quick"), ERR_DOES_NOT_EXIST)


func test_a_save_is_copied_to_another_slot():
	await _begin()
	await light(2)
	eq(CheckpointManager.copy_save(slot, "other"), OK)
	expect("this slot is being played")
	expect("none.json: there is no such save")
	eq(CheckpointManager.copy_save("other", slot), ERR_INVALID_PARAMETER)
	eq(CheckpointManager.copy_save("none", "other"), ERR_DOES_NOT_EXIST)
	m.restart_level()
	await ticks(8)
	await open(TITLE)
	eq(CheckpointManager.copy_save("other", slot), OK)
	await open(rooms[0])
	eq(p.position.x, 400.0)


func test_a_file_that_cannot_be_loaded_is_told_apart_and_outlives_a_new_game():
	var cases = [
		['"version": 3', '"version": 9', CheckpointManager.SAVE_NEWER, "newer-1"],
		['"saved_at":', '"saved_at" ', CheckpointManager.SAVE_DAMAGED, "damaged-1"],
	]
	for case in cases:
		await _begin()
		await open(TITLE)
		eq(CheckpointManager.get_save_status(slot), CheckpointManager.SAVE_OK)
		var text = read(file()).get_string_from_utf8().replace(case[0], case[1])
		write(file(), text)
		write(file("json.bak"), text)
		eq(
			[CheckpointManager.get_save_status(slot), CheckpointManager.has_save(slot)],
			[case[2], false]
		)
		var folder = ProjectSettings.globalize_path(FOLDER)
		var separator = "\\" if OS.get_name() == "Windows" else "/"
		expect("Could not continue: " + folder + separator + file().get_file())
		eq(CheckpointManager.continue_game(slot), ERR_DOES_NOT_EXIST)
		expect("it was kept as")
		eq(CheckpointManager.new_game(rooms[0], slot), OK)
		await ticks(8)
		eq(read(file(case[3])).get_string_from_utf8(), text)
	eq(CheckpointManager.get_save_status("none"), CheckpointManager.SAVE_NONE)


func test_autosaves_stay_in_their_slot_after_a_save_to_another():
	await _begin()
	m.save_slot = "manual"
	m.flush_save()
	m.save_slot = slot
	await go("East")
	await light()
	eq(["manual", slot].map(CheckpointManager.get_saved_level), [rooms[0], rooms[1]])


func test_what_is_never_set_back_is_saved_before_a_new_game_in_another_slot():
	await _begin(
		{"save_slot": "default"}, func(root, _index): root.get_node("Tracker").restore_to = 3
	)
	Score.points = 4
	CheckpointManager.new_game(rooms[0], "other")
	await ticks(8)
	eq(CheckpointManager.open_save(slot).get_value("Score", "points"), 4)


func test_the_folder_is_a_setting():
	ProjectSettings.set_setting("checkpoints/saves/folder", FOLDER + "/deep/er")
	await _begin()
	m.flush_save()
	eq(
		[DirAccess.get_files_at(FOLDER + "/deep/er")[0], FileAccess.file_exists(file())],
		[slot + ".json", false]
	)
	await open(TITLE)
	ProjectSettings.set_setting("checkpoints/saves/folder", "res://saves")
	expect("Name a folder under user://")
	eq(CheckpointManager.has_save(slot), false)


func test_nothing_is_stored_twice():
	await _begin()
	Score.points = 777111
	await light()
	m.flush_save()
	eq(read(file()).get_string_from_utf8().count("777111"), 1)


func loads_the_copy():
	eq(CheckpointManager.load_copy("quick"), OK)
	await ticks(8)
	eq([room_number(), counts()], [1, [1, 0]])
	await go("West")
	eq(has("Gem0"), false)


func _begin(settings = {}, change = func(_root, _index): pass):
	_files += 1
	build_game("copies_%d" % _files, settings.merged({"respawn_delay": 0.1}), change)
	await enter()
