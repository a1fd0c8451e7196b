//! The owner of all progress: each [`Run`], when it ends, the globals, and the saves.

mod extras;
mod globals;
mod level_start;
mod runs;
mod saves;

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

pub use extras::Extras;
pub use globals::GlobalChanges;
use globals::{Globals, Timing};
pub use level_start::LevelStart;
pub use runs::RunId;
use runs::{Presence, Runs};
pub use saves::NotSaved;
use saves::Saves;

use crate::save::update::follow_moved_files;
use crate::save::{Backup, Save, SaveError, Slot, Slots};
use crate::world::old_rooms::take_room;
use crate::world::{Extent, NodeId, ObjectTable, Snapshot, WantedObjects};
use crate::{
    Capture, Door, Effect, Id, LevelKey, Overview, OwnReload, PermanentCapture, Place, Point,
    Progress, Run, SceneFiles, Scope, Value,
};

/// Seconds of level time that are worth a write of their own when a level is left.
const NOTABLE_LEVEL_TIME: f64 = 0.5;

/// All progress in a process.
pub struct Game {
    runs: Runs,
    saves: Saves,
    globals: Globals,
    /// Progress that was imported before its level was entered.
    imported: Option<Save>,
    /// The persisted level that was left last. Entering another commits it.
    last_left: Option<RunId>,
    /// The records of the memory-only levels that were left, by their ids.
    past_levels: BTreeMap<Id, Progress>,
    /// The door that the players are coming through.
    door: Option<Door>,
    launch: Launch,
    /// The slot for which the globals were set ahead of a level, if it is another game's than was in play.
    entered_game: Option<Option<String>>,
    /// What a manager's slot `default` stands for.
    default_slot: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Launch {
    /// No level has begun.
    Starting,
    /// The next level to start is replaced by the saved one.
    Continuing,
    Playing,
}

impl Game {
    /// The slot of a manager that names no other.
    pub const DEFAULT_SLOT: &str = "default";

    /// A game that has not begun, with its saves in `slots`.
    pub fn new(slots: Slots, files: Box<dyn SceneFiles>) -> Self {
        let (runs, globals, imported, last_left, door) = Default::default();
        let (saves, default_slot) = (Saves::new(slots, files), Self::DEFAULT_SLOT.into());
        Self {
            runs,
            saves,
            globals,
            imported,
            last_left,
            past_levels: BTreeMap::new(),
            door,
            launch: Launch::Starting,
            entered_game: None,
            default_slot,
        }
    }

    /// The saves.
    pub fn slots(&mut self) -> &mut Slots {
        &mut self.saves.slots
    }

    /// A save as it is on the disk, with each file where it is now.
    ///
    /// # Errors
    /// Why there is none.
    pub fn peek(&mut self, slot: &Slot) -> Result<Save, SaveError> {
        let mut save = self.saves.slots.on_disk(slot)?;
        follow_moved_files(&mut save, &*self.saves.files);
        Ok(save)
    }

    /// What goes into each save besides a level's progress.
    pub fn extras(&mut self) -> &mut Extras {
        &mut self.saves.extras
    }

    /// Whether the slot of `key` or [`Game::extras`] has the nodes of a scene file.
    pub fn knows_scene(&self, key: &LevelKey, file: &str) -> bool {
        self.saves.extras.scenes.contains_key(file)
            || self.saves.get(key).is_some_and(|save| save.scenes.contains_key(file))
    }

    /// The slot that a manager's `save_slot` stands for.
    pub fn resolve_slot(&self, slot: String) -> String {
        if slot == Self::DEFAULT_SLOT { self.default_slot.clone() } else { slot }
    }

    /// Game seconds that the game in play has been played, over all launches.
    pub fn play_time(&self) -> f64 {
        self.saves.extras.play_time
    }

    /// Counts time as played.
    pub fn add_play_time(&mut self, seconds: f64) {
        self.saves.extras.play_time += if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
    }

    /// Sets what a slot menu shows. It is written with the next save.
    pub fn set_info(&mut self, id: RunId, info: Value) {
        self.runs.get_mut(id).has_unsaved_changes |= self.saves.extras.info.as_ref() != Some(&info);
        self.saves.extras.info = Some(info);
    }

    /// A run for a level that is entering the tree, and whose key is not known yet.
    pub fn add_run(&mut self) -> RunId {
        self.runs.add()
    }

    /// A run. One that was dropped reads as a level in which nothing has happened.
    pub fn run(&self, id: RunId) -> &Run {
        &self.runs.get(id).run
    }

    /// A run, to give it reports and commands.
    pub fn run_mut(&mut self, id: RunId) -> &mut Run {
        &mut self.runs.get_mut(id).run
    }

    /// Whether a run waits for its level to be reloaded, or for its next room.
    pub fn is_waiting(&self, id: RunId) -> bool {
        self.runs.get(id).is_waiting()
    }

    /// The run that waits for a level with this key.
    pub fn waiting_for(&self, key: &LevelKey) -> Option<RunId> {
        self.runs.waiting_for(key)
    }

    /// Whether any run waits for a level with this key.
    pub fn awaits(&self, key: &LevelKey) -> bool {
        self.runs.waiting_for(key).is_some()
    }

    /// The key of a game of rooms that the level with `key` must belong to: one whose players are on
    /// their way to another room.
    pub fn game_on_its_way(&self, key: &LevelKey) -> Option<&LevelKey> {
        let (_, played) = self.runs.iter().rfind(|(_, played)| {
            let was_sent = played.run.door().is_some_and(|door| door.scene == key.place.scene);
            let is_next = played.left_for.as_ref().is_none_or(|scene| *scene == key.place.scene);
            played.scope() == Scope::Game
                && played.is_waiting()
                && (was_sent || (is_next && key.scope == Scope::Game))
        })?;
        played.key.as_ref()
    }

    /// Finds the run for a level that is starting: the one that waits for it, or a new one.
    ///
    /// A script may change the key in `_ready`. So this changes no other run, and may be repeated.
    pub fn attach(&mut self, earlier: RunId, key: &LevelKey) -> RunId {
        let id = self.runs.waiting_for(key).unwrap_or_else(|| self.runs.add());
        let mut earlier_run =
            if id == earlier { Run::default() } else { take(self.run_mut(earlier)) };
        self.run_mut(id).take_over(&mut earlier_run);
        if id != earlier {
            *self.run_mut(earlier) = earlier_run;
        }
        if !self.is_waiting(id) {
            self.run_mut(id).begin(key.scope, key.place.clone());
            self.runs.get_mut(id).key = Some(key.clone());
            if key.slot.is_none()
                && let Some(past) = self.past_levels.get(&key.progress_id())
            {
                self.runs.get_mut(id).run.inherit_record(past);
            }
        }
        id
    }

    /// How the level with `key` will start, asked before its `_ready`. A script may still change the
    /// key there, so no progress is changed by this.
    pub fn preview(&mut self, key: &LevelKey, own_reload: OwnReload) -> LevelStart {
        let door = self.door.clone().filter(|door| door.scene == key.place.scene);
        let imported = self.imported.as_ref();
        if self.may_set_its_slot_later(key) || imported.is_some_and(|save| !save.has_level(key)) {
            return LevelStart { door, ..LevelStart::default() };
        }
        let is_other_game = self.saves.is_other_game(key);
        if is_other_game && self.entered_game.as_ref() != Some(&key.slot) {
            self.entered_game = Some(key.slot.clone());
            self.globals.change_game();
        }
        let start = match self.runs.waiting_for(key) {
            _ if self.imported.is_some() => LevelStart::from_save(self.imported.as_ref(), key),
            Some(id) => LevelStart::after_wait(self.runs.get(id), key, own_reload),
            None if is_other_game => {
                let save = key.valid_slot().and_then(|slot| self.saves.newest(&slot).ok());
                LevelStart::from_save(save.as_ref(), key)
            }
            None => {
                self.commit_last_left(key);
                LevelStart::from_save(self.saves.get(key), key)
            }
        };
        LevelStart { door, ..start }
    }

    /// Whether a level has the default slot while another is in play. Its `_ready` most likely sets that.
    fn may_set_its_slot_later(&self, key: &LevelKey) -> bool {
        key.slot.as_ref() == Some(&self.default_slot)
            && self.saves.is_in_a_game()
            && self.saves.is_other_game(key)
    }

    /// What to set on the `live` globals before the `_ready` of a level that will start as `start`.
    pub fn list_globals_ahead(
        &mut self,
        start: &LevelStart,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
    ) -> GlobalChanges {
        let Some(saved) = &start.saved_globals else {
            self.globals.note_first(live);
            return GlobalChanges::default();
        };
        if start.restored_globals.is_some() {
            self.globals.carry(Snapshot::default());
        }
        let mut changes = self.globals.list(live, instance_of, saved, Timing::BeforeReady);
        if let Some(restored) = &start.restored_globals {
            let GlobalChanges { values, objects } = GlobalChanges::to(Snapshot::clone(restored));
            changes.values.combine(&values);
            changes.objects.recorded.update(&objects.recorded);
        }
        changes
    }

    /// Notes how the globals stand once they have been set ahead of a level. If that turns out to
    /// be of another game, it returns what `changes` has set to its first values.
    pub fn set_globals_ahead(&mut self, changes: &GlobalChanges) {
        let mut written = changes.values.clone();
        written.objects = changes.objects.recorded.clone();
        self.globals.note_written(&written);
    }

    /// Continues a run that has waited. A reload restarts if the old or the new level says so.
    pub fn reload(&mut self, id: RunId, key: &LevelKey, own_reload: OwnReload) -> Vec<Effect> {
        let played = self.runs.get_mut(id);
        let restarts = played.own_reload == OwnReload::Restarts;
        let own_reload = if restarts { OwnReload::Restarts } else { own_reload };
        let is_same_place =
            played.key.replace(key.clone()).is_some_and(|last| last.place.id == key.place.id);
        let is_reload =
            is_same_place && played.presence != Presence::Away && played.run.door().is_none();
        if !is_reload && played.run.is_lost() {
            played.run.expect_respawn();
        }
        if is_reload || played.run.is_reloading() {
            self.globals.carry(Snapshot::default());
        }
        let mut effects = Vec::new();
        let mut keeps_world = false;
        if is_reload && own_reload == OwnReload::Respawns {
            keeps_world = played.run.own_reload_keeps_world();
            effects.extend(played.run.count_own_reload());
        }
        if keeps_world {
            played.run.keep_what_was_left();
        }
        // A room that is entered for the first time stays on the map, whatever comes next.
        let is_new_room = key.scope == Scope::Game
            && played.run.progress().worlds().find_room(&key.place.id).is_none();
        played.has_unsaved_changes |= keeps_world || is_new_room;

        effects.extend(match key.scope {
            Scope::Level => played.run.reloaded(own_reload),
            Scope::Game if is_reload && !played.run.is_reloading() => {
                played.run.room_reloaded(own_reload)
            }
            Scope::Game => played.run.enter_room(key.place.clone()),
        });
        self.take_import(id, key).unwrap_or(effects)
    }

    /// Has the first level after the launch replaced by the saved one.
    pub fn auto_continue(&mut self) {
        if self.launch == Launch::Starting {
            self.launch = Launch::Continuing;
        }
    }

    /// Has the first level after the launch replaced by the scene file `scene`, if that is another.
    pub fn start_in(&mut self, id: RunId, key: &LevelKey, scene: Id) -> Option<Effect> {
        (self.launch == Launch::Starting && scene != key.place.scene).then(|| {
            self.run_mut(id).discard();
            Effect::ChangeScene(scene)
        })
    }

    /// Starts a new run from what was imported or saved, or else afresh.
    pub fn load(&mut self, id: RunId, key: &LevelKey) -> Vec<Effect> {
        let mut effects = self.saves.open(key);
        let save = self.saves.get(key);
        let saved_place =
            self.imported.as_ref().or(save).and_then(Save::last).map(|level| &level.place);
        if let Some(place) = saved_place.filter(|place| {
            self.launch == Launch::Continuing
                && place.id != key.place.id
                && place.scene != key.place.scene
        }) {
            if self.saves.files.exists(&place.scene) {
                let change = Effect::ChangeScene(place.scene.clone());
                self.run_mut(id).discard();
                return vec![change];
            }
            let path = key.valid_slot().map(|slot| self.saves.slots.path(&slot));
            let error =
                SaveError::NoScene { path: path.unwrap_or_default(), scene: place.scene.clone() };
            effects.push(Effect::LoadFailed(error.to_string()));
        }
        let progress = save.and_then(|save| save.progress_for(&key.progress_id()));
        let resumed = self.take_import(id, key);
        let resumed =
            resumed.or_else(|| Some(self.run_mut(id).resume(progress?, key.place.clone())));
        effects.extend(resumed.unwrap_or_else(|| vec![Effect::Save]));
        effects
    }

    fn take_import(&mut self, id: RunId, key: &LevelKey) -> Option<Vec<Effect>> {
        let save = self.imported.take_if(|save| save.has_level(key))?;
        self.import(id, key, save)
    }

    /// A run's level has begun, or is back in the tree. Unless that was a reload, the levels that
    /// were left before it are over. Returns the door that the players have come through.
    pub fn begin(&mut self, id: RunId, key: &LevelKey) -> Option<Door> {
        if self.run(id).is_discarded() {
            return None;
        }
        if !self.is_waiting(id) {
            for other in self.runs.iter_mut().filter(|other| other.is_waiting()) {
                other.stop_expecting_reload();
                if key.scope == Scope::Game {
                    other.presence = Presence::Over;
                }
            }
            self.globals.carry(Snapshot::default());
        }
        // A script may have changed the slot since the globals were set ahead of this level.
        let is_other_game = self.saves.make_current(key);
        let must_list_again = match self.entered_game.take() {
            Some(slot) => slot != key.slot,
            None => is_other_game,
        };
        if must_list_again {
            self.globals.change_game();
        }
        self.commit_last_left(key);
        self.launch = Launch::Playing;
        let played = self.runs.get_mut(id);
        (played.presence, played.own_reload) = (Presence::InTree, OwnReload::Respawns);
        played.saved_permanent.get_or_insert_with(|| played.run.progress().permanent.clone());
        played.saved_level_time = played.run.progress().level_time();
        self.door.take().filter(|door| door.scene == key.place.scene)
    }

    /// Adds the level that was left last to its slot, as it was left, if `next` is another level.
    /// It reaches the disk with that level's next save.
    pub fn commit_last_left(&mut self, next: &LevelKey) {
        let is_of_slot = |id: &mut RunId| {
            self.runs.get(*id).key.as_ref().is_some_and(|key| key.slot == next.slot)
        };
        let Some(played) = self.last_left.take_if(is_of_slot).map(|id| self.runs.get_mut(id))
        else {
            return;
        };
        if let Some(key) = played.key.as_ref().filter(|key| !key.shares_progress_with(next))
            && let Some(slot) = key.valid_slot()
        {
            played.run.commit_as_left();
            let (progress, files) = (played.run.progress().clone(), &*self.saves.files);
            self.saves.slots.edit(&slot, |save| save.put(key, progress, files));
        }
    }

    /// What to set on the `live` globals of a level that has begun. `instance_of` tells a node from
    /// another with the same id.
    pub fn list_globals(
        &mut self,
        id: RunId,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
    ) -> GlobalChanges {
        let saved = self.saved_globals(id);
        self.globals.list(live, instance_of, &saved, Timing::AfterReady)
    }

    /// The globals as the game that a run belongs to last recorded them.
    pub fn saved_globals(&self, id: RunId) -> Arc<Snapshot> {
        let played = self.runs.get(id);
        let mut saved = self.globals_in_slot(id).cloned().unwrap_or_default();
        if played.scope() == Scope::Game
            && let Some(own) = played.run.progress().worlds().wanted_globals()
        {
            Arc::make_mut(&mut saved).update(&own);
        }
        saved
    }

    fn globals_in_slot(&self, id: RunId) -> Option<&Arc<Snapshot>> {
        let played = self.runs.get(id);
        if !played.run.may_save() {
            return None;
        }
        Some(&self.saves.get(played.key.as_ref()?)?.globals)
    }

    /// What a restore of this `extent` does with objects.
    pub fn wanted_objects(&self, id: RunId, extent: Extent) -> WantedObjects {
        let mut wanted = self.run(id).progress().worlds().wanted_objects(extent);
        // A level may hold an object whose record another level has saved since.
        if let Some(globals) = self.globals_in_slot(id) {
            let mut untouched = globals.objects.clone();
            untouched.update(&wanted.untouched);
            wanted.untouched = untouched;
        }
        wanted
    }

    /// Notes the objects of a capture, and the `first` values of the files that it is the first to meet.
    pub fn note_objects(&mut self, captured: &ObjectTable, first: ObjectTable) {
        self.globals.note_played(captured);
        if !first.is_empty() {
            self.globals.note_first(&Snapshot { objects: first, ..Snapshot::default() });
        }
    }

    /// Whether the first values of this resource file are known.
    pub fn has_first_values(&self, key: &str) -> bool {
        self.globals.first().objects.contains(key)
    }

    /// Takes a level's set-up as done, with its globals as they stand and where its players start.
    pub fn opened(&mut self, id: RunId, globals: Snapshot, starts: Vec<Point>) {
        self.run_mut(id).opened(globals, starts);
    }

    /// Saves of formats 1 and 2 have a room among the globals if only its main scene's tracker covered it.
    /// This gives the current room all that they have under `root`, which is its id among the globals.
    pub fn take_room_from_globals(&mut self, id: RunId, root: &NodeId) {
        let mut globals = self.saved_globals(id);
        if let Some(own) = self.run(id).progress().worlds().wanted_globals() {
            Arc::make_mut(&mut globals).update(&own);
        }
        let room = take_room(Arc::make_mut(&mut globals), root);
        if room.nodes.is_empty() && room.gone.is_empty() {
            return;
        }
        self.run_mut(id).adopt_room(room, root);
        if let Some(slot) = self.runs.get(id).key.as_ref().and_then(LevelKey::valid_slot) {
            self.saves
                .slots
                .edit(&slot, |save| _ = take_room(Arc::make_mut(&mut save.globals), root));
        }
    }

    /// Notes the tracked values that are never set back, inside and outside a run's level.
    pub fn remember(&mut self, id: RunId, capture: PermanentCapture) {
        let played = self.runs.get_mut(id);
        played.has_unsaved_changes |= played.run.remember(capture);
    }

    /// A job has changed a run's last commit, so its save is out of date.
    pub fn note_changed_commit(&mut self, id: RunId) {
        self.runs.get_mut(id).has_unsaved_changes = true;
    }

    /// Whether anything that follows can depend on how a run's level stands as it is left.
    pub fn outlives_level(&self, id: RunId) -> bool {
        let played = self.runs.get(id);
        let is_kept =
            played.key.as_ref().is_some_and(|key| key.scope == Scope::Game || key.slot.is_some());
        (is_kept || played.run.death_keeps_world())
            && !played.run.is_reloading()
            && !played.run.is_finished()
    }

    /// Records a level that is being left. With no `capture` all players are down: it rolls back.
    pub fn record_leaving(&mut self, id: RunId, capture: Option<Capture>) {
        let played = self.runs.get_mut(id);
        let is_level = played.scope() == Scope::Level;
        self.last_left = (is_level && capture.is_some() && played.run.may_save()).then_some(id);
        match capture {
            Some(capture) => played.run.left(capture),
            None => played.run.take_death(),
        }
    }

    /// A run's level has left the tree, with these `globals`.
    pub fn leave(&mut self, id: RunId, own_reload: OwnReload, globals: Snapshot) {
        let played = self.runs.get_mut(id);
        let Some(key) = played.key.as_ref().filter(|_| played.presence == Presence::InTree) else {
            return;
        };
        let Place { id: level, scene, main_scene } = &key.place;
        let host = if main_scene.is_empty() { scene } else { main_scene }.clone();
        let goes_on = played.run.door().is_some() || played.run.is_reloading();
        let is_over = played.run.is_discarded()
            || match key.scope {
                Scope::Level => level.is_empty(),
                // Its save was deleted, as on a game over.
                Scope::Game => played.saved_permanent.is_none() && !goes_on,
            };
        played.presence = if is_over { Presence::Over } else { Presence::Waiting { host } };
        (played.own_reload, played.left_for) = (own_reload, None);
        played.run.end_holds();
        self.door = played.run.door().cloned();
        self.globals.note_left(&globals);
        if key.scope == Scope::Game && !is_over {
            self.globals.carry(globals);
        }
    }

    /// The current scene is now `file`. Only the levels that it hosted can still be reloaded.
    pub fn scene_changed(&mut self, file: &str) {
        for played in self.runs.iter_mut() {
            if played.presence == Presence::Away {
                played.left_for = Some(Id::default());
            } else if matches!(&played.presence, Presence::Waiting { host } if **host != *file) {
                played.left_for = Some(file.into());
                played.stop_expecting_reload();
            }
        }
    }

    /// Another scene has been shown in place of a run's level, so that no reload will follow.
    pub fn level_replaced(&mut self, id: RunId) {
        let played = self.runs.get_mut(id);
        played.left_for.get_or_insert_default();
        played.stop_expecting_reload();
    }

    /// Drops the runs that do not wait and are not `used`: a level whose nodes are kept out of the
    /// tree goes on with its run when they return.
    pub fn drop_runs(&mut self, used: &[RunId]) {
        self.runs.drop_unused(|id| used.contains(&id) || self.last_left == Some(id));
    }

    /// Queues a write of a run's progress, which is kept under `key` from now on.
    ///
    /// # Errors
    /// The reason why nothing will be written.
    pub fn save(
        &mut self,
        id: RunId,
        key: LevelKey,
        backup: Backup,
        now: i64,
    ) -> Result<(), NotSaved> {
        let played = self.runs.get_mut(id);
        if key.slot.is_some() && (!played.run.may_save() || played.run.is_discarded()) {
            return Err(NotSaved::DebugPlay);
        }
        (played.saved_permanent, played.has_unsaved_changes) =
            (Some(played.run.progress().permanent.clone()), false);
        played.saved_level_time = played.run.progress().level_time();
        self.saves.write(&key, played.run.progress(), backup, now)?;
        played.key = Some(key);
        Ok(())
    }

    /// Whether anything that no death takes back has changed since a run was saved. Quitting must
    /// not take it back either.
    pub fn has_unsaved_record(&self, id: RunId) -> bool {
        let played = self.runs.get(id);
        let permanent = &played.run.progress().permanent;
        played
            .saved_permanent
            .as_ref()
            .is_some_and(|saved| played.has_unsaved_changes || saved != permanent)
    }

    /// Whether enough has been played since a run was saved to write that down.
    pub fn has_unsaved_play_time(&self, id: RunId) -> bool {
        self.runs.get(id).saved_permanent.is_some() && self.saves.has_unsaved_play_time()
    }

    /// Has a run saved again if its clock has gone on since, by more than it takes to reach a menu.
    pub fn note_level_time(&mut self, id: RunId) {
        let played = self.runs.get_mut(id);
        let unsaved = played.run.progress().level_time() - played.saved_level_time;
        played.has_unsaved_changes |= unsaved >= NOTABLE_LEVEL_TIME;
    }

    /// Keeps the record of a memory-only level that has closed. Its run ends with the next scene.
    pub fn keep_record(&mut self, id: RunId) {
        let played = self.runs.get(id);
        if let Some(key) = &played.key
            && key.slot.is_none()
            && key.scope == Scope::Level
            && !key.place.id.is_empty()
            && !played.run.is_discarded()
        {
            self.past_levels.insert(key.progress_id(), played.run.progress().only_record());
        }
    }

    /// Answers a `question` about all levels of the game that `asker` belongs to. With no run, as in a
    /// menu, that is the game in play, or else the one in the default slot.
    pub fn overview<R>(
        &mut self,
        asker: Option<RunId>,
        question: impl FnOnce(&Overview) -> R,
    ) -> R {
        let own_slot = asker.and_then(|id| self.runs.get(id).key.as_ref()?.slot.clone());
        let slot = own_slot.or_else(|| self.saves.slot_in_play(&self.default_slot));
        let save = match slot.as_deref().map(Slot::new) {
            Some(Ok(slot)) => self.saves.newest_without_waiting(&slot),
            _ => None,
        };

        let mut overview = Overview::default();
        if let Some(id) = asker {
            overview.add(self.run(id).progress());
        }
        for (_, played) in self.runs.iter().rev() {
            let is_of_game = played.key.as_ref().is_some_and(|key| key.slot == slot);
            if is_of_game && played.presence != Presence::Over && !played.run.is_discarded() {
                overview.add(played.run.progress());
            }
        }
        for progress in self.past_levels.values() {
            overview.add(progress);
        }
        for level in save.iter().flat_map(|save| save.levels.values()) {
            overview.add(&level.progress);
        }
        question(&overview)
    }

    /// After debug play, keeps later levels from writing to the slot, until the game resumes its
    /// save or deletes it.
    pub fn keep_debug_play_out(&mut self, id: RunId, key: &LevelKey) {
        if let Some(slot) = key.valid_slot().filter(|_| self.run(id).is_debug_touched()) {
            self.saves.slots.suspend(&slot);
        }
    }

    /// A run's progress as a save, with the slot's other levels if it is persisted.
    pub fn export(&mut self, id: RunId, key: &LevelKey, now: i64) -> Save {
        let progress = self.run(id).progress().clone();
        self.save_with(key, &progress, now)
    }

    fn save_with(&mut self, key: &LevelKey, progress: &Progress, now: i64) -> Save {
        let in_slot = key.valid_slot().and_then(|slot| self.saves.newest(&slot).ok());
        let mut save = in_slot.unwrap_or_default();
        self.saves.fill(&mut save, key, progress, now);
        save
    }

    /// Writes `progress`, which a level with `key` has had, to another slot than that level's.
    ///
    /// # Errors
    /// If that slot is in play, or cannot be written.
    pub fn save_copy(
        &mut self,
        key: &LevelKey,
        progress: &Progress,
        slot: &Slot,
        now: i64,
    ) -> Result<(), SaveError> {
        let save = self.save_with(key, progress, now);
        self.write_copy(slot, &save)
    }

    /// Puts `save` in the place of whatever `slot` holds.
    ///
    /// # Errors
    /// If a level of that slot is running, or it cannot be written.
    pub fn write_copy(&mut self, slot: &Slot, save: &Save) -> Result<(), SaveError> {
        for (_, played) in self.runs.iter() {
            let is_of_slot =
                played.key.as_ref().and_then(LevelKey::valid_slot).as_ref() == Some(slot);
            if is_of_slot && played.presence == Presence::InTree && !played.run.is_discarded() {
                return Err(SaveError::InPlay(self.saves.slots.path(slot)));
            }
        }
        self.saves.slots.write_copy(slot, save)?;
        self.end_runs(|key| key.slot.as_deref() == Some(slot.as_str()));
        if self.saves.is_playing(slot) {
            self.saves.end_game();
        }
        Ok(())
    }

    /// Says which slot a run's level has as it is left. A script may have changed that since the last save.
    pub fn note_slot(&mut self, id: RunId, slot: Option<String>) {
        let played = self.runs.get_mut(id);
        if let Some(key) = &mut played.key
            && key.slot.is_some()
            && slot.is_some()
            && !played.run.is_discarded()
        {
            key.slot = slot;
        }
    }

    /// Continues a run from `save`, which the slot then holds. None if it lacks the level.
    pub fn import(&mut self, id: RunId, key: &LevelKey, mut save: Save) -> Option<Vec<Effect>> {
        follow_moved_files(&mut save, &*self.saves.files);
        let mut progress = save.progress_for(&key.progress_id())?;
        progress.worlds.globals_on_entry.get_or_insert_with(|| save.globals.clone());
        self.saves.make_current(key);
        self.saves.set_play_time(save.play_time);
        self.saves.extras.info = save.info.clone();
        self.saves.extras.thumbnail = None;
        self.last_left = None;
        if let Some(slot) = key.valid_slot() {
            self.saves.slots.edit(&slot, |old| *old = save);
        }
        let mut effects = self.run_mut(id).resume(progress, key.place.clone());
        effects.extend((key.scope == Scope::Game).then_some(Effect::Save));
        effects.extend(self.run_mut(id).go_to_respawn_room());
        Some(effects)
    }

    /// Keeps `save` for the next level that it has progress for, even if that is a reload.
    pub fn import_later(&mut self, save: Save) {
        self.imported = Some(save);
    }

    /// Deletes a save, and ends the progress that waits under it.
    ///
    /// # Errors
    /// If the name is no slot's, or the system refuses.
    pub fn delete_save(&mut self, slot: &str) -> Result<(), SaveError> {
        self.saves.slots.delete(&Slot::new(slot)?)?;
        self.end_runs(|key| match key.slot.as_deref() {
            Some(own) => own == slot,
            None => key.scope == Scope::Game,
        });
        if self.saves.is_current(slot) {
            self.saves.end_game();
            self.past_levels.clear();
        }
        Ok(())
    }

    /// Ends the progress that waits under any key that `ends`.
    fn end_runs(&mut self, ends: impl Fn(&LevelKey) -> bool) {
        self.last_left.take_if(|id| self.runs.get(*id).key.as_ref().is_some_and(&ends));
        for played in self.runs.iter_mut() {
            if played.is_waiting() && played.key.as_ref().is_some_and(&ends) {
                played.presence = Presence::Over;
            }
        }
    }

    /// Forgets all that a run has, because its save was deleted.
    pub fn abandon(&mut self, id: RunId) -> Vec<Effect> {
        let played = self.runs.get_mut(id);
        played.saved_permanent = None;
        played.run.abandon()
    }

    /// Erases `slot` and begins anew in it. Returns the first values of the globals.
    ///
    /// # Errors
    /// If the name is no slot's, or the system refuses. Nothing has changed then.
    pub fn new_game(&mut self, slot: &str) -> Result<Snapshot, SaveError> {
        self.delete_save(slot)?;
        self.end_play(slot, Launch::Playing);
        Ok(self.globals.first().clone())
    }

    /// Goes on with the save in `slot`. Returns the scene file to open.
    ///
    /// # Errors
    /// Why it cannot be. Nothing has changed then.
    pub fn continue_game(&mut self, slot: &Slot) -> Result<Id, SaveError> {
        let save = self.saves.newest(slot)?;
        let scene = self.scene_to_open(&save, slot)?;
        self.end_play(slot.as_str(), Launch::Continuing);
        Ok(scene)
    }

    /// Goes on with `save`, which was read from `slot`, and saves to the slot in play from then on. Returns
    /// the scene file to open.
    ///
    /// # Errors
    /// If its scene is missing. Nothing has changed then.
    pub fn load_copy(&mut self, save: Save, slot: &Slot) -> Result<Id, SaveError> {
        let scene = self.scene_to_open(&save, slot)?;
        self.end_play(&self.default_slot.clone(), Launch::Continuing);
        self.imported = Some(save);
        Ok(scene)
    }

    fn scene_to_open(&self, save: &Save, slot: &Slot) -> Result<Id, SaveError> {
        let path = self.saves.slots.path(slot);
        let Some(level) = save.last() else { return Err(SaveError::Missing(path)) };
        let rooms = level.progress.worlds.rooms.iter().map(|room| &room.place);
        for Place { scene, main_scene, .. } in std::iter::once(&level.place).chain(rooms) {
            if self.saves.files.exists(scene) {
                let outermost =
                    if self.saves.files.exists(main_scene) { main_scene } else { scene };
                return Ok(outermost.clone());
            }
        }
        Err(SaveError::NoScene { path, scene: level.place.scene.clone() })
    }

    fn end_play(&mut self, slot: &str, launch: Launch) {
        for played in self.runs.iter_mut() {
            played.run.discard();
            if played.is_waiting() {
                played.presence = Presence::Over;
            }
        }
        (self.imported, self.last_left, self.door, self.entered_game) = Default::default();
        (self.launch, self.default_slot) = (launch, slot.into());
        self.past_levels.clear();
        self.saves.end_game();
    }
}
