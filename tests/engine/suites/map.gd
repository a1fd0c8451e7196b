extends "res://support/game_suite.gd"
## What a map asks, fast travel, and a shop.


func test_reached_checkpoints_are_listed_from_any_room_and_after_a_relaunch():
	await _reach_three("listed")
	m.checkpoint_here()
	await lists_three()
	await open(TITLE)
	await relaunch("continues_and", [slot, "lists_three"])


func test_travel_activates_the_checkpoint_and_rolls_nothing_back(is_saved):
	await _reach_three("travel%d" % is_saved, {"persistence": is_saved})
	await visit(inside("Gem0"))
	inside("Enemies/Enemy").free()
	p.health = 1
	events.clear()
	eq(m.travel_to_checkpoint(rooms[0], &"Torch1"), true)
	await ticks(10)
	eq([room_number(), p.position, m.get_active_checkpoint()], [0, Vector2(200, 0), torch(1)])
	eq([p.health, counts(), count("rested"), count("checkpoint_reached")], [1, [5, 0], 0, 1])
	eq([m.is_gone(rooms[1], ^"Gem0"), m.is_gone(rooms[1], ^"Enemies/Enemy")], [true, true])
	await go("East")
	await die()
	eq([room_number(), p.position, m.is_gone(rooms[1], ^"Gem0")], [0, Vector2(200, 0), true])


func test_travel_is_saved():
	await _reach_three("travelsaved")
	m.travel_to_checkpoint(rooms[0], &"Torch2")
	await ticks(10)
	await open(TITLE)
	await relaunch("continues_and", [slot, "stands_at_the_second_torch"])


func test_travel_works_within_a_room_and_under_a_main_scene():
	await open(under_main_scene("travelmain", {}, true))
	for number in [1, 2]:
		await reach(number)
	eq(m.travel_to_checkpoint(rooms[0], &"Torch1"), true)
	await ticks(5)
	eq([p.position, m.get_active_checkpoint()], [Vector2(200, 0), torch(1)])
	await go("East")
	m.travel_to_checkpoint(rooms[0], &"Torch2")
	await ticks(10)
	eq([room_number(), p.position, m.get_active_checkpoint()], [0, Vector2(400, 0), torch(2)])


func test_travel_leads_to_another_saved_level():
	await _reach_three("travellevels", {"progress_scope": LEVEL})
	eq([m.get_reached_checkpoints().size(), m.get_visited_rooms().size()], [3, 2])
	eq(m.travel_to_checkpoint(rooms[0], &"Torch1"), true)
	await ticks(10)
	eq([room_number(), p.position, m.get_active_checkpoint()], [0, Vector2(200, 0), torch(1)])


func test_travel_takes_both_players():
	var add_partner = func(root, _index):
		var own = {"progress_scope": GAME, "persistence": 1, "save_slot": "travelboth"}
		put(add_player(root, "Partner"), CheckpointManager.new(), "Manager2", own)
	build_game("travelboth", {}, add_partner)
	await open(rooms[0])
	await reach(2)
	await go("East")
	eq(inside("Partner/Manager2").travel_to_checkpoint(rooms[0], &"Torch2"), true)
	await ticks(10)
	eq([p.position, inside("Partner").position], [Vector2(400, 0), Vector2(400, 0)])


func test_bad_input_gets_one_message_and_changes_nothing():
	await _reach_three("badmap")
	expect('no checkpoint "Torch2" was reached in')
	expect('no checkpoint "Torch1" was reached in res://none.tscn')
	expect('is_gone(): there is no scene "res://none.tscn"')
	expect('has no node "Gem9"')
	expect('has no node "Gem8"')
	expect('get_level_record(): there is no scene "res://none.tscn"')
	expect("spend() was given -1")
	for _twice in 2:
		eq(m.travel_to_checkpoint(rooms[1], &"Torch2"), false)
		eq(m.travel_to_checkpoint("res://none.tscn", &"Torch1"), false)
		eq([m.is_gone("res://none.tscn", ^"Gem0"), m.spend(-1)], [false, false])
		eq([m.is_gone(rooms[0], ^"Gem9"), m.is_gone(rooms[1], ^"Gem8")], [false, false])
		eq(CheckpointManager.get_level_record("res://none.tscn"), {})
	await ticks(5)
	eq([room_number(), m.get_active_checkpoint(), counts()], [1, torch(1), [4, 0]])
	m.kill()
	eq(m.travel_to_checkpoint(rooms[0], &"Torch1"), false)


func test_visited_rooms_outlive_a_death_and_a_relaunch_but_not_a_restart():
	build_game("visited")
	await open(rooms[0])
	eq(m.get_visited_rooms(), PackedStringArray([rooms[0]]))
	await go("West")
	await die()
	await has_visited_two()
	await open(TITLE)
	await relaunch("continues_and", [slot, "has_visited_two"])
	CheckpointManager.continue_game(slot)
	await ticks(8)
	m.restart_level()
	await ticks(8)
	eq(m.get_visited_rooms(), PackedStringArray([rooms[0]]))


func test_what_is_gone_is_true_of_this_moment_in_every_room(method):
	build_game("gone%d" % method, {"respawn_method": method}, _with_bench)
	await open(rooms[0])
	var paths = [^"Gem0", ^"Gem1", ^"Things/Coin", ^"Enemies/Enemy"]
	var gone = func(index): return paths.map(func(path): return m.is_gone(rooms[index], path))
	eq([gone.call(0), gone.call(2)], [[false, false, false, false], [false, false, false, false]])
	await visit(inside("Gem0"))
	await reach(2)
	await visit(inside("Things/Coin"))
	inside("Enemies/Enemy").queue_free()
	eq(gone.call(0), [true, false, true, true])
	await go("East")
	await visit(inside("Gem1"))
	eq([gone.call(0), gone.call(1)], [[true, false, true, true], [false, true, false, false]])
	await die()
	eq([gone.call(0), gone.call(1)], [[true, false, false, false], [false, false, false, false]])


func test_a_room_answers_for_itself_in_its_ready():
	var script = "extends Node\nvar q\nfunc _ready():\n\tvar m = CheckpointManager.of(self)\n"
	script += "\tq = m.is_gone(owner.scene_file_path, ^'Gem0')\n"
	build_game("goneready", {}, func(root, _index): put(root, code(script).new(), "Asker"))
	await open(rooms[0])
	await visit(inside("Gem0"))
	await go("East")
	eq(inside("Asker").q, false)
	await go("West")
	eq(inside("Asker").q, true)


func test_a_room_has_its_count_of_pickups_for_a_map():
	build_game("counted")
	await open(rooms[0])
	var shown = func(index):
		var record = CheckpointManager.get_level_record(rooms[index])
		return [record.taken.get("pickup"), record.total.get("pickup")]
	eq([shown.call(0), shown.call(1)], [[0, 2], [null, null]])
	await visit(inside("Gem0"))
	await reach(1)
	await visit(inside("Gem1"))
	eq(shown.call(0), [2, 2])
	await go("East")
	eq([shown.call(0), shown.call(1)], [[2, 2], [0, 2]])
	await die()
	eq(shown.call(0), [1, 2])
	m.flush_save()
	eq(CheckpointManager.open_save(slot).get_level_record(rooms[0]).taken, {"pickup": 1})


func test_spending_takes_loose_ones_first_and_rolls_back(method):
	await play(level({"respawn_method": method}))
	m.collect(5)
	await reach(1)
	m.collect(2)
	await ticks(2)
	eq([m.spend(8), m.spend(1, &"q"), m.spend(0), counts()], [false, false, true, [5, 2]])
	eq([m.spend(3), counts(), heard("pickups_changed")[-1]], [true, [4, 0], [&"pickup", 4, 0]])
	m.collect()
	await ticks(2)
	eq(counts(), [4, 1])
	await die()
	eq([counts(), heard("pickups_changed")[-1]], [[5, 0], [&"pickup", 5, 0]])
	m.spend(4)
	await reach(2)
	await die()
	eq(counts(), [1, 0])
	m.rewind_checkpoint()
	await ticks(6)
	eq(counts(), [5, 0])


func test_a_purchase_is_saved_only_with_a_checkpoint():
	await _reach_three("bought")
	m.spend(1)
	m.checkpoint_here()
	m.spend(2)
	await open(TITLE)
	await relaunch("continues_and", [slot, "has_three_left"])


func test_a_sale_that_awaits_is_paid_once_or_not_at_all(begins_before_the_torch):
	var script = """extends Node2D
var q = 0
func run():
	await get_tree().create_timer(0.5).timeout
	if CheckpointManager.of(self).spend(3):
		q += 1
"""
	var root = level({"respawn_delay": 0.1})
	track(root, {"scope": CheckpointTracker.SCOPE_EVERYTHING})
	put(root, code(script).new(), "Z")
	await play(root)
	m.collect(5)
	await reach(1)
	node("Z").run()
	await ticks(2)
	if begins_before_the_torch:
		torch(2).activate()
	else:
		await die()
	await seconds(1)
	var expected = [[2, 0], 1] if begins_before_the_torch else [[5, 0], 0]
	eq([counts(), node("Z").q], expected)
	await die()
	eq([counts(), node("Z").q], expected)


func continues_and(name, method):
	rooms = range(3).map(func(index): return "res://generated/%s_%d.tscn" % [name, index])
	eq(CheckpointManager.continue_game(name), OK)
	await ticks(8)
	await call(method)


func lists_three():
	var expected = [
		{"scene": rooms[0], "id": "Torch1", "position": Vector2(200, 0), "rest_point": true},
		{"scene": rooms[0], "id": "Torch2", "position": Vector2(400, 0), "rest_point": false},
		{"scene": rooms[1], "id": "Torch1", "position": Vector2(200, 0), "rest_point": false},
	]
	eq(m.get_reached_checkpoints(), expected)


func stands_at_the_second_torch():
	eq([room_number(), p.position], [0, Vector2(400, 0)])


func has_visited_two():
	eq([room_number(), m.get_visited_rooms()], [0, PackedStringArray([rooms[0], rooms[2]])])


func has_three_left():
	eq(counts(), [3, 0])


func _reach_three(name, settings = {}):
	build_game(name, settings, _with_bench)
	await open(rooms[0])
	for number in [1, 2]:
		await reach(number)
	await go("East")
	await reach(1)
