extends "res://support/suite.gd"

const ENTRY = Vector2(6739, 667)
const EXIT = Vector2(632, 927)


func test_a_teleport_holds_moves_and_is_no_death():
	for reloads in [false, true]:
		await _play(reloads)
		var first = tree.current_scene.get_instance_id()
		await visit(node("Coin"))
		p.position = ENTRY
		await until(m.is_teleporting)
		p.velocity = Vector2(500, 0)
		eq([m.report_hit(), m.is_protected(), counts()], [false, true, [1, 0]])
		m.kill()
		m.report_fall()
		await ticks(160)
		eq([p.position, m.is_teleporting()], [ENTRY, true])
		await ticks(5)
		eq([p.position, m.is_teleporting(), p.is_physics_processing()], [EXIT, false, true])
		eq(
			[count("teleport_started"), count("teleport_finished"), count("player_respawned")],
			[1, 1, 0]
		)
		eq([m.get_death_count(), counts(), node("Coin"), lit()], [0, [1, 0], null, [1]])
		eq(tree.current_scene.get_instance_id() != first, reloads)
		p.position = ENTRY
		await ticks(5)
		await die()
		eq([p.position, count("teleport_started")], [EXIT, 1])
		events.clear()


func test_a_command_or_a_reload_ends_a_teleport_once():
	for interruption in ["respawn_player", "reset_checkpoint", "restart_level", "reload"]:
		await _play(false)
		events.clear()
		torch(1).activate()
		await ticks(5)
		(reload if interruption == "reload" else Callable(m, interruption)).call()
		await seconds(4)
		eq([count("teleport_finished"), p.is_physics_processing()], [1, true], interruption)
		eq(p.position, EXIT if interruption in ["respawn_player", "reload"] else Vector2.ZERO)


func _play(reloads):
	var root = level()
	var exit = put(root, Marker2D.new(), "Exit", {"position": EXIT})
	var own = {"position": ENTRY, "exit": exit, "exit_reloads_level": reloads}
	put(null, root.get_node("Torch1"), "", own)
	shaped(put(root, CheckpointPickup.new(), "Coin", {"position": Vector2(0, 100)}))
	await play(root)
