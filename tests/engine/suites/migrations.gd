extends "res://support/update_suite.gd"
## `CheckpointSave`, and the game's own migration.

const MIGRATE = "static func migrate(save: CheckpointSave):\n"


func test_a_migration_runs_once_and_the_file_as_it_was_is_kept(in_rooms):
	if lacks("project"):
		return
	scope = in_rooms
	put_file("hero.gd", "extends CharacterBody2D\nvar q = 0\n")
	var hero = 'script = ExtResource("hero.gd")'
	var lock = '[node name="%s" type="Node2D" parent="."]\n'
	put_level(scripted("A", "var q = 0") + lock % "B", ["A.gd", "hero.gd"], hero)
	await save_after("t.node('A').q = 3; t.node('B').free(); Stash.n = 4; t.p.q = 5", "1.0")
	var before = read(file())
	put_level(scripted("A", "var r = 0") + lock % "C", ["A.gd", "hero.gd"], hero)
	var lines = """
	var level = "%s"
	assert(save.game_version == "1.0")
	save.rename_variable("A", "q", "r", level)
	save.rename_node(level, "B", "C")
	save.set_value("Stash", "n", save.get_value("Stash", "n") * 10)
	save.set_value("Player", "q", save.get_value("Player", "q", level) * 10, level)
"""
	var migrated = "t.eq([t.node('A').r, t.node('C'), Stash.n, t.p.q], [3, null, 40, 50])"
	for _launch in 2:
		await after_continue(migrated, "1.1", MIGRATE + lines % LEVEL_FILE)
	eq(
		[read(file("before-update-1")), FileAccess.file_exists(file("before-update-2"))],
		[before, false]
	)
	eq(CheckpointManager.open_save().game_version, "1.1")


func test_a_migration_that_fails_leaves_the_save_as_it_was_and_says_why():
	if lacks("project"):
		return
	put_level("")
	await save_after("Stash.n = 4", "1.0")
	var before = read(file())
	var first = MIGRATE + "\tsave.set_value('Stash', 'n', 9)\n\t"
	var failures = [
		[first + "return false", "it returned false"],
		[first + "save.set_value('Stash', 'o', Engine)", "holds an object"],
		[first + "await Engine.get_main_loop().physics_frame", "it must not await"],
		["static func other():\n\tpass", "it needs `static func migrate"],
	]
	if ClassDB.class_exists("Logger"):
		allow("SCRIPT ERROR")
		failures.append([first + "save.get_value('No', 'x').y = 1", "migration.gd:3)"])
	for failure in failures:
		expect(failure[1])
		var refused = "t.eq([Engine.get_meta('continued'), t.p], [ERR_SCRIPT_FAILED, null])"
		await after_continue(refused, "1.1", failure[0])
		eq([read(file()), FileAccess.file_exists(file("before-update-1"))], [before, false])


func test_a_level_that_is_opened_after_a_failed_migration_does_not_write_over_the_save():
	await play_to_torch_2(saved_level("default"))
	var before = read(file())
	await relaunch("opens_with_a_missing_migration", [CheckpointManager.get_saved_level()])
	eq(read(file()), before)


func test_a_forgotten_level_starts_afresh_and_the_autoloads_stay(in_rooms):
	if lacks("project"):
		return
	scope = in_rooms
	put_level(scripted("A", "var q = 0"), ["A.gd"])
	await save_after("t.node('A').q = 3; Stash.n = 4; t.p.position.x = 90")
	var found = "[t.node('A').q, Stash.n, t.p.position.x, t.m.has_checkpoint]"
	var fresh = "t.eq(%s, [0, 4, 0.0, false])" % found
	await after_continue(fresh, "2", MIGRATE + "\tsave.forget_level('%s')" % LEVEL_FILE)


func test_a_menu_reads_a_save_with_no_level_and_changes_nothing():
	var path = saved_level("menu", func(root): track(root, {"target": ^"Stash", "scope": 2}))
	eq(CheckpointManager.open_save(slot), null)
	await open(path)
	Score.points = 12
	Stash.a = [load("res://fixtures/stats.gd").new()]
	Stash.a[0].gold = 3
	node("Things/Enemy").hp = 2
	await saved_after(torch(1).activate)
	await open(TITLE)
	var save = CheckpointManager.open_save(slot)
	eq([save.get_value("Score", "points"), save.get_value("Things/Enemy", "hp", path)], [12, 2])
	eq([save.get_value("Stash", "a")[0].gold, save.get_value("No", "x")], [3, null])
	eq([save.get_thumbnail(), save.set_value("Score", "points", 1)], [null, true])
	eq(CheckpointManager.open_save(slot).get_value("Score", "points"), 12)
	expect("rename_node() was given")
	eq([save.rename_node(path, "", "A"), save.forget_level("res://none.tscn")], [false, false])


func opens_with_a_missing_migration(path):
	ProjectSettings.set_setting("application/config/version", "2")
	ProjectSettings.set_setting(SETTING, "res://none.gd")
	expect("Could not load")
	expect("Could not save")
	await open(path)
	await reach(3)
	check("res://none.gd could not be loaded" in heard("load_failed")[0][0], "it gives no cause")
