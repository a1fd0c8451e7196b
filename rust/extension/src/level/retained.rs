//! The engine objects that belong to a run, and that wait with it while its level is reloaded.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::world::{NodeId, ObjectTable};
use checkpoints_core::{Id, Place};
use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::SpawnInfo;
use super::departure::EntryDoor;
use super::player_slot::PlayerStart;
use crate::engine::Subscription;
use crate::tracking::{SpawnRecipes, World};

/// A reload by hand is over within this many frames, so that an effect or a fade that is added at
/// the same moment is not taken for another scene.
const RELOAD_FRAMES: u64 = 2;

/// What a level leaves for its next instance.
#[derive(Default)]
pub struct Retained {
    pub spawn_infos: FxHashMap<Id, SpawnInfo>,
    pub player_starts: Vec<PlayerStart>,
    pub door_start: Option<Vector2>,
    pub entry_door: Option<EntryDoor>,
    /// The pickups that were gone at the close, in case the game completes the level on its next line.
    pub gone_pickups: Vec<NodeId>,
    pub worlds: RetainedWorlds,
    pub watcher: Option<ReplacementWatcher>,
    /// The drawn frame in which the level closed.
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
        // A game may add the next scene a frame before it frees this one.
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
        let parent = root.get_parent()?;
        let own_file = root.get_scene_file_path();
        let added_at = Rc::new(Cell::new(None));

        let noted = added_at.clone();
        let subscription =
            Subscription::with_node(&parent, "child_entered_tree", move |child: Gd<Node>| {
                // The level's own scene is a reload.
                if child.get_scene_file_path() != own_file {
                    noted.set(Some(frame()));
                }
            });
        Some(Self { added_at, _subscription: subscription })
    }
}

/// The number of the drawn frame that is under way.
pub fn frame() -> u64 {
    Engine::singleton().get_process_frames()
}
