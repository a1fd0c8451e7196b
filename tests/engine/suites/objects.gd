extends "res://support/objects_suite.gd"
## Objects that several nodes hold, in games whose rooms track everything.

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


## Each was written by its own release, at the first torch, with one of two items in hand.
func test_the_fixtures_with_objects_open_whole():
	for version in ["version_2_objects", "version_3"]:
		await _start({}, {}, func(_root): pass, "objects_fixture")
		# The new game's own save must not land on top of the fixture.
		m.flush_save()
		await open(TITLE)
		write(file(), read("res://saves/%s.json" % version))
		await _continue()
		var golds = Stash.a.map(func(item): return item.gold)
		eq([golds, Stash.o.gold, Stash.n, p.position], [[3, 4], 4, 7, Vector2(200, 0)], version)
		if version == "version_3":
			check(Stash.o == Stash.a[1], "the item in hand is not the one in the bag")
