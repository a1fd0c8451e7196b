//! When the levels are run.
//!
//! A script's `_physics_process` replaces a node's own, and a node's turn depends on its place,
//! priority and process mode. So no node runs the rules: the tree's own signals do.

use std::cell::{Cell, OnceCell};

use godot::classes::Engine;
use godot::prelude::*;

use super::{Session, get, shut_down};
use crate::engine::{Held, Subscription, defer, same, tree};
use crate::level::{Frame, Services, saves};
use crate::player::find::Search;

/// A search for a player by name walks the scene, so it is made only once in this many ticks.
const SEARCH_INTERVAL: u64 = 15;

/// Waits are followed for this many ticks after the last level, in case another comes.
const TICKS_BETWEEN_LEVELS: u32 = 600;

/// The connections to the tree's signals.
#[derive(Default)]
pub struct Clock {
    subscriptions: OnceCell<[Subscription; 4]>,
    /// Ticks for which no level has been running.
    ticks_without_level: Cell<u32>,
}

impl Clock {
    /// Connects to the tree, unless that was done before.
    pub fn start(&self) {
        if self.subscriptions.get().is_some() {
            return;
        }
        let Some(tree) = tree::get() else { return };
        let Some(root) = tree::root() else { return };
        let _ = self.subscriptions.set([
            Subscription::new(&tree, "physics_frame", |_| on_physics_frame(&get())),
            Subscription::new(&tree, "process_frame", |_| on_process_frame(&get())),
            Subscription::with_node(&root, "child_entered_tree", |node| on_top_node(&get(), &node)),
            Subscription::new(&root, "tree_exiting", |_| shut_down()),
        ]);
    }
}

fn on_physics_frame(session: &Session) {
    session.services.physics.begin_frame();
    session.services.waits.begin_frame();
    for level in session.services.levels.open() {
        level.begin_frame(Frame::Physics);
    }
    // Deferred twice, to run after every `_physics_process` and after the calls that those defer.
    defer(|| defer(|| tick(&get())));
}

/// Runs every level, after the game's nodes have had their physics tick.
fn tick(session: &Session) {
    let Some(tree) = tree::get() else { return };
    let Some(root) = tree::root() else { return };
    let delta = if tree.is_paused() { None } else { Some(root.get_physics_process_delta_time()) };
    let is_due = Engine::singleton().get_physics_frames().is_multiple_of(SEARCH_INTERVAL);
    let search = if is_due { Search::Full } else { Search::Quick };
    let services = &session.services;
    session.managers.assign(session, search);
    session.catch_up();
    services.areas.tick();
    services.waits.catch_up();
    for level in services.levels.open() {
        level.tick(delta, search);
    }
    if let Some(delta) = delta {
        session.unmanaged.tick(session, delta);
        if services.levels.open().iter().any(|level| level.phase.is_running()) {
            services.game.borrow_mut().add_play_time(delta);
        }
    }
    if services.levels.open().is_empty() {
        services.game.borrow_mut().slots().unlock();
    }
    follow_waits(session, delta);
    services.discovery.end_tick();
    services.drop_unused();
}

/// Has waits followed for as long as a level tracks anything.
fn follow_waits(session: &Session, delta: Option<f64>) {
    let Services { waits, levels, .. } = &*session.services;
    let open = levels.open();
    let ticks_without_level = &session.clock.ticks_without_level;
    if open.is_empty() {
        ticks_without_level.set(ticks_without_level.get().saturating_add(1));
    } else {
        ticks_without_level.set(0);
    }

    let is_wanted = if open.is_empty() {
        ticks_without_level.get() < TICKS_BETWEEN_LEVELS
    } else {
        open.iter().any(|level| level.may_track())
    };
    if !is_wanted {
        return waits.stop();
    }
    if open.iter().any(|level| level.phase.is_running()) {
        waits.jobs.borrow_mut().forget_ended();
        // A game may add its first tracker in play.
        if !waits.is_on() && session.services.discovery.has_trackers() {
            waits.start_level();
        }
    }
    waits.end_tick(delta.unwrap_or(0.0));
}

fn on_process_frame(session: &Session) {
    session.services.waits.begin_frame();
    for level in session.services.levels.open() {
        level.begin_frame(Frame::Process);
    }
    saves::announce_writes(&session.services);
    defer(|| before_draw(&get()));
    // A game may put its player back at the start from a timer or a tween, between two ticks.
    if session.services.levels.open().iter().any(|level| level.settings().detect_deaths) {
        after_tweens(|| {
            for level in get().services.levels.open() {
                level.check_own_death();
            }
        });
    }
}

/// Runs `work` last in this frame. Timers end just before tweens do, and a call that they defer
/// comes after both.
fn after_tweens(work: fn()) {
    if let Some(mut timer) = tree::get().and_then(|mut tree| tree.create_timer(0.0)) {
        timer.connect("timeout", &Callable::from_fn("after_tweens", move |_| defer(work)));
    }
}

fn before_draw(session: &Session) {
    session.services.waits.catch_up();
    let mut levels = session.services.levels.open();
    levels.retain(|level| level.phase.is_running());
    for level in &levels {
        level.before_draw();
    }
    // There is one fade for the whole screen, and it follows the move that comes first.
    let time_to_move =
        levels.iter().map(|level| level.run.read(|run| run.time_to_move())).reduce(f64::min);
    let delta = tree::root().map_or(0.0, |root| root.get_process_delta_time());
    session.services.fade.update(delta, time_to_move);
}

/// A node has entered the tree directly under its root. It may be the new current scene.
fn on_top_node(session: &Session, node: &Gd<Node>) {
    let scene = tree::get().and_then(|tree| tree.get_current_scene()).alive();
    if scene.is_some_and(|scene| same(&scene, node)) {
        let services = &session.services;
        services.game.borrow_mut().scene_changed(&node.get_scene_file_path().to_string());
        if !services.expects_reload() {
            services.discovery.scenes().forget();
        }
        // An autoload manager learns of a new level in no other way.
        session.set_up_when_entered(node);
        session.begin_when_ready(node);
    }
}
