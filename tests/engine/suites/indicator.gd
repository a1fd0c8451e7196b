extends "res://support/suite.gd"


func test_it_shows_a_notice_that_fades_and_the_counts():
	await _play()
	eq([_part("Notice").visible, _part("Counts").text], [false, ""])
	m.collect(2)
	await reach(1)
	m.collect()
	await ticks(2)
	eq([_part("Notice").visible, _part("Notice").text], [true, "Checkpoint reached"])
	eq(_part("Counts").text, "pickup: 2 +1")
	await seconds(2)
	eq(_part("Notice").visible, false)


func test_it_says_when_the_game_was_saved():
	await _play()
	put(null, m, "", {"persistence": 1, "save_slot": "indicator"})
	eq([_part("Saved").visible, m.flush_save()], [false, OK])
	await until(func(): return count("saved") > 0, 6000)
	await ticks(2)
	eq([_part("Saved").visible, _part("Saved").text], [true, "Saved"])


func test_the_arrow_points_to_an_active_checkpoint_that_is_off_screen():
	await _play()
	await reach(1)
	node("Camera").position = Vector2(200, 0)
	await ticks(3)
	eq(_part("Arrow").visible, false)
	node("Camera").position = Vector2(9000, 0)
	await ticks(3)
	eq(_part("Arrow").visible, true)
	near(_part("Arrow").position, Vector2(24, node("Hud/Indicator").size.y / 2))
	near(Vector2.from_angle(_part("Arrow").rotation), Vector2.LEFT, 0.01)


func test_it_is_translated_and_themed():
	await _play()
	var german = put(null, Translation.new(), "", {"locale": TranslationServer.get_locale()})
	german.add_message("Checkpoint reached", "Kontrollpunkt erreicht")
	german.add_message("pickup", "Münzen")
	TranslationServer.add_translation(german)
	var theme = Theme.new()
	theme.set_type_variation("CheckpointNotice", "Label")
	theme.set_color("font_color", "CheckpointNotice", Color.RED)
	theme.set_color("arrow_color", "CheckpointIndicator", Color.BLUE)
	node("Hud/Indicator").theme = theme
	node("Camera").position.x = 9000
	m.collect()
	await reach(1)
	eq([_part("Notice").text, _part("Counts").text], ["Kontrollpunkt erreicht", "Münzen: 1"])
	eq(
		[_part("Notice").get_theme_color("font_color"), _part("Arrow").color],
		[Color.RED, Color.BLUE]
	)
	TranslationServer.remove_translation(german)


func _play():
	var root = level()
	put(put(root, CanvasLayer.new(), "Hud"), CheckpointIndicator.new(), "Indicator")
	put(root, Camera2D.new(), "Camera", {"process_callback": 0})
	await play(root)


func _part(name):
	return node("Hud/Indicator/" + name)
