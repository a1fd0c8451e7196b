extends "res://support/suite.gd"


func test_no_assertion():
	await ticks()
