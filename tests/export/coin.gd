extends Area2D
## Still on its way out when the game quits. An export has its script only as binary tokens.


func _ready():
	body_entered.connect(_on_body_entered)


func _on_body_entered(_body):
	hide()
	for _tick in 3600:
		await Engine.get_main_loop().physics_frame
	queue_free()
