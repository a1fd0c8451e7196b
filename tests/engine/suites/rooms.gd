extends "res://support/game_suite.gd"
## A game whose levels are rooms, with one progress.


func test_a_death_returns_to_the_checkpoints_room_and_every_room_to_the_commit(method):
	for persistence in [0, 1]:
		var settings = {"respawn_method": method, "persistence": persistence}
		build_game("hall%d%d" % [method, persistence], settings)
		await open(rooms[0])
		await _dies_two_rooms_from_its_checkpoint()
		await clean_up()


func test_rooms_are_swapped_under_a_main_scene_that_keeps_the_player(method):
	for named in [false, true]:
		await open(
			under_main_scene("kept%d%s" % [method, named], {"respawn_method": method}, named)
		)
		var player = p
		await _dies_two_rooms_from_its_checkpoint()
		eq(p, player)
		await clean_up()


func test_the_game_may_swap_rooms_itself():
	for named in [false, true]:
		await open(under_main_scene("own%s" % named, {}, named))
		await visit(inside("Gem0"))
		for number in [1, 0]:
			room().queue_free()
			tree.current_scene.add_child(load(rooms[number]).instantiate())
			await ticks(4)
			eq(
				[room_number(), has("Gem0"), counts(), p.position],
				[number, number == 1, [0, 1], AWAY]
			)
		await die()
		eq([has("Gem0"), counts(), p.position], [true, [0, 0], Vector2.ZERO])
		await clean_up()


func test_a_room_is_found_as_it_was_left_and_walking_in_moves_nobody():
	build_game("left")
	await open(rooms[0])
	await reach(1)
	await visit(inside("Gem0"))
	await go("East")
	p.health = 5
	await go("West")
	eq([p.position, p.health, lit(), has("Gem0"), counts()], [EAST, 5, [1], false, [0, 1]])
	await open(TITLE)
	await open(rooms[0])
	eq([p.position, p.health, has("Gem0"), count("player_respawned")], [Vector2.ZERO, 5, false, 0])
	eq(heard("room_entered").size(), 4)


func test_before_any_checkpoint_a_death_returns_to_the_first_rooms_start():
	build_game("first")
	await open(rooms[1])
	await go("East")
	await die()
	eq([room_number(), p.position], [1, Vector2.ZERO])


func test_the_games_own_reload_is_a_respawn_in_the_checkpoints_room():
	build_game("reloaded")
	await open(rooms[0])
	await reach(2)
	await go("East")
	await visit(inside("Things/Coin"))
	await reload()
	await ticks(4)
	eq([room_number(), p.position, Score.points], [0, Vector2(400, 0), 0])


func test_order_compares_checkpoints_within_a_room():
	build_game("ordered")
	await open(rooms[0])
	await reach(2)
	await go("East")
	await reach(1)
	eq([m.get_active_checkpoint(), lit()], [torch(1), [1]])
	await go("West")
	await reach(1)
	eq([m.has_checkpoint, m.get_active_checkpoint(), lit()], [true, null, [2]])


func test_a_rest_brings_enemies_back_in_every_room():
	build_game("bench", {}, _with_bench)
	await open(rooms[0])
	for _rest in 2:
		await go("East")
		eq(has("Enemies/Enemy"), true)
		inside("Enemies/Enemy").defeat()
		await visit(inside("Torch2"))
		await go("West")
		inside("Enemies/Enemy").defeat()
		inside("Things/Coin").hide()
		p.health = 1
		await go("East")
		eq([has("Enemies/Enemy"), p.health], [false, 1])
		await go("West")
		await reach(1)
		eq([has("Enemies/Enemy"), p.health, inside("Things/Coin").visible], [true, 3, false])
	eq([count("rested"), count("player_respawned"), counts()], [2, 0, [4, 0]])


func test_lives_are_never_set_back_and_are_saved_on_a_death(method):
	var never = func(root, _index): root.get_node("Tracker").restore_to = 3
	build_game("lives%d" % method, {"respawn_method": method}, never)
	await open(rooms[0])
	await reach(1)
	await go("East")
	m.player_died.connect(func(_cause): Score.points -= 1)
	await die()
	eq([room_number(), Score.points], [0, -1])
	await written(func(): return '"points":-1' in FileAccess.get_file_as_string(file()))
	await relaunch("continues", [slot, 0, 200, -1])


func test_continue_opens_the_checkpoints_room_inside_its_main_scene():
	var main = under_main_scene("continued", {}, true)
	await open(main)
	await go("East")
	await visit(inside("Things/Coin"))
	p.health = 7
	m.set_save_info({"area": "Lab"})
	torch(2).activate()
	await ticks(2)
	await go("East")
	await visit(inside("Things/Coin"))
	await open(TITLE)
	var listed = CheckpointManager.list_saves()[0]
	eq([listed.level, listed.checkpoint, listed.info], [rooms[1], "Torch2", {"area": "Lab"}])
	near(listed.play_time, 0.4, 0.2)
	await relaunch("continues", [slot, 1, 400, 1, main])


func test_a_process_that_starts_in_another_room_has_the_commit():
	build_game("elsewhere")
	await open(rooms[0])
	await visit(inside("Things/Coin"))
	await go("East")
	p.health = 9
	await saved_after(torch(1).activate)
	await open(TITLE)
	await relaunch("starts_elsewhere", [rooms[0]])


func test_the_game_may_bring_rooms_with_its_own_transition():
	build_game("asked", {"changes_rooms": false})
	await open(rooms[0])
	await go("East")
	m.kill()
	await seconds(1)
	eq([room_number(), heard("room_requested"), count("player_died")], [0, [[rooms[1]]], 0])
	await open(TITLE)
	await open(rooms[1])
	eq([p.position, p.is_physics_processing()], [WEST, true])


func test_two_players_go_together_and_one_returns_at_the_entrance():
	build_game("together", {}, _with_partner)
	await open(rooms[0])
	await reach(1)
	await go("East")
	eq([p.position, node("Partner").position], [WEST, WEST])
	await visit(inside("Gem0"))
	await die()
	eq([room_number(), p.position, counts()], [1, WEST, [0, 1]])
	node("Partner/Manager").kill()
	await die()
	eq([room_number(), node("Partner").position, counts()], [0, Vector2(200, 0), [0, 0]])


func test_a_missing_scene_or_door_gets_one_message():
	build_game("missing", {}, _with_wrong_doors)
	await open(rooms[0])
	expect('West: The target scene "res://nowhere.tscn" does not exist')
	for _try in 2:
		await go("West")
	eq([room_number(), p.is_physics_processing(), m.is_protected()], [0, true, false])
	expect('has no door with the id "Nowhere"')
	await go("East")
	eq([room_number(), p.position], [1, Vector2.ZERO])


func test_a_room_whose_settings_differ_gets_one_message_and_the_games():
	var differ = func(root, index): root.get_node("Manager").progress_scope = 0 if index == 1 else 1
	build_game("differing", {}, differ)
	await open(rooms[0])
	await reach(1)
	expect("This room differs from the game's other rooms")
	await go("East")
	await die()
	eq([room_number(), p.position], [0, Vector2(200, 0)])


func test_a_save_whose_room_is_gone_opens_another_and_is_not_written():
	build_game("removed")
	await open(rooms[0])
	await go("East")
	await saved_after(torch(1).activate)
	await open(TITLE)
	write(file(), read(file()).get_string_from_utf8().replace(rooms[1], "res://gone.tscn"))
	var before = read(file())
	expect('"res://gone.tscn" does not exist')
	eq(CheckpointManager.continue_game(slot), OK)
	await ticks(8)
	eq([room_number(), p.is_physics_processing()], [0, true])
	await open(TITLE)
	CheckpointManager.list_saves()
	eq(read(file()), before)


func test_a_moved_scene_is_found_by_its_uid():
	build_game("moved")
	await open(rooms[1])
	await visit(inside("Gem0"))
	await saved_after(torch(2).activate)
	await open(TITLE)
	var uid = ResourceUID.create_id()
	ResourceUID.add_id(uid, rooms[1])
	var text = read(file()).get_string_from_utf8().replace(rooms[1], "res://old.tscn")
	var save = JSON.parse_string(text)
	save.uids = {"res://old.tscn": ResourceUID.id_to_text(uid)}
	write(file(), JSON.stringify(save))
	eq(CheckpointManager.get_saved_level(slot), rooms[1])
	CheckpointManager.continue_game(slot)
	await ticks(6)
	eq([room_number(), p.position, has("Gem0")], [1, Vector2(400, 0), false])


func test_the_version_2_fixture_opens_whole():
	build_game("fixture")
	write(file(), read("res://saves/version_2.json"))
	await relaunch("continues", [slot, 1, 400, 1])


func continues(name, number, x, points, main = ""):
	eq(CheckpointManager.continue_game(name), OK)
	await ticks(8)
	eq([room_number(), p.position, Score.points], [int(number), Vector2(int(x), 0), int(points)])
	if main:
		eq([tree.current_scene.scene_file_path, p.health, count("loaded")], [main, 7, 1])


func starts_elsewhere(path):
	await open(path)
	eq([p.position, p.health, Score.points, has("Things/Coin")], [Vector2.ZERO, 9, 1, false])
	await die()
	eq([room_number(), p.position], [1, Vector2(200, 0)])


func _dies_two_rooms_from_its_checkpoint():
	await visit(inside("Gem0"))
	await reach(2)
	await go("East")
	eq([room_number(), p.position], [1, WEST])
	await visit(inside("Gem1"))
	await visit(inside("Things/Coin"))
	p.health = 1
	await go("East")
	eq([room_number(), counts(), Score.points, p.health], [2, [1, 1], 1, 1])
	await die()
	eq([room_number(), p.position, has("Gem0"), lit()], [0, Vector2(400, 0), false, [2]])
	eq([counts(), Score.points, p.health, m.get_death_count()], [[1, 0], 0, 3, 1])
	await go("East")
	eq([has("Gem1"), has("Things/Coin"), count("player_respawned")], [true, true, 1])


func _with_partner(root, _index):
	var partner = add_player(root, "Partner")
	partner.position = Vector2(-60, 0)
	var settings = {"progress_scope": GAME, "persistence": 1, "save_slot": slot}
	put(partner, CheckpointManager.new(), "Manager", settings)


func _with_wrong_doors(root, _index):
	root.get_node("West").target_scene = "res://nowhere.tscn"
	root.get_node("East").target_door = &"Nowhere"
