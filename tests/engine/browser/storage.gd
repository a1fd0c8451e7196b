extends "res://support/save_suite.gd"
## Saves in a browser's storage.


func test_a_save_outlives_a_tab_that_is_closed_as_soon_as_it_is_acknowledged():
	var path = saved_level("closed")
	await relaunch("saves_and_closes", [path])
	await relaunch("starts_at", [path, 2])


func test_a_browser_that_keeps_no_data_fails_the_save():
	await relaunch("is_told", ["without IndexedDB"])


func test_a_save_outlives_a_tab_that_gets_no_frame_after_it_is_hidden():
	var path = saved_level("hidden")
	await relaunch("saves_and_is_hidden", [path])
	await relaunch("starts_at", [path, 2])


func test_two_saves_within_one_step_of_a_coarse_clock_both_reach_the_storage():
	var path = saved_level("coarse")
	await relaunch("saves_twice_at_one_time", [path])
	await relaunch("starts_at", [path, 2])


func test_a_full_storage_fails_the_save_and_the_next_one_succeeds():
	expect("QuotaExceededError")
	await open(saved_level("full"))
	await written(func(): return count("saved") > 0)
	var before = count("saved")
	JavaScriptBridge.eval("driver.isStorageFull = true")
	torch(1).activate()
	await written(func(): return count("save_failed") > 0)
	eq(count("saved"), before)
	JavaScriptBridge.eval("driver.isStorageFull = false")
	await saved_after(torch(2).activate)


func test_two_tabs_keep_each_others_slots():
	var theirs = saved_level("theirs")
	var ours = saved_level("ours")
	await _in_a_second_tab("saves_in_its_own_slot", [theirs])
	check(not CheckpointManager.has_save("theirs"), "this tab has read the storage again")
	# The game's own files make the engine store the folder too.
	write("user://volume.cfg", "1")
	await ticks(5)
	await saves_in_its_own_slot(ours)
	await _in_a_second_tab("starts_at", [theirs, 2])
	await _in_a_second_tab("starts_at", [ours, 2])


func test_the_tab_that_saves_second_to_one_slot_is_told():
	var path = saved_level("both")
	await _in_a_second_tab("saves_in_its_own_slot", [path])
	expect("another tab of the game has saved to this slot")
	await open(path)
	torch(1).activate()
	await written(func(): return count("save_failed") > 0)
	eq(count("saved"), 0)
	await _in_a_second_tab("starts_at", [path, 2])


func test_a_page_that_is_hidden_saves_what_is_never_set_back():
	var path = saved_level("away", func(root): root.get_node("Tracker").restore_to = 3)
	await relaunch("scores_and_is_hidden", [path])
	eq(CheckpointManager.open_save(slot).get_value("Score", "points"), 41)


func scores_and_is_hidden(path):
	await open(path)
	await saved_after(torch(1).activate)
	Score.points = 41
	JavaScriptBridge.eval("driver.hideAndClose()")
	await ticks(10)


func saves_and_is_hidden(path):
	await open(path)
	torch(2).activate()
	tree.root.propagate_notification(Node.NOTIFICATION_APPLICATION_FOCUS_OUT)
	JavaScriptBridge.eval("driver.closeTab(1000)")
	await ticks(10)


func saves_and_closes(path):
	await open(path)
	await saved_after(torch(2).activate)
	JavaScriptBridge.eval("driver.closeTab(0)")
	await ticks(10)


func saves_twice_at_one_time(path):
	await open(path)
	JavaScriptBridge.eval("{ const now = Date.now(); Date.now = () => now; }")
	await saved_after(torch(1).activate)
	await saved_after(torch(2).activate)
	JavaScriptBridge.eval("driver.closeTab(0)")
	await ticks(10)


func is_told(_browser):
	allow("IndexedDB not available")
	expect("the browser keeps no data")
	await open(saved_level("blocked"))
	torch(1).activate()
	await written(func(): return count("save_failed") > 0)
	eq(count("saved"), 0)


func saves_in_its_own_slot(path):
	await open(path)
	await saved_after(torch(2).activate)


## Unlike after a relaunch, this tab does not see what the other has stored.
func _in_a_second_tab(method, arguments):
	var line = launch_line(method, arguments)
	JavaScriptBridge.eval("driver.playBeside(%s)" % JSON.stringify(line.slice(line.find("--"))))
	await ticks()
	eq(int(JavaScriptBridge.eval("driver.exitCode")), 0, "the exit code of %s:" % method)
