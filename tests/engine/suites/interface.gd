extends "res://support/suite.gd"
## HUDs, fades and cameras under a tracker of everything.


func test_a_hud_under_the_camera_returns_and_the_camera_does_not(method):
	var root = _level(method)
	var camera = put(root.get_node("Player"), Camera2D.new(), "Camera", {"process_callback": 0})
	put(put(camera, CanvasLayer.new(), "Hud"), Label.new(), "Score")
	await play(root)
	node("Player/Camera/Hud/Score").text = "1"
	await reach(1)
	node("Player/Camera/Hud/Score").text = "2"
	node("Player/Camera").position = Vector2(5, 5)
	await die()
	eq([node("Player/Camera/Hud/Score").text, m.get_rollback_misses()], ["1", []])
	eq(node("Player/Camera").position, [Vector2(5, 5), Vector2.ZERO][method])


func test_hearts_return_however_they_show_the_health(method):
	var root = _level(method)
	var hud = root.get_node("Hud")
	put(hud, TextureRect.new(), "Strip", {"stretch_mode": TextureRect.STRETCH_TILE})
	put(put(hud, HBoxContainer.new(), "Row"), TextureRect.new(), "Heart")
	for name in ["Life1", "Life2"]:
		put(hud, Sprite2D.new(), name, {"hframes": 3})
	await play(root)
	_show_health(2)
	await reach(1)
	var shown = _shown_health()
	_show_health(1)
	await die()
	eq([_shown_health(), m.get_rollback_misses()], [shown, []])


func test_icons_return_and_the_check_names_a_bar_that_does_not():
	var root = _level(0)
	put(put(root.get_node("Hud"), HBoxContainer.new(), "Row"), TextureRect.new(), "Heart")
	put(root.get_node("Hud"), Sprite2D.new(), "Key")
	put(root.get_node("Hud"), ColorRect.new(), "Bar")
	await play(root)
	await reach(1)
	node("Hud/Row/Heart").free()
	node("Hud/Key").hide()
	node("Hud/Bar").size.x = 30
	node("Hud/Fade").hide()
	await die()
	var misses = m.get_rollback_misses().map(func(miss): return [str(miss.path), miss.property])
	eq(misses, [["Hud/Bar", "size"]])
	eq([node("Hud/Key").visible, node("Hud/Row").get_child_count()], [true, 1])


func test_a_fade_that_the_level_animates_plays_to_its_end(method):
	var root = _level(method)
	var fade = Animation.new()
	fade.add_track(Animation.TYPE_VALUE)
	fade.track_set_path(0, ^"Hud/Fade:modulate:a")
	for time in [0.0, 1.0]:
		fade.track_insert_key(0, time, 1.0 - time)
	var library = AnimationLibrary.new()
	library.add_animation(&"in", fade)
	put(root, AnimationPlayer.new(), "Fader").add_animation_library(&"", library)
	root.get_node("Fader").autoplay = &"in"
	await play(root)
	await seconds(1.5)
	await reach(1)
	node("Fader").play(&"in")
	m.respawn_player()
	await seconds(1.5)
	eq([node("Hud/Fade").modulate.a, m.get_rollback_misses()], [0.0, []])


func test_a_countdown_still_ends_the_pause_that_a_level_starts_in():
	var root = _level(1)
	put(root, load("res://fixtures/countdown.gd").new(), "Countdown")
	await play(root)
	await seconds(1.5)
	await reach(1)
	await reload()
	eq(tree.paused, true)
	await seconds(1.5)
	eq([tree.paused, p.position], [false, Vector2(200, 0)])


func test_a_title_with_a_tracker_of_its_own_stays_hidden_once_its_timer_has_run(method):
	var root = _level(method)
	var title = put(root.get_node("Hud"), Label.new(), "Title")
	track(title, {})
	var once = {"wait_time": 0.5, "one_shot": true, "autostart": true}
	put(root, Timer.new(), "Timer", once).timeout.connect(title.hide, CONNECT_PERSIST)
	await play(root)
	check(node("Hud/Title").visible, "it never showed")
	await seconds(1.0)
	await reach(1)
	await die()
	await seconds(1.0)
	eq([node("Hud/Title").visible, m.get_rollback_misses()], [false, []])


func _level(method):
	var root = level({"respawn_method": method, "debug_mode": true})
	track(root, {"scope": CheckpointTracker.SCOPE_EVERYTHING})
	var fade = put(put(root, CanvasLayer.new(), "Hud"), ColorRect.new(), "Fade")
	fade.set_anchors_preset(Control.PRESET_FULL_RECT)
	return root


func _show_health(health):
	node("Hud/Strip").size.x = 16 * health
	node("Hud/Row/Heart").modulate.a = health / 4.0
	node("Hud/Life1").frame = health
	node("Hud/Life2").visible = health < 2


func _shown_health():
	return [
		node("Hud/Strip").size.x,
		node("Hud/Row/Heart").modulate.a,
		node("Hud/Life1").frame,
		node("Hud/Life2").visible
	]
