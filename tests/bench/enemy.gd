extends CharacterBody2D

var hp: int = 3
var direction: float = 1.0
