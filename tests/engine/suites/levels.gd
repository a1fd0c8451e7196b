extends "res://support/game_suite.gd"
## A game whose levels each have their own progress.

const PER_LEVEL = {"progress_scope": LEVEL}


func test_the_score_is_kept_when_the_game_starts_in_another_level():
	build_game("hub", PER_LEVEL)
	await open(rooms[0])
	await visit(inside("Things/Coin"))
	await open(rooms[1])
	await visit(inside("Things/Coin"))
	await saved_after(torch(1).activate)
	await open(TITLE)
	for _launch in 2:
		await relaunch("starts_with_score", [rooms[0], 2])


func test_a_level_is_committed_as_it_was_left():
	build_game("returning", PER_LEVEL)
	for _time in 3:
		await open(rooms[0])
		p.position = Vector2(300, 100)
		await ticks(6)
		p.position = Vector2(0, 100)
		await ticks(6)
		await open(TITLE)
		await open(rooms[1])
	await open(rooms[0])
	eq([Score.points, counts(), has("Gem0"), has("Gem1")], [1, [1, 0], false, true])


func test_coming_back_to_the_same_level_resumes_its_last_commit():
	build_game("same", PER_LEVEL)
	await open(rooms[0])
	await reach(1)
	await visit(inside("Things/Coin"))
	await open(TITLE)
	await open(rooms[0])
	eq([Score.points, has("Things/Coin"), p.position], [0, true, Vector2(200, 0)])


func test_leaving_while_down_takes_the_death():
	build_game("down", PER_LEVEL)
	await open(rooms[0])
	await visit(inside("Things/Coin"))
	m.kill()
	await ticks(2)
	await open(rooms[1])
	eq(Score.points, 0)
	await open(rooms[0])
	eq([Score.points, has("Things/Coin"), m.get_death_count()], [0, true, 1])


func test_a_new_game_has_the_first_values_and_another_slot_its_own():
	build_game("slots", PER_LEVEL.merged({"save_slot": "default"}))
	for name in ["one", "two"]:
		eq(CheckpointManager.new_game(rooms[0], name), OK)
		eq(Score.points, 0)
		await ticks(4)
		Score.points = 10 if name == "one" else 20
		await saved_after(torch(2).activate)
	eq(CheckpointManager.continue_game("one"), OK)
	await ticks(4)
	eq([Score.points, p.position], [10, Vector2(400, 0)])
	eq(CheckpointManager.continue_game("three"), ERR_DOES_NOT_EXIST)
	for name in ["one", "two"]:
		CheckpointManager.delete_save(name)


func test_the_first_level_gives_way_to_the_saved_one():
	build_game("auto", PER_LEVEL.merged({"auto_continue": true}))
	await open(rooms[0])
	await go("East")
	await saved_after(torch(2).activate)
	await open(TITLE)
	await relaunch("gives_way", [rooms[0]])


func test_a_door_may_complete_its_level():
	var complete = func(root, _index): root.get_node("East").completes_level = true
	build_game("completing", PER_LEVEL, complete)
	await open(rooms[0])
	await reach(1)
	await visit(inside("Gem0"))
	await go("East")
	eq([room_number(), p.position, count("entered")], [1, WEST, 1])
	await go("West")
	eq([p.position, m.has_checkpoint, has("Gem0")], [EAST, false, true])


func test_a_door_with_no_target_protects_the_player():
	var root = level()
	add_door(root, "Exit", EAST, "", &"")
	await play(root)
	await go("Exit")
	m.kill()
	await ticks(4)
	eq([count("entered"), count("player_died"), p.is_physics_processing()], [1, 0, true])


func test_a_level_that_is_a_res_file_can_be_continued():
	build_game("binary", PER_LEVEL)
	var path = "res://generated/binary.res"
	ResourceSaver.save(load(rooms[0]).duplicate(), path)
	await open(path)
	await saved_after(torch(1).activate)
	eq(CheckpointManager.get_saved_level(slot), path)


func test_saves_of_two_levels_in_version_1_open_whole():
	build_game("old", PER_LEVEL)
	write(file(), read("res://saves/version_1_levels.json"))
	await relaunch("starts_with_score", [rooms[0], 2])
	await open(rooms[1])
	eq([p.position, counts(), has("Gem0"), has("Gem1")], [Vector2(400, 0), [1, 0], false, true])


func starts_with_score(path, points):
	await open(path)
	eq([Score.points, has("Things/Coin")], [int(points), false])
	eq(m.flush_save(), OK)


func gives_way(path):
	await open(path)
	await ticks(4)
	eq([room_number(), p.position], [1, Vector2(400, 0)])
	await go("West")
	eq(room_number(), 0)
