class_name SlotCard
extends PanelContainer
## What one slot holds: a game, nothing, or a save that cannot be loaded.

const WARNING_COLOR: Color = Color("ff8c80")

@export var slot: String
@export var title: String

@onready var play_button: Button = %Play
@onready var erase_button: Button = %Erase
@onready var _picture: TextureRect = %Picture
@onready var _mark: Label = %Mark
@onready var _heading: Label = %Heading
@onready var _details: Label = %Details


func _ready() -> void:
	refresh()


func refresh() -> void:
	var status: int = CheckpointManager.get_save_status(slot)
	var is_unreadable: bool = (
		status == CheckpointManager.SAVE_DAMAGED or status == CheckpointManager.SAVE_NEWER
	)
	play_button.text = "New Game" if status == CheckpointManager.SAVE_NONE else "Continue"
	play_button.disabled = is_unreadable
	erase_button.disabled = status == CheckpointManager.SAVE_NONE
	_heading.modulate = WARNING_COLOR if is_unreadable else Color.WHITE
	_mark.visible = is_unreadable
	_picture.texture = null
	match status:
		CheckpointManager.SAVE_NONE:
			_describe("Empty", "")
		CheckpointManager.SAVE_DAMAGED:
			_describe("Damaged save", "It cannot be read.")
		CheckpointManager.SAVE_NEWER:
			_describe("Newer save", "Update the game to play it.")
		CheckpointManager.SAVE_OK:
			_show_game()


func _show_game() -> void:
	_picture.texture = CheckpointManager.open_save(slot).get_thumbnail()
	for save: Dictionary in CheckpointManager.list_saves():
		if save.slot == slot:
			var room: String = save.level.get_file().get_basename().capitalize()
			var time: String = "%d:%02d" % [save.play_time / 60.0, fmod(save.play_time, 60.0)]
			_describe(room, "Time: %s      Deaths: %d" % [time, save.deaths])


func _describe(heading: String, details: String) -> void:
	_heading.text = "%s: %s" % [title, heading]
	_details.text = details
