extends Node
## Starts a pilot if the game was run with `-- --autoplay`, or with `-- --autoplay cave`.

## The pilots erase and damage saves, so they keep away from the player's.
const SAVE_FOLDER: String = "user://autoplay"


func _ready() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	if "--autoplay" not in arguments:
		return
	ProjectSettings.set_setting("checkpoints/saves/folder", SAVE_FOLDER)
	var route: String = "cave_route" if "cave" in arguments else "route"
	var pilot: Node = load("res://demo/autoplay/%s.gd" % route).new()
	pilot.name = &"Pilot"
	# It goes on pressing keys while a map or a dialogue has paused the game.
	pilot.process_mode = Node.PROCESS_MODE_ALWAYS
	add_child(pilot)
