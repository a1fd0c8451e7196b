//! Reading the tracked nodes into a [`Snapshot`].

use checkpoints_core::{Extra, NodeState, Snapshot, Spawn, Value};
use godot::prelude::*;

use super::entry::{Body, Entry, Origin};
use super::plan::{Field, SAVE_HOOK};
use super::rule::Moment;
use super::subject::Bearing;
use super::{Discovery, World, identity};
use crate::engine::message::{Warnings, name_of};
use crate::engine::{Held, plain, tree};

impl World {
    /// The world as it stands, with all that returns to `moment`.
    pub fn capture(&mut self, moment: Moment) -> Snapshot {
        self.sync();
        self.places.forget_freed();
        let mut snapshot =
            Snapshot { nodes: Vec::with_capacity(self.entries.len()), gone: Vec::new() };
        let mut unusual = Vec::new();
        let mut last_home = (std::ptr::null(), true);
        for slot in 0..self.entries.capacity() {
            let Some(entry) = self.entries.get(slot) else { continue };
            // A node is on its way out if its parent is. Siblings share that answer.
            let home = std::ptr::from_ref(entry.recipe.home());
            let housed = entry.moved || last_home == (home, true) || {
                last_home = (home, entry.node().is_some_and(|node| !tree::is_doomed(&node)));
                last_home.1
            };
            let ordinary = matches!(entry.origin, Origin::Level | Origin::Tile(_))
                && !entry.moved
                && entry.mishaps.is_none()
                && !entry.transient;
            if ordinary && housed && !entry.taken && entry.is_standing() {
                snapshot.nodes.extend(entry.read(moment));
            } else {
                unusual.push((slot, housed));
            }
        }
        for (slot, housed) in unusual {
            self.capture_unusual(slot, housed, moment, &mut snapshot);
        }
        self.latecomers.carry_into(&mut snapshot);
        snapshot
    }

    /// A node that is gone, has moved, has lost a part, or is a spawn, a fixture or a player.
    fn capture_unusual(&mut self, slot: usize, housed: bool, moment: Moment, into: &mut Snapshot) {
        let entry = &mut self.entries[slot];
        let exists = housed && !entry.taken && entry.is_standing();
        let governed = entry.plan.moment <= moment && entry.is_replaceable();
        if governed && let Some(mishaps) = &mut entry.mishaps {
            mishaps.left = None;
            mishaps.lost_earlier.append(&mut mishaps.lost);
        }
        if !exists {
            let home = entry.recipe.home().parent.clone();
            let missed = !entry.is_spawn() && (!entry.transient || self.find(&home).is_some());
            let entry = &mut self.entries[slot];
            let unloaded = entry.mishaps.as_ref().is_some_and(|it| it.unloaded) && !entry.taken;
            into.gone.extend((governed && missed && !unloaded).then(|| entry.id.clone()));
            entry.pinned = missed;
            return self.drop_if_spent(slot);
        }
        if entry.is_spawn() && !governed {
            return;
        }
        entry.pinned = true;
        entry.note_setup();
        let state = entry.read(moment);
        let parent = entry.node().and_then(|node| node.get_parent()).filter(|_| governed);
        self.watch(slot);
        let parent = parent.map(|parent| self.id_of(&parent));
        let entry = &self.entries[slot];
        let Some(mut state) = state else { return };
        let homeless = entry.is_spawn() || entry.is_early();
        let parent = parent.filter(|it| homeless || *it != entry.recipe.home().parent);
        // A part that has left its spawn may outlive it, so a save must be able to make it alone.
        let on_its_own = parent.is_some() && (entry.transient || homeless);
        let spawn = entry.node().filter(|_| on_its_own).map(|node| spawn_of(&node));
        state.extra = Extra { parent, spawn, ..*state.extra.unwrap_or_default() }.boxed();
        into.nodes.push(state);
    }

    /// The spawns in `snapshot` that no scene file of the project describes, by path.
    pub fn unsavable(&self, snapshot: &Snapshot) -> Vec<String> {
        let in_code = |state: &&NodeState| {
            let unfiled = |it: &Spawn| !checkpoints_core::save::is_project_scene(&it.scene);
            state.spawn().is_some_and(unfiled) && identity::is_transient(&state.id)
        };
        let spawns = snapshot.nodes.iter().rev().filter(in_code);
        spawns.filter_map(|state| self.find(&state.id)).map(|node| name_of(&node)).collect()
    }
}

impl Entry {
    /// Notes how the node stands as its start, if that is not known yet.
    pub(super) fn note_start(&mut self, discovery: &Discovery) {
        let returns_there = self.plan.names.len() > self.plan.checkpoint_names.len()
            || (self.plan.moment == Moment::LevelStart && !self.is_spawn());
        let current = self.start.as_ref().is_some_and(|start| start.names == self.plan.names);
        if current || (self.transient && !returns_there) {
            return;
        }
        let Some(mut start) = self.read(Moment::LevelStart) else { return };
        // A tracker that is added later must not move the start of what was tracked before.
        if let Some(old) = self.start.take() {
            for (index, (name, value)) in start.names.iter().zip(&mut start.values).enumerate() {
                *value = old.value(name, index).cloned().or(value.take());
            }
            start = NodeState { names: start.names, values: start.values, ..old };
        } else if let Some(body) = self.body.as_mut().filter(|_| self.plan.counts_itself) {
            body.stillness = discovery.watch_stillness(&body.node);
        }
        self.start = Some(start);
        if !self.transient {
            self.note_setup();
        }
    }

    fn note_setup(&mut self) {
        if self.is_replaceable()
            && let Some(body) = self.body.as_ref().filter(|body| body.node.is_instance_valid())
        {
            let signals = (!self.transient).then_some(&*self.plan.own_signals);
            self.recipe.note_setup(&body.node, &self.plan.other_variables, signals);
        }
    }

    /// All that returns to `moment` or an earlier one, or none if nothing does.
    #[inline]
    fn read(&self, moment: Moment) -> Option<NodeState> {
        let (Body { node, .. }, plan) = (self.body.as_ref()?, &*self.plan);
        let names = plan.names_at(moment);
        let governed = plan.moment <= moment;
        if !governed && names.is_empty() {
            return None;
        }
        let Bearing { pose, visible, motion } =
            if governed && !self.is_player() { self.bearing() } else { Bearing::default() };
        let values = plan.fields[..names.len()]
            .iter()
            .map(|field| field.read(node, &plan.warnings))
            .collect();
        let custom =
            if governed && plan.hooks { call_save_hook(node, &plan.warnings) } else { None };
        let extra = (motion.is_some() || custom.is_some())
            .then(|| Box::new(Extra { motion, custom, ..Extra::default() }));
        let unmoved = pose.is_some() && self.start.as_ref().is_some_and(|it| it.pose == pose);
        let (id, names) = (self.id.clone(), names.clone());
        Some(NodeState { id, pose, unmoved, visible, names, values, extra })
    }
}

impl Field {
    #[inline]
    fn read(&self, node: &Gd<Node>, warnings: &Warnings) -> Option<Value> {
        match plain::to_value(&self.access.get(node)?) {
            Ok(value) => Some(value),
            Err(plain::NotPlain::Object) if !self.listed => None,
            Err(error) => {
                warnings
                    .once(node, format_args!("The tracked property \"{}\" {error}.", self.name));
                None
            }
        }
    }
}

fn call_save_hook(node: &Gd<Node>, warnings: &Warnings) -> Option<Value> {
    let problem = match node.alive()?.try_call(SAVE_HOOK, &[]).map(|it| plain::to_value(&it)) {
        // This is also what a function gives that an error has stopped.
        Ok(Ok(Value::Nil)) => "failed or returned null; make it return a value, if only {}".into(),
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) => format!("returned a value that {error}"),
        Err(_) => "could not be called; give it no parameters".into(),
    };
    warnings.once(node, format_args!("{SAVE_HOOK}() {problem}."));
    None
}

fn spawn_of(node: &Gd<Node>) -> Spawn {
    let name =
        Some(node.get_name().to_string()).filter(|name| !crate::engine::tree::is_unnamed(name));
    Spawn {
        scene: node.get_scene_file_path().to_string().into(),
        name: name.unwrap_or_default().into(),
    }
}
