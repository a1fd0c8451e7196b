extends "res://support/suite.gd"

var p2:
	get:
		return node("Player2")
var m2:
	get:
		return CheckpointManager.of(p2)


func test_the_world_rolls_back_only_after_both_were_down(method):
	await _play({"respawn_method": method})
	await visit(torch(1), p2)
	p2.position = Vector2(0, 300)
	await visit(node("Coin"))
	await die()
	eq(
		[p.position, p2.position, node("Coin"), counts()],
		[Vector2(200, 0), Vector2(0, 300), null, [0, 1]]
	)
	eq([m.get_death_count(), m2.get_death_count(), count("world_restored")], [1, 0, 0])
	m2.kill()
	await seconds(0.5)
	m.kill()
	await seconds(3)
	check(node("Coin") != null, "the coin is not back")
	eq([counts(), m2.get_loose(), m.get_state(), m2.get_state()], [[0, 0], 0, SAVED, SAVED])
	eq(
		events.filter(func(event): return event[1] == "world_restored").map(func(it): return it[0]),
		["Manager", "Manager2"]
	)
	near(p.position, Vector2(200, 0))
	near(p2.position, Vector2(200, 0))


func test_players_collide_again_once_they_are_apart():
	await _play({})
	torch(1).activate()
	m2.kill()
	await die()
	eq(p.get_collision_exceptions(), [p2])
	p.position = AWAY
	await ticks(2)
	eq([p.get_collision_exceptions(), p2.get_collision_exceptions()], [[], []])


func test_a_player_freed_inside_the_other_leaves_no_exception_behind():
	await _play({})
	await die()
	p2.position = p.position
	m.respawn_player()
	await ticks(2)
	node("Manager2").free()
	p2.free()
	await ticks(2)
	eq(p.get_collision_exceptions(), [])


func test_a_coin_that_both_touch_counts_once():
	await _play({})
	p.collision_mask = 0
	p2.collision_mask = 0
	p2.position = node("Coin").position
	await visit(node("Coin"))
	eq(counts(), [0, 1])


func test_a_teleport_takes_both():
	await _play({})
	torch(1).exit = put(tree.current_scene, Marker2D.new(), "Exit", {"position": AWAY})
	torch(1).activate(p2)
	eq([m.is_teleporting(), p.is_physics_processing()], [true, false])
	await seconds(3)
	near(p.position, AWAY)
	near(p2.position, AWAY)


func test_nobody_waits_for_a_player_who_has_left():
	await _play({})
	node("Manager2").free()
	p2.free()
	await visit(node("Coin"))
	await die()
	eq(counts(), [0, 0])


func test_the_first_managers_level_settings_hold_with_a_warning():
	await _play({})
	expect("Manager2: This manager differs from the level's first in ordering")
	m2.ordering = CheckpointManager.ORDERING_LAST_TOUCHED
	await visit(torch(2), p2)
	await visit(torch(1), p2)
	eq(m2.get_active_checkpoint(), torch(2))


func test_a_second_manager_with_no_player_is_told_so():
	var root = level()
	put(root, CheckpointManager.new(), "Spare")
	expect("Spare: This manager has no player of its own")
	await play(root)
	await die()
	eq(count("player_died"), 1)


func test_an_autoload_keeps_its_player_when_a_second_one_joins():
	var autoload = put(tree.root, CheckpointManager.new(), "Auto")
	var root = level()
	root.get_node("Manager").free()
	await play(root)
	var own = put(add_player(tree.current_scene, "Player2"), CheckpointManager.new(), "Manager2")
	await reach(1)
	await die()
	eq([m, m2, lit(), m.get_death_count(), m2.get_death_count()], [autoload, own, [1], 1, 0])


func test_a_teleport_that_reloads_announces_the_return_of_a_partner_who_was_down():
	await _play({"auto_respawn": false})
	torch(1).exit = torch(4)
	torch(1).exit_reloads_level = true
	m2.kill()
	await ticks()
	torch(1).activate(p)
	await seconds(3)
	var returns = events.filter(func(event): return event[1] == "player_respawned")
	eq([returns.map(func(it): return it[0]), m2.is_protected()], [["Manager2"], true])


func test_a_respawn_in_a_physics_callback_is_not_pushed_off_by_the_partner():
	await _play({})
	torch(1).activate()
	p2.position = Vector2(201, 0)
	var pit = shaped(put(tree.current_scene, Area2D.new(), "Pit", {"collision_mask": 2}))
	pit.position = AWAY
	pit.body_entered.connect(func(_body): m.respawn_player())
	p.position = AWAY
	await ticks(10)
	eq([p.position, p2.position], [Vector2(200, 0), Vector2(201, 0)])


func _play(settings):
	var root = level(settings)
	root.get_node("Player").collision_mask = 3
	put(null, add_player(root, "Player2"), "", {"position": Vector2(-60, 0), "collision_mask": 3})
	put(
		root,
		CheckpointManager.new(),
		"Manager2",
		settings.merged({"player": root.get_node("Player2")})
	)
	shaped(put(root, CheckpointPickup.new(), "Coin", {"position": Vector2(0, 100)}))
	await play(root)
