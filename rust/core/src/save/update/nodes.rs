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

/// What has become of the nodes of one scene file, by their paths in the save.
type SceneMatches = HashMap<NodeId, Match>;

/// What has become of the nodes of each scene file.
struct Matches(HashMap<Id, SceneMatches>);

/// Follows the saved ids of one room.
struct RoomFollower<'a> {
    matches: &'a Matches,
    /// The room's scene file.
    scene: Id,
    /// The scene file of each of the room's spawns.
    spawn_scenes: HashMap<NodeId, Id>,
}

/// Where a saved id leads now.
struct Followed {
    /// The node's id now.
    id: NodeId,
    /// The outermost node on the way that was not found, by its saved id.
    lost: Option<NodeId>,
}

/// Gives a save's nodes the paths that they have in the edited scene files, and returns those that
/// were played and are no longer there. `edited` has each file of the save that has changed.
pub fn follow_edited_scenes(
    save: &mut Save,
    edited: BTreeMap<Id, Arc<SceneNodes>>,
) -> BTreeSet<Unmatched> {
    let mut unmatched = BTreeSet::new();
    if edited.is_empty() {
        return unmatched;
    }

    // A file that has not changed is matched with itself, since the way to a node in an edited
    // scene may lead through it.
    let mut matches = Matches(HashMap::new());
    for (file, earlier) in &save.scenes {
        let newer = edited.get(file).unwrap_or(earlier);
        matches.0.insert(file.clone(), earlier.match_to(newer));
    }
    let earlier_scenes = save.scenes.clone();
    save.scenes.extend(edited);
    let checkpoint_ids = save.checkpoint_ids();

    for level in save.levels.values_mut().map(Arc::make_mut) {
        // The rooms as they were saved. `rename_in_room` changes those of the level.
        let saved_rooms = level.progress.worlds.rooms.clone();
        for (index, room) in saved_rooms.iter().enumerate() {
            let follower = RoomFollower::new(&matches, room);
            for id in played_nodes(room) {
                // What was lost in a spawn has no path that a migration could name.
                if let Some(node) = follower.follow(id).lost
                    && !node.is_in_spawn()
                {
                    unmatched.insert(Unmatched { scene: room.place.scene.clone(), node });
                }
            }
            let scene = &room.place.scene;
            if let (Some(earlier), Some(newer)) =
                (earlier_scenes.get(scene), save.scenes.get(scene))
            {
                mark_removed_checkpoints(&mut level.progress, index, &follower, earlier, newer);
            }
            rename_in_room(&mut level.progress, index, &checkpoint_ids, &mut |id| {
                follower.follow(id).id
            });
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

    // In a game of rooms, a checkpoint's id begins with the index of its room.
    let prefix = match progress.worlds.scope {
        Scope::Level => String::new(),
        Scope::Game => format!("{index}:"),
    };
    let mut checkpoints = CheckpointRenamer { prefix, checkpoint_ids, rename };
    for reached in &mut progress.route.reached {
        reached.id = checkpoints.new_id(&reached.id);
    }
    for ids in [&mut progress.route.reopened, &mut progress.rewarded] {
        *ids = ids.iter().map(|id| checkpoints.new_id(id)).collect();
    }

    // The record has them by their names, without the prefix.
    checkpoints.prefix.clear();
    let splits = std::mem::take(&mut room.record.best_splits);
    for (name, time) in splits {
        room.record.best_splits.insert(checkpoints.new_id(&name), time);
    }
}

/// Marks the reached checkpoints of one room that the `earlier` version of its scene had, and the `newer`
/// has not. Fast travel must not offer them, and cannot wait for the room to be entered.
fn mark_removed_checkpoints(
    progress: &mut Progress,
    index: usize,
    follower: &RoomFollower,
    earlier: &SceneNodes,
    newer: &SceneNodes,
) {
    let mut all = std::mem::take(&mut progress.route.reached);
    for reached in all.iter_mut().filter(|reached| reached.room == index) {
        let name = progress.checkpoint_name(&reached.id);
        if earlier.checkpoint_ids.contains(name) {
            reached.is_removed = !newer.checkpoint_ids.contains(name);
        } else if let Some(path) = NodeId::parse(name) {
            reached.is_removed |= follower.follow(&path).lost.is_some();
        }
    }
    progress.route.reached = all;
}

/// Renames the checkpoints of one room that go by their nodes' paths.
struct CheckpointRenamer<'a> {
    /// What the ids of this room's checkpoints begin with.
    prefix: String,
    /// The ids that the game has set itself.
    checkpoint_ids: &'a BTreeSet<Id>,
    rename: &'a mut dyn FnMut(&NodeId) -> NodeId,
}

impl CheckpointRenamer<'_> {
    fn new_id(&mut self, id: &Id) -> Id {
        if let Some(name) = id.strip_prefix(&self.prefix)
            && !self.checkpoint_ids.contains(name)
            && let Some(path) = NodeId::parse(name)
        {
            let new_path = (self.rename)(&path);
            // An id that stays is not written anew, which could change its spelling.
            if new_path != path {
                return format!("{}{new_path}", self.prefix).into();
            }
        }
        id.clone()
    }
}

impl<'a> RoomFollower<'a> {
    fn new(matches: &'a Matches, room: &Room) -> Self {
        Self { matches, scene: room.place.scene.clone(), spawn_scenes: spawn_scenes(room) }
    }

    fn follow(&self, id: &NodeId) -> Followed {
        let steps = id.to_steps();
        // The scene file in which the `rest` of the steps begin, and the saved id of its root.
        let mut scene = &self.scene;
        let mut saved_root = NodeId::default();
        let mut rest = steps.as_slice();

        // The id of a spawn's part begins at the spawn, and so in the spawn's own scene.
        if let [first @ Step::Spawn(_), parts @ ..] = rest {
            let spawn = NodeId::from(first.clone());
            if let Some(file) = self.spawn_scenes.get(&spawn) {
                scene = file;
                saved_root = spawn;
                rest = parts;
            }
        }

        // Each round takes the steps that one scene file knows, and goes on in the scene that they lead to.
        let mut followed = Followed { id: saved_root.clone(), lost: None };
        for _ in 0..MAX_INSTANCE_DEPTH {
            let Some(nodes) = self.matches.0.get(scene) else { break };
            let Some((found, length)) = longest_match(nodes, rest) else { break };
            let Some((in_scene, below)) = rest.split_at_checked(length) else { break };

            if !found.is_found && followed.lost.is_none() {
                followed.lost = Some(saved_root.join_all(outermost_lost(nodes, in_scene)));
            }
            followed.id = followed.id.join_all(&found.path.to_steps());

            scene = &found.kind;
            saved_root = saved_root.join_all(in_scene);
            rest = below;
        }

        // No file knows these steps, so they stay as they are. Code may have added their nodes.
        followed.id = followed.id.join_all(rest);
        followed
    }
}

/// The last node of a file on the way that `steps` take, and how many of them lead to it. The root is
/// such a node, and its kind is the scene that the file inherits.
fn longest_match<'a>(nodes: &'a SceneMatches, steps: &[Step]) -> Option<(&'a Match, usize)> {
    let mut path = NodeId::default().join_all(steps);
    for length in (0..=steps.len()).rev() {
        if let Some(found) = nodes.get(&path) {
            return Some((found, length));
        }
        let (parent, _) = path.split()?;
        path = parent.clone();
    }
    None
}

/// The part of `steps` up to the first node that was not found.
fn outermost_lost<'a>(nodes: &SceneMatches, steps: &'a [Step]) -> &'a [Step] {
    let mut path = NodeId::default();
    for (index, step) in steps.iter().enumerate() {
        path = path.join(step.clone());
        if nodes.get(&path).is_some_and(|node| !node.is_found) {
            return steps.get(..=index).unwrap_or(steps);
        }
    }
    steps
}

/// The scene file of each spawn that a save has of a room.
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
        for state in &snapshot.nodes {
            if is_played(state) {
                ids.push(&state.id);
            }
        }
    }
    ids
}

/// Whether play has changed a node's values, its parent or its pose.
fn is_played(state: &NodeState) -> bool {
    let has_moved = state.pose.is_some() && !state.unmoved;
    state.marks.has_any() || state.parent().is_some() || has_moved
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
