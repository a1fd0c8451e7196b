//! What is done before a level's `_ready`, so that this finds the game as it should be: the globals
//! get their values, and the players go to their door or checkpoint.
//!
//! A script may still change the slot or the level id in `_ready`. So no progress is touched here,
//! and all is set again once the level has begun.

use std::cell::RefCell;

use checkpoints_core::{Door, LevelKey, LevelStart, OwnReload};
use godot::prelude::*;

use super::players::Players;
use super::worlds::Worlds;
use super::{CheckpointRef, RunHandle, doors};
use crate::engine::{Held, Subscription, tree};
use crate::tracking::Paths;

/// Calls `work` once all that enters the tree along with `node` is in it, and before the `_ready` of any
/// of that. At the launch, the autoloads are ready by then.
pub fn when_entered(node: &Gd<Node>, work: impl Fn() + 'static) -> Option<Subscription> {
    let outermost = tree::lineage(node).take_while(|step| !step.is_node_ready()).last()?;
    // At the launch even the tree's root is not ready. The autoloads stand before the scene.
    if outermost.get_parent().is_none()
        && let Some(scene) = tree::top(node)
        && let Some(index) = tree::index(&scene)
        && index > 0
    {
        let last_autoload = outermost.get_child(index - 1)?;
        return Some(Subscription::new(&last_autoload, "ready", move |_| work()));
    }
    // Nodes enter the tree parents first, so the last of the last children enters last.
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

    // The run that waits for this level has the globals' world, and lends it for this.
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

/// The players that were moved for the root's `_ready` to find them where they are going to begin.
#[derive(Default)]
pub struct MovesAhead(RefCell<Vec<Move>>);

struct Move {
    player: Gd<Node2D>,
    from: Vector2,
    to: Vector2,
}

impl MovesAhead {
    /// Puts the players at `place`.
    pub fn move_players(&self, players: &Players, place: Vector2) {
        for (id, mut player) in players.likely() {
            let from = player.get_global_position();
            player.set_global_position(place);
            if let Some(slot) = players.slot(id) {
                slot.place_in_ready.set(Some(place));
            }
            self.0.borrow_mut().push(Move { player, from, to: place });
        }
    }

    /// Takes the moves back, so that the level's own start is known. A player that the game has moved
    /// since stays where it is.
    pub fn undo(&self) {
        for Move { player, from, to } in self.0.take() {
            if let Some(mut player) = player.in_tree()
                && player.get_global_position().distance_to(to) < 0.01
            {
                player.set_global_position(from);
            }
        }
    }
}

/// Where `start` has the players: at a door, or at one of these `checkpoints`.
pub fn start_place(
    root: &Gd<Node>,
    run: &RunHandle,
    checkpoints: &[CheckpointRef],
    start: &LevelStart,
) -> Option<Vector2> {
    match &start.door {
        Some(Door { target_checkpoint: Some(name), .. }) => {
            checkpoint_spawn(root, checkpoints, name)
        }
        Some(door) => {
            let departure = run.services.departure.borrow().clone();
            doors::place_of(root, &door.target_door, departure.as_ref())
        }
        None => {
            let name = start.checkpoint.as_ref()?;
            checkpoint_spawn(root, checkpoints, name).or(start.spawn.map(Vector2::from_array))
        }
    }
}

/// The spawn of the checkpoint whose `checkpoint_id` or path is `name`. The checkpoints have no ids
/// yet, since those depend on the progress.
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
