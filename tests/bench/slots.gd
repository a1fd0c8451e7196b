extends "res://meter.gd"
## What a large save costs a menu, and the memory that loading it needs.

const FOLDER: String = "user://checkpoints/"
const ROOMS: int = 300


func measure() -> void:
	var scene: PackedScene = Levels.enemies({"scope": 2}, 50)
	await _save_rooms(scene, "large", ROOMS)
	await _save_rooms(scene, "small", 1)
	await _asking()

	_report_memory("loading 300 rooms: memory / file", scene, "large")
	_write_as_format_2("large", "old", 1)
	_report_memory("  as format 2, with an object", scene, "old")
	_write_as_format_2("small", "objects", 50000)
	_report_memory("  50,000 objects in format 2", scene, "objects")
	_write_with_numbers("small", "numbers")
	_report_memory("  one array of 5 million digits", scene, "numbers")
	for slot: String in ["large", "small", "old", "objects", "numbers"]:
		CheckpointManager.delete_save(slot)


## Run in a process of its own: prints the most memory that the process has had after entering a
## room.
func print_peak_with(scene: PackedScene, slot: String) -> void:
	_enter_room(scene, slot, 0)
	await _ticks(3)
	_wait_for_the_disk()
	print("hp ", _things()[0].get(&"hp"), " peak ", _status_bytes("VmHWM:"))


func _save_rooms(scene: PackedScene, slot: String, count: int) -> void:
	for number: int in count:
		await _time(_enter_room.bind(scene, slot, number))
		for enemy: Node2D in _things():
			enemy.set(&"hp", 2)
			enemy.position.x += 1.0
	_activate()
	await _leave()
	_wait_for_the_disk()


func _enter_room(scene: PackedScene, slot: String, number: int) -> void:
	if _level:
		_level.free()
	_level = scene.instantiate()
	_manager = _level.get_node("Manager")
	_manager.progress_scope = CheckpointManager.PROGRESS_GAME
	_manager.persistence = CheckpointManager.PERSISTENCE_PERSISTED
	_manager.save_slot = slot
	_manager.level_id = str(number)
	get_tree().root.add_child(_level)


## Each side has a folder of its own, since `list_saves()` looks at every slot.
func _asking() -> void:
	var asking: Array = [[], []]
	var listing: Array = [[], []]
	var slots: Array[String] = ["large", "small"]
	for slot: String in slots:
		DirAccess.make_dir_recursive_absolute("user://" + slot)
		DirAccess.copy_absolute(FOLDER + slot + ".json", "user://%s/default.json" % slot)
	for _round: int in 15:
		for side: int in 2:
			ProjectSettings.set_setting("checkpoints/saves/folder", "user://" + slots[side])
			_wait_for_the_disk()
			asking[side].append(await _time(_ask))
			listing[side].append(await _time(_list))
	ProjectSettings.set_setting("checkpoints/saves/folder", FOLDER)
	report("has_save(), 300 rooms / 1", asking, "at most 2", false)
	report("list_saves(), 300 rooms / 1", listing, "at most 2", false)


func _ask() -> void:
	_check(CheckpointManager.has_save(), "has_save()")


func _list() -> void:
	_check(CheckpointManager.list_saves().size() == 1, "list_saves()")


func _report_memory(what: String, scene: PackedScene, slot: String) -> void:
	var size: int = FileAccess.open(FOLDER + slot + ".json", FileAccess.READ).get_length()
	var peaks: Array[int] = []
	for own_slot: String in [slot, "small"]:
		var output: Array = []
		var arguments: Array[String] = ["--headless", "--", scene.resource_path, own_slot]
		OS.execute(OS.get_executable_path(), arguments, output)
		_check("hp 2" in output[0], "the load of " + own_slot)
		peaks.append(output[0].get_slice("peak ", 1).to_int())
	# Only Linux tells.
	if peaks[0] > 0:
		report(what, [[(peaks[0] - peaks[1]) / 1e6], [size / 1e6]], "at most 15", false, "MB")


## A file of format 2 is converted as it is loaded, if it holds any object.
func _write_as_format_2(from: String, to: String, object_count: int) -> void:
	var bag: Array[Dictionary] = []
	for number: int in object_count:
		var object: Dictionary = {"key": "%016x" % number, "class": "Item", "file": ""}
		object.variables = [["count", 3], ["weight", {"float": 0.5}]]
		bag.append({"Reference": {"instance": object}})
	var save: Dictionary = _read(from)
	save.version = 2
	save.globals.nodes.append({"id": "Absent", "properties": {"bag": bag}})
	_write(to, JSON.stringify(save))


## A digit and its comma are the fewest bytes that a value can have in a file.
func _write_with_numbers(from: String, to: String) -> void:
	var save: Dictionary = _read(from)
	save.levels["<game>"].permanent_flags.digits = "DIGITS"
	_write(to, JSON.stringify(save).replace('"DIGITS"', "[%s7]" % "7,".repeat(4999999)))


func _read(slot: String) -> Dictionary:
	return JSON.parse_string(FileAccess.get_file_as_string(FOLDER + slot + ".json"))


func _write(slot: String, text: String) -> void:
	FileAccess.open(FOLDER + slot + ".json", FileAccess.WRITE).store_string(text)
