extends "res://support/game_suite.gd"
## Coins and enemies that the game frees some time after it has paid for them.

const SLOW_COIN = preload("res://fixtures/slow_coin.gd")
const CHEST = preload("res://fixtures/chest.gd")
const EVERYTHING = {"scope": CheckpointTracker.SCOPE_EVERYTHING}
const EFFECTS = ["shrink", "fade", "hide", "flag"]


func test_what_had_begun_to_die_at_the_checkpoint_stays_gone(method):
	await play(_level(method))
	node("Coin0").linger = 1.0
	await visit(node("Coin0"))
	node("Enemy").defeat(1.0)
	await reach(1)
	node("Coin1").linger = 0.0
	await visit(node("Coin1"))
	for _death in 2:
		await die()
		eq([node("Coin0"), node("Enemy"), Score.points], [null, null, 1])
		check(node("Coin1/Look").visible, "the coin taken after the checkpoint is not back")
		eq(m.get_rollback_misses(), [])


func test_what_began_to_die_after_the_checkpoint_is_not_freed_later():
	await play(_level(0))
	await reach(1)
	node("Coin1").linger = 2.7
	await visit(node("Coin1"))
	node("Enemy").defeat(2.7)
	await die()
	await seconds(3)
	eq([node("Coin1/Look").visible, node("Enemy").qb, Score.points], [true, false, 0])


func test_a_setting_that_only_mentions_death_is_no_sign_of_dying():
	var root = level()
	put(root, load("res://fixtures/crate.gd").new(), "Crate")
	track(root, {"scope": CheckpointTracker.SCOPE_EVERYTHING})
	await play(root)
	await reach(1)
	node("Crate").queue_free()
	await ticks(2)
	await die()
	check(node("Crate") != null, "the crate stayed gone")


func test_what_is_still_dying_at_the_respawn_stays_gone(method):
	var root = _level(method)
	_add_slow_things(root)
	await play(root)
	await _take_slow_things(tree.current_scene)
	node("Enemy").defeat(2.7)
	await visit(node("Coin0"))
	for number in [1, 2]:
		await reach(number)
	await die()
	eq(m.get_rollback_misses().filter(func(miss): return miss.property == "exists"), [])
	await seconds(3)
	await die()
	eq([names("Slow"), node("Enemy"), node("Coin0"), Score.points], [["Chest"], null, null, 5])


func test_what_is_still_dying_at_a_quit_stays_gone():
	var path = _saved_slow_level()
	await open(path)
	await _take_slow_things(tree.current_scene)
	await saved_after(torch(1).activate)
	await open(TITLE)
	await written(func(): return "shrink/Look" not in FileAccess.get_file_as_string(file()))
	await relaunch("has_only_the_chest", [path])


func test_what_is_still_dying_as_a_room_is_left_stays_gone():
	build_game("dying_rooms", {}, func(root, _index): _add_slow_things(root))
	await open(rooms[0])
	await _take_slow_things(room())
	await go("East")
	await go("West")
	eq([names("Slow"), inside("Slow/Chest").qa, Score.points], [["Chest"], true, 4])


func test_a_coin_that_only_hid_its_sprite_after_the_checkpoint_is_not_freed_later():
	var root = _level(0)
	_add_slow_things(root)
	await play(root)
	await reach(1)
	await visit(node("Slow/hide"))
	eq(Score.points, 1)
	await die()
	await seconds(3)
	eq([node("Slow/hide/Look").visible, Score.points], [true, 0])


func test_what_was_touched_and_lived_on_returns_though_it_is_freed_after_the_checkpoint():
	var root = _level(0)
	var scripts = {"Bat": CHEST, "Lamp": load("res://fixtures/lamp.gd")}
	for name in scripts:
		var settings = {"position": Vector2(0, 300 * root.get_child_count()), "collision_mask": 2}
		shaped(put(root, scripts[name].new(), name, settings))
	await play(root)
	node("Bat").body_entered.disconnect(node("Bat")._on_body_entered)
	node("Bat").body_entered.connect(func(_body): p.health -= 1)
	await visit(node("Bat"))
	await visit(node("Lamp"))
	await reach(1)
	node("Lamp").queue_free()
	await seconds(1)
	node("Bat").queue_free()
	await die()
	eq([p.health, node("Bat") != null, node("Lamp").is_near], [2, true, true])


func test_an_item_that_idles_on_an_animation_named_pickup_is_there_on_a_return():
	var add_item = func(root, _index):
		var frames = SpriteFrames.new()
		frames.add_animation(&"pickup")
		frames.add_frame(&"pickup", PlaceholderTexture2D.new())
		_add_slow_things(root)
		var settings = {"sprite_frames": frames, "autoplay": "pickup"}
		put(root.get_node("Slow/hide"), AnimatedSprite2D.new(), "Idle", settings)
	build_game("idle_item", {}, add_item)
	await open(rooms[0])
	await go("East")
	await go("West")
	check(has("Slow/hide"), "the item is gone")


func has_only_the_chest(path):
	await open(path)
	eq([names("Slow"), node("Slow/Chest").qa, Score.points], [["Chest"], true, 4])


func _saved_slow_level():
	slot = "dying"
	var root = _level(0, {"persistence": 1, "save_slot": slot, "debug_mode": false})
	_add_slow_things(root)
	return save_scene(root, slot)


func _add_slow_things(root):
	var folder = put(root, Node2D.new(), "Slow")
	track(folder, EVERYTHING)
	for effect in EFFECTS:
		put(folder, SLOW_COIN.new(), effect, {"effect": effect})
	put(folder, CHEST.new(), "Chest")
	for area in folder.find_children("*", "Area2D", false, false):
		put(null, area, "", {"position": Vector2(100 * area.get_index(), 700), "collision_mask": 2})
		put(shaped(area), Sprite2D.new(), "Look")


func _take_slow_things(root):
	for area in root.get_node("Slow").find_children("*", "Area2D", false, false):
		await visit(area)


func _level(method, settings = {}):
	var root = level(settings.merged({"respawn_method": method, "debug_mode": true}))
	track(root, EVERYTHING)
	put(root, CheckpointTracker.new(), "Tracker2", EVERYTHING.merged({"target": ^"Score"}))
	for index in 2:
		thing(root, "coin", "Coin%d" % index, 100 * index)
	thing(root, "enemy", "Enemy", 500)
	return root
