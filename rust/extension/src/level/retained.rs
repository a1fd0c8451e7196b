//! The engine objects that belong to a run, and that wait with it while its level is reloaded.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::world::{NodeId, ObjectTable};
use checkpoints_core::{Id, Place};
use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::SpawnInfo;
use super::doors::EntryDoor;
use crate::engine::Subscription;
use crate::tracking::{SpawnRecipes, World};

/// A reload by hand is over within this many frames, so that an effect or a fade that is added at
/// the same moment is not taken for another scene.
const RELOAD_FRAMES: u64 = 2;

#[derive(Default)]
pub struct Retained {
    pub spawn_infos: FxHashMap<Id, SpawnInfo>,
    /// Each player's node and where it started.
    pub player_starts: Vec<(InstanceId, Option<Vector2>)>,
    pub door_start: Option<Vector2>,
    pub entry_door: Option<EntryDoor>,
    /// The pickups that were gone at the close, in case the game completes the level on its next line.
    pub gone_pickups: Vec<NodeId>,
    pub worlds: RetainedWorlds,
    pub watcher: Option<ReplacementWatcher>,
    pub closed_at: u64,
    /// The level that was left.
    pub place: Place,
}

/// What the worlds hand to the level's next instance.
#[derive(Default)]
pub struct RetainedWorlds {
    pub spawn_recipes: SpawnRecipes,
    pub embedded_at_start: ObjectTable,
    pub globals: Option<World>,
}

impl Retained {
    /// Whether another scene has been shown in the level's place.
    pub fn is_replaced(&self) -> bool {
        let added_at = self.watcher.as_ref().and_then(|watcher| watcher.added_at.get());
        frame() > self.closed_at + RELOAD_FRAMES
            && added_at.is_some_and(|added_at| added_at + 1 >= self.closed_at)
    }
}

/// Notices other scenes being added where a level stands. A game that swaps scenes by hand gives no
/// other sign that the level is over.
pub struct ReplacementWatcher {
    added_at: Rc<Cell<Option<u64>>>,
    _subscription: Subscription,
}

impl ReplacementWatcher {
    pub fn new(root: &Gd<Node>) -> Option<Self> {
        let added_at = Rc::new(Cell::new(None));
        let (noted, own_file) = (added_at.clone(), root.get_scene_file_path());
        let on_child = move |child: Gd<Node>| {
            if child.get_scene_file_path() != own_file {
                noted.set(Some(frame()));
            }
        };
        let parent = root.get_parent()?;
        let subscription = Subscription::with_node(&parent, "child_entered_tree", on_child);
        Some(Self { added_at, _subscription: subscription })
    }
}

pub fn frame() -> u64 {
    Engine::singleton().get_process_frames()
}
