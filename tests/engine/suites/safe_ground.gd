extends "res://support/suite.gd"
## Spikes and falls that return the player to firm ground. The first floor ends at x = 200.

const SPIKES = Vector2(600, 0)


func test_spikes_return_the_player_and_nothing_rolls_back():
	await _play()
	m.collect()
	await _stand(100)
	await _touch_spikes()
	near(p.position, Vector2(100, 0))
	eq([heard("player_recovered"), count("player_died"), counts()], [[[&"spikes"]], 0, [0, 1]])
	eq(m.is_protected(), true)


func test_the_lip_of_a_ledge_is_not_safe():
	await _play()
	p.velocity.x = 120
	await until(func(): return count("player_recovered") == 1)
	check(p.position.x > 150 and p.position.x < 185, "it is at %s" % p.position)
	await seconds(2)
	eq([heard("player_recovered"), p.is_on_floor()], [[[&"fall"]], true])


func test_a_moving_platform_and_a_crumbled_floor_are_not_safe():
	await _play()
	var platform = put(
		tree.current_scene, AnimatableBody2D.new(), "", {"position": Vector2(300, 18)}
	)
	shaped(platform, Vector2(80, 20))
	var crumbling = add_floor(tree.current_scene, Vector2(450, 0), 100)
	for x in [50, 300, 450]:
		await _stand(x)
	crumbling.queue_free()
	await _touch_spikes()
	near(p.position, Vector2(50, 0))


func test_ground_beside_spikes_is_not_safe():
	await _play()
	add_floor(tree.current_scene, SPIKES, 400)
	await _stand(450)
	await _stand(SPIKES.x - 27)
	await _touch_spikes()
	near(p.position, Vector2(450, 0))


func test_before_any_ground_it_is_where_the_player_entered():
	await play(level())
	p.position = AWAY
	await ticks(2)
	m.return_to_safe_ground()
	await ticks(2)
	eq([p.position, heard("player_recovered")], [Vector2.ZERO, [[&"hit"]]])


func _play():
	var root = level({"fall_limit_enabled": true, "fall_limit_y": 300, "fall_effect": 1}, 0)
	root.get_node("Player").gravity = 900
	add_floor(root, Vector2.ZERO)
	var settings = {"position": SPIKES, "effect": 1, "cause": &"spikes"}
	shaped(put(root, CheckpointHazard.new(), "Spikes", settings))
	await play(root)


func _stand(x):
	p.position = Vector2(x, 0)
	await seconds(0.6)


func _touch_spikes():
	p.position = SPIKES
	await ticks(6)
