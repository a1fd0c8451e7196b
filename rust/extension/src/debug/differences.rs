//! What differs between two records of a level, as misses.

use std::collections::BTreeMap;
use std::rc::Rc;

use checkpoints_core::Value;
use godot::prelude::*;

use super::compared::Role;
use super::miss;
use super::record::Record;
use crate::engine::plain;

/// Numbers that are closer than this differ only by rounding.
const TOLERANCE: f64 = 0.01;

/// Says whether a node's property has a good reason to differ.
pub type IsExplained<'a> = &'a dyn Fn(&Record, &str) -> bool;

/// A miss for each node and value that differs, unless the difference `is_explained`.
pub fn find(
    expected: &[Record],
    actual: &[Record],
    is_explained: IsExplained,
) -> Array<VarDictionary> {
    let mut comparison = Comparison { is_explained, misses: Array::new() };
    comparison.compare_siblings(expected, actual);
    comparison.misses
}

struct Comparison<'a> {
    is_explained: IsExplained<'a>,
    misses: Array<VarDictionary>,
}

/// What a node is matched by among its siblings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    name: &'a str,
    /// How many siblings ahead of it have that name. Nodes that code has made share one.
    number: usize,
}

impl Comparison<'_> {
    fn compare_siblings(&mut self, expected: &[Record], actual: &[Record]) {
        // Most nodes have no children.
        if expected.is_empty() && actual.is_empty() {
            return;
        }
        let expected = by_key(expected);
        let actual = by_key(actual);

        for (key, lost) in &expected {
            if !actual.contains_key(key) && !may_come_and_go(lost) {
                self.add(lost, "exists", true, false);
            }
        }
        for (key, extra) in &actual {
            if !expected.contains_key(key) && !may_come_and_go(extra) {
                self.add(extra, "exists", false, true);
            }
        }

        for (key, before) in &expected {
            if let Some(now) = actual.get(key) {
                self.compare_node(before, now);
                self.compare_siblings(&before.children, &now.children);
            }
        }
    }

    fn compare_node(&mut self, before: &Record, now: &Record) {
        // Two records mostly share one list of properties, which saves a search for each name.
        let has_same_list = Rc::ptr_eq(&before.properties, &now.properties);
        for (index, (property, value)) in before.properties.iter().zip(&before.values).enumerate() {
            let found = if has_same_list {
                now.values.get(index).and_then(Option::as_ref)
            } else {
                now.value(&property.text)
            };
            if let (Some(value), Some(found)) = (value, found) {
                self.compare_value(now, &property.text, value, found);
            }
        }

        for (name, value) in &before.more {
            if let Some(found) = now.value(name) {
                self.compare_value(now, name, value, found);
            }
        }
    }

    fn compare_value(&mut self, node: &Record, property: &str, before: &Variant, now: &Variant) {
        if !are_alike(before, now) && !(self.is_explained)(node, property) {
            self.add(node, property, before.clone(), now.clone());
        }
    }

    fn add<T: ToGodot>(&mut self, node: &Record, property: &str, expected: T, actual: T) {
        self.misses.push(&miss::new(&NodePath::from(&node.path), property, expected, actual));
    }
}

/// Whether a node's presence is no part of the level's state. That is so for a camera, and for a
/// closed menu, a fade or a sound, of which no property is compared.
fn may_come_and_go(node: &Record) -> bool {
    node.properties.is_empty() || node.role == Role::Camera
}

fn by_key(siblings: &[Record]) -> BTreeMap<Key<'_>, &Record> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let mut keyed = BTreeMap::new();
    for node in siblings {
        let count = counts.entry(&node.name).or_default();
        keyed.insert(Key { name: &node.name, number: *count }, node);
        *count += 1;
    }
    keyed
}

/// Whether two values are equal but for rounding.
fn are_alike(before: &Variant, now: &Variant) -> bool {
    if before == now {
        return true;
    }
    match (plain::to_value(before), plain::to_value(now)) {
        (Ok(a), Ok(b)) if a == b => true,
        (Ok(Value::Float(a)), Ok(Value::Float(b))) => are_near(a.0, b.0),
        (Ok(Value::Reals(_, a)), Ok(Value::Reals(_, b))) => {
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| are_near(a.0.into(), b.0.into()))
        }
        _ => false,
    }
}

fn are_near(a: f64, b: f64) -> bool {
    (a - b).abs() < TOLERANCE
}
