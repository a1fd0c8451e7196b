//! Where progress waits while its level is out of the tree. If the same level comes back, that was
//! a reload. If any other scene comes first, the progress ends.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;

use crate::engine::{Subscription, tree};
use crate::level::{Carried, Identity};

/// A reload under a main scene is over within this many frames, so that an effect or a fade that
/// is added at the same moment is not taken for another scene.
const RELOAD_FRAMES: u64 = 2;

struct Parked {
    identity: Identity,
    carried: Carried,
    since: u64,
    neighbours: Rc<Neighbours>,
}

thread_local! {
    static PARKED: RefCell<Vec<Parked>> = RefCell::default();
}

/// Watches what else is added where a level stands, for games that swap scenes by hand.
pub struct Neighbours {
    /// The current scene's file while the level ran. It is the level's own, or its main scene's.
    host: GString,
    last_stranger: Rc<Cell<Option<u64>>>,
    _subscription: Option<Subscription>,
}

impl Neighbours {
    /// Watches the parent of `root`.
    pub fn of(root: &Gd<Node>) -> Self {
        let last_stranger = Rc::new(Cell::new(None));
        let (seen, own) = (last_stranger.clone(), root.get_scene_file_path());
        let on_child = move |child: Gd<Node>| {
            if child.get_scene_file_path() != own {
                seen.set(Some(now()));
            }
        };
        let watch = |parent| Subscription::with_node(&parent, "child_entered_tree", on_child);
        let host = tree::top(root).map(|top| top.get_scene_file_path()).unwrap_or_default();
        Self { host, last_stranger, _subscription: root.get_parent().map(watch) }
    }
}

/// Keeps what a level that is closing hands on.
pub fn park(identity: Identity, carried: Carried, neighbours: Rc<Neighbours>) {
    discard(|parked| parked.identity == identity);
    PARKED.with_borrow_mut(|it| it.push(Parked { identity, carried, since: now(), neighbours }));
}

/// Looks at what waits for this level.
pub fn peek<R>(identity: &Identity, look: impl FnOnce(&Carried) -> R) -> Option<R> {
    discard(|parked| {
        let stranger = parked.neighbours.last_stranger.get();
        now() > parked.since + RELOAD_FRAMES && stranger.is_some_and(|at| at + 1 >= parked.since)
    });
    PARKED
        .with_borrow(|it| it.iter().find(|it| it.identity == *identity).map(|it| look(&it.carried)))
}

/// Changes what waits for this level. `change` may run the game's code.
pub fn amend(identity: &Identity, change: impl FnOnce(&mut Carried)) {
    let found =
        PARKED.with_borrow_mut(|it| it.extract_if(.., |it| it.identity == *identity).last());
    if let Some(mut parked) = found {
        change(&mut parked.carried);
        PARKED.with_borrow_mut(|it| it.push(parked));
    }
}

/// Takes what waits for this level, and ends all else that waits.
pub fn take(identity: &Identity) -> Option<Carried> {
    PARKED.take().into_iter().find(|parked| parked.identity == *identity).map(|it| it.carried)
}

/// Ends the progress that waits under this save slot.
pub fn forget_slot(slot: &str) {
    discard(|parked| parked.identity.slot.as_deref() == Some(slot));
}

pub(super) fn scene_changed(scene: &Gd<Node>) {
    let file = scene.get_scene_file_path();
    discard(|parked| parked.neighbours.host != file);
    if PARKED.with_borrow(Vec::is_empty) {
        super::discovery().scenes().forget();
    }
}

pub(super) fn clear() {
    drop(PARKED.take());
}

fn discard(ended: impl Fn(&Parked) -> bool) {
    let ended: Vec<_> = PARKED.with_borrow_mut(|it| it.extract_if(.., |it| ended(it)).collect());
    drop(ended);
}

fn now() -> u64 {
    Engine::singleton().get_process_frames()
}
