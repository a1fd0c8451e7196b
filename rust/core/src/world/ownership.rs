//! Which snapshot keeps the record of each object.
//!
//! An object follows its longest-lived holder: Never before Checkpoint before On Rest, and the game
//! before a room. The game owns what a global can reach, every resource file, and what two rooms share.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::layers::{Layers, WorldState};
use super::objects::{ObjectTable, is_file_key};
use super::snapshot::Snapshot;
use crate::Id;

/// The snapshot of what returns to one moment, if there is one.
type Layer = Option<Arc<Snapshot>>;

/// What else has a say in who owns an object.
pub struct Surroundings<'a> {
    /// The rooms that are not loaded. Their nodes still hold what they held.
    pub other_rooms: Vec<&'a WorldState>,
    /// What the game has owned so far. It keeps these for as long as anything holds them.
    pub of_game: BTreeSet<Id>,
}

/// Gives each record of `table` to a layer of the `room` or of the `game`, or drops it if nothing
/// holds the object. `held_at_start` are held by variables that return to the level's start.
pub fn assign(
    table: &ObjectTable,
    held_at_start: &[Id],
    room: &mut Layers,
    game: &mut Layers,
    surroundings: &Surroundings,
) {
    if table.is_empty() {
        return;
    }

    // The keys that nodes hold directly. What another room holds counts as held by the game.
    let mut game_lasting = held_by(&game.checkpoint);
    let mut game_until_rest = held_by(&game.until_rest);
    for other in &surroundings.other_rooms {
        game_lasting.extend(mentioned_by(&other.newest().checkpoint));
        game_until_rest.extend(mentioned_by(&other.newest().until_rest));
    }
    let room_lasting = held_by(&room.checkpoint);
    let room_until_rest = held_by(&room.until_rest);

    // First question: does the game own an object, or the room?
    let in_room = table.reach(room_lasting.iter().chain(&room_until_rest).cloned());
    let mut game_roots = [&game_lasting[..], &game_until_rest].concat();
    game_roots.extend(table.files().cloned());
    game_roots.extend(in_room.intersection(&surroundings.of_game).cloned());
    let of_game = table.reach(game_roots);

    // Second question: does it return to the checkpoint, or only last until a rest? A file that
    // nothing holds now, such as the loot table of an enemy that has died, returns to the
    // checkpoint too.
    let short_lived = table.reach([&game_until_rest, &room_until_rest, held_at_start].concat());
    let mut lasting_roots = [game_lasting, room_lasting].concat();
    lasting_roots.extend(table.files().filter(|key| !short_lived.contains(*key)).cloned());
    let lasting = table.reach(lasting_roots);

    let mut room_tables = LayerTables::default();
    let mut game_tables = LayerTables::default();
    for (key, state) in table.iter() {
        let owner = if of_game.contains(key) {
            &mut game_tables
        } else if in_room.contains(key) {
            &mut room_tables
        } else {
            // Nothing holds the object any more.
            continue;
        };
        let layer =
            if lasting.contains(key) { &mut owner.checkpoint } else { &mut owner.until_rest };
        layer.insert(key.clone(), state.clone());
    }
    room_tables.give_to(room);
    game_tables.give_to(game);
}

/// Gives the records of the objects that are never set back to the permanent layer of the `room` or
/// of the `game`. These records outrank those that [`assign`] gave out, which stay in case the
/// object leaves its holder again.
pub fn assign_permanent(
    table: &ObjectTable,
    room: &mut Layer,
    game: &mut Layer,
    surroundings: &Surroundings,
) {
    if table.is_empty() {
        return;
    }

    let mut of_room = table.reachable_from(held_by(room));

    let mut game_roots = held_by(game);
    for other in &surroundings.other_rooms {
        game_roots.extend(mentioned_by(&other.permanent));
    }
    for key in of_room.keys() {
        if is_file_key(key) || surroundings.of_game.contains(key) {
            game_roots.push(key.clone());
        }
    }
    let of_game = table.reachable_from(game_roots);

    of_room.retain(|key| !of_game.contains(key));
    set_objects(room, of_room);
    set_objects(game, of_game);
}

/// The keys that a layer's nodes and objects hold, whoever has the records.
pub fn mentioned_by(layer: &Layer) -> Vec<Id> {
    let mut keys = held_by(layer);
    if let Some(snapshot) = layer {
        for (_, state) in snapshot.objects.iter() {
            state.collect_keys(&mut keys);
        }
    }
    keys
}

/// The keys that a layer's nodes hold directly.
fn held_by(layer: &Layer) -> Vec<Id> {
    match layer {
        Some(snapshot) => snapshot.held_keys(),
        None => Vec::new(),
    }
}

/// The objects that one owner gets, for each of its [`Layers`].
#[derive(Default)]
struct LayerTables {
    checkpoint: ObjectTable,
    until_rest: ObjectTable,
}

impl LayerTables {
    fn give_to(self, layers: &mut Layers) {
        set_objects(&mut layers.checkpoint, self.checkpoint);
        set_objects(&mut layers.until_rest, self.until_rest);
    }
}

fn set_objects(layer: &mut Layer, objects: ObjectTable) {
    // A snapshot is shared with saves and earlier commits, so it is copied only to be changed.
    let is_unchanged = match layer {
        Some(snapshot) => snapshot.objects == objects,
        None => objects.is_empty(),
    };
    if !is_unchanged {
        Arc::make_mut(layer.get_or_insert_default()).objects = objects;
    }
}
