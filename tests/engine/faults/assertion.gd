extends "res://support/suite.gd"


func test_assertion():
	eq(1, 2)
