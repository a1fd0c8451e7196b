extends "res://demo/autoplay/pilot.gd"
## The way through the cave: a death two rooms from the bench, a Continue, the shaft, the shop, the
## map, and a lost and a won fight with the Queen.


func _ready() -> void:
	_prepare_slots()
	await enter(&"Title")
	level.get_node(^"Layer/Menu/Cave").grab_focus()
	await tap(&"ui_accept")
	await _look_at_slots()
	await _reach_the_grotto()
	await _continue_from_the_menu()
	await _climb_the_shaft()
	await _go_shopping()
	await _travel_there_and_back()
	await _lose_to_the_queen()
	await _beat_the_queen()
	await tap(&"ui_cancel")
	await _look_at_slots()
	await _pick_first_slot(&"Lair")
	_report_lair()
	await finish()


## An empty slot, one with a file that was cut off, and one from a later version of the addon.
func _prepare_slots() -> void:
	for slot: String in ["cave_1", "cave_1_quick", "cave_2", "cave_3"]:
		CheckpointManager.delete_save(slot)
	DirAccess.make_dir_recursive_absolute(Autoplay.SAVE_FOLDER)
	var texts: Dictionary = {
		"cave_2.json": '{"version": 3, "lev', "cave_3.json": '{"version": 999}'
	}
	for file_name: String in texts:
		var path: String = Autoplay.SAVE_FOLDER.path_join(file_name)
		FileAccess.open(path, FileAccess.WRITE).store_string(texts[file_name])


func _reach_the_grotto() -> void:
	await _pick_first_slot(&"Entrance")
	await _rest_at(300.0)
	await _cross_gallery()
	await _die_in_the_spikes()
	await _cross_gallery()
	await jump_at(245.0)
	await _go_east(&"Grotto")
	await _rest_at(260.0)


func _continue_from_the_menu() -> void:
	report("leaving for the menu, to continue from the save")
	await tap(&"ui_cancel")
	await _look_at_slots()
	await _erase_damaged_slot()
	await _pick_first_slot(&"Grotto")
	await _go_west(&"Vault")
	var chest: Sprite2D = level.get_node(^"Chest/Sprite")
	report(
		"the lock is there: %s, the chest is open: %s" % [level.has_node(^"Lock"), chest.frame == 1]
	)
	await run_back_to(850.0)
	await stop()
	await _go_east(&"Grotto")


func _look_at_slots() -> void:
	await enter(&"CaveMenu")
	for card: SlotCard in level.get_node(^"%Slots").get_children():
		report("the menu shows: %s" % read(card))


## Says no the first time, and yes the second.
func _erase_damaged_slot() -> void:
	var card: SlotCard = level.get_node(^"%Slots/Slot2")
	for answer: Array in [[&"ui_accept"], [&"ui_right", &"ui_accept"]]:
		while not card.erase_button.has_focus():
			await tap(&"ui_right")
		await tap(&"ui_accept")
		await _read_dialogue(level)
		for action: StringName in answer:
			await tap(action)
		report("the menu shows: %s" % read(card))
	while not level.get_node(^"%Slots/Slot1").play_button.has_focus():
		await tap(&"ui_left")


func _climb_the_shaft() -> void:
	await stomp_from(570.0, ^"Enemies/Beetle")
	await jump_at(620.0)
	await _go_east(&"Shaft")
	for x: float in [105.0, 280.0, 450.0, 620.0]:
		await jump_at(x)
	await run_to(765.0)
	await stop()

	report("a weak jump")
	Input.action_press(&"jump")
	await wait(0.1)
	Input.action_release(&"jump")
	await until(is_showing.bind(&"Market"))
	await enter(&"Shaft")

	report("a full jump")
	Input.action_press(&"jump")
	await until(is_showing.bind(&"Market"))
	var arrived: Player = get_tree().current_scene.get_node(^"Player")
	Input.action_press(&"left")
	await until(func() -> bool: return arrived.position.y < 440.0)
	var is_protected: bool = CheckpointManager.of(arrived).is_protected()
	report("out of the shaft, rising: %s, protected: %s" % [arrived.velocity.y < 0.0, is_protected])
	await until(arrived.is_on_floor)
	Input.action_release(&"jump")
	await enter(&"Market")


## Buys the wrong boots, and takes that back with a quick load.
func _go_shopping() -> void:
	await run_back_to(450.0)
	await stop()
	await tap(&"quick_save")
	await _buy(2)
	await _buy(1)
	await tap(&"quick_load")
	await enter(&"Market")
	_report_bag()
	await _buy(1)


func _buy(answer: int) -> void:
	await tap(&"use")
	await _read_dialogue(level.get_node(^"Shop"))
	for _step: int in answer:
		await tap(&"ui_right")
	await tap(&"ui_accept")
	await _read_dialogue(level.get_node(^"Shop"))
	await tap(&"ui_accept")
	_report_bag()


func _read_dialogue(speaker: Node) -> void:
	await wait(0.9)
	report("the dialogue shows: %s" % read(speaker.get_node(^"Dialogue")))


func _report_bag() -> void:
	var titles: PackedStringArray = []
	for ware: Ware in Game.wares:
		titles.append(ware.title)
	var coins: int = manager.get_banked(&"Coins") + manager.get_loose(&"Coins")
	report("%d coins, and wearing: %s" % [coins, ", ".join(titles) if titles else "nothing"])


func _travel_there_and_back() -> void:
	await _go_west(&"Lair")
	await run_back_to(1080.0)
	await stop()
	await tap(&"use")
	await wait(0.5)
	await _open_map()
	await tap_each([&"ui_left", &"ui_left", &"ui_accept"])
	await enter(&"Entrance")
	await tap_each([&"map", &"ui_right", &"ui_right", &"ui_accept"])
	await enter(&"Lair")


func _open_map() -> void:
	await tap(&"map")
	await wait(0.5)
	report("the map shows: %s" % read(level.get_node(^"Map/%Rooms")))


func _lose_to_the_queen() -> void:
	_report_lair()
	await run_back_to(600.0)
	await stop()
	await tap(&"quick_save")
	await wait(0.9)
	report("the notice shows: %s" % level.get_node(^"Hud/Screen/Notice").text)
	_report_lair()
	await manager.player_respawned
	# Whatever she had begun has run out by now.
	await wait(3.0)
	_report_lair()


func _beat_the_queen() -> void:
	var queen: Node2D = level.get_node(^"Queen")
	await run_back_to(600.0)
	await stop()
	while is_instance_valid(queen) and queen.health > 0:
		var gap: float = queen.position.x - player.position.x
		if queen.is_dizzy and player.is_on_floor():
			await _jump_on(queen)
		elif queen.is_charging and absf(gap) < 170.0 and player.is_on_floor():
			await jump()
		await wait(0.02)
	await until(func() -> bool: return manager.get_active_checkpoint() == null)
	_report_lair()
	await _open_map()
	await tap(&"map")


func _jump_on(queen: Node2D) -> void:
	var health: int = queen.health
	while queen.is_dizzy:
		var gap: float = queen.position.x - player.position.x
		Input.action_release(&"left" if gap > 0.0 else &"right")
		Input.action_press(&"right" if gap > 0.0 else &"left")
		if absf(gap) < 130.0:
			Input.action_press(&"jump")
		await get_tree().physics_frame
	Input.action_release(&"jump")
	await stop()
	if queen.health < health:
		report("stomped the Queen: her health is %d" % queen.health)
	# From the middle, she is in reach at either end.
	if player.position.x > 400.0:
		await run_back_to(420.0)
	else:
		await run_to(380.0)
	await stop()


func _report_lair() -> void:
	var camera: Camera2D = player.get_node(^"Camera")
	var queen: Node2D = level.get_node_or_null(^"Queen")
	var facts: Array = [
		camera.limit_right,
		camera.zoom.x,
		"on" if level.get_node(^"Music").playing else "off",
		"shut" if level.get_node(^"Gate").position.y > 301.0 else "open",
		"shown" if level.get_node(^"Hud/Screen/QueenBar").visible else "hidden",
		"gone",
	]
	if queen:
		facts[-1] = "awake" if queen.is_awake else "asleep at x %d" % queen.position.x
	report("camera to %d at zoom %.2f, music %s, gate %s, bar %s, Queen %s" % facts)


func _pick_first_slot(room: StringName) -> void:
	await tap(&"ui_accept")
	await enter(room)


func _rest_at(x: float) -> void:
	await run_to(x)
	await stop()
	await tap(&"use")
	await wait(0.5)


func _go_east(room: StringName) -> void:
	Input.action_press(&"right")
	await enter(room)


func _go_west(room: StringName) -> void:
	Input.action_press(&"left")
	await enter(room)


func _cross_gallery() -> void:
	await _go_east(&"Gallery")
	report("the key is there: %s, keys held: %d" % [level.has_node(^"Key"), Game.keys])
	await jump_at(245.0)
	await stomp_from(620.0, ^"Enemies/Beetle")
	await _go_east(&"Vault")


func _die_in_the_spikes() -> void:
	while player.health > 0:
		Input.action_press(&"right")
		await manager.player_recovered
		report("back on safe ground: health %d" % player.health)
		await stop()
		await until(func() -> bool: return player.health == 0 or not manager.is_protected())
	await enter(&"Entrance")
