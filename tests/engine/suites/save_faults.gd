extends "res://support/save_suite.gd"

const LIMIT = 64 << 20


func test_a_kill_at_any_moment_leaves_a_whole_save():
	if lacks("processes"):
		return
	var path = saved_level("s4")
	var random = RandomNumberGenerator.new()
	random.seed = 4
	# A template that was built without optimisation takes seconds to start.
	for _kill in 25 if OS.has_feature("template") else 200:
		var child = OS.execute_with_pipe(
			OS.get_executable_path(), launch_line("saves_in_a_loop", [path])
		)
		var confirmed = _next_confirmation(child.stdio)
		OS.delay_usec(random.randi_range(0, 12000))
		OS.kill(child.pid)
		var later = _next_confirmation(child.stdio)
		while later > 0:
			confirmed = later
			later = _next_confirmation(child.stdio)
		await open(path)
		check(
			confirmed > 0 and m.get_banked() >= confirmed, "%d < %d" % [m.get_banked(), confirmed]
		)
		eq(
			[Score.points, m.get_flag("round"), count("load_failed")],
			[m.get_banked(), m.get_banked(), 0]
		)
		m.flush_save()
		await open(TITLE)
	eq(DirAccess.get_directories_at(FOLDER), PackedStringArray(), "litter:")


func test_an_unwritable_folder_is_signalled_and_play_goes_on():
	var path = saved_level("s5")
	await play_to_torch_2(path)
	await open(path)
	m.flush_save()
	# Permissions do not stop root, but a file in the place of the scratch folder stops anyone.
	write(file("tmp"), "")
	expect("Could not save")
	torch(3).activate()
	await written(func(): return count("save_failed") > 0)
	check("s5.json" in heard("save_failed")[0][0], "it names no file")
	eq(m.flush_save(), ERR_FILE_CANT_WRITE)
	await die()
	eq(p.position.x, 600.0)
	DirAccess.remove_absolute(file("tmp"))
	await relaunch("starts_at", [path, "2"])
	eq(m.flush_save(), OK)
	await relaunch("starts_at", [path, "3"])


func test_a_write_past_the_file_size_limit_leaves_the_old_save():
	if lacks("shell"):
		return
	var path = saved_level("s5")
	await play_to_torch_2(path)
	_relaunch_limited("trap '' XFSZ; ulimit -f 200", "fails_to_write_a_huge_flag", [path])
	await relaunch("starts_at", [path, "2"])


func test_a_damaged_file_is_set_aside_and_the_backup_is_used():
	var zeros = PackedByteArray()
	zeros.resize(4096)
	var damages = [
		["empty", PackedByteArray()],
		["zeros", zeros],
		["cut off", '{"version": 1, "saved_at": 17'.to_utf8_buffer()],
		["not a valid save", '{"volume": 0.5}'.to_utf8_buffer()],
		["not UTF-8", PackedByteArray([0x89, 0x50, 0x4E, 0x47, 0xFF])],
	]
	var path = saved_level("s6")
	for index in damages.size():
		CheckpointManager.delete_save(slot)
		await play_to_torch_2(path)
		write(file(), damages[index][1])
		eq(CheckpointManager.list_saves()[0].checkpoint, "Torch1")
		await relaunch("starts_at", [path, "1", damages[index][0]])
		eq(read(file("damaged-%d" % (index + 1))), damages[index][1])


func test_a_newer_version_is_refused_and_left_untouched():
	var path = saved_level("s7")
	var newer = '{"version": 4, "worlds": []}'
	write(file(), newer)
	await relaunch("plays_without_saving", [path])
	eq([read(file()).get_string_from_utf8(), DirAccess.get_files_at(FOLDER).size()], [newer, 1])


func test_a_save_cannot_name_a_script_or_an_outside_scene():
	var path = saved_level("s9")
	var edits = [
		['"open":', '"script":', "names a script"],
		[
			'{"id":"Things/Door"',
			'{"id":"x","parent":"Things","scene":"user://x.tscn"',
			"inside res://"
		],
		[
			'{"id":"Things/Door"',
			'{"id":"x","parent":"Things","scene":"res://checks.gd"',
			"inside res://"
		],
		['"scene": "res://', '"scene": "res://../', "inside res://"],
	]
	for edit in edits:
		CheckpointManager.delete_save(slot)
		await play_to_torch_2(path)
		_edit(edit[0], edit[1])
		await relaunch("starts_at", [path, "1", edit[2]])


func test_an_untracked_property_is_refused():
	var path = saved_level("s9")
	await play_to_torch_2(path)
	_edit('"hp":3', '"hp":3,"qb":true')
	await relaunch("leaves_the_untracked_property", [path])


func test_a_save_cannot_run_a_script_or_put_an_object_into_an_int():
	var script = code("static func _static_init():\n\tEngine.set_meta('ran', true)\n").resource_path
	var typed = code("extends Node2D\nvar hp := 3\n")
	var path = saved_level("reach", func(root): root.get_node("Things/Enemy").set_script(typed))
	var made = '"objects": {"#1": {"class": "Stats", "variables": {}}}, "nodes": ['
	for value in ['{"file":"%s/"}' % script, '{"file":"%s/."}' % script, '{"object":"#1"}']:
		await play_to_torch_2(path)
		_edit('"hp":3', '"hp":{"Reference":%s}' % value)
		_edit('"nodes": [', made)
		await relaunch("keeps_the_int", [path])
		CheckpointManager.delete_save(slot)


func test_the_lock_holds_through_a_slow_frame_and_is_taken_again_after_a_long_one():
	if lacks("shell"):
		return
	await open(saved_level("lock"))
	await saved_after(torch(1).activate)
	var lock = ProjectSettings.globalize_path(FOLDER + ".locks/lock")
	OS.delay_msec(400)
	eq(OS.execute("flock", ["-n", lock, "true"]), 1, "during a slow frame:")
	OS.delay_msec(2500)
	eq(OS.execute("flock", ["-n", lock, "true"]), 0, "while it stands still:")
	await ticks(3)
	eq(OS.execute("flock", ["-n", lock, "true"]), 1, "once it goes on:")


func test_a_slot_is_never_a_path():
	var path = saved_level("path", func(root): root.get_node("Manager").save_slot = "../x")
	expect('Could not load: the slot name "../x" is not a plain file name')
	expect('Could not save: the slot name "../x" is not a plain file name')
	await open(path)
	await reach(1)
	expect('the slot name "../x"')
	eq(
		[CheckpointManager.delete_save("../x"), m.flush_save()],
		[ERR_INVALID_PARAMETER, ERR_FILE_CANT_WRITE]
	)
	eq(
		[FileAccess.file_exists("user://x.json"), DirAccess.dir_exists_absolute(FOLDER)],
		[false, false]
	)


func test_values_past_the_limits_are_refused_at_capture():
	var path = saved_level("s11")
	await open(path)
	var loop = {}
	loop["self"] = loop
	node("Things/Door").value = loop
	var shared = [0]
	for _depth in 30:
		shared = [shared, shared]
	for pair in [["loop", loop], ["deep", _nested(33)], ["shared", shared], ["node", [p]]]:
		expect('The flag "%s"' % pair[0])
		m.set_flag(pair[0], pair[1])
		eq(m.get_flag(pair[0]), null)
	m.set_flag("fits", _nested(32))
	expect('Things/Door: The tracked property "value" is nested deeper than 32 or contains itself')
	await saved_after(torch(1).activate)
	loop.clear()
	await relaunch("starts_at", [path, "1"])


func test_a_file_nested_too_deep_is_refused():
	var path = saved_level("s11")
	await play_to_torch_2(path)
	_edit('"hp":3', '"hp":' + "[".repeat(100000) + "]".repeat(100000))
	await relaunch("starts_at", [path, "1", "deeper than the limit of 32"])


func test_a_save_of_64_mib_loads_and_a_larger_one_is_refused_under_a_cap():
	if lacks("shell"):
		return
	var path = saved_level("big")
	await play_to_torch_2(path)
	var text = read(file()).get_string_from_utf8()
	var row = '\n\t\t\t\t\t{"id":"Nowhere","visible":true,"properties":{"hp":3,"name":"x"}},'
	var at = text.rfind('"nodes": [') + 10
	text = text.insert(at, row.repeat((LIMIT - text.length()) / row.length())).rpad(LIMIT)
	var cap = "ulimit -d 1000000; ulimit -t 120"
	write(file(), text + " ")
	_relaunch_limited(cap, "starts_at", [path, "1", "larger than the limit of 64 MiB"])
	write(file(), text)
	_relaunch_limited(cap, "starts_at", [path, "2"])


func test_a_spawn_that_no_save_can_hold_says_so():
	await open(saved_level("code"))
	put(node("Things"), Sprite2D.new(), "InCode")
	expect("Things/InCode was spawned with no scene file")
	await reach(1)


func saves_in_a_loop(path):
	await open(path)
	m.ordering = CheckpointManager.ORDERING_LAST_TOUCHED
	m.saved.connect(func(): print("SAVED ", m.get_banked()))
	for _round in 2000:
		m.collect()
		Score.points += 1
		m.set_flag("round", Score.points)
		await saved_after(torch(2 if m.get_active_checkpoint() == torch(1) else 1).activate)


func fails_to_write_a_huge_flag(path):
	await open(path)
	m.set_flag("huge", "x".repeat(1 << 20))
	expect("File too large")
	torch(3).activate()
	await written(func(): return count("save_failed") > 0)
	eq(m.get_active_checkpoint(), torch(3))


func plays_without_saving(path):
	await starts_at(path, "0", "format version 4")
	expect("Could not save")
	await reach(1)
	eq(
		[count("save_failed") > 1, count("saved"), CheckpointManager.has_save("s7")],
		[true, 0, false]
	)


func keeps_the_int(path):
	expect('"hp" could not be set back')
	await open(path)
	eq([node("Things/Enemy").hp, Engine.has_meta("ran")], [3, false])


func leaves_the_untracked_property(path):
	await starts_at(path, "2", "Enemy:qb, which no tracker lists")
	eq(node("Things/Enemy").qb, false)


## The number in the child's next SAVED line, or 0 once it has no more to say.
func _next_confirmation(pipe):
	while pipe.is_open() and pipe.get_error() == OK:
		var line = pipe.get_line()
		if line.begins_with("SAVED "):
			return line.to_int()
	return 0


func _relaunch_limited(limits, method, arguments):
	var words = [OS.get_executable_path()] + launch_line(method, arguments)
	write("user://limited.sh", "%s\nexec '%s'\n" % [limits, "' '".join(words)])
	var output = []
	eq(OS.execute("bash", [ProjectSettings.globalize_path("user://limited.sh")], output, true), 0)
	print(output[0].strip_edges())


func _edit(old, new):
	var text = read(file()).get_string_from_utf8()
	check(old in text, "the save has no " + old)
	write(file(), text.replace(old, new))


func _nested(depth):
	var value = 1
	for _level in depth:
		value = {"in": value}
	return value
