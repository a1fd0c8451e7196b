//! The lit look in the editor, which must leave no trace in the saved scene.

use godot::classes::{AnimatedSprite2D, AnimationPlayer};
use godot::prelude::*;

use super::Look;
use crate::engine::{Held, cast};

/// Everything that [`super::show`] changes, in the order in which it is set back.
const CHANGED: [&str; 7] =
    ["animation", "frame", "frame_progress", "enabled", "visible", "emitting", "modulate"];

/// The values that a preview has replaced.
pub struct Preview(Vec<Original>);

/// One part, with its value of each of [`CHANGED`]. One that it lacks is null.
struct Original {
    part: Gd<Node>,
    values: [Variant; CHANGED.len()],
}

impl Preview {
    /// Lights `parts`. An `AnimationPlayer` is left out: what it changes could not be set back.
    pub fn start(mut parts: Vec<Gd<Node>>) -> Self {
        parts.retain(|part| cast::<AnimationPlayer>(part).is_none());
        // The first is the checkpoint itself, whose `enabled` is the designer's.
        let parts = parts.get(1..).unwrap_or_default();

        let mut originals = Vec::new();
        for part in parts {
            let values = CHANGED.map(|name| part.get(name));
            originals.push(Original { part: part.clone(), values });
        }
        super::show(parts, Look::Lit);
        Self(originals)
    }

    /// Sets the parts back.
    pub fn end(self) {
        for Original { part, values } in self.0 {
            let Some(mut part) = part.alive() else { continue };
            // It would play on, and leave the frame that it is given.
            if let Some(mut sprite) = cast::<AnimatedSprite2D>(&part) {
                sprite.pause();
            }
            part.remove_meta(super::OWN_COLOR);
            for (name, value) in CHANGED.into_iter().zip(values) {
                if part.get(name) != value {
                    part.set(name, &value);
                }
            }
        }
    }
}
