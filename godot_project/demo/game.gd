extends Node
## What lasts from level to level. Each level's ScoreTracker rolls the score back with the world.

signal score_changed(score: int)

const TITLE: String = "res://demo/ui/title.tscn"
const FIRST_LEVEL: String = "res://demo/levels/meadow.tscn"

var slot: String = "default"
var keys: int = 0
var score: int = 0:
	set(value):
		score = value
		score_changed.emit(score)


func _ready() -> void:
	if "--autoplay" in OS.get_cmdline_user_args():
		slot = "autoplay"
		var route: String = "cave_route" if "cave" in OS.get_cmdline_user_args() else "route"
		var autoplay: GDScript = load("res://demo/autoplay/%s.gd" % route)
		add_child(autoplay.new())
