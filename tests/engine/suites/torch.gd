extends "res://support/suite.gd"

const TORCH = preload("res://addons/checkpoints/checkpoint.tscn")


func clean_up():
	await super()
	# The audio thread lets go of a stopped sound in real time, and ticks here take none.
	OS.delay_msec(150)
	await ticks(2)


func test_the_torch_ignites_burns_and_goes_out():
	await play(_torch_level())
	eq(_look(1), [&"unlit", false, false, false])
	torch(1).activate()
	await ticks(2)
	eq(_look(1), [&"ignite", true, true, true])
	await seconds(0.5)
	eq(_look(1).slice(0, 3), [&"lit", true, true])
	torch(1).reset()
	eq(_look(1).slice(0, 3), [&"unlit", false, false])


func test_a_reload_shows_them_lit_on_the_first_frame_in_silence():
	await play(_torch_level())
	await reach(1)
	await reach(2)
	events.clear()
	tree.reload_current_scene()
	await until(func(): return tree.current_scene != null)
	eq(p.position, Vector2(400, 0))
	for _frame in 3:
		eq([_look(1), _look(2)], [[&"lit", true, true, false], [&"lit", true, true, false]])
		await ticks()
	eq([count("checkpoint_activated"), count("checkpoint_reached")], [0, 0])
	eq([count("player_respawned"), m.is_protected(), m.get_death_count()], [1, true, 0])


func test_an_animation_player_plays_idle_ignite_and_lit():
	var root = level()
	var library = AnimationLibrary.new()
	for title in ["idle", "ignite", "lit"]:
		var animation = put(null, Animation.new(), "", {"length": 0.2})
		animation.loop_mode = Animation.LOOP_NONE if title == "ignite" else Animation.LOOP_LINEAR
		library.add_animation(title, animation)
	put(root.get_node("Torch1"), AnimationPlayer.new(), "Anim").add_animation_library("", library)
	await play(root)
	var seen = [str(node("Torch1/Anim").current_animation)]
	torch(1).activate()
	seen.append(str(node("Torch1/Anim").current_animation))
	await seconds(0.4)
	eq(seen + [str(node("Torch1/Anim").current_animation)], ["idle", "ignite", "lit"])


func test_a_plain_sprite_is_tinted_and_gets_its_colour_back():
	var root = level()
	put(root.get_node("Torch1"), Sprite2D.new(), "Flag", {"modulate": Color.GRAY})
	await play(root)
	await reach(1)
	check(node("Torch1/Flag").modulate != Color.GRAY, "it is not tinted")
	torch(1).reset()
	eq(node("Torch1/Flag").modulate, Color.GRAY)


func test_the_activation_effect_plays_once_and_is_freed():
	var root = level()
	var effect = put(null, CPUParticles2D.new(), "Burst", {"emitting": false, "lifetime": 0.4})
	root.get_node("Torch1").activation_particles_scene = load(save_scene(effect))
	await play(root)
	torch(1).activate()
	await seconds(0.3)
	eq([node("Torch1/Burst").emitting, node("Torch1/Burst").one_shot], [true, true])
	await seconds(0.7)
	eq(node("Torch1/Burst"), null)


func _torch_level():
	var root = level({}, 0)
	for number in [1, 2]:
		var place = {"position": Vector2(200 * number, 0), "order": number}
		put(root, TORCH.instantiate(), "Torch%d" % number, place)
	return root


func _look(number):
	var parts = ["Torch:animation", "Light:enabled", "Embers:emitting", "Sound:playing"]
	return parts.map(
		func(part):
			return torch(number).get_node(part.get_slice(":", 0)).get(part.get_slice(":", 1))
	)
