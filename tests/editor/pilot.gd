extends Node
## In a run that the editor starts: falls at the spawn, then walks to the last torch and quits.

var score = 0


func _ready():
	var level = get_tree().current_scene
	await get_tree().create_timer(1.0).timeout
	level.get_node("Manager").report_fall()
	await get_tree().create_timer(40.0).timeout
	level.get_node("Player").position = level.get_node("C").position
	await get_tree().create_timer(0.5).timeout
	OS.delay_msec(500)
	get_tree().quit()
