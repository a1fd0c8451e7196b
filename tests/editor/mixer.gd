extends Node
## Holds an option of the player's, under a name that does not say so.

var level = 0.0


func apply():
	AudioServer.set_bus_volume_db(0, level)
