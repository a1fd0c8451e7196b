//! How a level will start, worked out before its `_ready` so that this finds the game as it should be.

use std::sync::Arc;

use super::runs::{Played, Presence};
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
    /// The globals as the level's game last recorded them. None if it is not known which game that is.
    pub saved_globals: Option<Arc<Snapshot>>,
    /// What the globals are set back to, if the level starts with a rollback or a load.
    pub(super) restored_globals: Option<Arc<Snapshot>>,
}

impl LevelStart {
    /// For a level that a run waits for.
    pub(super) fn after_wait(played: &Played, key: &LevelKey, own_reload: OwnReload) -> Self {
        let run = &played.run;
        let is_same_place = played.key.as_ref().is_some_and(|last| last.place.id == key.place.id);
        let is_reload = is_same_place && played.presence != Presence::Away && run.door().is_none();
        let is_walked_into =
            key.scope == Scope::Game && !is_reload && !run.is_reloading() && !run.is_lost();
        if is_walked_into {
            let saved_globals = run.progress().worlds().wanted_globals().unwrap_or_default();
            return Self { saved_globals: Some(saved_globals), ..Self::default() };
        }
        let restarts = [own_reload, played.own_reload].contains(&OwnReload::Restarts);
        let mut progress = run.progress().clone();
        if restarts && !run.is_reloading() && !run.is_finished() {
            progress.forget();
        } else if is_reload && run.own_reload_keeps_world() {
            progress.commit_as_left(false);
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
