class_name Checkpoint
extends Area2D

signal checkpoint_activated(checkpoint_position)

@export var activated = false


func _ready():
	add_to_group("checkpoint")
	body_entered.connect(_on_body_entered)


func _on_body_entered(body):
	if body.is_in_group("Player") and not activated:
		activated = true
		checkpoint_activated.emit(global_position)
