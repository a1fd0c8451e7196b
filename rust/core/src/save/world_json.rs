//! A [`Snapshot`] in JSON. It can hold a hundred thousand nodes, so it is written without a copy.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::limits::project_scene;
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
        optional(&mut object, "changed", self.marks.are_known().then_some(&self.marks))?;
        optional(&mut object, "may_be_copy", self.may_be_copy.then_some(true))?;
        object.end()
    }
}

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
            let scene = Some(&*spawn.scene).filter(|scene| super::is_project_scene(scene));
            object.serialize_entry("scene", scene.unwrap_or_default())?;
            object.serialize_entry("name", &spawn.name)?;
            optional(&mut object, "at_start", spawn.at_start.then_some(true))?;
            if !spawn.overrides.is_empty() {
                object.serialize_entry("overrides", &Variables(&spawn.overrides))?;
            }
        }
        optional(&mut object, "parent", self.parent())?;
        let pose = if self.unmoved { "start" } else { "pose" };
        optional(&mut object, pose, self.pose.map(|pose| pose.map(Exact)))?;
        optional(&mut object, "visible", self.visible)?;
        optional(&mut object, "motion", self.motion().map(|motion| motion.map(Exact)))?;
        optional(&mut object, "properties", (!self.names.is_empty()).then_some(Written(self)))?;
        optional(&mut object, "changed", self.marks.are_known().then_some(&self.marks))?;
        optional(&mut object, "custom", self.custom())?;
        object.end()
    }
}

fn optional<M: SerializeMap>(
    object: &mut M,
    key: &str,
    value: Option<impl Serialize>,
) -> Result<(), M::Error> {
    value.map_or(Ok(()), |value| object.serialize_entry(key, &value))
}

struct Written<'a>(&'a NodeState);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let pairs = self.0.names.iter().zip(&self.0.values);
        to.collect_map(pairs.filter_map(|(name, value)| Some((name, value.as_ref()?))))
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Read {
            gone: Vec<NodeId>,
            #[serde(deserialize_with = "nodes")]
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

fn nodes<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<NodeState>, D::Error> {
    from.deserialize_seq(Nodes)
}

struct Nodes;

impl<'de> Visitor<'de> for Nodes {
    type Value = Vec<NodeState>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of nodes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut nodes = Vec::new();
        let mut names = Arc::<[Id]>::default();
        while let Some(node) = items.next_element::<ReadNode>()? {
            let ReadNode { id, scene, name, parent, visible, motion, properties, custom, .. } =
                node;
            if *names != *properties.names {
                names = properties.names.into();
            }
            let at_start = node.at_start;
            let overrides = node.overrides.into_pairs().into();
            let spawn = scene.map(|ProjectScene(scene)| Spawn { scene, name, at_start, overrides });
            let motion = motion.map(|motion| motion.map(|number| number.0));
            nodes.push(NodeState {
                id,
                pose: node.pose.or(node.start).map(|pose| pose.map(|number| number.0)),
                unmoved: node.pose.is_none() && node.start.is_some(),
                visible,
                names: names.clone(),
                values: properties.values.into(),
                marks: node.changed,
                extra: Extra { motion, parent, spawn, custom }.boxed(),
            });
        }
        Ok(nodes)
    }
}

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

#[derive(Deserialize)]
struct ProjectScene(#[serde(deserialize_with = "project_scene")] Id);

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
