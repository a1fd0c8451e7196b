//! Which level each manager serves.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::{PlayerId, Scope};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::{Session, rooms};
use crate::engine::{Held, same, tree};
use crate::level::{Level, Levels, ManagerRef, NamedRoot, appointed_player, find_player};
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

    /// Whether any manager belongs to a game of rooms, and so may have to find its room.
    pub(super) fn any_finds_rooms(&self) -> bool {
        for manager in self.all() {
            if manager.alive().is_some_and(|manager| manager.scope() == Scope::Game) {
                return true;
            }
        }
        false
    }

    fn all(&self) -> Vec<ManagerRef> {
        self.all.borrow().iter().filter(|manager| manager.alive().is_some()).cloned().collect()
    }

    /// The level that `manager` serves, up to date. For an autoload in a scene that has a manager
    /// of its own, it is that manager's level.
    pub fn level_of(&self, session: &Session, manager: &Gd<Node>) -> Option<Assignment> {
        session.catch_up();
        let (level, player) = match assignment(&session.services.levels, manager) {
            Some(known) => known,
            None => self.search_level_of(session, manager)?,
        };
        level.prepare();
        Some((level, player))
    }

    /// The level of a manager that the quick search of [`Session::catch_up`] has given none.
    fn search_level_of(&self, session: &Session, manager: &Gd<Node>) -> Option<Assignment> {
        let levels = &session.services.levels;
        self.assign(session, Search::Full);
        session.catch_up();
        if let Some(own) = assignment(levels, manager) {
            return Some(own);
        }

        let scene_manager = self.scene_manager()?;
        if follows_current_scene(manager) { assignment(levels, &scene_manager.node) } else { None }
    }

    /// The level that `manager` has just served, for a call right after a change of scene.
    pub fn last_level_of(&self, session: &Session, manager: &Gd<Node>) -> Option<Assignment> {
        let is_autoload = manager.is_inside_tree() && follows_current_scene(manager);
        for level in session.services.levels.all().into_iter().rev() {
            let player = match level.players.of_manager(manager.instance_id()) {
                Some(player) => player,
                // An autoload speaks for the first player of any level.
                None if is_autoload => 0,
                None => continue,
            };
            let has_closed = level.phase.is_closed() && level.root.is_instance_valid();
            if has_closed && level.run.with_game(|game, id| game.is_waiting(id)) {
                return Some((level, player));
            }
        }
        None
    }

    /// The manager of the player that `node` is or belongs to, or else of its level.
    pub fn of_node(&self, session: &Session, node: &Gd<Node>) -> Option<Gd<Node>> {
        self.assign(session, Search::Full);
        let levels = session.services.levels.open();
        for level in &levels {
            level.find_players(Search::Full);
        }
        for level in &levels {
            if let Some(slot) = level.players.containing(node)
                && let Some(manager) = slot.manager()
            {
                return manager.node.alive();
            }
        }

        let level = session.services.levels.containing(node).or_else(|| level_near(&levels, node));
        if let Some(level) = level
            && let Some(manager) = level.players.primary_manager()
        {
            return manager.node.alive();
        }

        // With no level, as in a menu, there may still be an autoload.
        let autoload =
            self.all().into_iter().find(|manager| follows_current_scene(&manager.node))?;
        autoload.node.alive()
    }

    /// Gives a level to each manager that has none, and moves those whose level has changed.
    pub(super) fn assign(&self, session: &Session, search: Search) {
        let levels = &session.services.levels;
        let changed = session.services.managers_changed.take();
        let mut managers = self.all();

        // An autoload leaves first, so that the level's own manager gets its player.
        managers.sort_by_key(|manager| !changed || !follows_current_scene(&manager.node));
        let mut deserted = Vec::new();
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
            if let Some(root) = root {
                join_level(session, &manager, &root);
            }
        }

        // Only now, since another manager may have taken the place of one that has left.
        for level in deserted.iter().filter(|level| level.players.primary_manager().is_none()) {
            retire(levels, level);
        }
    }

    /// The first manager that belongs to a scene, and is not about to be freed.
    fn scene_manager(&self) -> Option<ManagerRef> {
        let mut managers = self.all().into_iter();
        managers.find(|manager| {
            !follows_current_scene(&manager.node) && !tree::is_doomed(&manager.node)
        })
    }

    /// Whether the scene's managers have all come with other players than the one that `autoload` has.
    fn is_partner(&self, levels: &Levels, autoload: &Gd<Node>) -> bool {
        let Some((level, id)) = assignment(levels, autoload) else { return false };
        let Some(player) = level.players.slot(id).and_then(|slot| slot.node()) else {
            return false;
        };
        if tree::is_doomed(&player) {
            return false;
        }

        for manager in self.all() {
            if follows_current_scene(&manager.node) {
                continue;
            }
            let has_another_player =
                appointed_player(&manager).is_some_and(|other| other != player);
            if !has_another_player {
                return false;
            }
        }
        true
    }

    /// The room that `manager` serves, given the `base` that [`Managers::root_for`] has found. In a game of
    /// rooms, that may be a main scene or a container that the rooms are swapped under.
    fn room_for(
        &self,
        manager: &ManagerRef,
        base: Option<Gd<Node>>,
        current: Option<&Gd<Node>>,
    ) -> Option<Gd<Node>> {
        let node = &manager.node;
        let has_named_root = !matches!(manager.alive()?.named_root(), NamedRoot::Unset);
        if manager.alive()?.scope() == Scope::Level
            || tree::is_doomed(node)
            || (follows_current_scene(node) && base.is_none() && !has_named_root)
        {
            return base;
        }

        let last_parent = self.room_parents.borrow().get(&manager.id()).and_then(Held::in_tree);
        let room = match (base, last_parent) {
            // `level_root` names the room itself.
            (Some(base), _) if has_named_root && is_scene(&base) && !tree::is_doomed(&base) => base,
            // Each room comes where the last one stood.
            (_, Some(parent)) => match current {
                Some(room) if !tree::is_gone(room) => room.clone(),
                _ => rooms::next(&parent, node)?,
            },
            (Some(base), None) => rooms::find(&base, node).unwrap_or(base),
            (None, None) => return None,
        };

        // The next room is looked for under the same parent, if the manager outlives this one in a main scene.
        if let Some(parent) = room.get_parent()
            && parent.get_parent().is_some()
            && is_scene(&room)
            && !tree::contains(&room, node)
        {
            self.room_parents.borrow_mut().insert(manager.id(), parent);
        }
        Some(room)
    }

    /// The root of the level that `manager` should serve. `current` is that of the one which it serves now.
    fn root_for(
        &self,
        levels: &Levels,
        manager: &ManagerRef,
        current: Option<&Gd<Node>>,
        search: Search,
    ) -> Option<Gd<Node>> {
        let node = &manager.node;
        let named = manager.alive()?.named_root();
        if !follows_current_scene(node) {
            let root = match named {
                NamedRoot::InTree(root) => root,
                NamedRoot::Away => return None,
                NamedRoot::Unset => tree::top(node)?,
            };
            return if current.is_some() || may_open(levels, node, &root) {
                Some(root)
            } else {
                None
            };
        }

        // An autoload gives way to a scene's own manager, unless that serves another player.
        if self.scene_manager().is_some() && !self.is_partner(levels, node) {
            return None;
        }

        let candidates = match (named, current) {
            (NamedRoot::InTree(root), _) => vec![root],
            (NamedRoot::Away, _) => return None,
            (NamedRoot::Unset, Some(current)) => return current.in_tree(),
            (NamedRoot::Unset, None) => scenes_in_play(),
        };

        // A scene with no player, such as a menu, is no level.
        candidates.into_iter().find(|root| {
            !tree::in_autoload(root)
                && (current.is_some() || may_open(levels, node, root))
                && find_player(levels, manager, root, search, &[]).is_some()
        })
    }
}

/// The open level in which `manager` has a slot.
fn assignment(levels: &Levels, manager: &Gd<Node>) -> Option<Assignment> {
    for level in levels.open() {
        if let Some(player) = level.players.of_manager(manager.instance_id_unchecked()) {
            return Some((level, player));
        }
    }
    None
}

/// Gives `manager` a slot in the level at `root`, which is opened if need be.
fn join_level(session: &Session, manager: &ManagerRef, root: &Gd<Node>) {
    let levels = &session.services.levels;
    // Levels may be swapped under one root, with no `level_root` to tell them apart. The only sign of
    // that is that the last one's checkpoints and managers are all gone.
    if let Some(old) = levels.with_root(root)
        && !old.phase.is_closed()
        && old.is_empty()
    {
        retire(levels, &old);
        old.run.with_game(|game, id| game.level_replaced(id));
    }
    if let Some(root) = root.in_tree() {
        session.open_level(&root).players.add_manager(manager);
    }
}

/// Whether a `manager` that has no level may open one at `root`.
fn may_open(levels: &Levels, manager: &Gd<Node>, root: &Gd<Node>) -> bool {
    // A level that is leaving the tree has closed already, and must not be opened again.
    let is_leaving = levels.with_root(root).is_some_and(|level| level.phase.is_leaving());
    !is_leaving && !tree::is_doomed(manager) && !tree::is_doomed(root)
}

/// The current scene, and then those that hold a player.
fn scenes_in_play() -> Vec<Gd<Node>> {
    let mut scenes = Vec::from_iter(tree::current_scene());
    // A game that adds its levels to the tree by hand may never make one the current scene.
    for player in find::in_groups() {
        scenes.extend(tree::top(&player));
    }
    scenes
}

/// For a `node` that is in no level, the newest of the `levels` in its scene. For an autoload, the newest of all.
fn level_near(levels: &[Rc<Level>], node: &Gd<Node>) -> Option<Rc<Level>> {
    let newest = levels.last()?;
    if tree::in_autoload(node) {
        return Some(newest.clone());
    }
    let scene = tree::top(node)?;
    levels.iter().rfind(|level| tree::contains(&scene, &level.root)).cloned()
}

/// Whether `node` is the root of an instance of a scene file.
fn is_scene(node: &Gd<Node>) -> bool {
    !node.get_scene_file_path().is_empty()
}

/// Ends a level whose root stays in the tree.
fn retire(levels: &Levels, level: &Rc<Level>) {
    level.lifecycle.close(level);
    levels.retain(|other| !Rc::ptr_eq(other, level));
}

/// Whether `manager` is an autoload, or was added directly under the tree's root like one.
fn follows_current_scene(manager: &Gd<Node>) -> bool {
    if tree::in_autoload(manager) {
        return true;
    }
    let is_under_root = tree::top(manager).is_some_and(|top| same(&top, manager));
    is_under_root && !tree::current_scene().is_some_and(|scene| same(&scene, manager))
}
