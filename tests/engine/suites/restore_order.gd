extends "res://support/objects_suite.gd"
## What is set when, as a level starts and in a restore.


func test_globals_are_set_before_any_ready(method):
	var coin = "extends Node2D\nfunc _ready():\n\tif name in Stash.a: queue_free()\n"
	var dungeon = """extends Node2D
func _ready(): Engine.set_meta('seen', [Stash.n, $Player.position])
"""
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
