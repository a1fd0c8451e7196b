//! Deciding what each tracked node is as it enters the tree: one seen before, a part of the level,
//! or a spawn.

use std::rc::Rc;

use checkpoints_core::world::{Moment, NodeId, NodeStatus, Origin, Step};
use godot::classes::TileMapLayer;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::coverage::discovery::{Owns, Share, Sighting};
use super::coverage::rule::{Detail, Partial};
use super::coverage::tile::Tile;
use super::registry::node::TrackedNode;
use super::registry::nodes::{Registry, physics_frame};
use super::registry::paths;
use super::registry::paths::LoadPhase;
use super::registry::plan::{Plans, Role};
use super::{capture, connections};
use crate::engine::direct::{Class, Direct};
use crate::engine::{cast, same, tree};
use crate::rebuild::{Home, Recipe};

/// The holders of a plan that no node has had yet: the list of plans, and the node that is adopted.
const FIRST_USE: usize = 2;

pub struct Adopter {
    pub plans: Plans,
    /// Whether nodes have come that are no spawns, such as those of a section.
    pub has_new_nodes: bool,
    pub owns: Box<Owns<'static>>,
    spawns: u64,
    /// How many of the level's nodes its code has added under each parent. That is what the next
    /// one's index would be if no restore had come between.
    added: FxHashMap<NodeId, i64>,
}

/// What siblings have in common, so that it is found once for all of them.
struct Siblings {
    layer: Option<Gd<TileMapLayer>>,
    home: Rc<Home>,
    under_tree_root: bool,
    unowned: bool,
}

impl Adopter {
    pub fn new(plans: Plans, owns: Box<Owns<'static>>) -> Self {
        Self { plans, has_new_nodes: false, owns, spawns: 0, added: FxHashMap::default() }
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub fn sync(&mut self, registry: &mut Registry) {
        registry.apply_removals();
        registry.objects.files.forget();
        let mut sightings =
            registry.discovery.take(Share { owns: &self.owns, level: registry.paths.level_root() });
        self.has_new_nodes |= sightings.iter().any(|sighting| !sighting.alone)
            || (!sightings.is_empty() && registry.paths.phase.get() != LoadPhase::Playing);
        // A node's id is made from its parent's, which must be known first.
        sightings.sort_by_cached_key(|sighting| tree::lineage(&sighting.node).count());
        self.adopt_all(registry, sightings);
        connections::note_settled(registry);
    }

    pub fn adopt_all(&mut self, registry: &mut Registry, sightings: Vec<Sighting>) {
        if sightings.is_empty() {
            return;
        }
        registry.reserve(sightings.len());
        let (mut families, frame) = (Families::default(), physics_frame());
        for sighting in sightings {
            if let Some(index) = self.adopt(registry, &sighting, &mut families, frame) {
                capture::note_start(registry, index);
            }
        }
    }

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
        let (parent, phase) = (&siblings.home.parent, registry.paths.phase.get());
        let (mut id, mut origin) = if let Some(id) = registry.player_id(node) {
            (id, Origin::Player)
        } else if same(node, &registry.paths.root)
            || (siblings.under_tree_root && tree::in_autoload(node))
            || (siblings.unowned && tree::is_in_internal(node))
        {
            (registry.id_of(node), Origin::Fixed)
        } else {
            let is_spawn = sighting.alone && phase != LoadPhase::Opening && tile.is_none();
            let step = paths::step_with(node, &name, tile.as_ref());
            if !is_spawn {
                (parent.join(step), Origin::Placed)
            } else if phase == LoadPhase::FirstFrame
                && !registry.is_restoring()
                && !parent.is_in_spawn()
            {
                (self.first_frame_id(registry, parent, step), Origin::FirstFrame)
            } else {
                (parent.join(step), Origin::Spawned)
            }
        };
        if phase == LoadPhase::Opening && siblings.unowned {
            self.count_added(parent);
        }
        if let Some(index) = registry.index_of(&id) {
            let is_vacant = !registry.nodes.get(index)?.is_standing(&registry.paths.root);
            if is_vacant && (origin != Origin::Spawned || registry.is_restoring()) {
                return self.adopt_again(registry, index, sighting, frame);
            }
            origin = if origin == Origin::Placed { Origin::Spawned } else { origin };
        }
        let is_hud = sighting.rule.detail == Detail::Partial(Partial::Hud);
        let tracked_parent = registry.with_id(parent);
        // Everything covers a node's parent too, unless that was left alone with all under it.
        if sighting.rule.of_children
            && sighting.rule.detail != Detail::Basic
            && tracked_parent.is_none()
            && registry.is_left_alone(node)
        {
            return None;
        }
        if sighting.rule.detail.is_partial() && !is_hud {
            // A menu, a fade or a sound that comes in play is the game's to end.
            if origin == Origin::Spawned || id.is_in_spawn() {
                if origin == Origin::Spawned {
                    registry.leave_alone(node);
                }
                return None;
            }
            origin = Origin::Fixed;
        }
        let is_hud_item = is_hud
            && origin.is_replaceable()
            && (siblings.unowned || tracked_parent.is_some_and(|parent| parent.is_hud_item));
        if origin == Origin::Spawned {
            id = self.next_spawn_id(registry);
        }
        let tile = tile.filter(|_| origin == Origin::Placed).map(Box::new);
        if origin == Origin::Placed
            && phase == LoadPhase::Opening
            && siblings.unowned
            && tile.is_none()
            && !is_hud
            && registry.paths.is_level
            && !id.is_in_player()
            && !Direct(node).scene_file().is_empty()
        {
            origin = Origin::MadeAtStart;
        }
        let home = siblings.home.clone();
        let recipe = match origin.is_replaceable() && tile.is_none() {
            true => Recipe::new(node, name, home, registry.discovery.take_copy(node)),
            false => Recipe::unbuildable(name, home),
        };
        let plan =
            self.plans.get(std::slice::from_ref(&sighting.rule), node, Role::of(&id, origin));
        if Rc::strong_count(&plan) == FIRST_USE {
            registry.objects.classes.note_script_of(node);
            if plan.detail != Detail::Basic
                && plan.moment == Moment::Checkpoint
                && plan.detail != Detail::Partial(Partial::Menu)
            {
                let keys = registry.objects.track_statics_of(node);
                registry.start_keys.extend(keys);
            }
        }
        let index = registry.insert(TrackedNode {
            tile,
            is_hud_item,
            ..TrackedNode::new(id, plan, recipe, origin)
        });
        registry.bind(index, node, frame);
        Some(index)
    }

    /// A new node has come in the place of one that is gone, as when its section is loaded again.
    fn adopt_again(
        &mut self,
        registry: &mut Registry,
        index: usize,
        sighting: &Sighting,
        frame: u64,
    ) -> Option<usize> {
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
        if tracked.status == NodeStatus::Unloaded {
            tracked.status = NodeStatus::Moved;
        }
        if !tracked.plan.rules.contains(&sighting.rule) {
            let mut rules = tracked.plan.rules.clone();
            rules.retain(|old| Some(old) != sighting.replaces.as_ref());
            rules.push(sighting.rule.clone());
            let was_coin = tracked.plan.pickup_kind.is_some();
            tracked.plan = self.plans.get(&rules, &sighting.node, tracked.role());
            if tracked.plan.pickup_kind.is_some() && !was_coin {
                (registry.discovery.watch_pickup)(&sighting.node);
            }
        }
        Some(index)
    }

    fn count_added(&mut self, parent: &NodeId) -> i64 {
        let count = self.added.entry(parent.clone()).or_default();
        std::mem::replace(count, *count + 1)
    }

    /// The id that a node of the first frame would have had in the level's `_ready`.
    fn first_frame_id(&mut self, registry: &Registry, parent: &NodeId, step: Step) -> NodeId {
        let numbered = (self.count_added(parent)..).map(Step::Unnamed);
        let named = Some(step).filter(|step| matches!(step, Step::Name(_)));
        let mut ids = named.into_iter().chain(numbered).map(|step| parent.join(step));
        ids.find(|id| registry.index_of(id).is_none()).unwrap_or_default()
    }

    fn next_spawn_id(&mut self, registry: &Registry) -> NodeId {
        loop {
            self.spawns += 1;
            let id = Step::Spawn(self.spawns).into();
            if registry.index_of(&id).is_none() {
                return id;
            }
        }
    }
}

/// The [`Siblings`] of the last node that was adopted and of those above it, by parent and owner.
#[derive(Default)]
struct Families(Vec<([Option<InstanceId>; 2], Siblings)>);

impl Families {
    fn siblings_of(&mut self, registry: &Registry, node: &Gd<Node>) -> Option<&Siblings> {
        static LAYER: Class = Class::new("TileMapLayer");
        let (parent, owner) = (Direct(node).parent()?, Direct(node).owner());
        let key = [Some(&parent), owner.as_ref()].map(|node| node.map(Gd::instance_id_unchecked));
        match self.0.iter().rev().position(|(known, _)| *known == key) {
            Some(below) => self.0.truncate(self.0.len() - below),
            None => {
                // Only those above are kept, since the adoption of a parent may change its id.
                let above = Direct(&parent).parent().map(|above| above.instance_id_unchecked());
                while self.0.pop_if(|([known, _], _)| *known != above).is_some() {}
                let scenes = registry.discovery.scenes().clone();
                let siblings = Siblings {
                    unowned: owner.is_none(),
                    home: Rc::new(Home::new(scenes, registry.id_of(&parent), &parent, owner)),
                    layer: Direct(&parent).is(&LAYER).then(|| cast(&parent)).flatten(),
                    under_tree_root: above.is_none(),
                };
                self.0.push((key, siblings));
            }
        }
        self.0.last().map(|(_, siblings)| siblings)
    }
}
