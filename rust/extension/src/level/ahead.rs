//! What is done before a level's `_ready`, so that this finds the game as it should be: the globals
//! get their values, and the players go to their door or checkpoint.
//!
//! A script may still change the slot or the level id in `_ready`. So no progress is touched here,
//! and all is set again once the level has begun.

use checkpoints_core::{Door, LevelKey, LevelStart, OwnReload};
use godot::prelude::*;

use super::players::Players;
use super::worlds::Worlds;
use super::{CheckpointRef, RunHandle, doors};
use crate::engine::{Subscription, tree};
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

/// Sets the globals of the level with `key`, and returns how that will start.
pub fn set_globals(
    run: &RunHandle,
    worlds: &Worlds,
    players: &Players,
    key: &LevelKey,
    own_reload: OwnReload,
) -> LevelStart {
    let start = run.with_game(|game, _| game.preview(key, own_reload));
    let waiting = run.with_game(|game, _| game.waiting_for(key));
    let mut retained = waiting.and_then(|id| run.services.retained.borrow_mut().remove_entry(&id));
    let mut no_globals = None;
    let globals = match &mut retained {
        Some((_, retained)) => &mut retained.worlds.globals,
        None => &mut no_globals,
    };
    worlds.set_globals_ahead(&start, globals, &players.likely());
    run.services.retained.borrow_mut().extend(retained);
    start
}

/// Puts the players where `start` has them, among these `checkpoints`.
pub fn move_players(
    root: &Gd<Node>,
    run: &RunHandle,
    players: &Players,
    checkpoints: &[CheckpointRef],
    start: &LevelStart,
) {
    let place = match &start.door {
        Some(Door { target_checkpoint: Some(name), .. }) => {
            checkpoint_spawn(root, checkpoints, name)
        }
        Some(door) => {
            let departure = run.services.departure.borrow().clone();
            doors::place_of(root, &door.target_door, departure.as_ref())
        }
        None => {
            let Some(name) = &start.checkpoint else { return };
            checkpoint_spawn(root, checkpoints, name).or(start.spawn.map(Vector2::from_array))
        }
    };
    if let Some(place) = place {
        for (id, player) in players.likely() {
            players.move_ahead(id, player, place);
        }
    }
}

/// The checkpoints have no ids yet, since those depend on the progress.
fn checkpoint_spawn(root: &Gd<Node>, checkpoints: &[CheckpointRef], name: &str) -> Option<Vector2> {
    let paths = Paths::plain(root.clone());
    for checkpoint in checkpoints {
        if let Some(interface) = checkpoint.in_tree()
            && (interface.named_id() == name || paths.path_of(&checkpoint.node).to_string() == name)
        {
            return Some(interface.spawn_info().spawn);
        }
    }
    None
}

pub fn last_child(node: &Gd<Node>) -> Option<Gd<Node>> {
    let count = node.get_child_count();
    if count == 0 { None } else { node.get_child(count - 1) }
}
