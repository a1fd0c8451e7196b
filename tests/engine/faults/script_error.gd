extends "res://support/suite.gd"


func test_script_error():
	eq(1, 1)
	node("Missing").show()
