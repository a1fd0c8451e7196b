//! Which level each manager serves.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::{PlayerId, Scope};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::{Session, rooms};
use crate::engine::{Held, same, tree};
use crate::level::{Level, Levels, ManagerRef, appointed_player, find_player};
use crate::player::find::{self, Search};

/// A manager's level, and its player there.
pub type Assignment = (Rc<Level>, PlayerId);

/// The managers in the tree.
#[derive(Default)]
pub struct Managers {
    /// In the order in which they entered it.
    all: RefCell<Vec<ManagerRef>>,
    /// For each manager of a game of rooms, the node under which its last room stood.
    room_parents: RefCell<FxHashMap<InstanceId, Gd<Node>>>,
}

impl Managers {
    pub(super) fn add(&self, manager: ManagerRef) {
        self.all.borrow_mut().push(manager);
    }

    pub(super) fn remove(&self, manager: InstanceId) {
        self.all.borrow_mut().retain(|other| other.id() != manager);
        self.room_parents.borrow_mut().remove(&manager);
    }

    pub(super) fn any_finds_rooms(&self) -> bool {
        self.all()
            .iter()
            .any(|manager| manager.alive().is_some_and(|manager| manager.scope() == Scope::Game))
    }

    fn all(&self) -> Vec<ManagerRef> {
        self.all.borrow().iter().filter(|manager| manager.alive().is_some()).cloned().collect()
    }

    /// The level that `manager` serves, up to date. For an autoload in a scene that has a manager
    /// of its own, it is that manager's level.
    pub fn level_of(&self, session: &Session, manager: &Gd<Node>) -> Option<Assignment> {
        let levels = &session.services.levels;
        session.catch_up();
        let (level, player) = assignment(levels, manager).or_else(|| {
            self.assign(session, Search::Full);
            session.catch_up();
            let own = || self.scene_manager().filter(|_| follows_current_scene(manager));
            assignment(levels, manager).or_else(|| assignment(levels, &own()?.node))
        })?;
        level.prepare();
        Some((level, player))
    }

    /// The level that `manager` has just served, for a call right after a change of scene.
    pub fn last_level_of(&self, session: &Session, manager: &Gd<Node>) -> Option<Assignment> {
        let stands_in = manager.is_inside_tree() && follows_current_scene(manager);
        session.services.levels.all().into_iter().rev().find_map(|level| {
            let player =
                level.players.of_manager(manager.instance_id()).or(stands_in.then_some(0))?;
            let is_closed = level.phase.is_closed() && level.root.is_instance_valid();
            (is_closed && level.run.with_game(|game, id| game.is_waiting(id)))
                .then_some((level, player))
        })
    }

    /// The manager of the player that `node` is or belongs to, or else of its level.
    pub fn of_node(&self, session: &Session, node: &Gd<Node>) -> Option<Gd<Node>> {
        self.assign(session, Search::Full);
        let levels = session.services.levels.open();
        for level in &levels {
            level.find_players(Search::Full);
        }
        let is_near = |level: &&Rc<Level>| {
            tree::in_autoload(node)
                || tree::top(node).is_some_and(|top| tree::contains(&top, &level.root))
        };
        let nearest = || levels.iter().rev().find(is_near).cloned();
        let of_level =
            || session.services.levels.containing(node).or_else(nearest)?.players.primary_manager();
        let of_player = levels.iter().find_map(|level| level.players.containing(node)?.manager());
        let autoload =
            || self.all().into_iter().find(|manager| follows_current_scene(&manager.node));
        of_player.or_else(of_level).or_else(autoload)?.node.alive()
    }

    /// Gives a level to each manager that has none, and moves those whose level has changed.
    pub(super) fn assign(&self, session: &Session, search: Search) {
        let levels = &session.services.levels;
        let changed = session.services.managers_changed.take();
        let (mut managers, mut deserted) = (self.all(), Vec::new());
        // An autoload leaves first, so that the level's own manager gets its player.
        managers.sort_by_key(|manager| !changed || !follows_current_scene(&manager.node));
        for manager in managers {
            let current = assignment(levels, &manager.node);
            if current.is_some() && !changed {
                continue;
            }
            let current_root = current.as_ref().map(|(level, _)| &level.root);
            let root = self.root_for(levels, &manager, current_root, search);
            let root = self.room_for(&manager, root, current_root);
            if let Some((level, player)) = current {
                if root.as_ref().is_some_and(|root| same(root, &level.root)) {
                    continue;
                }
                level.players.remove_manager(player);
                deserted.push(level);
            }
            let Some(root) = root else { continue };
            // Levels that are swapped under one root, with no `level_root` to tell them apart.
            let is_swapped = |old: &Rc<Level>| !old.phase.is_closed() && old.is_empty();
            if let Some(old) = levels.with_root(&root).filter(is_swapped) {
                retire(levels, &old);
                old.run.with_game(|game, id| game.level_replaced(id));
            }
            if let Some(root) = root.in_tree() {
                session.open_level(&root).players.add_manager(&manager);
            }
        }
        for level in deserted.iter().filter(|level| level.players.primary_manager().is_none()) {
            retire(levels, level);
        }
    }

    /// A manager that belongs to a scene.
    fn scene_manager(&self) -> Option<ManagerRef> {
        let belongs = |node: &Gd<Node>| !follows_current_scene(node) && !tree::is_doomed(node);
        self.all().into_iter().find(|manager| belongs(&manager.node))
    }

    /// Whether the scene's managers have all come with other players than the one that `autoload` has.
    fn is_partner(&self, levels: &Levels, autoload: &Gd<Node>) -> bool {
        let player =
            assignment(levels, autoload).and_then(|(level, id)| level.players.slot(id)?.node());
        let Some(player) = player.filter(|player| !tree::is_doomed(player)) else { return false };
        let has_another =
            |own: &ManagerRef| appointed_player(own).is_some_and(|other| other != player);
        self.all().iter().filter(|manager| !follows_current_scene(&manager.node)).all(has_another)
    }

    /// In a game of rooms, `base` may be a main scene or a container that the rooms are swapped under.
    fn room_for(
        &self,
        manager: &ManagerRef,
        base: Option<Gd<Node>>,
        current: Option<&Gd<Node>>,
    ) -> Option<Gd<Node>> {
        let (node, named) = (&manager.node, manager.alive()?.named_root());
        if manager.alive()?.scope() == Scope::Level
            || tree::is_doomed(node)
            || (follows_current_scene(node) && base.is_none() && named.is_none())
        {
            return base;
        }
        let is_named_room = |root: &Gd<Node>| {
            named.is_some() && !root.get_scene_file_path().is_empty() && !tree::is_doomed(root)
        };
        let last_parent = self.room_parents.borrow().get(&manager.id()).and_then(Held::in_tree);
        let room = match (base, last_parent) {
            (Some(base), _) if is_named_room(&base) => base,
            (_, Some(parent)) => current
                .filter(|room| !tree::is_gone(room))
                .cloned()
                .or_else(|| rooms::next(&parent, node))?,
            (base, None) => rooms::find(base.as_ref()?, node).or(base)?,
        };
        if let Some(parent) = room.get_parent().filter(|parent| parent.get_parent().is_some())
            && !room.get_scene_file_path().is_empty()
            && !tree::contains(&room, node)
        {
            self.room_parents.borrow_mut().insert(manager.id(), parent);
        }
        Some(room)
    }

    fn root_for(
        &self,
        levels: &Levels,
        manager: &ManagerRef,
        current: Option<&Gd<Node>>,
        search: Search,
    ) -> Option<Gd<Node>> {
        let node = &manager.node;
        // A level that is leaving the tree has closed already, and must not be opened again.
        let is_usable = |root: &Gd<Node>| {
            let is_leaving = levels.with_root(root).is_some_and(|level| level.phase.is_leaving());
            current.is_some() || !(is_leaving || tree::is_doomed(node) || tree::is_doomed(root))
        };
        let named = manager.alive()?.named_root();
        if !follows_current_scene(node) {
            return named.unwrap_or_else(|| tree::top(node)).filter(is_usable);
        }
        if self.scene_manager().is_some() && !self.is_partner(levels, node) {
            return None;
        }
        if let Some(root) = current.filter(|_| named.is_none()) {
            return root.in_tree();
        }
        // A game that adds its levels to the tree by hand may never make one the current scene.
        let by_hand = || find::in_groups().into_iter().filter_map(|player| tree::top(&player));
        let scenes = || tree::current_scene().into_iter().chain(by_hand()).collect::<Vec<_>>();
        let roots = named.map_or_else(scenes, Vec::from_iter);
        let has_player =
            |root: &Gd<Node>| find_player(levels, manager, root, search, &[]).is_some();
        roots.into_iter().filter(|root| !tree::in_autoload(root)).filter(is_usable).find(has_player)
    }
}

fn assignment(levels: &Levels, manager: &Gd<Node>) -> Option<Assignment> {
    let manager = manager.instance_id_unchecked();
    levels
        .open()
        .into_iter()
        .find_map(|level| Some((level.clone(), level.players.of_manager(manager)?)))
}

/// Ends a level whose root stays in the tree.
fn retire(levels: &Levels, level: &Rc<Level>) {
    level.lifecycle.close(level);
    levels.retain(|other| !Rc::ptr_eq(other, level));
}

/// Whether it is an autoload, or was added directly under the tree's root like one.
fn follows_current_scene(manager: &Gd<Node>) -> bool {
    let is_scene = || tree::current_scene().is_some_and(|scene| same(&scene, manager));
    let stands_alone = || tree::top(manager).is_some_and(|top| same(&top, manager)) && !is_scene();
    tree::in_autoload(manager) || stands_alone()
}
