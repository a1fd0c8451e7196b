extends Node
## An autoload for the demo in a browser: a checkpoint, a death, a page reload, and Continue.

var t = preload("res://checks.gd").new()


func _ready():
	await t.ticks(5)
	if "first" in OS.get_cmdline_user_args():
		await _play()
	else:
		await _continue()


func _play():
	t.begin("reload: Continue finds the checkpoint, and a death just before the page was reloaded")
	var player = await _press("%NewGame")
	var manager = CheckpointManager.of(player)
	var saves = []
	manager.saved.connect(func(): saves.append(true))
	player.global_position = _torch().global_position
	await t.until(func(): return manager.get_active_checkpoint() == _torch())
	saves.clear()
	await t.until(func(): return not saves.is_empty())
	manager.kill()
	await manager.player_respawned
	JavaScriptBridge.eval("driver.reload(['--', 'second'])")


func _continue():
	t.eq(CheckpointManager.list_saves().map(func(save): return save.deaths), [1])
	await _screenshot("web-title")
	var player = await _press("%Continue")
	var manager = CheckpointManager.of(player)
	t.eq([manager.get_active_checkpoint(), manager.get_death_count()], [_torch(), 1])
	t.near(player.global_position.x, _torch().global_position.x)
	await t.ticks(20)
	await _screenshot("web-continued")
	t.end()
	t.finish()


## Presses a button of the title screen, and returns the player of the level that it opens.
func _press(button):
	get_tree().current_scene.get_node(button).pressed.emit()
	await t.ticks(5)
	return get_tree().current_scene.get_node("Player")


func _torch():
	return get_tree().current_scene.find_child("Torch1")


func _screenshot(title):
	JavaScriptBridge.eval("driver.screenshot('%s')" % title)
	await t.ticks(2)
