extends Node

var last_floor_y = 0.0
var returned_to = null

@onready var player: CharacterBody2D = get_parent()
@onready var checkpoints: CheckpointManager = player.get_node("CheckpointManager")


func _physics_process(_delta):
	if player.global_position.y < last_floor_y + 500.0:
		return
	if DebugManager.debug_mode and checkpoints.has_active_checkpoint():
		checkpoints.respawn_player()
		returned_to = player.global_position
		last_floor_y = returned_to.y
	else:
		get_tree().current_scene.get_node("Menu").open()
