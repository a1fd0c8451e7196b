extends "res://support/suite.gd"


func test_early_exit():
	eq(1, 1)
	tree.quit()
