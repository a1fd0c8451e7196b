extends "res://meter.gd"
## A level of ordinary size, set up as Set Up does it: one tracker of everything, with saves on.


func measure() -> void:
	var tracked: PackedScene = Levels.ordinary(true)
	var untracked: PackedScene = Levels.ordinary(false)
	var loads: Array = [[], []]
	var checkpoints: Array = []
	var respawns: Array = []
	var reloads: Array = []
	for _round: int in 15:
		await _leave()
		CheckpointManager.delete_save("default")
		loads[0].append(await _time(_enter.bind(tracked)))
		await _ticks(3)
		_things()[0].set(&"hp", 2)
		checkpoints.append(await _time(_activate))
		await _play_a_little()
		respawns.append(await _time(_manager.respawn_player))
		_check(_things().size() == 50 and _things()[0].get(&"hp") == 2, "the ordinary respawn")
		_check(_level.get_node("Coins").get_child_count() == 100, "the coins' return")

		await _leave()
		loads[1].append(await _time(_enter.bind(untracked)))
		await _ticks(3)
		reloads.append(await _time(_enter.bind(untracked)))
	await _leave()
	CheckpointManager.delete_save("default")
	report("ordinary: a saved checkpoint / a frame", [checkpoints, [1000.0 / 60.0]], "", false)
	report("ordinary: respawn / reload", [respawns, reloads], "", false)
	report("ordinary: load, tracked / untracked", loads, "", false)


## Five enemies are beaten, the others move, and ten coins are taken.
func _play_a_little() -> void:
	for enemy: Node2D in _things():
		enemy.position.x += 10.0
	for node: Node in _things().slice(0, 5) + _level.get_node("Coins").get_children().slice(0, 10):
		node.queue_free()
	await _ticks(2)
	_wait_for_the_disk()
