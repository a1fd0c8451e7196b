@tool
extends StaticBody2D
## A block of earth with grass on top. Its origin is its top left corner.

@export var earth: Color = Color("5a3f44")
@export var stone: Color = Color("6b4d50")
@export var grass: Color = Color("58a86f")
@export var roots: Color = Color("37745c")
@export var size: Vector2 = Vector2(200.0, 100.0):
	set(value):
		size = value
		_fit()

var _box: RectangleShape2D = RectangleShape2D.new()
var _shape_owner: int = create_shape_owner(self)


func _init() -> void:
	shape_owner_add_shape(_shape_owner, _box)
	_fit()


func _draw() -> void:
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = hash(size)
	_draw_rounded(Rect2(Vector2.ZERO, size), earth)
	var room: Vector2 = size - Vector2(50.0, 50.0)
	for _stone: int in maxi(0, int(room.x * room.y / 5000.0)):
		var at: Vector2 = Vector2(8.0, 30.0) + room * Vector2(random.randf(), random.randf())
		_draw_rounded(Rect2(at, Vector2(random.randf_range(14.0, 34.0), 11.0)), stone)
	for x: int in range(8, int(size.x) - 4, 13):
		draw_circle(Vector2(x, 10.0), random.randf_range(5.0, 8.0), roots, true, -1.0, true)
	_draw_rounded(Rect2(-2.0, 0.0, size.x + 4.0, 10.0), grass)
	for _tuft: int in int(size.x / 45.0):
		var root: Vector2 = Vector2(random.randf_range(6.0, size.x - 6.0), 1.0)
		for lean: float in [-4.0, 0.5, 4.0]:
			var tip: Vector2 = root + Vector2(lean, -random.randf_range(5.0, 10.0))
			draw_line(root, tip, grass, 1.2, true)


func _draw_rounded(rect: Rect2, color: Color) -> void:
	var style: StyleBoxFlat = StyleBoxFlat.new()
	style.bg_color = color
	style.set_corner_radius_all(5)
	draw_style_box(style, rect)


func _fit() -> void:
	_box.size = size
	shape_owner_set_transform(_shape_owner, Transform2D(0.0, size / 2.0))
	queue_redraw()
