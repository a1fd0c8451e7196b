@tool
extends EditorPlugin
## The longest frame of an editor that has a big level open and is left alone.

const Levels = preload("res://levels.gd")
const Meter = preload("res://meter.gd")
const ROUNDS: int = 5
const IDLE_SECONDS: float = 3.0


func _ready() -> void:
	if "--idle" not in OS.get_cmdline_user_args():
		return
	await _longest_frame(2.0)
	while EditorInterface.get_resource_filesystem().is_scanning():
		await _longest_frame(0.2)
	var files: Array[String] = ["res://checkpoints.tscn", "res://areas.tscn"]
	var times: Array = [[], []]
	for side: int in 2:
		ResourceSaver.save(Levels.crowded(["Checkpoint", "Area2D"][side]), files[side])
	for _round: int in ROUNDS:
		for side: int in 2:
			EditorInterface.open_scene_from_path(files[side])
			await _longest_frame(0.0)
			await _longest_frame(1.0)
			assert(EditorInterface.get_edited_scene_root().scene_file_path == files[side])
			times[side].append(await _longest_frame(IDLE_SECONDS))
	var meter: Meter = Meter.new()
	meter.report("idle editor, checkpoints / plain areas", times, "at most 1.5", false)
	meter.free()
	EditorInterface.get_base_control().get_parent().notification(NOTIFICATION_WM_CLOSE_REQUEST)


## In milliseconds, with the pause that the editor makes between frames.
func _longest_frame(seconds: float) -> float:
	var last: int = Time.get_ticks_usec()
	var end: float = last + seconds * 1e6
	var longest: int = 0
	while last <= end:
		await get_tree().process_frame
		var now: int = Time.get_ticks_usec()
		longest = maxi(longest, now - last)
		last = now
	return longest / 1000.0
