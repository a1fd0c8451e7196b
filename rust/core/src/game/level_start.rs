//! How a level will start, worked out before its `_ready` so that this finds the game as it should be.

use std::sync::Arc;

use super::played::Played;
use crate::progress::Records;
use crate::save::Save;
use crate::world::Snapshot;
use crate::{Door, Id, LevelKey, OwnReload, Point, Progress, Scope};

/// What a level's `_ready` should find.
#[derive(Clone, Debug, Default)]
pub struct LevelStart {
    /// The door that the players are coming through.
    pub door: Option<Door>,
    /// What the level calls the checkpoint at which the players begin.
    pub checkpoint: Option<Id>,
    /// That checkpoint's spawn position, if the level does not start with it.
    pub spawn: Option<Point>,
    /// The globals as the level's game last captured them. None if it is not known which game that is.
    pub saved_globals: Option<Arc<Snapshot>>,
    /// What the globals are set back to, if the level starts with a rollback or a load.
    pub(super) restored_globals: Option<Arc<Snapshot>>,
}

impl LevelStart {
    /// For a level that a run waits for.
    pub(super) fn after_wait(played: &Played, key: &LevelKey, own_reload: OwnReload) -> Self {
        let run = &played.run;
        if key.scope == Scope::Game && played.is_walking_into(key) {
            let saved_globals = run.progress().worlds().wanted_globals().unwrap_or_default();
            return Self { saved_globals: Some(saved_globals), ..Self::default() };
        }

        // A copy is put through what `Played::continue_in` will do to the run.
        let mut progress = run.progress().clone();
        let restarts =
            own_reload == OwnReload::Restarts || played.own_reload == OwnReload::Restarts;
        if restarts && !run.is_reloading() && !run.is_finished() {
            progress.forget();
        } else if played.is_reloaded_as(key) && run.own_reload_keeps_world() {
            progress.commit_as_left(Records::Keep);
        }
        progress.worlds.rest();
        Self::at_last_commit(progress, key)
    }

    /// For a level that no run waits for.
    pub(super) fn from_save(save: Option<&Save>, key: &LevelKey) -> Self {
        let start = match save.and_then(|save| save.progress_for(&key.progress_id())) {
            Some(progress) => Self::at_last_commit(progress, key),
            None => Self::default(),
        };
        let saved_globals = save.map(|save| save.globals.clone()).unwrap_or_default();
        Self { saved_globals: Some(saved_globals), ..start }
    }

    /// For a level that starts by setting everything back to the last commit of `progress`.
    fn at_last_commit(mut progress: Progress, key: &LevelKey) -> Self {
        progress.worlds.enter(key.place.clone());
        progress.roll_back();
        let restored_globals = progress.worlds.wanted_globals();
        let mut start = Self {
            saved_globals: Some(restored_globals.clone().unwrap_or_default()),
            restored_globals,
            ..Self::default()
        };
        if progress.respawns_here()
            && let Some(active) = progress.route.active()
        {
            start.checkpoint = Some(progress.checkpoint_name(active).into());
            start.spawn = progress.route.spawn_of(active);
        }
        start
    }
}
