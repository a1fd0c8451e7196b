extends Button


func open():
	show()
	get_tree().paused = true


func _pressed():
	get_tree().paused = false
	get_tree().reload_current_scene()
