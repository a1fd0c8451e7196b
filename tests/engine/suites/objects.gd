extends "res://support/game_suite.gd"
## Objects that several nodes hold, in games whose rooms track everything.

const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}
const HOLDER = "extends Node2D\nvar x = null\n"
const SHOP = "extends Node2D\n@onready var x = Stash.o\n"
const MACHINE = """extends Node2D
class A:
	var time = 0.0
class B:
	var time = 0.0
var x = A.new()
"""


func test_a_room_that_holds_the_bag_does_not_set_it_back():
	for scope in [GAME, LEVEL]:
		Stash.o = Stats.new()
		await _start({"Shop": SHOP}, {"progress_scope": scope})
		await go("East")
		Stash.o.gold += 1
		await go("West")
		eq([Stash.o.gold, inside("Shop").x == Stash.o], [1, true])


func test_a_rest_does_not_empty_the_bag_that_an_enemy_holds():
	var add_thief = func(root):
		track(put(root, code(SHOP).new(), "Thief"), EVERYTHING.merged({"restore_to": 2}))
		root.get_node("Torch1").rest_point = true
	await _start({}, {}, add_thief)
	Stash.o = Stats.new()
	inside("Thief").x = Stash.o
	Stash.o.gold = 1
	await reach(1)
	eq(Stash.o.gold, 1)


func test_the_players_weapon_is_the_item_in_the_bag_after_doors_deaths_and_loads():
	await _start({}, {}, func(root): root.get_node("Player").set_script(code(HOLDER)))
	Stash.a = [Stats.new(), Stats.new()]
	p.x = Stash.a[1]
	await reach(1)
	for step in [die, go.bind("East"), die, _continue]:
		await step.call()
		eq(Stash.a.find(p.x), 1, step.get_method())


func test_a_new_game_returns_a_resource_file_to_its_first_values():
	var path = "res://generated/first_values.tres"
	code(HOLDER)
	ResourceSaver.save(Stats.new(), path)
	await _start({"Shop": "extends Node2D\nvar x = preload('%s')\n" % path})
	inside("Shop").x.gold = 5
	await reach(1)
	await open(TITLE)
	CheckpointManager.new_game(rooms[0], slot)
	await ticks(6)
	eq(inside("Shop").x.gold, 0)


func test_an_item_that_no_save_can_hold_costs_only_itself():
	allow("Saves leave that item out")
	for extra in [AtlasTexture.new(), seconds]:
		await _start({"Bag": HOLDER})
		inside("Bag").x = [{"id": 1, "extra": extra}, {"id": 2}]
		await reach(1)
		inside("Bag").x.pop_front()
		await die()
		eq(inside("Bag").x[0].extra, extra)
		await _continue()
		eq(inside("Bag").x.map(func(item): return item.id), [1, 2])


func test_inner_classes_and_typed_arrays_keep_their_types():
	await _start({"Boss": MACHINE, "Bag": HOLDER})
	var nodes: Array[Node2D] = [p]
	inside("Bag").x = {"nodes": nodes}
	inside("Boss").x = inside("Boss").B.new()
	await reach(1)
	await _continue()
	check(is_instance_of(inside("Boss").x, inside("Boss").B), "it is another class")
	eq([inside("Bag").x.nodes.is_typed(), inside("Bag").x.nodes[0]], [true, p])


func test_a_ring_and_a_long_chain_come_back_from_a_save():
	await _start({"Bag": HOLDER})
	var items = range(21).map(func(gold): return put(null, Stats.new(), "", {"gold": gold}))
	for index in 20:
		items[index].owner_of = items[index + 1]
	items[20].owner_of = items[16]
	inside("Bag").x = items[0]
	await reach(1)
	items[20].owner_of = null
	await _continue()
	var seen = [inside("Bag").x]
	for _step in 21:
		seen.append(seen[-1].owner_of)
	eq([seen[20].gold, seen[21] == seen[16]], [20, true])
	await open(TITLE)
	seen[20].owner_of = null


func test_a_file_that_many_hold_is_saved_once():
	var path = "res://generated/table.tres"
	code(HOLDER)
	ResourceSaver.save(put(null, Stats.new(), "", {"gold": 424242}), path)
	var scripts = {}
	for index in 20:
		scripts["Holder%d" % index] = "extends Node2D\nvar x = preload('%s')\n" % path
	await _start(scripts)
	await reach(1)
	check(m.export_progress().count("424242") in range(1, 4), "it is missing, or saved by holder")


func test_a_setter_that_refills_its_array_gets_it_whole():
	await _start(
		{"Bag": "extends Node2D\nvar x = []:\n\tset(value): x.clear(); x.append_array(value)\n"}
	)
	inside("Bag").x = [Stats.new(), Stats.new()]
	await reach(1)
	inside("Bag").x = []
	await die()
	eq(inside("Bag").x.size(), 2)


func test_a_pool_outside_the_tree_is_not_drained_by_deaths():
	var gun = "extends Node2D\nvar x = [Node2D.new(), Node2D.new()]\n"
	await _start({"Gun": gun}, {"persistence": 0})
	await reach(1)
	var bullets = inside("Gun").x.duplicate()
	for _death in 3:
		inside("Gun").add_child(inside("Gun").x.pop_back())
		await die()
	eq([inside("Gun").x, inside("Gun").get_child_count()], [bullets, 0])
	await open(TITLE)
	for bullet in bullets:
		bullet.free()


func test_globals_are_set_before_any_ready(method):
	var coin = "extends Node2D\nfunc _ready():\n\tif name in Stash.a: queue_free()\n"
	var dungeon = "extends Node2D\nfunc _ready(): Engine.set_meta('seen', [Stash.n, $Player.position])\n"
	await _start(
		{"Key": coin}, {"respawn_method": method}, func(root): root.set_script(code(dungeon))
	)
	Stash.n = 7
	await reach(1)
	Stash.a.append(&"Key")
	inside("Key").queue_free()
	await die()
	eq([has("Key"), Stash.a], [true, []])
	await _continue()
	eq(Engine.get_meta("seen"), [7, Vector2(200, 0)])


func test_what_a_setter_does_in_a_restore_is_no_death_and_does_not_undo_the_player():
	var player = (
		HOLDER + "func _ready(): Score.changed.connect(func(): x = 0; position = Vector2.ZERO)\n"
	)
	await _start(
		{}, {"detect_deaths": true}, func(root): root.get_node("Player").set_script(code(player))
	)
	Score.points = 3
	p.x = 7
	await reach(1)
	Score.points = 2
	await ticks(6)
	eq([p.x, p.position, m.get_death_count()], [7, Vector2(200, 0), 1])
	await _continue()
	eq([p.x, p.position, m.get_death_count()], [7, Vector2(200, 0), 1])


func test_a_level_that_picks_its_scenes_at_random_has_the_same_after_a_reload():
	var picker = """extends Node2D
func _ready():
	for slot in 4:
		var piece = load("res://fixtures/%s.tscn" % ["box", "enemy"].pick_random()).instantiate()
		piece.position = Vector2(100 * slot, 900)
		add_child.call_deferred(piece)
"""
	seed(5)
	await _start({"Pieces": picker})
	await reach(1)
	var wanted = _layout()
	for _reload in 4:
		await reload()
		eq(_layout(), wanted)


func test_a_chest_that_opens_in_the_first_frame_drops_its_loot_once(method):
	var chest = """extends Node2D
var x = false
func _physics_process(_delta):
	if not x:
		x = true
		add_child(load("res://fixtures/box.tscn").instantiate())
"""
	await _start({"Chest": chest}, {"respawn_method": method})
	for step in [die, die, reach.bind(1), die, _continue]:
		await step.call()
		eq(inside("Chest").get_child_count(), 1, step.get_method())


func test_a_rest_just_before_the_menu_saves_the_room_as_it_is():
	await _start({}, {}, func(root): root.get_node("Torch1").rest_point = true)
	await visit(inside("Gem0"))
	torch(1).activate()
	await _continue()
	eq([counts(), has("Gem0")], [[1, 0], false])


func test_a_restart_and_a_completion_in_one_frame_give_an_item_once():
	await _start({}, {"progress_scope": LEVEL})
	await visit(inside("Things/Coin"))
	m.restart_level()
	m.complete_level()
	await ticks(6)
	eq([Score.points, has("Things/Coin")], [0, true])


func test_a_duplicate_keeps_its_overrides_after_a_load():
	await _start()
	var copy = inside("Enemies/Enemy").duplicate()
	copy.get_node("Label").horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
	put(room(), copy, "Copy")
	await reach(1)
	await _continue()
	eq(inside("Copy/Label").horizontal_alignment, HORIZONTAL_ALIGNMENT_RIGHT)


func test_a_rebuilt_child_that_had_been_reparented_is_ready_where_it_was_made():
	var child = "extends Node2D\n@onready var x = $'../Box'.position\n"
	var add_family = func(root):
		var family = put(root, Node2D.new(), "Family")
		thing(family, "box", "Box", 7)
		put(family, code(child).new(), "Child")
	await _start({}, {}, add_family)
	inside("Family/Child").reparent(room())
	await reach(1)
	inside("Child").queue_free()
	await die()
	eq(inside("Child").x, Vector2(7, 100))


func test_a_count_of_overlaps_is_right_or_named():
	var plate = """extends Area2D
var x = 0
func _ready():
	body_entered.connect(func(_body): x += 1)
	body_exited.connect(func(_body): x -= 1)
"""
	var add_plate = func(root):
		shaped(put(root, code(plate).new(), "Plate", {"position": Vector2(0, 900)}))
		shaped(put(root, CharacterBody2D.new(), "Crate", {"position": Vector2(0, 900)}))
	await _start({}, {"debug_mode": true}, add_plate)
	await reach(1)
	inside("Crate").position.x = 300
	await ticks(4)
	await die()
	var is_named = m.get_rollback_misses().any(func(miss): return miss.property == "x")
	eq(is_named, inside("Plate").x != 1)


func test_the_player_is_in_its_cart_after_a_respawn(method):
	await _start({"Cart": HOLDER}, {"respawn_method": method})
	p.reparent(inside("Cart"))
	m.checkpoint_here()
	await ticks(2)
	p.reparent(room())
	await die()
	eq(p.get_parent(), inside("Cart"))


func test_the_player_stands_beside_a_character_body_on_the_spawn():
	await _start(
		{},
		{},
		func(root): shaped(put(root, CharacterBody2D.new(), "Crate", {"position": Vector2(0, 900)}))
	)
	inside("Crate").position = Vector2(200, 0)
	await ticks(2)
	torch(1).activate()
	await die()
	check(p.position.distance_to(Vector2(200, 0)) > 16, "it is inside the crate")


func _start(scripts = {}, settings = {}, change = func(_root): pass):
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
	build_game("objects_%d" % _files, settings, set_up)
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
