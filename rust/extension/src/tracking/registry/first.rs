//! What the game's files gave a tracked node, and what play has changed of that.

use std::rc::Rc;

use checkpoints_core::value::Changed;
use checkpoints_core::world::marks::VISIBLE;
use checkpoints_core::world::{Marks, NodeState, ObjectState};
use checkpoints_core::{Id, Value};

use super::node::TrackedNode;
use super::nodes::Registry;

/// The first values of one node.
pub enum First<'a> {
    /// A level's own node has them as the level starts.
    AtStart(&'a NodeState),
    /// A player or an autoload starts a level with what it has brought along.
    OfInstance(Rc<ObjectState>),
}

impl<'a> First<'a> {
    /// None for a node that code has made. What its maker has set cannot be told from what its
    /// files gave.
    #[inline]
    pub fn of(registry: &Registry, tracked: &'a TrackedNode) -> Option<Self> {
        if tracked.id.is_in_spawn() || tracked.recipe.is_from_save() {
            None
        } else if outlives_level(registry, tracked) {
            let instance = tracked.instance.as_ref()?.node.instance_id_unchecked();
            registry.objects.first.of(instance).map(Self::OfInstance)
        } else {
            tracked.start.as_ref().map(Self::AtStart)
        }
    }

    /// The first value of the property `name`, which is looked for at `hint` first.
    #[inline]
    pub fn value(&self, name: &Id, hint: usize) -> Option<&Value> {
        match self {
            Self::AtStart(start) => start.value(name, hint),
            Self::OfInstance(first) => first.value(name),
        }
    }
}

/// Notes the first values of a player or a global, which has just been read as `start`.
pub fn note(registry: &Registry, tracked: &TrackedNode, start: &NodeState) {
    if outlives_level(registry, tracked)
        && let Some(node) = tracked.node()
    {
        let values = start.properties().map(|(name, value)| (name.clone(), value.clone()));
        registry.objects.first.note(&node.upcast(), values.collect());
    }
}

/// What play has changed of a node that has just been read as `state`.
#[inline]
pub fn marks(registry: &Registry, tracked: &TrackedNode, state: &NodeState) -> Marks {
    let Some(first) = First::of(registry, tracked) else { return Marks::default() };

    let mut marks = Vec::new();
    for (index, (name, value)) in state.names.iter().zip(&state.values).enumerate() {
        let Some(value) = value else { continue };
        if let Some(changed) = registry.comparer().changed(name, first.value(name, index), value) {
            marks.push((name.clone(), changed));
        }
    }

    let visible_at_start = tracked.start.as_ref().and_then(|start| start.visible);
    if state.visible.is_some() && state.visible != visible_at_start {
        marks.push((VISIBLE.into(), Changed::Whole));
    }
    Marks::only(marks)
}

/// Whether the node is a global or a part of a player, whose values go on from level to level.
#[inline]
fn outlives_level(registry: &Registry, tracked: &TrackedNode) -> bool {
    !registry.paths.is_level || tracked.id.is_in_player()
}
