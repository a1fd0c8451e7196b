//! What is done before a level's `_ready`, so that this finds the game as it should be: the globals
//! get their values, and the players go to their door or checkpoint.
//!
//! A script may still change the slot or the level id in `_ready`. So no progress is touched here,
//! and all is set again once the level has begun.

use checkpoints_core::{LevelStart, PlayerId};
use godot::prelude::*;

use super::{Level, doors, find_player, lifecycle};
use crate::engine::{Subscription, tree};
use crate::player::find::Search;
use crate::tracking::Paths;

/// Calls `work` once all that enters the tree along with `node` is in it, and before the `_ready` of any
/// of that. At the launch, the autoloads are ready by then.
pub fn when_entered(node: &Gd<Node>, work: impl Fn() + 'static) -> Option<Subscription> {
    let outermost = tree::lineage(node).take_while(|step| !step.is_node_ready()).last()?;
    if outermost.get_parent().is_none()
        && let Some(scene) = tree::top(node)
        && let Some(index) = tree::index(&scene).filter(|index| *index > 0)
    {
        let last_autoload = outermost.get_child(index - 1)?;
        return Some(Subscription::new(&last_autoload, "ready", move |_| work()));
    }
    let last = std::iter::successors(Some(outermost), last_child).last()?;
    Some(Subscription::new(&last, "tree_entered", move |_| work()))
}

/// Sets the globals, and has the players moved before the root's `_ready`.
pub fn set_up_ahead(level: &Level) {
    if !level.lifecycle.is_entering()
        || level.root.is_node_ready()
        || level.has_set_up_ahead.replace(true)
    {
        return;
    }
    lifecycle::close_doomed(level);
    level.refresh_settings();
    let key = level.key();
    let own_reload = level.settings().own_reload;
    let start = level.run.with_game(|game, _| game.preview(&key, own_reload));

    let services = &level.run.services;
    let waiting = level.run.with_game(|game, _| game.waiting_for(&key));
    let mut retained = waiting.and_then(|run| services.retained.borrow_mut().remove_entry(&run));
    let mut no_globals = None;
    let globals = match &mut retained {
        Some((_, retained)) => &mut retained.worlds.globals,
        None => &mut no_globals,
    };
    level.worlds.set_globals_ahead(&start, globals, &likely_players(level));
    services.retained.borrow_mut().extend(retained);

    // The player's own `_ready` still finds it where the scene has it.
    if (start.door.is_some() || start.checkpoint.is_some())
        && let Some(last) = last_child(&level.root)
    {
        let move_players = level.callback(move |level| move_players(level, &start));
        level.lifecycle.keep(Subscription::new(&last, "ready", move |_| move_players()));
    }
}

fn move_players(level: &Level, start: &LevelStart) {
    if !level.lifecycle.is_entering() {
        return;
    }
    let place = match &start.door {
        Some(door) => doors::spawn_of(&level.root, &door.target_door),
        None => checkpoint_spawn(level, start),
    };
    if let Some(place) = place {
        for (id, player) in likely_players(level) {
            level.players.move_ahead(id, player, place);
        }
    }
}

/// The checkpoints have no ids yet, since those depend on the progress.
fn checkpoint_spawn(level: &Level, start: &LevelStart) -> Option<Vector2> {
    let name = start.checkpoint.as_deref()?;
    let paths = Paths::plain(level.root.clone());
    let mut checkpoints = level.new_checkpoints.borrow().clone();
    checkpoints.extend(level.checkpoints.all());
    for checkpoint in checkpoints {
        if let Some(interface) = checkpoint.in_tree()
            && (interface.named_id() == name || paths.path_of(&checkpoint.node).to_string() == name)
        {
            return Some(interface.spawn_info().spawn);
        }
    }
    start.spawn.map(Vector2::from_array)
}

/// The players as far as they can be found now. A script may yet name others.
fn likely_players(level: &Level) -> Vec<(PlayerId, Gd<Node2D>)> {
    let mut players = Vec::new();
    let mut taken = Vec::new();
    for slot in level.players.slots() {
        let Some(manager) = slot.manager() else { continue };
        if let Some(player) =
            find_player(&level.run.services.levels, &manager, &level.root, Search::Full, &taken)
        {
            taken.push(player.instance_id());
            players.push((slot.id, player));
        }
    }
    players
}

fn last_child(node: &Gd<Node>) -> Option<Gd<Node>> {
    let count = node.get_child_count();
    if count == 0 { None } else { node.get_child(count - 1) }
}
