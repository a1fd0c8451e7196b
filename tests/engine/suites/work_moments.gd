extends "res://support/work_suite.gd"
## Doors, holds, kill zones and lifts.

const TOUCH = "\n@func _ready(): connect('body_entered', func(_body): go())"
const LIFT = """pass
@func _ready():
	var x = create_tween().set_loops().set_speed_scale(2.0)
	x.tween_property(self, 'position:x', 400.0, 6.0)
	x.tween_interval(1.0)
	x.tween_property(self, 'position:x', -200.0, 6.0)"""


func test_a_door_waits_only_for_work_that_has_just_begun_and_can_end():
	for case in [
		["pass", 0], [FLAG, 48], ["await t(3.0); w = 1", 0], ["t(1.0).connect(queue_free)", 0]
	]:
		await start(case[0])
		node("A").go()
		near(await through_door(), case[1], 6, case[0])


func test_a_door_waits_no_longer_than_its_wait_time_with_the_player_safe():
	await start("create_tween().tween_interval(4.0)")
	inside("East").wait_time = 0.5
	node("A").go()
	inside("East").entered.connect(func(): m.kill.call_deferred())
	near(await through_door(), 30, 6)
	eq(count("player_died"), 0)


func test_a_wait_time_that_is_no_time_is_refused():
	await start("pass")
	expect("wait_time")
	inside("East").wait_time = NAN
	eq(inside("East").wait_time, 1.5)


func test_the_player_outruns_a_fuse_and_keeps_a_key_through_a_door():
	await start("v = true; await t(3.0); Stash.k -= 1", "Player")
	p.go()
	await through_door()
	await seconds(4)
	eq([p.v, Stash.k], [true, 0])


func test_settled_comes_when_the_work_ends_and_an_await_on_it_never_hangs():
	await start(FLAG + "\n@func other():\n\twhile true: go(); await t(0.3)")
	eq(m.is_settled(), true)
	await m.settled
	node("A").go()
	eq(m.is_settled(), false)
	await m.settled
	eq([m.is_settled(), node("A").w], [true, 1])
	node("A").other()
	var began = Engine.get_physics_frames()
	await m.settled
	near(Engine.get_physics_frames() - began, 90, 3)


func test_a_checkpoint_in_a_hold_is_taken_at_the_last_release():
	await start(
		"""$'../Manager'.hold_checkpoints(); v = true; await Stash.s
$'../Manager'.release_checkpoints(); v = false"""
	)
	m.hold_checkpoints()
	node("A").go()
	await reach(1)
	m.release_checkpoints()
	await ticks(2)
	eq([m.has_checkpoint, lit()], [false, []])
	Stash.s.emit()
	await ticks(2)
	eq([m.has_checkpoint, lit(), count("checkpoint_reached")], [true, [1], 1])
	await die()
	eq([node("A").v, p.position], [false, Vector2(200, 0)])


func test_a_respawn_and_a_new_room_end_all_holds():
	await start("pass")
	for ending in [die, through_door]:
		var before = count("checkpoint_reached")
		m.hold_checkpoints()
		m.hold_checkpoints()
		m.checkpoint_here()
		await ending.call()
		m.release_checkpoints()
		await ticks(2)
		eq(count("checkpoint_reached"), before)
		await reach(1)
		eq(count("checkpoint_reached"), before + 1)


func test_a_release_with_no_hold_is_a_mistake():
	await start("pass")
	expect("release_checkpoints() was called with no hold")
	m.release_checkpoints()


func test_a_loaders_flag_that_is_on_as_it_takes_a_checkpoint_ends():
	await start(
		"Stash.v = true; await t(0.2); $'../Manager'.checkpoint_here(); await t(0.2); Stash.v = false"
	)
	node("A").go()
	await seconds(1)
	await die()
	eq([m.has_checkpoint, Stash.v], [true, false])


func test_an_area_whose_touch_would_free_it_is_gone_from_a_room_that_was_left():
	var endings = {
		"queue_free()": false,
		"self.call_deferred(&'queue_free')": false,
		"$T.queue_free()": true,
		"pass # queue_free()": true,
	}
	for ending in endings:
		await start("await t(3.0); " + ending + TOUCH)
		await visit(node("A"))
		await through_door()
		await through_door()
		eq(has("A"), endings[ending], ending)


func test_a_timer_whose_timeout_killed_returns_to_how_the_level_starts_it():
	for ending in ["get_tree().call_deferred('reload_current_scene')", "$'../Manager'.kill()"]:
		await start(
			"$T.start(0.5)\n@func _ready(): $T.timeout.connect(func(): w += 1; %s)" % ending,
			"A",
			{"detect_deaths": true}
		)
		node("A").go()
		await light()
		await seconds(5)
		eq([m.get_death_count(), node("A/T").is_stopped()], [1, true], ending)


func test_a_deadly_turret_fires_on_after_a_death_and_a_return():
	var turret = """$T.one_shot = false; $T.start(0.5)
@func _ready(): $T.timeout.connect(func(): w += 1)
@func x(): get_tree().reload_current_scene()"""
	await start(turret)
	node("A").go()
	await light()
	await die()
	await through_door()
	await through_door()
	await seconds(0.6)
	check(node("A").w > 0, "it does not fire")


func test_a_looping_tween_returns_to_its_place(method):
	for time in [1.0, 3.2, 7.0, 30.0]:
		await start(LIFT, "A", {"respawn_method": method, "persistence": 1}, _add_namesake)
		await seconds(time)
		await light()
		var path = await _path_of_lifts()
		await seconds(1.3)
		var before = count("player_respawned")
		m.respawn_player()
		await until(func(): return count("player_respawned") > before)
		_expect_path(await _path_of_lifts(), path, "a respawn at %s s:" % time)
		await open(TITLE)
		CheckpointManager.continue_game(slot)
		await until(func(): return has_lifts())
		await ticks()
		_expect_path(await _path_of_lifts(), path, "Continue at %s s:" % time)


func has_lifts():
	return tree.current_scene and node("L/A")


## The engine tells which node a tween is bound to only by its name.
func _add_namesake(root):
	var settings = {"script": root.get_node("A").get_script(), "position": Vector2(0, 500)}
	put(root.get_node("L"), Node2D.new(), "A", settings)


func _path_of_lifts():
	var path = []
	for _point in 4:
		await seconds(0.5)
		path.append(Vector2(node("A").position.x, node("L/A").position.x))
	return path


## They move by up to 5.6 pixels in a frame.
func _expect_path(got, wanted, title):
	for index in wanted.size():
		near(got[index], wanted[index], 20.0, title)
