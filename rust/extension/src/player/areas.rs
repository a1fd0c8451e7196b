//! Keeping checkpoints, hazards and pickups visible to a physics query.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use godot::classes::{Area2D, PhysicsServer2D};
use godot::prelude::*;

use crate::engine::Held;

/// Nothing signals a change of collision layer, so this many areas are checked on each tick.
const CHECKS_PER_TICK: usize = 32;

/// The areas that a player must sense whatever their collision layer. Its clones share one list.
#[derive(Clone, Default)]
pub struct SensedAreas(Rc<RefCell<Lists>>);

#[derive(Default)]
struct Lists {
    /// Added since the last tick. All are checked, since a script's `_ready` often sets the layer.
    new: Vec<InstanceId>,
    /// Those whose turn is still to come. When there are none, the `checked` begin a new round.
    unchecked: BTreeSet<InstanceId>,
    checked: BTreeSet<InstanceId>,
}

impl SensedAreas {
    /// Adds an area that has entered the tree. It is dropped some time after it leaves.
    pub fn add(&self, area: &Gd<Area2D>) {
        self.0.borrow_mut().new.push(area.instance_id());
    }

    /// Checks the new areas, and the next few of the others. Call it before the players sense.
    pub fn tick(&self) {
        let Lists { new, unchecked, checked } = &mut *self.0.borrow_mut();
        if unchecked.is_empty() {
            std::mem::swap(unchecked, checked);
        }
        let next = std::iter::from_fn(|| unchecked.pop_first()).take(CHECKS_PER_TICK);
        for area in new.drain(..).chain(next).filter_map(in_tree) {
            // No query finds an area with no layer. The server's copy changes, and the node's not.
            if area.get_collision_layer() == 0 {
                PhysicsServer2D::singleton().area_set_collision_layer(area.get_rid(), 1 << 31);
            }
            checked.insert(area.instance_id());
        }
    }

    /// The areas that are in the tree, but for those added since the last tick.
    pub(super) fn all(&self) -> Vec<Gd<Area2D>> {
        let lists = self.0.borrow();
        lists.unchecked.union(&lists.checked).copied().filter_map(in_tree).collect()
    }
}

fn in_tree(id: InstanceId) -> Option<Gd<Area2D>> {
    Gd::try_from_instance_id(id).ok().in_tree()
}
