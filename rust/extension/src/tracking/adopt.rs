//! Deciding what each tracked node is as it enters the tree: one seen before, a part of the level,
//! or a spawn.

use std::rc::Rc;

use checkpoints_core::world::{Moment, NodeId, NodeStatus, Origin, Step};
use godot::classes::TileMapLayer;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::coverage::discovery::{Owns, Share, Sighting};
use super::coverage::rule::{Detail, Partial};
use super::coverage::tile::{self, Tile};
use super::registry::node::TrackedNode;
use super::registry::nodes::{Registry, physics_frame};
use super::registry::paths;
use super::registry::paths::LoadPhase;
use super::registry::plan::{Plan, Plans, Role};
use super::{capture, connections};
use crate::engine::direct::Direct;
use crate::engine::{same, tree};
use crate::rebuild::{Home, Recipe};

/// Turns the nodes that have entered one world into tracked nodes.
pub struct Adopter {
    pub plans: Plans,
    /// Whether nodes have come that are no spawns, such as those of a section.
    pub has_new_nodes: bool,
    pub owns: Box<Owns<'static>>,
    /// The number in the id of the latest spawn.
    last_spawn: u64,
    /// How many of the level's nodes its code has added under each parent. That is what the next
    /// one's index would be if no restore had come between.
    added: FxHashMap<NodeId, i64>,
}

/// What siblings have in common, so that it is found once for all of them.
struct Siblings {
    /// Their parent, if that is a tile map layer.
    layer: Option<Gd<TileMapLayer>>,
    home: Rc<Home>,
    under_tree_root: bool,
    /// They have no owner, so no scene file has put them there.
    unowned: bool,
}

/// A node that is not tracked yet, with what has been found out about it.
struct Newcomer<'a> {
    sighting: &'a Sighting,
    name: StringName,
    siblings: &'a Siblings,
    /// Its cell, if it is a scene tile.
    tile: Option<Tile>,
    /// How far the level has come.
    phase: LoadPhase,
}

impl Adopter {
    pub fn new(plans: Plans, owns: Box<Owns<'static>>) -> Self {
        Self { plans, has_new_nodes: false, owns, last_spawn: 0, added: FxHashMap::default() }
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub fn sync(&mut self, registry: &mut Registry) {
        registry.apply_removals();
        registry.objects.files.forget();

        let share = Share { owns: &self.owns, level: registry.paths.level_root() };
        let mut sightings = registry.discovery.take(share);
        // A node that comes alone in play is a spawn, for which no state can be waiting.
        let is_playing = registry.paths.phase.get() == LoadPhase::Playing;
        self.has_new_nodes |= sightings.iter().any(|sighting| !(sighting.alone && is_playing));

        // A node's id is made from its parent's, which must be known first.
        sightings.sort_by_cached_key(|sighting| tree::lineage(&sighting.node).count());
        self.adopt_all(registry, sightings);
        connections::note_settled(registry);
    }

    /// Tracks the nodes of `sightings`, and notes how each stands as its start.
    pub fn adopt_all(&mut self, registry: &mut Registry, sightings: Vec<Sighting>) {
        if sightings.is_empty() {
            return;
        }
        registry.reserve(sightings.len());

        let mut families = Families::default();
        let frame = physics_frame();
        for sighting in sightings {
            if let Some(index) = self.adopt(registry, &sighting, &mut families, frame) {
                capture::note_start(registry, index);
            }
        }
    }

    /// Tracks one node and returns its index, unless it is to be left alone.
    fn adopt(
        &mut self,
        registry: &mut Registry,
        sighting: &Sighting,
        families: &mut Families,
        frame: u64,
    ) -> Option<usize> {
        let node = &sighting.node;
        let name = Direct(node).name()?;
        if let Some(index) = registry.watcher.index_of(node.instance_id_unchecked()) {
            return self.cover(registry, index, sighting);
        }

        let siblings = families.siblings_of(registry, node)?;
        let tile = siblings.layer.as_ref().and_then(|layer| Tile::on(layer, node));
        let newcomer =
            Newcomer { sighting, name, siblings, tile, phase: registry.paths.phase.get() };
        let (id, mut origin) = self.identify(registry, &newcomer);
        if newcomer.is_added_at_start() {
            self.count_added(&siblings.home.parent);
        }

        if let Some(index) = registry.index_of(&id) {
            // In play, a spawn that has the name of a node which is gone is not that node.
            let may_be_the_same = origin != Origin::Spawned || registry.is_restoring();
            let is_vacant = !registry.nodes.get(index)?.is_standing(&registry.paths.root);
            if is_vacant && may_be_the_same {
                return self.adopt_again(registry, index, sighting, frame);
            }
            // The id is taken, and only a spawn can be given another.
            if origin == Origin::Placed {
                origin = Origin::Spawned;
            }
        }

        let tracked = self.track(registry, newcomer, id, origin)?;
        let index = registry.insert(tracked);
        registry.bind(index, node, frame);
        Some(index)
    }

    /// The id that a node has by its place in the tree, and who seems to have made it.
    fn identify(&mut self, registry: &Registry, newcomer: &Newcomer) -> (NodeId, Origin) {
        let Newcomer { sighting, name, siblings, tile, phase } = newcomer;
        let node = &sighting.node;
        if let Some(id) = registry.player_id(node) {
            return (id, Origin::Player);
        }

        let must_not_be_freed = same(node, &registry.paths.root)
            || (siblings.under_tree_root && tree::in_autoload(node))
            || (siblings.unowned && tree::is_in_internal(node));
        if must_not_be_freed {
            return (registry.id_of(node), Origin::Fixed);
        }

        let parent = &siblings.home.parent;
        let step = paths::step_with(node, name, tile.as_ref());
        // A layer adds its scene tiles one by one, and yet they are part of the level.
        if !sighting.alone || *phase == LoadPhase::Opening || tile.is_some() {
            (parent.join(step), Origin::Placed)
        } else if *phase == LoadPhase::FirstFrame
            && !registry.is_restoring()
            && !parent.is_in_spawn()
        {
            (self.first_frame_id(registry, parent, step), Origin::FirstFrame)
        } else {
            (parent.join(step), Origin::Spawned)
        }
    }

    /// The entry for a node that was never seen before. None if the node is to be left alone.
    fn track(
        &mut self,
        registry: &mut Registry,
        newcomer: Newcomer,
        mut id: NodeId,
        mut origin: Origin,
    ) -> Option<TrackedNode> {
        let Sighting { node, rule, .. } = newcomer.sighting;
        let siblings = newcomer.siblings;
        let parent = registry.with_id(&siblings.home.parent);
        let is_in_hud_item = parent.is_some_and(|parent| parent.is_hud_item);

        // Everything covers a node's parent too, unless that was left alone with all under it.
        let is_of_everything = rule.of_children && rule.detail != Detail::Basic;
        if is_of_everything && parent.is_none() && registry.is_left_alone(node) {
            return None;
        }

        let is_hud = rule.detail == Detail::Partial(Partial::Hud);
        if rule.detail.is_partial() && !is_hud {
            // A menu, a fade or a sound that comes in play is the game's to end.
            if origin == Origin::Spawned {
                registry.leave_alone(node);
                return None;
            }
            if id.is_in_spawn() {
                return None;
            }
            // Only some of its values are set back, and never its existence.
            origin = Origin::Fixed;
        }
        let is_hud_item = is_hud && origin.is_replaceable() && (siblings.unowned || is_in_hud_item);

        let mut tile = None;
        if origin == Origin::Spawned {
            id = self.next_spawn_id(registry);
        } else if origin == Origin::Placed {
            if !is_hud && newcomer.is_scene_made_at_start(registry, &id) {
                origin = Origin::MadeAtStart;
            }
            tile = newcomer.tile.map(Box::new);
        }

        // A scene tile is made again by its layer.
        let home = siblings.home.clone();
        let recipe = if origin.is_replaceable() && tile.is_none() {
            Recipe::new(node, newcomer.name, home, registry.discovery.take_copy(node))
        } else {
            Recipe::unbuildable(newcomer.name, home)
        };

        let plan = self.plans.get(std::slice::from_ref(rule), node, Role::of(&id, origin));
        if is_first_use(&plan) {
            note_script(registry, node, &plan);
        }
        Some(TrackedNode { tile, is_hud_item, ..TrackedNode::new(id, plan, recipe, origin) })
    }

    /// A new node has come in the place of one that is gone, as when its section is loaded again.
    fn adopt_again(
        &mut self,
        registry: &mut Registry,
        index: usize,
        sighting: &Sighting,
        frame: u64,
    ) -> Option<usize> {
        // A coin that was taken stays gone when its section comes back.
        if registry.nodes.get(index)?.status == NodeStatus::Collected && !registry.is_restoring() {
            sighting.node.clone().queue_free();
            return None;
        }

        registry.bind(index, &sighting.node, frame);
        self.cover(registry, index, sighting)
    }

    /// Adds a rule to a node that is tracked already.
    fn cover(
        &mut self,
        registry: &mut Registry,
        index: usize,
        sighting: &Sighting,
    ) -> Option<usize> {
        let tracked = registry.nodes.get_mut(index)?;
        // Its section is back. Where the node stands now has to be asked.
        if tracked.status == NodeStatus::Unloaded {
            tracked.status = NodeStatus::Moved;
        }
        if tracked.plan.rules.contains(&sighting.rule) {
            return Some(index);
        }

        let mut rules = tracked.plan.rules.clone();
        rules.retain(|old| Some(old) != sighting.replaces.as_ref());
        rules.push(sighting.rule.clone());

        let was_coin = tracked.plan.pickup_kind.is_some();
        tracked.plan = self.plans.get(&rules, &sighting.node, tracked.role());
        if tracked.plan.pickup_kind.is_some() && !was_coin {
            (registry.discovery.watch_pickup)(&sighting.node);
        }
        Some(index)
    }

    /// Counts one more node that code has added under `parent`. Returns how many came before it.
    fn count_added(&mut self, parent: &NodeId) -> i64 {
        let count = self.added.entry(parent.clone()).or_default();
        std::mem::replace(count, *count + 1)
    }

    /// The id that a node of the first frame would have had in the level's `_ready`.
    fn first_frame_id(&mut self, registry: &Registry, parent: &NodeId, step: Step) -> NodeId {
        let mut number = self.count_added(parent);
        if matches!(step, Step::Name(_)) {
            let id = parent.join(step);
            if registry.index_of(&id).is_none() {
                return id;
            }
        }

        // With no name, or with one that is taken, it gets the first free number.
        loop {
            let id = parent.join(Step::Unnamed(number));
            if registry.index_of(&id).is_none() {
                return id;
            }
            number += 1;
        }
    }

    fn next_spawn_id(&mut self, registry: &Registry) -> NodeId {
        // The spawns of a save or of the level's previous instance have taken numbers too.
        loop {
            self.last_spawn += 1;
            let id = Step::Spawn(self.last_spawn).into();
            if registry.index_of(&id).is_none() {
                return id;
            }
        }
    }
}

impl Newcomer<'_> {
    /// Whether code has added it while the level was setting itself up.
    fn is_added_at_start(&self) -> bool {
        self.phase == LoadPhase::Opening && self.siblings.unowned
    }

    /// Whether it is a scene that the level's code has picked. Another instance of the level may
    /// pick another.
    fn is_scene_made_at_start(&self, registry: &Registry, id: &NodeId) -> bool {
        self.is_added_at_start()
            && self.tile.is_none()
            && registry.paths.is_level
            && !id.is_in_player()
            && !Direct(&self.sighting.node).scene_file().is_empty()
    }
}

/// Whether no other node has `plan`. It is then held only by the list of plans and by the caller.
fn is_first_use(plan: &Rc<Plan>) -> bool {
    Rc::strong_count(plan) == 2
}

/// Does what is needed only once for all nodes with one script: notes its inner classes, and tracks
/// its static variables.
fn note_script(registry: &mut Registry, node: &Gd<Node>, plan: &Plan) {
    registry.objects.classes.note_script_of(node);

    let tracks_statics = plan.moment == Moment::Checkpoint
        && !matches!(plan.detail, Detail::Basic | Detail::Partial(Partial::Menu));
    if tracks_statics {
        let keys = registry.objects.track_statics_of(node);
        registry.start_keys.extend(keys);
    }
}

/// The [`Siblings`] of the last node that was adopted and of those above it, outermost first.
#[derive(Default)]
struct Families(Vec<Family>);

/// The children of one parent that have one owner.
struct Family {
    parent: InstanceId,
    owner: Option<InstanceId>,
    siblings: Siblings,
}

impl Families {
    fn siblings_of(&mut self, registry: &Registry, node: &Gd<Node>) -> Option<&Siblings> {
        let parent = Direct(node).parent()?;
        let owner = Direct(node).owner();
        let parent_id = parent.instance_id_unchecked();
        let owner_id = owner.as_ref().map(Gd::instance_id_unchecked);

        let known = self.0.iter().rposition(|it| it.parent == parent_id && it.owner == owner_id);
        if let Some(index) = known {
            self.0.truncate(index + 1);
        } else {
            // Only those above are kept, since the adoption of a parent may change its id.
            let grandparent = Direct(&parent).parent().map(|above| above.instance_id_unchecked());
            while self.0.last().is_some_and(|family| Some(family.parent) != grandparent) {
                self.0.pop();
            }

            let scenes = registry.discovery.scenes().clone();
            let siblings = Siblings {
                unowned: owner.is_none(),
                home: Rc::new(Home::new(scenes, registry.id_of(&parent), &parent, owner)),
                layer: tile::as_layer(&parent),
                under_tree_root: grandparent.is_none(),
            };
            self.0.push(Family { parent: parent_id, owner: owner_id, siblings });
        }
        Some(&self.0.last()?.siblings)
    }
}
