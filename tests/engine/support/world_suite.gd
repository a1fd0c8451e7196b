extends "res://support/objects_suite.gd"
## For tests of what a rollback sets back besides places and variables.

const DEBUG = {"debug_mode": true, "debug_overlay": false}


## A stream that never ends, as a file.
func loop(name):
	var path = "res://generated/%s_%d.tres" % [name, OS.get_process_id()]
	code(HOLDER)
	if not ResourceLoader.exists(path):
		ResourceSaver.save(AudioStreamGenerator.new(), path)
	return load(path)


func missed():
	return m.get_rollback_misses().map(func(miss): return "%s:%s" % [miss.path, miss.property])


## Stops all sound. The engine lets go of a stream only after its next mix.
func clean_up():
	for player in tree.root.find_children("*", "AudioStreamPlayer", true, false):
		player.stop()
	await super()
	OS.delay_msec(30)
