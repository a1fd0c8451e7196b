@tool
extends EditorPlugin

const SUITES = ["authoring", "inspector", "warnings", "numbering", "playing", "saves"]


func _ready():
	var arguments = OS.get_cmdline_user_args()
	if "--test" not in arguments:
		return
	var suites = SUITES.map(func(name): return load("res://addons/suite/%s.gd" % name).new())
	var suite = suites[0]
	suite.open_window()
	await suite.pause(1.0)
	while EditorInterface.get_resource_filesystem().is_scanning():
		await suite.pause(0.2)
	EditorInterface.open_scene_from_path(suite.LEVEL)
	await suite.pause(1.0)
	for each in suites:
		each.plugin = self
		for test in each.methods_to_test(arguments[1] if arguments.size() > 1 else ""):
			each.begin("editor: " + test.name.trim_prefix("test_"))
			await each.call(test.name)
			each.end()
	print("FINISHED")
	# As a user would, so that the editor shuts down in good order.
	EditorInterface.save_all_scenes()
	EditorInterface.get_base_control().get_parent().notification(NOTIFICATION_WM_CLOSE_REQUEST)
