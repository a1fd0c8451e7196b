//! Reading both worlds and their objects on each side of a step.

use std::collections::BTreeSet;

use checkpoints_core::Id;
use checkpoints_core::jobs::{
    Change, Depth, Holder, Part, Side, Slot, Spawned, StepChanges, ValueKind,
};
use checkpoints_core::world::{Moment, NodeState, ObjectTable};

use super::mirror::Mirror;
use crate::tracking::capture::capture_spawn;
use crate::tracking::worlds::TrackedWorlds;

/// What a step's changes are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They may be added to a checkpoint.
    Count,
    SetBack,
}

/// It keeps what it has read, so that the next step allocates little.
pub struct StepReader {
    mirrors: [Mirror; 2],
    objects: ObjectTable,
}

impl Default for StepReader {
    fn default() -> Self {
        Self { mirrors: Side::BOTH.map(Mirror::new), objects: ObjectTable::default() }
    }
}

impl StepReader {
    /// Reads the worlds before a step.
    pub fn begin(&mut self, worlds: &mut TrackedWorlds, depth: Depth) {
        worlds.sync();
        for (side, mirror) in Side::BOTH.into_iter().zip(&mut self.mirrors) {
            if let Some(world) = worlds.world(side) {
                mirror.refresh(&world.registry, depth);
            }
        }
        self.objects = self.read_objects(worlds, Vec::new());
    }

    /// What the step has changed. The objects with the keys `permanent` are never set back.
    pub fn finish(
        &mut self,
        worlds: &mut TrackedWorlds,
        depth: Depth,
        purpose: Purpose,
        permanent: &[Id],
    ) -> StepChanges {
        let mut changes = StepChanges::default();
        for (side, mirror) in Side::BOTH.into_iter().zip(&mut self.mirrors) {
            let Some(world) = worlds.world_mut(side) else { continue };
            for index in mirror.compare(&world.registry, depth, &mut changes) {
                if purpose == Purpose::SetBack {
                    world.registry.retain(index);
                }
            }
            world.sync();
            for index in mirror.compare_structure(&world.registry, &mut changes) {
                let Some(tracked) = world.registry.nodes.get(index) else { continue };
                let (moment, id) = (tracked.plan.moment, tracked.id.clone());
                let state = match purpose {
                    Purpose::Count => capture_spawn(&mut world.registry, index),
                    Purpose::SetBack => None,
                };
                let state = state.unwrap_or(NodeState { id, ..NodeState::default() });
                changes.spawned.push(Spawned { side, moment, state });
            }
        }
        self.compare_objects(worlds, purpose, permanent, &mut changes);
        changes
    }

    fn compare_objects(
        &self,
        worlds: &TrackedWorlds,
        purpose: Purpose,
        permanent: &[Id],
        changes: &mut StepChanges,
    ) {
        let mut keys: Vec<Id> = self.objects.keys().cloned().collect();
        for spawn in &changes.spawned {
            spawn.state.collect_keys(&mut keys);
        }
        let after = self.read_objects(worlds, keys);
        let permanent: BTreeSet<_> = permanent.iter().collect();
        for (key, before) in self.objects.iter() {
            let Some(now) = after.get(key).filter(|now| *now != before && !permanent.contains(key))
            else {
                continue;
            };
            for (name, new) in &now.variables {
                if let Some(old) = before.value(name).filter(|old| *old != new) {
                    let holder = Holder::Object(key.clone());
                    changes.values.push(Change {
                        slot: Slot {
                            holder,
                            part: Part::Property(name.clone()),
                            moment: Moment::Checkpoint,
                        },
                        kind: ValueKind::Variable,
                        old: old.clone(),
                        new: new.clone(),
                        start: worlds
                            .start_objects
                            .get(key)
                            .and_then(|start| start.value(name))
                            .cloned(),
                    });
                }
            }
        }

        let mut held = Vec::new();
        for change in &changes.values {
            let value = if purpose == Purpose::Count { &change.new } else { &change.old };
            value.collect_keys(&mut held);
        }
        changes.objects = match purpose {
            Purpose::Count => {
                changes.spawned.iter().for_each(|spawn| spawn.state.collect_keys(&mut held));
                after.reachable_from(held)
            }
            Purpose::SetBack => {
                changes.freed.iter().for_each(|node| node.state.collect_keys(&mut held));
                self.objects.reachable_from(held)
            }
        };
    }

    fn read_objects(&self, worlds: &TrackedWorlds, mut keys: Vec<Id>) -> ObjectTable {
        let registry = &worlds.level.registry;
        if registry.objects.keys.is_empty() {
            return ObjectTable::default();
        }
        for mirror in &self.mirrors {
            mirror.collect_keys(&mut keys);
        }
        keys.extend(registry.objects.keys.files());
        // A capture says what cannot be read.
        registry.reader().read_table(keys, &|_, _, _| {})
    }
}
