//! One world's values as they were last read, to tell what a step has changed.

use std::rc::Rc;

use checkpoints_core::jobs::{
    Change, Depth, Freed, Holder, Part, Side, Slot, StepChanges, ValueKind,
};
use checkpoints_core::world::{Moment, NodeId, NodeState, NodeStatus, Origin};
use checkpoints_core::{Id, Value};
use godot::prelude::*;

use crate::engine::direct::Direct;
use crate::engine::tree;
use crate::tracking::capture::{call_save_hook, read_value};
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::plan::{Field, Plan};
use crate::tracking::state::property::Access;

/// The nodes that stand, by their indices in the registry.
pub struct Mirror {
    side: Side,
    nodes: Vec<Option<Seen>>,
}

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
            let tracked = registry.nodes.get(index);
            let instance = tracked.and_then(|tracked| tracked.instance.as_ref());
            let (Some(tracked), Some(instance)) = (tracked, instance) else {
                *entry = None;
                continue;
            };
            if !tracked.is_standing(&registry.paths.root) {
                *entry = None;
                continue;
            }
            entry.take_if(|seen| !seen.is_of(tracked));
            let seen = entry.get_or_insert_with(|| Seen::new(tracked, &instance.node));
            seen.parent = parent_if_moved(registry, tracked);
            seen.read(
                registry,
                depth,
                &mut Differences { side: self.side, tracked, changes: None },
            );
        }
    }

    /// Adds what has been changed or freed since [`Mirror::refresh`], and returns the indices of the freed
    /// nodes. The registry must not have caught up with the tree yet, or it would have forgotten some.
    pub fn compare(
        &mut self,
        registry: &Registry,
        depth: Depth,
        changes: &mut StepChanges,
    ) -> Vec<usize> {
        let has_removals = registry.watcher.has_any();
        let mut freed = Vec::new();
        for (index, entry) in self.nodes.iter().enumerate() {
            let Some(Seen { node, .. }) = entry else { continue };
            if !Direct(node).is_staying() {
                let family = tree::family(node);
                freed.push(index);
                freed.extend(
                    family.iter().filter_map(|part| registry.watcher.index_of(part.instance_id())),
                );
            } else if has_removals && !Direct(node).is_inside_tree() {
                freed.push(index);
            }
        }
        freed.sort_unstable();
        freed.dedup();
        freed.retain(|&index| registry.nodes.get(index).is_some_and(is_removable));
        for &index in &freed {
            if let (Some(seen), Some(tracked)) =
                (self.nodes.get_mut(index).and_then(Option::take), registry.nodes.get(index))
            {
                changes.freed.push(seen.into_freed(self.side, tracked));
            }
        }

        for (index, entry) in self.nodes.iter_mut().enumerate() {
            if let (Some(seen), Some(tracked)) = (entry, registry.nodes.get(index)) {
                let before = changes.values.len();
                let mut differences =
                    Differences { side: self.side, tracked, changes: Some(&mut changes.values) };
                seen.read(registry, depth, &mut differences);
                seen.is_worked_on |= changes.values.len() > before;
            }
        }
        freed
    }

    /// Adds the changes of parent, once the registry has caught up. Returns the indices of the new spawns.
    pub fn compare_structure(&self, registry: &Registry, changes: &mut StepChanges) -> Vec<usize> {
        let mut spawns = Vec::new();
        for (index, tracked) in &registry.nodes {
            match self.nodes.get(index).and_then(Option::as_ref).filter(|seen| seen.is_of(tracked))
            {
                Some(seen) if tracked.origin.is_replaceable() => {
                    let Some(new) = parent_if_moved(registry, tracked) else { continue };
                    let as_value =
                        |id: &NodeId| checkpoints_core::value::Object::Node(id.clone()).into();
                    let old = as_value(seen.parent.as_ref().unwrap_or(tracked.home()));
                    if old != as_value(&new) && tracked.plan.moment != Moment::Never {
                        changes.values.push(Change {
                            slot: slot_of(self.side, tracked, Part::Parent, tracked.plan.moment),
                            kind: ValueKind::Variable,
                            old,
                            new: as_value(&new),
                            start: Some(as_value(tracked.home())),
                        });
                    }
                }
                None if tracked.id.is_in_spawn()
                    && is_removable(tracked)
                    && tracked.node().is_some_and(|node| !tree::is_gone(&node)) =>
                {
                    spawns.push(index);
                }
                _ => {}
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

    fn is_of(&self, tracked: &TrackedNode) -> bool {
        let instance =
            tracked.instance.as_ref().map(|instance| instance.node.instance_id_unchecked());
        instance == Some(self.node.instance_id_unchecked()) && Rc::ptr_eq(&self.plan, &tracked.plan)
    }

    #[inline]
    fn read(&mut self, registry: &Registry, depth: Depth, differences: &mut Differences) {
        let tracked = differences.tracked;
        let depth = if self.is_worked_on { depth.max(Depth::Nodes) } else { depth };
        for (field, known) in self.plan.fields.iter().zip(&mut self.state.values) {
            if depth < depth_of(field) || field.moment == Moment::Never {
                continue;
            }
            let now = read_value(registry, tracked, field, registry.reader()).and_then(Result::ok);
            if now != *known {
                let old = std::mem::replace(known, now.clone());
                differences.add(
                    Part::Property(field.name.clone()),
                    field.moment,
                    kind_of(&self.plan, field),
                    old,
                    now,
                );
            }
        }
        if depth < Depth::Nodes || self.plan.moment == Moment::Never {
            return;
        }

        let mut now = NodeState::default();
        if tracked.origin != Origin::Player && !self.plan.detail.is_partial() {
            let placement = tracked.placement();
            (now.pose, now.visible) = (placement.pose, placement.visible);
            if placement.motion.is_some() {
                now.extra.get_or_insert_default().motion = placement.motion;
            }
        }
        let has_hook = self.plan.hooks && depth == Depth::Everything;
        if has_hook {
            now.extra.get_or_insert_default().custom =
                call_save_hook(&self.node, &self.plan.warnings);
        }
        if !has_hook
            && (now.pose, now.visible, now.motion())
                == (self.state.pose, self.state.visible, self.state.motion())
        {
            return;
        }
        for part in [Part::Pose, Part::Visible, Part::Motion, Part::Hook] {
            let (old, new) = (part.read(&self.state), part.read(&now));
            if let Some(value) = new.clone().filter(|_| new != old) {
                part.write(&mut self.state, value);
                let kind =
                    if part == Part::Hook { ValueKind::Variable } else { ValueKind::BuiltIn };
                differences.add(part, self.plan.moment, kind, old, new);
            }
        }
    }

    fn into_freed(mut self, side: Side, tracked: &TrackedNode) -> Freed {
        let mut variables = Vec::new();
        let mut differences = Differences { side, tracked, changes: Some(&mut variables) };
        for (field, value) in self.plan.fields.iter().zip(&self.state.values) {
            let kind = kind_of(&self.plan, field);
            if matches!(kind, ValueKind::Variable | ValueKind::Enum) {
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

fn is_removable(tracked: &TrackedNode) -> bool {
    tracked.origin.is_replaceable() && tracked.plan.moment != Moment::Never
}

#[inline]
fn parent_if_moved(registry: &Registry, tracked: &TrackedNode) -> Option<NodeId> {
    if tracked.status != NodeStatus::Moved {
        return None;
    }
    Some(registry.id_of(&tracked.node()?.get_parent()?))
}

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
