//! Following a save's nodes to where an update has renamed or moved them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use crate::save::Save;
use crate::save::scene_nodes::{Match, SceneNodes};
use crate::world::{NodeId, NodeState, Step};
use crate::{Id, Progress, Room, Scope};

/// A scene is not instanced deeper than this, whatever an edited save says.
const MAX_INSTANCE_DEPTH: usize = 64;

/// A node that play had freed or changed, and that its scene no longer has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unmatched {
    /// The level's scene file.
    pub scene: Id,
    /// Its path in the save.
    pub node: NodeId,
}

/// What has become of the nodes of each scene file.
struct Matches(HashMap<Id, HashMap<NodeId, Match>>);

/// Where a saved id leads now.
struct Followed {
    id: NodeId,
    /// The outermost node on the way that was not found, by its saved id.
    lost: Option<NodeId>,
}

/// Renames nodes as the scene files have. `edited` has each file of the save that has changed.
pub fn follow_edited_scenes(
    save: &mut Save,
    edited: BTreeMap<Id, Arc<SceneNodes>>,
) -> BTreeSet<Unmatched> {
    let mut unmatched = BTreeSet::new();
    if edited.is_empty() {
        return unmatched;
    }
    let mut matches = Matches(HashMap::new());
    for (file, earlier) in &save.scenes {
        matches.0.insert(file.clone(), earlier.match_to(edited.get(file).unwrap_or(earlier)));
    }
    save.scenes.extend(edited);
    let checkpoint_ids = save.checkpoint_ids();

    for level in save.levels.values_mut().map(Arc::make_mut) {
        for (index, room) in level.progress.worlds.rooms.clone().iter().enumerate() {
            let spawns = spawn_scenes(room);
            let follow = |id: &NodeId| matches.follow(&room.place.scene, &spawns, id);
            for id in played_nodes(room) {
                // What was lost in a spawn has no path that a migration could name.
                if let Some(node) = follow(id).lost.filter(|node| !node.is_in_spawn()) {
                    unmatched.insert(Unmatched { scene: room.place.scene.clone(), node });
                }
            }
            rename_in_room(&mut level.progress, index, &checkpoint_ids, &mut |id| follow(id).id);
        }
    }
    unmatched
}

/// Gives the nodes and checkpoints of one room the ids that `rename` has for them. `checkpoint_ids`
/// are no paths, though they may look like one.
pub fn rename_in_room(
    progress: &mut Progress,
    index: usize,
    checkpoint_ids: &BTreeSet<Id>,
    rename: &mut dyn FnMut(&NodeId) -> NodeId,
) {
    let Some(room) = progress.worlds.rooms.get_mut(index).map(Arc::make_mut) else { return };
    for snapshot in room.world.snapshots_mut() {
        Arc::make_mut(snapshot).rename_nodes(rename);
    }
    room.sections.rename_nodes(rename);
    for player in &mut room.players {
        *player = rename(player);
    }

    let prefix = match progress.worlds.scope {
        Scope::Level => String::new(),
        Scope::Game => format!("{index}:"),
    };
    let mut rename_checkpoint = |id: &Id| -> Id {
        if let Some(name) = id.strip_prefix(&prefix)
            && !checkpoint_ids.contains(name)
            && let Some(path) = NodeId::parse(name)
            && rename(&path) != path
        {
            return format!("{prefix}{}", rename(&path)).into();
        }
        id.clone()
    };
    for reached in &mut progress.route.reached {
        reached.id = rename_checkpoint(&reached.id);
    }
    for ids in [&mut progress.route.reopened, &mut progress.rewarded] {
        *ids = ids.iter().map(&mut rename_checkpoint).collect();
    }
}

impl Matches {
    fn follow(&self, level: &Id, spawns: &HashMap<NodeId, Id>, id: &NodeId) -> Followed {
        let steps = id.to_steps();
        let mut scene = level;
        let mut saved = NodeId::default();
        let mut rest = steps.as_slice();
        if let [first @ Step::Spawn(_), parts @ ..] = rest
            && let Some(file) = spawns.get(&first.clone().into())
        {
            (scene, saved, rest) = (file, first.clone().into(), parts);
        }

        // Each round takes the steps that one scene file knows, and goes on in the scene that they lead to.
        let mut followed = Followed { id: saved.clone(), lost: None };
        for _ in 0..MAX_INSTANCE_DEPTH {
            let Some(nodes) = self.0.get(scene) else { break };
            let Some((found, length)) = longest_match(nodes, rest) else { break };
            let Some((own, below)) = rest.split_at_checked(length) else { break };
            if !found.is_found && followed.lost.is_none() {
                followed.lost = Some(saved.join_all(outermost_lost(nodes, own)));
            }
            followed.id = followed.id.join_all(&found.path.to_steps());
            saved = saved.join_all(own);
            (scene, rest) = (&found.kind, below);
        }
        followed.id = followed.id.join_all(rest);
        followed
    }
}

/// The last node of a file on the way that `steps` take, and how many of them lead to it. The root is
/// such a node, and its kind is the scene that the file inherits.
fn longest_match<'a>(
    nodes: &'a HashMap<NodeId, Match>,
    steps: &[Step],
) -> Option<(&'a Match, usize)> {
    let mut path = NodeId::default().join_all(steps);
    for length in (0..=steps.len()).rev() {
        if let Some(found) = nodes.get(&path) {
            return Some((found, length));
        }
        path = path.split()?.0.clone();
    }
    None
}

/// The part of `steps` up to the first node that was not found.
fn outermost_lost<'a>(nodes: &HashMap<NodeId, Match>, steps: &'a [Step]) -> &'a [Step] {
    let mut path = NodeId::default();
    for (index, step) in steps.iter().enumerate() {
        path = path.join(step.clone());
        if nodes.get(&path).is_some_and(|node| !node.is_found) {
            return steps.get(..=index).unwrap_or(steps);
        }
    }
    steps
}

fn spawn_scenes(room: &Room) -> HashMap<NodeId, Id> {
    let mut scenes = HashMap::new();
    for state in room.world.snapshots().flat_map(|snapshot| &snapshot.nodes) {
        if let Some(spawn) = state.spawn() {
            scenes.insert(state.id.clone(), spawn.scene.clone());
        }
    }
    scenes
}

/// The nodes that play has freed or changed. Nothing is lost with any other.
fn played_nodes(room: &Room) -> Vec<&NodeId> {
    let mut ids = Vec::new();
    for snapshot in room.world.snapshots() {
        ids.extend(&snapshot.gone);
        ids.extend(snapshot.nodes.iter().filter(|state| is_played(state)).map(|state| &state.id));
    }
    ids
}

fn is_played(state: &NodeState) -> bool {
    state.marks.has_any() || state.parent().is_some() || (state.pose.is_some() && !state.unmoved)
}

impl fmt::Display for Unmatched {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { scene, node } = self;
        write!(
            f,
            "The save holds the node \"{node}\", which {scene} no longer has. If it was renamed, add this \
             to the migration script: save.rename_node(\"{scene}\", \"{node}\", \"NewPath\")"
        )
    }
}
