//! Letting the game call a node while one of the node's own methods runs.

use godot::obj::WithBaseField;
use godot::prelude::*;

/// Runs `work` with the borrow of `node` lifted. Otherwise anything that `work` sets off, such as a
/// game's handler, would panic as it calls that node.
pub fn unbound<T: WithBaseField>(node: &mut T, work: impl FnOnce(&Gd<T>)) {
    let this = node.to_gd();
    let _guard = node.base_mut();
    work(&this);
}
