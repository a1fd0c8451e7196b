//! Which values play has changed, so that the others can follow an update of the game.
//!
//! A value is compared with its *first value*: the one that the game's files gave it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::cells::{changed_cells, with_cells_of};
use crate::items::Items;
use crate::value::{Changed, Object, Outdated, Type, TypedContainer};
use crate::{Id, Value};

/// The property that holds the cells of a `TileMapLayer`.
pub const TILES: &str = "tile_map_data";
/// The name under which the cells of all layers of a `TileMap` are tracked.
pub const TILE_LAYERS: &str = "@layers";
/// What [`Marks`] call a node's visibility.
pub const VISIBLE: &str = "@visible";

/// Dictionaries that lie deeper than this in one value are marked whole.
const MAX_KEY_DEPTH: usize = 8;

/// What play has changed of one node or object, by the names of its values.
///
/// By default that is not known, and all counts as changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(Option<Box<[(Id, Changed)]>>);

impl Marks {
    /// The marks of a node or an object of which play has changed only this.
    #[inline]
    pub fn only(changed: Vec<(Id, Changed)>) -> Self {
        Self(Some(changed.into()))
    }

    /// Whether the first values were known.
    pub fn are_known(&self) -> bool {
        self.0.is_some()
    }

    /// Whether play may have changed anything.
    pub fn has_any(&self) -> bool {
        match &self.0 {
            Some(changed) => !changed.is_empty(),
            None => true,
        }
    }

    /// What play has changed of the value `name`, if anything.
    pub fn of(&self, name: &str) -> Option<&Changed> {
        let Some(marks) = &self.0 else { return Some(&Changed::Whole) };
        let (_, changed) = marks.iter().find(|(own, _)| &**own == name)?;
        Some(changed)
    }

    /// Notes that play has changed this part of the value `name` too.
    pub fn add(&mut self, name: &Id, changed: Changed) {
        // Where marks are not known, everything counts as changed already.
        let Some(marks) = self.0.take() else { return };
        let mut marks = marks.into_vec();
        match marks.iter_mut().find(|(own, _)| own == name) {
            Some((_, known)) => known.add(changed),
            None => marks.push((name.clone(), changed)),
        }
        *self = Self::only(marks);
    }

    /// Notes that the value `name` goes from `old` to `new` in play.
    pub fn add_change(&mut self, name: &Id, old: Option<&Value>, new: &Value) {
        if self.are_known()
            && let Some(changed) = Changed::between(name, old, new)
        {
            self.add(name, changed);
        }
    }

    /// Moves the mark of the value `from` to the value `to`, which loses any mark of its own.
    pub fn rename(&mut self, from: &str, to: &Id) {
        let Some(marks) = self.0.take() else { return };
        let mut marks = marks.into_vec();
        marks.retain(|(name, _)| name != to);
        for (name, _) in &mut marks {
            if &**name == from {
                *name = to.clone();
            }
        }
        *self = Self::only(marks);
    }
}

impl Serialize for Marks {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let marks = self.0.as_deref().unwrap_or_default();
        // Sorted, as they are read, so that a save is written again as it was.
        let by_name: BTreeMap<&Id, &Changed> =
            marks.iter().map(|(name, changed)| (name, changed)).collect();
        by_name.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Marks {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let marks = BTreeMap::<Id, Changed>::deserialize(from)?;
        Ok(Self::only(marks.into_iter().collect()))
    }
}

impl Changed {
    /// How the value `name` differs from its `first` value. With none, all of it counts as changed.
    #[inline]
    pub fn between(name: &str, first: Option<&Value>, now: &Value) -> Option<Self> {
        let Some(first) = first else { return Some(Self::Whole) };
        if first == now {
            None
        } else if name == TILES || name == TILE_LAYERS {
            between_tiles(first, now)
        } else {
            between_values(first, now, 0)
        }
    }

    /// Adds what `more` says has changed.
    pub fn add(&mut self, more: Self) {
        match (&mut *self, more) {
            (Self::Keys(known), Self::Keys(more)) => {
                for (key, changed) in more {
                    match known.iter_mut().find(|(own, _)| *own == key) {
                        Some((_, own)) => own.add(changed),
                        None => known.push((key, changed)),
                    }
                }
            }
            (Self::Cells(known), Self::Cells(more)) => known.extend(more),
            // One of them is whole already, or the value has changed its type.
            _ => *self = Self::Whole,
        }
    }
}

impl Outdated {
    /// The value to set, now that the game's files give `first`.
    pub fn resolve(&self, first: Option<&Value>) -> Value {
        match (first, &self.changed) {
            (None, _) => self.saved.clone(),
            // Play had not touched it, so it follows the files.
            (Some(first), None) => first.clone(),
            (Some(first), Some(changed)) => merge(first, &self.saved, changed),
        }
    }
}

/// How `now` differs from `first`, key by key if both are dictionaries. They lie within `depth`
/// others.
fn between_values(first: &Value, now: &Value, depth: usize) -> Option<Changed> {
    if first == now {
        return None;
    }
    let (Some(first_entries), Some(entries)) = (first.entries(), now.entries()) else {
        return Some(Changed::Whole);
    };
    // An object as a key may be another object in the next launch.
    if depth >= MAX_KEY_DEPTH || has_object_keys(first_entries) || has_object_keys(entries) {
        return Some(Changed::Whole);
    }

    let mut unseen = by_key(first_entries);
    let mut keys = Vec::new();
    for (key, item) in entries {
        let changed = match unseen.remove(key) {
            Some(first_item) => between_values(first_item, item, depth + 1),
            None => Some(Changed::Whole),
        };
        if let Some(changed) = changed {
            keys.push((key.clone(), changed));
        }
    }

    // Play has erased the keys that are left. The list is walked and not the map, to keep their
    // order.
    for (key, _) in first_entries {
        if unseen.contains_key(key) {
            keys.push((key.clone(), Changed::Whole));
        }
    }

    // With no key changed, play has changed their order.
    Some(if keys.is_empty() { Changed::Whole } else { Changed::Keys(keys) })
}

/// The cells in which `now` differs from `first`. Both are the data of one layer, or an array of
/// that for each layer of a `TileMap`.
fn between_tiles(first: &Value, now: &Value) -> Option<Changed> {
    match (first, now) {
        (Value::Bytes(first), Value::Bytes(now)) => {
            // The bytes also differ if the same cells are only in another order.
            let changes = changed_cells(now, first);
            if changes.is_empty() {
                return None;
            }
            Some(Changed::Cells(changes.into_iter().map(|change| change.cell).collect()))
        }
        (Value::Array(_, first), Value::Array(_, now)) if first.len() == now.len() => {
            let mut layers = Vec::new();
            for (index, (first, now)) in (0..).zip(first.iter().zip(now)) {
                if let Some(changed) = between_tiles(first, now) {
                    layers.push((Value::Int(index), changed));
                }
            }
            if layers.is_empty() { None } else { Some(Changed::Keys(layers)) }
        }
        _ => Some(Changed::Whole),
    }
}

/// `first`, with the `changed` parts taken from `saved`. If their types differ, `saved` wins.
fn merge(first: &Value, saved: &Value, changed: &Changed) -> Value {
    match (changed, first, saved) {
        (Changed::Cells(places), Value::Bytes(first), Value::Bytes(saved)) => {
            Value::Bytes(with_cells_of(first, saved, places).into())
        }
        (Changed::Keys(layers), Value::Array(_, first), Value::Array(_, saved)) => {
            Value::Array(None, merge_layers(first, saved, layers))
        }
        (Changed::Keys(keys), ..) => match (first.entries(), saved.entries()) {
            (Some(first), Some(entries)) => {
                with_entries(saved, merge_entries(first, entries, keys))
            }
            _ => saved.clone(),
        },
        _ => saved.clone(),
    }
}

/// The layers of a `TileMap` as `first` has them, with the `changed` cells taken from `saved`.
fn merge_layers(first: &[Value], saved: &[Value], changed: &[(Value, Changed)]) -> Items<Value> {
    let mut layers = first.to_vec();
    for (key, changed) in changed {
        if let Value::Int(index) = key
            && let Ok(index) = usize::try_from(*index)
            && let (Some(layer), Some(saved)) = (layers.get_mut(index), saved.get(index))
        {
            *layer = merge(layer, saved, changed);
        }
    }
    layers.into()
}

/// The entries of `first`, with the `changed` ones taken from `saved`. They keep their saved order,
/// and those that the update adds come last.
fn merge_entries(
    first: &[(Value, Value)],
    saved: &[(Value, Value)],
    changed: &[(Value, Changed)],
) -> Items<(Value, Value)> {
    let changed = by_key(changed);
    let mut unseen = by_key(first);
    let mut entries = Vec::new();
    for (key, item) in saved {
        let merged = match (changed.get(key), unseen.remove(key)) {
            (Some(changed), Some(first_item)) => merge(first_item, item, changed),
            // Play's entry stays, though the files do not have its key.
            (Some(_), None) => item.clone(),
            (None, Some(first_item)) => first_item.clone(),
            // The update has removed it.
            (None, None) => continue,
        };
        entries.push((key.clone(), merged));
    }

    // A key that is marked and was not saved is one that play has erased. Any other is new.
    for (key, item) in first {
        if unseen.contains_key(key) && !changed.contains_key(key) {
            entries.push((key.clone(), item.clone()));
        }
    }
    entries.into()
}

/// A dictionary of the same types as `model`, as far as `entries` fit them.
fn with_entries(model: &Value, entries: Items<(Value, Value)>) -> Value {
    if let Value::Dictionary(key_type, item_type, _) = model {
        // The update may have added an entry of another type, which a typed dictionary would
        // refuse.
        let key_type = type_if_all_fit(*key_type, entries.iter().map(|(key, _)| key));
        let item_type = type_if_all_fit(*item_type, entries.iter().map(|(_, item)| item));
        return Value::Dictionary(key_type, item_type, entries);
    }

    // A dictionary that is typed to hold a class is an untyped one in a wrapper that names the types.
    // The core knows no classes, so whether the entries fit is seen only as they are set.
    let contents = Value::Dictionary(None, None, entries);
    if let Value::Object(object) = model
        && let Object::Typed(TypedContainer { keys, items, .. }) = &**object
    {
        let typed = TypedContainer { keys: keys.clone(), items: items.clone(), contents };
        return Object::Typed(typed).into();
    }
    contents
}

/// `declared`, if all `values` are of that type.
fn type_if_all_fit<'a>(
    declared: Option<Type>,
    mut values: impl Iterator<Item = &'a Value>,
) -> Option<Type> {
    let declared = declared?;
    if values.all(|value| value.kind() == Some(declared)) { Some(declared) } else { None }
}

fn has_object_keys(entries: &[(Value, Value)]) -> bool {
    entries.iter().any(|(key, _)| key.holds_objects())
}

/// A list of entries as a map, for looking many keys up.
pub(crate) fn by_key<T>(entries: &[(Value, T)]) -> HashMap<&Value, &T> {
    entries.iter().map(|(key, item)| (key, item)).collect()
}
