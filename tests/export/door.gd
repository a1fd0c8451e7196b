extends Node2D

@export var price = 1

var open = false
