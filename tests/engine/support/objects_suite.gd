extends "res://support/game_suite.gd"
## For games whose rooms track everything, with a node for each script under test.

const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}
const HOLDER = "extends Node2D\nvar x = null\n"
const SHOP = "extends Node2D\n@onready var x = Stash.o\n"


func _start(scripts = {}, settings = {}, change = func(_root): pass, game = ""):
	var set_up = func(root, _index):
		root.get_node("Player/Tracker").free()
		put(root, CheckpointTracker.new(), "All", EVERYTHING)
		put(root, CheckpointTracker.new(), "Kept", EVERYTHING.merged({"target": ^"/root/Stash"}))
		for name in scripts:
			var holder = put(root, code(scripts[name]).new(), name)
			if name == "Gun":
				holder.x.map(func(bullet): bullet.free())
		change.call(root)
	_files += 1
	build_game(game if game else "objects_%d_%d" % [OS.get_process_id(), _files], settings, set_up)
	var bag = Stash.o
	CheckpointManager.new_game(rooms[0], slot)
	Stash.o = bag
	await ticks(6)


## Through the menu, with the globals as a new process would have them.
func _continue():
	await open(TITLE)
	Stash.clear()
	Score.points = 0
	eq(CheckpointManager.continue_game(slot), OK)
	await ticks(8)


func _layout():
	var pieces = inside("Pieces").get_children()
	var layout = pieces.map(func(piece): return "%s %s" % [piece.position, piece.scene_file_path])
	layout.sort()
	return layout
