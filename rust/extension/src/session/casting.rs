//! Which level each manager serves.

use std::rc::Rc;

use checkpoints_core::Seat;
use godot::prelude::*;

use super::{STAGE, catch_up, level_at, level_for, levels, retain_levels};
use crate::engine::message::warn;
use crate::engine::{Held, same, tree};
use crate::level::Level;
use crate::nodes::CheckpointManager;
use crate::player::find;

type Manager = Gd<CheckpointManager>;

/// The level that `manager` serves, up to date, and its player's seat there.
///
/// An autoload that has given way answers for the level's own manager.
pub fn seat_of(manager: &Manager) -> Option<(Rc<Level>, Seat)> {
    if !godot::init::is_main_thread() {
        warn("A CheckpointManager was called from another thread. Use call_deferred().");
        return None;
    }
    catch_up();
    let (level, seat) = seated(manager).or_else(|| {
        seat_managers(true);
        catch_up();
        seated(manager).or_else(|| seated(&own_manager().filter(|_| roams(manager))?))
    })?;
    level.prepare();
    Some((level, seat))
}

/// The level that `manager` has just served, on the lines after a change of scene.
pub fn last_seat_of(manager: &Manager) -> Option<(Rc<Level>, Seat)> {
    let levels = STAGE.with_borrow(|stage| stage.levels.clone());
    // Another thread has no levels, and must not ask the tree.
    let stands_in = !levels.is_empty() && manager.is_inside_tree() && roams(manager);
    let seat = |level: Rc<Level>| {
        let seat = level.seat_of(manager).or(stands_in.then_some(0))?;
        level.is_parked().then_some((level, seat))
    };
    levels.into_iter().rev().find_map(seat)
}

/// The manager of the player that `node` is or belongs to, or else of its level.
pub fn manager_of(node: &Gd<Node>) -> Option<Manager> {
    seat_managers(true);
    let levels = levels();
    levels.iter().for_each(|level| level.find_players(true));
    let of_player = || levels.iter().find_map(|level| level.manager_of_player(node));
    let beside = || {
        let near = |level: &&Rc<Level>| {
            tree::in_autoload(node)
                || tree::top(node).is_some_and(|it| tree::contains(&it, level.root()))
        };
        levels.iter().rev().find(near).cloned()
    };
    let of_level = || level_at(node).or_else(beside)?.lead();
    crate::engine::cast(node)
        .or_else(of_player)
        .or_else(of_level)
        .or_else(|| managers().into_iter().find(roams))
}

/// Seats the managers that have no level, and moves those whose level has changed.
pub(super) fn seat_managers(thorough: bool) {
    let recast = STAGE.with_borrow_mut(|stage| std::mem::take(&mut stage.recast));
    let mut deserted = Vec::new();
    let mut managers = managers();
    // An autoload leaves first, so that the level's own manager gets its seat.
    managers.sort_by_key(|manager| !recast || !roams(manager));
    for manager in managers {
        let seat = seated(&manager);
        if seat.is_some() && !recast {
            continue;
        }
        let root = root_for(&manager, seat.as_ref().map(|(level, _)| level.root()), thorough);
        match seat {
            Some((level, _)) if root.as_ref().is_some_and(|root| same(root, level.root())) => {
                continue;
            }
            Some((level, seat)) => {
                level.unseat(seat);
                deserted.push(level);
            }
            None => {}
        }
        if let Some(root) = root {
            // Levels that are swapped under one root, with no `level_root` to tell them apart.
            if let Some(old) = levels().iter().find(|it| same(it.root(), &root) && it.is_gutted()) {
                retire(old);
                super::parking::clear();
            }
            level_for(&root).seat(&manager);
        }
    }
    deserted.iter().filter(|level| level.lead().is_none()).for_each(retire);
}

/// Ends a level whose root stays in the tree.
fn retire(level: &Rc<Level>) {
    level.close();
    retain_levels(|other| !Rc::ptr_eq(other, level));
}

fn managers() -> Vec<Manager> {
    STAGE.with_borrow(|stage| stage.managers.iter().filter_map(Held::alive).collect())
}

fn seated(manager: &Manager) -> Option<(Rc<Level>, Seat)> {
    levels().into_iter().find_map(|level| level.seat_of(manager).map(|seat| (level, seat)))
}

/// Whether it is an autoload, or stands as one does, and so follows the current scene.
fn roams(manager: &Manager) -> bool {
    let is_scene = || tree::current_scene().is_some_and(|scene| same(&scene, manager));
    let stands_alone = || tree::top(manager).is_some_and(|top| same(&top, manager)) && !is_scene();
    tree::in_autoload(manager) || stands_alone()
}

/// A manager that belongs to a scene.
fn own_manager() -> Option<Manager> {
    managers().into_iter().find(|manager| !roams(manager) && !tree::is_doomed(manager))
}

/// Whether the scene's managers have all come with other players than the one that `autoload` has.
fn is_joined(autoload: &Manager) -> bool {
    let player = seated(autoload).and_then(|(level, seat)| level.player_node(seat));
    let Some(player) = player.filter(|player| !tree::is_doomed(player)) else { return false };
    let has_another = |own: &Manager| Level::appointed_player(own).is_some_and(|it| it != player);
    managers().iter().filter(|manager| !roams(manager)).all(has_another)
}

fn root_for(manager: &Manager, current: Option<&Gd<Node>>, thorough: bool) -> Option<Gd<Node>> {
    // A level that is leaving the tree has closed already, and must not be opened again.
    let usable = |root: &Gd<Node>| {
        let closing = |level: &Rc<Level>| same(level.root(), root) && level.is_leaving();
        let closing = STAGE.with_borrow(|stage| stage.levels.iter().any(closing));
        current.is_some() || !(closing || tree::is_doomed(manager) || tree::is_doomed(root))
    };
    let named = manager.bind().named_root();
    if !roams(manager) {
        return named.unwrap_or_else(|| tree::top(manager)).filter(usable);
    }
    if own_manager().is_some() && !is_joined(manager) {
        return None;
    }
    if let Some(root) = current.filter(|_| named.is_none()) {
        return root.in_tree();
    }
    // A game that adds its levels to the tree by hand may never make one the current scene.
    let by_hand = || find::in_groups().into_iter().filter_map(|player| tree::top(&player));
    let scenes = || tree::current_scene().into_iter().chain(by_hand()).collect::<Vec<_>>();
    let roots = named.map_or_else(scenes, Vec::from_iter);
    let has_player = |root: &Gd<Node>| Level::find_player(manager, root, thorough, &[]).is_some();
    roots.into_iter().filter(|root| !tree::in_autoload(root)).filter(usable).find(has_player)
}
