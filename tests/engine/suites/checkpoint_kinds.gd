extends "res://support/game_suite.gd"
## Checkpoints that take a key press or the next number, saving anywhere, rewinding, and the fade.


func test_a_press_is_needed_while_the_prompt_shows():
	var root = level()
	var prompt = put(root.get_node("Torch1"), Label.new(), "Prompt")
	put(null, root.get_node("Torch1"), "", {"activation_action": &"ui_up", "prompt": prompt})
	await play(root)
	await _press()
	eq([node("Torch1/Prompt").visible, lit()], [false, []])
	p.position = torch(1).position
	await ticks(6)
	eq([node("Torch1/Prompt").visible, lit()], [true, []])
	await _press()
	p.position = AWAY
	await ticks(6)
	eq([node("Torch1/Prompt").visible, lit()], [false, [1]])


func test_a_door_may_take_a_press():
	build_game(
		"pressed", {}, func(root, _index): root.get_node("East").activation_action = &"ui_up"
	)
	await open(rooms[0])
	await go("East")
	eq(room_number(), 0)
	await _press()
	eq([room_number(), p.position], [1, WEST])


func test_an_action_that_does_not_exist_gets_one_message():
	var root = level()
	root.get_node("Torch1").activation_action = &"sit"
	await play(root)
	expect('The action "sit" is not in the Input Map')
	await reach(1)
	eq(lit(), [1])


func test_strict_ordering_accepts_only_the_next_number():
	var root = level({"ordering": CheckpointManager.ORDERING_STRICT})
	root.get_node("Torch4").order = 10
	await play(root)
	for number in [2, 1, 3, 4, 2]:
		await reach(number)
	eq(lit(), [1, 2])
	for number in [3, 4]:
		await reach(number)
	eq(lit(), [1, 2, 3, 4])


func test_a_game_may_save_anywhere():
	var path = saved_level("anywhere")
	await open(path)
	for x in [-100, -200]:
		p.position = Vector2(x, 0)
		await saved_after(m.checkpoint_here)
	await visit(node("Coin0"))
	await die()
	eq([p.position, counts()], [Vector2(-200, 0), [0, 0]])
	await open(TITLE)
	await relaunch("starts_at", [path, -1])


func test_a_rewind_returns_to_the_commit_before(method):
	build_game("rewound%d" % method, {"respawn_method": method})
	await open(rooms[0])
	eq(m.rewind_checkpoint(), false)
	await reach(1)
	await visit(inside("Things/Coin"))
	await go("East")
	await visit(inside("Gem0"))
	await reach(2)
	eq(m.rewind_checkpoint(), true)
	await ticks(8)
	eq([room_number(), p.position, counts()], [0, Vector2(200, 0), [0, 0]])
	eq([Score.points, has("Things/Coin"), m.get_death_count()], [0, true, 0])
	eq(m.rewind_checkpoint(), true)
	await ticks(8)
	eq([p.position, lit(), m.rewind_checkpoint()], [Vector2.ZERO, [], false])


func test_a_rewind_goes_eight_back():
	await play(level())
	for x in 12:
		p.position = Vector2(x, -100)
		m.checkpoint_here()
	var rewinds = 0
	while m.rewind_checkpoint():
		rewinds += 1
		await ticks(2)
	eq([rewinds, p.position], [8, Vector2(3, -100)])


func test_protect_ignores_hits_for_a_while():
	await play(level())
	m.protect(0.5)
	eq(m.report_hit(), false)
	await seconds(0.6)
	eq(m.report_hit(), true)


func test_the_fade_lasts_through_a_change_of_scene():
	var fading = func(root, _index): put(root, CheckpointIndicator.new(), "Hud", {"fade_time": 0.3})
	build_game("faded", {}, fading)
	await open(rooms[0])
	p.position = EAST
	await until(func(): return count("room_entered") == 2)
	var screen = tree.root.get_node("CheckpointsFade/Screen")
	check(screen.color.a > 0.8, "the new room is seen at once: %s" % screen.color.a)
	await seconds(0.5)
	eq([room_number(), screen.visible], [1, false])
	m.kill()
	await until(func(): return count("player_respawned") == 1)
	check(screen.color.a > 0.8, "the respawn is seen")
	await seconds(1)


func _press():
	Input.action_press(&"ui_up")
	await ticks(3)
	Input.action_release(&"ui_up")
	await ticks(6)
