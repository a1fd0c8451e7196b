extends Node
## Runs one suite: `-- suites/rules [filter]`. A test with a parameter is run under both respawn
## methods. `-- suites/saves --as method arguments...` runs one method, for a test that relaunches.


func _ready():
	process_mode = Node.PROCESS_MODE_ALWAYS
	if OS.has_feature("web"):
		JavaScriptBridge.eval("driver.attach(FS, GodotFS)")
	var arguments = Array(OS.get_cmdline_user_args())
	var script = load("res://%s.gd" % arguments[0])
	if script == null or not script.can_instantiate():
		get_tree().quit(1)
		return
	var suite = script.new()
	await get_tree().physics_frame
	# A page runs its first frame before its audio code has loaded, and throws if it quits then.
	if OS.has_feature("web"):
		await get_tree().physics_frame
	if arguments.size() > 2:
		await suite.callv(arguments[2], arguments.slice(3))
		get_tree().quit()
		return
	for test in suite.methods_to_test(arguments[1] if arguments.size() > 1 else ""):
		var title = "%s: %s" % [arguments[0].get_file(), test.name.trim_prefix("test_")]
		if test.args.is_empty():
			await _run(suite, title, test.name, [])
		else:
			await _run(suite, title + " (in place)", test.name, [0])
			await _run(suite, title + " (reload)", test.name, [1])
	suite.finish()


func _run(suite, title, method, arguments):
	suite.begin(title)
	await suite.callv(method, arguments)
	await suite.clean_up()
	suite.end()
