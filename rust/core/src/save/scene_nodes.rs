//! The nodes of one scene file, and finding each again after the file was edited.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::number_json::Whole;
use crate::Id;
use crate::world::{NodeId, Step};

/// What a save knows of a scene file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneNodes {
    /// A hash that changes whenever the file does.
    pub hash: Id,
    /// Its nodes by their kinds. A kind is the scene of an instance, or else a script or a class.
    pub nodes: BTreeMap<Id, Vec<PlacedNode>>,
    /// Each `checkpoint_id` that it sets. Those stay when their nodes are renamed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub checkpoint_ids: BTreeSet<Id>,
}

/// One node of a scene file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Row", into = "Row")]
pub struct PlacedNode {
    /// Its path from the scene's root.
    pub path: NodeId,
    /// Where it starts in the scene, in whole pixels.
    pub place: [i32; 2],
    /// The id that Godot 4.6 and later give it, or 0.
    pub unique_id: i32,
}

/// A [`PlacedNode`] as a save holds it: `[parent, name, x, y, unique_id]`. The root has no name.
#[derive(Serialize, Deserialize)]
struct Row(NodeId, Id, Whole, Whole, Whole);

impl From<Row> for PlacedNode {
    fn from(Row(parent, name, x, y, unique_id): Row) -> Self {
        let path = if name.is_empty() { parent } else { parent.join(Step::Name(name)) };
        Self { path, place: [x.0 as i32, y.0 as i32], unique_id: unique_id.0 as i32 }
    }
}

impl From<PlacedNode> for Row {
    fn from(PlacedNode { path, place: [x, y], unique_id }: PlacedNode) -> Self {
        let [x, y, unique_id] = [x, y, unique_id].map(|number| Whole(number.into()));
        match path.split() {
            Some((parent, Step::Name(name))) => Self(parent.clone(), name.clone(), x, y, unique_id),
            _ => Self(path, Id::default(), x, y, unique_id),
        }
    }
}

/// What has become of one node of the earlier file.
#[derive(Debug)]
pub(super) struct Match {
    /// Its kind in the earlier file.
    pub kind: Id,
    /// Its path now. If it was not found, this is a path that no node has.
    pub path: NodeId,
    /// Whether the newer file still has it.
    pub is_found: bool,
}

/// A node of a scene file, with its kind.
#[derive(Clone, Copy)]
struct Listed<'a> {
    kind: &'a Id,
    node: &'a PlacedNode,
}

/// Pairs the nodes of two versions of a file. Each is paired once, by the surest sign first.
struct Pairing<'a> {
    /// The nodes of the newer file that are not paired yet.
    free: HashMap<&'a NodeId, Listed<'a>>,
    /// From the earlier path to the newer.
    paired: HashMap<&'a NodeId, &'a NodeId>,
}

impl SceneNodes {
    /// What has become of each of its nodes in `newer`, by the earlier path.
    pub(super) fn match_to(&self, newer: &Self) -> HashMap<NodeId, Match> {
        let earlier = self.parents_first();
        let newer = newer.parents_first();
        let mut pairing = Pairing {
            free: newer.iter().map(|listed| (&listed.node.path, *listed)).collect(),
            paired: HashMap::new(),
        };

        pairing.by_unique_id(&earlier, &newer);
        pairing.by_being_unchanged(&earlier);
        pairing.by_place(&earlier, &newer);
        pairing.by_name(&earlier);

        let taken: HashSet<_> = newer.iter().map(|listed| &listed.node.path).collect();
        let mut matches: HashMap<NodeId, Match> = HashMap::new();
        for Listed { kind, node } in earlier {
            let found = pairing.paired.get(&node.path).copied();
            let path = match (found, node.path.split()) {
                (Some(path), _) => path.clone(),
                // A node that was removed stays under its parent, wherever that has gone.
                (None, Some((parent, step))) => {
                    let parent = matches.get(parent).map_or(parent, |above| &above.path);
                    vacant_path(parent, step, &taken)
                }
                (None, None) => NodeId::default(),
            };
            let is_found = found.is_some();
            matches.insert(node.path.clone(), Match { kind: kind.clone(), path, is_found });
        }
        matches
    }

    /// Forgets a node and all under it, so that they are not looked for.
    pub(super) fn forget(&mut self, path: &NodeId) {
        for nodes in self.nodes.values_mut() {
            nodes.retain(|node| !node.is_at_or_under(path));
        }
    }

    /// All its nodes, sorted by depth, so that a node's parent is dealt with before it.
    fn parents_first(&self) -> Vec<Listed<'_>> {
        let mut listed = Vec::new();
        for (kind, nodes) in &self.nodes {
            for node in nodes {
                listed.push(Listed { kind, node });
            }
        }
        listed.sort_by_cached_key(|listed| listed.node.path.lineage().count());
        listed
    }
}

impl PlacedNode {
    fn is_at_or_under(&self, path: &NodeId) -> bool {
        self.path.lineage().any(|above| above == path)
    }
}

impl<'a> Pairing<'a> {
    /// Pairs the roots, and the nodes that have the same id from Godot.
    fn by_unique_id(&mut self, earlier: &[Listed<'a>], newer: &[Listed<'a>]) {
        let by_id: HashMap<_, _> =
            newer.iter().map(|listed| (listed.node.unique_id, &listed.node.path)).collect();
        for listed in earlier {
            if listed.node.path == NodeId::default() {
                // A root is the root, whatever it is called.
                self.pair(listed, &NodeId::default());
            } else if listed.node.unique_id > 0
                && let Some(path) = by_id.get(&listed.node.unique_id)
            {
                self.pair(listed, path);
            }
        }
    }

    /// Pairs the nodes that have kept their path, their kind and their place.
    fn by_being_unchanged(&mut self, earlier: &[Listed<'a>]) {
        for listed in earlier {
            // A part goes with its parent, even if that now has the name of another.
            if self.is_parent_in_place(listed) && self.is_alike_at(listed, &listed.node.path) {
                self.pair(listed, &listed.node.path);
            }
        }
    }

    /// Pairs the nodes that have kept their kind and their place. This comes before the names,
    /// since an importer may have numbered its nodes anew.
    fn by_place(&mut self, earlier: &[Listed<'a>], newer: &[Listed<'a>]) {
        let newer_groups = by_kind_and_place(newer);
        let earlier_groups = by_kind_and_place(earlier);
        for listed in earlier {
            // Its parent may have been paired only in this pass.
            let expected = self.expected_path(listed);
            if self.is_alike_at(listed, &expected) {
                self.pair(listed, &expected);
                continue;
            }

            if !listed.is_told_by_place() {
                continue;
            }
            let group = (listed.kind, listed.node.place);
            let Some(rivals) = earlier_groups.get(&group) else { continue };
            let Some(candidates) = newer_groups.get(&group) else { continue };

            // With several unpaired nodes on either side, any pairing would be a guess.
            let is_alone = only(rivals, |path| !self.paired.contains_key(path)).is_some();
            if is_alone && let Some(path) = only(candidates, |path| self.free.contains_key(path)) {
                self.pair(listed, path);
            }
        }
    }

    /// Pairs the nodes that have kept their name and their parent, whatever else has changed.
    fn by_name(&mut self, earlier: &[Listed<'a>]) {
        for listed in earlier {
            self.pair(listed, &self.expected_path(listed));
        }
    }

    /// Pairs a node with the one at the path `newer`, unless there is none or either is paired
    /// already.
    fn pair(&mut self, earlier: &Listed<'a>, newer: &NodeId) {
        if !self.paired.contains_key(&earlier.node.path)
            && let Some(found) = self.free.remove(newer)
        {
            self.paired.insert(&earlier.node.path, &found.node.path);
        }
    }

    /// Where a node is if it has only gone along with its parent.
    fn expected_path(&self, listed: &Listed) -> NodeId {
        if let Some((parent, step)) = listed.node.path.split()
            && let Some(parent) = self.paired.get(parent)
        {
            return parent.join(step.clone());
        }
        listed.node.path.clone()
    }

    /// Whether nothing shows that a node's parent has another path now.
    fn is_parent_in_place(&self, listed: &Listed) -> bool {
        self.expected_path(listed) == listed.node.path
    }

    /// Whether the newer file has an unpaired node at `path` with the kind and the place of
    /// `listed`.
    fn is_alike_at(&self, listed: &Listed, path: &NodeId) -> bool {
        let Some(other) = self.free.get(path) else { return false };
        other.kind == listed.kind && other.node.place == listed.node.place
    }
}

impl Listed<'_> {
    /// Whether another node of its kind at its place is likely to be the same one.
    fn is_told_by_place(&self) -> bool {
        if self.kind.starts_with("res://") {
            return true;
        }
        // Folders and timers all stand at the origin. A checkpoint has `checkpoint_id` for this.
        self.node.place != [0, 0] && &**self.kind != "Checkpoint"
    }
}

/// The paths of the nodes that share a kind and a place.
type Groups<'a> = HashMap<(&'a Id, [i32; 2]), Vec<&'a NodeId>>;

fn by_kind_and_place<'a>(nodes: &[Listed<'a>]) -> Groups<'a> {
    let mut groups = Groups::new();
    for Listed { kind, node } in nodes {
        groups.entry((kind, node.place)).or_default().push(&node.path);
    }
    groups
}

/// The one of `paths` that is `wanted`, unless there are none or several.
fn only<'a>(paths: &[&'a NodeId], wanted: impl Fn(&NodeId) -> bool) -> Option<&'a NodeId> {
    let mut found = paths.iter().filter(|path| wanted(path));
    let first = found.next()?;
    if found.next().is_some() { None } else { Some(first) }
}

/// A path for a node that was removed. What was saved of it must not reach a node that has its name now.
fn vacant_path(parent: &NodeId, step: &Step, taken: &HashSet<&NodeId>) -> NodeId {
    let path = parent.join(step.clone());
    if taken.contains(&path) {
        parent.join(Step::Name(format!("{step} (removed)").into()))
    } else {
        path
    }
}
