extends CanvasLayer

@onready var _hearts: HBoxContainer = %Hearts
@onready var _score: Label = %Score
@onready var _debug: CheckButton = %Debug


func _ready() -> void:
	Game.score_changed.connect(_show_score)
	_show_score(Game.score)
	_debug.visible = OS.is_debug_build()
	_debug.button_pressed = DebugManager.debug_mode


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"toggle_debug"):
		_debug.button_pressed = not _debug.button_pressed


func show_health(health: int) -> void:
	for heart: TextureRect in _hearts.get_children():
		heart.modulate = Color.WHITE if heart.get_index() < health else Color(0.2, 0.2, 0.4, 0.6)


func _show_score(score: int) -> void:
	_score.text = "Score: %d" % score


func _on_debug_toggled(on: bool) -> void:
	DebugManager.debug_mode = on
