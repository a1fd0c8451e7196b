class_name CheckpointManager
extends Node

signal checkpoint_reached(checkpoint_position)
signal player_respawned(position)

var has_checkpoint = false
var current_checkpoint_position = Vector2.ZERO

@onready var _start = get_parent().global_position


func _ready():
	await get_tree().process_frame
	for checkpoint in get_tree().get_nodes_in_group("checkpoint"):
		checkpoint.checkpoint_activated.connect(_on_checkpoint_activated)


func has_active_checkpoint():
	return has_checkpoint


func respawn_player():
	get_parent().global_position = current_checkpoint_position if has_checkpoint else _start
	get_parent().velocity = Vector2.ZERO
	player_respawned.emit(get_parent().global_position)


func reset_checkpoint():
	has_checkpoint = false


func _on_checkpoint_activated(place):
	has_checkpoint = true
	current_checkpoint_position = place
	checkpoint_reached.emit(place)
