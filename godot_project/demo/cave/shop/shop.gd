extends Area2D

const KEEPER: String = "Mole"

@export var wares: Array[Ware] = []

@onready var _manager: CheckpointManager = CheckpointManager.of(self)
@onready var _prompt: Label = $Prompt
@onready var _dialogue: Dialogue = $Dialogue


func _physics_process(_delta: float) -> void:
	_prompt.visible = has_overlapping_bodies()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"use") and has_overlapping_bodies():
		_talk()


func _talk() -> void:
	var stock: Array[Ware] = []
	var answers: Array[String] = ["Nothing"]
	var icons: Array[Texture2D] = [null]
	for ware: Ware in wares:
		if ware not in Game.wares:
			stock.append(ware)
			answers.append("%s: %d coins" % [ware.title, ware.price])
			icons.append(ware.icon)
	if stock.is_empty():
		await _dialogue.say(KEEPER, "Sold out! Give my regards to the Queen.")
		return

	var greeting: String = "Off to see the Queen? Not in those shoes. What will it be?"
	var answer: int = await _dialogue.ask(KEEPER, greeting, answers, icons)
	if answer == 0:
		return
	var choice: Ware = stock[answer - 1]
	if _manager.spend(choice.price, &"Coins"):
		Game.wares.append(choice)
		await _dialogue.say(KEEPER, choice.advice)
	else:
		await _dialogue.say(KEEPER, "Too few coins. Your map shows where there are more.")
