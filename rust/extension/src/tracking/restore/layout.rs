//! The scenes that a level's code adds as it starts. It may pick others each time.

use checkpoints_core::world::{Extent, Moment, NodeId, Origin, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::tree;
use crate::tracking::registry::nodes::Registry;

/// What was added under one parent, in the snapshot and now.
#[derive(Default)]
struct Layout {
    /// How many the snapshot knows of, whether they are there or gone.
    recorded: usize,
    /// How many this instance of the level has made.
    made: usize,
    /// Whether the snapshot has one that this instance has not made.
    differs: bool,
    /// Those of this instance that the snapshot does not have.
    others: Vec<NodeId>,
}

/// Frees what this instance of the level has picked in place of what `snapshot` has. Returns the
/// parents under which that is to be made.
pub fn clear_other_layouts(
    registry: &mut Registry,
    snapshot: &Snapshot,
    extent: Extent,
) -> FxHashSet<NodeId> {
    let mut parents = FxHashSet::default();
    let mut cleared = FxHashSet::default();
    for (parent, layout) in layouts(registry, snapshot) {
        let is_set_back = match extent {
            Extent::Whole => true,
            // The game has gone on since the room was left, and its code may leave out or replace a
            // character for that reason. Only as many picks again are taken for chance.
            Extent::WithoutPlayers => layout.made == layout.recorded && layout.made > 1,
            Extent::Only(_) | Extent::Listed => false,
        };
        if is_set_back && layout.differs {
            parents.insert(parent);
            cleared.extend(layout.others);
        }
    }

    if !cleared.is_empty() {
        remove(registry, &cleared);
    }
    parents
}

/// The layout under each parent for which `snapshot` has a scene that was added at the start.
fn layouts(registry: &Registry, snapshot: &Snapshot) -> FxHashMap<NodeId, Layout> {
    let mut layouts = FxHashMap::<NodeId, Layout>::default();
    // The ids that the snapshot accounts for, as the same scene or as gone.
    let mut listed = FxHashSet::default();

    // First the scenes that the snapshot has.
    for state in &snapshot.nodes {
        let Some(spawn) = state.spawn() else { continue };
        let Some((parent, _)) = state.id.split() else { continue };
        if !spawn.at_start {
            continue;
        }

        let layout = layouts.entry(parent.clone()).or_default();
        layout.recorded += 1;
        let is_the_same = match registry.with_id(&state.id) {
            Some(tracked) => {
                tracked.node().is_none_or(|node| node.get_scene_file_path() == &*spawn.scene)
            }
            None => false,
        };
        if is_the_same {
            listed.insert(&state.id);
        } else {
            layout.differs = true;
        }
    }
    if layouts.is_empty() {
        return layouts;
    }

    // Then those that were gone by the time of the snapshot. Their scenes are not known.
    for id in &snapshot.gone {
        listed.insert(id);
        let origin = registry.with_id(id).map(|tracked| tracked.origin);
        if let Some((parent, _)) = id.split()
            && let Some(layout) = layouts.get_mut(parent)
            && matches!(origin, None | Some(Origin::MadeAtStart))
        {
            layout.recorded += 1;
            layout.differs |= origin.is_none();
        }
    }

    // Last, the scenes that this instance of the level has made.
    for (_, tracked) in &registry.nodes {
        if tracked.origin == Origin::MadeAtStart
            && tracked.plan.moment != Moment::LevelStart
            && let Some(layout) = layouts.get_mut(tracked.home())
        {
            layout.made += 1;
            if !listed.contains(&tracked.id) {
                layout.others.push(tracked.id.clone());
            }
        }
    }
    layouts
}

/// Frees these nodes, and forgets them with all their parts.
fn remove(registry: &mut Registry, ids: &FxHashSet<NodeId>) {
    let mut nodes = Vec::new();
    let mut indices = Vec::new();
    for (index, tracked) in &registry.nodes {
        if tracked.id.lineage().any(|id| ids.contains(id)) {
            indices.push(index);
        }
        if ids.contains(&tracked.id) {
            nodes.extend(tracked.node());
        }
    }

    // They are forgotten first, so that their leaving is not noted as something that play did.
    for index in indices {
        registry.remove(index);
    }
    for node in nodes {
        // Taking one out runs the game's code, which may free another.
        if node.is_instance_valid() {
            tree::discard(&node);
        }
    }
}
