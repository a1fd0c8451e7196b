//! A node's process mode, and whether its `_process` and `_physics_process` are on.

use checkpoints_core::Value;
use godot::prelude::*;

use crate::engine::direct::Direct;

/// `PROCESS_MODE_DISABLED`, which is the last of the modes.
const DISABLED: i64 = 4;

/// A snapshot has these as one number: the mode, then a bit for `physics`, then one for `process`.
#[derive(Clone, Copy)]
struct Processing {
    mode: i64,
    physics: bool,
    process: bool,
}

impl Processing {
    fn of(node: &Gd<Node>) -> Option<Self> {
        let (mode, process, physics) = Direct(node).processing()?;
        Some(Self { mode, physics, process })
    }

    fn pack(self) -> i64 {
        self.mode << 2 | i64::from(self.physics) << 1 | i64::from(self.process)
    }

    fn unpack(state: &Variant) -> Option<Self> {
        let bits = i64::from(state.try_to::<i32>().ok()?);
        Some(Self { mode: bits >> 2, physics: bits & 2 != 0, process: bits & 1 != 0 })
    }

    fn apply(self, node: &Gd<Node>) {
        let mut node = node.clone();
        node.set_process(self.process);
        node.set_physics_process(self.physics);

        // An enabler owns the mode, and sets it again only when the node enters or leaves the
        // screen.
        if !has_enabler(&node) && (0..=DISABLED).contains(&self.mode) {
            node.set("process_mode", &self.mode.to_variant());
        }
    }
}

pub fn get(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Int(Processing::of(node)?.pack()))
}

pub fn set(node: &Gd<Node>, state: &Variant) {
    if let Some(wanted) = Processing::unpack(state) {
        wanted.apply(node);
    }
}

/// Switches on what ran, and nothing off: the checkpoint may have caught the player while it was
/// held.
pub fn resume(player: &Gd<Node>, state: &Variant) {
    let Some(now) = Processing::of(player) else { return };
    let Some(wanted) = Processing::unpack(state) else { return };
    let resumed = Processing {
        mode: if now.mode == DISABLED { wanted.mode } else { now.mode },
        physics: now.physics || wanted.physics,
        process: now.process || wanted.process,
    };
    resumed.apply(player);
}

fn has_enabler(node: &Gd<Node>) -> bool {
    let search = node.find_children_ex("*").type_("VisibleOnScreenEnabler2D");
    !search.recursive(false).owned(false).done().is_empty()
}
