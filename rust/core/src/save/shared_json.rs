//! What a level's own copies of the globals have in common with the save's. The file has that only once.

use std::collections::{BTreeMap, HashSet};
use std::mem::take;

use serde::{Deserialize, Serialize};

use crate::Id;
use crate::world::{NodeId, NodeState, Snapshot};

/// What stands for the result of a save hook among a node's properties.
const CUSTOM: &str = "@custom";

/// The values that were taken out of one snapshot, because the save's `globals` has the same.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shared {
    /// The names of the properties, for each node.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    properties: BTreeMap<NodeId, Vec<Id>>,
    /// The keys of the objects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    objects: Vec<Id>,
}

impl Shared {
    /// Takes out of `snapshot` all that `globals` has too.
    pub fn take_from(snapshot: &mut Snapshot, globals: &Snapshot) -> Self {
        let mut shared = Self::default();

        let global_states = globals.by_id();
        for state in &mut snapshot.nodes {
            let Some(global) = global_states.get(&state.id) else { continue };
            let names = take_shared_values(state, global);
            if !names.is_empty() {
                shared.properties.insert(state.id.clone(), names);
            }
        }

        for (key, state) in snapshot.objects.iter() {
            if globals.objects.get(key) == Some(state) {
                shared.objects.push(key.clone());
            }
        }
        // A table lists its keys in order, so the list is sorted.
        snapshot.objects.retain(|key| shared.objects.binary_search(key).is_err());
        shared
    }

    /// Puts back what [`Shared::take_from`] took out. What someone has edited out of `globals` is
    /// gone from `snapshot` too.
    pub fn return_to(mut self, snapshot: &mut Snapshot, globals: &Snapshot) {
        let global_states = globals.by_id();
        for state in &mut snapshot.nodes {
            // The names are removed, so a node that an edited file repeats gets no further copies.
            if let Some(names) = self.properties.remove(&state.id)
                && let Some(global) = global_states.get(&state.id)
            {
                return_shared_values(state, global, names);
            }
        }

        for key in self.objects {
            if let Some(state) = globals.objects.get(&key) {
                snapshot.objects.insert(key, state.clone());
            }
        }
    }
}

/// Takes out of `state` the values that are the same in `global`, and returns their names.
fn take_shared_values(state: &mut NodeState, global: &NodeState) -> Vec<Id> {
    let mut shared_names = Vec::new();
    let mut own_names = Vec::new();
    let values = take(&mut state.values);
    for (index, (name, value)) in state.names.iter().zip(values).enumerate() {
        if value.is_some() && value.as_ref() == global.value(name, index) {
            shared_names.push(name.clone());
        } else {
            own_names.push(name.clone());
            state.values.push(value);
        }
    }
    state.names = own_names.into();

    if let Some(extra) = &mut state.extra
        && extra.custom.is_some()
        && extra.custom.as_ref() == global.custom()
    {
        extra.custom = None;
        shared_names.push(CUSTOM.into());
    }
    shared_names
}

/// Gives `state` a copy of each value that `global` has under one of `shared_names`.
fn return_shared_values(state: &mut NodeState, global: &NodeState, mut shared_names: Vec<Id>) {
    // A name that an edited file repeats must not make a copy each time.
    let mut seen = HashSet::new();
    shared_names.retain(|name| seen.insert(name.clone()));

    let mut names = state.names.to_vec();
    for (index, name) in shared_names.into_iter().enumerate() {
        if let Some(value) = global.value(&name, index) {
            state.values.push(Some(value.clone()));
            names.push(name);
        } else if &*name == CUSTOM
            && let Some(custom) = global.custom()
        {
            state.add(None, custom.clone());
        }
    }
    state.names = names.into();
}
