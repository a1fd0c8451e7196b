extends "res://support/everything_suite.gd"
## Timers, animations, tiles and sprites under a tracker of everything.


func test_a_timer_and_an_animation_resume(method):
	await play(_full_level(method))
	node("Timer").start()
	await seconds(7)
	torch(1).activate()
	var place = node("Platform").position
	await seconds(1)
	m.respawn_player()
	await until(func(): return count("player_respawned") == 1)
	near(node("Timer").time_left, 3.0, 0.1)
	near(node("Platform").position, place, 2.0)
	await seconds(0.5)
	eq([node("Timer").wait_time, node("Platform").position != place], [10.0, true])


func test_a_paused_animation_resumes_from_where_it_stood(method):
	await play(_full_level(method))
	await seconds(3)
	node("Platform/Mover").pause()
	await _expect_animation_to_return_to(3.0)


func test_a_finished_animation_stays_at_its_end(method):
	await play(_full_level(method))
	node("Platform/Mover").seek(19.9)
	await seconds(0.5)
	await _expect_animation_to_return_to(20.0)


func test_an_animation_that_was_stopped_and_then_sought_returns_to_that_place(method):
	await play(_full_level(method))
	node("Platform/Mover").stop()
	node("Platform/Mover").seek(5.0, true)
	await _expect_animation_to_return_to(5.0)


## Asking a stopped player for its position would log an error.
func test_an_animation_that_was_stopped_returns_to_its_start(method):
	for moment in ["playing", "paused", "finished"]:
		await play(_full_level(method))
		var mover = node("Platform/Mover")
		mover.seek(19.9)
		if moment == "finished":
			await mover.animation_finished
		elif moment == "paused":
			mover.pause()
		mover.stop()
		await _expect_animation_to_return_to(0.0)
		await clean_up()


func test_an_animation_that_a_level_starts_with_paused_or_stopped_returns_to_that(method):
	for ending in ["pause", "stop"]:
		var root = _full_level(method)
		var text = "extends AnimationPlayer\nfunc _ready():\n\tplay(&'move')\n\tseek(4.0, true)\n\t%s()"
		var settings = {"script": code(text % ending), "autoplay": &""}
		put(null, root.get_node("Platform/Mover"), "", settings)
		await play(root)
		await _expect_animation_to_return_to(4.0 if ending == "pause" else 0.0)
		await clean_up()


func test_painted_tiles_return(method):
	await play(_full_level(method))
	node("Tiles").erase_cell(Vector2i(0, 0))
	await reach(1)
	node("Tiles").erase_cell(Vector2i(1, 0))
	node("Tiles").set_cell(Vector2i(-5, 7), 0, Vector2i.ZERO)
	await die()
	var cells = node("Tiles").get_used_cells()
	cells.sort()
	eq(cells, [Vector2i(1, 0), Vector2i(2, 0)])


func test_the_cells_of_an_old_tile_map_return(method):
	var root = _full_level(method, {"debug_mode": true})
	var painted = put(root, TileMap.new(), "Map")
	painted.add_layer(1)
	for x in 3:
		painted.set_cell(1, Vector2i(x, 0), 0, Vector2i.ZERO)
	await play(root)
	node("Map").erase_cell(1, Vector2i(0, 0))
	await reach(1)
	node("Map").erase_cell(1, Vector2i(1, 0))
	node("Map").set_cell(0, Vector2i(4, 4), 0, Vector2i.ZERO)
	await die()
	eq([node("Map").get_used_cells(0), node("Map").get_used_cells(1).size()], [[], 2])
	eq([node("Map").get_cell_source_id(1, Vector2i(1, 0)), m.get_rollback_misses()], [0, []])


func test_an_animation_tree_resumes_without_calling_the_methods_on_its_way(method):
	var root = _full_level(method)
	_animate_by_tree(root.get_node("Platform"))
	await play(root)
	node("Platform/Tree").get("parameters/playback").start(&"move")
	await seconds(3)
	eq(node("Platform").get_meta("rang"), true)
	node("Platform").remove_meta("rang")
	torch(1).activate()
	var place = node("Platform").position
	await seconds(1)
	m.respawn_player()
	await until(func(): return count("player_respawned") == 1)
	await ticks(2)
	near(node("Platform").position, place, 2.0)
	eq([place.x > 50, node("Platform").has_meta("rang")], [true, false])


func test_a_respawn_ends_what_a_kill_zones_timer_would_have_ended():
	var root = _full_level(0)
	put(put(root, load("res://fixtures/kill_zone.gd").new(), "Zone"), Timer.new(), "Timer")
	await play(root)
	await reach(1)
	node("Zone").catch(p)
	await die()
	eq([Engine.time_scale, p.is_physics_processing(), p.can_process()], [1.0, true, true])


func test_a_sprite_that_changed_its_sheet_gets_its_grid_back(method):
	var root = _full_level(method)
	put(root, Sprite2D.new(), "Sprite")
	await play(root)
	put(null, node("Sprite"), "", {"hframes": 6, "vframes": 2, "frame": 9})
	await reach(1)
	put(null, node("Sprite"), "", {"frame": 0, "hframes": 1, "vframes": 1})
	await die()
	eq([node("Sprite").hframes, node("Sprite").vframes, node("Sprite").frame], [6, 2, 9])


## Takes a checkpoint while the platform stands still, lets it move, and dies.
func _expect_animation_to_return_to(time):
	await reach(1)
	node("Platform/Mover").play(&"move")
	node("Platform/Mover").seek(10.0, true)
	await seconds(0.5)
	await die()
	var mover = node("Platform/Mover")
	eq(mover.is_playing(), false)
	if time == 0.0:
		# It may be stopped, and then has no position until it plays.
		mover.play()
	near(mover.current_animation_position, time, 0.1)


## Lets a state machine play the platform's animation, which calls a method after one second.
func _animate_by_tree(platform):
	var player = platform.get_node("Mover")
	player.autoplay = &""
	var animation = player.get_animation(&"move")
	animation.track_set_path(animation.add_track(Animation.TYPE_METHOD), ^".")
	animation.track_insert_key(1, 1.0, {"method": &"set_meta", "args": ["rang", true]})
	var machine = AnimationNodeStateMachine.new()
	machine.add_node(&"move", put(null, AnimationNodeAnimation.new(), "", {"animation": &"move"}))
	put(platform, AnimationTree.new(), "Tree", {"tree_root": machine, "anim_player": ^"../Mover"})
