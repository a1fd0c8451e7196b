class_name Ware
extends Resource
## Something that the shop sells.

@export var title: String
## What the shopkeeper says once it is sold.
@export var advice: String
@export var icon: Texture2D
@export var price: int = 1
@export var jump_factor: float = 1.0
@export var extra_damage: int = 0
