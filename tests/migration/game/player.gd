extends CharacterBody2D


func _physics_process(delta):
	velocity = Vector2(Input.get_axis("ui_left", "ui_right") * 300.0, velocity.y + 980.0 * delta)
	move_and_slide()
