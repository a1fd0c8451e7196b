extends Node
## An autoload of this name switches debug mode on for every CheckpointManager.

var debug_mode: bool = false
