extends Node
## What lasts from level to level. The project setting `checkpoints/autoloads/tracked` names this
## autoload, so it is rolled back and saved with the world.

signal score_changed(score: int)

const TITLE: String = "res://demo/ui/title.tscn"
const FIRST_LEVEL: String = "res://demo/levels/meadow.tscn"
## The trail has one save, which its managers name as their Save Slot.
const TRAIL_SLOT: String = "trail"

var keys: int = 0
var wares: Array[Ware] = []
var score: int = 0:
	set(value):
		score = value
		score_changed.emit(score)


func get_jump_factor() -> float:
	var factor: float = 1.0
	for ware: Ware in wares:
		factor *= ware.jump_factor
	return factor


func get_stomp_damage() -> int:
	var damage: int = 1
	for ware: Ware in wares:
		damage += ware.extra_damage
	return damage
