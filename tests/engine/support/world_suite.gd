extends "res://support/objects_suite.gd"
## For tests of what a rollback sets back besides places and variables.

const DEBUG = {"debug_mode": true, "debug_overlay": false}


## A second of silence that loops, as music does. A browser plays it by itself, as a sample.
func looping_wav():
	var silence = PackedByteArray()
	silence.resize(44100)
	var looping = {"data": silence, "loop_mode": AudioStreamWAV.LOOP_FORWARD, "loop_end": 44100}
	return put(null, AudioStreamWAV.new(), "", looping)


## The stream as a file.
func as_file(stream, name):
	var path = "res://generated/%s_%d.tres" % [name, OS.get_process_id()]
	code(HOLDER)
	ResourceSaver.save(stream, path)
	return load(path)


func missed():
	return m.get_rollback_misses().map(func(miss): return "%s:%s" % [miss.path, miss.property])


## Stops all sound. The engine lets go of a stream only after its next mix.
func clean_up():
	for player in tree.root.find_children("*", "AudioStreamPlayer", true, false):
		player.stop()
	await super()
	OS.delay_msec(30)
