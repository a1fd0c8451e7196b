//! Telling a stopped `AnimationPlayer` from one that is paused or has finished.
//!
//! Only the stopped one has no position, and asking it for one is an engine error. Before Godot 4.6
//! nothing says which it is, so there the player's signals are followed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use godot::classes::{AnimationPlayer, Engine};
use godot::prelude::*;

use crate::engine::{cast, version};

/// Whether the player may be asked for its position. `animation` is the one that is assigned to it.
pub fn has_position(node: &Gd<Node>, animation: &str, is_playing: bool) -> bool {
    if version::is_at_least(4, 6) {
        return !animation.is_empty() && (is_playing || is_animation_active(node));
    }

    // Every player is watched from the first look at it, so that its next stop is heard.
    let id = node.instance_id_unchecked();
    let known = histories().get(&id).map(|history| history.position);
    if known.is_none() {
        watch(node);
    }
    match known {
        _ if animation.is_empty() => false,
        _ if is_playing => true,
        Some(Position::Present) => true,
        Some(Position::Absent) => false,
        Some(Position::Unknown) | None => find_out(node),
    }
}

fn is_animation_active(player: &Gd<Node>) -> bool {
    player.clone().try_call("is_animation_active", &[]).is_ok_and(|active| active.booleanize())
}

/// Whether a player has a position.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Position {
    Present,
    Absent,
    #[default]
    Unknown,
}

/// What a player's signals have told so far.
#[derive(Default)]
struct History {
    position: Position,
    /// `stop()` clears the caches, and then changes the current animation to none. An animation that
    /// finishes does the same since 4.5, but emits `animation_finished` in between.
    may_be_stopping: bool,
    /// The next `mixer_applied` belongs to the frame in which the animation finished.
    is_finishing: bool,
}

/// Notes one of a player's signals, given its arguments.
type Handler = fn(&mut History, &[&Variant]);

const HANDLERS: [(&str, Handler); 5] = [
    ("caches_cleared", History::on_caches_cleared),
    ("current_animation_changed", History::on_current_animation_changed),
    ("animation_started", History::on_animation_started),
    ("animation_finished", History::on_animation_finished),
    ("mixer_applied", History::on_mixer_applied),
];

impl History {
    fn on_caches_cleared(&mut self, _arguments: &[&Variant]) {
        self.may_be_stopping = true;
    }

    fn on_current_animation_changed(&mut self, arguments: &[&Variant]) {
        let has_name = arguments.first().is_some_and(|name| !name.stringify().is_empty());
        if has_name {
            self.position = Position::Present;
        } else if self.may_be_stopping {
            self.position = Position::Absent;
        }
        self.may_be_stopping = false;
    }

    fn on_animation_started(&mut self, _arguments: &[&Variant]) {
        self.position = Position::Present;
        self.may_be_stopping = false;
    }

    fn on_animation_finished(&mut self, _arguments: &[&Variant]) {
        self.may_be_stopping = false;
        self.is_finishing = true;
    }

    fn on_mixer_applied(&mut self, _arguments: &[&Variant]) {
        // `seek()` gives a stopped player a position again, and has no signal of its own.
        if self.position == Position::Absent && !self.is_finishing {
            self.position = Position::Unknown;
        }
        // `stop()` applies the animation's start, which is not the end of the frame that it is called in.
        if !self.may_be_stopping {
            self.is_finishing = false;
        }
    }
}

/// The history of each watched player. A player in a thread group emits its signals on that thread.
fn histories() -> MutexGuard<'static, BTreeMap<InstanceId, History>> {
    static HISTORIES: Mutex<BTreeMap<InstanceId, History>> = Mutex::new(BTreeMap::new());
    HISTORIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Owned by the connections to a player, so that its history is dropped when it is freed.
struct Watch {
    player: InstanceId,
}

impl Drop for Watch {
    fn drop(&mut self) {
        histories().remove(&self.player);
    }
}

fn watch(node: &Gd<Node>) {
    let Some(mut player) = cast::<AnimationPlayer>(node) else { return };
    let watch = Arc::new(Watch { player: player.instance_id() });
    histories().insert(watch.player, History::default());

    for (signal, handler) in HANDLERS {
        player.connect(signal, &callable(signal, handler, watch.clone()));
    }
}

fn callable(signal: &'static str, handler: Handler, watch: Arc<Watch>) -> Callable {
    let on_signal = move |arguments: &[&Variant]| {
        if let Some(history) = histories().get_mut(&watch.player) {
            handler(history, arguments);
        }
    };
    // The web library has no threads, and no callables for them.
    #[cfg(target_family = "wasm")]
    return Callable::from_fn(signal, on_signal);
    #[cfg(not(target_family = "wasm"))]
    return Callable::from_sync_fn(signal, on_signal);
}

/// Asks a player that its signals have not told about, with the engine's error kept out of the log.
/// The editor's debugger would still list that error, which is why this is only the last resort.
fn find_out(node: &Gd<Node>) -> bool {
    let Some(player) = cast::<AnimationPlayer>(node) else { return false };
    let mut engine = Engine::singleton();
    let was_printing = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    // A stopped player gives 0, and no animation is that short.
    let is_present = player.get_current_animation_length() > 0.0;
    engine.set_print_error_messages(was_printing);

    if let Some(history) = histories().get_mut(&player.instance_id()) {
        history.position = if is_present { Position::Present } else { Position::Absent };
    }
    is_present
}
