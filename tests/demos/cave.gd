extends RefCounted
## What the pilot of the cave reports, in order.

const EXPECTED = [
	"checkpoint Bench: 0 coins banked",
	"the key is there: true, keys held: 0",
	"stomped Enemies/Beetle",
	"back on safe ground: health 2",
	"died: hit",
	"entered Entrance at x 300: coins 0, score 0, health 3",
	"the key is there: true, keys held: 0",
	"stomped Enemies/Beetle",
	"checkpoint Bench: 0 coins banked",
	"entered Grotto at x 260: coins 0, score 590, health 3",
	"the lock is there: false, the chest is open: true",
	"finished with score 590",
]
