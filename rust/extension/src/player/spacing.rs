//! Two solid players put on one spot would fling each other away. They pass through each other
//! until they have walked apart.

use godot::classes::{PhysicsBody2D, PhysicsServer2D};
use godot::prelude::*;

use super::sensor;
use crate::engine::{Held, cast, same};

/// The players that this one passes through for now.
#[derive(Default)]
pub struct Spacing(Vec<(Gd<PhysicsBody2D>, Rid)>);

impl Spacing {
    pub fn excuse(&mut self, node: &Gd<Node2D>, others: &[Gd<Node2D>]) {
        let Some(mut body) = cast::<PhysicsBody2D>(node) else { return };
        for mut other in others.iter().filter_map(cast::<PhysicsBody2D>) {
            if !body.get_collision_exceptions().iter_shared().any(|it| same(&it, &other)) {
                body.add_collision_exception_with(&other);
                other.add_collision_exception_with(&body);
                self.0.push((other.clone(), other.get_rid()));
            }
        }
    }

    pub fn release(&mut self, node: &Gd<Node2D>) {
        let Some(mut body) = cast::<PhysicsBody2D>(node).filter(|_| !self.0.is_empty()) else {
            return;
        };
        self.0.retain(|(other, rid)| {
            let Some(mut other) = other.in_tree() else {
                PhysicsServer2D::singleton().body_remove_collision_exception(body.get_rid(), *rid);
                return false;
            };
            let theirs = sensor::shapes(&other.clone().upcast());
            let together = sensor::shapes(&body.clone().upcast()).into_iter().any(|(mine, at)| {
                theirs.iter().any(|(shape, place)| mine.clone().collide(at, shape, *place))
            });
            if !together {
                body.remove_collision_exception_with(&other);
                other.remove_collision_exception_with(&body);
            }
            together
        });
    }
}
