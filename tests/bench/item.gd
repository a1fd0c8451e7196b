extends Resource

var gold: int = 0
var links: Array = []
