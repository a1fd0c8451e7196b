extends "res://support/world_suite.gd"
## What returns under a CanvasLayer, by what a node does.

const ROW = """extends HBoxContainer
func _ready():
	for _index in Stash.n: add_child(TextureRect.new())
"""


func test_variables_and_what_is_shown_added_or_freed_return(method):
	await _start({}, {"respawn_method": method}, _add_hud)
	inside("Hud/One").x = [1.5, "a"]
	await reach(1)
	inside("Hud/One").x = true
	inside("Hud/One").hide()
	inside("Hud/Two").free()
	put(inside("Hud"), Panel.new(), "Three")
	await die()
	eq([inside("Hud/One").x, inside("Hud/One").visible], [[1.5, "a"], true])
	eq([has("Hud/Two"), has("Hud/Three")], [true, false])


func test_a_row_that_draws_itself_is_right_after_deaths_doors_and_loads(method):
	var add_row = func(root): put(_add_hud(root), code(ROW).new(), "Row")
	await _start({}, {"respawn_method": method}, add_row)
	Stash.n = 3
	await go("East")
	_lose_one()
	await reach(1)
	for step in [die, die, _continue, die]:
		if step == die and method == 1:
			_lose_one()
		await step.call()
		eq([Stash.n, inside("Hud/Row").get_child_count()], [2, 2], step.get_method())
	await reach(2)
	_lose_one()
	await die()
	eq([Stash.n, inside("Hud/Row").get_child_count()], [2, 2])


func test_a_row_that_draws_itself_returns_at_a_death_after_a_load():
	await _start({}, {}, func(root): put(_add_hud(root), code(ROW).new(), "Row"))
	Stash.n = 3
	await go("East")
	await reach(1)
	await _continue()
	for _twice in 2:
		_lose_one()
		await die()
		eq([Stash.n, inside("Hud/Row").get_child_count()], [3, 3])
		Stash.n += 1
		put(inside("Hud/Row"), TextureRect.new(), "")
		await die()
		eq([Stash.n, inside("Hud/Row").get_child_count()], [3, 3])
	_lose_one()
	await reach(2)
	await die()
	eq([Stash.n, inside("Hud/Row").get_child_count()], [2, 2])


func test_a_menu_and_a_fade_in_progress_are_left_alone():
	var add = func(root):
		var hud = _add_hud(root)
		put(hud, code("extends Label\nvar x = 0").new(), "Menu", {"process_mode": 3}).hide()
		for name in ["Fade", "Cover"]:
			put(hud, ColorRect.new(), name, {"size": Vector2(9000, 9000)}).hide()
	await _start({}, DEBUG, add)
	await reach(1)
	put(null, inside("Hud/Menu"), "", {"x": 1, "text": "a", "visible": true})
	put(null, inside("Hud/Fade"), "", {"modulate": Color(1, 1, 1, 0.5), "visible": true})
	inside("Hud/Cover").show()
	await die()
	eq([inside("Hud/Menu").x, inside("Hud/Menu").text], [1, "a"])
	eq(
		["Menu", "Fade", "Cover"].map(func(name): return inside("Hud/" + name).visible),
		[true, true, false]
	)
	eq(missed(), [])


func test_a_title_that_its_own_timer_hides_does_not_stay():
	var add = func(root):
		var title = put(
			_add_hud(root),
			code("extends Label\nfunc _ready(): $T.timeout.connect(hide)").new(),
			"Title"
		)
		put(title, Timer.new(), "T", {"autostart": true, "one_shot": true, "wait_time": 8})
	await _start({}, {}, add)
	await seconds(9)
	await die()
	await seconds(9)
	eq(inside("Hud/Title").visible, false)


func test_a_parallax_background_is_world():
	var add = func(root): put(put(root, ParallaxBackground.new(), "Far"), Sprite2D.new(), "One")
	await _start({}, {}, add)
	inside("Far/One").position.x = 9
	await die()
	eq(inside("Far/One").position.x, 0.0)


func test_a_text_in_another_language_is_not_set_back():
	var words = put(null, Translation.new(), "", {"locale": "fr"})
	var language = TranslationServer.get_locale()
	TranslationServer.add_translation(words)
	await _start({}, DEBUG, _add_hud)
	await reach(1)
	inside("Hud/Two").text = "b"
	await die()
	eq(inside("Hud/Two").text, "a")
	TranslationServer.set_locale("fr")
	inside("Hud/Two").text = "c"
	await die()
	eq([inside("Hud/Two").text, missed()], ["c", []])
	TranslationServer.set_locale(language)
	TranslationServer.remove_translation(words)


func _add_hud(root):
	var hud = put(root, CanvasLayer.new(), "Hud")
	put(hud, code(HOLDER).new(), "One")
	put(hud, Label.new(), "Two", {"text": "a"})
	return hud


func _lose_one():
	Stash.n -= 1
	inside("Hud/Row").get_child(0).free()
