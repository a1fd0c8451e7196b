@tool
extends "res://addons/suite/editor_suite.gd"
## Giving checkpoints their orders and ids.


func test_numbering_in_each_direction_and_its_undo():
	var menu = _find("CheckpointsToolbar").get_child(0).get_popup()
	var manager = plugin.get_undo_redo()
	var history = manager.get_history_undo_redo(manager.get_object_history_id(_node(".")))
	var expected = [[1, 2, 3], [3, 2, 1], [2, 3, 1], [2, 1, 3], [2, 1, 3]]
	for index in expected.size():
		menu.index_pressed.emit(index + 2)
		eq(_of_torches("order"), expected[index], menu.get_item_text(index + 2))
		eq(_of_torches("checkpoint_id"), [&"first", &"B", &"C"])
		history.undo()
		eq([_of_torches("order"), _of_torches("checkpoint_id")], [[1, 2, 3], [&"first", &"", &""]])


func test_a_duplicated_torch_gets_the_next_order_and_its_own_id():
	var copy = _add(_node("."), _node("A").duplicate(), "Copy")
	await _soon(func(): return copy.order == 4, "it is renumbered")
	eq([copy.checkpoint_id, _node("A").checkpoint_id, _node("A").order], [&"Copy", &"first", 1])
	copy.free()
