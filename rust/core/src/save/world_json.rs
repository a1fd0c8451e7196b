//! A [`Snapshot`] in JSON. It can hold a hundred thousand nodes, so it is written without a copy.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::limits::{is_project_scene, project_scene};
use crate::value::Exact;
use crate::world::{
    Extra, LoopingTween, Marks, NodeId, NodeState, ObjectState, ObjectTable, Snapshot, Spawn,
};
use crate::{Id, Value};

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut object = to.serialize_map(None)?;
        object.serialize_entry("gone", &self.gone)?;
        object.serialize_entry("nodes", &self.nodes)?;
        if !self.objects.is_empty() {
            object.serialize_entry("objects", &self.objects)?;
        }
        if !self.tweens.is_empty() {
            object.serialize_entry("tweens", &self.tweens)?;
        }
        object.end()
    }
}

impl Serialize for ObjectTable {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl Serialize for ObjectState {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut object = to.serialize_map(None)?;
        object.serialize_entry("class", &self.class)?;
        object.serialize_entry("variables", &Variables(&self.variables))?;
        if self.marks.are_known() {
            object.serialize_entry("changed", &self.marks)?;
        }
        if self.may_be_copy {
            object.serialize_entry("may_be_copy", &true)?;
        }
        object.end()
    }
}

/// Writes names and values as a JSON object, in their order.
struct Variables<'a>(&'a [(Id, Value)]);

impl Serialize for Variables<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl Serialize for NodeState {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut object = to.serialize_map(None)?;
        object.serialize_entry("id", &self.id)?;
        if let Some(spawn) = self.spawn() {
            write_spawn(&mut object, spawn)?;
        }
        if let Some(parent) = self.parent() {
            object.serialize_entry("parent", parent)?;
        }
        if let Some(pose) = self.pose {
            let key = if self.unmoved { "start" } else { "pose" };
            object.serialize_entry(key, &pose.map(Exact))?;
        }
        if let Some(visible) = self.visible {
            object.serialize_entry("visible", &visible)?;
        }
        if let Some(motion) = self.motion() {
            object.serialize_entry("motion", &motion.map(Exact))?;
        }
        if !self.names.is_empty() {
            object.serialize_entry("properties", &PropertiesOf(self))?;
        }
        // An empty list is written too: it says that play has changed nothing, and no list that all
        // counts as changed.
        if self.marks.are_known() {
            object.serialize_entry("changed", &self.marks)?;
        }
        if let Some(custom) = self.custom() {
            object.serialize_entry("custom", custom)?;
        }
        object.end()
    }
}

/// Adds to a node's `object` the entries that say how to make it.
fn write_spawn<M: SerializeMap>(object: &mut M, spawn: &Spawn) -> Result<(), M::Error> {
    // A path that a save may not name would have the whole file refused when it is read.
    let scene = if is_project_scene(&spawn.scene) { &*spawn.scene } else { "" };
    object.serialize_entry("scene", scene)?;
    object.serialize_entry("name", &spawn.name)?;
    if spawn.at_start {
        object.serialize_entry("at_start", &true)?;
    }
    if !spawn.overrides.is_empty() {
        object.serialize_entry("overrides", &Variables(&spawn.overrides))?;
    }
    Ok(())
}

/// Writes the properties of a node that have a value, as a JSON object.
struct PropertiesOf<'a>(&'a NodeState);

impl Serialize for PropertiesOf<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.properties())
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Read {
            gone: Vec<NodeId>,
            #[serde(deserialize_with = "read_nodes")]
            nodes: Vec<NodeState>,
            #[serde(default)]
            objects: BTreeMap<Id, ReadObject>,
            #[serde(default)]
            tweens: Vec<LoopingTween>,
        }

        let read = Read::deserialize(from)?;
        let mut objects = ObjectTable::default();
        for (key, ReadObject { class, variables, may_be_copy, changed }) in read.objects {
            let variables = variables.into_pairs();
            objects.insert(key, ObjectState { class, variables, may_be_copy, marks: changed });
        }
        Ok(Self { nodes: read.nodes, gone: read.gone, objects, tweens: read.tweens })
    }
}

/// An object as a save has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadObject {
    class: Id,
    variables: Properties,
    #[serde(default)]
    may_be_copy: bool,
    #[serde(default)]
    changed: Marks,
}

fn read_nodes<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<NodeState>, D::Error> {
    from.deserialize_seq(NodesVisitor)
}

/// Reads a list of nodes, and converts each at once, so that the whole list is never held in both
/// forms.
struct NodesVisitor;

impl<'de> Visitor<'de> for NodesVisitor {
    type Value = Vec<NodeState>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of nodes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut nodes = Vec::new();
        let mut last_names = Arc::default();
        while let Some(node) = items.next_element::<ReadNode>()? {
            nodes.push(node.into_state(&mut last_names));
        }
        Ok(nodes)
    }
}

/// A node as a save has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadNode {
    id: NodeId,
    scene: Option<ProjectScene>,
    #[serde(default)]
    name: Id,
    #[serde(default)]
    at_start: bool,
    #[serde(default)]
    overrides: Properties,
    parent: Option<NodeId>,
    pose: Option<[Exact<f32>; 6]>,
    start: Option<[Exact<f32>; 6]>,
    visible: Option<bool>,
    motion: Option<[Exact<f32>; 3]>,
    #[serde(default)]
    properties: Properties,
    #[serde(default)]
    changed: Marks,
    custom: Option<Value>,
}

impl ReadNode {
    /// `last_names` are the names of the properties of the node before this one, and become this
    /// one's.
    fn into_state(self, last_names: &mut Arc<[Id]>) -> NodeState {
        // Nodes of one kind tend to follow each other, and then share one list.
        if **last_names != *self.properties.names {
            *last_names = self.properties.names.into();
        }

        // Only a spawn has a `scene`, which is empty if it was built in code.
        let spawn = self.scene.map(|ProjectScene(scene)| Spawn {
            scene,
            name: self.name,
            at_start: self.at_start,
            overrides: self.overrides.into_pairs().into(),
        });
        let motion = self.motion.map(plain_floats);
        let extra = Extra { motion, parent: self.parent, spawn, custom: self.custom };

        NodeState {
            id: self.id,
            pose: self.pose.or(self.start).map(plain_floats),
            unmoved: self.pose.is_none() && self.start.is_some(),
            visible: self.visible,
            names: last_names.clone(),
            values: self.properties.values.into(),
            marks: self.changed,
            extra: extra.boxed(),
        }
    }
}

fn plain_floats<const N: usize>(numbers: [Exact<f32>; N]) -> [f32; N] {
    numbers.map(|number| number.0)
}

/// A path that a save may name.
#[derive(Deserialize)]
struct ProjectScene(#[serde(deserialize_with = "project_scene")] Id);

/// A JSON object of names and values, read in its order into the form that a [`NodeState`] has. It
/// is its own visitor.
#[derive(Default)]
struct Properties {
    names: Vec<Id>,
    values: Vec<Option<Value>>,
}

impl Properties {
    fn into_pairs(self) -> Vec<(Id, Value)> {
        self.names.into_iter().zip(self.values.into_iter().flatten()).collect()
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Properties {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("properties by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<Id, Value>()? {
            // A name may be a path such as `Sprite:script`. To set a script would run its code.
            if name.split(':').any(|part| part == "script") {
                return Err(de::Error::custom("it names a script, which no save may set"));
            }
            self.names.push(name);
            self.values.push(Some(value));
        }
        // A save may have a million of these, and most are short.
        self.values.shrink_to_fit();
        Ok(self)
    }
}
