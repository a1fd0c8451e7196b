//! Matching a snapshot to the tracked nodes.

use std::rc::Rc;

use checkpoints_core::world::{
    Extent, History, NodeId, NodeState, Origin, RestoreTarget, Snapshot, Step, Wanted,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout;
use crate::rebuild::Recipe;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::paths::LoadPhase;
use crate::tracking::registry::plan::Plan;

/// How to make again the spawns that a checkpoint holds, after their level was reloaded.
#[derive(Default)]
pub struct SpawnRecipes(FxHashMap<NodeId, TrackedNode>);

impl SpawnRecipes {
    pub fn of(registry: &Registry) -> Self {
        let mut spawns = FxHashMap::default();
        for (index, tracked) in &registry.nodes {
            if tracked.is_made_in_play() && registry.is_needed(index) {
                spawns.insert(tracked.id.clone(), tracked.without_node());
            }
        }
        Self(spawns)
    }
}

/// Matches `snapshot`, and begins to track each spawn that only it knows.
pub fn match_snapshot<'a>(
    registry: &mut Registry,
    recipes: &mut SpawnRecipes,
    snapshot: &'a Snapshot,
    extent: Extent,
    history: History,
) -> RestoreTarget<'a> {
    let laid_out_again = match history {
        History::Fresh => layout::clear_other_layouts(registry, snapshot, extent),
        History::Played => FxHashSet::default(),
    };

    let mut matcher = Matcher { registry, recipes, laid_out_again, next: 0, added: Vec::new() };
    let mut target = RestoreTarget::new(snapshot, extent, |id, wanted| matcher.locate(id, wanted));

    for index in matcher.added {
        if let Some((twin, state)) = find_twin(registry, index, &target) {
            // The twin takes the spawn's state, and the spawn is not made.
            target.set(twin, Wanted::As(state));
            target.set(index, Wanted::Unlisted);
        }
    }
    target
}

/// Finds the tracked node for each entry of a snapshot.
struct Matcher<'a> {
    registry: &'a mut Registry,
    recipes: &'a mut SpawnRecipes,
    /// The parents under which the scenes of the level's start are to be made as the snapshot has
    /// them.
    laid_out_again: FxHashSet<NodeId>,
    /// The index after that of the last match.
    next: usize,
    /// The indices of the spawns that it has begun to track.
    added: Vec<usize>,
}

impl Matcher<'_> {
    /// The index for `id`. None if no node has it yet, and the restore is not to make one.
    #[inline]
    fn locate(&mut self, id: &NodeId, wanted: Wanted) -> Option<usize> {
        // A snapshot lists most nodes in the order in which they are kept, which spares a lookup.
        let index = if self.registry.nodes.get(self.next).is_some_and(|next| next.id == *id) {
            self.next
        } else if let Some(index) = self.registry.index_of(id) {
            index
        } else {
            let spawn = self.new_spawn(id, wanted)?;
            let index = self.registry.insert(spawn);
            self.added.push(index);
            index
        };
        self.next = index + 1;
        Some(index)
    }

    /// The entry for a node that only the snapshot knows, if the restore is to make it.
    fn new_spawn(&mut self, id: &NodeId, wanted: Wanted) -> Option<TrackedNode> {
        let origin = if id.is_in_spawn() {
            Origin::Spawned
        } else if wanted.state()?.spawn().is_some_and(|spawn| spawn.at_start) {
            Origin::MadeAtStart
        } else {
            Origin::FirstFrame
        };
        let is_due = match origin {
            Origin::MadeAtStart => {
                let (parent, _) = id.split()?;
                self.laid_out_again.contains(parent)
            }
            // The level may yet make it.
            Origin::FirstFrame => self.registry.paths.phase.get() == LoadPhase::Playing,
            _ => true,
        };
        if !is_due {
            return None;
        }

        // The level's previous instance knows more of a spawn than a snapshot does.
        if let Some(inherited) = self.recipes.0.remove(id) {
            return Some(inherited);
        }
        let state = wanted.state()?;
        let scenes = self.registry.discovery.scenes().clone();
        let recipe = Recipe::of_spawn(scenes, state.spawn()?, state.parent()?.clone(), state.pose);
        Some(TrackedNode::new(id.clone(), Rc::new(Plan::empty()), recipe, origin))
    }
}

/// A level's `_ready` may make a spawn again by itself, say from a flag. This finds such a twin of
/// the spawn at `index`: a node with its parent, name and scene. Returns its index, and the spawn's
/// state.
fn find_twin<'a>(
    registry: &Registry,
    index: usize,
    target: &RestoreTarget<'a>,
) -> Option<(usize, &'a NodeState)> {
    let id = &registry.nodes.get(index)?.id;
    if !id.is_in_spawn() {
        return None;
    }
    let state = target.of(index, id)?.state()?;
    let spawn = state.spawn()?;
    if spawn.name.is_empty() {
        return None;
    }

    let twin_id = state.parent()?.join(Step::Name(spawn.name.clone()));
    let twin = registry.index_of(&twin_id)?;
    let is_alike = registry.nodes.get(twin)?.node()?.get_scene_file_path() == &*spawn.scene;
    // One that the snapshot lists was there beside the spawn, and so is another node.
    let is_unlisted = matches!(target.of(twin, &twin_id), None | Some(Wanted::Unlisted));
    (is_alike && is_unlisted).then_some((twin, state))
}
