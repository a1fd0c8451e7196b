extends Node
## `-- write 1|2` writes the games' files, before or after their patches. `-- save WHERE` plays
## them, and `-- load WHERE` checks the patched games' saves.

const Game = preload("res://game.gd")
const SEEDS = 12

var t = preload("res://checks.gd").new()


func _ready():
	await t.ticks(2)
	var step = OS.get_cmdline_user_args()[0]
	var argument = OS.get_cmdline_user_args()[1]
	if step == "write":
		_write(argument == "2")
	else:
		t.begin("patches: %s in %s" % [step, argument])
		for number in SEEDS:
			await call("_" + step, Game.new(number), "%s %d" % [argument, number])
		t.end()
	t.finish()


func _write(is_patched):
	for number in SEEDS:
		var game = Game.new(number)
		for path in game.files(not is_patched):
			if FileAccess.file_exists(path):
				DirAccess.remove_absolute(path)
		var files = game.files(is_patched)
		for path in files:
			DirAccess.make_dir_recursive_absolute(path.get_base_dir())
			FileAccess.open(path, FileAccess.WRITE).store_string(files[path])


func _save(game, slot):
	t.eq(CheckpointManager.new_game(game.path("level.tscn", false), slot), OK)
	await t.ticks(6)
	var level = get_tree().current_scene
	for thing in game.things:
		_play(level.get_node(game.node_path(thing.before)), thing.deed, game)
	var spawn = load(game.path("thing.tscn", false)).instantiate()
	spawn.name = "Spawn"
	level.get_node("F").add_child(spawn)
	spawn.q = 7
	await t.ticks(2)
	level.get_node("Manager").checkpoint_here()
	await t.ticks(2)
	t.eq(level.get_node("Manager").flush_save(), OK)


func _play(node, deed, game):
	match deed:
		"free":
			node.free()
		"q", "r":
			node.set(deed, -1)
		"s":
			node.s.a = -1
		"t":
			node.t = load(game.path("item.tres", false))
			node.t.r = -1
		"move":
			node.position = Vector2(-1, -1)


func _load(game, slot):
	var level_file = game.path("level.tscn", true)
	for thing in game.things:
		if thing.after == null and thing.deed != "none":
			t.expect('rename_node("%s", "%s",' % [level_file, game.node_path(thing.before)])
	t.eq(CheckpointManager.continue_game(slot), OK, slot)
	await t.ticks(8)
	var level = get_tree().current_scene
	t.eq([level.scene_file_path, level.get_node("F/Spawn").q], [level_file, 7])
	var added = game.added.map(func(state): return {"after": state, "deed": "none"})
	for thing in game.things + added:
		if thing.after:
			var path = game.node_path(thing.after)
			var what = "%s, %s, after %s:" % [slot, path, thing.deed]
			t.eq(_describe(level.get_node_or_null(path)), _expected(thing), what)


func _describe(node):
	if node == null:
		return null
	return [node.q, node.r, node.s, [node.t.q, node.t.r] if node.t else null, node.position]


func _expected(thing):
	var deed = thing.deed
	if deed == "free":
		return null
	return [
		-1 if deed == "q" else thing.after.q,
		-1 if deed == "r" else 2,
		{"a": -1 if deed == "s" else 2, "b": 2},
		[2, -1] if deed == "t" else null,
		Vector2(-1, -1) if deed == "move" else thing.after.place
	]
