extends "res://demo/autoplay/pilot.gd"
## The way through the demo, with deaths on purpose to show what comes back.


func _ready() -> void:
	CheckpointManager.delete_save(Game.TRAIL_SLOT)
	await enter(&"Title")
	await _look_at_levels()
	await tap(&"ui_cancel")
	await enter(&"Title")
	await tap(&"ui_accept")
	await _play_meadow()
	await _play_ridge()
	await enter(&"Title")
	report("back at the title with score %d" % Game.score)
	await _beat_best_time()
	await finish()


func _look_at_levels() -> void:
	while get_viewport().gui_get_focus_owner().name != &"Levels":
		await tap(&"ui_down")
	await tap(&"ui_accept")
	await enter(&"LevelSelect")
	for card: LevelCard in level.get_node(^"%Levels").get_children():
		report("the level select shows: %s" % read(card))


## The first run of the ridge stopped for a visit to the title screen, and this one does not.
func _beat_best_time() -> void:
	await _look_at_levels()
	var best_time: Label = level.get_node(^"%Levels/Ridge/%BestTime")
	var time_before: String = best_time.text
	await tap_each([&"ui_right", &"ui_accept"])
	await enter(&"Ridge")
	await jump_at(465.0)
	await jump_at(725.0)
	await jump_at(1115.0)
	await jump_at(1355.0)
	await jump_at(1595.0)
	await run_to(1850.0)
	var indicator: Node = level.get_node(^"Hud/Screen/Indicator")
	var clock: Label = indicator.get_node(^"Time")
	var split: Label = indicator.get_node(^"Split")
	report("the clock shows %s, and the split %s" % [clock.text, split.text])
	await stomp_from(2050.0, ^"Enemies/Beetle1")
	Input.action_press(&"right")
	await enter(&"Title")
	await _look_at_levels()
	best_time = level.get_node(^"%Levels/Ridge/%BestTime")
	report("the best time has improved: %s" % (best_time.text < time_before))


func _play_meadow() -> void:
	await enter(&"Meadow")
	await run_until_dead()
	await jump_at(425.0)
	await jump_at(685.0)

	# A bite, a stomp and a fall: health, beetle, coins and score all return to the first torch.
	Input.action_press(&"right")
	await player.health_changed
	report("bitten: health %d" % player.health)
	await stop()
	await stomp(^"Enemies/Beetle1")
	await run_until_dead()
	await stomp_from(1240.0, ^"Enemies/Beetle1")
	await jump_at(1685.0)

	# Through the door and into the gap: the door shuts again.
	await jump_at(2085.0)
	await run_to(2520.0)
	_report_door()
	await stop()
	await until(_raft_is_past.bind(2900.0))
	await run_until_dead()
	_report_door()
	await jump_at(2085.0)
	await _ride_raft()

	await stomp_from(3380.0, ^"Enemies/Beetle2")
	Input.action_press(&"right")
	await manager.teleport_finished
	await jump_at(4675.0)


func _play_ridge() -> void:
	await enter(&"Ridge")
	await jump_at(465.0)
	await jump_at(725.0)
	await run_to(1100.0)
	await stop()
	report("leaving for the title screen, to continue from the save")
	await tap(&"ui_cancel")
	await enter(&"Title")
	await tap(&"ui_accept")
	await enter(&"Ridge")
	await jump_at(1115.0)
	await jump_at(1355.0)
	await jump_at(1595.0)
	await stomp_from(2050.0, ^"Enemies/Beetle1")
	Input.action_press(&"right")


func _ride_raft() -> void:
	await run_to(2570.0)
	await stop()
	await until(func() -> bool: return not _raft_is_past(2676.0))
	await run_to(2650.0)
	await stop()
	await until(_raft_is_past.bind(2980.0))
	report("rode the raft to x %d" % snappedi(roundi(player.position.x), 100))


func _raft_is_past(x: float) -> bool:
	return level.get_node(^"Machines/Raft").position.x > x


func _report_door() -> void:
	report("the door is %s" % ("open" if level.get_node(^"Machines/Door").is_open else "shut"))
