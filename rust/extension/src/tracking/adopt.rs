//! Giving an entry to each tracked node that enters the tree.

use std::rc::Rc;

use checkpoints_core::Id;
use godot::classes::{Engine, TileMapLayer};
use godot::prelude::*;

use super::discovery::Sighting;
use super::entry::{Body, Entry, Origin};
use super::latecomers::LoadPhase;
use super::lookout::Interest;
use super::rule::Rule;
use super::tile::Tile;
use super::{World, identity};
use crate::engine::{cast, direct, same, tree};
use crate::rebuild::{Home, Recipe};

/// What siblings have in common, so that it is found once for all of them.
struct Family {
    kin: [i64; 2],
    layer: Option<Gd<TileMapLayer>>,
    home: Rc<Home>,
    under_tree_root: bool,
    unowned: bool,
}

impl World {
    /// Catches up with the nodes that have entered and left the tree.
    pub fn sync(&mut self) {
        self.note_exits();
        let mut sightings = self.discovery.take(&self.owns);
        // A node's id is made from its parent's, which must be known first.
        sightings.sort_by_cached_key(|sighting| tree::lineage(&sighting.node).count());
        self.adopt_all(sightings);
    }

    pub(super) fn adopt_all(&mut self, sightings: Vec<Sighting>) {
        if sightings.is_empty() {
            return;
        }
        self.entries.reserve(sightings.len());
        self.by_id.reserve(sightings.len());
        let (mut family, now) = (None, Engine::singleton().get_physics_frames());
        for sighting in sightings {
            if let Some(slot) = self.adopt(sighting, &mut family, now) {
                self.entries[slot].note_start(&self.discovery);
            }
        }
    }

    fn adopt(
        &mut self,
        sighting: Sighting,
        family: &mut Option<Family>,
        now: u64,
    ) -> Option<usize> {
        let Sighting { node, rule, replaces, alone } = sighting;
        let name = direct::name(&node)?;
        if let Some(slot) = self.lookout.slot(node.instance_id_unchecked()) {
            self.cover(slot, &node, rule, replaces);
            return Some(slot);
        }
        let family = self.family_of(&node, family)?;
        let tile = family.layer.as_ref().and_then(|layer| Tile::on(layer, &node));
        let is_player = self.players.contains(&node.instance_id_unchecked());
        let is_spawn = alone && self.age != LoadPhase::Opening && !is_player && tile.is_none();
        let parent = &family.home.parent;
        let is_early = is_spawn
            && self.age == LoadPhase::FirstFrame
            && !self.restoring
            && !identity::is_transient(parent);
        let mut id = match self.places.id(&node) {
            _ if is_early => self.early_id(parent, &name.to_string()),
            Some(id) => id.clone(),
            None if same(&node, &self.root) => self.id_of(&node),
            None => identity::join(parent, &identity::segment(&node, &name, tile.as_ref())),
        };
        if self.age == LoadPhase::Opening && family.unowned {
            self.latecomers.count(parent);
        }

        let known = self.by_id.get(&id).copied();
        let vacant = known.filter(|&slot| !self.entries[slot].is_standing());
        if let Some(slot) = vacant.filter(|_| !is_spawn || self.restoring) {
            // A tile map makes all its tiles again when it is shown, those that were banked too.
            let taken = self.entries[slot].taken && !self.restoring;
            self.bind(slot, &node, now);
            self.entries[slot].taken = taken;
            self.cover(slot, &node, rule, replaces);
            return Some(slot);
        }
        let origin = if is_player {
            Origin::Player
        } else if same(&node, &self.root) || (family.under_tree_root && tree::in_autoload(&node)) {
            Origin::Fixture
        } else if is_early {
            Origin::Early
        } else if is_spawn || known.is_some() {
            id = self.next_spawn_id();
            Origin::Spawn
        } else {
            tile.map_or(Origin::Level, |tile| Origin::Tile(Box::new(tile)))
        };
        let by_recipe = matches!(origin, Origin::Level | Origin::Early | Origin::Spawn);
        let recipe = Recipe::new(
            &node,
            name,
            family.home.clone(),
            by_recipe,
            self.discovery.take_copy(&node),
        );
        let transient = identity::is_transient(&id);
        if !transient {
            self.latecomers.note_arrival();
        }
        let plan = self.plans.get(&[rule], &node, transient || is_early);
        let slot = self.insert(Entry::new(id, plan, recipe, origin));
        self.bind(slot, &node, now);
        Some(slot)
    }

    fn family_of<'a>(
        &mut self,
        node: &Gd<Node>,
        last: &'a mut Option<Family>,
    ) -> Option<&'a Family> {
        let kin = direct::kin(node)?;
        if last.as_ref().is_none_or(|family| family.kin != kin) {
            let (parent, owner) = (node.get_parent()?, node.get_owner());
            *last = Some(Family {
                unowned: owner.is_none(),
                home: Rc::new(Home::new(
                    self.discovery.scenes().clone(),
                    self.id_of(&parent),
                    &parent,
                    owner,
                )),
                layer: cast(&parent),
                under_tree_root: parent.get_parent().is_none(),
                kin,
            });
        }
        last.as_ref()
    }

    fn cover(&mut self, slot: usize, node: &Gd<Node>, rule: Rc<Rule>, replaces: Option<Rc<Rule>>) {
        let entry = &mut self.entries[slot];
        if entry.plan.rules.contains(&rule) {
            return;
        }
        let mut rules = entry.plan.rules.clone();
        rules.retain(|old| Some(old) != replaces.as_ref());
        rules.push(rule);
        let listened = entry.plan.pickup_kind.is_some();
        entry.plan = self.plans.get(&rules, node, entry.transient || entry.is_early());
        if entry.plan.pickup_kind.is_some() && !listened {
            (self.discovery.watch_pickup)(node);
        }
    }

    fn next_spawn_id(&mut self) -> Id {
        loop {
            self.spawns += 1;
            let id = identity::of_spawn(self.spawns);
            if !self.by_id.contains_key(&id) {
                return id;
            }
        }
    }

    pub(super) fn insert(&mut self, entry: Entry) -> usize {
        let id = entry.id.clone();
        let slot = self.entries.insert(entry);
        self.by_id.insert(id, slot);
        slot
    }

    /// Makes `node` the one that an entry stands for.
    pub(super) fn bind(&mut self, slot: usize, node: &Gd<Node>, now: u64) {
        self.unbind(slot);
        let entry = &mut self.entries[slot];
        let subject = (entry.plan.wrap)(node.clone());
        entry.body = Some(Body { node: node.clone(), subject, born: now, stillness: None });
        (entry.moved, entry.taken, entry.touched) = (false, false, false);
        if let Some(mishaps) = &mut entry.mishaps {
            mishaps.unloaded = false;
            mishaps.lost.clear();
            mishaps.lost_earlier.clear();
        }
        if entry.plan.pickup_kind.is_some() {
            (self.discovery.watch_pickup)(node);
        }
        self.watch(slot);
        self.stir(slot);
    }

    pub(super) fn watch(&self, slot: usize) {
        let entry = &self.entries[slot];
        let fleeting = entry.transient && !entry.pinned;
        let interest = if fleeting || !entry.is_replaceable() {
            Interest::None
        } else if entry.recipe.wants_spare() {
            Interest::WiringAndCopy
        } else {
            Interest::Wiring
        };
        if let Some(body) = &entry.body {
            self.lookout.watch(body.node.instance_id_unchecked(), slot, interest);
        }
    }

    pub(super) fn unbind(&mut self, slot: usize) {
        if let Some(body) = self.entries[slot].body.take() {
            self.lookout.unwatch(body.node.instance_id_unchecked());
        }
    }

    pub(super) fn stir(&mut self, slot: usize) {
        if self.restoring {
            self.stirred.insert(slot);
        }
    }

    /// Forgets an entry if it is of a spawn that is gone and that no snapshot needs.
    pub(super) fn drop_if_spent(&mut self, slot: usize) {
        let entry = &self.entries[slot];
        if !entry.pinned && entry.transient && entry.body().is_none() {
            self.unbind(slot);
            self.by_id.remove(&self.entries.remove(slot).id);
        }
    }
}
