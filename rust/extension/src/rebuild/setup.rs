//! What a level does to a node in code once the node is ready: `$Enemy.target = $Player`.

use godot::classes::Tween;
use godot::prelude::*;

use super::SceneCache;
use super::connections::{self, Connection};
use super::stored::{Built, StoredValue};
use crate::engine::Held;
use crate::engine::direct::Direct;

/// The variables, groups and connections that a node had once its level had set it up.
pub struct Setup {
    variables: Box<[(StringName, StoredValue)]>,
    groups: Box<[StringName]>,
    /// Noted now as well as at the exit, by when a one-shot connection is gone.
    connections: Box<[Connection]>,
}

impl Setup {
    /// Reads the setup of `node`, or gives none if it has none. Reading every signal is slow, so
    /// only `signals` are read if they are given.
    pub fn of(
        cache: &SceneCache,
        node: &Gd<Node>,
        variables: &[StringName],
        signals: Option<&[StringName]>,
    ) -> Option<Self> {
        let groups = Direct(node).groups()?;
        let connections = match signals {
            None => connections::crossing(&cache.signals, node),
            Some(signals) => connections::leaving(node, signals),
        };

        let mut values = Vec::new();
        for name in variables {
            let Some(value) = Direct(node).get(name) else { continue };
            let stored = StoredValue::of(&value, node);
            // `_ready` finds the node's own children again.
            if !stored.points_inside() {
                values.push((name.clone(), stored));
            }
        }

        if values.is_empty() && groups.is_empty() && connections.is_empty() {
            return None;
        }
        Some(Self {
            variables: values.into(),
            groups: groups.into(),
            connections: connections.into(),
        })
    }

    /// Gives a rebuilt node this setup.
    pub fn apply(&self, built: &Built) {
        for (name, stored) in &self.variables {
            // Any setter may free the node.
            let Some(mut node) = built.root.alive() else { return };
            let value = stored.value(built);
            let current = node.get(name);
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

/// Whether `value`, which the original had, may replace the `current` one of the new node. What
/// `_ready` has just made for the new node is better than what it made for the old one.
fn may_replace(stored: &StoredValue, value: &Variant, current: &Variant) -> bool {
    match stored {
        StoredValue::Plain(_) => current.get_type() != VariantType::OBJECT,
        // It is null if that node is gone.
        StoredValue::Node(_) => !value.is_nil(),
        StoredValue::List(_) => !current.booleanize(),
        StoredValue::Shared(_) | StoredValue::Authored(_) => {
            if let Ok(resource) = value.try_to::<Gd<Resource>>()
                && !resource.get_path().is_empty()
            {
                // A resource with a path was loaded, and not made for the old node.
                return true;
            }
            !current.booleanize() && value.try_to::<Gd<Tween>>().is_err()
        }
    }
}
