extends "res://support/save_suite.gd"
## For tests of one tracker of everything, on a level with a little of each kind.

const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}


func _full_level(method, settings = {}):
	var root = level(settings.merged({"respawn_method": method}))
	track(root, EVERYTHING)
	put(root, CheckpointTracker.new(), "Tracker2", EVERYTHING.merged({"target": ^"Score"}))
	var folder = put(put(root, Node2D.new(), "A"), Node2D.new(), "B")
	for index in 2:
		thing(folder, "coin", "Coin%d" % index, 100 * index, {"linger": 0.0})
	thing(root.get_node("A"), "enemy", "Enemy", 500)
	put(put(root, CanvasLayer.new(), "Hud"), Label.new(), "Score", {"text": "0"})
	put(root, Timer.new(), "Timer", {"wait_time": 10})
	_add_platform(root)
	var tiles = put(root, TileMapLayer.new(), "Tiles")
	for x in 3:
		tiles.set_cell(Vector2i(x, 0), 0, Vector2i.ZERO)
	return root


func _add_platform(root):
	var animation = put(null, Animation.new(), "", {"length": 20})
	animation.add_track(Animation.TYPE_VALUE)
	animation.track_set_path(0, ^".:position")
	for time in [0, 20]:
		animation.track_insert_key(0, time, Vector2(time * 20, 300))
	var library = AnimationLibrary.new()
	library.add_animation(&"move", animation)
	var player = put(put(root, Node2D.new(), "Platform"), AnimationPlayer.new(), "Mover")
	player.add_animation_library(&"", library)
	player.autoplay = &"move"
