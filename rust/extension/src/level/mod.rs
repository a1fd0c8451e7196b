//! One level in the tree: the nodes that its run's effects are carried out on.
//!
//! Anything here can be re-entered from a game's signal handler or setter. So a cell is borrowed
//! only for a moment, and never across a call into a node. The worlds are the exception; what needs
//! them while they are busy waits in the queue.

mod ahead;
mod audit;
mod checkpoints;
mod coins;
mod departure;
pub mod doors;
mod effects;
mod first_frame;
mod identity;
mod interfaces;
mod levels;
mod lifecycle;
pub mod map;
mod neighbours;
mod observer;
mod own_death;
mod phase;
mod picture;
mod placed_pickups;
mod player_guard;
mod player_search;
mod player_slot;
mod players;
mod prompts;
mod queue;
mod retained;
mod saver;
pub mod saves;
mod scene_change;
mod sensing;
mod sentinel;
mod services;
mod settings;
mod shown_counts;
mod spared;
mod speed;
mod steps;
mod tick;
mod timers;
mod work;
mod worlds;

use std::rc::{Rc, Weak};

pub use ahead::when_entered;
use checkpoints::Checkpoints;
use checkpoints_core::jobs::{Outcome, Side, Step};
use checkpoints_core::world::{NodeId, NodeState};
use checkpoints_core::{
    Door, Effect, Id, LevelKey, PlayerId, Rules, Run, SceneFiles, Scope, Settlement, Touch,
};
use coins::Coins;
pub use coins::watch_coin;
use departure::Departure;
use doors::{Arrival, ArrivalState};
pub use first_frame::Frame;
use godot::prelude::*;
use identity::Identity;
pub use interfaces::*;
pub use levels::Levels;
use lifecycle::Lifecycle;
use neighbours::Neighbours;
use observer::LazyObserver;
use phase::Phase;
use picture::Picture;
pub use player_search::{appointed_player, find_player};
use players::Players;
use prompts::Prompts;
pub use prompts::missing_action;
use queue::EffectQueue;
use saver::Saver;
use scene_change::SceneChanger;
use sensing::Senses;
pub use sensing::report_hazard;
pub use services::{RunHandle, Services};
pub use settings::{LevelSettings, PlayerSettings};
pub use work::SettledListener;
use work::{Work, WorkState};
use worlds::Worlds;

use crate::engine::files::ProjectFiles;
use crate::engine::{Held, defer, tree};
use crate::player::find::Search;
use crate::player::{Contact, Context};
use crate::tracking::{Paths, jobs};

/// One instance of a level.
pub struct Level {
    this: Weak<Level>,
    /// It may be freed.
    pub root: Gd<Node>,
    pub run: RunHandle,
    pub phase: Phase,
    pub lifecycle: Lifecycle,
    pub players: Players,
    pub checkpoints: Rc<Checkpoints>,
    worlds: Worlds,
    prompts: Prompts,
    picture: Picture,
    arrival: ArrivalState,
    work: WorkState,
    queue: EffectQueue,
    identity: Identity,
    observer: LazyObserver,
}

/// What sends the players through a door.
pub enum DoorSource<'a> {
    /// A player has touched a `CheckpointDoor`.
    Touch(&'a Contact),
    /// The game has called this manager.
    Call(Gd<Node>),
}

impl Level {
    /// The level under `root`. It begins once `root` is ready.
    pub fn new(root: &Gd<Node>, services: Rc<Services>) -> Rc<Self> {
        let run = RunHandle::new(services);
        let sections = run.clone();
        let paths = Paths::new(root.clone(), move |section| {
            sections.change(|run| run.identify_section(section))
        });

        let checkpoints = Rc::new(Checkpoints::new(run.clone(), paths.clone()));
        Rc::new_cyclic(|this| Self {
            this: this.clone(),
            root: root.clone(),
            phase: Phase::default(),
            lifecycle: Lifecycle::default(),
            identity: Identity::new(root.clone(), run.clone()),
            players: Players::new(root.clone(), run.clone(), checkpoints.clone()),
            checkpoints,
            worlds: Worlds::new(root, run.clone(), paths),
            run,
            prompts: Prompts::default(),
            picture: Picture::default(),
            arrival: ArrivalState::default(),
            work: WorkState::default(),
            queue: EffectQueue::default(),
            observer: LazyObserver::default(),
        })
    }

    pub fn settings(&self) -> LevelSettings {
        self.identity.settings()
    }

    pub fn scene_file(&self) -> String {
        self.identity.scene_file()
    }

    /// What its progress is kept under.
    fn key(&self) -> LevelKey {
        self.identity.key()
    }

    /// Whether it has had checkpoints, and has now lost them all and its managers too.
    pub fn is_empty(&self) -> bool {
        self.players.managers().iter().all(|manager| tree::is_gone(&manager.node))
            && self.checkpoints.are_all_gone()
    }

    /// Brings players, settings and progress up to date, before a game's call is answered.
    pub fn prepare(&self) {
        self.find_players(if self.phase.is_running() { Search::Quick } else { Search::Full });
        self.refresh();
        // A setter that asks ahead of the level's `_ready` must not fix its progress.
        if !self.worlds.is_setting_values() {
            self.lifecycle.attach(self);
        }
        self.add_checkpoints();
    }

    /// Finds a player for each manager that has none.
    pub fn find_players(&self, search: Search) {
        for found in self.players.find(search) {
            self.worlds.set_player(found.id, found.node);
            // In a game of rooms a player's values are among the globals, which were listed without it.
            if self.phase.is_running() && self.key().scope == Scope::Game && found.is_first {
                self.worlds.list_globals(Vec::new());
            }
            if found.move_pending {
                self.enqueue(vec![Effect::Place(found.id)]);
            }
        }
    }

    /// Reads the settings, which a game may change at any moment, and hands them to the rules.
    fn refresh(&self) {
        self.refresh_settings();
        let LevelSettings { ordering, respawn_method, death, detect_deaths, debug, .. } =
            self.settings();
        let door_time = self.run.services.fade.time();
        self.run.change(|run| {
            run.set_rules(Rules {
                ordering,
                respawn_method,
                death,
                door_time,
                detect_deaths,
                debug,
            })
        });
        self.players.refresh();
    }

    fn refresh_settings(&self) {
        let lit_mode = self.settings().lit_mode;
        self.identity.read_settings(&self.players.managers());
        if self.settings().lit_mode != lit_mode && self.phase.has_begun() {
            self.enqueue(vec![Effect::Relight]);
        }
    }

    /// A checkpoint has entered the level. It gets its id when something asks, or at the end of the
    /// frame, by when the game has put it in its place.
    pub fn checkpoint_entered(&self, checkpoint: CheckpointRef) {
        self.checkpoints.note_new(checkpoint);
        self.schedule_drain();
    }

    /// Gives the new checkpoints their ids.
    fn add_checkpoints(&self) {
        for checkpoint in self.checkpoints.take_new() {
            let Some(id) = self.checkpoints.add(&checkpoint) else { continue };
            // Those that the level begins with are preset and lit all at once.
            if self.phase.is_running() {
                let preset = Vec::from_iter(self.checkpoints.preset_touch(checkpoint.id()));
                self.run.change(|run| run.preset(preset));
                self.enqueue(self.run.change(|run| run.checkpoint_added(&id)));
            }
        }
    }

    /// In a game of rooms an id names its room, which is known only with the progress.
    fn renew_checkpoint_ids(&self) {
        if self.key().scope == Scope::Game {
            self.checkpoints.forget_ids();
            self.add_checkpoints();
        }
    }

    /// What the rules need to know of a checkpoint, if it is enabled.
    pub fn touch_of(&self, checkpoint: InstanceId) -> Option<Touch> {
        self.checkpoints.touch_in_order(checkpoint, self.settings().ordering)
    }

    /// Changes what a node returns to, because it was edited while the game runs.
    pub fn edit_node(&self, node: &Gd<Node>, edit: impl Fn(&mut NodeState) + 'static) {
        let run = self.run.clone();
        let node = node.clone();
        self.worlds.change_each(move |world| {
            if let Some(node) = node.alive()
                && let Some(id) = world.edit_start(&node, &edit)
            {
                run.change(|run| run.edit_node(&id, &edit));
            }
        });
    }

    /// Makes a section one that was never seen before, with all that is in it.
    pub fn forget(&self, section: &Gd<Node>) {
        let forgotten = section.clone();
        self.worlds.change_each(move |world| {
            if forgotten.is_instance_valid() {
                world.forget(&forgotten);
            }
        });
        // Its checkpoints enter anew, and so get ids that were never reached.
        for node in tree::family(section) {
            if let Some(checkpoint) = self.checkpoints.remove(node.instance_id()) {
                self.checkpoint_entered(checkpoint);
            }
        }
        self.enqueue(vec![Effect::Relight]);
    }

    /// Runs after the game's nodes on every physics tick. `delta` is none while the tree is paused.
    pub fn tick(self: &Rc<Self>, delta: Option<f64>, search: Search) {
        tick::run(self, delta, search);
    }

    /// Runs before the game's nodes on every frame.
    pub fn begin_frame(&self, frame: Frame) {
        if self.phase.is_running() && self.worlds.begin_frame(frame) {
            // The level may add nodes in this frame. They get their recorded state at its end.
            defer(self.callback(|level| {
                if level.phase.has_begun() {
                    level.worlds.sync();
                }
            }));
        }
    }

    /// Respawns the players whom the game has put back at the start, if that is its way of dying.
    pub fn check_own_death(&self) {
        for slot in self.players.slots() {
            if self.phase.is_running()
                && self.settings().detect_deaths
                && own_death::has_jumped_to_start(&slot)
            {
                self.accept(self.run.change(|run| run.died_by_game(slot.id)), Context::Safe);
            }
        }
    }

    /// Takes the players through a door, unless it leads nowhere.
    pub fn enter_door(&self, player: PlayerId, door: Door, source: DoorSource) {
        let (contact, source_node) = match source {
            DoorSource::Touch(contact) => (Some(contact), contact.area.clone().upcast()),
            DoorSource::Call(manager) => (None, manager),
        };
        if !door.scene.is_empty() && !ProjectFiles.exists(&door.scene) {
            return self.run.warn_once(&source_node, doors::missing_scene(&door.scene));
        }
        self.run.services.waits.note_move();
        self.run.services.waits.find_all();

        let was_held = self.run.read(Run::holds_players);
        let effects = self.run.change(|run| run.enter_door(player, door));
        // Their motion must be read now, since holding the players stops them.
        if !was_held && self.run.read(Run::holds_players) {
            let leader = self.players.slot(player).and_then(|slot| slot.node());
            let players = self.players.nodes();
            let departure = leader.map(|leader| Departure::new(&leader, contact, &players));
            self.run.services.departure.replace(departure);
        }
        self.accept(effects, Context::Callback);
    }

    /// Takes `amount` pickups of `kind`, and tells whether there were enough.
    pub fn spend(&self, kind: Id, amount: i64) -> bool {
        // All else that such a job does is set back, so it must not be charged.
        if self.work().is_in_set_back_step() {
            return self.run.read(|run| run.can_spend(&kind, amount));
        }
        let Some(effects) = self.run.change(|run| run.spend(kind, amount)) else { return false };
        self.accept(effects, Context::Callback);
        true
    }

    /// Runs after the game's nodes on every drawn frame.
    pub fn before_draw(&self) {
        for player in self.players.all() {
            player.before_draw();
        }
        self.picture.before_draw(&self.run);
    }

    /// Passes on a report that would cost a life. What a setter does during a restore is never one,
    /// and nor is what a job does that the last respawn has overtaken.
    pub fn report_harm<R: Default>(
        &self,
        player: PlayerId,
        report: impl FnOnce(&mut Run) -> R,
    ) -> R {
        if self.worlds.is_setting_values() || self.work().is_in_set_back_step() {
            return R::default();
        }
        let was_dying = self.run.read(|run| run.is_dying(player));
        let result = self.players.report(player, report);
        if !was_dying && self.run.read(|run| run.is_dying(player)) {
            self.work().note_death();
        }
        result
    }

    /// Gives the rules a command, and carries out as much of it as is allowed right now.
    pub fn command(&self, command: impl FnOnce(&mut Run) -> Vec<Effect>) {
        self.accept(self.run.change(command), Context::Callback);
    }

    /// Queues effects, and does what a caller must find done on its next line.
    fn accept(&self, effects: Vec<Effect>, context: Context) {
        if let Some(observer) = self.observer() {
            observer.on_effects(self, &effects);
        }
        if work::is_death(&effects, context) {
            self.work().note_death();
        }

        let mut moved = Vec::new();
        for effect in &effects {
            if let Effect::Place(id) = effect {
                moved.push(*id);
            }
        }
        if !effects.is_empty() {
            // This remembers the active checkpoint, which may free itself on hearing that it was reached.
            self.checkpoints.active_spawn_info();
        }
        self.queue.push(effects);

        // A move may have to wait for a safe moment, but the position is set at once.
        self.sync_players(context);
        for id in moved {
            self.players.begin_move(id);
        }
        self.drain(context);
    }

    /// Queues effects for the next safe moment.
    fn enqueue(&self, effects: Vec<Effect>) {
        self.queue.push(effects);
        self.schedule_drain();
    }

    /// Has the queue drained at the end of the frame.
    fn schedule_drain(&self) {
        if self.queue.is_drain_scheduled.replace(true) {
            return;
        }
        defer(self.callback(|level| {
            level.queue.is_drain_scheduled.set(false);
            if level.phase.has_begun() {
                level.add_checkpoints();
                level.drain(Context::Safe);
            }
        }));
    }

    /// Carries out the queued effects that `context` allows. The rest follow later in the frame.
    fn drain(&self, context: Context) {
        if !self.phase.has_begun() || self.worlds.is_busy() {
            return;
        }
        let has_drained = self.queue.drain(
            |effect| effects::is_allowed(&self.phase, effect, context),
            |effect| effects::carry_out(self, effect),
        );
        if !has_drained {
            // This call comes from a handler, and the drain that is under way goes on after it.
            return;
        }
        if context == Context::Safe {
            self.sync_players(context);
        } else if !self.queue.is_empty() {
            self.schedule_drain();
        }
    }

    fn sync_players(&self, context: Context) {
        if !self.phase.is_closed() {
            self.players.sync(context);
        }
    }

    /// Tells the game and debug mode what has come of the jobs that have ended.
    fn announce(&self, settlement: Settlement) {
        if let Some(observer) = self.observer() {
            observer.on_jobs_settled(self, &settlement);
        }
        // These manual saves were made while the jobs ran, and are written again with what they did.
        for (slot, progress) in &settlement.copies {
            if !self.run.read(Run::is_discarded)
                && let Err(error) = self.saver().write_copy(slot, progress)
            {
                self.enqueue(vec![Effect::SaveFailed(error.to_string())]);
            }
        }
        if !settlement.kinds.is_empty() && !self.phase.is_closed() {
            self.enqueue(settlement.kinds.into_iter().map(Effect::PickupsChanged).collect());
        }
    }

    /// A step of a job has run.
    fn end_step(&self, step: &Step) {
        let Some(undo) = self.work().end_step(step) else { return };
        let job = step.job;
        // The node whose code has just run may be one of them.
        defer(self.callback(move |level| {
            if level.phase.is_running() {
                level.work().set_nodes_back(job, &undo);
            }
        }));
    }

    /// Keeps checkpoints from being taken until they are released, as during a dialogue.
    ///
    /// A death that keeps the world must not keep half a dialogue, so during a hold it returns to the last
    /// commit. To have it lose nothing else, such a game commits here.
    pub fn hold_checkpoints(&self) {
        if self.run.read(Run::death_keeps_world) && !self.is_about_to_be_set_back() {
            // A checkpoint that has just been reached comes first, or it would capture the dialogue.
            self.saver().capture_if_due();
            self.enqueue(self.worlds.commit_before_hold());
            // A level that is still opening starts to follow its jobs by itself.
            if self.phase.is_running() {
                self.work().after_capture();
            }
        }
        self.run.change(Run::hold_checkpoints);
    }

    /// Whether the world as it stands is about to be thrown away: by a respawn, a reload or the level's end.
    fn is_about_to_be_set_back(&self) -> bool {
        // While a level opens, the restore in its queue is the one that loads it.
        let is_respawning = self.phase.is_running() && self.queue.has_restore();
        let are_all_down = self.run.read(Run::is_lost);
        is_respawning || are_all_down || self.run.read(Run::is_reloading) || self.phase.is_closed()
    }

    /// Ends one hold on checkpoints, and tells whether there was one. Those that have waited are captured
    /// at the end of the frame, by when the game has finished whatever it held them for.
    pub fn release_checkpoints(&self) -> bool {
        let effects = self.run.change(Run::release_checkpoints);
        // This remembers the active checkpoint, which may be freed before the effects are carried out.
        self.checkpoints.active_spawn_info();
        let Some(effects) = effects else { return false };
        self.enqueue(effects);
        true
    }

    /// Whether it tracks any node, or may once it has begun.
    pub fn may_track(&self) -> bool {
        !self.phase.is_running() || self.run.services.discovery.has_trackers()
    }

    /// The world and the id of a node, if it is tracked.
    pub fn locate(&self, node: InstanceId) -> Option<(Side, NodeId)> {
        self.worlds.with_tracked(|tracked| tracked.locate(node))?
    }

    /// Whether the jobs whose `outcome` has counted are why a property differs from the checkpoint's.
    pub fn explains(&self, outcome: &Outcome, node: &Gd<Node>, property: &str) -> bool {
        self.worlds.with_tracked(|tracked| jobs::explains(tracked, outcome, node, property))
            == Some(true)
    }

    /// What deals with its awaits, timers and tweens.
    pub fn work(&self) -> Work<'_> {
        Work { state: &self.work, run: &self.run, worlds: &self.worlds }
    }

    /// What follows it on behalf of debug mode. None until it has a manager.
    pub fn observer(&self) -> Option<&dyn Observer> {
        self.observer.get(&self.players, &self.run.services)
    }

    /// What captures and saves it.
    pub fn saver(&self) -> Saver<'_> {
        let Self { root, run, phase, identity, players, worlds, queue, picture, .. } = self;
        Saver { root, run, phase, identity, players, worlds, queue, picture, work: self.work() }
    }

    fn neighbours(&self) -> Neighbours<'_> {
        Neighbours { levels: &self.run.services.levels, root: &self.root }
    }

    fn arrival(&self) -> Arrival<'_> {
        let Self { arrival: state, root, run, players, checkpoints, .. } = self;
        Arrival { state, root, run, players, checkpoints }
    }

    fn coins(&self) -> Coins<'_> {
        Coins { players: &self.players, worlds: &self.worlds }
    }

    fn senses(&self) -> Senses<'_> {
        let Self { run, players, checkpoints, prompts, .. } = self;
        Senses {
            run,
            players,
            checkpoints,
            prompts,
            arrival: &self.arrival,
            coins: self.coins(),
            ordering: self.settings().ordering,
        }
    }

    fn scene_changer(&self) -> SceneChanger<'_> {
        let Self { root, run, identity, players, checkpoints, .. } = self;
        SceneChanger { root, run, identity, players, checkpoints }
    }

    /// A closure that calls `work` if the level still exists.
    fn callback<F: Fn(&Rc<Self>) + 'static>(&self, work: F) -> impl Fn() + use<F> {
        let this = self.this.clone();
        move || {
            if let Some(level) = this.upgrade() {
                work(&level);
            }
        }
    }
}
