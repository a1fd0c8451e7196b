@tool
extends RefCounted
## Assertions for every test project. They print the lines that xtask's `verdict.rs` reads.

## What a test may need that some platform does not have: those platforms, and the reason.
const NEEDS = {
	"threads": [["Web"], "a web export has no threads"],
	"processes": [["Web"], "a web game cannot watch or kill another process"],
	"mixing": [["Web"], "a browser does not mix a page's streams before the first click"],
	"project": [["Web", "Windows"], "it edits the game's files, which an export has in its pack"],
	"shell": [["Web", "Windows"], "it sets a limit with a Unix shell"],
	"editor": [["Web", "Windows"], "it packs an instance as the editor does, which no export can"],
}

var tree: SceneTree = Engine.get_main_loop()

var _asserted = 0


func begin(title):
	_asserted = 0
	print("TEST ", title)


func end():
	if _asserted == 0:
		fail("it asserts nothing")
	print("END")


func finish():
	print("FINISHED")
	tree.quit()


func check(holds, what):
	_asserted += 1
	if not holds:
		fail(what)


## Equal in type as well as in value.
func eq(got, expected, what = ""):
	var same = typeof(_plain(got)) == typeof(expected) and _plain(got) == expected
	check(same, "%s expected %s, got %s" % [what, var_to_str(expected), str(got)])


func near(got, expected, slack = 0.5, what = ""):
	var gap = (got - expected).length() if got is Vector2 else absf(got - expected)
	check(gap <= slack, "%s expected about %s, got %s" % [what, expected, got])


## The test must print exactly one warning or error that contains this text.
func expect(text):
	_asserted += 1
	print("EXPECT ", text)


## The test may print any number of warnings that contain this text.
func allow(text):
	print("ALLOW ", text)


## The test does not apply here. It should return next.
func skip(why):
	_asserted += 1
	print("SKIP ", why)


## Skips the test if this platform lacks one of NEEDS: `if lacks("threads"): return`.
func lacks(need):
	var is_lacking = OS.get_name() in NEEDS[need][0]
	if is_lacking:
		skip(NEEDS[need][1])
	return is_lacking


## The same for a class, which an export template can be built without.
func lacks_class(name):
	var is_lacking = not ClassDB.class_exists(name)
	if is_lacking:
		skip("this build has no " + name)
	return is_lacking


func fail(why):
	var callers = get_stack().filter(func(frame): return frame.source != "res://checks.gd")
	var places = callers.map(func(frame): return "%s:%d" % [frame.source.get_file(), frame.line])
	print("FAIL ", " < ".join(places.slice(0, 2)), ": ", why.strip_edges().replace("\n", " "))


func ticks(count = 1):
	for _tick in count:
		await tree.physics_frame


func seconds(time):
	await ticks(ceili(time * 60.0))


## Returns the number of ticks that it took.
func until(condition, limit = 600):
	for tick in limit:
		if condition.call():
			return tick
		await tree.physics_frame
	fail("it waited in vain for %d ticks" % limit)
	return limit


func methods_to_test(filter):
	var tests = get_method_list().filter(func(method): return method.name.begins_with("test_"))
	return tests.filter(func(method): return filter.is_empty() or filter in method.name)


## A method that returns no object gives a null of its own kind.
func _plain(value):
	if value is Array:
		return value.map(_plain)
	return null if typeof(value) == TYPE_OBJECT and value == null else value
