class_name Dialogue
extends CanvasLayer
## A box of text, with answers to pick from. The game is paused while it is shown.

signal answered(index: int)

const LETTERS_PER_SECOND: float = 90.0

@onready var _speaker: Label = %Speaker
@onready var _text: Label = %Text
@onready var _answers: HBoxContainer = %Answers


func _unhandled_input(event: InputEvent) -> void:
	if visible and event.is_action_pressed(&"ui_cancel"):
		get_viewport().set_input_as_handled()
		answered.emit(0)


func say(speaker: String, text: String) -> void:
	await ask(speaker, text, ["OK"])


## Returns the index of the answer. Esc picks the first, so that should be the harmless one.
func ask(
	speaker: String, text: String, answers: Array[String], icons: Array[Texture2D] = []
) -> int:
	get_tree().paused = true
	_speaker.text = speaker
	_text.text = text
	for index: int in answers.size():
		var button: Button = Button.new()
		button.text = answers[index]
		button.icon = icons[index] if index < icons.size() else null
		button.add_theme_constant_override(&"icon_max_width", 28)
		button.custom_minimum_size = Vector2(110.0, 42.0)
		button.pressed.connect(answered.emit.bind(index))
		_answers.add_child(button)
	show()
	_answers.get_child(0).grab_focus()

	var typing: Tween = create_tween()
	typing.tween_property(_text, ^"visible_ratio", 1.0, text.length() / LETTERS_PER_SECOND).from(
		0.0
	)
	var answer: int = await answered
	typing.kill()

	for button: Node in _answers.get_children():
		_answers.remove_child(button)
		button.queue_free()
	hide()
	get_tree().paused = false
	return answer
