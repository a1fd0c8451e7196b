extends Node
## Plays the exported game. The level asks for debug mode, which a release export must ignore.

var t = preload("res://checks.gd").new()


func _ready():
	await t.ticks(3)
	var level = get_tree().current_scene
	if "first" in OS.get_cmdline_user_args():
		await _first_launch(level, level.get_node("Manager"), level.get_node("Player"))
	else:
		t.begin("export: a relaunch resumes from the save")
		_check_at_the_torch(level)
		t.check(not level.has_node("Coin"), "the coin that was taken before the torch is back")
		t.end()
	# The audio thread lets go of the torch's sound in real time.
	level.queue_free()
	await t.ticks(2)
	OS.delay_msec(200)
	await t.ticks(3)
	t.finish()


func _first_launch(level, manager, player):
	t.begin("export: debug mode is off in a release export")
	if "debug" in OS.get_cmdline_user_args():
		t.skip("the template that is built from source is a debug template")
	else:
		t.eq(
			[OS.is_debug_build(), manager.is_debug_active(), manager.debug_warp_next()],
			[false, false, false]
		)
		t.eq([player.position, InputMap.has_action("checkpoints_next")], [Vector2.ZERO, false])
	t.end()

	t.begin("export: a checkpoint, a death and a rollback")
	level.get_node("Door").open = true
	while manager.get_state() != CheckpointManager.STATE_RESPAWNING:
		player.position.x += 5
		await t.ticks()
	t.eq([manager.get_banked(), manager.get_loose(), level.has_node("Loose")], [1, 1, false])
	level.get_node("Door").queue_free()
	await manager.player_respawned
	_check_at_the_torch(level)
	t.end()


func _check_at_the_torch(level):
	var manager = level.get_node("Manager")
	t.eq(
		[level.get_node("Player").position, level.get_node("Torch/Light").enabled],
		[Vector2(200, 0), true]
	)
	t.eq([manager.get_banked(), manager.get_loose(), manager.get_death_count()], [1, 0, 1])
	t.eq([level.has_node("Banked"), level.has_node("Loose")], [false, true])
	t.eq([level.get_node("Door").open, level.get_node("Door").price], [true, 7])
