extends "res://support/world_suite.gd"
## Connections, statics, the engine's resources, cameras, sound and rays.

const WAKER = """extends Node2D
signal s
var n = 0
func a(): n += 1
func b(amount, node): n += amount * int(node == self)
func _ready(): s.connect(a)
"""


func test_connections_return_after_deaths_rebuilds_doors_and_loads(method):
	await _start({"One": WAKER, "Two": WAKER}, {"respawn_method": method})
	inside("One").s.connect(inside("Two").b.bind(10, inside("Two")))
	inside("One").s.disconnect(inside("One").a)
	await reach(1)
	var undo = func():
		inside("One").s.disconnect(inside("Two").b)
		inside("One").s.connect(inside("Two").a)
		await die()
	var free = func():
		inside("One").free()
		inside("Two").free()
		await die()
	for step in [undo, free, _there_and_back, _continue, undo]:
		await step.call()
		inside("Two").n = 0
		inside("One").s.emit()
		eq([inside("One").n, inside("Two").n], [0, 10])


func test_what_a_node_connects_late_by_itself_is_neither_broken_nor_doubled(method):
	var late = WAKER.replace("s.connect(a)", "(func(): s.connect(a)).call_deferred()")
	await _start({"One": late}, {"respawn_method": method})
	for step in [die, reach.bind(1), die, _continue]:
		await step.call()
		await ticks(4)
		eq(inside("One").s.get_connections().size(), 1)


func test_a_one_shot_connection_is_armed_again():
	await _start({"One": WAKER.replace("s.connect(a)", "s.connect(a, CONNECT_ONE_SHOT)")})
	await reach(1)
	for _life in 2:
		inside("One").s.emit()
		inside("One").s.emit()
		eq(inside("One").n, 1)
		await die()


func test_a_save_cannot_connect_a_method_of_the_engine():
	await _start({"One": WAKER})
	inside("One").s.connect(inside("One").b.bind(1, null))
	await reach(1)
	m.flush_save()
	await open(TITLE)
	var text = FileAccess.get_file_as_string(file())
	check('"b"' in text, "the connection was not saved")
	write(file(), text.replace('"b"', '"set"'))
	await _continue()
	eq(inside("One").s.get_connections().size(), 1)


func test_statics_belong_to_the_game(method):
	var text = "extends Node2D\nstatic var x = 1\n# %d %d" % [method, OS.get_process_id()]
	await _start({"One": text}, {"respawn_method": method})
	inside("One").x = 2
	await die()
	eq(inside("One").x, 1)
	inside("One").x = 3
	await go("East")
	inside("One").x = 4
	await go("West")
	eq(inside("One").x, 4)
	await reach(1)
	inside("One").x = 5
	await die()
	eq(inside("One").x, 4)
	await relaunch("has_static", [slot, 4])
	await open(TITLE)
	CheckpointManager.new_game(rooms[0], slot)
	await ticks(6)
	eq(inside("One").x, 1)


func has_static(name, value):
	CheckpointManager.continue_game(name)
	await ticks(8)
	eq(inside("One").x, int(value))


func test_the_engines_resources_return(method):
	await _start({}, {"respawn_method": method}, _add_ice)
	for wanted in [[Vector2(32, 32), 1.0, 0.5], [Vector2(8, 9), 0.25, 0.75]]:
		_set_ice(wanted)
		await reach(1 if wanted[1] == 1.0 else 2)
		_set_ice([Vector2(70, 1), 0.0, 2.0])
		await die()
		eq(_ice(), wanted)
	_set_ice([Vector2(70, 1), 0.0, 2.0])
	await die()
	await _continue()
	eq(_ice(), [Vector2(8, 9), 0.25, 0.75])


func test_a_cameras_limits_return_and_stay_in_their_room(method):
	var limits = [1000, 2000, 3000]
	var add_camera = func(root):
		put(
			root.get_node("Player"),
			Camera2D.new(),
			"Eye",
			{"limit_right": limits.pop_front(), "process_callback": 0}
		)
	await _start({}, {"respawn_method": method}, add_camera)
	p.get_node("Eye").zoom = Vector2(2, 2)
	await reach(1)
	put(null, p.get_node("Eye"), "", {"limit_right": 5, "zoom": Vector2(3, 3)})
	await die()
	eq([p.get_node("Eye").limit_right, p.get_node("Eye").zoom], [1000, Vector2(2, 2)])
	await go("East")
	eq(p.get_node("Eye").limit_right, 2000)
	await die()
	eq([room_number(), p.get_node("Eye").limit_right], [0, 1000])
	await go("East")
	await reach(1)
	await die()
	eq([room_number(), p.get_node("Eye").limit_right], [1, 2000])


func test_a_loop_returns_and_one_that_plays_on_is_not_touched():
	await _play_and_die(as_file(looping_wav(), "a"), as_file(looping_wav(), "b"))


func test_so_does_a_stream_with_no_end():
	if lacks("mixing"):
		return
	var first = as_file(AudioStreamGenerator.new(), "c")
	await _play_and_die(first, as_file(AudioStreamGenerator.new(), "d"))


func test_a_sound_that_is_added_in_play_plays_on():
	await _start()
	await reach(1)
	put(put(room(), AudioStreamPlayer.new(), "One"), Timer.new(), "Two")
	await die()
	check(has("One/Two"), "it was freed")


func test_a_3d_node_returns(method):
	if lacks_class("Node3D"):
		return
	var add = func(root):
		put(put(root, ClassDB.instantiate("Node3D"), "One"), code(HOLDER).new(), "Two")
	await _start({}, {"respawn_method": method}, add)
	inside("One").position.z = 3.0
	await reach(1)
	inside("One/Two").x = 1
	inside("One").position.z = 9.0
	await die()
	eq([inside("One").position.z, inside("One/Two").x], [3.0, null])
	inside("One").free()
	await die()
	eq(inside("One").position.z, 3.0)


func test_a_ray_has_looked_again_when_the_player_is_back():
	var add = func(root):
		add_floor(root, Vector2(0, 500))
		put(root, RayCast2D.new(), "One", {"position": Vector2(0, 490)})
	await _start({}, {}, add)
	await reach(1)
	inside("One").position.x = 100
	var hits = []
	m.player_respawned.connect(func(_place): hits.append(inside("One").get_collision_point().x))
	await die()
	eq(hits, [0.0])


func test_a_pickup_that_is_never_set_back_keeps_its_count(method):
	var keep = func(root): track(root.get_node("Gem0"), {"restore_to": 3})
	await _start({}, {"respawn_method": method}, keep)
	await visit(inside("Gem0"))
	await visit(inside("Gem1"))
	for step in [die, _continue]:
		await step.call()
		eq([has("Gem0"), has("Gem1"), counts()], [false, true, [1, 0]])


func test_a_main_scenes_tracker_leaves_the_rooms_to_themselves():
	var main = load(under_main_scene("swapped", {}, false)).instantiate()
	track(main, EVERYTHING)
	CheckpointManager.new_game(save_scene(main), slot)
	await ticks(8)
	var parts = room().get_child_count()
	await reach(1)
	await go("East")
	await go("East")
	await die()
	inside("East").rotation = 1.0
	await die()
	eq(inside("East").rotation, 0.0)
	var scenes = tree.current_scene.get_children().filter(func(child): return child.scene_file_path)
	eq([room_number(), scenes.size(), room().get_child_count()], [0, 1, parts])


## The fixture was written by the release of format 2, which had this room among its globals.
func test_a_room_that_an_old_save_has_among_its_globals_opens_whole():
	var scene = load(under_main_scene("misplaced", {}, false)).instantiate()
	put(scene, CheckpointTracker.new(), "All", EVERYTHING)
	save_scene(scene, "misplaced_whole")
	write(file(), read("res://saves/version_2_main_scene.json"))
	for _launch in 2:
		eq(CheckpointManager.continue_game(slot), OK)
		await ticks(8)
		await die()
		eq([inside("Enemies").rotation, has("Things"), inside("Summoned").hp], [1.0, false, 8])
		eq(room().get_children().filter(func(child): return "hp" in child).size(), 1)
		await reach(2)
		await open(TITLE)


func _there_and_back():
	await go("East")
	await go("West")


func _add_ice(root):
	var shader = put(null, Shader.new(), "", {"code": "shader_type canvas_item; uniform float x;"})
	var material = put(null, ShaderMaterial.new(), "", {"shader": shader})
	material.set_shader_parameter("x", 0.5)
	var settings = {"physics_material_override": PhysicsMaterial.new(), "material": material}
	shaped(put(root, StaticBody2D.new(), "Ice", settings.merged({"position": Vector2(0, 900)})))


func _ice():
	var ice = inside("Ice")
	var friction = ice.physics_material_override.friction
	return [inside("Ice/Shape").shape.size, friction, ice.material.get_shader_parameter("x")]


func _set_ice(values):
	inside("Ice/Shape").shape.size = values[0]
	inside("Ice").physics_material_override.friction = values[1]
	inside("Ice").material.set_shader_parameter("x", values[2])


func _play_and_die(first, second):
	await _start({}, {}, func(root): put(root, AudioStreamPlayer.new(), "One"))
	var player = inside("One")
	put(null, player, "", {"stream": first, "playing": true})
	await die()
	eq(player.playing, false)
	player.play()
	await reach(1)
	var playback = player.get_stream_playback().get_instance_id()
	player.volume_db = -3.0
	await die()
	eq([player.get_stream_playback().get_instance_id(), player.volume_db], [playback, -3.0])
	put(null, player, "", {"stream": second, "playing": true})
	await die()
	eq([player.stream, player.playing], [first, true])
	put(null, player, "", {"volume_db": -80.0, "playing": false})
	await die()
	eq([player.playing, player.volume_db], [true, 0.0])
