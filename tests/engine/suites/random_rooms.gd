extends "res://support/game_suite.gd"
## Seeded walks over rooms, coins, checkpoints, deaths, menus, slots and relaunches.


func test_a_random_walk_leaves_each_coin_in_exactly_one_place():
	for scope in [LEVEL, GAME]:
		build_game("walk%d" % scope, {"progress_scope": scope, "save_slot": "default"}, _with_bench)
		await relaunch("walks", [slot, 1])
		for seed_number in [2, 3]:
			await relaunch("walks", [slot, seed_number])


func test_a_random_walk_through_a_finished_game_keeps_its_map_and_its_money_true(keeps):
	var change = func(root, index):
		_with_bench(root, index)
		root.get_node("Torch1").pickup_reward = 0
		for door in ["West", "East"]:
			put(null, root.get_node(door), "", {"keeps_motion": true, "arrival_grace_time": 0.2})
		put(root, CheckpointIndicator.new(), "Indicator", {"show_time": true})
	var settings = {"save_slot": "default", "death_rolls_back": not keeps, "respawn_method": keeps}
	build_game("finished%d" % keeps, settings, change)
	for seed_number in 3:
		await relaunch("walks_and_shops", [slot, seed_number])


## The score counts what was bought, so each gem is in its room, in the purse or in the score.
func walks_and_shops(name, seed_number):
	var random = RandomNumberGenerator.new()
	random.seed = int(seed_number)
	rooms = range(3).map(func(index): return "res://generated/%s_%d.tscn" % [name, index])
	if CheckpointManager.continue_game(name) != OK:
		CheckpointManager.new_game(rooms[0], name)
	await ticks(8)
	for step in 80:
		var time = m.get_level_time()
		var kind = random.randi() % 14
		await _take_finished_step(kind, random, name)
		var where = "seed %s, step %d of kind %d:" % [seed_number, step, kind]
		var gone = 0
		for scene in rooms:
			var gone_here = (
				[^"Gem0", ^"Gem1"].filter(func(gem): return m.is_gone(scene, gem)).size()
			)
			var record = CheckpointManager.get_level_record(scene)
			eq(record.taken.get("pickup", 0), gone_here, where)
			check(
				gone_here == 0 or scene in m.get_visited_rooms(), where + " a room is not visited"
			)
			gone += gone_here
		eq(gone, m.get_banked() + m.get_loose() + Score.points, where)
		eq(m.is_gone(rooms[room_number()], ^"Gem0"), not has("Gem0"), where)
		check(kind > 11 or m.get_level_time() >= time, where + " the clock went back")


func _take_finished_step(kind, random, name):
	match kind:
		0, 1, 2:
			await go(["West", "East"][random.randi() % 2])
		3, 4:
			var gem = inside("Gem%d" % (random.randi() % 2))
			if gem:
				await visit(gem)
		5:
			await reach(1 + random.randi() % 2)
		6, 7:
			await die()
		8:
			var price = 1 + random.randi() % 2
			Score.points += price if m.spend(price) else 0
		9, 10:
			var reached = m.get_reached_checkpoints()
			if reached:
				var target = reached[random.randi() % reached.size()]
				check(m.travel_to_checkpoint(target.scene, target.id), "the journey is refused")
				await ticks(10)
				eq([room().scene_file_path, p.position], [target.scene, target.position])
		11:
			m.protect([INF, 0.0][random.randi() % 2])
		12, 13:
			if kind == 13 and random.randf() < 0.4:
				CheckpointManager.new_game(rooms[0], name)
			else:
				CheckpointManager.continue_game(name)
			await ticks(8)


## Each room's coin scores a bit of its own, so the score is the inventory.
func walks(name, seed_number):
	var random = RandomNumberGenerator.new()
	random.seed = int(seed_number)
	rooms = range(3).map(func(index): return "res://generated/%s_%d.tscn" % [name, index])
	var slots = [name, name + "b"]
	if CheckpointManager.continue_game(name) != OK:
		CheckpointManager.new_game(rooms[0], name)
	await ticks(8)
	for step in 60:
		await _take_step(random.randi() % 12, random, slots)
		var is_held = Score.points & (1 << room_number()) != 0
		eq(has("Things/Coin"), not is_held, "seed %s, step %d:" % [seed_number, step])
		check(Score.points < 8, "a coin was counted twice")


func _take_step(kind, random, slots):
	match kind:
		0, 1, 2:
			await go(["West", "East"][random.randi() % 2])
		3, 4, 5:
			if has("Things/Coin"):
				inside("Things/Coin").value = 1 << room_number()
				await visit(inside("Things/Coin"))
		6, 7:
			await reach(1 + random.randi() % 2)
		8:
			await die()
		9, 10:
			if kind == 10:
				m.kill()
				await ticks(2)
			await open(TITLE)
			await open(rooms[random.randi() % 3])
		11:
			var chosen = slots[random.randi() % 2]
			if random.randf() < 0.2 or CheckpointManager.continue_game(chosen) != OK:
				CheckpointManager.new_game(rooms[0], chosen)
			await ticks(8)
