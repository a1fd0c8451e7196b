extends "res://support/suite.gd"
## For tests of saves. Each has a level file and a slot of its own, and loads in a new process.

const FOLDER = "user://checkpoints"

var slot = ""


func clean_up():
	await super()
	CheckpointManager.list_saves()
	_remove(FOLDER)
	if slot:
		CheckpointManager.delete_save(slot)


## A persisted level with coins, an enemy, a door and a score, saved under the slot's name.
func saved_level(name, change = func(_root): pass):
	slot = name.get_slice("@", 0)
	var root = tracked_level(0, {"properties": ["hp", "open", "value"]})
	put(null, root.get_node("Manager"), "", {"persistence": 1, "save_slot": slot})
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	thing(root.get_node("Things"), "enemy", "Enemy", 300)
	thing(root.get_node("Things"), "box", "Door", 400)
	for number in 2:
		var place = {"position": Vector2(50 * number, 100)}
		shaped(put(root, CheckpointPickup.new(), "Coin%d" % number, place))
	change.call(root)
	return save_scene(root, name.replace("@", "_"))


func file(ending = "json"):
	return "%s/%s.%s" % [FOLDER, slot, ending]


func read(path):
	return FileAccess.get_file_as_bytes(path)


func write(path, bytes):
	# A browser stores a file only if its time has changed, and emptying a file does not change that.
	OS.delay_msec(5)
	if FileAccess.file_exists(path):
		DirAccess.remove_absolute(path)
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	var out = FileAccess.open(path, FileAccess.WRITE)
	out.store_buffer(bytes.to_utf8_buffer() if bytes is String else bytes)
	out.close()


## Plays to torch 1 and then 2, so that the save has 2 and its backup has 1, and leaves.
func play_to_torch_2(path):
	await open(path)
	for number in [1, 2]:
		await saved_after(torch(number).activate)
	await open(TITLE)


func saved_after(deed):
	var before = count("saved")
	deed.call()
	await written(func(): return count("saved") > before)


## Writing takes real time, and a tick here takes none.
func written(condition):
	for _try in 2000:
		await ticks()
		if condition.call():
			return
		OS.delay_msec(5)
	fail("the write did not end")


## Run in a new process: the level must start at this torch, or at 0, its start.
func starts_at(path, number, failure = ""):
	await open(path)
	eq(p.position, Vector2(200 * int(number), 0))
	eq(count("load_failed"), 1 if failure else 0, "refusals:")
	if failure:
		expect(failure)
		check(failure in heard("load_failed")[0][0], "the signal does not say: " + failure)
		check(".json" in heard("load_failed")[0][0], "the signal names no file")


func _remove(folder):
	if DirAccess.dir_exists_absolute(folder):
		for name in DirAccess.get_files_at(folder):
			DirAccess.remove_absolute(folder.path_join(name))
		for name in DirAccess.get_directories_at(folder):
			_remove(folder.path_join(name))
	DirAccess.remove_absolute(folder)
