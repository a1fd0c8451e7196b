//! Capturing a level, and writing its progress to its slot or to text.

use std::sync::Arc;

use checkpoints_core::jobs::Outcome;
use checkpoints_core::save::{Backup, SaveError, Slot};
use checkpoints_core::{Effect, Id, NotSaved, Point, Progress};
use godot::classes::Time;
use godot::global::Error;
use godot::prelude::*;

use super::RunHandle;
use super::identity::Identity;
use super::phase::Phase;
use super::picture::Picture;
use super::players::Players;
use super::queue::EffectQueue;
use super::work::Work;
use super::worlds::Worlds;
use crate::engine::{Held, tree};

use crate::tracking::Paths;

/// The parts of a level that are needed to capture and save it.
pub struct Saver<'a> {
    pub(super) root: &'a Gd<Node>,
    pub(super) run: &'a RunHandle,
    pub(super) phase: &'a Phase,
    pub(super) identity: &'a Identity,
    pub(super) players: &'a Players,
    pub(super) worlds: &'a Worlds,
    pub(super) queue: &'a EffectQueue,
    pub(super) picture: &'a Picture,
    pub(super) work: Work<'a>,
}

impl Saver<'_> {
    /// Queues a write. `OK` means that one is in flight.
    pub(super) fn save(&self, backup: Backup) -> Error {
        self.worlds.remember();
        let key = self.identity.key();
        if let Some(slot) = key.valid_slot() {
            // A script may have changed the slot in play.
            let services = &self.run.services;
            services.objects.first.compare_with_files();
            services.updates.update_slot(&services.game, &slot, false);
            self.read_scenes(self.spawn_scenes());
        }
        match self.run.with_game(|game, id| game.save(id, key, backup, unix_time())) {
            Ok(()) => Error::OK,
            Err(NotSaved::MemoryOnly) => Error::ERR_UNCONFIGURED,
            Err(NotSaved::DebugPlay) => Error::ERR_SKIP,
            Err(NotSaved::Failed(message)) => {
                self.queue.push(vec![Effect::SaveFailed(message)]);
                Error::ERR_FILE_CANT_WRITE
            }
        }
    }

    /// Brings its slot up to date before a new run is loaded from it.
    pub(super) fn update_slot(&self) {
        let key = self.identity.key();
        if let Some(slot) = key.valid_slot()
            && !self.run.with_game(|game, _| game.awaits(&key))
        {
            self.run.services.update_slot(&slot, !self.identity.settings().debug);
        }
    }

    /// Notes what a save needs of the level's scene. Reading that is best done behind a change of scene.
    pub(super) fn note_scene(&self) {
        if let Some(root) = self.root.in_tree() {
            let paths = Paths::plain(root.clone());
            let mut ids = Vec::new();
            for slot in self.players.slots() {
                // A path's index is its player's id, so the list ends at the first gap.
                match slot.node() {
                    Some(player) if tree::contains(&root, &player) => {
                        ids.push(paths.path_of(&player.upcast()))
                    }
                    _ => break,
                }
            }
            self.run.change(|run| run.note_player_paths(ids));
        }
        if self.identity.settings().persisted {
            self.read_scenes(self.spawn_scenes());
            // A new game is saved as it starts, long before its first checkpoint.
            if self.run.read(|run| {
                run.progress().route().active().is_none() && run.progress().respawns_here()
            }) {
                self.take_thumbnail();
            }
        }
    }

    fn read_scenes(&self, mut spawn_scenes: Vec<Id>) {
        let key = self.identity.key();
        spawn_scenes.push(key.place.scene.clone());
        self.run.services.updates.read_scenes(&self.run.services.game, &key, spawn_scenes);
    }

    fn spawn_scenes(&self) -> Vec<Id> {
        self.run.read(|run| run.progress().worlds().spawn_scenes())
    }

    /// Does what a level that is not persisted has left undone, before it is saved all the same.
    fn prepare_copy(&self, spawn_scenes: Vec<Id>) {
        let services = &self.run.services;
        services.objects.first.compare_with_files();
        services.updates.announce_version(&services.game);
        self.read_scenes(spawn_scenes);
    }

    /// Takes the picture for the next save.
    pub(super) fn take_thumbnail(&self) {
        self.picture.take(self.run);
    }

    /// The progress as of this moment, with the players at `spawn`. None while the level is being restored.
    pub(super) fn progress_now(&self, spawn: Point) -> Option<Progress> {
        self.run.services.objects.first.compare_with_files();
        self.worlds.remember();
        for player in self.players.all() {
            player.set_blinking(None);
        }
        let capture = self.worlds.capture_copy()?;
        Some(self.run.read(|run| run.progress_with_checkpoint_at(spawn, capture)))
    }

    /// Writes `progress` as a manual save.
    pub(super) fn write_copy(&self, slot: &Slot, progress: &Progress) -> Result<(), SaveError> {
        self.prepare_copy(progress.worlds().spawn_scenes());
        let key = self.identity.key();
        self.run.with_game(|game, _| game.save_copy(&key, progress, slot, unix_time()))
    }

    /// Writes what no death takes back, if it has changed. Closing a browser tab skips the save that
    /// leaving a level makes.
    pub(super) fn save_record(&self) {
        if self.identity.settings().persisted
            && self.queue.is_empty()
            && self.run.with_game(|game, id| game.has_unsaved_record(id))
        {
            let _ = self.save(Backup::Unchanged);
        }
    }

    /// Has the level time written as the level closes, so that it goes on from there after a relaunch.
    pub(super) fn save_level_time(&self) {
        self.run.with_game(|game, id| game.note_level_time(id));
    }

    /// Does the saving that still waits in a level that is closing, or whose game may be about to end.
    pub fn finish(&self) {
        self.capture_if_due();
        self.worlds.remember();
        let has_unsaved_changes = self
            .run
            .with_game(|game, id| game.has_unsaved_record(id) || game.has_unsaved_play_time(id));
        let mut backup = self.queue.take_saves();
        if has_unsaved_changes {
            backup = backup.max(Some(Backup::Unchanged));
        }
        if let Some(backup) = backup {
            let _ = self.save(backup);
        }
        let key = self.identity.key();
        self.run.with_game(|game, id| game.keep_debug_play_out(id, &key));
    }

    /// Takes the capture that waits in the queue now. A handler of `checkpoint_reached` runs before that
    /// capture, and must not save the old world.
    pub(super) fn capture_if_due(&self) {
        if self.phase.is_running() && !self.worlds.is_busy() && self.queue.take_capture() {
            self.capture();
        }
    }

    /// Takes the capture that waits, even behind a rest, which cannot set a closing level's nodes back any
    /// more. Without it, the save would have a coin both banked and in the level.
    pub(super) fn capture_before_closing(&self) {
        if self.phase.is_running() && !self.worlds.is_busy() && self.queue.take_rest_and_capture() {
            self.capture();
            self.run.change(|run| run.rest_after_capture());
        }
        self.capture_if_due();
    }

    /// The progress as text, with the slot's other levels if it is persisted.
    pub fn export(&self) -> Option<String> {
        self.capture_if_due();
        self.worlds.remember();
        self.prepare_copy(self.spawn_scenes());
        let key = self.identity.key();
        let save = self.run.with_game(|game, id| game.export(id, &key, unix_time()));
        match save.encode() {
            Ok(text) => Some(text),
            Err(error) => {
                self.queue.push(vec![Effect::SaveFailed(format!("the exported text: {error}"))]);
                None
            }
        }
    }

    /// Commits the world as it stands.
    pub fn capture(&self) {
        // A tracked `modulate` must not be caught in the dim half of a blink.
        for player in self.players.all() {
            player.set_blinking(None);
            player.note_parent();
        }
        if let Some(spawn) = self.worlds.commit(self.identity.settings().persisted) {
            self.players.warn_once(format_args!(
                "{spawn} was spawned with no scene file in the project, so no save can bring it \
            back. Make it a scene."
            ));
        }
        self.work.after_capture();
        if self.identity.settings().persisted {
            self.take_thumbnail();
        }
    }

    /// Commits the world as it stands, because a death does not roll back. `unfinished` is what is known
    /// of the work in a level that is closing.
    pub(super) fn keep_world(&self, unfinished: &Outcome) {
        for player in self.players.all() {
            player.set_blinking(None);
        }
        self.worlds.keep(unfinished);
        self.work.after_capture();
    }

    /// Records the level as it is left, or rolls it back if the players are down. `carry_out` gets the
    /// effects of the last tick's pickups.
    pub(super) fn record_leaving(&self, unfinished: &Outcome, carry_out: impl Fn(Effect)) {
        // The game has not waited for the respawn, or for the capture that this has ordered.
        let is_death_to_keep =
            self.run.read(|run| run.is_lost() && run.death_keeps_world() && !run.is_reloading());
        if self.queue.take_keep_world() || is_death_to_keep {
            self.keep_world(unfinished);
            self.queue.push(vec![Effect::Save]);
        }
        if !self.run.with_game(|game, id| game.outlives_level(id)) {
            return;
        }

        // The respawn will not come in this instance. The globals outlive it, so they are set back now.
        if self.run.read(|run| run.is_lost()) || self.queue.has_restore() {
            self.worlds.remember();
            self.run.with_game(|game, id| game.record_leaving(id, None));
            let globals = self.run.read(|run| run.progress().worlds().wanted_globals());
            self.worlds.write_globals(globals.map(Arc::unwrap_or_clone).unwrap_or_default());
            return;
        }
        for player in self.players.all() {
            player.set_blinking(None);
        }
        for effect in self.run.change(|run| run.settle_before_leaving()) {
            carry_out(effect);
        }
        if let Some(capture) = self.worlds.capture_leaving(unfinished) {
            self.run.with_game(|game, id| game.record_leaving(id, Some(capture)));
        }
    }
}

fn unix_time() -> i64 {
    Time::singleton().get_unix_time_from_system() as i64
}
