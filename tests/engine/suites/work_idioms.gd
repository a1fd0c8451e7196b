extends "res://support/work_suite.gd"
## Each way to wait, at each moment. What it should leave comes from a run that nothing disturbs.

const LOOT = "load('res://fixtures/box.tscn').instantiate()"
const MOVE = "create_tween().tween_property(self, 'position:y', 64.0, 0.4)"
## Each takes about 0.8 seconds.
const TIMERS = [
	FLAG,
	"v = true; await t(0.3); await t(0.2); await t(0.3); v = false; w += 1",
	"v = true; await get_tree().create_timer(0.8, true, true).timeout; v = false",
	"v = true; t(0.8).connect(func(): v = false; w += 1)",
	"v = true; Stash.later(); await Stash.s; v = false; w += 1",
	"Stash.pay()",
	"v = true; Stash.n += 5; await t(0.8); queue_free()",
	"v = true; await t(0.8); Stash.n += 5; $'../Manager'.collect(2); queue_free()",
	"v = true; await t(0.8); $'../Manager'.set_flag('f', 3); v = false",
	"v = true; await t(0.8); $'../L'.add_child.call_deferred(%s); queue_free()" % LOOT,
	"v = true; await t(0.8); Stash.o = Stats.new(); Stash.o.gold = 4; v = false",
	"v = true; await %s.finished; await t(0.4); v = false" % MOVE,
]
const OTHERS = [
	"""v = true; var x = create_tween(); x.tween_property(self, 'position:y', 64.0, 0.8)
x.tween_callback(set.bind('v', false))""",
	"v = true; create_tween().tween_callback(set.bind('v', false)).set_delay(0.8)",
	"v = true; var x = create_tween(); x.tween_interval(0.8); await x.finished; v = false",
	"v = true; $P.play('x'); await $P.animation_finished; Stash.n += 5; queue_free()",
	"v = true; $T.start(0.8); await $T.timeout; v = false; w += 1",
	"v = true; $T.start(0.8)\n@func _ready(): $T.timeout.connect(func(): v = false; w += 1)",
]
const OF_PLAYER = [
	FLAG,
	"v = true\nfor i in 8: visible = not visible; await t(0.1)\nv = false",
	"""v = true; await x(); await x(); v = false
@func x(): await t(0.2); await create_tween().tween_interval(0.2).finished; w += 1""",
]
const FRAMES = """v = true
for i in 48: await Engine.get_main_loop().process_frame
v = false; w += 1"""


func test_work_that_runs_at_a_checkpoint_counts_and_later_work_is_set_back():
	for body in TIMERS + OTHERS + [FRAMES]:
		await _try(body, "A")
	for body in OF_PLAYER:
		await _try(body, "Player")


func test_all_but_timers_is_followed_while_find_timers_is_off():
	expect("checkpoints/rollback/find_timers is off")
	ProjectSettings.set_setting("checkpoints/rollback/find_timers", false)
	# Following ends in a level that tracks nothing, and starts again with the new setting.
	await play(level())
	for body in OTHERS + [FRAMES]:
		await _try(body, "A")
	ProjectSettings.set_setting("checkpoints/rollback/find_timers", true)
	await play(level())


func test_it_counts_in_the_save_and_at_a_rewind():
	for body in TIMERS + OTHERS:
		await start(body, "A", {"persistence": 1})
		node("A").go()
		await ticks(6)
		await light(1)
		await ticks(6)
		await light(2)
		await seconds(1)
		var done = _outcome("A")
		await open(TITLE)
		Stash.clear()
		eq(CheckpointManager.continue_game(slot), OK)
		await seconds(1)
		eq(_outcome("A"), done, "Continue after `%s`:" % body)

		await enter()
		node("A").go()
		await light(1)
		await light(2)
		await seconds(1)
		check(m.rewind_checkpoint(), "there was no rewind")
		await seconds(1)
		eq(_outcome("A"), done, "a rewind after `%s`:" % body)


func test_it_counts_for_both_players():
	var add_partner = func(root):
		var partner = add_player(root, "Partner")
		partner.set_script(root.get_node("Player").get_script())
		put(partner, CheckpointManager.new(), "Manager2", {"progress_scope": GAME})
	allow("differs from the level's first")
	await start(FLAG, "Player", {}, add_partner)
	node("Partner").go()
	await light()
	p.go()
	node("Partner/Manager2").kill()
	m.kill()
	await seconds(3)
	eq([node("Partner").v, node("Partner").w], [false, 1])
	eq([p.v, p.w, count("world_restored")], [false, 0, 2])


func _try(body, who):
	await start(body, who, {"debug_mode": true, "debug_overlay": false})
	var untouched = _outcome(who)
	node(who).go()
	await seconds(1)
	var done = _outcome(who)
	var cases = [["before", 60, die], ["before", 6, die], ["after", 6, die], ["before", 60, reload]]
	# A loop over frames is not waited for.
	if body != FRAMES:
		cases.append(["before", 6, _die_by_reloading])
	# Only an autoload's work outlives the level.
	if "Stash.pay" in body:
		cases.append(["after", 6, reload])
	for case in cases:
		await _interrupt(who, case[0], case[1], case[2])
		var title = "`%s` %s:" % [body, case]
		eq(_outcome(who), done if case[0] == "before" else untouched, title)
		eq(m.get_rollback_misses(), [], title)
	if body != FRAMES:
		await enter()
		node(who).go()
		await through_door()
		await seconds(1)
		await through_door()
		await seconds(1)
		eq(_outcome(who), done, "`%s` at a door:" % body)


func _interrupt(who, order, wait, ending):
	await enter()
	if order == "after":
		await light()
	node(who).go()
	await ticks(6)
	if order == "before":
		await light()
	await ticks(wait)
	await ending.call()
	await seconds(1)


func _die_by_reloading():
	m.respawn_method = CheckpointManager.RESPAWN_RELOAD_SCENE
	await die()


func _outcome(who):
	var actor = node(who)
	return [
		[actor.v, actor.w, actor.visible, roundi(actor.position.y)] if actor else "gone",
		[Stash.n, Stash.v, Stash.o.gold if Stash.o else null],
		[node("L").get_child_count(), m.get_banked() + m.get_loose(), m.get_flag(&"f")],
	]
