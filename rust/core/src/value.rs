//! A tracked value: plain data, or a description of one of the game's objects.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use strum::{EnumIter, EnumString, IntoStaticStr};

use crate::Id;
use crate::items::Items;
use crate::node_id::NodeId;

/// How deep arrays and dictionaries may be nested.
pub const MAX_NESTING: usize = 32;

/// The plain types, under the names that GDScript and the save format give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[allow(missing_docs, reason = "each is the engine's type of that name")]
pub enum Type {
    #[strum(serialize = "bool")]
    Bool,
    #[strum(serialize = "int")]
    Int,
    #[strum(serialize = "float")]
    Float,
    String,
    StringName,
    NodePath,
    Vector2,
    Vector2i,
    Rect2,
    Rect2i,
    Vector3,
    Vector3i,
    Transform2D,
    Vector4,
    Vector4i,
    Plane,
    Quaternion,
    #[strum(serialize = "AABB")]
    Aabb,
    Basis,
    Transform3D,
    Projection,
    Color,
    Dictionary,
    Array,
    PackedByteArray,
    PackedInt32Array,
    PackedInt64Array,
    PackedFloat32Array,
    PackedFloat64Array,
    PackedStringArray,
    PackedVector2Array,
    PackedVector3Array,
    PackedColorArray,
    PackedVector4Array,
}

/// How many numbers a type is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// This many.
    Exactly(usize),
    /// Any number of groups of this many.
    GroupsOf(usize),
}

impl Count {
    /// Whether `len` numbers make a whole value.
    pub fn allows(self, len: usize) -> bool {
        match self {
            Self::Exactly(count) => len == count,
            Self::GroupsOf(size) => len.is_multiple_of(size),
        }
    }
}

impl Type {
    /// Its name in GDScript.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// How many numbers it has, if it is held as [`Value::Reals`].
    pub fn reals(self) -> Option<Count> {
        Some(match self {
            Self::Vector2 => Count::Exactly(2),
            Self::Vector3 => Count::Exactly(3),
            Self::Rect2 | Self::Vector4 | Self::Plane | Self::Quaternion | Self::Color => {
                Count::Exactly(4)
            }
            Self::Transform2D | Self::Aabb => Count::Exactly(6),
            Self::Basis => Count::Exactly(9),
            Self::Transform3D => Count::Exactly(12),
            Self::Projection => Count::Exactly(16),
            Self::PackedFloat32Array => Count::GroupsOf(1),
            Self::PackedVector2Array => Count::GroupsOf(2),
            Self::PackedVector3Array => Count::GroupsOf(3),
            Self::PackedColorArray | Self::PackedVector4Array => Count::GroupsOf(4),
            _ => return None,
        })
    }

    /// How many numbers it has, if it is held as [`Value::Ints`].
    pub fn ints(self) -> Option<Count> {
        Some(match self {
            Self::Vector2i => Count::Exactly(2),
            Self::Vector3i => Count::Exactly(3),
            Self::Rect2i | Self::Vector4i => Count::Exactly(4),
            Self::PackedInt32Array => Count::GroupsOf(1),
            _ => return None,
        })
    }
}

/// A float that equals itself even when it is NaN, so that an unchanged value is seen as such.
#[derive(Clone, Copy, Debug)]
pub struct Exact<T>(pub T);

impl<T: Copy + Into<f64>> PartialEq for Exact<T> {
    fn eq(&self, other: &Self) -> bool {
        let a: f64 = self.0.into();
        let b: f64 = other.0.into();
        // By their bits, so that 0.0 is not -0.0.
        a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
    }
}

/// A plain value. Two are equal only if their types are: 3 is not 3.0.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `null`.
    Nil,
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i64),
    /// A `float`.
    Float(Exact<f64>),
    /// A `String`, `StringName` or `NodePath`.
    Text(Type, Box<str>),
    /// A type that [`Type::reals`] counts.
    Reals(Type, Box<[Exact<f32>]>),
    /// A type that [`Type::ints`] counts.
    Ints(Type, Box<[i32]>),
    /// A `PackedByteArray`.
    Bytes(Box<[u8]>),
    /// A `PackedInt64Array`.
    Longs(Box<[i64]>),
    /// A `PackedFloat64Array`.
    Doubles(Box<[Exact<f64>]>),
    /// A `PackedStringArray`.
    Texts(Box<[Box<str>]>),
    /// An `Array`, with its element type if it is typed.
    Array(Option<Type>, Items<Value>),
    /// A `Dictionary` in its own order, with its key and value types if it is typed.
    Dictionary(Option<Type>, Option<Type>, Items<(Value, Value)>),
    /// An object. Only a tracked property holds one.
    Object(Box<Object>),
}

/// What stands for an object in a snapshot. It holds no code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Object {
    /// A reference to a node.
    Node(NodeId),
    /// A resource with no variables of the game's own, such as a texture. One that is embedded in a
    /// file is `file::id`.
    File(Id),
    /// An object of one of the game's classes, by its key in an
    /// [`ObjectTable`](crate::world::ObjectTable).
    #[serde(rename = "object")]
    Instance(Id),
    /// An array or a dictionary that is typed to hold objects.
    Typed(TypedContainer),
    /// What no save can hold, such as a `Callable` or a texture that was made in code.
    #[serde(skip)]
    InMemory(Handle),
    /// What a save has in place of [`Object::InMemory`].
    Unkept,
    /// A value that was saved before the game's files were updated.
    Outdated(Outdated),
}

/// A saved value that follows the game's files, as far as play had not changed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outdated {
    /// The value as it was saved. It is used whole if the new files give none.
    pub saved: Value,
    /// What play had changed of it, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Changed>,
    /// Whether it is the value with which play began, which a rest returns to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_entry: bool,
}

/// What play has changed of a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Changed {
    /// All of it.
    Whole,
    /// These entries of a dictionary, or these layers of a `TileMap`. One that the value lacks was erased.
    Keys(Vec<(Value, Changed)>),
    /// These cells of a tile map layer.
    Cells(#[serde(deserialize_with = "cells")] Vec<[i32; 2]>),
}

/// Reads the coordinates of cells. Many JSON tools write 3 as 3.0 when they save a file again.
fn cells<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<[i32; 2]>, D::Error> {
    let cells = Vec::<[f64; 2]>::deserialize(from)?;
    Ok(cells.into_iter().map(|[x, y]| [x as i32, y as i32]).collect())
}

/// Reads a count, which another program may have written as a float.
pub(crate) fn count<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    Ok(f64::deserialize(from)? as usize)
}

/// Names a value that the engine's side keeps for as long as a clone of this exists.
pub type Handle = Arc<u64>;

/// The contents of a container such as an `Array[Item]`, and the names of its types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TypedContainer {
    /// The type of a dictionary's keys, if they have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys: Option<Id>,
    /// The type of the items, if they have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<Id>,
    /// An untyped array or dictionary.
    pub contents: Value,
}

impl Eq for Value {}

impl Hash for Value {
    /// Only the kinds that are common as keys of a dictionary are told apart.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Int(number) => number.hash(hasher),
            Self::Text(_, text) => text.hash(hasher),
            Self::Ints(_, numbers) => numbers.hash(hasher),
            // All NaNs are equal here, but their bits differ, so they are left out.
            Self::Float(number) if !number.0.is_nan() => number.0.to_bits().hash(hasher),
            Self::Reals(_, numbers) => {
                for number in numbers.iter().filter(|number| !number.0.is_nan()) {
                    number.0.to_bits().hash(hasher);
                }
            }
            Self::Object(object) => match &**object {
                Object::File(name) | Object::Instance(name) => name.hash(hasher),
                Object::Node(id) => id.hash(hasher),
                _ => {}
            },
            _ => {}
        }
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(Box::new(object))
    }
}

impl Value {
    /// Calls `visit` with each object in it. An object's own variables are not entered.
    pub fn for_each_object<'a>(&'a self, visit: &mut impl FnMut(&'a Object)) {
        match self {
            Self::Object(object) => {
                visit(object);
                match &**object {
                    Object::Typed(container) => container.contents.for_each_object(visit),
                    Object::Outdated(outdated) => outdated.saved.for_each_object(visit),
                    _ => {}
                }
            }
            // A container that is typed for plain data has none.
            Self::Array(None, items) => {
                for item in items {
                    item.for_each_object(visit);
                }
            }
            Self::Dictionary(_, _, pairs) => {
                for (key, item) in pairs {
                    key.for_each_object(visit);
                    item.for_each_object(visit);
                }
            }
            _ => {}
        }
    }

    /// Like [`Value::for_each_object`], to change the objects.
    pub fn for_each_object_mut(&mut self, visit: &mut dyn FnMut(&mut Object)) {
        match self {
            Self::Object(object) => {
                visit(object);
                match &mut **object {
                    Object::Typed(container) => container.contents.for_each_object_mut(visit),
                    Object::Outdated(outdated) => outdated.saved.for_each_object_mut(visit),
                    _ => {}
                }
            }
            Self::Array(None, items) => {
                for item in items.make_mut() {
                    item.for_each_object_mut(visit);
                }
            }
            Self::Dictionary(_, _, pairs) => {
                for (key, item) in pairs.make_mut() {
                    key.for_each_object_mut(visit);
                    item.for_each_object_mut(visit);
                }
            }
            _ => {}
        }
    }

    /// Its [`Outdated`] wrapping, if it was saved before the game's files were updated.
    #[inline]
    pub fn outdated(&self) -> Option<&Outdated> {
        if let Self::Object(object) = self
            && let Object::Outdated(outdated) = &**object
        {
            return Some(outdated);
        }
        None
    }

    /// The value as it was saved, whether or not it is outdated.
    pub fn as_saved(&self) -> &Self {
        match self.outdated() {
            Some(outdated) => &outdated.saved,
            None => self,
        }
    }

    /// Its keys and values, if it is a dictionary of any type.
    pub fn entries(&self) -> Option<&[(Self, Self)]> {
        match self {
            Self::Dictionary(_, _, pairs) => Some(pairs),
            Self::Object(object) => match &**object {
                Object::Typed(container) => container.contents.entries(),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether it is anything but plain data.
    pub fn holds_objects(&self) -> bool {
        let mut found = false;
        self.for_each_object(&mut |_| found = true);
        found
    }

    /// Whether any of the game's own objects is in it.
    #[inline]
    pub fn holds_instances(&self) -> bool {
        let mut found = false;
        self.for_each_object(&mut |object| found |= matches!(object, Object::Instance(_)));
        found
    }

    /// Adds to `keys` the key of each of the game's objects in it.
    pub fn collect_keys(&self, keys: &mut Vec<Id>) {
        self.for_each_object(&mut |object| {
            if let Object::Instance(key) = object {
                keys.push(key.clone());
            }
        });
    }

    /// Its type, or none for `null` and for an object.
    pub fn kind(&self) -> Option<Type> {
        Some(match self {
            Self::Nil | Self::Object(_) => return None,
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Float(_) => Type::Float,
            Self::Text(kind, _) | Self::Reals(kind, _) | Self::Ints(kind, _) => *kind,
            Self::Bytes(_) => Type::PackedByteArray,
            Self::Longs(_) => Type::PackedInt64Array,
            Self::Doubles(_) => Type::PackedFloat64Array,
            Self::Texts(_) => Type::PackedStringArray,
            Self::Array(..) => Type::Array,
            Self::Dictionary(..) => Type::Dictionary,
        })
    }
}

/// An array type as GDScript writes it: `Array` or `Array[int]`.
pub fn array_name(element: Option<Type>) -> String {
    match element {
        Some(element) => format!("Array[{}]", element.name()),
        None => "Array".into(),
    }
}

/// A dictionary type as GDScript writes it: `Dictionary` or `Dictionary[String, Variant]`.
pub fn dictionary_name(key: Option<Type>, value: Option<Type>) -> String {
    if key.is_none() && value.is_none() {
        return "Dictionary".into();
    }
    format!("Dictionary[{}, {}]", parameter_name(key), parameter_name(value))
}

/// A type as GDScript writes it between a container's brackets.
fn parameter_name(kind: Option<Type>) -> &'static str {
    kind.map_or("Variant", Type::name)
}
