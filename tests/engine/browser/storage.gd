extends "res://support/save_suite.gd"
## Saves in a browser's storage.


func test_a_save_outlives_a_tab_that_is_closed_as_soon_as_it_is_acknowledged():
	var path = saved_level("closed")
	await relaunch("saves_and_closes", [path])
	await relaunch("starts_at", [path, 2])


func test_a_browser_that_keeps_no_data_fails_the_save():
	await relaunch("is_told", ["without IndexedDB"])


func saves_and_closes(path):
	await open(path)
	await saved_after(torch(2).activate)
	JavaScriptBridge.eval("driver.closeTab()")
	await ticks(10)


func is_told(_browser):
	allow("IndexedDB not available")
	expect("the browser keeps no data")
	await open(saved_level("blocked"))
	torch(1).activate()
	await written(func(): return count("save_failed") > 0)
	eq(count("saved"), 0)
