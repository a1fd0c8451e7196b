extends Node
## Plays the game. The argument says what runs its checkpoints: `scripts`, or the addon with
## `keep_on_reload` or `forget_on_reload`.

const TORCH = Vector2(200, 0)

var t = preload("res://checks.gd").new()
var mode = OS.get_cmdline_user_args()[0]


func _ready():
	await t.ticks(3)
	if mode == "forget_on_reload":
		_node("Player/CheckpointManager").set("keep_on_reload", false)

	t.begin("migration, %s: a debug fall returns at once" % mode)
	DebugManager.debug_mode = true
	var heard = []
	_node("Player/CheckpointManager").checkpoint_reached.connect(heard.append)
	_node("Player/CheckpointManager").player_respawned.connect(heard.append)
	Input.action_press("ui_right")
	await t.until(func(): return _node("Player/DeathManager").returned_to != null)
	t.eq([_node("Player/DeathManager").returned_to, heard], [TORCH, [TORCH, TORCH]])
	t.eq(
		[_node("Player/CheckpointManager").current_checkpoint_position, _node("Torch").activated],
		[TORCH, true]
	)
	t.end()

	t.begin("migration, %s: the menu's reload" % mode)
	DebugManager.debug_mode = false
	await t.until(func(): return _node("Menu").visible)
	Input.action_release("ui_right")
	_node("Menu").call("_pressed")
	await t.ticks(20)
	var keeps = mode == "keep_on_reload"
	t.near(_node("Player").position, TORCH if keeps else Vector2.ZERO)
	t.eq(
		[_node("Torch").activated, _node("Player/CheckpointManager").has_checkpoint], [keeps, keeps]
	)
	t.end()
	t.finish()


func _node(path):
	return get_tree().current_scene.get_node(path)
