extends "res://meter.gd"
## Whether the cost of shared objects follows their number, and not that of their holders or links.

const Item = preload("res://item.gd")


func measure() -> void:
	var base: Array = await _checkpoint_and_respawn(1000, 1, 1)
	var cases: Dictionary = {
		"4,000 objects / 1,000": [await _checkpoint_and_respawn(4000, 1, 1), 5.0],
		"1,000 objects, 50 holders / 1": [await _checkpoint_and_respawn(1000, 50, 1), 1.3],
		"1,000 objects, 2 links each / 1": [await _checkpoint_and_respawn(1000, 1, 2), 2.0],
	}
	for what: String in cases:
		var ours: Array = cases[what][0]
		report(what, [ours[0], base[0]], "at most %s" % cases[what][1], false)
		print("%-42s %29.3f" % ["  the save's size", float(ours[1]) / base[1]])


## The times, and the bytes of the save. The objects form a ring, with links to the next few.
func _checkpoint_and_respawn(count: int, holders: int, links: int) -> Array:
	await _open(Levels.holders(holders))
	var items: Array[Item] = []
	for _index: int in count:
		items.append(Item.new())
	for index: int in count:
		for step: int in links:
			items[index].links.append(items[(index + step + 1) % count])
	for holder: Node in _things():
		holder.set(&"item", items[0])
	var times: Array = []
	for _round: int in 9:
		var capture: float = await _time(_activate)
		items[-1].gold = 1
		times.append(capture + await _time(_manager.respawn_player))
		_check(items[-1].gold == 0, "the objects' return")
	var bytes: int = _manager.export_progress().length()
	for item: Item in items:
		item.links.clear()
	return [times, bytes]
