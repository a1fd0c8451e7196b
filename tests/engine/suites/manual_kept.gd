extends "res://support/game_suite.gd"
## The reference's table "What is kept", column by column. Each thing is 0 as the game starts,
## 1 at the checkpoint and 2 after it.

const HOLDER = "extends Node2D\nvar q = 0\n"
const RESTORE_TO = {
	"World": CheckpointTracker.RESTORE_CHECKPOINT,
	"OnRest": CheckpointTracker.RESTORE_ON_REST,
	"Start": CheckpointTracker.RESTORE_LEVEL_START,
	"Never": CheckpointTracker.RESTORE_NEVER,
}


func test_a_death(in_rooms):
	await _play("death", {"progress_scope": in_rooms})
	await die()
	_has({World = 1, autoload = 1, player = 1, count = 1, flag = 1, OnRest = 0, Start = 0})
	eq([m.has_checkpoint, m.get_level_time() > 2.0], [true, true])


func test_a_death_that_keeps_the_world(in_rooms):
	await _play("keeps", {"progress_scope": in_rooms, "death_rolls_back": false})
	await die()
	_has({OnRest = 0, Start = 0})
	eq([m.has_checkpoint, m.get_level_time() > 2.0], [true, true])


func test_a_rest(in_rooms):
	await _play("rest", {"progress_scope": in_rooms})
	await reach(2)
	_has({OnRest = 0})
	eq(counts(), [2, 0])


func test_a_door_between_rooms():
	await _play("rooms", {"progress_scope": GAME})
	await go("East")
	await go("West")
	_has({Start = 0})
	eq([counts(), m.has_checkpoint, m.get_level_time() > 2.0], [[1, 1], true, true])


func test_a_door_between_levels(is_saved):
	await _play("levels", {"progress_scope": LEVEL, "persistence": is_saved})
	await go("East")
	eq([Score.points, p.steps_taken, counts(), m.get_flag(&"q")], [2, 0, [0, 0], null])
	await go("West")
	if is_saved:
		_has({Start = 0})
	else:
		_has(_all_at(0).merged({autoload = 2, kept_autoload = 2}, true))
	eq(m.has_checkpoint, is_saved == 1)


func test_a_restart(in_rooms):
	await _play("restart", {"progress_scope": in_rooms})
	m.restart_level()
	await ticks(8)
	_has(_all_at(0).merged({Never = 2, kept_autoload = 2}, true))
	eq([m.has_checkpoint, m.get_level_time() < 1.0, _has_record()], [false, true, true])


func test_completing_a_level():
	await _play("complete", {"progress_scope": LEVEL})
	m.complete_level()
	await ticks(2)
	eq(counts(), [2, 0])
	await open(TITLE)
	await open(rooms[0])
	_has(_all_at(0).merged({autoload = 2, kept_autoload = 2, Never = 2, permanent_flag = 2}, true))
	eq([m.has_checkpoint, m.get_level_time() < 1.0, _has_record()], [false, true, true])


func test_completing_a_game_of_rooms():
	await _play("ending", {"progress_scope": GAME})
	m.complete_level()
	await open(TITLE)
	CheckpointManager.continue_game(slot)
	await ticks(8)
	_has({Start = 0})
	eq(m.has_checkpoint, true)


func test_a_new_game(in_rooms):
	await _play("new", {"progress_scope": in_rooms})
	CheckpointManager.new_game(rooms[0], slot)
	await ticks(8)
	_has(_all_at(0))
	eq([m.has_checkpoint, m.get_level_time() < 1.0, _has_record()], [false, true, false])


func test_enemies_under_a_tracker_of_everything_return_on_a_rest():
	var change = func(root, index):
		_with_bench(root, index)
		track(root, {"scope": CheckpointTracker.SCOPE_EVERYTHING})
		root.get_node("Enemies/Tracker").scope = CheckpointTracker.SCOPE_EVERYTHING
		thing(root.get_node("Enemies"), "enemy", "Wounded", 700)
	build_game("table_enemies", {}, change)
	await open(rooms[0])
	inside("Enemies/Enemy").free()
	inside("Enemies/Wounded").hp = 1
	await go("East")
	await go("West")
	eq([has("Enemies/Enemy"), inside("Enemies/Wounded").hp], [false, 1])
	await reach(1)
	eq([has("Enemies/Enemy"), inside("Enemies/Wounded").hp], [true, 3])


func _play(name, settings):
	var add_holders = func(root, _index):
		root.get_node("Torch2").rest_point = true
		root.get_node("Player").set_script(code("extends CharacterBody2D\nvar steps_taken = 0\n"))
		root.get_node("Player/Tracker").properties = ["steps_taken"]
		track(root, {"target": ^"Stash", "properties": ["n"], "restore_to": RESTORE_TO.Never})
		for holder in RESTORE_TO:
			var tracking = {"properties": ["q"], "restore_to": RESTORE_TO[holder]}
			track(put(root, code(HOLDER).new(), holder), tracking)
	build_game("table_%s_%d" % [name, _files], settings, add_holders)
	await open(rooms[0])
	await _set_all(1)
	await reach(1)
	await _set_all(2)
	await seconds(2)


func _set_all(value):
	for holder in RESTORE_TO:
		inside(holder).q = value
	Score.points = value
	Stash.n = value
	p.steps_taken = value
	m.collect()
	m.set_flag(&"q", value)
	m.set_flag(&"r", value, true)
	await ticks(2)


func _values():
	var values = {
		autoload = Score.points,
		kept_autoload = Stash.n,
		player = p.steps_taken,
		count = m.get_banked() + m.get_loose(),
		flag = m.get_flag(&"q", 0),
		permanent_flag = m.get_flag(&"r", 0),
	}
	for holder in RESTORE_TO:
		values[StringName(holder)] = inside(holder).q
	return values


func _all_at(value):
	var values = _values()
	for name in values:
		values[name] = value
	return values


## All that `set_back` does not name must have been kept.
func _has(set_back):
	eq(_values(), _all_at(2).merged(set_back, true))


func _has_record():
	return not CheckpointManager.get_level_record(rooms[0]).best_splits.is_empty()
