//! One world's values as they were last read, to tell what a step has changed.

use std::rc::Rc;

use checkpoints_core::jobs::{
    Change, Depth, Freed, Holder, Part, Side, Slot, StepChanges, ValueKind,
};
use checkpoints_core::value::Object as Described;
use checkpoints_core::world::{Moment, NodeId, NodeState, NodeStatus};
use checkpoints_core::{Id, Value};
use godot::prelude::*;

use crate::engine::direct::Direct;
use crate::engine::{same, tree};
use crate::tracking::capture::{call_save_hook, read_value};
use crate::tracking::registry::fields::Field;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::plan::Plan;
use crate::tracking::state::property::Access;

/// What was last read of one world's nodes.
pub struct Mirror {
    side: Side,
    /// The nodes that stand, by their indices in the registry.
    nodes: Vec<Option<Seen>>,
}

/// One node as it was last read.
struct Seen {
    node: Gd<Node>,
    plan: Rc<Plan>,
    state: NodeState,
    /// Its parent, if it has left the one that it came with.
    parent: Option<NodeId>,
    /// A job has changed it, and most likely will again.
    is_worked_on: bool,
}

/// Collects the changes of one node.
struct Differences<'a> {
    side: Side,
    tracked: &'a TrackedNode,
    /// None before a step, when what has changed is play's doing and not a job's.
    changes: Option<&'a mut Vec<Change>>,
}

impl Mirror {
    pub fn new(side: Side) -> Self {
        Self { side, nodes: Vec::new() }
    }

    /// Reads the world before a step.
    pub fn refresh(&mut self, registry: &Registry, depth: Depth) {
        self.nodes.resize_with(self.nodes.len().max(registry.nodes.capacity()), || None);

        for (index, entry) in self.nodes.iter_mut().enumerate() {
            if let Some(tracked) = registry.nodes.get(index)
                && let Some(instance) = &tracked.instance
                && tracked.is_standing(&registry.paths.root)
            {
                // Another node may have the index by now, or the same node may have another plan.
                entry.take_if(|seen| !seen.is_of(tracked));
                let seen = entry.get_or_insert_with(|| Seen::new(tracked, &instance.node));

                seen.parent = parent_if_moved(registry, tracked);
                seen.read(
                    registry,
                    depth,
                    &mut Differences { side: self.side, tracked, changes: None },
                );
            } else {
                *entry = None;
            }
        }
    }

    /// Adds what has been changed or freed since [`Mirror::refresh`], and returns the indices of
    /// the freed nodes. The registry must not have caught up with the tree yet, or it would have
    /// forgotten some.
    pub fn compare(
        &mut self,
        registry: &Registry,
        depth: Depth,
        changes: &mut StepChanges,
    ) -> Vec<usize> {
        let freed = self.find_freed(registry);
        for &index in &freed {
            // Its entry is taken out, so that the loop below does not read it.
            if let Some(entry) = self.nodes.get_mut(index)
                && let Some(seen) = entry.take()
                && let Some(tracked) = registry.nodes.get(index)
            {
                changes.freed.push(seen.into_freed(self.side, tracked));
            }
        }

        for (index, entry) in self.nodes.iter_mut().enumerate() {
            let Some(seen) = entry else { continue };
            let Some(tracked) = registry.nodes.get(index) else { continue };

            let before = changes.values.len();
            let mut differences =
                Differences { side: self.side, tracked, changes: Some(&mut changes.values) };
            seen.read(registry, depth, &mut differences);
            seen.is_worked_on |= changes.values.len() > before;
        }
        freed
    }

    /// Adds the changes of parent, once the registry has caught up. Returns the indices of the new
    /// spawns.
    pub fn compare_structure(&self, registry: &Registry, changes: &mut StepChanges) -> Vec<usize> {
        let mut spawns = Vec::new();
        for (index, tracked) in &registry.nodes {
            if !is_removable(tracked) {
                continue;
            }
            if let Some(Some(seen)) = self.nodes.get(index)
                && seen.is_of(tracked)
            {
                changes.values.extend(self.change_of_parent(registry, seen, tracked));
            } else if tracked.id.is_in_spawn()
                && tracked.node().is_some_and(|node| !tree::is_gone(&node))
            {
                spawns.push(index);
            }
        }
        spawns
    }

    /// Adds the keys of the objects that the nodes' variables hold.
    pub fn collect_keys(&self, keys: &mut Vec<Id>) {
        for seen in self.nodes.iter().flatten() {
            seen.state.collect_keys(keys);
        }
    }

    /// The indices of the nodes that the step has freed, queued for deletion or taken out of the
    /// tree.
    fn find_freed(&self, registry: &Registry) -> Vec<usize> {
        let has_removals = registry.watcher.has_any();
        let mut freed = Vec::new();
        for (index, entry) in self.nodes.iter().enumerate() {
            let Some(Seen { node, .. }) = entry else { continue };
            if !Direct(node).is_staying() {
                freed.push(index);
                // `queue_free()` marks only the node itself, and its children go with it.
                for member in tree::family(node) {
                    freed.extend(registry.watcher.index_of(member.instance_id()));
                }
            } else if has_removals && !Direct(node).is_inside_tree() {
                freed.push(index);
            }
        }

        freed.sort_unstable();
        freed.dedup();
        freed.retain(|&index| registry.nodes.get(index).is_some_and(is_removable));
        freed
    }

    /// The change, if the node has another parent than when it was `seen`.
    fn change_of_parent(
        &self,
        registry: &Registry,
        seen: &Seen,
        tracked: &TrackedNode,
    ) -> Option<Change> {
        let new = parent_if_moved(registry, tracked)?;
        let old = seen.parent.as_ref().unwrap_or(tracked.home());
        if *old == new {
            return None;
        }
        Some(Change {
            slot: slot_of(self.side, tracked, Part::Parent, tracked.plan.moment),
            kind: ValueKind::Variable,
            old: Described::Node(old.clone()).into(),
            new: Described::Node(new).into(),
            start: Some(Described::Node(tracked.home().clone()).into()),
        })
    }
}

impl Seen {
    fn new(tracked: &TrackedNode, node: &Gd<Node>) -> Self {
        let plan = tracked.plan.clone();
        let values = plan.fields.iter().map(|_| None).collect();
        let state = NodeState {
            id: tracked.id.clone(),
            names: plan.names.clone(),
            values,
            ..NodeState::default()
        };
        Self { node: node.clone(), plan, state, parent: None, is_worked_on: false }
    }

    /// Whether it was read from the node and with the plan that `tracked` has now.
    fn is_of(&self, tracked: &TrackedNode) -> bool {
        let Some(instance) = &tracked.instance else { return false };
        same(&instance.node, &self.node) && Rc::ptr_eq(&self.plan, &tracked.plan)
    }

    /// Reads the node again, as deep as `depth`, and hands what differs to `differences`.
    #[inline]
    fn read(&mut self, registry: &Registry, depth: Depth, differences: &mut Differences) {
        let depth = if self.is_worked_on { depth.max(Depth::Nodes) } else { depth };
        self.read_fields(registry, depth, differences);
        if depth >= Depth::Nodes && self.plan.moment != Moment::Never {
            self.read_placement_and_hook(depth, differences);
        }
    }

    #[inline]
    fn read_fields(&mut self, registry: &Registry, depth: Depth, differences: &mut Differences) {
        let tracked = differences.tracked;
        for (field, known) in self.plan.fields.iter().zip(&mut self.state.values) {
            // What is never set back needs no job to count it.
            if depth < depth_of(field) || field.moment == Moment::Never {
                continue;
            }
            let now = read_value(registry, tracked, field, registry.reader()).and_then(Result::ok);
            if now != *known {
                let old = std::mem::replace(known, now.clone());
                let part = Part::Property(field.name.clone());
                differences.add(part, field.moment, kind_of(&self.plan, field), old, now);
            }
        }
    }

    #[inline]
    fn read_placement_and_hook(&mut self, depth: Depth, differences: &mut Differences) {
        let mut now = NodeState::default();
        if differences.tracked.has_placement() {
            let placement = differences.tracked.placement();
            now.pose = placement.pose;
            now.visible = placement.visible;
            if placement.motion.is_some() {
                now.extra.get_or_insert_default().motion = placement.motion;
            }
        }

        if self.plan.hooks && depth == Depth::Everything {
            now.extra.get_or_insert_default().custom =
                call_save_hook(&self.node, &self.plan.warnings);
        } else if now.pose == self.state.pose
            && now.visible == self.state.visible
            && now.motion() == self.state.motion()
        {
            // Most nodes stand still, and are spared being turned into values below.
            return;
        }

        for part in [Part::Pose, Part::Visible, Part::Motion, Part::Hook] {
            let Some(new) = part.read(&now) else { continue };
            let old = part.read(&self.state);
            if old.as_ref() != Some(&new) {
                part.write(&mut self.state, new.clone());
                let kind =
                    if part == Part::Hook { ValueKind::Variable } else { ValueKind::BuiltIn };
                differences.add(part, self.plan.moment, kind, old, Some(new));
            }
        }
    }

    /// The node as it stood before the step that freed it.
    fn into_freed(mut self, side: Side, tracked: &TrackedNode) -> Freed {
        let mut variables = Vec::new();
        let mut differences = Differences { side, tracked, changes: Some(&mut variables) };
        for (field, value) in self.plan.fields.iter().zip(&self.state.values) {
            let kind = kind_of(&self.plan, field);
            if matches!(kind, ValueKind::Variable | ValueKind::Enum) {
                // The node cannot be read any more, so its last value stands for both sides.
                differences.add(
                    Part::Property(field.name.clone()),
                    field.moment,
                    kind,
                    value.clone(),
                    value.clone(),
                );
            }
        }

        if self.parent.is_some() {
            self.state.extra.get_or_insert_default().parent = self.parent;
        }
        Freed { side, moment: self.plan.moment, state: self.state, variables }
    }
}

impl Differences<'_> {
    /// A value that could not be read on one side, such as a tween in a variable, is left out.
    fn add(
        &mut self,
        part: Part,
        moment: Moment,
        kind: ValueKind,
        old: Option<Value>,
        new: Option<Value>,
    ) {
        if let (Some(changes), Some(old), Some(new)) = (&mut self.changes, old, new) {
            let start = self.tracked.start.as_ref().and_then(|start| part.read(start));
            changes.push(Change {
                slot: slot_of(self.side, self.tracked, part, moment),
                kind,
                old,
                new,
                start,
            });
        }
    }
}

fn slot_of(side: Side, tracked: &TrackedNode, part: Part, moment: Moment) -> Slot {
    Slot { holder: Holder::Node(side, tracked.id.clone()), part, moment }
}

/// Whether a restore may free, make or move the node.
fn is_removable(tracked: &TrackedNode) -> bool {
    tracked.origin.is_replaceable() && tracked.plan.moment != Moment::Never
}

/// The id of the node's parent, if it has ever left the one that it came with.
#[inline]
fn parent_if_moved(registry: &Registry, tracked: &TrackedNode) -> Option<NodeId> {
    if tracked.status != NodeStatus::Moved {
        return None;
    }
    Some(registry.id_of(&tracked.node()?.get_parent()?))
}

/// The least depth at which a field is read.
#[inline]
fn depth_of(field: &Field) -> Depth {
    match &field.access {
        Access::Builtin(builtin) if builtin.is_large() => Depth::Everything,
        Access::Connections => Depth::Everything,
        _ if field.is_builtin => Depth::Nodes,
        _ => Depth::Variables,
    }
}

fn kind_of(plan: &Plan, field: &Field) -> ValueKind {
    if plan.detail.is_partial() {
        ValueKind::Shown
    } else if field.is_builtin {
        ValueKind::BuiltIn
    } else if field.is_enum {
        ValueKind::Enum
    } else {
        ValueKind::Variable
    }
}
