//! What tracking needs from a `CheckpointTracker`.

use std::rc::Rc;

use godot::prelude::*;

use super::rule::Rule;

/// A node that asks for another to be tracked.
pub trait Tracker {
    /// Its target, while it is in the tree itself.
    fn target(&self) -> Option<Gd<Node>>;
    /// Whether it covers the target's children, and not the target.
    fn covers_children(&self) -> bool;
    /// Whether it covers the target and all under it.
    fn covers_everything(&self) -> bool;
    /// The nodes that it covers now, unless it covers everything.
    fn covered(&self) -> Vec<Gd<Node>>;
    /// Its rule for `nodes`, and the one that this replaces.
    fn issue_rule(&self, nodes: &[Gd<Node>]) -> (Rc<Rule>, Option<Rc<Rule>>);
    /// Follows a target that was rebuilt without it.
    fn follow_target(&self);
}
