//! The owner of all progress: each [`Run`], when it ends, the globals, and the saves.
//!
//! Each part of a [`Game`] keeps its own state, with the rules for it. This file has what takes several.

mod extras;
mod globals;
mod last_save;
mod level_start;
mod next_level;
mod past_levels;
mod played;
mod runs;
mod saves;

use std::sync::Arc;

pub use extras::Extras;
pub use globals::GlobalChanges;
use globals::Globals;
pub use level_start::LevelStart;
use next_level::{Launch, NextLevel};
use past_levels::PastLevels;
use played::Presence;
pub use runs::RunId;
use runs::Runs;
pub use saves::NotSaved;
use saves::Saves;

use crate::save::update::follow_moved_files;
use crate::save::{Backup, Save, SaveError, Slot, Slots};
use crate::world::old_rooms::take_room;
use crate::world::{Extent, NodeId, ObjectTable, Snapshot, WantedObjects};
use crate::{
    Capture, Door, Effect, Id, LevelKey, Overview, OwnReload, PermanentCapture, Point, Progress,
    Run, SceneFiles, Scope, Value,
};

/// All progress in a process.
pub struct Game {
    runs: Runs,
    saves: Saves,
    globals: Globals,
    next_level: NextLevel,
    past_levels: PastLevels,
}

impl Game {
    /// The slot of a manager that names no other.
    pub const DEFAULT_SLOT: &str = "default";

    /// A game that has not begun, with its saves in `slots`.
    pub fn new(slots: Slots, files: Box<dyn SceneFiles>) -> Self {
        Self {
            runs: Runs::default(),
            saves: Saves::new(slots, files, Self::DEFAULT_SLOT.into()),
            globals: Globals::default(),
            next_level: NextLevel::default(),
            past_levels: PastLevels::default(),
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
        self.saves.on_disk(slot)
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
        if slot == Self::DEFAULT_SLOT { self.saves.default_slot.clone() } else { slot }
    }

    /// Game seconds that the game in play has been played, over all launches.
    pub fn play_time(&self) -> f64 {
        self.saves.extras.play_time
    }

    /// Counts time as played.
    pub fn add_play_time(&mut self, seconds: f64) {
        if seconds.is_finite() {
            self.saves.extras.play_time += seconds.max(0.0);
        }
    }

    /// Sets what a slot menu shows. It is written with the next save.
    pub fn set_info(&mut self, id: RunId, info: Value) {
        if self.saves.extras.info.as_ref() != Some(&info) {
            self.runs.get_mut(id).last_save.mark_outdated();
        }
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
        self.runs.newest_first().find(|played| played.is_on_its_way_to(key))?.key.as_ref()
    }

    /// Finds the run for a level that is starting: the one that waits for it, or a new one.
    ///
    /// A script may change the key in `_ready`. So this changes no other run, and may be repeated.
    pub fn attach(&mut self, earlier: RunId, key: &LevelKey) -> RunId {
        let id = self.runs.attach(earlier, key);
        if !self.is_waiting(id) {
            self.past_levels.hand_down(key, &mut self.runs.get_mut(id).run);
        }
        id
    }

    /// How the level with `key` will start, asked before its `_ready`. A script may still change the
    /// key there, so no progress is changed by this.
    pub fn preview(&mut self, key: &LevelKey, own_reload: OwnReload) -> LevelStart {
        let door = self.next_level.door_to(key);
        let is_import_for_another_level =
            self.next_level.imported.as_ref().is_some_and(|save| !save.has_level(key));
        // It is not known which game the level belongs to, so its globals are left alone.
        if self.saves.may_set_its_slot_later(key) || is_import_for_another_level {
            return LevelStart { door, ..LevelStart::default() };
        }

        let is_other_game = self.saves.is_other_game(key);
        if is_other_game && self.next_level.preview_game(key) {
            self.globals.change_game();
        }

        let start = if let Some(imported) = &self.next_level.imported {
            LevelStart::from_save(Some(imported), key)
        } else if let Some(id) = self.runs.waiting_for(key) {
            LevelStart::after_wait(self.runs.get(id), key, own_reload)
        } else if is_other_game {
            LevelStart::from_save(self.saves.newest_for(key).as_ref(), key)
        } else {
            self.commit_last_left(key);
            LevelStart::from_save(self.saves.get(key), key)
        };
        LevelStart { door, ..start }
    }

    /// What to set on the `live` globals before the `_ready` of a level that will start as `start`.
    pub fn list_globals_ahead(
        &mut self,
        start: &LevelStart,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
    ) -> GlobalChanges {
        self.globals.list_before_ready(start, live, instance_of)
    }

    /// Notes how the globals stand once they have been set ahead of a level. If that level turns out
    /// to be of another game, what `changes` has set is later returned to its first values.
    pub fn set_globals_ahead(&mut self, changes: &GlobalChanges) {
        self.globals.note_set(changes);
    }

    /// Continues a run that has waited. A reload restarts if the old or the new level says so.
    pub fn reload(&mut self, id: RunId, key: &LevelKey, own_reload: OwnReload) -> Vec<Effect> {
        let played = self.runs.get_mut(id);
        if !played.is_walking_into(key) {
            self.globals.drop_carried();
        }
        let effects = played.continue_in(key, own_reload);
        // An imported save takes the place of whatever the run would have done.
        self.take_import(id, key).unwrap_or(effects)
    }

    /// Has the first level after the launch replaced by the saved one.
    pub fn auto_continue(&mut self) {
        if self.next_level.launch == Launch::Starting {
            self.next_level.launch = Launch::Continuing;
        }
    }

    /// Has the first level after the launch replaced by the scene file `scene`, if that is another.
    pub fn start_in(&mut self, id: RunId, key: &LevelKey, scene: Id) -> Option<Effect> {
        if self.next_level.launch != Launch::Starting || scene == key.place.scene {
            return None;
        }
        self.run_mut(id).discard();
        Some(Effect::ChangeScene(scene))
    }

    /// Starts a new run from what was imported or saved, or else afresh.
    pub fn load(&mut self, id: RunId, key: &LevelKey) -> Vec<Effect> {
        let mut effects = self.saves.open(key);

        if let Some(scene) = self.scene_to_continue_in(key) {
            if self.saves.files.exists(&scene) {
                self.run_mut(id).discard();
                return vec![Effect::ChangeScene(scene)];
            }
            effects.push(self.saves.missing_scene(key, scene));
        }

        let saved = self.saves.get(key).and_then(|save| save.progress_for(&key.progress_id()));
        if let Some(resumed) = self.take_import(id, key) {
            effects.extend(resumed);
        } else if let Some(progress) = saved {
            effects.extend(self.run_mut(id).resume(progress, key.place.clone()));
        } else {
            effects.push(Effect::Save);
        }
        effects
    }

    /// The saved level's scene file, if the game is being continued and that is not the level with `key`.
    fn scene_to_continue_in(&self, key: &LevelKey) -> Option<Id> {
        if self.next_level.launch != Launch::Continuing {
            return None;
        }
        let save = self.next_level.imported.as_ref().or(self.saves.get(key))?;
        let place = &save.last()?.place;
        let is_here = place.id == key.place.id || place.scene == key.place.scene;
        if is_here { None } else { Some(place.scene.clone()) }
    }

    /// Continues a run from the save that waits to be imported, if that has its level.
    fn take_import(&mut self, id: RunId, key: &LevelKey) -> Option<Vec<Effect>> {
        let save = self.next_level.take_import(key)?;
        self.import(id, key, save)
    }

    /// A run's level has begun, or is back in the tree. Unless that was a reload, the levels that
    /// were left before it are over. Returns the door that the players have come through.
    pub fn begin(&mut self, id: RunId, key: &LevelKey) -> Option<Door> {
        if self.run(id).is_discarded() {
            return None;
        }
        if !self.is_waiting(id) {
            self.runs.note_new_run(key.scope);
            self.globals.drop_carried();
        }

        let is_other_game = self.saves.make_current(key);
        if self.next_level.has_wrong_globals(key, is_other_game) {
            self.globals.change_game();
        }

        self.commit_last_left(key);
        self.runs.get_mut(id).begin();
        self.next_level.begin(key)
    }

    /// Adds the level that was left last to its slot, as it was left, if `next` is another level.
    /// It reaches the disk with that level's next save.
    pub fn commit_last_left(&mut self, next: &LevelKey) {
        let Some(played) = self.runs.take_last_left(next) else { return };
        // If the same level comes next, that is a reload, which returns to the checkpoint.
        if let Some(key) = &played.key
            && !key.shares_progress_with(next)
            && let Some(slot) = key.valid_slot()
        {
            played.run.commit_as_left();
            self.saves.put(&slot, key, played.run.progress().clone());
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
        self.globals.list_after_ready(&saved, live, instance_of)
    }

    /// The globals as the game that a run belongs to last captured them.
    pub fn saved_globals(&self, id: RunId) -> Arc<Snapshot> {
        let played = self.runs.get(id);
        let mut saved = self.globals_in_slot(id).cloned().unwrap_or_default();
        // A game of rooms has the globals as they were at the last door, which no slot has.
        if played.scope() == Scope::Game
            && let Some(own) = played.run.progress().worlds().wanted_globals()
        {
            Arc::make_mut(&mut saved).update(&own);
        }
        saved
    }

    /// The globals in a run's slot. Debug play does without them.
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
        // A level may hold an object whose values another level has saved since.
        if let Some(globals) = self.globals_in_slot(id) {
            let mut untouched = globals.objects.clone();
            untouched.update(&wanted.untouched);
            wanted.untouched = untouched;
        }
        wanted
    }

    /// Notes the objects of a capture, and the `first` values of the files that it is the first to meet.
    pub fn note_objects(&mut self, captured: &ObjectTable, first: ObjectTable) {
        self.globals.note_objects(captured, first);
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
        if let Some(slot) = self.runs.get(id).valid_slot() {
            self.saves.slots.edit(&slot, |save| {
                take_room(Arc::make_mut(&mut save.globals), root);
            });
        }
    }

    /// Notes the tracked values that are never set back, inside and outside a run's level.
    pub fn remember(&mut self, id: RunId, capture: PermanentCapture) {
        let played = self.runs.get_mut(id);
        let has_changed = played.run.remember(capture);
        if has_changed {
            played.last_save.mark_outdated();
        }
    }

    /// A job has changed a run's last commit, so its save is out of date.
    pub fn note_changed_commit(&mut self, id: RunId) {
        self.runs.get_mut(id).last_save.mark_outdated();
    }

    /// Whether anything that follows can depend on how a run's level stands as it is left.
    pub fn outlives_level(&self, id: RunId) -> bool {
        self.runs.get(id).outlives_level()
    }

    /// Notes how a run's level is left. With no `capture` all players are down: it rolls back.
    pub fn record_leaving(&mut self, id: RunId, capture: Option<Capture>) {
        self.runs.note_leaving(id, capture);
    }

    /// A run's level has left the tree, with these `globals`.
    pub fn leave(&mut self, id: RunId, own_reload: OwnReload, globals: Snapshot) {
        let played = self.runs.get_mut(id);
        let was_in_tree = played.leave(own_reload);
        if !was_in_tree {
            return;
        }

        self.next_level.door = played.run.door().cloned();
        self.globals.note_left(&globals);
        if played.scope() == Scope::Game && played.is_waiting() {
            self.globals.carry(globals);
        }
    }

    /// The current scene is now `file`. Only the levels that it hosted can still be reloaded.
    pub fn scene_changed(&mut self, file: &str) {
        self.runs.scene_changed(file);
    }

    /// Another scene has been shown in place of a run's level, so that no reload will follow.
    pub fn level_replaced(&mut self, id: RunId) {
        self.runs.get_mut(id).level_replaced();
    }

    /// Drops the runs that do not wait and are not `used`: a level whose nodes are kept out of the
    /// tree goes on with its run when they return.
    pub fn drop_runs(&mut self, used: &[RunId]) {
        self.runs.drop_unused(used);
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

        // A slot menu's play time goes on with the progress, or by several seconds at once. It does not
        // creep on whenever a player walks into a room.
        let is_minor = backup == Backup::Unchanged
            && played.last_save.lacks_only_minor_news(played.run.progress());
        let play_time = if is_minor && !self.saves.has_unsaved_play_time() {
            self.saves.saved_play_time
        } else {
            self.saves.extras.play_time
        };

        // Before the write: one that is refused would otherwise be tried again and again.
        played.last_save.note_saved(played.run.progress());
        self.saves.write(&key, played.run.progress(), backup, now, play_time)?;
        played.key = Some(key);
        Ok(())
    }

    /// Whether anything that no death takes back has changed since a run was saved. Quitting must
    /// not take it back either.
    pub fn has_unsaved_record(&self, id: RunId) -> bool {
        let played = self.runs.get(id);
        played.last_save.is_behind(played.run.progress())
    }

    /// Whether enough has been played since a run was saved to write that down.
    pub fn has_unsaved_play_time(&self, id: RunId) -> bool {
        self.runs.get(id).last_save.exists() && self.saves.has_unsaved_play_time()
    }

    /// Has a run saved again if its clock has gone on since, by more than it takes to reach a menu.
    pub fn note_level_time(&mut self, id: RunId) {
        let played = self.runs.get_mut(id);
        played.last_save.note_level_time(played.run.progress().level_time());
    }

    /// Keeps the record of a memory-only level that has closed. Its run ends with the next scene.
    pub fn keep_record(&mut self, id: RunId) {
        self.past_levels.keep(self.runs.get(id));
    }

    /// Answers a `question` about all levels of the game that `asker` belongs to. With no run, as in a
    /// menu, that is the game in play, or else the one in the default slot.
    pub fn overview<R>(
        &mut self,
        asker: Option<RunId>,
        question: impl FnOnce(&Overview) -> R,
    ) -> R {
        let own_key = asker.and_then(|id| self.runs.get(id).key.as_ref());
        let slot = match own_key {
            Some(key) if key.slot.is_some() => key.slot.clone(),
            _ => self.saves.slot_in_play(),
        };
        let save = slot.as_deref().and_then(|slot| self.saves.newest_without_waiting(slot));

        // The first progress that is added for a level is the one that counts, so the newest goes first.
        let mut overview = Overview::default();
        if let Some(id) = asker {
            overview.add(self.run(id).progress());
        }
        for played in self.runs.newest_first() {
            let is_of_game = played.key.as_ref().is_some_and(|key| key.slot == slot);
            if is_of_game && played.presence != Presence::Over && !played.run.is_discarded() {
                overview.add(played.run.progress());
            }
        }
        for progress in self.past_levels.iter() {
            overview.add(progress);
        }
        if let Some(save) = &save {
            for level in save.levels.values() {
                overview.add(&level.progress);
            }
        }
        question(&overview)
    }

    /// After debug play, keeps later levels from writing to the slot, until the game resumes its
    /// save or deletes it.
    pub fn keep_debug_play_out(&mut self, id: RunId, key: &LevelKey) {
        if self.run(id).is_debug_touched()
            && let Some(slot) = key.valid_slot()
        {
            self.saves.slots.suspend(&slot);
        }
    }

    /// A run's progress as a save, with the slot's other levels if it is persisted.
    pub fn export(&mut self, id: RunId, key: &LevelKey, now: i64) -> Save {
        self.saves.copy_with(key, self.runs.get(id).run.progress(), now)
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
        let save = self.saves.copy_with(key, progress, now);
        self.write_copy(slot, &save)
    }

    /// Puts `save` in the place of whatever `slot` holds.
    ///
    /// # Errors
    /// If a level of that slot is running, or it cannot be written.
    pub fn write_copy(&mut self, slot: &Slot, save: &Save) -> Result<(), SaveError> {
        if self.runs.is_playing(slot) {
            return Err(SaveError::InPlay(self.saves.slots.path(slot)));
        }
        self.saves.slots.write_copy(slot, save)?;

        // What is still in memory of the slot's old game would be saved over the copy.
        self.runs.end_waiting(|key| key.slot.as_deref() == Some(slot.as_str()));
        if self.saves.is_playing(slot.as_str()) {
            self.saves.end_game();
        }
        Ok(())
    }

    /// Says which slot a run's level has as it is left. A script may have changed that since the last save.
    pub fn note_slot(&mut self, id: RunId, slot: Option<String>) {
        self.runs.get_mut(id).note_slot(slot);
    }

    /// Continues a run from `save`, which the slot then holds. None if it lacks the level.
    pub fn import(&mut self, id: RunId, key: &LevelKey, mut save: Save) -> Option<Vec<Effect>> {
        follow_moved_files(&mut save, &*self.saves.files);
        let mut progress = save.progress_for(&key.progress_id())?;
        // Otherwise the globals would keep the values of the game that was in play.
        if progress.worlds.globals_on_entry.is_none() {
            progress.worlds.globals_on_entry = Some(save.globals.clone());
        }

        self.saves.adopt(key, save);
        self.runs.forget_last_left();

        let run = self.run_mut(id);
        let mut effects = run.resume(progress, key.place.clone());
        // Resuming saves a level by itself, but not a game of rooms.
        if key.scope == Scope::Game {
            effects.push(Effect::Save);
        }
        effects.extend(run.go_to_respawn_room());
        Some(effects)
    }

    /// Keeps `save` for the next level that it has progress for, even if that is a reload.
    pub fn import_later(&mut self, save: Save) {
        self.next_level.imported = Some(save);
    }

    /// Deletes a save, and ends the progress that waits under it.
    ///
    /// # Errors
    /// If the name is no slot's, or the system refuses.
    pub fn delete_save(&mut self, slot: &str) -> Result<(), SaveError> {
        self.saves.slots.delete(&Slot::new(slot)?)?;

        // A memory-only game has no slot of its own to be deleted by, so any deletion ends it.
        self.runs.end_waiting(|key| match &key.slot {
            Some(own) => own == slot,
            None => key.scope == Scope::Game,
        });
        if self.saves.is_playing(slot) || self.saves.is_memory_only() {
            self.saves.end_game();
            self.past_levels.clear();
        }
        Ok(())
    }

    /// Forgets all that a run has, because its save was deleted.
    pub fn abandon(&mut self, id: RunId) -> Vec<Effect> {
        let played = self.runs.get_mut(id);
        played.last_save.note_deleted();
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
        let scene = self.saves.scene_to_open(&save, slot)?;
        self.end_play(slot.as_str(), Launch::Continuing);
        Ok(scene)
    }

    /// Goes on with `save`, which was read from `slot`, and saves to the slot in play from then on. Returns
    /// the scene file to open.
    ///
    /// # Errors
    /// If its scene is missing. Nothing has changed then.
    pub fn load_copy(&mut self, save: Save, slot: &Slot) -> Result<Id, SaveError> {
        let scene = self.saves.scene_to_open(&save, slot)?;
        self.end_play(&self.saves.default_slot.clone(), Launch::Continuing);
        self.import_later(save);
        Ok(scene)
    }

    /// Ends the game in play. The next is played in `slot`, and starts as `launch` says.
    fn end_play(&mut self, slot: &str, launch: Launch) {
        self.runs.discard_all();
        self.next_level = NextLevel::new(launch);
        self.past_levels.clear();
        self.saves.end_game();
        self.saves.default_slot = slot.into();
    }
}
