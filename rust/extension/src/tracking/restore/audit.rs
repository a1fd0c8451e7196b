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
    /// Those that the node has, and that no tracker asks for. Each is its node's path and its name.
    pub untracked: Vec<String>,
    /// Those that the node or the object has no more.
    pub missing: Vec<Unknown>,
    /// Those that the node has with another type.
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
        for state in &snapshot.nodes {
            if state.names.is_empty() {
                continue;
            }
            let Some(tracked) = registry.with_id(&state.id) else { continue };

            // Nodes are of one kind if the same names were saved for them and they share a plan.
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
                if !self.has_missing(&class, &variable) {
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
        for (name, _) in state.properties() {
            // Built-in state comes and goes with a node's class and resources, and no migration can
            // rename it.
            if name.starts_with('@') || tracked.plan.names.contains(name) {
                continue;
            }
            if Access::parse(name, node).exists_on(node) {
                self.untracked.push(format!("{}:{name}", name_of(node)));
            } else if !self.has_missing(&name_of(node), name) {
                self.missing.push(Unknown::of_node(registry, node, state, name));
            }
        }

        for (index, field) in tracked.plan.fields.iter().enumerate() {
            // The first is not set from the save. The second has no declared type, and a text's
            // depends on whether the game has translations.
            if field.moment == Moment::LevelStart || matches!(field.access, Access::Builtin(_)) {
                continue;
            }
            let Some(saved) = state.value(&field.name, index) else { continue };
            let Some(now) = field.access.get(node) else { continue };

            // A listed property is set as it was saved, even after an update of the game.
            let saved = if field.listed { saved.as_saved() } else { saved };
            if is_retyped(&plain::to_variant(saved), &now) {
                self.retyped.push(Unknown::of_node(registry, node, state, &field.name));
            }
        }
    }

    fn has_missing(&self, holder: &str, variable: &Id) -> bool {
        self.missing.iter().any(|known| known.holder == holder && known.variable == *variable)
    }
}

impl Unknown {
    fn of_node(registry: &Registry, node: &Gd<Node>, state: &NodeState, variable: &Id) -> Self {
        Self {
            holder: name_of(node),
            name_in_save: state.id.to_string(),
            is_in_level: registry.paths.is_level,
            variable: variable.clone(),
            others: 0,
        }
    }
}

/// Whether a variable that was set to `saved` holds `now` because its type refuses the value.
fn is_retyped(saved: &Variant, now: &Variant) -> bool {
    !saved.is_nil() && !now.is_nil() && type_family(saved) != type_family(now)
}

/// The type of `value`, with one standing for each pair that the engine converts by itself.
fn type_family(value: &Variant) -> VariantType {
    match value.get_type() {
        VariantType::FLOAT => VariantType::INT,
        VariantType::STRING_NAME => VariantType::STRING,
        other => other,
    }
}
