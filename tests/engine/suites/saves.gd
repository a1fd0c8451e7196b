extends "res://support/save_suite.gd"


func test_memory_only_writes_nothing():
	await play(tracked_level(1))
	await reach(1)
	await die()
	eq(m.flush_save(), ERR_UNCONFIGURED)
	m.complete_level()
	m.restart_level()
	await open(TITLE)
	eq(
		[CheckpointManager.has_save("default"), DirAccess.dir_exists_absolute(FOLDER)],
		[false, false]
	)


func test_a_relaunch_is_exactly_a_respawn():
	var path = saved_level("s2")
	await relaunch("plays_on", [path])
	await relaunch("resumes", [path])


func test_every_plain_value_keeps_its_type():
	var path = saved_level("s3")
	await open(path)
	var values = _plain_values()
	for index in values.size():
		m.set_flag("flag_%d" % index, values[index])
	node("Things/Door").value = values
	await saved_after(torch(1).activate)
	await relaunch("finds_every_value", [path])


func test_quick_saves_end_with_the_newest_and_quitting_waits():
	var path = saved_level("quick")
	await relaunch("quick_play", [path])
	await relaunch("starts_at", [path, "4"])


func test_a_handler_that_leaves_the_level_does_not_lose_the_checkpoint():
	var path = saved_level("leave")
	await open(path)
	m.checkpoint_reached.connect(func(_place): tree.change_scene_to_file(TITLE))
	torch(3).activate()
	await ticks(3)
	eq(CheckpointManager.list_saves()[0].checkpoint, "Torch3")


func test_a_resaved_file_loads_the_same():
	var path = saved_level("s8")
	await relaunch("plays_on", [path])
	var text = read(file()).get_string_from_utf8()
	var resaved = JSON.stringify(JSON.parse_string(text), "    ", true, true).replace("\n", "\r\n")
	var utf8 = PackedByteArray([0xEF, 0xBB, 0xBF]) + resaved.to_utf8_buffer()
	for bytes in [utf8, PackedByteArray([0xFF, 0xFE]) + text.to_utf16_buffer()]:
		write(file(), bytes)
		await relaunch("resumes", [path])


func test_debug_play_never_touches_a_save():
	var path = saved_level("s12")
	var next = saved_level("s12@next")
	await play_to_torch_2(path)
	await open(path)
	m.flush_save()
	var before = read(file())
	m.debug_mode = true
	m.debug_warp(torch(3))
	m.debug_mode = false
	await reach(4)
	eq(m.flush_save(), ERR_SKIP)
	m.restart_level()
	await ticks(5)
	await reach(1)
	m.complete_level()
	await open(next)
	await reach(1)
	CheckpointManager.list_saves()
	eq(read(file()), before)
	await open(path)
	await saved_after(torch(3).activate)
	await relaunch("starts_at", [path, "3"])


func test_what_is_erased_stays_erased_and_no_backup_holds_it():
	for erase in ["reset_checkpoint", "restart_level", "delete_save"]:
		var path = saved_level("erase")
		await play_to_torch_2(path)
		await open(path)
		m.callv(erase, [slot] if erase == "delete_save" else [])
		await ticks(5)
		eq(m.has_checkpoint, false)
		await open(TITLE)
		CheckpointManager.list_saves()
		eq(FileAccess.file_exists(file("json.bak")), false, erase)
		await relaunch("starts_at", [path, "0"])


func test_exported_progress_comes_back_with_no_file():
	var path = saved_level("none", func(root): root.get_node("Manager").persistence = 0)
	await _play_on(path)
	var text = m.export_progress()
	await open(TITLE)
	await open(path)
	expect("the imported text: it is cut off")
	eq([m.import_progress(text.left(99)), count("load_failed")], [ERR_PARSE_ERROR, 1])
	eq([m.has_checkpoint, m.import_progress(text)], [false, OK])
	await ticks(2)
	_check_resumed()
	await open(TITLE)
	eq(put(tree.root, CheckpointManager.new(), "Auto").import_progress(text), OK)
	events.clear()
	await open(path)
	_check_resumed()
	eq(DirAccess.dir_exists_absolute(FOLDER), false)


func test_the_version_1_fixture_opens():
	var path = saved_level("fixture")
	write(file(), read("res://saves/version_1.json"))
	await relaunch("resumes", [path])


func test_a_dropped_pickup_keeps_its_kind_and_amount():
	var path = saved_level("drop")
	await open(path)
	thing(tree.current_scene, "pickup", "Drop", 900, {"kind": &"gem", "amount": 25})
	await saved_after(torch(1).activate)
	await relaunch("collects_the_drop", [path])


func collects_the_drop(path):
	await open(path)
	await visit(node("Drop"))
	eq([counts(&"gem"), counts()], [[0, 25], [0, 0]])


func plays_on(path):
	await _play_on(path)


func resumes(path):
	await open(path)
	_check_resumed()


func finds_every_value(path):
	await open(path)
	var values = _plain_values()
	for index in values.size():
		eq(var_to_str(m.get_flag("flag_%d" % index, "unset")), var_to_str(values[index]))
	eq(var_to_bytes(node("Things/Door").value), var_to_bytes(values))


func quick_play(path):
	await open(path)
	for number in [1, 2, 3, 4]:
		torch(number).activate()


func _play_on(path):
	await open(path)
	await visit(node("Coin0"))
	node("Things/Enemy").free()
	put(null, node("Things/Door"), "", {"open": true, "value": 2.0, "rotation": 0.5})
	thing(node("Things"), "enemy", "Summoned", 900).hp = 8
	Score.points = 10
	m.set_flag("lever", Vector2i(1, 2))
	await reach(2)
	await die()
	await visit(node("Coin1"))
	node("Things/Door").open = false
	Score.points = 20
	m.set_flag("lever", null)
	m.set_flag("seen", "intro", true)


func _check_resumed():
	var door = node("Things/Door")
	eq([p.position, m.get_state(), lit(), counts()], [Vector2(400, 0), SAVED, [2], [1, 0]])
	eq([node("Coin0"), node("Coin1") != null, names()], [null, true, ["Door", "Summoned"]])
	eq([door.open, door.value, door.rotation, Score.points], [true, 2.0, 0.5, 10])
	eq([node("Things/Summoned").hp, node("Things/Summoned").position], [8, Vector2(900, 100)])
	eq([m.get_flag("lever"), m.get_flag("seen"), m.get_death_count()], [Vector2i(1, 2), "intro", 1])
	eq(count("loaded"), 1)


func _plain_values():
	var ints: Array[int] = [1, 2]
	var points: Array[Vector2] = [Vector2.ONE]
	var values = [null, true, 3, 3.0, 0.1, (1 << 53) + 1, -(1 << 62) * 2, INF, -INF, NAN, "3", ""]
	values += ['灯火 ✓ "\\\n🔥', &"name", ^"a/b:c", ints, points, [[], {}, [3.0]]]
	values += [{1: "int", "1": "text", Vector2i(1, 2): {"deep": &"x"}, 2.5: null}]
	values += [Vector2(0.1, INF), Vector2i(-1, 2), Rect2(1, 2, 3, 4), Rect2i(1, 2, 3, 4)]
	values += [Vector3(1, 2, 3), Vector3i(1, 2, 3), Vector4(1, 2, 3, 4), Vector4i(1, 2, 3, 4)]
	values += [Transform2D(0.3, Vector2(4, 5)), Plane(2, 3, 4, 5), Quaternion(1, 2, 3, 4)]
	values += [AABB(Vector3(1, 2, 3), Vector3(4, 5, 6)), Basis.from_euler(Vector3(1, 2, 3))]
	values += [Transform3D(Basis.from_euler(Vector3(3, 2, 1)), Vector3(7, 8, 9))]
	values += [Projection.create_perspective(60, 1.5, 0.1, 9), Color(0.1, 2, 0.3, 0.4)]
	values += [PackedByteArray([0, 255]), PackedInt32Array([-5]), PackedInt64Array([(1 << 60) + 1])]
	values += [PackedFloat32Array([0.1, NAN]), PackedFloat64Array([0.1]), PackedStringArray(["é"])]
	values += [PackedVector2Array([Vector2(1, 2)]), PackedVector3Array([Vector3(1, 2, 3)])]
	values += [PackedColorArray([Color.RED]), PackedVector4Array([Vector4(1, 2, 3, 4)])]
	if Engine.get_version_info().hex >= 0x040400:
		values += [str_to_var('Dictionary[String, int]({"a": 1})')]
	return values
