//! Matching a snapshot to the tracked nodes.

use std::rc::Rc;

use checkpoints_core::world::{
    Extent, History, NodeId, Origin, RestoreTarget, Snapshot, Step, Wanted,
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
        let is_kept = |(index, tracked): &(usize, &TrackedNode)| {
            tracked.is_made_in_play() && registry.is_needed(*index)
        };
        let kept = registry.nodes.iter().filter(is_kept);
        Self(kept.map(|(_, tracked)| (tracked.id.clone(), tracked.without_node())).collect())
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
    let (mut next, mut expected) = (0, Vec::new());
    let mut target = RestoreTarget::new(snapshot, extent, |id, wanted| {
        // A snapshot lists most nodes in the order in which they are kept, which spares a lookup.
        let in_order = registry.nodes.get(next).is_some_and(|tracked| tracked.id == *id);
        let index = in_order.then_some(next).or_else(|| registry.index_of(id)).or_else(|| {
            let spawn = expected_spawn(registry, recipes, id, wanted, &laid_out_again)?;
            let index = registry.insert(spawn);
            expected.push(index);
            Some(index)
        })?;
        next = index + 1;
        Some(index)
    });
    for index in expected {
        yield_to_twin(registry, index, &mut target);
    }
    target
}

fn expected_spawn(
    registry: &Registry,
    recipes: &mut SpawnRecipes,
    id: &NodeId,
    wanted: Wanted,
    laid_out_again: &FxHashSet<NodeId>,
) -> Option<TrackedNode> {
    let origin = if id.is_in_spawn() {
        Origin::Spawned
    } else if wanted.state()?.spawn().is_some_and(|spawn| spawn.at_start) {
        Origin::MadeAtStart
    } else {
        Origin::FirstFrame
    };
    let is_due = match origin {
        Origin::MadeAtStart => laid_out_again.contains(id.split()?.0),
        // The level may yet make it.
        Origin::FirstFrame => registry.paths.phase.get() == LoadPhase::Playing,
        _ => true,
    };
    if !is_due {
        return None;
    }

    recipes.0.remove(id).or_else(|| {
        let (state, scenes) = (wanted.state()?, registry.discovery.scenes().clone());
        let recipe = Recipe::of_spawn(scenes, state.spawn()?, state.parent()?.clone(), state.pose);

        Some(TrackedNode::new(id.clone(), Rc::new(Plan::empty()), recipe, origin))
    })
}

/// A level's `_ready` may make a spawn again by itself, say from a flag. That node is then the one.
fn yield_to_twin(registry: &Registry, index: usize, target: &mut RestoreTarget) -> Option<()> {
    let id = Some(&registry.nodes.get(index)?.id).filter(|id| id.is_in_spawn())?;
    let state = target.of(index, id)?.state()?;
    let spawn = state.spawn().filter(|spawn| !spawn.name.is_empty())?;
    let twin_id = state.parent()?.join(Step::Name(spawn.name.clone()));
    let twin = registry.index_of(&twin_id)?;
    let is_alike = registry.nodes.get(twin)?.node()?.get_scene_file_path() == &*spawn.scene;
    if is_alike && matches!(target.of(twin, &twin_id), None | Some(Wanted::Unlisted)) {
        target.set(twin, Wanted::As(state));
        target.set(index, Wanted::Unlisted);
    }
    Some(())
}
