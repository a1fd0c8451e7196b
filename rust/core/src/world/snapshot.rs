//! The tracked world as plain data. One model serves an in-place restore, a reload and a save.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::marks::{Marks, VISIBLE};
use super::{NodeId, ObjectTable, Step};
use crate::value::{Changed, Object};
use crate::{Id, Value};

/// The tracked nodes at one moment.
///
/// A node of the level that is in neither list was added to the level since, and is left as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The nodes that existed.
    pub nodes: Vec<NodeState>,
    /// The level's own nodes that did not exist.
    pub gone: Vec<NodeId>,
    /// The objects that it owns. Its nodes may hold others, which another snapshot owns.
    pub objects: ObjectTable,
    /// The tweens that loop for ever.
    pub tweens: Vec<LoopingTween>,
}

/// Where a tween that loops for ever stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoopingTween {
    /// The node that it is bound to, or else the level's root.
    pub node: NodeId,
    /// Which of that node's looping tweens it is, counted from 0 in the order in which they were made.
    #[serde(deserialize_with = "crate::value::count")]
    pub number: usize,
    /// Whether it has been through its loop at least once.
    pub has_looped: bool,
    /// Seconds since its loop last began.
    pub time: f64,
    /// False while it is paused or stopped.
    pub is_running: bool,
}

/// One tracked node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeState {
    /// Its identity.
    pub id: NodeId,
    /// Its local transform, if it has one that is tracked.
    pub pose: Option<Pose>,
    /// Whether that is the pose in which the level started it, which an edit may since have changed.
    pub unmoved: bool,
    /// Its visibility, if it has one that is tracked.
    pub visible: Option<bool>,
    /// The tracked properties. Nodes of one kind share the list.
    pub names: Arc<[Id]>,
    /// A value for each name, or none where it could not be read.
    pub values: Values,
    /// Which values play has changed, and whether it has changed the visibility.
    pub marks: Marks,
    /// What few nodes have, boxed to keep the others small.
    pub extra: Option<Box<Extra>>,
}

/// A node's values. Most nodes have so few that an allocation would be a fifth of the time of their
/// capture.
pub type Values = SmallVec<[Option<Value>; 2]>;

/// Position x and y, rotation, scale x and y, and skew.
///
/// A matrix would not do: it cannot tell a sprite flipped with `scale.x = -1` from one turned over.
pub type Pose = [f32; 6];

/// Velocity x and y, and angular velocity.
pub type Motion = [f32; 3];

/// The rarer parts of a [`NodeState`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extra {
    /// A body's motion.
    pub motion: Option<Motion>,
    /// Its parent, if it is a spawn or has left the parent that the level gave it.
    pub parent: Option<NodeId>,
    /// How to make it, if the level does not.
    pub spawn: Option<Spawn>,
    /// What its own save hook returned.
    pub custom: Option<Value>,
}

/// A node that code has made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spawn {
    /// Its scene file, or empty if it was built in code.
    pub scene: Id,
    /// Its name, or empty if the engine chose one.
    pub name: Id,
    /// Whether the level's code made it while the level was being set up.
    pub at_start: bool,
    /// The stored properties in which it differed from its scene before its `_ready`, each under a
    /// path and a name: `Sprite:offset`.
    pub overrides: Arc<[(Id, Value)]>,
}

impl Snapshot {
    /// A snapshot that lists only these nodes.
    pub fn of_nodes(nodes: Vec<NodeState>) -> Self {
        Self { nodes, ..Self::default() }
    }

    /// The keys of the objects that its nodes' variables hold.
    pub fn held_keys(&self) -> Vec<Id> {
        let mut keys = Vec::new();
        for state in &self.nodes {
            state.collect_keys(&mut keys);
        }
        keys
    }

    /// Drops the objects that are no files, and that neither its nodes nor `other_holders` lead to.
    pub fn drop_unheld_objects(&mut self, other_holders: impl IntoIterator<Item = Id>) {
        if !self.objects.is_empty() {
            let mut roots = self.held_keys();
            roots.extend(self.objects.files().cloned());
            roots.extend(other_holders);
            self.objects = self.objects.reachable_from(roots);
        }
    }

    /// Whether it lists nothing.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
            && self.gone.is_empty()
            && self.objects.is_empty()
            && self.tweens.is_empty()
    }

    /// Its nodes by their ids.
    pub fn by_id(&self) -> HashMap<&NodeId, &NodeState> {
        self.nodes.iter().map(|state| (&state.id, state)).collect()
    }

    /// Adds what `other` says of the same moment, property by property.
    pub fn combine(&mut self, other: &Self) {
        let mut indices = HashMap::with_capacity(self.nodes.len());
        for (index, state) in self.nodes.iter().enumerate() {
            indices.insert(state.id.clone(), index);
        }

        for state in &other.nodes {
            if let Some(&index) = indices.get(&state.id)
                && let Some(known) = self.nodes.get_mut(index)
            {
                known.combine(state);
            } else {
                self.nodes.push(state.clone());
            }
        }

        self.gone.extend_from_slice(&other.gone);
        self.objects.update(&other.objects);
        self.tweens.extend_from_slice(&other.tweens);
    }

    /// Takes all that `newer` says, and keeps what it does not mention.
    pub fn update(&mut self, newer: &Self) {
        let gone: HashSet<_> = newer.gone.iter().collect();
        let listed: HashSet<_> = newer.nodes.iter().map(|state| &state.id).collect();

        // A spawn that is no longer listed is gone, and `combine` brings the others back.
        self.nodes.retain(|state| !state.id.is_in_spawn() && !gone.contains(&state.id));
        // `combine` appends the lists of `newer`, so nothing that is in those may stay here.
        self.gone.retain(|id| !listed.contains(id) && !gone.contains(id));
        self.tweens.retain(|tween| !newer.has_tween_of(&tween.node));

        self.combine(newer);
    }

    fn has_tween_of(&self, node: &NodeId) -> bool {
        self.tweens.iter().any(|tween| tween.node == *node)
    }

    /// Records `nodes` as gone. They must include all the nodes that are freed along with one of
    /// them.
    pub fn mark_gone(&mut self, nodes: &[NodeId]) {
        if nodes.is_empty() {
            return;
        }
        let gone: HashSet<_> = nodes.iter().collect();
        self.nodes.retain(|state| !gone.contains(&state.id));

        for id in nodes {
            // A spawn is gone by not being listed, and a part is gone with its parent.
            let needs_entry = match id.split() {
                Some((_, Step::Spawn(_))) | None => false,
                Some((parent, _)) => !gone.contains(parent),
            };
            if needs_entry && !self.gone.contains(id) {
                self.gone.push(id.clone());
            }
        }
    }

    /// The state of a node, if it is listed. This searches all nodes; to find many, use
    /// [`Snapshot::by_id`].
    pub(crate) fn node(&self, id: &NodeId) -> Option<&NodeState> {
        self.nodes.iter().find(|state| state.id == *id)
    }

    /// The state of a node. If it has none, it gets one that says nothing yet.
    pub fn node_mut(&mut self, id: &NodeId) -> &mut NodeState {
        let index = match self.nodes.iter().position(|state| state.id == *id) {
            Some(index) => index,
            None => {
                self.nodes.push(NodeState { id: id.clone(), ..NodeState::default() });
                self.nodes.len() - 1
            }
        };
        #[allow(clippy::indexing_slicing, reason = "it was found or added above")]
        &mut self.nodes[index]
    }

    /// Takes out what it holds of the players.
    #[must_use]
    pub fn take_players(&mut self) -> Self {
        let nodes = self.nodes.extract_if(.., |state| state.id.is_in_player()).collect();
        let gone = self.gone.extract_if(.., |id| id.is_in_player()).collect();
        Self { nodes, gone, ..Self::default() }
    }

    /// Calls `visit` with each value of its nodes and objects that can hold an object.
    pub fn for_each_value(&self, visit: &mut impl FnMut(&Value)) {
        for state in &self.nodes {
            for value in state.values.iter().flatten() {
                visit(value);
            }
            if let Some(spawn) = state.spawn() {
                for (_, value) in spawn.overrides.iter() {
                    visit(value);
                }
            }
        }
        for (_, state) in self.objects.iter() {
            for (_, value) in &state.variables {
                visit(value);
            }
        }
    }

    /// Adds to `names` each name in it that may be a file's path, or begin with one.
    pub fn collect_files(&self, names: &mut BTreeSet<Id>) {
        for (key, state) in self.objects.iter() {
            add_if_file(key, names);
            // A class with no `class_name` goes by the path of its script.
            add_if_file(&state.class, names);
        }
        self.for_each_value(&mut |value| collect_files_of(value, names));
    }

    /// Calls `change` with each object in its values.
    pub fn for_each_object_mut(&mut self, change: &mut dyn FnMut(&mut Object)) {
        for state in &mut self.nodes {
            for value in state.values.iter_mut().flatten() {
                value.for_each_object_mut(change);
            }
            if let Some(spawn) = state.spawn_mut() {
                for (_, value) in Arc::make_mut(&mut spawn.overrides) {
                    value.for_each_object_mut(change);
                }
            }
        }
        for (_, state) in self.objects.iter_mut() {
            for (_, value) in &mut state.variables {
                value.for_each_object_mut(change);
            }
        }
    }

    /// Gives every node that it names the id that `rename` has for it.
    pub fn rename_nodes(&mut self, rename: &mut dyn FnMut(&NodeId) -> NodeId) {
        for state in &mut self.nodes {
            state.id = rename(&state.id);
            if let Some(extra) = &mut state.extra
                && let Some(parent) = &mut extra.parent
            {
                *parent = rename(parent);
            }
        }
        for id in &mut self.gone {
            *id = rename(id);
        }
        for tween in &mut self.tweens {
            tween.node = rename(&tween.node);
        }
        self.for_each_object_mut(&mut |object| {
            if let Object::Node(id) = object {
                *id = rename(id);
            }
        });
    }

    /// The scene files of its spawns.
    pub fn scenes(&self) -> impl Iterator<Item = &Id> {
        self.nodes.iter().filter_map(|state| Some(&state.spawn()?.scene))
    }
}

impl NodeState {
    /// Each property that has a value.
    pub fn properties(&self) -> impl Iterator<Item = (&Id, &Value)> {
        self.names
            .iter()
            .zip(&self.values)
            .filter_map(|(name, value)| Some((name, value.as_ref()?)))
    }

    /// Each property, and under no name what its save hook returned.
    pub fn contents(&self) -> impl Iterator<Item = (Option<&Id>, &Value)> {
        self.properties()
            .map(|(name, value)| (Some(name), value))
            .chain(self.custom().map(|custom| (None, custom)))
    }

    /// Adds a property that is not listed yet, or with no `name` sets what the save hook returned.
    pub fn add(&mut self, name: Option<&Id>, value: Value) {
        match name {
            Some(name) => {
                // Other nodes share the list of names, so this one gets a new list.
                self.names = self.names.iter().chain([name]).cloned().collect();
                self.values.push(Some(value));
            }
            None => self.extra.get_or_insert_default().custom = Some(value),
        }
    }

    /// Gives a property a value, whether or not it is listed yet.
    pub fn set(&mut self, name: &Id, value: Value) {
        if let Some(index) = index_of(name, &self.names)
            && let Some(known) = self.values.get_mut(index)
        {
            self.marks.add_change(name, known.as_ref(), &value);
            *known = Some(value);
        } else {
            self.marks.add_change(name, None, &value);
            self.add(Some(name), value);
        }
    }

    /// Shows or hides it, as play does.
    pub fn set_visible(&mut self, visible: bool) {
        self.visible = Some(visible);
        self.marks.add(&VISIBLE.into(), Changed::Whole);
    }

    /// Adds to `keys` those of the objects that its variables hold.
    pub fn collect_keys(&self, keys: &mut Vec<Id>) {
        for value in self.values.iter().flatten() {
            value.collect_keys(keys);
        }
    }

    /// Whether it holds more than properties. Of a node's states in several layers, the others hold
    /// only the properties that return to their own moments.
    pub fn is_whole(&self) -> bool {
        self.pose.is_some() || self.visible.is_some() || self.extra.is_some()
    }

    /// The marks of all its values, once those of `other` are laid over them.
    fn combined_marks(&self, other: &Self) -> Marks {
        if !self.marks.are_known() && !other.marks.are_known() {
            return Marks::default();
        }

        // Each value brings the mark that it has in the state that it is taken from.
        let mut marks = Vec::new();
        for (index, (name, _)) in self.properties().enumerate() {
            if other.value(name, index).is_none() {
                self.copy_mark(name, &mut marks);
            }
        }
        for (name, _) in other.properties() {
            other.copy_mark(name, &mut marks);
        }
        let source_of_visibility = if other.is_whole() { other } else { self };
        if source_of_visibility.visible.is_some() {
            source_of_visibility.copy_mark(&VISIBLE.into(), &mut marks);
        }
        Marks::only(marks)
    }

    /// Adds to `marks` what play has changed of the value `name`, if anything.
    fn copy_mark(&self, name: &Id, marks: &mut Vec<(Id, Changed)>) {
        if let Some(changed) = self.marks.of(name) {
            marks.push((name.clone(), changed.clone()));
        }
    }

    /// Lays another state of the same node over this one.
    fn combine(&mut self, other: &Self) {
        // First, while it can still be told which state each value comes from.
        self.marks = self.combined_marks(other);

        let mut names = self.names.to_vec();
        for (name, value) in other.properties() {
            if let Some(index) = index_of(name, &names)
                && let Some(known) = self.values.get_mut(index)
            {
                *known = Some(value.clone());
            } else {
                names.push(name.clone());
                self.values.push(Some(value.clone()));
            }
        }
        self.names = names.into();

        if other.is_whole() {
            self.pose = other.pose;
            self.unmoved = other.unmoved;
            self.visible = other.visible;
            self.extra.clone_from(&other.extra);
        }
    }

    /// The value of the property `name`, which is looked for at `hint` first.
    pub fn value(&self, name: &Id, hint: usize) -> Option<&Value> {
        // Nodes of one kind list their names in one order, so the hint is nearly always right.
        let index = match self.names.get(hint) {
            Some(found) if Id::ptr_eq(found, name) || found == name => hint,
            _ => index_of(name, &self.names)?,
        };
        self.values.get(index)?.as_ref()
    }

    /// See [`Extra::motion`].
    pub fn motion(&self) -> Option<Motion> {
        self.extra.as_ref()?.motion
    }

    /// See [`Extra::parent`].
    pub fn parent(&self) -> Option<&NodeId> {
        self.extra.as_ref()?.parent.as_ref()
    }

    /// See [`Extra::spawn`].
    pub fn spawn(&self) -> Option<&Spawn> {
        self.extra.as_ref()?.spawn.as_ref()
    }

    /// See [`Extra::spawn`].
    pub fn spawn_mut(&mut self) -> Option<&mut Spawn> {
        self.extra.as_mut()?.spawn.as_mut()
    }

    /// See [`Extra::custom`].
    pub fn custom(&self) -> Option<&Value> {
        self.extra.as_ref()?.custom.as_ref()
    }
}

impl Extra {
    /// Boxes it, unless it is empty.
    pub fn boxed(self) -> Option<Box<Self>> {
        if self == Self::default() { None } else { Some(Box::new(self)) }
    }
}

fn index_of(name: &Id, names: &[Id]) -> Option<usize> {
    names.iter().position(|known| known == name)
}

/// Adds to `names` the files that the objects in `value` name.
fn collect_files_of(value: &Value, names: &mut BTreeSet<Id>) {
    value.for_each_object(&mut |object| match object {
        Object::File(name) | Object::Instance(name) => add_if_file(name, names),
        Object::Typed(container) => {
            for class in container.keys.iter().chain(&container.items) {
                add_if_file(class, names);
            }
        }
        _ => {}
    });
}

fn add_if_file(name: &Id, names: &mut BTreeSet<Id>) {
    if name.starts_with("res://") && !names.contains(name) {
        names.insert(name.clone());
    }
}
