extends "res://support/world_suite.gd"
## What a project says once for all its levels, and the check's flags that lead there.

const TRACKED = "checkpoints/autoloads/tracked"
const KEPT = "checkpoints/autoloads/kept_on_death"


func clean_up():
	for name in [TRACKED, KEPT]:
		ProjectSettings.set_setting(name, PackedStringArray())
	for name in ["progress_scope", "persistence"]:
		ProjectSettings.set_setting("checkpoints/game/" + name, 0)
	Input.action_release(&"ui_right")
	await super()
	Stash.clear()


func test_managers_at_their_defaults_follow_the_project(method):
	ProjectSettings.set_setting("checkpoints/game/progress_scope", GAME)
	ProjectSettings.set_setting("checkpoints/game/persistence", 1)
	ProjectSettings.set_setting(TRACKED, PackedStringArray(["Stash"]))
	ProjectSettings.set_setting(KEPT, PackedStringArray(["Stash:k"]))
	var own = {"progress_scope": LEVEL, "persistence": 0, "respawn_method": method}
	await _start({}, own, func(root): root.get_node("Kept").free())
	Stash.n = 1
	await reach(1)
	await go("East")
	put(null, Stash, "", {"n": 2, "k": 5})
	put(Stash, Node.new(), "Added")
	for step in [die, _continue]:
		await step.call()
		eq([room_number(), Stash.n, Stash.k, Stash.has_node("Added")], [0, 1, 5, false])


func test_a_levels_own_tracker_wins():
	ProjectSettings.set_setting(TRACKED, ["Stash"])
	await _start({}, {}, func(root): root.get_node("Kept").restore_to = 3)
	Stash.n = 2
	await die()
	eq(Stash.n, 2)


func test_a_whole_autoload_is_kept_and_wrong_entries_are_named():
	ProjectSettings.set_setting(TRACKED, " Stash, Nobody,")
	ProjectSettings.set_setting(KEPT, PackedStringArray(["Stash", "Score:nothing"]))
	expect('no autoload "Nobody"')
	expect('"nothing" does not exist on the autoload "Score"')
	await _start({}, {}, func(root): root.get_node("Kept").free())
	Stash.n = 2
	for step in [die, _continue]:
		await step.call()
		eq(Stash.n, 2)


func test_lives_that_never_fall_are_flagged_with_their_label(method):
	var add_label = func(root): put(put(root, CanvasLayer.new(), "Hud"), Label.new(), "One")
	await _start({}, DEBUG.merged({"respawn_method": method}), add_label)
	Stash.n = 3
	inside("Hud/One").text = "x3"
	await reach(1)
	for wanted in [[], ["/root/Stash:n"]]:
		Stash.n -= 1
		inside("Hud/One").text = "x2"
		await die()
		eq(missed(), wanted)
	eq(m.get_rollback_misses()[0].labels, PackedStringArray(["Hud/One"]))
	await die()
	eq(missed(), [])


func test_a_player_who_cannot_move_is_flagged_until_it_does():
	await _start({}, DEBUG)
	await die()
	await seconds(3)
	eq(missed(), [])
	Input.action_press(&"ui_right")
	await seconds(2)
	eq(missed(), ["Player:cannot move"])
	p.position.x += 5
	await ticks(2)
	eq(missed(), [])
