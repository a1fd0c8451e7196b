extends Node
## Plays the demo through its input actions alone, and prints what the addon signals.

signal reported(line: String)

const TIME_LIMIT: float = 240.0

var level: Node
var player: Player
var manager: CheckpointManager

var _time: float = 0.0


func _physics_process(delta: float) -> void:
	_time += delta
	if _time > TIME_LIMIT:
		report("stuck at %s" % (player.position if is_instance_valid(player) else Vector2.ZERO))
		get_tree().quit(1)


func report(line: String) -> void:
	print("%6.1f s  %s" % [_time, line])
	reported.emit(line)


func wait(seconds: float) -> void:
	await get_tree().create_timer(seconds, true, true).timeout


func until(condition: Callable) -> void:
	while not condition.call():
		await get_tree().physics_frame


func tap(action: StringName) -> void:
	for pressed: bool in [true, false]:
		var event: InputEventAction = InputEventAction.new()
		event.action = action
		event.pressed = pressed
		Input.parse_input_event(event)
		await wait(0.05)


func tap_each(actions: Array[StringName]) -> void:
	for action: StringName in actions:
		await tap(action)


## The texts that can be seen under `node`, with those of disabled buttons in brackets.
func read(node: Node) -> String:
	var texts: PackedStringArray = []
	for control: Control in node.find_children("*", "Control", true, false):
		if not control.is_visible_in_tree():
			continue
		if control is Button and control.disabled and control.text:
			texts.append("(%s)" % control.text)
		elif (control is Label or control is Button) and control.text:
			texts.append(control.text)
	return " | ".join(texts)


func enter(scene: StringName) -> void:
	await until(is_showing.bind(scene))
	Input.action_release(&"left")
	Input.action_release(&"right")
	level = get_tree().current_scene
	player = level.get_node_or_null(^"Player")
	if player:
		manager = CheckpointManager.of(player)
		manager.checkpoint_reached.connect(_on_checkpoint_reached)
		manager.player_died.connect(func(cause: StringName) -> void: report("died: %s" % cause))
		manager.player_respawned.connect(_on_arrival.bind("respawned").unbind(1))
		manager.teleport_finished.connect(_on_arrival.bind("teleported"))
	await wait(0.5)
	if player:
		_on_arrival("entered %s" % scene)


func run_to(x: float) -> void:
	Input.action_press(&"right")
	await until(func() -> bool: return player.position.x >= x)


func run_back_to(x: float) -> void:
	Input.action_press(&"left")
	await until(func() -> bool: return player.position.x <= x)


func stop() -> void:
	Input.action_release(&"left")
	Input.action_release(&"right")
	await wait(0.2)


func jump_at(x: float) -> void:
	await run_to(x)
	await jump()


func jump() -> void:
	Input.action_press(&"jump")
	await wait(0.1)
	await until(player.is_on_floor)
	Input.action_release(&"jump")
	await wait(0.02)


## Jumps on the spot when the enemy comes near, until one landing has hit it.
func stomp(enemy: NodePath) -> void:
	while level.has_node(enemy):
		var gap: float = level.get_node(enemy).position.x - player.position.x
		var coming: bool = gap * level.get_node(enemy).direction < 0.0
		if coming and absf(gap) < 45.0 and player.is_on_floor():
			await jump()
		await wait(0.02)
	report("stomped %s" % enemy)


func run_until_dead() -> void:
	Input.action_press(&"right")
	await manager.player_died
	Input.action_release(&"right")
	await manager.player_respawned
	await wait(0.3)


func finish() -> void:
	# Headless, game time runs far ahead of the audio thread, which must let go of the last torch's
	# sound before the game quits.
	OS.delay_msec(300)
	await wait(0.1)
	report("finished with score %d" % Game.score)
	get_tree().quit()


## Waits at the edge of the beetle's patrol, and steps in while it walks away.
func stomp_from(home: float, enemy: NodePath) -> void:
	await run_to(home - 160.0)
	await stop()
	await until(func() -> bool: return level.get_node(enemy).position.x > home + 60.0)
	await run_to(home - 70.0)
	await stop()
	await stomp(enemy)


func is_showing(scene: StringName) -> bool:
	return get_tree().current_scene != null and get_tree().current_scene.name == scene


func _on_checkpoint_reached(_position: Vector2) -> void:
	var banked: int = manager.get_banked(&"Coins")
	var checkpoint: Checkpoint = manager.get_active_checkpoint()
	report("checkpoint %s: %d coins banked" % [checkpoint.name if checkpoint else &"here", banked])


func _on_arrival(how: String) -> void:
	var coins: int = manager.get_banked(&"Coins") + manager.get_loose(&"Coins")
	var facts: Array = [how, roundi(player.position.x), coins, Game.score, player.health]
	report("%s at x %d: coins %d, score %d, health %d" % facts)
