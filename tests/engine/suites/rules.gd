extends "res://support/suite.gd"


func test_a_touched_checkpoint_becomes_active():
	await play(level())
	eq([m.get_state(), m.has_checkpoint, m.get_active_checkpoint()], [FRESH, false, null])
	await reach(2)
	eq([m.get_state(), m.has_checkpoint, m.get_active_checkpoint()], [SAVED, true, torch(2)])
	eq(m.current_checkpoint_position, Vector2(400, 0))
	eq(heard("checkpoint_reached"), [[Vector2(400, 0)]])
	eq(heard("checkpoint_activated"), [[Vector2(400, 0)]])
	eq(lit(), [2])


func test_a_fall_is_one_respawn_at_the_checkpoint_after_the_delay():
	await play(level({"fall_limit_enabled": true}))
	await reach(2)
	p.position = Vector2(0, 1001)
	await ticks()
	eq(m.get_state(), RESPAWNING)
	eq(await until(func(): return m.get_state() == SAVED), 72)
	await seconds(2)
	eq(heard("player_died"), [[&"fall"]])
	eq(heard("player_respawned"), [[Vector2(400, 0)]])
	eq(p.position, Vector2(400, 0))


func test_with_no_checkpoint_a_death_returns_to_the_start(method):
	var root = level({"respawn_method": method})
	root.get_node("Player").position = Vector2(-50, 7)
	await play(root)
	p.position = AWAY
	await die()
	eq([p.position, m.get_state(), m.get_death_count()], [Vector2(-50, 7), FRESH, 1])


func test_an_earlier_checkpoint_is_refused():
	await play(level())
	await reach(3)
	m.collect()
	await reach(1)
	eq([m.get_active_checkpoint(), counts(), lit()], [torch(3), [0, 1], [3]])


func test_the_active_checkpoint_banks_nothing():
	await play(level())
	m.collect(2)
	await reach(1)
	m.collect(3)
	await reach(1)
	eq([counts(), count("checkpoint_reached")], [[2, 3], 1])


func test_a_new_checkpoint_banks_its_reward_and_that_ticks_pickups():
	await play(level())
	torch(1).pickup_reward = 1
	m.collect(4)
	await reach(1)
	eq(counts(), [5, 0])
	m.collect(4, &"gem")
	p.position = torch(2).position
	await ticks(2)
	eq(counts(&"gem"), [0, 4])
	m.collect(1, &"gem")
	await ticks()
	eq(counts(&"gem"), [5, 0])
	eq(heard("pickups_changed").back(), [&"gem", 5, 0])


func test_a_respawn_drops_loose_pickups(method):
	await play(level({"respawn_method": method}))
	m.collect(4)
	await reach(1)
	m.collect(3)
	await ticks()
	await die()
	eq(counts(), [4, 0])
	eq(heard("pickups_changed").back(), [&"pickup", 4, 0])


func test_nothing_counts_while_down():
	await play(level())
	await reach(1)
	m.collect()
	await ticks()
	m.kill()
	await ticks()
	m.collect(9)
	await reach(4)
	eq([torch(4).activate(), m.get_active_checkpoint(), counts()], [false, torch(1), [0, 1]])


func test_grace_ignores_hits_until_it_ends():
	await play(level())
	m.respawn_player()
	for _tick in 60:
		eq(m.report_hit(), false)
		await ticks()
	eq(await until(func(): return not m.is_protected()), 30)
	eq([count("grace_ended"), m.get_death_count(), m.report_hit()], [1, 0, true])
	await ticks()
	eq(heard("player_died"), [[&"hit"]])


func test_grace_does_not_stop_a_fall():
	await play(level())
	await die()
	m.report_fall()
	await ticks()
	eq([m.get_state(), m.get_death_count()], [RESPAWNING, 2])


func test_death_comes_first_on_its_tick():
	for hit_first in [true, false]:
		await play(level())
		p.position = torch(2).position
		await ticks(2)
		for call in (
			[m.report_hit, m.collect.bind(3)] if hit_first else [m.collect.bind(3), m.report_hit]
		):
			call.call()
		await ticks(3)
		eq([m.get_state(), m.has_checkpoint, counts()], [RESPAWNING, false, [0, 0]])


func test_one_death_however_many_reports():
	await play(level())
	for _tick in 10:
		m.report_hit()
		m.report_fall()
		m.kill()
		await ticks()
	eq([m.get_death_count(), count("player_died"), m.report_hit()], [1, 1, false])


func test_with_no_grace_a_hit_kills_at_once():
	await play(level({"grace_time": 0.0}))
	m.player_respawned.connect(func(_place): m.report_hit(), CONNECT_ONE_SHOT)
	await die()
	eq(m.get_death_count(), 2)


func test_the_wait_is_in_game_seconds():
	await play(level())
	Engine.time_scale = 30.0
	await ticks(2)
	m.kill()
	await ticks()
	eq(await until(func(): return m.get_state() == FRESH), 3)


func test_kill_works_in_grace_and_passes_its_cause():
	await play(level())
	await die()
	eq([m.is_protected(), m.report_hit()], [true, false])
	m.kill(&"lava")
	await ticks()
	eq(heard("player_died").back(), [&"lava"])


func test_the_defaults_are_those_of_the_contract():
	var expected = {
		CheckpointManager:
		(
			"ordering=0 lit_mode=0 respawn_delay=1.2 grace_time=1.5 auto_respawn=true respawn_method=0 "
			+ "keep_on_reload=true freeze_player=true blink_during_grace=true fall_limit_enabled=false "
			+ "fall_limit_y=1000.0 fall_distance=0.0 persistence=0 debug_mode=false player=null "
			+ 'level_root=null level_id=&"" save_slot="default" debug_start_at=null debug_overlay=true'
		),
		Checkpoint:
		(
			'order=0 checkpoint_id=&"" enabled=true activated=false pickup_reward=0 exit=null '
			+ "exit_freeze_time=2.67 exit_reloads_level=false respawn_delay_override=-1.0 modifiers={} "
			+ "grace_time_override=-1.0 spawn_point=null activation_particles_scene=null"
		),
		CheckpointTracker:
		(
			'target=NodePath("..") scope=0 all_script_variables=false restore_to=0 rebuild=false '
			+ 'pickup_kind=&"" properties=PackedStringArray()'
		),
		CheckpointPickup: 'kind=&"pickup" amount=1',
		CheckpointHazard: 'cause=&"hit"',
	}
	for type in expected:
		var made = type.new()
		for pair in expected[type].split(" "):
			var property = pair.get_slice("=", 0)
			check(property in made, "there is no " + property)
			eq(made.get(property), str_to_var(pair.get_slice("=", 1)), property)
		made.free()
