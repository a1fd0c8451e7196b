extends "res://support/game_suite.gd"
## Doors that keep motion, and grace on arrival. Room 0 has a door in its ceiling, which leads to
## one in the floor of room 1.

const UP = Vector2(0, -2000)
const DOWN = Vector2(3000, 2000)


func test_a_jump_keeps_its_speed_its_facing_and_its_offset(in_rooms):
	await _play("jump%d" % in_rooms, {"progress_scope": in_rooms})
	p.get_node("Look").flip_h = true
	p.get_node("Hand").scale.x = -1
	var arrival = await _jump(Vector2(40, 0), Vector2(30, -600))
	eq([room_number(), arrival.velocity], [1, Vector2(30, -600)])
	near(arrival.position, DOWN + Vector2(44, 0), 3)
	eq([p.get_node("Look").flip_h, p.get_node("Hand").scale.x], [true, -1.0])
	await seconds(1)
	eq(room_number(), 1)
	check(p.position.y < DOWN.y - 500, "it did not fly on")


func test_a_door_at_its_defaults_stops_the_player_at_its_own_position():
	await _play("plain", {}, {"keeps_motion": false})
	var arrival = await _jump(Vector2(40, 0), Vector2(0, -600))
	eq([arrival.position, arrival.velocity, m.is_protected()], [DOWN, Vector2.ZERO, false])


func test_a_weak_jump_falls_back_into_the_room_below(in_rooms):
	await _play("weak%d" % in_rooms, {"progress_scope": in_rooms, "fall_distance": 300})
	await _jump(Vector2(-30, 0), Vector2(0, -120))
	p.gravity = 2000.0
	await until(func(): return _arrivals().size() == 2, 120)
	await ticks(30)
	eq([room_number(), count("player_died"), _arrivals().size()], [0, 0, 2])
	near(p.position.x, -30.0, 1)
	check(p.position.y > UP.y + 50, "it did not fall on")


func test_a_player_who_stays_in_the_door_stays_in_the_room():
	await _play("stay")
	await _jump(Vector2.ZERO, Vector2(0, -120))
	p.velocity = Vector2.ZERO
	await seconds(1)
	eq(room_number(), 1)


func test_the_way_back_outlives_a_reload():
	await _play("again", {"progress_scope": LEVEL, "respawn_method": 1})
	await _jump(Vector2.ZERO, Vector2(0, -600))
	await die()
	eq([room_number(), p.position], [1, DOWN])
	p.gravity = 2000.0
	await until(func(): return _arrivals().size() == 2, 120)
	eq(room_number(), 0)


func test_a_narrower_door_takes_the_player_in():
	await _play("narrow", {}, {}, 40)
	var arrival = await _jump(Vector2(90, 0), Vector2(0, -600))
	near(arrival.position, DOWN + Vector2(12, 0))


func test_a_wall_behind_the_door_does_not_take_the_speed():
	await _play("wall")
	add_floor(room(), UP + Vector2(0, -38))
	eq((await _jump(Vector2.ZERO, Vector2(0, -600))).velocity, Vector2(0, -600))


func test_a_main_scene_keeps_the_motion_of_its_player():
	var main = under_main_scene("mainjump", {}, true)
	await open(main)
	tree.node_added.connect(_keep_motion)
	p.global_position = EAST - Vector2(60, -6)
	p.velocity = Vector2(300, 0)
	await until(func(): return count("room_entered") == 2)
	tree.node_added.disconnect(_keep_motion)
	eq([room_number(), p.velocity, p.global_position.y], [1, Vector2(300, 0), 6.0])


func test_a_partner_comes_along_at_the_same_speed():
	var add_partner = func(root, _index):
		var settings = {"gravity_scale": 0.0, "linear_damp_mode": 1, "position": Vector2(-80, 0)}
		var partner = shaped(put(root, RigidBody2D.new(), "Partner", settings))
		var own = {"progress_scope": GAME, "persistence": 1, "save_slot": "both"}
		put(partner, CheckpointManager.new(), "Manager2", own)
	await _play("both", {}, {"arrival_grace_time": 1.0}, 200, add_partner)
	await _jump(Vector2.ZERO, Vector2(0, -600))
	await ticks(20)
	near(inside("Partner").linear_velocity, Vector2(0, -600), 1)
	eq([room_number(), inside("Partner/Manager2").is_protected()], [1, true])


func test_hits_are_ignored_for_the_arrival_grace_time(in_rooms):
	var add_spikes = func(root, index):
		if index == 1:
			shaped(put(root, CheckpointHazard.new(), "Spikes", {"position": DOWN}))
	var door = {"keeps_motion": false, "arrival_grace_time": 0.5}
	await _play("grace%d" % in_rooms, {"progress_scope": in_rooms}, door, 200, add_spikes)
	await _jump(Vector2.ZERO, Vector2(0, -600))
	await ticks(25)
	eq([count("player_died"), m.is_protected(), m.report_hit()], [0, true, false])
	await ticks(10)
	eq([count("grace_ended"), count("player_died")], [1, 1])


func test_a_bad_grace_time_is_corrected():
	await _play("badgrace")
	expect("arrival_grace_time cannot be -1")
	inside("Up").arrival_grace_time = -1
	eq(inside("Up").arrival_grace_time, 0.0)


func test_endless_protection_lasts_until_it_is_ended():
	await _play("endless")
	m.protect(INF)
	await go("East")
	m.return_to_safe_ground()
	await seconds(5)
	eq([m.is_protected(), m.report_hit(), p.modulate.a], [true, false, 1.0])
	m.protect(0)
	eq([m.is_protected(), count("grace_ended")], [false, 1])


func test_a_death_ends_protection_and_ending_protection_leaves_the_grace_time():
	await _play("ended")
	m.protect(INF)
	await die()
	m.protect(9)
	m.protect(0)
	eq(m.is_protected(), true)
	await seconds(1.6)
	eq([m.is_protected(), count("grace_ended")], [false, 1])


func _play(name, settings = {}, door = {}, width = 200, more = func(_root, _index): pass):
	var add_shaft = func(root, index):
		put(root.get_node("Player"), Sprite2D.new(), "Look")
		put(root.get_node("Player"), Node2D.new(), "Hand")
		var own = {"keeps_motion": true, "position": [UP, DOWN][index]}
		own.merge({"target_scene": rooms[1 - index], "target_door": ["Down", "Up"][index]})
		var shaft = put(root, CheckpointDoor.new(), ["Up", "Down"][index], door.merged(own))
		shaped(shaft, Vector2([200, width][index], 16))
		more.call(root, index)
	build_game(name, settings, add_shaft, 2)
	await open(rooms[0])
	events.clear()


## Jumps at the ceiling door, and returns how the player stood and moved on `room_entered`.
func _jump(offset, velocity):
	var arrival = {}
	var note = func(_scene): arrival.merge({"position": p.position, "velocity": p.velocity})
	var listen = func(added):
		if added is CheckpointManager:
			added.room_entered.connect(note)
	tree.node_added.connect(listen)
	p.position = UP + offset + Vector2(0, 80)
	await ticks(4)
	p.velocity = velocity
	await until(func(): return not arrival.is_empty())
	tree.node_added.disconnect(listen)
	return arrival


func _arrivals():
	return heard("room_entered")


func _keep_motion(added):
	if added is CheckpointDoor:
		added.keeps_motion = true
