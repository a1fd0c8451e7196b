//! Seeded random play over rooms, menus, slots and relaunches. A small model stands for the engine.
#![cfg(test)]

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use checkpoints_core::save::{Backup, Folder, Slot, Slots};
use checkpoints_core::world::{NodeId, NodeState, Snapshot};
use checkpoints_core::*;
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const ROOMS: [&str; 3] = ["res://a.tscn", "res://b.tscn", "res://c.tscn"];
const TITLE: &str = "res://title.tscn";
/// Each room has coins with the numbers below this, and from there on wares that cost one coin.
const COINS: u32 = 3;
const ITEMS: u32 = 5;

#[derive(Clone, Debug)]
enum Action {
    Enter(&'static str),
    /// Picks up a coin, or buys a ware.
    Take(u32),
    /// Checkpoint 0 is a rest point.
    Reach(u32),
    /// Dies, and does not wait for the respawn.
    Fall,
    DieAndRespawn,
    /// Fast travel to one of the reached checkpoints.
    Travel(Index),
    /// Completes the level, and goes on to this one.
    Complete(&'static str),
    Restart,
    ShowTitle,
    ChooseSlot(&'static str),
    NewGame,
    Continue,
    Relaunch,
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        8 => select(&ROOMS[..]).prop_map(Action::Enter),
        12 => (0..ITEMS).prop_map(Action::Take),
        4 => (0..3u32).prop_map(Action::Reach),
        2 => Just(Action::Fall),
        2 => Just(Action::DieAndRespawn),
        3 => any::<Index>().prop_map(Action::Travel),
        1 => select(&ROOMS[..]).prop_map(Action::Complete),
        1 => Just(Action::Restart),
        2 => Just(Action::ShowTitle),
        2 => select(&["a", "b", "a"][..]).prop_map(Action::ChooseSlot),
        1 => Just(Action::NewGame),
        1 => Just(Action::Continue),
        2 => Just(Action::Relaunch),
    ]
}

/// What stays the same over all launches.
#[derive(Clone)]
struct Project {
    saves: PathBuf,
    scope: Scope,
    death: DeathRule,
}

/// One process.
struct Process {
    project: Project,
    game: Game,
    slot: &'static str,
    /// An autoload, which holds the items that were taken as a bit for each.
    inventory: i64,
    level: Option<Level>,
}

#[derive(Clone)]
struct Level {
    run: RunId,
    key: LevelKey,
    /// The items that are no longer in it.
    gone: BTreeSet<u32>,
}

/// What the test remembers of one room in one slot.
#[derive(Default)]
struct RoomHistory {
    record: LevelRecord,
    /// It was completed or restarted as a level by itself. Its items are back then, though an autoload
    /// keeps what earlier visits gave it.
    is_replayed: bool,
}

/// By slot, and then by room.
type History = BTreeMap<&'static str, BTreeMap<Id, RoomHistory>>;

fn node(item: u32) -> NodeId {
    id(&item.to_string())
}

/// The inventory's bit for an item of the room `scene`.
fn bit(scene: &str, item: u32) -> i64 {
    let room = ROOMS.iter().position(|room| *room == scene).unwrap();
    1 << (room as u32 * ITEMS + item)
}

/// The coins that are left to a player who has taken `items`.
fn coins_left(items: &BTreeSet<u32>) -> i64 {
    items.iter().map(|&item| if item < COINS { 1 } else { -1 }).sum()
}

impl Process {
    fn launch(project: Project, slot: &'static str) -> Self {
        let game = Game::new(Slots::new(Folder::new(&project.saves)), Box::new(AnyScene));
        Self { project, game, slot, inventory: 0, level: None }
    }

    fn globals(&self) -> Snapshot {
        let mut state = NodeState { id: id("Inventory"), ..NodeState::default() };
        state.add(Some(&"items".into()), Value::Int(self.inventory));
        Snapshot::of_nodes(vec![state])
    }

    fn write_globals(&mut self, values: &Snapshot) {
        if let Some(state) = values.nodes.first()
            && let Some(Value::Int(items)) = state.value(&"items".into(), 0)
        {
            self.inventory = *items;
        }
    }

    fn restore_globals(&mut self, run: RunId) {
        if let Some(wanted) = self.game.run(run).progress().worlds().wanted_globals() {
            self.write_globals(&wanted);
        }
    }

    fn restore_room(&mut self, level: &Level) {
        let wanted = self.game.run(level.run).progress().worlds().wanted().unwrap_or_default();
        let gone = (0..ITEMS).filter(|&item| wanted.gone.contains(&node(item))).collect();
        self.level = Some(Level { gone, ..level.clone() });
    }

    fn capture(&self, level: &Level) -> Capture {
        let gone = level.gone.iter().copied().map(node).collect();
        Capture {
            room: layers(Snapshot { gone, ..Snapshot::default() }),
            globals: layers(self.globals()),
            ..Capture::default()
        }
    }

    fn save(&mut self, level: &Level, backup: Backup) {
        assert_eq!(self.game.save(level.run, level.key.clone(), backup, 0), Ok(()));
    }

    /// The engine does this between ticks, and as a level closes.
    fn save_if_outdated(&mut self, level: &Level) {
        if self.game.has_unsaved_record(level.run) && !self.game.run(level.run).is_discarded() {
            self.save(level, Backup::Unchanged);
        }
    }

    fn enter(&mut self, scene: &str) {
        self.leave(scene);
        let scope = self.project.scope;
        let key = LevelKey { place: place(scene), scope, slot: Some(self.slot.into()) };
        let earlier = self.game.add_run();
        let run = self.game.attach(earlier, &key);
        self.game.run_mut(run).set_rules(Rules { death: self.project.death, ..Rules::default() });
        if self.game.run(run).player_count() == 0 {
            self.game.run_mut(run).add_life();
        }
        let effects = if self.game.is_waiting(run) {
            self.game.reload(run, &key, OwnReload::Respawns)
        } else {
            self.game.load(run, &key)
        };

        self.game.begin(run, &key);
        let changes = self.game.list_globals(run, &self.globals(), |_| 0);
        self.write_globals(&changes.values);
        self.game.opened(run, self.globals(), Vec::new());
        let mut pickups = PlacedPickups::default();
        for coin in 0..COINS {
            pickups.add(node(coin), Pickup::DEFAULT_KIND.into(), 1);
        }
        self.game.run_mut(run).add_placed_pickups(pickups);

        self.level = Some(Level { run, key, gone: BTreeSet::new() });
        self.carry_out(effects);
    }

    fn leave(&mut self, next_scene: &str) {
        if let Some(level) = self.level.take() {
            let capture = self.capture(&level);
            let run = self.game.run_mut(level.run);
            let is_lost = run.is_lost();
            if is_lost && run.death_keeps_world() && !run.is_reloading() {
                run.kept_world(capture.clone());
                self.save(&level, Backup::Keep);
            }
            if self.game.outlives_level(level.run) {
                self.game.record_leaving(level.run, if is_lost { None } else { Some(capture) });
                self.restore_globals(level.run);
            }
            self.save_if_outdated(&level);
            self.game.leave(level.run, OwnReload::Respawns, self.globals());
        }
        self.game.scene_changed(next_scene);
    }

    fn command(&mut self, command: impl FnOnce(&mut Run) -> Vec<Effect>) {
        if let Some(level) = &self.level {
            let effects = command(self.game.run_mut(level.run));
            self.carry_out(effects);
        }
    }

    fn carry_out(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            let Some(level) = self.level.clone() else { return };
            let capture = self.capture(&level);
            let run = self.game.run_mut(level.run);
            match effect {
                Effect::RestoreRoom => self.restore_room(&level),
                Effect::RestoreWorld => {
                    self.restore_room(&level);
                    self.restore_globals(level.run);
                }
                Effect::Capture => {
                    if run.is_finished() {
                        run.record_taken(&Vec::from_iter(level.gone.iter().copied().map(node)));
                    }
                    run.captured(capture);
                }
                Effect::KeepWorld => run.kept_world(capture),
                Effect::Save => self.save(&level, Backup::Keep),
                Effect::Erase => self.save(&level, Backup::Discard),
                Effect::Reload => return self.enter(&level.key.place.scene),
                // Fast travel within a room changes no scene.
                Effect::ChangeScene(scene) if scene == level.key.place.scene => _ = run.stay(),
                Effect::ChangeScene(scene) => return self.enter(&scene),
                _ => {}
            }
        }
    }

    /// The level, if the player is alive in it.
    fn level_in_play(&self) -> Option<Level> {
        self.level.clone().filter(|level| self.game.run(level.run).state(0) != State::Respawning)
    }

    fn take(&mut self, item: u32) {
        let Some(mut level) = self.level_in_play() else { return };
        if level.gone.contains(&item) {
            return;
        }
        let run = self.game.run_mut(level.run);
        if item < COINS {
            collect(run, 1);
        } else if run.spend(Pickup::DEFAULT_KIND.into(), 1).is_none() {
            assert_eq!(counts(run), (0, 0), "it has refused coins that the player has");
            return;
        }
        self.inventory |= bit(&level.key.place.scene, item);
        level.gone.insert(item);
        self.level = Some(level);
    }

    fn reach(&mut self, number: u32) {
        self.command(|run| {
            let id = run.progress().checkpoint_id(&number.to_string());
            let touch = Touch { id, is_rest_point: number == 0, ..Touch::default() };
            run.activate(0, touch).unwrap_or_default()
        });
    }

    fn travel(&mut self, which: Index) {
        let Some(level) = self.level_in_play() else { return };
        let reached = self.game.overview(Some(level.run), |all| all.reached_checkpoints());
        if reached.is_empty() {
            return;
        }
        let ReachedCheckpoint { scene, name, .. } = which.get(&reached);
        let inventory = self.inventory;

        let target_checkpoint = Some(name.clone());
        let door = Door { scene: scene.clone(), target_checkpoint, ..Door::default() };
        self.command(|run| run.enter_door(0, door));
        self.command(|run| run.tick(TICK));
        self.command(|run| run.arrive_at_checkpoint(name));

        let level = self.level.as_ref().unwrap();
        let run = self.game.run(level.run);
        assert_eq!(level.key.place.scene, *scene);
        assert_eq!(active(run), Some(&*run.progress().checkpoint_id(name)));
        assert_eq!(self.inventory, inventory, "fast travel has rolled something back");
    }

    fn die_and_respawn(&mut self) {
        let inventory = self.inventory;
        self.command(|run| {
            run.kill(0, "hit".into());
            run.tick(TICK)
        });
        self.command(|run| run.tick(LifeRules::DEFAULT.respawn_delay));
        if self.project.death == DeathRule::KeepsWorld {
            assert_eq!(self.inventory, inventory, "the death has taken something");
        }
    }

    fn note_replay(&self, history: &mut History) {
        if let Some(level) = &self.level
            && self.project.scope == Scope::Level
        {
            let rooms = history.entry(self.slot).or_default();
            rooms.entry(level.key.place.scene.clone()).or_default().is_replayed = true;
        }
    }

    fn act(&mut self, action: Action, history: &mut History) {
        match action {
            Action::Enter(scene) => self.enter(scene),
            Action::Take(item) => self.take(item),
            Action::Reach(number) => self.reach(number),
            Action::Fall => self.command(|run| {
                run.report_fall(0);
                run.tick(TICK)
            }),
            Action::DieAndRespawn => self.die_and_respawn(),
            Action::Travel(which) => self.travel(which),
            Action::Complete(next) => {
                self.note_replay(history);
                self.command(Run::complete);
                self.enter(next);
            }
            Action::Restart => {
                self.note_replay(history);
                self.command(Run::restart);
            }
            Action::ShowTitle => self.leave(TITLE),
            Action::ChooseSlot(slot) => {
                self.leave(TITLE);
                self.slot = slot;
            }
            Action::NewGame => {
                history.remove(self.slot);
                let first = self.game.new_game(self.slot).unwrap();
                self.write_globals(&first);
                self.enter(ROOMS[0]);
            }
            Action::Continue => {
                if let Ok(scene) = self.game.continue_game(&Slot::new(self.slot).unwrap()) {
                    self.enter(&scene);
                }
            }
            Action::Relaunch => {
                self.leave("");
                self.game.slots().flush();
                *self = Self::launch(self.project.clone(), self.slot);
            }
        }
    }

    /// The items of the room `scene` that the inventory has.
    fn held(&self, scene: &str) -> BTreeSet<u32> {
        (0..ITEMS).filter(|&item| self.inventory & bit(scene, item) != 0).collect()
    }

    fn check_items(&self, level: &Level, room: &RoomHistory) {
        let held = self.held(&level.key.place.scene);
        if room.is_replayed {
            assert!(level.gone.is_subset(&held), "{:?} are gone, {held:?} are held", level.gone);
        } else {
            assert_eq!(held, level.gone);
        }
    }

    fn check_coins(&self, level: &Level) {
        let expected = match self.project.scope {
            Scope::Level => coins_left(&level.gone),
            Scope::Game => ROOMS.iter().map(|room| coins_left(&self.held(room))).sum(),
        };
        let (banked, loose) = counts(self.game.run(level.run));
        assert!(banked >= 0 && loose >= 0, "{banked} banked and {loose} loose");
        assert_eq!(banked + loose, expected);
    }

    fn check_record(&mut self, level: &Level, scene: &str, room: &mut RoomHistory) {
        let found = self.game.overview(Some(level.run), |all| Some(all.find_room(scene)?.record()));
        let mut record = found.unwrap_or_default();
        // A map shows a room as it was left, so a death that returns its coins lowers these.
        if self.project.scope == Scope::Game {
            record.taken.clear();
        }
        assert_no_worse(&record, &room.record);
        room.record = record;
    }

    fn check(&mut self, history: &mut History) {
        let Some(level) = self.level.clone() else { return };
        self.save_if_outdated(&level);

        let rooms = history.entry(self.slot).or_default();
        self.check_items(&level, rooms.entry(level.key.place.scene.clone()).or_default());
        self.check_coins(&level);
        for scene in ROOMS {
            self.check_record(&level, scene, rooms.entry(scene.into()).or_default());
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn each_item_is_in_one_place_coins_add_up_and_no_record_worsens(
        scope in select(&[Scope::Level, Scope::Game][..]),
        death in select(&[DeathRule::RollsBack, DeathRule::KeepsWorld][..]),
        actions in vec(actions(), 0..60),
    ) {
        let folder = tempfile::tempdir()?;
        let project = Project { saves: folder.path().join("saves"), scope, death };
        let mut process = Process::launch(project, "a");
        let mut history = History::new();
        for action in actions {
            process.act(action, &mut history);
            process.check(&mut history);
        }
    }
}
