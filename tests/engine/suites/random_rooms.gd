extends "res://support/game_suite.gd"
## Seeded walks over rooms, coins, checkpoints, deaths, menus, slots and relaunches.


func test_a_random_walk_leaves_each_coin_in_exactly_one_place():
	for scope in [LEVEL, GAME]:
		build_game("walk%d" % scope, {"progress_scope": scope, "save_slot": "default"}, _with_bench)
		await relaunch("walks", [slot, 1])
		for seed_number in [2, 3]:
			await relaunch("walks", [slot, seed_number])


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
