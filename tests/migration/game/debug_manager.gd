extends Node

var debug_mode = false
