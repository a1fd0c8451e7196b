//! Counts that `body_entered` and `body_exited` keep.
//!
//! A restore sets such a count back and moves the bodies. The area then signals those moves, and the
//! count drifts to 2 or -1. That shows only a few ticks later, so it is looked for then.

use godot::classes::Area2D;
use godot::prelude::*;

use crate::engine::script::script_variables;
use crate::engine::{Held, cast, field, tree};

/// An area's signals for entering and for leaving.
const SIGNALS: [[&str; 2]; 2] = [["body_entered", "body_exited"], ["area_entered", "area_exited"]];

/// The variables that may count an area's overlaps, as they were at one moment.
#[derive(Default)]
pub struct OverlapCounts(Vec<Counter>);

/// An `int` variable of a node that hears both the entries and the exits of an area.
struct Counter {
    area: NodePath,
    overlaps: usize,
    /// The node that has the variable.
    holder: NodePath,
    variable: StringName,
    value: i64,
}

/// A count that is not what it was, though its area overlaps as much as it did.
pub struct Drift {
    pub holder: NodePath,
    pub variable: StringName,
    pub expected: i64,
    pub actual: i64,
}

impl OverlapCounts {
    pub fn read(root: &Gd<Node>) -> Self {
        let mut counters = Vec::new();
        for area in tree::find_all::<Area2D>(root) {
            for [entered, exited] in SIGNALS {
                for holder in listeners_of_both(&area, entered, exited) {
                    add_counters(root, &area, &holder, &mut counters);
                }
            }
        }
        Self(counters)
    }

    /// The counts that differ now.
    pub fn drifts(&self, root: &Gd<Node>) -> Vec<Drift> {
        self.0.iter().filter_map(|counter| counter.drift(root)).collect()
    }
}

impl Counter {
    fn drift(&self, root: &Gd<Node>) -> Option<Drift> {
        // With more or fewer overlaps, the count is right to differ.
        let area = cast::<Area2D>(&root.get_node_or_null(&self.area)?)?;
        if overlaps(&area) != self.overlaps {
            return None;
        }

        let holder = root.get_node_or_null(&self.holder)?;
        let actual = holder.get(&self.variable).try_to::<i64>().ok()?;
        if actual == self.value {
            return None;
        }
        Some(Drift {
            holder: self.holder.clone(),
            variable: self.variable.clone(),
            expected: self.value,
            actual,
        })
    }
}

/// Adds a counter for each `int` variable of `holder`.
fn add_counters(
    root: &Gd<Node>,
    area: &Gd<Area2D>,
    holder: &Gd<Node>,
    counters: &mut Vec<Counter>,
) {
    for variable in script_variables(holder) {
        // The getter of an earlier variable may have freed it.
        let Some(holder) = holder.alive() else { return };
        let Ok(value) = holder.get(&variable).try_to::<i64>() else { continue };
        counters.push(Counter {
            area: root.get_path_to(area),
            overlaps: overlaps(area),
            holder: root.get_path_to(&holder),
            variable,
            value,
        });
    }
}

fn listeners_of_both(area: &Gd<Area2D>, entered: &str, exited: &str) -> Vec<Gd<Node>> {
    // Few areas have a handler for exits, so those are asked for first.
    let of_exits = listeners(area, exited);
    if of_exits.is_empty() {
        return Vec::new();
    }
    let mut of_both = listeners(area, entered);
    of_both.retain(|node| of_exits.contains(node));
    of_both
}

/// The game's nodes that are connected to a signal of `area`.
fn listeners(area: &Gd<Area2D>, signal: &str) -> Vec<Gd<Node>> {
    let mut nodes = Vec::new();
    for info in area.get_signal_connection_list(signal).iter_shared() {
        if let Some(callable) = field::<Callable>(&info, "callable")
            && !callable.is_rust_callable()
            && let Some(Ok(node)) = callable.object().map(Gd::try_cast::<Node>)
            && node.is_inside_tree()
        {
            nodes.push(node);
        }
    }
    nodes
}

fn overlaps(area: &Gd<Area2D>) -> usize {
    // To ask an area that is not monitoring is an engine error.
    if !area.is_monitoring() {
        return 0;
    }
    area.get_overlapping_bodies().len() + area.get_overlapping_areas().len()
}
