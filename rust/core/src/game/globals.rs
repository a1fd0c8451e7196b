//! The tracked values outside any level, such as a score in an autoload, and the game's objects.
//!
//! They outlive levels, so nothing resets them by itself. Each is set from the save the first time
//! that a level lists it, and again after the slot has changed.

use std::collections::{HashMap, HashSet};

use super::level_start::LevelStart;
use crate::world::{NodeId, NodeState, ObjectState, ObjectTable, Snapshot, WantedObjects};
use crate::{Id, Value};

/// What to set on the globals.
#[derive(Clone, Debug, Default)]
pub struct GlobalChanges {
    /// The properties to set. It has no objects of its own.
    pub values: Snapshot,
    /// The objects to set, and those that `values` may need.
    pub objects: WantedObjects,
}

impl GlobalChanges {
    /// Sets all that `snapshot` has.
    pub fn to(mut snapshot: Snapshot) -> Self {
        let recorded = std::mem::take(&mut snapshot.objects);
        Self { values: snapshot, objects: WantedObjects { recorded, ..WantedObjects::default() } }
    }

    /// Whether nothing is to be set.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.objects.recorded.is_empty() && self.objects.start.is_empty()
    }
}

/// When the globals are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// Before the level's `_ready`. A saved value will be set again, in case that changes it.
    BeforeReady,
    AfterReady,
}

/// One property of a global. What its save hook returns goes by no name.
#[derive(PartialEq, Eq, Hash)]
struct Property {
    node: NodeId,
    name: Option<Id>,
}

#[derive(Default)]
pub(super) struct Globals {
    /// The instance that each property was last set on, since the game in play was begun or loaded.
    listed: HashMap<Property, u64>,
    /// The objects whose values are those of the game in play.
    listed_objects: HashSet<Id>,
    /// Each global as it was when it was first listed in this process.
    first: Snapshot,
    /// Each global as it was when a level that lists it was last left.
    left: Snapshot,
    /// The players' and a main scene's values, on their way from one room to the next.
    carried: Snapshot,
}

impl Globals {
    /// Another game is in play from now on.
    pub fn change_game(&mut self) {
        self.listed.clear();
        self.listed_objects.clear();
        self.drop_carried();
    }

    /// Each global as it was when it was first listed in this process.
    pub fn first(&self) -> &Snapshot {
        &self.first
    }

    /// A level has been left, with its globals standing as `live`.
    pub fn note_left(&mut self, live: &Snapshot) {
        self.note_written(live);
        self.note_played(&live.objects);
    }

    /// `changes` have been set on the globals ahead of a level.
    pub fn note_set(&mut self, changes: &GlobalChanges) {
        let mut written = changes.values.clone();
        written.objects = changes.objects.recorded.clone();
        self.note_written(&written);
    }

    /// Notes the objects of a capture, and the `first` values of the files that it is the first to meet.
    pub fn note_objects(&mut self, captured: &ObjectTable, first: ObjectTable) {
        self.note_played(captured);
        if !first.is_empty() {
            self.note_first(&Snapshot { objects: first, ..Snapshot::default() });
        }
    }

    /// Notes that `values` come from a game, and not from a menu.
    fn note_written(&mut self, values: &Snapshot) {
        self.left.update(values);
        self.left.drop_unheld_objects(values.objects.keys().cloned());
    }

    /// These objects were met in the game in play, so no save has newer values for them.
    fn note_played(&mut self, objects: &ObjectTable) {
        self.listed_objects.retain(|key| objects.contains(key) || self.left.objects.contains(key));
        self.listed_objects.extend(objects.keys().cloned());
    }

    /// Notes the first values of whatever in `live` has none yet.
    fn note_first(&mut self, live: &Snapshot) {
        // The values that are known already go on top.
        let mut first = live.clone();
        first.update(&self.first);
        first.drop_unheld_objects([]);
        self.first = first;
    }

    /// Hands values on to the next room.
    pub fn carry(&mut self, values: Snapshot) {
        self.carried = values;
    }

    /// Takes back what was handed on, because the players do not walk into the next level as they are.
    pub fn drop_carried(&mut self) {
        self.carried = Snapshot::default();
    }

    /// What to set on the `live` globals before the `_ready` of a level that will start as `start`.
    pub fn list_before_ready(
        &mut self,
        start: &LevelStart,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
    ) -> GlobalChanges {
        let Some(saved) = &start.saved_globals else {
            self.note_first(live);
            return GlobalChanges::default();
        };
        let Some(restored) = &start.restored_globals else {
            return self.list(live, instance_of, saved, Timing::BeforeReady);
        };

        // A rollback or a load sets every global, and not only those that are listed for the first time.
        self.drop_carried();
        let mut changes = self.list(live, instance_of, saved, Timing::BeforeReady);
        let GlobalChanges { values, objects } = GlobalChanges::to(Snapshot::clone(restored));
        changes.values.combine(&values);
        changes.objects.recorded.update(&objects.recorded);
        changes
    }

    /// What to set on the `live` globals of a level that has begun, where the game in play has `saved`.
    pub fn list_after_ready(
        &mut self,
        saved: &Snapshot,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
    ) -> GlobalChanges {
        self.list(live, instance_of, saved, Timing::AfterReady)
    }

    /// What to set on the `live` globals of a level that is starting, where the game in play has
    /// `saved`.
    fn list(
        &mut self,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
        saved: &Snapshot,
        timing: Timing,
    ) -> GlobalChanges {
        self.note_first(live);
        let mut objects = self.list_objects(&live.objects, &saved.objects, timing);

        let carried = self.carried.by_id();
        let saved = saved.by_id();
        let first = self.first.by_id();
        let left = self.left.by_id();

        let mut values = Snapshot::default();
        // The objects that are held by the values which return to their first ones.
        let mut returned_keys = Vec::new();
        for state in live.nodes.iter().filter(|state| !state.id.is_in_spawn()) {
            let instance = instance_of(&state.id);
            let mut change = NodeState { id: state.id.clone(), ..NodeState::default() };
            for (name, now) in state.contents() {
                let property = Property { node: state.id.clone(), name: name.cloned() };
                if self.listed.get(&property) == Some(&instance) {
                    continue;
                }

                let recorded = find(&carried, &state.id, name).or(find(&saved, &state.id, name));
                if recorded.is_none() || timing == Timing::AfterReady {
                    self.listed.insert(property, instance);
                }

                let wanted = match recorded {
                    Some(value) => value,
                    // A value that a menu has set since the last game, such as a difficulty, stays.
                    None if find(&left, &state.id, name) != Some(now) => continue,
                    None => find(&first, &state.id, name).unwrap_or(now),
                };
                if wanted != now {
                    if recorded.is_none() {
                        wanted.collect_keys(&mut returned_keys);
                    }
                    change.add(name, wanted.clone());
                }
            }
            if change.contents().next().is_some() {
                values.nodes.push(change);
            }
        }

        objects.start.update(&self.first.objects.reachable_from(returned_keys));
        GlobalChanges { values, objects }
    }

    /// What to set on the `live` objects that the game in play has not met yet.
    fn list_objects(
        &mut self,
        live: &ObjectTable,
        saved: &ObjectTable,
        timing: Timing,
    ) -> WantedObjects {
        let mut wanted = WantedObjects { untouched: saved.clone(), ..WantedObjects::default() };
        wanted.untouched.update(&self.carried.objects);
        let mut returned_keys = Vec::new();
        for (key, now) in live.iter() {
            if self.listed_objects.contains(key) {
                continue;
            }
            let recorded = wanted.untouched.get(key);
            if recorded.is_none() || timing == Timing::AfterReady {
                self.listed_objects.insert(key.clone());
            }
            if let Some(recorded) = recorded {
                wanted.recorded.insert(key.clone(), recorded.clone());
            } else if let Some(first) = self.first_values(key, now) {
                first.collect_keys(&mut returned_keys);
                wanted.start.insert(key.clone(), first);
            }
        }

        let mut start = self.first.objects.reachable_from(returned_keys);
        start.update(&wanted.start);
        wanted.start = start;
        wanted
    }

    /// The first values of those variables of an object that nothing has set since the last game.
    fn first_values(&self, key: &Id, now: &ObjectState) -> Option<ObjectState> {
        let left = self.left.objects.get(key)?;
        let mut first = ObjectState::clone(self.first.objects.get(key)?);
        first.variables.retain(|(name, _)| left.value(name) == now.value(name));
        if first == *now { None } else { Some(first) }
    }
}

/// The value that `nodes` has for one property.
fn find<'a>(
    nodes: &HashMap<&NodeId, &'a NodeState>,
    node: &NodeId,
    name: Option<&Id>,
) -> Option<&'a Value> {
    let (_, value) = nodes.get(node)?.contents().find(|(other, _)| *other == name)?;
    Some(value)
}
