extends Node2D

var open = false
