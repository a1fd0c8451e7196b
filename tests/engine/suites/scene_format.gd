extends "res://support/suite.gd"
## A rebuilt node is what the engine made of the same scene files.

const THINGS = preload("res://fixtures/format/things.tscn")
const NAMES = ["Plain", "Edited", "Inline"]


func test_a_rebuilt_node_equals_a_fresh_one():
	for freed in NAMES.map(func(name): return [name]) + [NAMES]:
		var root = level()
		put(root, THINGS.instantiate(), "Things")
		await play(root)
		var fresh = freed.map(_describe)
		for name in freed:
			node("Things/" + name).queue_free()
		await die()
		for index in freed.size():
			var rebuilt = _describe(freed[index])
			check(rebuilt.size() > 100, "too little was compared")
			for key in fresh[index].merged(rebuilt):
				eq(
					rebuilt.get(key),
					fresh[index].get(key),
					"%s of %s, %s:" % [freed[index], freed, key]
				)


func test_connections_to_a_signals_emit_and_to_call_deferred_are_made_again():
	var root = level()
	put(root, THINGS.instantiate(), "Things")
	await play(root)
	var calls = []
	var note = func(amount): calls.append(amount)
	node("Things/Inline").poked.connect(note)
	node("Things/Plain").poked.connect(node("Things/Inline").poked.emit)
	node("Things/Plain").poked.connect(note.call_deferred)
	node("Things/Plain").queue_free()
	await die()
	node("Things/Plain").poked.emit(7)
	await ticks(2)
	eq(calls, [7, 7])


func _describe(name):
	var witness = node("Things/" + name)
	var facts = witness.describe()
	for key in witness.seen_in_ready:
		facts["in _ready, " + key] = witness.seen_in_ready[key]
	return facts
