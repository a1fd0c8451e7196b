//! Reading both worlds and their objects on each side of a step.

use std::collections::BTreeSet;

use checkpoints_core::Id;
use checkpoints_core::jobs::{
    Change, Depth, Holder, Part, Side, Slot, Spawned, StepChanges, ValueKind,
};
use checkpoints_core::world::{Moment, NodeState, ObjectState, ObjectTable};

use super::mirror::Mirror;
use crate::tracking::capture::capture_spawn;
use crate::tracking::worlds::TrackedWorlds;

/// What a step's changes are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They may be added to a checkpoint.
    Count,
    /// They are to be undone.
    SetBack,
}

/// Tells what a step has changed. It keeps what it has read, so that the next step allocates
/// little.
pub struct StepReader {
    mirrors: [Mirror; 2],
    /// The objects as they were before the step.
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
                    // A freed spawn would be forgotten by the sync below, and has to be made again.
                    world.registry.retain(index);
                }
            }

            world.sync();
            for index in mirror.compare_structure(&world.registry, &mut changes) {
                let Some(tracked) = world.registry.nodes.get(index) else { continue };
                let moment = tracked.plan.moment;
                let id = tracked.id.clone();
                let state = match purpose {
                    Purpose::Count => capture_spawn(&mut world.registry, index),
                    // It is only to be freed, for which its id is enough.
                    Purpose::SetBack => None,
                };
                let state = state.unwrap_or(NodeState { id, ..NodeState::default() });
                changes.spawned.push(Spawned { side, moment, state });
            }
        }

        self.compare_objects(worlds, purpose, permanent, &mut changes);
        changes
    }

    /// Adds the changes of objects' variables, and the records of the objects that all the changes
    /// hold.
    fn compare_objects(
        &self,
        worlds: &TrackedWorlds,
        purpose: Purpose,
        permanent: &[Id],
        changes: &mut StepChanges,
    ) {
        // An object that the step has taken out of its variable may have been changed too.
        let mut keys: Vec<Id> = self.objects.keys().cloned().collect();
        for spawn in &changes.spawned {
            spawn.state.collect_keys(&mut keys);
        }
        let after = self.read_objects(worlds, keys);

        let permanent: BTreeSet<_> = permanent.iter().collect();
        for (key, before) in self.objects.iter() {
            if let Some(now) = after.get(key)
                && now != before
                && !permanent.contains(key)
            {
                compare_variables(worlds, key, before, now, &mut changes.values);
            }
        }

        // Whichever side of the step is to be set, its objects may have to be made again.
        let mut held = Vec::new();
        match purpose {
            Purpose::Count => {
                for change in &changes.values {
                    change.new.collect_keys(&mut held);
                }
                for spawn in &changes.spawned {
                    spawn.state.collect_keys(&mut held);
                }
                changes.objects = after.reachable_from(held);
            }
            Purpose::SetBack => {
                for change in &changes.values {
                    change.old.collect_keys(&mut held);
                }
                for freed in &changes.freed {
                    freed.state.collect_keys(&mut held);
                }
                changes.objects = self.objects.reachable_from(held);
            }
        }
    }

    /// Reads the objects with these `keys`, those that the mirrors hold, and every resource file.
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

/// Adds a change for each variable in which two records of the object `key` differ.
fn compare_variables(
    worlds: &TrackedWorlds,
    key: &Id,
    before: &ObjectState,
    now: &ObjectState,
    changes: &mut Vec<Change>,
) {
    let start = worlds.start_objects.get(key);
    for (name, new) in &now.variables {
        let Some(old) = before.value(name) else { continue };
        if old == new {
            continue;
        }
        changes.push(Change {
            slot: Slot {
                holder: Holder::Object(key.clone()),
                part: Part::Property(name.clone()),
                moment: Moment::Checkpoint,
            },
            kind: ValueKind::Variable,
            old: old.clone(),
            new: new.clone(),
            start: start.and_then(|start| start.value(name)).cloned(),
        });
    }
}
