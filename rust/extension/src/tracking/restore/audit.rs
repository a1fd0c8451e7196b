//! What a loaded snapshot holds that the level could not take.

use std::ops::Range;

use checkpoints_core::Id;
use checkpoints_core::world::{Moment, NodeState, ObjectTable, Snapshot};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::message::name_of;
use crate::engine::plain;
use crate::tracking::objects::Objects;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::state::property::Access;

/// The properties in a loaded snapshot that were not set.
#[derive(Default)]
pub struct Audit {
    /// The node has it, and no tracker asks for it. Each is its node's path and its name.
    pub untracked: Vec<String>,
    /// The node or the object has it no more.
    pub missing: Vec<Unknown>,
    /// The node has it with another type.
    pub retyped: Vec<Unknown>,
}

/// A saved variable, of all nodes or objects of one kind.
pub struct Unknown {
    /// The path of the first of them, or their class.
    pub holder: String,
    /// What a migration calls that one.
    pub name_in_save: String,
    /// Whether a migration needs the level's scene to find it.
    pub is_in_level: bool,
    pub variable: Id,
    /// How many more have it.
    pub others: usize,
}

impl Audit {
    /// Adds what a restore of `snapshot` leaves unset. One node stands for its kind.
    pub fn add(&mut self, registry: &Registry, snapshot: &Snapshot) {
        // For each kind, where its variables stand in `missing`.
        let mut kinds = FxHashMap::<_, Range<usize>>::default();
        for state in snapshot.nodes.iter().filter(|state| !state.names.is_empty()) {
            let Some(tracked) = registry.with_id(&state.id) else { continue };
            let kind = (&state.names, std::ptr::from_ref(&*tracked.plan));
            if let Some(range) = kinds.get(&kind).cloned() {
                for unknown in self.missing.get_mut(range).unwrap_or_default() {
                    unknown.others += 1;
                }
            } else if let Some(node) = tracked.node() {
                let first = self.missing.len();
                self.add_node(registry, tracked, &node, state);
                kinds.insert(kind, first..self.missing.len());
            }
        }
    }

    /// Adds the variables of `table` that its objects do not have.
    pub fn add_objects(&mut self, objects: &Objects, table: &ObjectTable) {
        for (key, record) in table.iter() {
            let Some(known) = objects.keys.get(key) else { continue };
            for variable in objects.classes.missing_variables(&known.object, record) {
                let class = record.class.to_string();
                if !self.missing.iter().any(|it| it.holder == class && it.variable == variable) {
                    self.missing.push(Unknown {
                        name_in_save: class.clone(),
                        holder: class,
                        is_in_level: false,
                        variable,
                        others: 0,
                    });
                }
            }
        }
    }

    fn add_node(
        &mut self,
        registry: &Registry,
        tracked: &TrackedNode,
        node: &Gd<Node>,
        state: &NodeState,
    ) {
        let unknown = |variable: &Id| Unknown {
            holder: name_of(node),
            name_in_save: state.id.to_string(),
            is_in_level: registry.paths.is_level,
            variable: variable.clone(),
            others: 0,
        };
        // Built-in state comes and goes with a node's class and resources, and no migration can rename it.
        for (name, _) in state.properties().filter(|(name, _)| !name.starts_with('@')) {
            if tracked.plan.names.contains(name) {
                continue;
            }
            if Access::parse(name, node).exists_on(node) {
                self.untracked.push(format!("{}:{name}", name_of(node)));
            } else if !self.has_missing(name, node) {
                self.missing.push(unknown(name));
            }
        }

        for (index, field) in tracked.plan.fields.iter().enumerate() {
            // These have no declared type, and a text's depends on whether the game has translations.
            if field.moment == Moment::LevelStart || matches!(field.access, Access::Builtin(_)) {
                continue;
            }
            if let Some(saved) = state.value(&field.name, index)
                && let Some(now) = field.access.get(node)
                && is_retyped(
                    &plain::to_variant(if field.listed { saved.as_saved() } else { saved }),
                    &now,
                )
            {
                self.retyped.push(unknown(&field.name));
            }
        }
    }

    fn has_missing(&self, variable: &Id, node: &Gd<Node>) -> bool {
        self.missing.iter().any(|it| it.variable == *variable && it.holder == name_of(node))
    }
}

/// Whether a variable that was set to `saved` holds `now` because its type refuses the value.
fn is_retyped(saved: &Variant, now: &Variant) -> bool {
    let family = |value: &Variant| match value.get_type() {
        VariantType::FLOAT => VariantType::INT,
        VariantType::STRING_NAME => VariantType::STRING,
        other => other,
    };
    !saved.is_nil() && !now.is_nil() && family(saved) != family(now)
}
