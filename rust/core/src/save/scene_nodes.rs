//! The nodes of one scene file, and finding each again after the file was edited.

use super::number_json::Whole;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::Id;
use crate::world::{NodeId, Step};

/// What a save knows of a scene file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneNodes {
    /// Changes whenever the file does.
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
    /// From the scene's root.
    pub path: NodeId,
    /// Where it starts in the scene, in whole pixels.
    pub place: [i32; 2],
    /// The id that Godot 4.6 and later give it, or 0.
    pub unique_id: i32,
}

/// Its parent, its name, x, y and its id. The root has no name.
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
    pub is_found: bool,
}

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
        pairing.unchanged(&earlier);
        pairing.by_place(&earlier, &newer);
        pairing.by_name(&earlier);

        let taken: HashSet<_> = newer.iter().map(|listed| &listed.node.path).collect();
        let mut matches: HashMap<NodeId, Match> = HashMap::new();
        for Listed { kind, node } in earlier {
            let found = pairing.paired.get(&node.path).copied();
            let path = match (found, node.path.split()) {
                (Some(path), _) => path.clone(),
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
            nodes.retain(|node| node.path.lineage().all(|above| above != path));
        }
    }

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

impl<'a> Pairing<'a> {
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

    fn unchanged(&mut self, earlier: &[Listed<'a>]) {
        for listed in earlier {
            // A part goes with its parent, even if that now has the name of another.
            if self.is_parent_in_place(listed) && self.is_alike_at(listed, &listed.node.path) {
                self.pair(listed, &listed.node.path);
            }
        }
    }

    /// This comes before the names, since an importer may have numbered its nodes anew.
    fn by_place(&mut self, earlier: &[Listed<'a>], newer: &[Listed<'a>]) {
        let newer_groups = by_kind_and_place(newer);
        let earlier_groups = by_kind_and_place(earlier);
        for listed in earlier {
            let expected = self.expected_path(listed);
            if self.is_alike_at(listed, &expected) {
                self.pair(listed, &expected);
                continue;
            }
            let group = (listed.kind, listed.node.place);
            let (Some(rivals), Some(candidates)) =
                (earlier_groups.get(&group), newer_groups.get(&group))
            else {
                continue;
            };
            if !listed.is_told_by_place() {
                continue;
            }
            let rivals = only(rivals, |path| !self.paired.contains_key(path));
            let candidate = only(candidates, |path| self.free.contains_key(path));
            if let (Some(_), Some(path)) = (rivals, candidate) {
                self.pair(listed, path);
            }
        }
    }

    fn by_name(&mut self, earlier: &[Listed<'a>]) {
        for listed in earlier {
            self.pair(listed, &self.expected_path(listed));
        }
    }

    /// Does nothing if either is paired already.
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

    fn is_parent_in_place(&self, listed: &Listed) -> bool {
        self.expected_path(listed) == listed.node.path
    }

    fn is_alike_at(&self, listed: &Listed, path: &NodeId) -> bool {
        self.free
            .get(path)
            .is_some_and(|other| other.kind == listed.kind && other.node.place == listed.node.place)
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
    found.next().is_none().then_some(first)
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
