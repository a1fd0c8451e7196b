extends Control
## The key and the wares that the player has, in a row.

const KEY: Texture2D = preload("res://demo/cave/art/key.svg")


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	var icons: Array[Texture2D] = []
	if Game.keys > 0:
		icons.append(KEY)
	for ware: Ware in Game.wares:
		icons.append(ware.icon)
	var x: float = 0.0
	for icon: Texture2D in icons:
		var extent: Vector2 = icon.get_size() / 2.0
		draw_texture_rect(icon, Rect2(Vector2(x, -extent.y / 2.0), extent), false)
		x += extent.x + 8.0
