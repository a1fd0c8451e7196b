@tool
extends EditorPlugin

const STEPS = {
	"installer": ["the_editors_installer_puts_the_zip_into_addons"],
	"installed": ["the_classes_have_their_icons", "add_torch_adds_a_whole_torch"],
	"moved":
	[
		"the_classes_have_their_icons",
		"add_torch_adds_a_whole_torch",
		"a_torch_that_lacks_a_file_gets_one_message",
	],
}


func _ready():
	var arguments = OS.get_cmdline_user_args()
	if not arguments.is_empty():
		_when_idle(_run.bind(arguments[0], arguments[1]), arguments[0] != "installer")


func _run(step, path):
	var suite = load("res://addons/suite/suite.gd").new()
	suite.plugin = self
	suite.path = path
	suite.open_window()
	for test in STEPS[step]:
		suite.begin("install (%s): %s" % [step, test])
		await suite.call("test_" + test)
		suite.end()
	_when_idle(_finish, true)


func _finish():
	# Closing frees the timer, which is still emitting.
	await get_tree().process_frame
	print("FINISHED")
	# As a user would, so that the editor shuts down in good order.
	EditorInterface.get_base_control().get_parent().notification(NOTIFICATION_WM_CLOSE_REQUEST)


## Calls `next` once the editor has scanned its files. It uses no `await`, because the editor
## reloads its scripts when it finds a new extension, and that cancels each one.
func _when_idle(next, needs_addon):
	# The installer runs frames of its own, in which a timer of the tree would fire again.
	var timer = Timer.new()
	timer.one_shot = true
	timer.timeout.connect(_call_if_idle.bind(next, needs_addon))
	add_child(timer)
	timer.start(1.0)


func _call_if_idle(next, needs_addon):
	var lacks_addon = needs_addon and not ClassDB.class_exists("Checkpoint")
	if lacks_addon or EditorInterface.get_resource_filesystem().is_scanning():
		_when_idle(next, needs_addon)
	else:
		next.call()
