//! When the levels are run.
//!
//! A script's `_physics_process` replaces a node's own, and a node's turn depends on its place,
//! priority and process mode. So no node runs the rules: the tree's own signals do.

use std::cell::{Cell, RefCell};

use godot::classes::{Engine, SceneTree};
use godot::prelude::*;

use super::{
    begin_levels, casting, catch_up, levels, parking, retain_levels, shut_down, unmanaged,
};
use crate::engine::{Held, Subscription, defer, same, tree};

/// A search for a player by name walks the scene, so it is made only once in this many ticks.
const SEARCH_INTERVAL: u64 = 15;

/// The start of one of the engine's two kinds of frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Beat {
    /// `physics_frame`.
    Physics,
    /// `process_frame`.
    Process,
}

thread_local! {
    static HOOKS: RefCell<Vec<Subscription>> = RefCell::default();
    static SCENE_READY: RefCell<Option<Subscription>> = RefCell::default();
    /// The engine's count of physics frames less the tree's, outside physics callbacks.
    static FRAME_OFFSET: Cell<Option<i64>> = const { Cell::new(None) };
}

pub(super) fn start() {
    let (Some(tree), Some(root)) = (tree::get(), tree::root()) else { return };
    if HOOKS.with_borrow(Vec::is_empty) {
        HOOKS.set(vec![
            Subscription::new(&tree, "physics_frame", |_| on_physics_frame()),
            Subscription::new(&tree, "process_frame", |_| on_process_frame()),
            Subscription::with_node(&root, "child_entered_tree", |node| on_top_node(&node)),
            Subscription::new(&root, "tree_exiting", |_| shut_down()),
        ]);
    }
}

pub(super) fn stop() {
    drop((HOOKS.take(), SCENE_READY.take()));
}

/// Whether the physics server is delivering its signals, such as `body_entered`.
///
/// It does so after the engine has counted the new frame and before the tree has.
pub fn in_callback() -> bool {
    let behind = |tree| FRAME_OFFSET.get().is_some_and(|offset| frame_offset(&tree) > offset);
    Engine::singleton().is_in_physics_frame() && tree::get().is_some_and(behind)
}

fn frame_offset(tree: &Gd<SceneTree>) -> i64 {
    Engine::singleton().get_physics_frames().cast_signed() - tree.get_frame()
}

fn on_physics_frame() {
    FRAME_OFFSET.set(tree::get().as_ref().map(frame_offset));
    levels().iter().for_each(|level| level.beat(Beat::Physics));
    // Once gets past the game's `_physics_process`, and twice past the calls that those defer.
    defer(|| defer(tick));
}

fn tick() {
    let (Some(tree), Some(root)) = (tree::get(), tree::root()) else { return };
    let delta = (!tree.is_paused()).then(|| root.get_physics_process_delta_time());
    let thorough = Engine::singleton().get_physics_frames().is_multiple_of(SEARCH_INTERVAL);
    casting::seat_managers(thorough);
    catch_up();
    super::sensed_areas().tick();
    for level in levels() {
        level.tick(delta, thorough);
    }
    unmanaged::tick(delta);
    super::discovery().end_tick();
    retain_levels(|level| level.root().is_instance_valid());
}

fn on_process_frame() {
    levels().iter().for_each(|level| level.beat(Beat::Process));
    crate::level::announce_writes();
    defer(|| levels().iter().for_each(|level| level.before_draw()));
}

fn on_top_node(node: &Gd<Node>) {
    if let Some(scene) = tree::get().and_then(|tree| tree.get_current_scene()).alive()
        && same(&scene, node)
    {
        parking::scene_changed(&scene);
        // An autoload manager learns of a new level in no other way.
        SCENE_READY.set(Some(Subscription::new(&scene, "ready", |_| begin_levels())));
    }
}
