extends "res://support/save_suite.gd"
## Several levels in one slot, and several slots.


func test_continue_leads_to_the_start_of_the_level_entered_last():
	var paths = [saved_level("s13"), saved_level("s13@next")]
	await open(paths[0])
	await reach(2)
	await die()
	Score.points = 40
	m.complete_level()
	await open(paths[1])
	Score.points = 99
	var listed = CheckpointManager.list_saves()
	near(listed[0].saved_at, Time.get_unix_time_from_system(), 60.0)
	eq([listed.size(), listed[0].slot, listed[0].level], [1, "s13", paths[1]])
	eq([listed[0].checkpoint, listed[0].deaths], ["", 1])
	await relaunch("continues_at_the_start", [paths[1]])


func test_levels_share_a_slot_and_only_the_last_sets_the_autoloads():
	var paths = [saved_level("two"), saved_level("two@next")]
	for index in 2:
		await open(paths[index])
		Score.points += 10
		await reach(index + 2)
	Score.points = 77
	await open(paths[0])
	eq([p.position.x, Score.points], [400.0, 77])
	await die()
	eq(Score.points, 77)


func test_slots_are_apart():
	var paths = [
		saved_level("a"), saved_level("b", func(root): root.get_node("Manager").level_id = &"one")
	]
	await play_to_torch_2(paths[0])
	await open(paths[1])
	var listed = CheckpointManager.list_saves().map(func(save): return [save.slot, save.level_id])
	listed.sort()
	eq([listed, p.position], [[["a", paths[0]], ["b", "one"]], Vector2.ZERO])
	eq([CheckpointManager.delete_save("a"), CheckpointManager.has_save("a")], [OK, false])
	eq([CheckpointManager.has_save("b"), CheckpointManager.get_saved_level("a")], [true, ""])


func test_a_level_completed_after_the_change_of_scene_is_saved():
	await open(saved_level("late"))
	await reach(1)
	var manager = m
	tree.change_scene_to_file(TITLE)
	manager.complete_level()
	await ticks(3)
	eq(CheckpointManager.list_saves()[0].completed, true)


func continues_at_the_start(path):
	eq(CheckpointManager.get_saved_level("s13"), path)
	await open(path)
	eq([p.position, m.has_checkpoint, Score.points], [Vector2.ZERO, false, 40])
