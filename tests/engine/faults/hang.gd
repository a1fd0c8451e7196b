extends "res://support/suite.gd"


func test_hang():
	eq(1, 1)
	await Score.changed
