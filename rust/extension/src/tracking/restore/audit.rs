//! What a loaded snapshot holds that the level could not take.

use std::sync::Arc;

use checkpoints_core::world::{Moment, Snapshot};
use godot::prelude::*;

use crate::engine::message::name_of;
use crate::engine::plain;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::state::property::Access;

/// The properties in a loaded snapshot that were not set, each as its node's path and its name.
#[derive(Default)]
pub struct Audit {
    /// The node has it, and no tracker asks for it.
    pub untracked: Vec<String>,
    /// The node has it no more, or has it with another type.
    pub unknown: Vec<String>,
}

impl Audit {
    /// Adds what a restore of `snapshot` leaves unset. One node stands for its kind.
    pub fn add(&mut self, registry: &Registry, snapshot: &Snapshot) {
        let mut checked = None;
        for state in snapshot.nodes.iter().filter(|state| !state.names.is_empty()) {
            let Some(tracked) = registry.with_id(&state.id) else {
                continue;
            };
            let kind = Some((Arc::as_ptr(&state.names), std::ptr::from_ref(&*tracked.plan)));
            if std::mem::replace(&mut checked, kind) == kind {
                continue;
            }
            let Some(node) = tracked.node() else { continue };
            for name in state.names.iter().filter(|name| !tracked.plan.names.contains(name)) {
                let exists = Access::parse(name, &node).exists_on(&node);
                let list = if exists { &mut self.untracked } else { &mut self.unknown };
                list.push(format!("{}:{name}", name_of(&node)));
            }
            let fields =
                tracked.plan.fields.iter().filter(|field| field.moment != Moment::LevelStart);
            for (index, field) in fields.enumerate() {
                // These have no declared type, and a text's depends on whether the game has translations.
                if matches!(field.access, Access::Builtin(_)) {
                    continue;
                }
                let saved = state.value(&field.name, index).map(plain::to_variant);
                if saved
                    .zip(field.access.get(&node))
                    .is_some_and(|(saved, now)| is_retyped(&saved, &now))
                {
                    self.unknown.push(format!("{}:{}", name_of(&node), field.name));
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
