//! Checkpoints in a scene with no manager. They light and signal, and nothing more.

use std::cell::RefCell;

use godot::prelude::*;

use super::{STAGE, level_at, levels};
use crate::engine::{Held, cast};
use crate::nodes::Checkpoint;
use crate::player::{FallLimits, Player, find};
use crate::visuals::Look;

struct Visitor {
    player: Player,
    touching: Vec<InstanceId>,
}

thread_local! {
    static VISITORS: RefCell<Vec<Visitor>> = RefCell::default();
}

/// Lights a checkpoint, and tells whether it was enabled and unlit.
pub fn activate(checkpoint: &Gd<Checkpoint>) -> bool {
    let accepted = checkpoint.clone().bind_mut().reach_alone();
    if accepted {
        Checkpoint::show(checkpoint, Look::Igniting);
    }
    accepted
}

pub(super) fn tick(delta: Option<f64>) {
    let Some(delta) = delta else { return };
    let mut known = VISITORS.take();
    if !levels().is_empty() || STAGE.with_borrow(|stage| stage.checkpoints.is_empty()) {
        return;
    }
    let visitor = |node: Gd<Node2D>| {
        let found = known.iter().position(|it| it.player.id() == node.instance_id_unchecked());
        let new =
            || Visitor { player: Player::new(node, super::sensed_areas()), touching: Vec::new() };
        found.map_or_else(new, |index| known.swap_remove(index))
    };
    let mut visitors: Vec<_> = find::in_groups().into_iter().map(visitor).collect();
    let mut entered = Vec::new();
    for Visitor { player, touching } in &mut visitors {
        let contacts = player.sense(delta, FallLimits::default()).map(|it| it.contacts);
        let touched = contacts.iter().flatten().filter_map(|it| cast::<Checkpoint>(&it.area));
        let before = std::mem::take(touching);
        for checkpoint in touched.filter(|it| it.bind().is_enabled() && level_at(it).is_none()) {
            touching.push(checkpoint.instance_id());
            entered.extend((!before.contains(&checkpoint.instance_id())).then_some(checkpoint));
        }
    }
    VISITORS.set(visitors);
    for checkpoint in entered.iter().filter_map(Held::alive) {
        activate(&checkpoint);
    }
}

pub(super) fn clear() {
    drop(VISITORS.take());
}
