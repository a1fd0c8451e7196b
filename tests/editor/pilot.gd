extends Node
## Plays a run that the editor starts, as the scene's metadata says, and quits.

var score = 0


func _ready():
	await _wait(1.0)
	var level = get_tree().current_scene
	await call(level.get_meta("play", "_fall_then_walk"), level)
	await _wait(0.5)
	OS.delay_msec(500)
	get_tree().quit()


## Only the time with a key held is play.
func _fall_then_walk(level):
	CheckpointManager.of(level).report_fall()
	await _wait(50.0)
	Input.action_press(&"ui_right")
	await _wait(40.0)
	level.get_node("Player").position = level.get_node("C").position


func _die_with_changes(level):
	_write("started", level.get_node("Player").position)
	score = 5
	level.get_node("Ground").modulate = Color.RED
	CheckpointManager.of(level).respawn_player()


func _respawn_after_an_edit(level):
	DirAccess.remove_absolute("user://edited")
	_write("started", true)
	while not FileAccess.file_exists("user://edited"):
		await _wait(0.1)
		OS.delay_msec(10)
	for _frame in 50:
		await _wait(0.05)
		OS.delay_msec(10)
	CheckpointManager.of(level).respawn_player()
	await _wait(0.2)
	_write("respawned", level.get_node("Ground").position)


func _save_at_b(level):
	score = 7
	level.get_node("Door").open = true
	level.get_node("Player").position = level.get_node("B").position


## Reports how the level has started. Then it takes a checkpoint, which a normal run would save.
func _report_then_reach_c(level):
	var manager = CheckpointManager.of(level)
	var start = {
		"checkpoint": _active_name(manager),
		"position": level.get_node("Player").position,
		"is_open": level.get_node("Door").open,
		"score": score,
		"is_debug": manager.is_debug_active(),
	}
	_write("resumed", start)
	level.get_node("Player").position = level.get_node("C").position
	await _wait(0.5)
	_write("reached", _active_name(manager))


func _active_name(manager):
	var checkpoint = manager.get_active_checkpoint()
	return String(checkpoint.name) if checkpoint else ""


func _wait(seconds):
	await get_tree().create_timer(seconds).timeout


func _write(name, value):
	FileAccess.open("user://" + name, FileAccess.WRITE).store_var(value)
