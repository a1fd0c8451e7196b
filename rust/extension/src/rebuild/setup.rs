//! What a level does to a node in code once the node is ready: `$Enemy.target = $Player`.

use godot::classes::Tween;
use godot::prelude::*;

use super::SceneCache;
use super::connections::{self, Connection};
use super::stored::{Built, StoredValue};
use crate::engine::Held;
use crate::engine::direct::Direct;

pub struct Setup {
    variables: Box<[(StringName, StoredValue)]>,
    groups: Box<[StringName]>,
    /// Noted now as well as at the exit, by when a one-shot connection is gone.
    connections: Box<[Connection]>,
}

impl Setup {
    /// Reading every signal is slow, so only `signals` are read if they are given.
    pub fn of(
        cache: &SceneCache,
        node: &Gd<Node>,
        variables: &[StringName],
        signals: Option<&[StringName]>,
    ) -> Option<Self> {
        let variable = |name: &StringName| {
            let stored = StoredValue::of(&Direct(node).get(name)?, node);
            // `_ready` finds the node's own children again.
            (!stored.points_inside()).then(|| (name.clone(), stored))
        };
        let setup = Self {
            groups: Direct(node).groups()?.into(),
            connections: match signals {
                None => connections::crossing(&cache.signals, node).into(),
                Some(signals) => connections::leaving(node, signals).into(),
            },
            variables: variables.iter().filter_map(variable).collect(),
        };
        let empty =
            setup.variables.is_empty() && setup.groups.is_empty() && setup.connections.is_empty();
        (!empty).then_some(setup)
    }

    pub fn apply(&self, built: &Built) {
        for (name, stored) in &self.variables {
            let Some(mut node) = built.root.alive() else { return };
            let (value, current) = (stored.value(built), node.get(name));
            if may_replace(stored, &value, &current) && current != value {
                node.set(name, &value);
            }
        }
        let Some(mut node) = built.root.alive() else { return };
        for group in &self.groups {
            node.add_to_group(group);
        }
        for connection in &self.connections {
            connection.connect(built);
        }
    }
}

/// What `_ready` has just made for the new node is better than what it made for the old one.
fn may_replace(stored: &StoredValue, value: &Variant, current: &Variant) -> bool {
    match stored {
        StoredValue::Plain(_) => current.get_type() != VariantType::OBJECT,
        StoredValue::Node(_) => !value.is_nil(),
        StoredValue::List(_) => !current.booleanize(),
        StoredValue::Shared(_) | StoredValue::Authored(_) => {
            let file = value
                .try_to::<Gd<Resource>>()
                .is_ok_and(|resource| !resource.get_path().is_empty());
            file || (!current.booleanize() && value.try_to::<Gd<Tween>>().is_err())
        }
    }
}
