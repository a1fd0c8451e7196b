extends "res://support/game_suite.gd"
## For tests of updates. A game's files are written as text, and each launch is a process of its
## own, since this one would keep the files that it has loaded.

const HEAD = """[gd_scene format=3]
%s
[node name="Level" type="Node2D"]
[node name="Player" type="CharacterBody2D" parent="." groups=["player"]]
%s
[node name="Manager" type="CheckpointManager" parent="."]
persistence = 1
progress_scope = %d
respawn_delay = 0.1
[node name="All" type="CheckpointTracker" parent="."]
scope = 2
[node name="Kept" type="CheckpointTracker" parent="."]
target = NodePath("/root/Stash")
scope = 2
"""
const SETTING = "checkpoints/saves/migration_script"
const LEVEL_FILE = "res://generated/update/level.tscn"

var scope = LEVEL


func begin(title):
	super(title)
	slot = "default"


func clean_up():
	await super()
	scope = LEVEL
	_remove("res://generated/update")


func put_file(name, text):
	write(path_of(name), text)
	return path_of(name)


func path_of(name):
	return "res://generated/update/" + name


## `body` is the text of the level's own nodes. It may name each of `files` as
## `ExtResource("name")`.
func put_level(body, files = [], player = "", name = "level.tscn"):
	var lines = []
	for each in files:
		var type = "Script" if each.ends_with(".gd") else "PackedScene"
		lines.append('[ext_resource type="%s" path="%s" id="%s"]' % [type, path_of(each), each])
	return put_file(name, HEAD % ["\n".join(lines), player, scope] + body)


## A node of the level with a script of its own.
func scripted(name, script, more = ""):
	put_file(name + ".gd", "extends Node2D\n" + script)
	var row = '[node name="%s" type="Node2D" parent="."]\nscript = ExtResource("%s.gd")\n%s\n'
	return row % [name, name, more]


## Plays the lines of `deeds` in a new game, in another process, and saves.
func save_after(deeds, version = ""):
	await relaunch("plays_and_saves", [_script_of(deeds), version + " "])


## Continues in another process, where the lines of `checks` may use this suite as `t`.
func after_continue(checks, version = "", migration = ""):
	var script = put_file("migration.gd", migration) if migration else "-"
	await relaunch("continues", [_script_of(checks), version + " ", script])


func plays_and_saves(deeds, version):
	ProjectSettings.set_setting("application/config/version", version.strip_edges())
	CheckpointManager.new_game(LEVEL_FILE)
	await ticks(6)
	await load(deeds).new().run(self)
	await ticks(2)
	m.checkpoint_here()
	await ticks(2)
	eq(m.flush_save(), OK)


func continues(checks, version, migration):
	ProjectSettings.set_setting("application/config/version", version.strip_edges())
	ProjectSettings.set_setting(SETTING, "" if migration == "-" else migration)
	Engine.set_meta("continued", CheckpointManager.continue_game())
	await ticks(8)
	await load(checks).new().run(self)


## The scripts of a test lie outside the project, or each would be an update of the game.
func _script_of(lines):
	var path = "user://steps/%s.gd" % lines.md5_text()
	write(path, "extends RefCounted\nfunc run(t):\n" + lines.strip_edges().indent("\t") + "\n")
	return path
