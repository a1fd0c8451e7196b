extends "res://demo/autoplay/pilot.gd"
## The way through the cave: a death two rooms from the bench, a rest, a quit and a Continue.


func _ready() -> void:
	name = &"Autoplay"
	CheckpointManager.delete_save(Game.slot + "_cave_1")
	await enter(&"Title")
	level.get_node(^"Layer/Menu/Cave").grab_focus()
	await tap(&"ui_accept")
	await _pick_first_slot(&"Entrance")
	await _rest_at(300.0)
	await _cross_gallery()
	await _die_in_the_spikes()
	await _cross_gallery()
	await jump_at(245.0)
	await _go_east(&"Grotto")
	await _rest_at(260.0)
	report("leaving for the menu, to continue from the save")
	await tap(&"ui_cancel")
	await _pick_first_slot(&"Grotto")
	Input.action_press(&"left")
	await enter(&"Vault")
	Input.action_release(&"left")
	var chest: Sprite2D = level.get_node(^"Chest/Sprite")
	report(
		"the lock is there: %s, the chest is open: %s" % [level.has_node(^"Lock"), chest.frame == 1]
	)
	await finish()


func _pick_first_slot(room: StringName) -> void:
	await enter(&"CaveMenu")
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
