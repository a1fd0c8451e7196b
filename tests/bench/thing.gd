extends Node2D

var hp: int = 3
var charge: float = 0.5
