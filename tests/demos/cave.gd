extends RefCounted
## What the pilot of the cave reports, in order.

const DAMAGED = "the menu shows: ! | Slot 2: Damaged save | It cannot be read. | (Continue) | Erase"
const NEWER = "the menu shows: ! | Slot 3: Newer save | Update the game* | (Continue) | Erase"
const ERASE = "the dialogue shows: Slot 2 | This slot is not empty: its save is damaged. Erase it*"
const MAP = (
	"the map shows: Entrance | 2 of 3 | Gallery | 1 of 2 | Vault | 1 of 1 | Grotto | 3 of 3"
	+ " | Shaft | 3 of 4 | Market | 0 of 3 | Lair | 0 of 2 | "
)
const CALM = "camera to 1300 at zoom 1.00, music off, gate open, bar hidden, Queen "

const EXPECTED = [
	"the menu shows: Slot 1: Empty | New Game | (Erase)",
	DAMAGED,
	NEWER,
	"checkpoint Bench: 0 coins banked",
	"the key is there: true, keys held: 0",
	"stomped Enemies/Beetle",
	"back on safe ground: health 2",
	"died: hit",
	"entered Entrance at x 300: coins 0, score 0, health 3",
	"the key is there: true, keys held: 0",
	"stomped Enemies/Beetle",
	"checkpoint Bench: 4 coins banked",
	"the menu shows: Slot 1: Grotto | Time: 0:3?      Deaths: 1 | Continue | Erase",
	ERASE,
	DAMAGED,
	ERASE,
	"the menu shows: Slot 2: Empty | New Game | (Erase)",
	"entered Grotto at x 260: coins 4, score 590, health 3",
	"the lock is there: false, the chest is open: true",
	"a weak jump",
	"entered Shaft at x *: coins 10, score 700, health 3",
	"a full jump",
	"out of the shaft, rising: true, protected: true",
	"the dialogue shows: Mole | * | Nothing | Iron Soles: 6 coins | Spring Boots: 8 coins",
	"2 coins, and wearing: Spring Boots",
	"the dialogue shows: Mole | * | Nothing | Iron Soles: 6 coins",
	"the dialogue shows: Mole | Too few coins.*",
	"2 coins, and wearing: Spring Boots",
	"10 coins, and wearing: nothing",
	"4 coins, and wearing: Iron Soles",
	MAP + "The Queen waits",
	"entered Entrance at x 300: coins 4, score 700, health 3",
	"entered Lair at x 1020: coins 4, score 700, health 3",
	CALM + "asleep at x 160",
	"the notice shows: Cannot quick save now",
	"camera to 850 at zoom 1.15, music on, gate shut, bar shown, Queen awake",
	"died: hit",
	"respawned at x 1020: coins 4, score 700, health 3",
	CALM + "asleep at x 160",
	"stomped the Queen: her health is 2",
	"stomped the Queen: her health is 0",
	CALM + "gone",
	MAP + "Queen beaten",
	"the menu shows: Slot 1: Lair | Time: *      Deaths: 2 | Continue | Erase",
	NEWER,
	CALM + "gone",
	"finished with score 1700",
]
