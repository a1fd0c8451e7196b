extends "res://support/game_suite.gd"
## With `death_rolls_back` off, a death keeps the world and is a rest.

const KEEPS = {"death_rolls_back": false, "respawn_delay": 0.1}
## A game's own death: it takes the player apart, shows a notice, and reloads.
const OWN_DEATH = """extends Node2D
func run():
	var body = get_tree().get_first_node_in_group("player")
	body.get_node("Shape").queue_free()
	body.set_physics_process(false)
	body.modulate.a = 0.0
	owner.get_node("Hud/Notice").show()
	await get_tree().create_timer(0.2).timeout
	get_tree().reload_current_scene()
"""


func clean_up():
	ProjectSettings.set_setting("checkpoints/game/death_rolls_back", true)
	await super()


func test_a_death_keeps_all_but_what_a_rest_sets_back(method):
	for scope in [LEVEL, GAME]:
		for is_saved in 2:
			var settings = {
				"respawn_method": method, "progress_scope": scope, "persistence": is_saved
			}
			await _play("kept%d%d%d" % [method, scope, is_saved], settings)
			await reach(2)
			await _gain()
			await die()
			eq(p.position, Vector2(400, 0))
			await has_kept_all()
			await die()
			await has_kept_all()
			await clean_up()


func test_it_keeps_before_any_checkpoint_too(method):
	await _play("keptstart%d" % method, {"respawn_method": method, "progress_scope": method})
	await _gain()
	await die()
	eq(p.position, Vector2.ZERO)
	await has_kept_all()


func test_a_death_in_another_room_keeps_every_room():
	await _play("keptrooms")
	await reach(2)
	await _gain()
	await go("East")
	await visit(inside("Gem1"))
	inside("Enemies/Enemy").free()
	await die()
	eq([room_number(), p.position, counts(), p.health], [0, Vector2(400, 0), [2, 0], 3])
	eq([has("Gem0"), has("Enemies/Enemy")], [false, true])
	await go("East")
	eq([has("Gem0"), has("Gem1"), has("Enemies/Enemy")], [true, false, true])


func test_quitting_while_down_does_not_undo_the_death(leaves_at_once):
	await _play("keptquit%d" % leaves_at_once, {"auto_respawn": false})
	await reach(2)
	await _gain()
	m.kill()
	if leaves_at_once:
		await open(TITLE)
	else:
		await saved_after(func(): pass)
		CheckpointManager.copy_save(slot, "keptcopy")
	await relaunch("continues_with_all", [slot if leaves_at_once else "keptcopy"])
	CheckpointManager.delete_save("keptcopy")


func test_a_games_own_death_keeps_the_world_and_not_the_corpse(in_rooms):
	var change = func(root, index):
		_with_bench(root, index)
		track(root, {"scope": CheckpointTracker.SCOPE_EVERYTHING})
		root.get_node("Player/Tracker").free()
		put(root, code(OWN_DEATH).new(), "Z")
		put(put(root, CanvasLayer.new(), "Hud"), Label.new(), "Notice", {"visible": false})
	var settings = {"progress_scope": in_rooms, "persistence": 0, "detect_deaths": true}
	build_game("keptown%d" % in_rooms, settings.merged(KEEPS), change)
	await open(rooms[0])
	await _gain()
	inside("Z").run()
	await seconds(0.5)
	eq([count("player_died"), counts(), Score.points, p.health], [1, [1, 0], 1, 1])
	eq([has("Gem0"), has("Things/Coin"), has("Enemies/Enemy")], [false, false, true])
	eq([p.has_node("Shape"), p.is_physics_processing(), p.modulate.a], [true, true, 1.0])
	eq(inside("Hud/Notice").visible, false)


func test_a_respawn_and_a_reload_on_the_next_line_keep_it():
	await _play("keptline", {"progress_scope": LEVEL, "persistence": 0})
	await _gain()
	m.player_died.connect(
		func(_cause):
			m.respawn_player()
			tree.reload_current_scene()
	)
	m.kill()
	await ticks(10)
	await has_kept_all()


func test_a_death_during_a_hold_keeps_the_world_as_the_hold_found_it(method):
	for ending in ["respawn", "reload", "quit"]:
		await _play("kepthold%d%s" % [method, ending], {"respawn_method": method})
		await reach(2)
		await _gain()
		m.hold_checkpoints()
		Score.points += 100
		m.set_flag(&"q", 8)
		m.kill()
		await ticks(2)
		if ending == "quit":
			await open(TITLE)
			CheckpointManager.continue_game(slot)
		elif ending == "reload":
			tree.reload_current_scene()
		await seconds(0.5)
		await has_kept_all()
		Score.points = 5
		await die()
		eq(Score.points, 5, ending)
		await clean_up()


func test_a_rewind_and_a_restart_still_set_the_world_back():
	await _play("keptrewind")
	await reach(1)
	await reach(2)
	await _gain()
	await die()
	eq(m.rewind_checkpoint(), true)
	await ticks(6)
	eq([p.position, has("Gem0"), counts(), Score.points], [Vector2(200, 0), true, [4, 0], 0])
	await _gain()
	await die()
	m.restart_level()
	await ticks(8)
	eq([has("Gem0"), counts(), Score.points], [true, [0, 0], 0])


func test_one_of_two_players_dying_is_no_rest():
	var add_partner = func(root, index):
		_with_bench(root, index)
		var own = KEEPS.merged({"progress_scope": GAME, "persistence": 1, "save_slot": "keptboth"})
		put(add_player(root, "Partner"), CheckpointManager.new(), "Manager2", own)
	build_game("keptboth", KEEPS, add_partner)
	await open(rooms[0])
	await _gain()
	await die()
	eq([has("Enemies/Enemy"), counts()], [false, [0, 1]])
	inside("Partner/Manager2").kill()
	await die()
	await has_kept_all()


func test_a_manager_at_its_default_follows_the_project():
	ProjectSettings.set_setting("checkpoints/game/death_rolls_back", false)
	await _play("keptproject", {"death_rolls_back": true})
	await _gain()
	await die()
	await has_kept_all()


func test_debug_mode_finds_nothing_amiss(method):
	await _play("keptdebug%d" % method, {"debug_mode": true, "respawn_method": method})
	await reach(2)
	await _gain()
	await die()
	await has_kept_all()
	eq(m.get_rollback_misses(), [])


func continues_with_all(name):
	eq(CheckpointManager.continue_game(name), OK)
	await ticks(8)
	await has_kept_all()


func has_kept_all():
	eq([has("Gem0"), has("Things/Coin"), has("Enemies/Enemy")], [false, false, true])
	eq([counts(), Score.points, m.get_flag(&"q"), p.health], [[1, 0], 1, 7, 3])


func _play(name, settings = {}):
	build_game(name, settings.merged(KEEPS), _with_bench)
	await open(rooms[0])


func _gain():
	await visit(inside("Gem0"))
	await visit(inside("Things/Coin"))
	inside("Enemies/Enemy").free()
	m.set_flag(&"q", 7)
	p.health = 1
