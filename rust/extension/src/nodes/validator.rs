//! Checking the values that a game sets.

use std::fmt::Display;

use godot::prelude::*;

use crate::session::warn_once;

/// Messages about bad values. A scene sets properties before it names the node, so a message waits
/// until the node is in the tree.
#[derive(Default)]
pub struct Validator(Vec<String>);

impl Validator {
    /// `value`, if it is a finite number that is not negative. A negative one gives 0, and any other `fallback`.
    pub fn measure(&mut self, node: &Gd<Node>, name: &str, value: f64, fallback: f64) -> f64 {
        if value.is_finite() && value >= 0.0 {
            return value;
        }
        self.refuse(node, name, value, "a number of 0 or more");
        if value < 0.0 { 0.0 } else { fallback }
    }

    /// `value`, if it is a finite number; otherwise `fallback`.
    pub fn finite(&mut self, node: &Gd<Node>, name: &str, value: f64, fallback: f64) -> f64 {
        if value.is_finite() {
            return value;
        }
        self.refuse(node, name, value, "a finite number");
        fallback
    }

    /// `value`, if it is not negative; otherwise 0.
    pub fn count(&mut self, node: &Gd<Node>, name: &str, value: i64) -> i64 {
        if value >= 0 {
            return value;
        }
        self.refuse(node, name, value, "0 or more");
        0
    }

    /// `value`, if it is one of the constants from 0 to `last`.
    pub fn choice(&mut self, node: &Gd<Node>, name: &str, value: i64, last: i64) -> Option<i64> {
        if (0..=last).contains(&value) {
            return Some(value);
        }
        self.refuse(node, name, value, "one of its constants");
        None
    }

    /// Warns that the property `name` cannot be `value`, and says what is `wanted`.
    pub fn refuse(&mut self, node: &Gd<Node>, name: &str, value: impl Display, wanted: &str) {
        self.0.push(format!("{name} cannot be {value}. Set it to {wanted}."));
        self.print_waiting(node);
    }

    /// Prints what has waited, if `node` is in the tree.
    pub fn print_waiting(&mut self, node: &Gd<Node>) {
        if node.is_inside_tree() {
            for text in self.0.drain(..) {
                warn_once(node, text);
            }
        }
    }
}
