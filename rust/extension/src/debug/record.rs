//! Reading every node, for the rollback check.
//!
//! It reads whatever a scene file would store, and every script variable. It knows nothing of what the
//! trackers read, or it would miss whatever they miss.

use std::collections::BTreeSet;
use std::rc::Rc;

use checkpoints_core::jobs::Side;
use checkpoints_core::world::NodeId;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compared::{Property, PropertyLists, Role};
use super::describe::{self, Describer};
use crate::engine::direct::Direct;
use crate::engine::script::{static_variables, with_bases};
use crate::engine::settings::KEPT_AUTOLOADS;
use crate::engine::{Held, OwnClass, object_id, same, tree};
use crate::level::Level;
use crate::tracking::{IGNORE_GROUP, interface, sound};

/// What a miss calls the signal connections to a node.
pub const CONNECTIONS: &str = "connections";
/// What it puts before the name of a static variable.
pub const STATIC: &str = "static ";
/// These change by themselves.
const SKIPPED_CLASSES: [&str; 2] = ["GPUParticles2D", "CPUParticles2D"];
const SKIPPED_OWN: [OwnClass; 3] = [OwnClass::Manager, OwnClass::Tracker, OwnClass::Indicator];

/// How one node stood, with all under it.
pub struct Record {
    pub instance: InstanceId,
    /// Its world and its id there, if it is tracked.
    pub id: Option<(Side, NodeId)>,
    /// Its name. A node that code has made has another name each time, so it goes by its kind.
    pub name: String,
    /// From the level's root, or from the tree's.
    pub path: String,
    pub role: Role,
    pub properties: Rc<[Property]>,
    /// One for each of those. None if it is not compared.
    pub values: Vec<Option<Variant>>,
    /// What no such property holds, by what a miss calls it.
    pub more: Vec<(String, Variant)>,
    /// Those that share a name are in the order of their positions.
    pub children: Vec<Record>,
}

/// The level's root, and every autoload.
pub fn read(level: &Level, lists: &mut PropertyLists) -> Vec<Record> {
    let (Some(root), Some(top)) = (level.root.in_tree(), tree::root()) else {
        return Vec::new();
    };
    let mut reader = Reader {
        level,
        lists,
        describer: Describer::default(),
        players: level
            .players
            .slots()
            .iter()
            .filter_map(|slot| Some(slot.node()?.instance_id()))
            .collect(),
        exempt: exempt(&top),
        classes: FxHashMap::default(),
        seen_scripts: FxHashSet::default(),
        ignore_group: IGNORE_GROUP.into(),
    };
    let mut records =
        Vec::from_iter(reader.read(&root, ".".into(), ".".into(), interface::is_interface(&root)));
    for node in tree::children(&top) {
        if node.is_instance_valid() && tree::in_autoload(&node) && node.get_name() != "DebugManager"
        {
            records.extend(reader.read(
                &node,
                format!("/{}", node.get_name()),
                node.get_path().to_string(),
                false,
            ));
        }
    }
    records
}

impl Record {
    /// The value of a property, or of something in `more`.
    pub fn value(&self, name: &str) -> Option<&Variant> {
        match self.properties.iter().position(|property| property.text == name) {
            Some(index) => self.values.get(index)?.as_ref(),
            None => self.more.iter().find(|(own, _)| own == name).map(|(_, value)| value),
        }
    }

    /// Calls `visit` with this record and with each under it.
    pub fn visit(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        for child in &self.children {
            child.visit(visit);
        }
    }
}

/// Removes the tracked `nodes` from `records`, at any depth.
pub fn remove(records: &mut Vec<Record>, nodes: &BTreeSet<(Side, NodeId)>) {
    records.retain(|record| record.id.as_ref().is_none_or(|id| !nodes.contains(id)));
    for record in records {
        remove(&mut record.children, nodes);
    }
}

/// The nodes that return to another moment than the checkpoint, each with the properties that do. With
/// none, the whole node is exempt.
fn exempt(top: &Gd<Node>) -> FxHashMap<InstanceId, Vec<String>> {
    let mut targets = Vec::new();
    for tracker in
        top.find_children_ex("*").type_(&OwnClass::Tracker.name()).owned(false).done().iter_shared()
    {
        if tracker.get("restore_to").booleanize()
            && let Ok(path) = tracker.get("target").try_to::<NodePath>()
            && let Ok(listed) = tracker.get("properties").try_to::<PackedStringArray>()
            && let Some(target) =
                tracker.get_node_or_null(&path).or_else(|| top.get_node_or_null(&path))
        {
            let is_whole = tracker.get("scope").booleanize()
                || tracker.get("all_script_variables").booleanize();
            let listed = listed.as_slice().iter().map(GString::to_string).collect();
            targets.push((target, if is_whole { Vec::new() } else { listed }));
        }
    }
    for entry in KEPT_AUTOLOADS.get() {
        let mut parts = entry.splitn(2, ':').map(|part| part.trim().to_owned());
        if let Some(target) = parts.next().and_then(|name| top.get_node_or_null(&name)) {
            targets.push((target, parts.collect()));
        }
    }
    let mut exempt: FxHashMap<InstanceId, Vec<String>> = FxHashMap::default();
    // Those that are whole come last, and replace the others.
    targets.sort_by_key(|(_, listed)| listed.is_empty());
    for (target, mut listed) in targets {
        let known = exempt.entry(target.instance_id()).or_default();
        if listed.is_empty() { known.clear() } else { known.append(&mut listed) }
    }
    exempt
}

struct Reader<'a> {
    level: &'a Level,
    lists: &'a mut PropertyLists,
    describer: Describer,
    players: Vec<InstanceId>,
    exempt: FxHashMap<InstanceId, Vec<String>>,
    classes: FxHashMap<GString, Class>,
    /// A script's static variables are read with its first node.
    seen_scripts: FxHashSet<InstanceId>,
    ignore_group: StringName,
}

/// What sets a class apart for the check.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Ordinary,
    Skipped,
    Checkpoint,
    CanvasLayer,
    Camera,
    Sound,
    Tiles,
    AnimationPlayer,
}

impl Class {
    fn of(node: &Gd<Node>) -> Self {
        if SKIPPED_CLASSES.iter().any(|class| node.is_class(*class))
            || SKIPPED_OWN.iter().any(|class| class.has(node))
        {
            Self::Skipped
        } else if OwnClass::Checkpoint.has(node) {
            Self::Checkpoint
        } else if interface::is_canvas_layer(node) {
            Self::CanvasLayer
        } else if interface::is_camera(node) {
            Self::Camera
        } else if sound::is_sound_player(node) {
            Self::Sound
        } else if node.is_class("TileMap") || node.is_class("TileMapLayer") {
            Self::Tiles
        } else if node.is_class("AnimationPlayer") {
            Self::AnimationPlayer
        } else {
            Self::Ordinary
        }
    }
}

impl Reader<'_> {
    fn read(
        &mut self,
        node: &Gd<Node>,
        name: String,
        path: String,
        is_in_interface: bool,
    ) -> Option<Record> {
        let (instance, class_name) = (node.instance_id_unchecked(), Direct(node).class()?);
        let class = *self.classes.entry(class_name.clone()).or_insert_with(|| Class::of(node));
        let exempt = self.exempt.get(&instance).cloned();
        if class == Class::Skipped
            || exempt.as_ref().is_some_and(Vec::is_empty)
            || Direct(node).is_in_group(&self.ignore_group)
            || (!Direct(node).is_staying() && !same(node, &self.level.root))
        {
            return None;
        }
        let is_interface = is_in_interface || class == Class::CanvasLayer;
        let role = self.role_of(node, class, is_interface);
        let properties = self.lists.of(node, &class_name, role);
        let mut skipped = exempt.unwrap_or_default();
        if class == Class::AnimationPlayer && interface::is_playing_on_interface(node) {
            skipped.push("current_animation".into());
        }
        let mut values = Vec::with_capacity(properties.len());
        for property in properties.iter() {
            values.push(match skipped.contains(&property.text) {
                true => None,
                false => Direct(node)
                    .get(&property.name)
                    .and_then(|value| self.describer.describe(value)),
            });
        }
        // A getter may have freed it.
        let more = self.read_more(&node.alive()?, class, role);
        // A checkpoint's look follows its progress.
        let children = if class == Class::Checkpoint {
            Vec::new()
        } else {
            self.read_children(node, &path, is_interface)
        };
        Some(Record {
            instance,
            id: self.level.locate(instance),
            name,
            path,
            role,
            properties,
            values,
            more,
            children,
        })
    }

    fn role_of(&self, node: &Gd<Node>, class: Class, is_interface: bool) -> Role {
        match class {
            Class::Camera => Role::Camera,
            Class::Sound => Role::Passing,
            _ if self.players.contains(&node.instance_id_unchecked()) => Role::Player,
            _ if !is_interface => Role::World,
            _ if interface::is_fade(node) => Role::Passing,
            _ if !interface::is_menu(node) => Role::Hud,
            _ if interface::is_on_screen(node) => Role::OpenMenu,
            _ => Role::Passing,
        }
    }

    fn read_more(&mut self, node: &Gd<Node>, class: Class, role: Role) -> Vec<(String, Variant)> {
        let mut more = Vec::new();
        if class == Class::Sound {
            let stream = sound::playing_loop(node).map(|stream| {
                format!("{} {}{}", stream.get_class(), stream.get_path(), stream.get_name())
            });
            more.push(("stream".into(), stream.unwrap_or_default().to_variant()));
        } else if class == Class::Tiles {
            more.extend(describe::painted_cells(node));
        }
        if role == Role::Passing || role == Role::OpenMenu {
            return more;
        }
        // Those that begin so are the engine's.
        for name in node.get_meta_list().iter_shared().filter(|name| !name.begins_with("_")) {
            more.extend(
                self.describer
                    .describe(node.get_meta(&name))
                    .map(|value| (format!("metadata/{name}"), value)),
            );
        }
        let Some(script) = Direct(node).script().as_ref().and_then(object_id) else { return more };
        more.push((CONNECTIONS.into(), describe::connections(node)));
        if self.seen_scripts.insert(script) {
            for script in with_bases(node.get_script()) {
                for name in static_variables(&script) {
                    more.extend(
                        self.describer
                            .describe(script.get(&name))
                            .map(|value| (format!("{STATIC}{name}"), value)),
                    );
                }
            }
        }
        more
    }

    fn read_children(
        &mut self,
        parent: &Gd<Node>,
        parent_path: &str,
        is_interface: bool,
    ) -> Vec<Record> {
        let (mut authored, mut made) = (Vec::new(), Vec::new());
        for child in tree::children(parent) {
            let name = String::from_iter(
                GString::from(&Direct(&child).name().unwrap_or_default()).chars(),
            );
            let path =
                if parent_path == "." { name.clone() } else { format!("{parent_path}/{name}") };
            match kind_of_made_node(&child, &name) {
                Some(kind) => made.push((child, kind, path)),
                None => authored.push((child, name, path)),
            }
        }
        made.sort_by_cached_key(|(child, ..)| place(child));
        let all = authored.into_iter().chain(made);
        all.filter_map(|(child, name, path)| self.read(&child, name, path, is_interface)).collect()
    }
}

fn place(node: &Gd<Node>) -> [i32; 2] {
    node.get("position").try_to::<Vector2>().unwrap_or_default().round().to_vector2i().to_array()
}

/// What a node goes by whose `name` does not last. One that changes its parent loses its owner, and so
/// do its parts, which keep their names.
fn kind_of_made_node(node: &Gd<Node>, name: &str) -> Option<String> {
    if Direct(node).owner().is_some() {
        return None;
    }
    let file = Direct(node).scene_file();
    (!file.is_empty() || tree::is_unnamed(name)).then(|| format!("{}:{file}", node.get_class()))
}
