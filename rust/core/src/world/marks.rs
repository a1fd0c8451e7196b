//! Which values play has changed, so that the others can follow an update of the game.
//!
//! A value is compared with its *first value*: the one that the game's files gave it.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::cells::{changed_cells, with_cells_of};
use crate::value::{Changed, Object, Outdated, TypedContainer};
use crate::{Id, Value};

/// The property that holds the cells of a `TileMapLayer`.
pub const TILES: &str = "tile_map_data";
/// The same for all layers of a `TileMap`.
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
        self.0.as_ref().is_none_or(|changed| !changed.is_empty())
    }

    /// What play has changed of the value `name`, if anything.
    pub fn of(&self, name: &str) -> Option<&Changed> {
        let Some(marks) = &self.0 else { return Some(&Changed::Whole) };
        let (_, changed) = marks.iter().find(|(own, _)| &**own == name)?;
        Some(changed)
    }

    /// Notes that play has changed this too.
    pub fn add(&mut self, name: &Id, changed: Changed) {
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

    /// Moves a mark to another name, in place of any that this has.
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
        to.collect_map(marks.iter().map(|(name, changed)| (name, changed)))
    }
}

impl<'de> Deserialize<'de> for Marks {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let marks = std::collections::BTreeMap::<Id, Changed>::deserialize(from)?;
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
            _ => *self = Self::Whole,
        }
    }
}

impl Outdated {
    /// The value to set, now that the game's files give `first`.
    pub fn resolve(&self, first: Option<&Value>) -> Value {
        match (first, &self.changed) {
            (None, _) => self.saved.clone(),
            (Some(first), None) => first.clone(),
            (Some(first), Some(changed)) => merge(first, &self.saved, changed),
        }
    }
}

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
    for (key, _) in first_entries {
        if unseen.contains_key(key) {
            keys.push((key.clone(), Changed::Whole));
        }
    }
    // With no key changed, play has changed their order.
    Some(if keys.is_empty() { Changed::Whole } else { Changed::Keys(keys) })
}

fn between_tiles(first: &Value, now: &Value) -> Option<Changed> {
    match (first, now) {
        (Value::Bytes(first), Value::Bytes(now)) => {
            let cells: Vec<_> =
                changed_cells(now, first).into_iter().map(|change| change.cell).collect();
            (!cells.is_empty()).then_some(Changed::Cells(cells))
        }
        (Value::Array(_, first), Value::Array(_, now)) if first.len() == now.len() => {
            let mut layers = Vec::new();
            for (index, (first, now)) in (0..).zip(first.iter().zip(now)) {
                if let Some(changed) = between_tiles(first, now) {
                    layers.push((Value::Int(index), changed));
                }
            }
            (!layers.is_empty()).then_some(Changed::Keys(layers))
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

fn merge_layers(first: &[Value], saved: &[Value], changed: &[(Value, Changed)]) -> Box<[Value]> {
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

/// The entries keep their saved order, and those that the update adds come last.
fn merge_entries(
    first: &[(Value, Value)],
    saved: &[(Value, Value)],
    changed: &[(Value, Changed)],
) -> Box<[(Value, Value)]> {
    let changed = by_key(changed);
    let mut unseen = by_key(first);
    let mut entries = Vec::new();
    for (key, item) in saved {
        let merged = match (changed.get(key), unseen.remove(key)) {
            (Some(changed), Some(first_item)) => merge(first_item, item, changed),
            (Some(_), None) => item.clone(),
            (None, Some(first_item)) => first_item.clone(),
            // The update has removed it.
            (None, None) => continue,
        };
        entries.push((key.clone(), merged));
    }
    for (key, item) in first {
        if unseen.contains_key(key) && !changed.contains_key(key) {
            entries.push((key.clone(), item.clone()));
        }
    }
    entries.into()
}

/// A dictionary of the same types as `model`, as far as `entries` fit them.
fn with_entries(model: &Value, entries: Box<[(Value, Value)]>) -> Value {
    if let Value::Dictionary(key_type, item_type, _) = model {
        let key_type = key_type.filter(|own| entries.iter().all(|it| it.0.kind() == Some(*own)));
        let item_type = item_type.filter(|own| entries.iter().all(|it| it.1.kind() == Some(*own)));
        return Value::Dictionary(key_type, item_type, entries);
    }
    let contents = Value::Dictionary(None, None, entries);
    if let Value::Object(object) = model
        && let Object::Typed(TypedContainer { keys, items, .. }) = &**object
    {
        let typed = TypedContainer { keys: keys.clone(), items: items.clone(), contents };
        return Object::Typed(typed).into();
    }
    contents
}

fn has_object_keys(entries: &[(Value, Value)]) -> bool {
    entries.iter().any(|(key, _)| key.holds_objects())
}

pub(crate) fn by_key<T>(entries: &[(Value, T)]) -> HashMap<&Value, &T> {
    entries.iter().map(|(key, item)| (key, item)).collect()
}
