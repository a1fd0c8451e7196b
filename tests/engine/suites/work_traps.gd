extends "res://support/work_suite.gd"
## Work that must not count, must not be set back, or must not notice that it is followed.
## A key is `Stash.k`, or the node A.

const DEBUG = {"debug_mode": true, "debug_overlay": false}
const LOOP = "\n@func other():\n\twhile true: await t(0.3)"


func test_a_key_that_is_spent_after_the_checkpoint_returns():
	await start("await t(0.3); Stash.k -= 1; queue_free()" + LOOP)
	Stash.k = 1
	node("B").other()
	await light()
	node("A").go()
	await seconds(3)
	await die()
	eq([Stash.k, has("A")], [1, true])


func test_old_work_that_builds_on_new_play_is_left_out_and_named():
	var spends = "await t(0.8)\nif Stash.k > 0: Stash.k -= 1; queue_free()"
	var reads = "await t(0.8)\nif v: queue_free()"
	var polls = "while not v: await t(0.2)\nqueue_free()"
	for body in [spends, reads, polls, "await t(0.8); Stash.a.append(1); queue_free()"]:
		await start(body, "A", DEBUG)
		node("A").go()
		await light()
		Stash.k += 1
		Stash.a.append(2)
		node("A").v = body != spends
		await seconds(2)
		await die()
		eq([Stash.k, Stash.a, has("A")], [0, [], true], body)
		check("play had changed" in "".join(named_work()), "it is not named: " + body)


func test_a_late_reward_is_added_to_the_checkpoints_count():
	await start("await t(0.8); Stash.n += 5; queue_free()")
	node("A").go()
	node("B").go()
	await light()
	Stash.n += 100
	await seconds(2)
	await die()
	eq([Stash.n, has("A"), has("B")], [10, false, false])


func test_a_hidden_key_that_is_revealed_and_taken_returns():
	await start("hide(); await t(0.5); show()")
	node("A").go()
	await light()
	await seconds(1)
	node("A").queue_free()
	await die()
	check(node("A").visible, "it is hidden")


func test_a_loop_is_left_out_and_runs_on():
	var by_tween = "create_tween().set_loops().tween_callback(func(): Stash.n += 1).set_delay(0.5)"
	for body in ["while true: await t(0.5); Stash.n += 1", by_tween]:
		await start(body)
		node("A").go()
		await ticks(40)
		await light()
		await seconds(7)
		await die()
		eq(Stash.n, 1, body)
		await seconds(2.1)
		check(Stash.n >= 4, "it has stopped: " + body)


func test_a_flag_that_an_old_loop_has_set_ends():
	await start(
		(
			FLAG
			+ "\n@func other():\n\twhile true:\n\t\tawait t(0.3)\n\t\tif Stash.k: Stash.k = 0; $'../A'.go()"
		)
	)
	node("B").other()
	await seconds(7)
	Stash.k = 1
	await ticks(25)
	eq(node("A").v, true)
	await light()
	await seconds(2)
	await die()
	eq(node("A").v, false)


func test_a_longer_job_only_ends_what_it_began():
	for wait in ["t(10.0)", "create_tween().tween_interval(10.0).finished"]:
		await start("v = true; await %s; v = false; w += 1" % wait, "Player")
		p.go()
		await light()
		await seconds(11)
		await die()
		eq([p.v, p.w], [false, 0], wait)


func test_the_levels_start_is_a_checkpoint(method):
	for wait in ["t(0.8)", "get_tree().process_frame"]:
		var body = "pass\n@func _ready(): v = true; await %s; v = false; Stash.n += 1" % wait
		await start(body, "Player", {"respawn_method": method})
		for _death in 2:
			await seconds(1.5)
			await die()
		await seconds(1.5)
		eq([p.v, Stash.n], [false, 1], wait)


func test_an_effect_that_old_work_adds_and_removes_stays_away():
	await start(
		"""await t(0.3); var x = load('res://fixtures/box.tscn').instantiate()
$'../L'.add_child(x); await t(0.3); x.queue_free()"""
	)
	node("A").go()
	await light()
	await seconds(2)
	await die()
	eq(node("L").get_child_count(), 0)


func test_an_effect_that_is_set_back_lives_as_long_as_its_job():
	await start(
		"""await t(0.8); var x = load('res://fixtures/box.tscn').instantiate()
$'../L'.add_child(x); Engine.set_meta('x', x.get_instance_id()); await t(0.8)
Engine.set_meta('was_alive', is_instance_valid(x))"""
	)
	await light()
	node("A").go()
	await die()
	await until(func(): return Engine.has_meta("x"))
	await ticks(3)
	eq(node("L").get_child_count(), 0)
	await seconds(1)
	eq([Engine.get_meta("was_alive"), is_instance_id_valid(Engine.get_meta("x"))], [true, false])


func test_an_await_that_was_set_back_is_so_whenever_it_wakes():
	await start("$P.play('x'); await $P.animation_finished; queue_free()")
	await light()
	node("A").go()
	await die()
	await seconds(8)
	node("A/P").play(&"x")
	await seconds(1)
	check(has("A"), "it is gone")


func test_five_seconds_are_game_seconds():
	for case in [[0.25, 60], [1.0, 240], [1.0, 20]]:
		await start(
			"v = true; await get_tree().create_timer(4.0, false).timeout; v = false; w += 1"
		)
		Engine.time_scale = case[0]
		Engine.physics_ticks_per_second = case[1]
		node("A").go()
		await light()
		tree.paused = true
		await ticks(400)
		tree.paused = false
		await ticks(4.5 / case[0] * case[1])
		await die()
		eq(node("A").w, 1, str(case))
		Engine.time_scale = 1.0
		Engine.physics_ticks_per_second = 60


func test_an_old_bomb_does_not_leave_the_player_dead():
	for ending in ["$'../Manager'.kill()", "$'../Manager'.kill.call_deferred()"]:
		await start("await t(0.5); Stash.n = -1; " + ending)
		node("A").go()
		await light()
		await seconds(2)
		eq([Stash.n, count("player_died") > 0], [0, true], ending)


func test_a_bomb_that_was_lit_after_the_checkpoint_does_not_kill_again():
	await start("await t(1.0); $'../Manager'.kill()")
	await light()
	node("A").go()
	await ticks(6)
	await die()
	await seconds(2)
	eq(m.get_death_count(), 1)


func test_the_games_own_death_sequence_is_not_set_back():
	await start("await t(0.2); $'../Manager'.kill(); await t(0.6); w = 3")
	await light()
	node("A").go()
	await seconds(2)
	eq([node("A").w, m.get_death_count()], [3, 1])


func test_what_is_cut_short_is_named():
	var restarts = """v = true
if x: x.kill()
x = create_tween(); x.tween_interval(0.8); x.tween_callback(set.bind('v', false))
@var x"""
	var cases = [
		[restarts, func(): node("A").go(), die, "a tween of A: it was cancelled"],
		["v = true; await Stash.s; v = false", Stash.s.emit, die, "an await on /root/Stash:s"],
		[FLAG, func(): pass, reload, "an await on a timer: it was cancelled"],
	]
	for case in cases:
		await start(case[0], "A", DEBUG)
		node("A").go()
		await light()
		case[1].call()
		await case[2].call()
		await ticks(4)
		check(case[3] in "".join(named_work()), "%s is not among %s" % [case[3], named_work()])
