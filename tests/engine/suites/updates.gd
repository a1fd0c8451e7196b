extends "res://support/update_suite.gd"
## What play has changed is kept, and the rest follows the game's new files.

const ITEM = "extends Resource\n@export var q = 0\n@export var r = 0\n@export var s: Resource\n"
const RESOURCE = """[gd_resource type="Resource" format=3]
[ext_resource type="Script" path="res://generated/update/item.gd" id="1"]
[sub_resource type="Resource" id="inner"]
script = ExtResource("1")
q = %d
[resource]
script = ExtResource("1")
q = %d
r = %d
s = SubResource("inner")
"""


func test_variables_follow_an_update_unless_play_has_changed_them(in_rooms):
	if lacks("project"):
		return
	scope = in_rooms
	var build = func(n):
		put_file("hero.gd", "extends CharacterBody2D\nvar q = %d\nvar r = %d\n" % [n, n])
		var look = "@export var q = 0\nvar r = %d\n" % n
		var body = scripted("A", look, "q = %d\nrotation = %d.0\nvisible = %s" % [n, n, n == 1])
		put_level(body, ["A.gd", "hero.gd"], 'script = ExtResource("hero.gd")\nz_index = %d' % n)
	build.call(1)
	await save_after("t.p.r = 7; t.node('A').r = 8")
	build.call(2)
	var check_all = """
var a = t.node('A')
t.eq([t.p.q, t.p.r, t.p.z_index, a.q, a.r, a.rotation, a.visible], [2, 7, 2, 2, 8, 2.0, false])
"""
	var twice = check_all + "t.p.q = 50; a.q = 50; await t.die()\n" + check_all.replace("var ", "")
	await after_continue(twice + "t.m.checkpoint_here(); await t.ticks(2)")
	build.call(3)
	await after_continue("t.eq([t.p.q, t.p.r, t.node('A').q, t.node('A').r], [3, 7, 3, 8])")


func test_a_random_value_returns_while_the_files_are_the_same_and_a_listed_one_always():
	if lacks("project"):
		return
	var build = func(n):
		var listing = '[node name="T" type="CheckpointTracker" parent="B"]\nproperties = ["r"]\n'
		var script = "var q = randi() + 1\nvar r = randi() + 1\nconst N = %d\n" % n
		put_level(scripted("A", script) + scripted("B", script) + listing, ["A.gd", "B.gd"])
	build.call(1)
	await save_after("Stash.a = [t.node('A').q, t.node('B').r]")
	var saved = read(file())
	await after_continue("t.eq([t.node('A').q, t.node('B').r], Stash.a)")
	write(file(), saved)
	build.call(2)
	await after_continue("t.eq([t.node('A').q == Stash.a[0], t.node('B').r], [false, Stash.a[1]])")


func test_a_rest_refills_a_listed_variable_to_what_the_update_gives(in_rooms):
	if lacks("project"):
		return
	scope = in_rooms
	var body = """[node name="T" type="CheckpointTracker" parent="Player"]
properties = ["q"]
restore_to = 2
"""
	var build = func(n):
		put_file("hero.gd", "extends CharacterBody2D\nvar q = %d\n" % n)
		put_level(body, ["hero.gd"], 'script = ExtResource("hero.gd")')
	build.call(5)
	await save_after("t.p.q = 2")
	build.call(8)
	await after_continue("t.eq(t.p.q, 2); await t.die(); t.eq(t.p.q, 8); t.m.checkpoint_here()")
	await after_continue("t.p.q = 1; await t.die(); t.eq(t.p.q, 8)")


func test_a_dictionary_follows_by_key():
	if lacks("project"):
		return
	put_level(scripted("A", "var q = {a = 1, b = 1, c = 1, d = 1, e = {f = 1, g = 1}}"), ["A.gd"])
	await save_after("var q = t.node('A').q; q.a = 5; q.erase('b'); q.e.f = 5; q[&'z'] = 5")
	put_level(scripted("A", "var q = {a = 2, b = 2, c = 2, e = {f = 2, g = 2}, y = 2}"), ["A.gd"])
	await after_continue("t.eq(t.node('A').q, {a = 5, c = 2, e = {f = 5, g = 2}, z = 5, y = 2})")


func test_tiles_follow_by_cell():
	if lacks("project"):
		return
	var build = func(columns):
		var layer = TileMapLayer.new()
		for x in columns:
			layer.set_cell(Vector2i(x, 0), 0, Vector2i.ZERO)
		var row = '[node name="A" type="TileMapLayer" parent="."]\ntile_map_data = %s\n'
		put_level(row % var_to_str(layer.tile_map_data))
		layer.free()
	build.call([0, 1, 2])
	await save_after(
		"t.node('A').erase_cell(Vector2i(0, 0)); t.node('A').set_cell(Vector2i(9, 0), 0, Vector2i())"
	)
	build.call([0, 1, 4])
	await after_continue(
		"var q = t.node('A').get_used_cells().map(func(c): return c.x); q.sort(); t.eq(q, [1, 4, 9])"
	)


func test_an_old_save_writes_into_a_resource_file_only_what_play_has_changed(in_rooms):
	if lacks("project"):
		return
	scope = in_rooms
	put_file("item.gd", ITEM)
	var item = put_file("item.tres", RESOURCE % [1, 1, 1])
	put_level("")
	# It is changed before any tracked variable holds it.
	await save_after("var x = load('%s'); x.r = 7; Stash.a.append(x)" % item)
	put_file("item.tres", RESOURCE % [2, 2, 2])
	var check_all = "t.eq([Stash.a[0].q, Stash.a[0].r, Stash.a[0].s.q], [2, 7, 2])\n"
	await after_continue(check_all + "Stash.a[0].q = 50; await t.die()\n" + check_all)


func test_an_object_follows_where_it_started_and_keeps_its_values_once_play_has_moved_it():
	if lacks("project"):
		return
	put_file("item.gd", ITEM)
	var build = func(n, more):
		var script = """
const N = %d
var a = make(N)
var b = make(N)
var c = [make(N)%s]
var d = [make(N)%s]
var e = {x = make(N), y = N}
func make(q):
	var item = load('res://generated/update/item.gd').new()
	item.q = q
	return item
"""
		put_level(scripted("A", script % [n, more, more]), ["A.gd"])
	build.call(1, "")
	await save_after(
		"var n = t.node('A'); n.a.r = 7; Stash.o = n.b; n.b = null; n.d[0].r = 7; n.e.x.r = 7"
	)
	build.call(2, ", make(3)")
	await after_continue(
		"""
var n = t.node('A')
var both = func(item): return [item.q, item.r]
t.eq([both.call(n.a), n.b, Stash.o.q], [[2, 7], null, 1])
t.eq([n.c.map(both), n.d.map(both)], [[[2, 0], [3, 0]], [[1, 7]]])
t.eq([both.call(n.e.x), n.e.y], [[2, 7], 2])
"""
	)


func test_what_a_menu_has_set_before_the_first_level_outlives_an_update():
	if lacks("project"):
		return
	put_level("")
	await relaunch("picks_in_a_menu")
	put_level(scripted("A", ""), ["A.gd"])
	await after_continue("t.eq([Stash.n, Stash.a], [7, ['x']])")


func test_static_variables_follow_an_update():
	if lacks("project"):
		return
	put_level(scripted("A", "static var q = 1\nstatic var r = 1"), ["A.gd"])
	await save_after("t.node('A').r = 7")
	put_level(scripted("A", "static var q = 2\nstatic var r = 2"), ["A.gd"])
	await after_continue("t.eq([t.node('A').q, t.node('A').r], [2, 7])")


func test_a_renamed_and_moved_node_is_found_by_its_id_and_so_is_a_checkpoint():
	if lacks("project"):
		return
	var rows = """[node name="F" type="Node2D" parent="." unique_id=5]
[node name="%s" type="Node2D" parent="%s" unique_id=6]
position = Vector2(%d, 9)
[node name="%s" type="Checkpoint" parent="." unique_id=7]
position = Vector2(300, 0)
"""
	put_level(rows % ["A", ".", 1, "Torch1"])
	await relaunch("frees_and_lights", ["A"])
	put_level(rows % ["B", "F", 2, "Torch2"] + '[node name="A" type="Node2D" parent="."]')
	var found = "t.eq([t.node('F/B'), t.node('A') != null, t.p.position.x], [null, true, 300.0])"
	if Engine.get_version_info().hex < 0x040600:
		skip("nodes have ids from Godot 4.6 on")
	else:
		await after_continue(found)


func test_renumbered_coins_are_each_as_they_were():
	if lacks("project"):
		return
	put_file("coin.tscn", '[gd_scene format=3]\n[node name="Coin" type="Node2D"]')
	var build = func(places):
		var row = '[node name="C%d" parent="." instance=ExtResource("coin.tscn")]\nposition = %s\n'
		var body = ""
		for index in places.size():
			body += row % [index, var_to_str(Vector2(places[index], 50))]
		put_level(body, ["coin.tscn"])
	build.call([10, 20, 30, 40])
	await save_after("t.node('C0').free(); t.node('C2').free()")
	build.call([20, 30, 40, 5])
	expect('save.rename_node("%s", "C0", "NewPath")' % LEVEL_FILE)
	var left = "t.eq(['C0', 'C1', 'C2', 'C3'].filter(t.node), ['C0', 'C2', 'C3'])"
	await after_continue(left)
	await after_continue(left)
	check(FileAccess.file_exists(file("before-update-1")), "the save as it was is not kept")


func test_a_part_that_its_own_scene_has_renamed_is_found():
	if lacks("project"):
		return
	var inner = '[gd_scene format=3]\n[node name="R" type="Node2D"]\n%s\nposition = Vector2(4, 4)'
	put_file("part.tscn", inner % '[node name="A" type="Sprite2D" parent="."]')
	put_level('[node name="P" parent="." instance=ExtResource("part.tscn")]', ["part.tscn"])
	await save_after("t.node('P/A').hide()")
	put_file("part.tscn", inner % '[node name="B" type="Sprite2D" parent="."]')
	await after_continue("t.eq(t.node('P/B').visible, false)")


func test_a_variable_that_is_gone_is_named_with_its_migration_in_any_room():
	if lacks("project"):
		return
	scope = GAME
	put_level("")
	var other = put_level(scripted("A", "var q = 1"), ["A.gd"], "", "other.tscn")
	var visit_other = "t.m.travel('%s'); await t.ticks(9)\n" % other
	var go_back = "t.m.travel('%s'); await t.ticks(9)\n" % LEVEL_FILE
	await save_after(visit_other + "t.node('A').q = 7\n" + go_back)
	put_level(scripted("A", "var r = 1"), ["A.gd"], "", "other.tscn")
	expect('save.rename_variable("A", "q", "new_name", "%s")' % other)
	await after_continue(visit_other + go_back + visit_other + "t.eq(t.node('A').r, 1)")


func test_a_removed_bench_leads_to_the_one_before_it_in_another_room():
	if lacks("project"):
		return
	scope = GAME
	var bench = '[node name="Torch1" type="Checkpoint" parent="."]\nposition = Vector2(300, 0)\n'
	put_level(bench)
	var other = put_level(bench, [], "", "other.tscn")
	await relaunch("lights_both", [other])
	put_level("", [], "", "other.tscn")
	expect("is no longer in the level")
	await after_continue(
		"t.eq([t.tree.current_scene.scene_file_path, t.p.position.x], [t.LEVEL_FILE, 300.0])"
	)


func test_a_removed_bench_is_not_offered_for_travel(has_id):
	if lacks("project"):
		return
	scope = GAME
	var bench = '[node name="Torch1" type="Checkpoint" parent="."]\nposition = Vector2(300, 0)\n'
	if has_id:
		bench += 'checkpoint_id = &"q"\n'
	put_level(bench)
	var other = put_level(bench, [], "", "other.tscn")
	await relaunch("lights_both", [other])
	put_level("")
	var scenes = "t.eq(t.m.get_reached_checkpoints().map(func(c): return c.scene), ['%s'])" % other
	await after_continue(scenes + "; t.m.flush_save()")
	await after_continue(scenes)


func picks_in_a_menu():
	await ticks(3)
	Stash.n = 7
	Stash.a.append("x")
	CheckpointManager.new_game(LEVEL_FILE)
	await ticks(6)
	eq([m.checkpoint_here(), Stash.n], [true, 7])


func frees_and_lights(path):
	await open(LEVEL_FILE)
	node(path).free()
	check(torch(1).activate(), "the torch is refused")


func lights_both(other):
	for path in [LEVEL_FILE, other]:
		await open(path)
		check(torch(1).activate(), "the torch is refused")
		await ticks(2)
