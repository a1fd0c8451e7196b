class_name LevelCard
extends PanelContainer
## One level of the level select, with its record.

@export_file("*.tscn") var scene: String

@onready var play_button: Button = %Play
@onready var _heading: Label = %Heading
@onready var _best_time: Label = %BestTime
@onready var _coins: Label = %Coins
@onready var _deaths: Label = %Deaths


func show_record(record: Dictionary, is_open: bool) -> void:
	_heading.text = name
	play_button.text = "Play" if is_open else "Locked"
	play_button.disabled = not is_open

	var best: float = snappedf(record.get("best_time", 0.0), 0.01)
	if best > 0.0:
		_best_time.text = "%d:%05.2f" % [best / 60.0, fmod(best, 60.0)]
	# A level's total is not known until it has been entered.
	var total: int = record.get("total", {}).get("Coins", 0)
	if total > 0:
		_coins.text = "%d of %d" % [record.taken.get("Coins", 0), total]
		_deaths.text = str(record.deaths)


func _on_play_pressed() -> void:
	get_tree().change_scene_to_file(scene)
