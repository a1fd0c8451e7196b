//! What a capture holds that no save can.

use checkpoints_core::Value;
use checkpoints_core::value::Object;
use checkpoints_core::world::{Layers, ObjectTable};

use super::objects::Objects;
use super::registry::nodes::Registry;

const ADVICE: &str = "holds something that was made in play and that no save can hold, such as a Callable or a resource with no file. Saves leave that item out.";

/// Names each variable of these nodes of which a save will leave something out.
pub fn warn_of_nodes(registry: &Registry, layers: &Layers) {
    for snapshot in [&layers.checkpoint, &layers.until_rest].into_iter().flatten() {
        for state in &snapshot.nodes {
            for (name, value) in state.properties() {
                if holds_unsavable(value, &registry.objects)
                    && let Some(node) = registry.find(&state.id)
                {
                    registry.discovery.warnings.once(&node, format_args!("\"{name}\" {ADVICE}"));
                }
            }
        }
    }
}

/// Names each variable of these objects of which a save will leave something out.
pub fn warn_of_objects(registry: &Registry, table: &ObjectTable) {
    for (_, state) in table.iter() {
        for (name, value) in &state.variables {
            if holds_unsavable(value, &registry.objects) {
                let text = format!("\"{}.{name}\" {ADVICE}", state.class);
                registry.discovery.warnings.once(&registry.paths.root, text);
            }
        }
    }
}

/// Whether `value` holds something that play has made, and that only memory can hold.
#[inline]
fn holds_unsavable(value: &Value, objects: &Objects) -> bool {
    let mut found = false;
    value.for_each_object(&mut |object| {
        if let Object::InMemory(handle) = object {
            found |= objects.in_memory.is_made_in_play(handle);
        }
    });
    found
}
