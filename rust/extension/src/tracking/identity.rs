//! Names for nodes that are the same in every run of a level.
//!
//! An id is the path from the level's root, except where the engine's name would differ between
//! runs: a scene tile is `(x, y)`, an unnamed node is `#index`, a spawn is `<spawn n>`.

use checkpoints_core::Id;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::World;
use super::tile::Tile;
use crate::engine::tree::is_unnamed;
use crate::engine::{Held, same, tree};

const ROOT: &str = ".";
const SPAWN: &str = "<spawn ";

/// The path of `node` under `root`, in stable names.
pub fn stable_path(root: &Gd<Node>, node: &Gd<Node>) -> String {
    let steps = tree::lineage(node).take_while(|step| !same(step, root));
    let mut segments: Vec<_> = steps.map(|step| segment_of(&step)).collect();
    segments.reverse();
    if segments.is_empty() { ROOT.into() } else { segments.join("/") }
}

pub(super) fn of_player(seat: usize) -> Id {
    format!("<player {}>", seat + 1).into()
}

pub(super) fn of_spawn(serial: u64) -> Id {
    format!("{SPAWN}{serial}>").into()
}

/// Whether `id` is of a spawn or of a part of one.
pub(super) fn is_transient(id: &str) -> bool {
    id.starts_with(SPAWN)
}

/// The last part of the node's id.
pub(super) fn segment_of(node: &Gd<Node>) -> String {
    segment(node, &node.get_name(), Tile::of(node).as_ref())
}

/// The same, where its name and cell are known.
pub(super) fn segment(node: &Gd<Node>, name: &StringName, tile: Option<&Tile>) -> String {
    match (tile, String::from_iter(GString::from(name).chars())) {
        (Some(tile), _) => tile.cell.to_string(),
        (None, name) if is_unnamed(&name) => {
            let authored = node.get_parent().as_ref().map_or(0, count_authored);
            format!("#{}", node.get_index_ex().include_internal(true).done() - authored)
        }
        (None, name) => name,
    }
}

/// How many children come from the scene file. They precede those that code adds, whose ids must
/// not shift when the level is edited.
fn count_authored(parent: &Gd<Node>) -> i32 {
    let (mut low, mut high) = (0, parent.get_child_count());
    while low < high {
        let middle = low.midpoint(high);
        match parent.get_child(middle).and_then(|child| child.get_owner()) {
            Some(_) => low = middle + 1,
            None => high = middle,
        }
    }
    low
}

pub(super) fn join(parent: &str, segment: &str) -> Id {
    if parent == ROOT { segment.into() } else { [parent, "/", segment].concat().into() }
}

/// The ids of nodes that are not tracked themselves, such as the parents of those that are. They
/// are kept because an index changes when a sibling goes.
#[derive(Default)]
pub(super) struct Places {
    ids: FxHashMap<InstanceId, Id>,
    nodes: FxHashMap<Id, Gd<Node>>,
}

impl Places {
    pub fn name(&mut self, node: &Gd<Node>, id: Id) {
        self.ids.insert(node.instance_id_unchecked(), id.clone());
        self.nodes.insert(id, node.clone());
    }

    pub fn id(&self, node: &Gd<Node>) -> Option<&Id> {
        self.ids.get(&node.instance_id_unchecked())
    }

    pub fn forget_freed(&mut self) {
        self.ids.retain(|instance, _| instance.lookup_validity());
        self.nodes.retain(|_, node| node.is_instance_valid());
    }
}

impl World {
    /// The id of any node, tracked or not. Outside the root it begins with a slash.
    pub(super) fn id_of(&mut self, node: &Gd<Node>) -> Id {
        if same(node, &self.root) {
            return ROOT.into();
        }
        if let Some(slot) = self.lookout.slot(node.instance_id_unchecked()) {
            return self.entries[slot].id.clone();
        }
        if let Some(id) = self.places.id(node) {
            return id.clone();
        }
        let parent = node.get_parent().map(|parent| self.id_of(&parent)).unwrap_or_default();
        let id = join(&parent, &segment_of(node));
        self.places.name(node, id.clone());
        id
    }

    /// The node that has this id now, if it is in the tree to stay.
    pub(super) fn find(&self, id: &str) -> Option<Gd<Node>> {
        let usable = |node: &Gd<Node>| node.is_inside_tree() && !tree::is_doomed(node);
        let mut segments = Vec::new();
        let mut rest = id;
        let known = loop {
            if let Some(&slot) = self.by_id.get(rest) {
                break self.entries[slot].node();
            }
            let place = self.places.nodes.get(rest).and_then(Held::alive).filter(usable);
            if rest == ROOT || place.is_some() {
                break place.or_else(|| self.root.alive());
            }
            let (parent, segment) = rest.rsplit_once('/').unwrap_or((ROOT, rest));
            segments.push(segment);
            rest = parent;
        };
        segments.into_iter().rev().try_fold(known?, child).filter(usable)
    }
}

/// Only a child is ever found, so an id from a save cannot lead out of the level.
fn child(parent: Gd<Node>, wanted: &str) -> Option<Gd<Node>> {
    // Each node of a section that was unloaded asks for it, so a miss must not walk the children.
    let is_name = !wanted.starts_with(['#', '(']);
    if is_name && !parent.has_node(wanted) {
        return None;
    }
    let children = parent.get_children();
    children.iter_shared().find(|child| segment_of(child) == wanted)
}
