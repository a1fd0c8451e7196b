//! Seeded random play over rooms, menus, slots and relaunches. A small model stands for the engine.

mod common;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use checkpoints_core::save::{Backup, Folder, Slot, Slots};
use checkpoints_core::world::{NodeState, Snapshot};
use checkpoints_core::*;
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;

const ROOMS: [&str; 3] = ["res://a.tscn", "res://b.tscn", "res://c.tscn"];
const ITEMS: i64 = 3;

/// One process. An autoload holds the items that were taken, as a bit for each.
struct Process {
    game: Game,
    scope: Scope,
    slot: &'static str,
    inventory: i64,
    level: Option<Level>,
}

struct Level {
    run: RunId,
    key: LevelKey,
    room: i64,
    gone: BTreeSet<i64>,
}

impl Process {
    fn launch(folder: &Path, scope: Scope, slot: &'static str) -> Self {
        let game = Game::new(Slots::new(Folder::new(folder.join("saves"))), Box::new(AnyScene));
        Self { game, scope, slot, inventory: 0, level: None }
    }

    fn globals(&self) -> Snapshot {
        let mut state = NodeState { id: id("Inventory"), ..NodeState::default() };
        state.add(Some(&"items".into()), Value::Int(self.inventory));
        Snapshot::of_nodes(vec![state])
    }

    fn write_globals(&mut self, values: Option<&Snapshot>) {
        if let Some(Some(Value::Int(items))) =
            values.and_then(|values| values.nodes.first()?.values.first())
        {
            self.inventory = *items;
        }
    }

    fn capture(&self, level: &Level) -> Capture {
        let gone = level.gone.iter().map(|item| id(&item.to_string())).collect();
        Capture {
            room: layers(Snapshot { gone, ..Snapshot::default() }),
            globals: layers(self.globals()),
            ..Capture::default()
        }
    }

    fn enter(&mut self, scene: &str) {
        self.leave(scene);
        let key = LevelKey { place: place(scene), scope: self.scope, slot: Some(self.slot.into()) };
        let earlier = self.game.add_run();
        let run = self.game.attach(earlier, &key);
        if self.game.run(run).player_count() == 0 {
            self.game.run_mut(run).add_life();
        }
        let effects = match self.game.is_waiting(run) {
            true => self.game.reload(run, &key, OwnReload::Respawns),
            false => self.game.load(run, &key),
        };
        self.game.begin(run, &key);
        let changes = self.game.list_globals(run, &self.globals(), |_| 0);
        self.write_globals(Some(&changes.values));
        self.game.opened(run, self.globals(), Vec::new());
        let room = (0..).zip(ROOMS).find(|(_, room)| *room == scene).map_or(0, |(room, _)| room);
        self.level = Some(Level { run, key, room, gone: BTreeSet::new() });
        self.carry_out(effects);
    }

    fn leave(&mut self, next_scene: &str) {
        if let Some(level) = self.level.take() {
            if self.game.outlives_level(level.run) {
                let capture = (!self.game.run(level.run).is_lost()).then(|| self.capture(&level));
                self.game.record_leaving(level.run, capture);
                let wanted = self.game.run(level.run).progress().worlds().wanted_globals();
                self.write_globals(wanted.as_deref());
            }
            self.game.leave(level.run, OwnReload::Respawns, self.globals());
        }
        self.game.scene_changed(next_scene);
    }

    fn command(&mut self, command: impl FnOnce(&mut Run) -> Vec<Effect>) {
        if let Some(run) = self.level.as_ref().map(|level| level.run) {
            let effects = command(self.game.run_mut(run));
            self.carry_out(effects);
        }
    }

    fn carry_out(&mut self, effects: Vec<Effect>) {
        let mut effects = VecDeque::from(effects);
        while let Some((effect, mut level)) =
            effects.pop_front().and_then(|effect| Some((effect, self.level.take()?)))
        {
            let worlds = self.game.run(level.run).progress().worlds().clone();
            match &effect {
                Effect::RestoreWorld | Effect::RestoreRoom => {
                    let gone = worlds.wanted().map(|world| world.gone.clone()).unwrap_or_default();
                    level.gone =
                        gone.iter().filter_map(|item| item.to_string().parse().ok()).collect();
                    let globals =
                        worlds.wanted_globals().filter(|_| effect == Effect::RestoreWorld);
                    self.write_globals(globals.as_deref());
                }
                Effect::Capture => {
                    let capture = self.capture(&level);
                    self.game.run_mut(level.run).captured(capture);
                }
                Effect::Save => assert_eq!(
                    self.game.save(level.run, level.key.clone(), Backup::Keep, 0),
                    Ok(())
                ),
                _ => {}
            }
            self.level = Some(level);
            if let Effect::ChangeScene(scene) = effect {
                return self.enter(&scene);
            }
        }
    }

    fn take(&mut self, item: i64) {
        let is_alive = |level: &&mut Level| self.game.run(level.run).state(0) != State::Respawning;
        if let Some(level) = self.level.as_mut().filter(is_alive) {
            level.gone.insert(item);
            self.inventory |= 1 << (level.room * ITEMS + item);
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn each_item_is_always_in_exactly_one_place(in_rooms: bool, steps in vec((0..16u8, 0..3usize), 0..50)) {
        let (folder, scope) = (tempfile::tempdir()?, if in_rooms { Scope::Game } else { Scope::Level });
        let mut process = Process::launch(folder.path(), scope, "a");
        for (step, which) in steps {
            match step {
                0..4 => process.enter(ROOMS[which]),
                4..8 => process.take(which as i64),
                8 | 9 => process.command(|run| {
                    let id = run.progress().checkpoint_id(&which.to_string());
                    run.activate(0, Touch { id, is_rest_point: which == 0, ..Touch::default() }).unwrap_or_default()
                }),
                10 => process.command(|run| {
                    run.report_fall(0);
                    run.tick(TICK)
                }),
                11 => process.command(die),
                12 => process.leave("res://title.tscn"),
                13 => {
                    process.leave("res://title.tscn");
                    process.slot = ["a", "b", "a"][which];
                }
                14 if which == 0 => {
                    let first = process.game.new_game(process.slot)?;
                    process.write_globals(Some(&first));
                    process.enter(ROOMS[0]);
                }
                14 => {
                    if let Ok(scene) = process.game.continue_game(&Slot::new(process.slot)?) {
                        process.enter(&scene);
                    }
                }
                _ => {
                    process.leave("");
                    process.game.slots().flush();
                    process = Process::launch(folder.path(), scope, process.slot);
                }
            }
            if let Some(level) = &process.level {
                let held = (0..ITEMS).filter(|item| process.inventory >> (level.room * ITEMS + item) & 1 == 1);
                prop_assert_eq!(&held.collect::<BTreeSet<_>>(), &level.gone);
            }
        }
    }
}
