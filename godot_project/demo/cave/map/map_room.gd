class_name MapRoom
extends Panel
## One room on the map.

signal bench_picked(scene: String, bench_id: String)

const ALL_TAKEN_COLOR: Color = Color("ffd04d")

@export_file("*.tscn") var scene: String

var _bench_id: String

@onready var bench_button: Button = $Bench
@onready var _title: Label = $Title
@onready var _coins: Label = $Coins
@onready var _player: TextureRect = $Player


## `bench_id` is empty if the player has not rested in this room.
func refresh(is_here: bool, bench_id: String, can_travel: bool) -> void:
	_title.text = name
	_player.visible = is_here

	var record: Dictionary = CheckpointManager.get_level_record(scene)
	var taken: int = record.taken.get("Coins", 0)
	var total: int = record.total.get("Coins", 0)
	_coins.text = "%d of %d" % [taken, total]
	_coins.self_modulate = ALL_TAKEN_COLOR if taken == total else Color.WHITE

	_bench_id = bench_id
	bench_button.visible = not bench_id.is_empty()
	bench_button.disabled = not can_travel
	bench_button.focus_mode = Control.FOCUS_ALL if can_travel else Control.FOCUS_NONE
	if is_here and can_travel:
		bench_button.grab_focus()


func _on_bench_pressed() -> void:
	bench_picked.emit(scene, _bench_id)
