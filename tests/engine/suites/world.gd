extends "res://support/suite.gd"

const COINS = {"pickup_kind": &"pickup"}


func test_banked_coins_stay_gone_and_loose_ones_return(method):
	for own in [true, false]:
		var root = tracked_level(method, COINS if own else {})
		for number in 5:
			if own:
				thing(
					root.get_node("Things"), "coin", "Coin%d" % number, 50 * number, {"linger": 0.1}
				)
			else:
				var place = {"position": Vector2(50 * number, 100)}
				shaped(
					put(root.get_node("Things"), CheckpointPickup.new(), "Coin%d" % number, place)
				)
		thing(root.get_node("Things"), "enemy", "Enemy", 900)
		await play(root)
		for number in 3:
			await visit(node("Things/Coin%d" % number))
		node("Things/Enemy").defeat()
		await ticks(3)
		await reach(1)
		for _time in 3:
			for number in [3, 4]:
				await visit(node("Things/Coin%d" % number))
			eq(counts(), [3, 2])
			await die()
			eq([counts(), names()], [[3, 0], ["Coin3", "Coin4"]])


func test_a_slow_coin_banked_before_it_frees_itself_stays_gone(method):
	for wait in [3.0, 0.0]:
		await _play_coin(method)
		await visit(node("Things/Coin"))
		await reach(1)
		await seconds(wait)
		await die()
		eq([names(), counts()], [[], [1, 0]])


func test_a_slow_coin_comes_back_whole_and_stays(method):
	await _play_coin(method)
	await reach(1)
	await visit(node("Things/Coin"))
	await die()
	await seconds(4)
	eq([names(), counts()], [["Coin"], [0, 0]])
	eq([node("Things/Coin/Look").visible, node("Things/Coin/Shape").disabled], [true, false])
	await visit(node("Things/Coin"))
	eq(counts(), [0, 1])


func test_a_coin_under_the_dead_player_is_not_collected_from_afar(method):
	await _play_coin(method)
	await reach(1)
	p.position = node("Things/Coin").position
	await ticks(5)
	await die()
	await seconds(1)
	eq([node("Things/Coin/Look").visible, counts(), Score.points], [true, [0, 0], 1])


func test_a_coin_touched_on_the_tick_of_a_death_returns(method):
	await _play_coin(method)
	p.position = node("Things/Coin").position
	await ticks(2)
	await die()
	await seconds(3)
	eq([node("Things/Coin/Look").visible, counts()], [true, [0, 0]])


func test_a_rebuilt_coin_is_as_the_level_made_it(method):
	var root = tracked_level(method, COINS)
	root.set_script(load("res://fixtures/level.gd"))
	var marker = put(root, Marker2D.new(), "Marker", {"unique_name_in_owner": true})
	var own = {"value": 25, "linger": 0.0, "partner": marker, "unique_name_in_owner": true}
	var coin = thing(root.get_node("Things"), "coin", "Coin", 0, own)
	coin.add_to_group("shiny", true)
	coin.picked.connect(root.note, CONNECT_PERSIST)
	put(coin, Label.new(), "Price", {"text": "25"})
	thing(root.get_node("Things"), "box", "Later")
	await play(root)
	for _time in 2:
		await visit(node("Things/Coin"))
		eq(tree.current_scene.heard.pop_back(), 25)
		await die()
		coin = node("%Coin")
		eq([coin.value, coin.found_marker, coin.partner], [25, node("Marker"), node("Marker")])
		eq([coin.owner, coin.is_in_group("shiny"), coin.get_index()], [tree.current_scene, true, 1])
		eq([coin.get_node("Price").text, tree.current_scene.heard], ["25", []])


func test_a_dying_enemy_comes_back_alive_and_whole(method):
	for rebuild in [true, false]:
		var root = tracked_level(method, {"rebuild": rebuild})
		thing(root.get_node("Things"), "enemy", "Enemy", 300)
		await play(root)
		await reach(1)
		node("Things/Enemy").defeat(2.0)
		await die()
		await seconds(2)
		eq([node("Things/Enemy").qb, node("Things/Enemy").has_node("Hitbox")], [false, true])


func test_earlier_spawns_return_and_later_ones_go(method):
	await play(tracked_level(method, {"properties": ["hp"]}))
	for number in 2:
		var own = {"speed": 5.0, "velocity": Vector2(7, 0)}
		thing(node("Things"), "enemy", "Early%d" % number, 300 + 50 * number, own).hp = 9
	await reach(1)
	for _time in 2:
		node("Things/Early0").free()
		node("Things/Early1").position = AWAY * 2
		thing(node("Things"), "enemy", "Late", 500)
		await die()
		eq(names(), ["Early0", "Early1"])
		for number in 2:
			var early = node("Things/Early%d" % number)
			eq([early.position, early.velocity], [Vector2(300 + 50 * number, 100), Vector2(7, 0)])
			eq([early.hp, early.speed], [9, 5.0])


func test_defaults_and_nested_values_are_copies(method):
	var root = tracked_level(method, {"properties": ["open", "loot"]})
	thing(root.get_node("Things"), "box", "Door")
	thing(root.get_node("Things"), "enemy", "Chest", 300)
	await play(root)
	var quest = {"steps": {"done": [1]}}
	m.set_flag("quest", quest)
	await reach(1)
	for _time in 2:
		node("Things/Door").open = true
		node("Things/Chest").loot.gems.append(2)
		quest.steps.done.append(2)
		m.get_flag("quest").steps.done.append(3)
		m.set_flag("quest", quest)
		m.set_flag("late", 1)
		m.set_flag("best", 2, true)
		await die()
		eq([node("Things/Door").open, node("Things/Chest").loot], [false, {"gems": [1]}])
		eq(m.get_flag("quest"), {"steps": {"done": [1]}})
		eq([m.get_flag("late", "unset"), m.get_flag("best")], ["unset", 2])


func test_score_returns_to_the_checkpoint_and_health_to_the_start(method):
	var root = level({"respawn_method": method})
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	track(put(root, CanvasLayer.new(), "Hud"), {"properties": ["Label:text"]})
	put(root.get_node("Hud"), Label.new(), "Label")
	track(root.get_node("Player"), {"properties": ["health"], "restore_to": 1})
	await play(root)
	for step in [[10, 2], [25, 1]]:
		Score.points = step[0]
		node("Hud/Label").text = str(step[0])
		p.health = step[1]
		await reach(1)
	await die()
	eq([Score.points, node("Hud/Label").text, p.health, p.position], [10, "10", 3, Vector2(200, 0)])


func test_exactly_the_loose_scene_tiles_return(method):
	var root = level({"respawn_method": method})
	var source = TileSetScenesCollectionSource.new()
	var tile = source.create_scene_tile(load("res://fixtures/coin.tscn"))
	var layer = put(root, TileMapLayer.new(), "Things", {"tile_set": TileSet.new()})
	layer.tile_set.add_source(source, 0)
	for x in [0, 4, 8, 12]:
		layer.set_cell(Vector2i(x, 6), 0, Vector2i.ZERO, tile)
	track(layer, COINS.merged({"scope": 1}))
	await play(root)
	await visit(_tiles()[0])
	await reach(1)
	for wait in [0.0, 3.0, 0.0]:
		await visit(_tiles()[4])
		await visit(_tiles()[12])
		eq(counts(), [1, 2])
		await seconds(wait)
		await die()
		eq([_tiles().size(), _tiles().has_all([4, 8, 12]), names().size()], [3, true, 3])
	m.reset_checkpoint()
	await die()
	eq([_tiles().size(), names().size()], [4, 4])


func test_the_games_own_reload_gives_the_same_world():
	var root = tracked_level(0, {"properties": ["value"]})
	for name in ["Gone", "Moved"]:
		thing(root.get_node("Things"), "box", name)
	await play(root)
	node("Things/Gone").queue_free()
	put(null, node("Things/Moved"), "", {"value": 4, "scale": Vector2(-1, 1), "visible": false})
	put(node("Things"), Sprite2D.new(), "InCode", {"flip_h": true})
	await reach(1)
	await reload()
	var moved = node("Things/Moved")
	eq([names(), node("Things/InCode").flip_h], [["InCode", "Moved"], true])
	eq([moved.value, moved.scale, moved.rotation, moved.visible], [4, Vector2(-1, 1), 0.0, false])


func test_what_a_handler_awards_is_part_of_the_checkpoint(method):
	var root = level({"respawn_method": method})
	track(root, {"target": ^"/root/Score", "all_script_variables": true})
	shaped(put(root, CheckpointPickup.new(), "Coin", {"position": Vector2(200, 0), "amount": 3}))
	await play(root)
	node("Coin").collected.connect(func(): Score.points += 1)
	m.checkpoint_reached.connect(func(_place): Score.points += 100)
	await reach(1)
	await die()
	eq([Score.points, counts(), node("Coin")], [101, [3, 0], null])


func test_restore_to_level_start_resets_enemies_and_keeps_coins_banked(method):
	var root = tracked_level(method, COINS.merged({"restore_to": 1, "properties": ["hp"]}))
	thing(root.get_node("Things"), "enemy", "Dead", 300)
	thing(root.get_node("Things"), "enemy", "Hurt", 400)
	thing(root.get_node("Things"), "coin", "Coin")
	await play(root)
	node("Things/Dead").free()
	node("Things/Hurt").hp = 1
	thing(node("Things"), "enemy", "Summoned", 500)
	await visit(node("Things/Coin"))
	await reach(1)
	await die()
	eq([names(), node("Things/Hurt").hp, counts()], [["Dead", "Hurt"], 3, [1, 0]])


func test_bodies_get_their_place_and_motion_back(method):
	var root = tracked_level(method)
	var drifting = {"gravity_scale": 0.0, "linear_damp_mode": 1, "angular_damp_mode": 1}
	shaped(
		put(
			root.get_node("Things"),
			RigidBody2D.new(),
			"Ball",
			drifting.merged({"position": AWAY * 2})
		)
	)
	shaped(
		put(root.get_node("Things"), AnimatableBody2D.new(), "Lift", {"position": Vector2(0, 300)})
	)
	await play(root)
	put(null, node("Things/Ball"), "", {"linear_velocity": Vector2(60, 0), "angular_velocity": 1.0})
	node("Things/Lift").position.x = 50
	await ticks(10)
	var place = node("Things/Ball").position
	torch(1).activate()
	node("Things/Ball").linear_velocity = Vector2(0, -500)
	node("Things/Lift").position.x = 900
	await die()
	near(node("Things/Ball").position, place + Vector2(4, 0), 3.0)
	eq(
		[node("Things/Ball").linear_velocity, node("Things/Lift").position.x],
		[Vector2(60, 0), 50.0]
	)


func test_a_checkpoint_on_a_tracked_platform_is_used_where_it_returns_to():
	var root = tracked_level(0)
	root.get_node("Torch1").reparent(thing(root.get_node("Things"), "box", "Raft"), false)
	await play(root)
	await reach(1)
	node("Things/Raft").position.x = 5000
	await die()
	eq(p.position, Vector2(200, 100))


func test_hooks_keep_what_no_property_can(method):
	var root = tracked_level(method)
	put(root.get_node("Things"), load("res://fixtures/hooked.gd").new(), "Safe")
	await play(root)
	node("Things/Safe").secret = 5
	await reach(1)
	node("Things/Safe").free()
	await die()
	eq(node("Things/Safe").secret, 5)


func test_an_unchanged_value_is_not_written():
	var root = level()
	track(root, {"target": ^"/root/Score", "properties": ["points"]})
	await play(root)
	await reach(1)
	var writes = []
	var note = func(): writes.append(Score.points)
	Score.changed.connect(note)
	await die()
	Score.changed.disconnect(note)
	eq(writes, [])


func _play_coin(method):
	var root = tracked_level(method, COINS)
	thing(root.get_node("Things"), "coin", "Coin")
	await play(root)


## The coins on the tile map, by their cell's x.
func _tiles():
	var found = {}
	for coin in node("Things").get_children():
		if coin is Area2D:
			found[node("Things").local_to_map(coin.position).x] = coin
	return found
