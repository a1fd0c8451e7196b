extends Node
## An autoload for `-- --autoplay NAME`. It checks the pilot's reports against `demos/NAME.gd`.


func _ready():
	var demo = OS.get_cmdline_user_args()[1]
	var waiting = load("res://demos/%s.gd" % demo).EXPECTED.duplicate()
	var t = load("res://checks.gd").new()
	t.begin("demo: the autoplay goes through every piece of the %s to the end" % demo)
	while true:
		var line = await get_node("/root/Autoplay/Pilot").reported
		# In an expected line, ? stands for any letter or digit, and * for any text.
		if not waiting.is_empty() and line.match(waiting.front()):
			waiting.pop_front()
		if line.begins_with("finished"):
			break
	t.eq(waiting, [], "never reported:")
	t.end()
	t.finish()
