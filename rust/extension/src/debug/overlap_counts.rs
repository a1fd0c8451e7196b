//! Counts that `body_entered` and `body_exited` keep.
//!
//! A restore sets such a count back and moves the bodies. The area then signals those moves, and the
//! count drifts to 2 or -1. That shows only a few ticks later, so it is looked for then.

use godot::classes::Area2D;
use godot::prelude::*;

use crate::engine::script::script_variables;
use crate::engine::{Held, cast, field, tree};

const SIGNALS: [[&str; 2]; 2] = [["body_entered", "body_exited"], ["area_entered", "area_exited"]];

/// The areas that a game follows both ways, as they were at one moment.
#[derive(Default)]
pub struct OverlapCounts(Vec<Counter>);

struct Counter {
    area: NodePath,
    overlaps: usize,
    /// The node that hears the signals, its variable, and its value.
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
                let leavers = listeners(&area, exited);
                if leavers.is_empty() {
                    continue;
                }
                for holder in listeners(&area, entered).iter().filter(|node| leavers.contains(node))
                {
                    for variable in script_variables(holder) {
                        if let Some(Ok(value)) =
                            holder.alive().map(|holder| holder.get(&variable).try_to())
                        {
                            counters.push(Counter {
                                area: root.get_path_to(&area),
                                overlaps: overlaps(&area),
                                holder: root.get_path_to(holder),
                                variable,
                                value,
                            });
                        }
                    }
                }
            }
        }
        Self(counters)
    }

    /// The counts that differ now.
    pub fn drifts(&self, root: &Gd<Node>) -> Vec<Drift> {
        let mut drifts = Vec::new();
        for counter in &self.0 {
            if let Some(area) = root.get_node_or_null(&counter.area).and_then(|node| cast(&node))
                && overlaps(&area) == counter.overlaps
                && let Some(holder) = root.get_node_or_null(&counter.holder)
                && let Ok(actual) = holder.get(&counter.variable).try_to::<i64>()
                && actual != counter.value
            {
                let Counter { holder, variable, value, .. } = counter;
                drifts.push(Drift {
                    holder: holder.clone(),
                    variable: variable.clone(),
                    expected: *value,
                    actual,
                });
            }
        }
        drifts
    }
}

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
    if !area.is_monitoring() {
        return 0;
    }
    area.get_overlapping_bodies().len() + area.get_overlapping_areas().len()
}
