extends RefCounted
## What the pilot of the first demo reports, in order.

const EXPECTED = [
	"died: hit",
	"respawned at x 110: coins 0, score 0, health 3",
	"checkpoint Torch1: 6 coins banked",
	"bitten: health 2",
	"stomped Enemies/Beetle1",
	"died: fall",
	"respawned at x 900: coins 6, score 60, health 3",
	"stomped Enemies/Beetle1",
	"the door is open",
	"respawned at x 1900: coins 8, score 130, health 3",
	"the door is shut",
	"rode the raft to x 3000",
	"teleported at x 4300: coins 10, score 200, health 3",
	"entered Ridge at x 110: coins 0, score 230, health 3",
	"entered Ridge at x 930: coins 5, score 280, health 3",
	"finished with score 400",
]
