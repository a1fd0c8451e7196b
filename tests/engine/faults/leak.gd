extends "res://support/suite.gd"


func test_leak():
	eq(Node.new().get_child_count(), 0)
