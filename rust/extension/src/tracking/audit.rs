//! What a loaded snapshot holds that the level could not take.

use std::sync::Arc;

use checkpoints_core::Snapshot;
use godot::prelude::*;

use super::World;
use super::property::Access;
use crate::engine::message::name_of;
use crate::engine::plain;

/// The properties in a loaded snapshot that were not set, each as its node's path and its name.
#[derive(Default)]
pub struct Audit {
    /// The node has it, and no tracker asks for it.
    pub untracked: Vec<String>,
    /// The node has it no more, or has it with another type.
    pub unknown: Vec<String>,
}

impl World {
    /// Adds to `audit` what a restore of `snapshot` leaves unset. One node stands for its kind.
    pub fn audit(&self, snapshot: &Snapshot, audit: &mut Audit) {
        let mut checked = None;
        for state in snapshot.nodes.iter().filter(|state| !state.names.is_empty()) {
            let Some(entry) = self.by_id.get(&state.id).map(|&slot| &self.entries[slot]) else {
                continue;
            };
            let kind = Some((Arc::as_ptr(&state.names), std::ptr::from_ref(&*entry.plan)));
            if std::mem::replace(&mut checked, kind) == kind {
                continue;
            }
            let Some(node) = entry.node() else { continue };
            for name in state.names.iter().filter(|name| !entry.plan.names.contains(name)) {
                let exists = Access::parse(name, &node).exists_on(&node);
                let list = if exists { &mut audit.untracked } else { &mut audit.unknown };
                list.push(format!("{}:{name}", name_of(&node)));
            }
            // Those that return to the checkpoint come first.
            let fields = entry.plan.fields.iter().take(entry.plan.checkpoint_names.len());
            for (index, field) in fields.enumerate() {
                let saved = state.value(&field.name, index).map(plain::to_variant);
                if saved.zip(field.access.get(&node)).is_some_and(|(it, now)| is_retyped(&it, &now))
                {
                    audit.unknown.push(format!("{}:{}", name_of(&node), field.name));
                }
            }
        }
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
