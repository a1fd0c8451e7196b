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
use super::exempt::{Exempt, Exemptions};
use crate::engine::direct::Direct;
use crate::engine::script::{static_variables, with_bases};
use crate::engine::{Held, OwnClass, object_id, same, tree};
use crate::level::Level;
use crate::tracking::{IGNORE_GROUP, interface, sound};

/// What a miss calls the signal connections to a node.
pub const CONNECTIONS: &str = "connections";
/// What a miss puts before the name of a static variable.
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
    /// The value of each of `properties`. None if it is not compared.
    pub values: Vec<Option<Variant>>,
    /// State that is none of `properties`, such as metadata, each with what a miss calls it.
    pub more: Vec<(String, Variant)>,
    /// Those that share a name are in the order of their positions.
    pub children: Vec<Record>,
}

/// Reads the level's root, and every autoload.
pub fn read(level: &Level, lists: &mut PropertyLists) -> Vec<Record> {
    let Some(root) = level.root.in_tree() else { return Vec::new() };
    let Some(tree_root) = tree::root() else { return Vec::new() };
    let mut reader = Reader {
        level,
        lists,
        describer: Describer::default(),
        players: player_ids(level),
        exemptions: Exemptions::find(&tree_root),
        classes: FxHashMap::default(),
        seen_scripts: FxHashSet::default(),
        ignore_group: IGNORE_GROUP.into(),
    };

    let mut records = Vec::new();
    let region = if interface::is_interface(&root) { Region::Interface } else { Region::World };
    records.extend(reader.read(Named { node: root, name: ".".into(), path: ".".into() }, region));

    for node in tree::children(&tree_root) {
        // A getter may have freed it. `DebugManager` holds debug mode's own switch.
        if node.is_instance_valid() && tree::in_autoload(&node) && node.get_name() != "DebugManager"
        {
            let name = format!("/{}", node.get_name());
            let path = node.get_path().to_string();
            records.extend(reader.read(Named { node, name, path }, Region::World));
        }
    }
    records
}

fn player_ids(level: &Level) -> Vec<InstanceId> {
    let mut ids = Vec::new();
    for slot in level.players.slots().iter() {
        if let Some(player) = slot.node() {
            ids.push(player.instance_id());
        }
    }
    ids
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

/// One reading of the whole tree.
struct Reader<'a> {
    level: &'a Level,
    lists: &'a mut PropertyLists,
    describer: Describer,
    players: Vec<InstanceId>,
    exemptions: Exemptions,
    classes: FxHashMap<GString, Class>,
    /// A script's static variables are read with its first node.
    seen_scripts: FxHashSet<InstanceId>,
    ignore_group: StringName,
}

/// A node that is about to be read, with the `name` and the `path` of its [`Record`].
struct Named {
    node: Gd<Node>,
    name: String,
    path: String,
}

/// Where a node lies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    World,
    /// At or under a `CanvasLayer`.
    Interface,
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
    /// Reads a node and all under it. None for one that is not compared.
    fn read(&mut self, named: Named, parent_region: Region) -> Option<Record> {
        let Named { node, name, path } = named;
        let instance = node.instance_id_unchecked();
        let class_name = Direct(&node).class()?;
        let class = *self.classes.entry(class_name.clone()).or_insert_with(|| Class::of(&node));

        let mut skipped = match self.exemptions.of(instance) {
            Some(Exempt::Whole) => return None,
            Some(Exempt::Properties(names)) => names.clone(),
            None => Vec::new(),
        };
        if class == Class::Skipped || self.is_ignored(&node) {
            return None;
        }

        let region = if class == Class::CanvasLayer { Region::Interface } else { parent_region };
        let role = self.role_of(&node, class, region);
        let properties = self.lists.of(&node, &class_name, role);
        if class == Class::AnimationPlayer && interface::is_playing_on_interface(&node) {
            skipped.push("current_animation".into());
        }
        let values = self.read_values(&node, &properties, &skipped);

        // A getter may have freed it.
        let more = self.read_more(&node.alive()?, class, role);
        // A checkpoint's look follows its progress.
        let children = if class == Class::Checkpoint {
            Vec::new()
        } else {
            self.read_children(&node, &path, region)
        };
        let id = self.level.locate(instance);
        Some(Record { instance, id, name, path, role, properties, values, more, children })
    }

    /// Whether the game has asked to leave a node alone, or it is about to be freed.
    fn is_ignored(&self, node: &Gd<Node>) -> bool {
        Direct(node).is_in_group(&self.ignore_group)
            || (!Direct(node).is_staying() && !same(node, &self.level.root))
    }

    fn role_of(&self, node: &Gd<Node>, class: Class, region: Region) -> Role {
        if class == Class::Camera {
            Role::Camera
        } else if class == Class::Sound {
            Role::Passing
        } else if self.players.contains(&node.instance_id_unchecked()) {
            Role::Player
        } else if region == Region::World {
            Role::World
        } else {
            role_in_interface(node)
        }
    }

    fn read_values(
        &mut self,
        node: &Gd<Node>,
        properties: &[Property],
        skipped: &[String],
    ) -> Vec<Option<Variant>> {
        let mut values = Vec::with_capacity(properties.len());
        for property in properties {
            if !skipped.contains(&property.text)
                && let Some(value) = Direct(node).get(&property.name)
            {
                values.push(self.describer.describe(value));
            } else {
                values.push(None);
            }
        }
        values
    }

    /// Reads what goes into [`Record::more`].
    fn read_more(&mut self, node: &Gd<Node>, class: Class, role: Role) -> Vec<(String, Variant)> {
        let mut more = Vec::new();
        if class == Class::Sound {
            more.push(("stream".into(), describe_loop(node).to_variant()));
        } else if class == Class::Tiles {
            more.extend(describe::painted_cells(node));
        }
        if role == Role::Passing || role == Role::OpenMenu {
            return more;
        }

        for name in node.get_meta_list().iter_shared() {
            // Metadata whose name begins with an underscore is the engine's.
            if !name.begins_with("_")
                && let Some(value) = self.describer.describe(node.get_meta(&name))
            {
                more.push((format!("metadata/{name}"), value));
            }
        }

        if let Some(script) = Direct(node).script().as_ref().and_then(object_id) {
            more.push((CONNECTIONS.into(), describe::connections(node)));
            if self.seen_scripts.insert(script) {
                self.add_static_variables(node, &mut more);
            }
        }
        more
    }

    fn add_static_variables(&mut self, node: &Gd<Node>, more: &mut Vec<(String, Variant)>) {
        for script in with_bases(node.get_script()) {
            for name in static_variables(&script) {
                if let Some(value) = self.describer.describe(script.get(&name)) {
                    more.push((format!("{STATIC}{name}"), value));
                }
            }
        }
    }

    fn read_children(
        &mut self,
        parent: &Gd<Node>,
        parent_path: &str,
        region: Region,
    ) -> Vec<Record> {
        let mut authored = Vec::new();
        let mut made = Vec::new();
        for node in tree::children(parent) {
            let name = GString::from(&Direct(&node).name().unwrap_or_default());
            let name = String::from_iter(name.chars());
            let path =
                if parent_path == "." { name.clone() } else { format!("{parent_path}/{name}") };
            match kind_of_made_node(&node, &name) {
                Some(kind) => made.push(Named { node, name: kind, path }),
                None => authored.push(Named { node, name, path }),
            }
        }
        // Nodes of one kind are matched by where they stand, since they may return in any order.
        made.sort_by_cached_key(|child| rounded_position(&child.node));

        let mut records = Vec::new();
        for child in authored.into_iter().chain(made) {
            records.extend(self.read(child, region));
        }
        records
    }
}

fn role_in_interface(node: &Gd<Node>) -> Role {
    if interface::is_fade(node) {
        Role::Passing
    } else if !interface::is_menu(node) {
        Role::Hud
    } else if interface::is_on_screen(node) {
        Role::OpenMenu
    } else {
        Role::Passing
    }
}

/// Names the looping stream that a sound player plays. Empty if it plays none.
fn describe_loop(player: &Gd<Node>) -> String {
    match sound::playing_loop(player) {
        Some(stream) => {
            format!("{} {}{}", stream.get_class(), stream.get_path(), stream.get_name())
        }
        None => String::new(),
    }
}

fn rounded_position(node: &Gd<Node>) -> [i32; 2] {
    let position = node.get("position").try_to::<Vector2>().unwrap_or_default();
    position.round().to_vector2i().to_array()
}

/// The class and scene file of a node that code has made, whose `name` may be another next time.
/// None for a node that keeps its name.
fn kind_of_made_node(node: &Gd<Node>, name: &str) -> Option<String> {
    if Direct(node).owner().is_some() {
        return None;
    }
    // A node that changes its parent loses its owner, and so do its parts, which keep their names.
    let file = Direct(node).scene_file();
    if file.is_empty() && !tree::is_unnamed(name) {
        return None;
    }
    Some(format!("{}:{file}", node.get_class()))
}
