//! A [`Value`] in JSON.
//!
//! `null`, bools, ints, strings and untyped arrays are written as themselves. Any other value is an
//! object whose one key is its type: `{"Vector2": [1.0, 2.0]}`.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::number_json::{Whole, WholeVisitor};
use crate::value::{Count, Exact, MAX_NESTING, Object, Type, Value, array_name, dictionary_name};

/// The tag of a [`Value::Object`].
const OBJECT: &str = "Reference";

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let name = self.kind().map_or("", Type::name);
        match self {
            Self::Nil => to.serialize_unit(),
            Self::Bool(value) => to.serialize_bool(*value),
            Self::Int(number) if Whole(*number).fits_a_double() => to.serialize_i64(*number),
            Self::Int(number) => tagged(to, name, &Whole(*number)),
            // Always tagged, because many JSON tools turn 3.0 into 3 when they save a file again.
            Self::Float(number) => tagged(to, name, number),
            Self::Text(Type::String, text) => to.serialize_str(text),
            Self::Text(_, text) => tagged(to, name, text),
            Self::Reals(_, numbers) => tagged(to, name, numbers),
            Self::Ints(_, numbers) => tagged(to, name, numbers),
            Self::Bytes(bytes) => tagged(to, name, bytes),
            Self::Longs(numbers) => {
                let numbers: Vec<_> = numbers.iter().copied().map(Whole).collect();
                tagged(to, name, &numbers)
            }
            Self::Doubles(numbers) => tagged(to, name, numbers),
            Self::Texts(texts) => tagged(to, name, texts),
            Self::Object(object) => match **object {
                // Its handle would mean nothing in another launch.
                Object::InMemory(_) => tagged(to, OBJECT, &Object::Unkept),
                _ => tagged(to, OBJECT, object),
            },
            Self::Array(None, items) => items.serialize(to),
            Self::Array(element, items) => tagged(to, &array_name(*element), items),
            Self::Dictionary(key, value, pairs) => {
                tagged(to, &dictionary_name(*key, *value), pairs)
            }
        }
    }
}

/// Writes `{tag: body}`.
fn tagged<S: Serializer>(to: S, tag: &str, body: &impl Serialize) -> Result<S::Ok, S::Error> {
    let mut object = to.serialize_map(Some(1))?;
    object.serialize_entry(tag, body)?;
    object.end()
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Nested(0).deserialize(from)
    }
}

/// Reads a value that lies within this many containers. They are counted so that a damaged save
/// cannot exhaust the stack.
#[derive(Clone, Copy)]
struct Nested(usize);

impl Nested {
    /// The reader for the items of a container that this one has met.
    fn inside<E: de::Error>(self) -> Result<Self, E> {
        if self.0 < MAX_NESTING {
            Ok(Self(self.0 + 1))
        } else {
            Err(E::custom(format_args!("nesting is deeper than the limit of {MAX_NESTING}")))
        }
    }

    /// Reads the body of `{tag: body}`, which is the next value of `map`.
    fn read_body<'de, A: MapAccess<'de>>(self, tag: &str, map: &mut A) -> Result<Value, A::Error> {
        if tag == OBJECT {
            return Ok(Value::Object(map.next_value()?));
        }
        let Some(Tag { kind, key_type, item_type }) = Tag::parse(tag) else {
            return Err(de::Error::custom(format_args!("{tag:?} is not a plain type")));
        };

        if let Some(count) = kind.reals() {
            let numbers: Box<[_]> = map.next_value()?;
            check_count(kind, count, numbers.len())?;
            return Ok(Value::Reals(kind, numbers));
        }
        if let Some(count) = kind.ints() {
            let numbers = read_integers(map)?;
            check_count(kind, count, numbers.len())?;
            return Ok(Value::Ints(kind, numbers));
        }

        Ok(match kind {
            Type::Bool => Value::Bool(map.next_value()?),
            Type::Int => Value::Int(map.next_value::<Whole>()?.0),
            Type::Float => Value::Float(map.next_value()?),
            Type::PackedByteArray => Value::Bytes(read_integers(map)?),
            Type::PackedInt64Array => Value::Longs(read_integers(map)?),
            Type::PackedFloat64Array => Value::Doubles(map.next_value()?),
            Type::PackedStringArray => Value::Texts(map.next_value()?),
            Type::Array => {
                let items = map.next_value_seed(List(self.inside()?))?;
                check_types(item_type, &items)?;
                Value::Array(item_type, items.into())
            }
            Type::Dictionary => {
                let pairs = map.next_value_seed(List(Pair(self.inside()?)))?;
                check_types(key_type, pairs.iter().map(|(key, _)| key))?;
                check_types(item_type, pairs.iter().map(|(_, value)| value))?;
                Value::Dictionary(key_type, item_type, pairs.into())
            }
            // Only `String`, `StringName` and `NodePath` are left.
            text => Value::Text(text, map.next_value()?),
        })
    }
}

/// The type that a tag names, such as `Vector2` or `Dictionary[String, int]`.
struct Tag {
    kind: Type,
    /// The type of a dictionary's keys, if they have one.
    key_type: Option<Type>,
    /// The type of an array's items or of a dictionary's values, if they have one.
    item_type: Option<Type>,
}

impl Tag {
    /// None if `tag` names no plain type.
    fn parse(tag: &str) -> Option<Self> {
        let Some((name, parameters)) = tag.split_once('[') else {
            return Some(Self { kind: tag.parse().ok()?, key_type: None, item_type: None });
        };
        let parameters = parameters.strip_suffix(']')?;

        let kind = name.parse().ok()?;
        match (kind, parameters.split_once(',')) {
            (Type::Array, None) => {
                Some(Self { kind, key_type: None, item_type: parse_parameter(parameters).ok()? })
            }
            (Type::Dictionary, Some((key, item))) => Some(Self {
                kind,
                key_type: parse_parameter(key).ok()?,
                item_type: parse_parameter(item).ok()?,
            }),
            _ => None,
        }
    }
}

/// Reads a name between a tag's brackets. `Variant` stands for no type.
fn parse_parameter(name: &str) -> Result<Option<Type>, strum::ParseError> {
    match name.trim() {
        "Variant" => Ok(None),
        name => Ok(Some(name.parse()?)),
    }
}

/// Fails unless `len` numbers make a value of the type `kind`, which has this `count`.
fn check_count<E: de::Error>(kind: Type, count: Count, len: usize) -> Result<(), E> {
    if count.allows(len) {
        Ok(())
    } else {
        Err(E::custom(format_args!("{len} numbers do not make a {}", kind.name())))
    }
}

/// Reads the next value of `map` as a list of integers, each of which must fit a `T`.
fn read_integers<'de, T: TryFrom<i64>, A: MapAccess<'de>>(
    map: &mut A,
) -> Result<Box<[T]>, A::Error> {
    let numbers: Vec<Whole> = map.next_value()?;
    let mut integers = Vec::with_capacity(numbers.len());
    for Whole(number) in numbers {
        let Ok(integer) = T::try_from(number) else {
            return Err(de::Error::custom(format_args!("{number} is out of range")));
        };
        integers.push(integer);
    }
    Ok(integers.into())
}

/// Fails if a container is typed, and any of its `values` has another type.
fn check_types<'a, E: de::Error>(
    kind: Option<Type>,
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<(), E> {
    let Some(kind) = kind else { return Ok(()) };
    if values.into_iter().any(|value| value.kind() != Some(kind)) {
        return Err(E::custom(format_args!("a container of {} holds another type", kind.name())));
    }
    Ok(())
}

impl<'de> DeserializeSeed<'de> for Nested {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a plain value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        let Whole(number) = WholeVisitor.visit_u64(number)?;
        Ok(Value::Int(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        // Floats are written with a tag, so a bare 3.0 is an int that another program has saved
        // again.
        match Whole::from_double(number) {
            Some(Whole(number)) => Ok(Value::Int(number)),
            None => Ok(Value::Float(Exact(number))),
        }
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(Type::String, text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        let items = List(self.inside()?).visit_seq(items)?;
        Ok(Value::Array(None, items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        const NEEDS_ONE_KEY: &str = "a value that is an object needs one key, its type";

        let Some(tag) = map.next_key::<String>()? else {
            return Err(de::Error::custom(NEEDS_ONE_KEY));
        };
        let value = self.read_body(&tag, &mut map)?;
        if map.next_key::<de::IgnoredAny>()?.is_some() {
            return Err(de::Error::custom(NEEDS_ONE_KEY));
        }
        Ok(value)
    }
}

/// Reads a list of whatever `S` reads.
struct List<S>(S);

impl<'de, S: DeserializeSeed<'de> + Copy> DeserializeSeed<'de> for List<S> {
    type Value = Vec<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_seq(self)
    }
}

impl<'de, S: DeserializeSeed<'de> + Copy> Visitor<'de> for List<S> {
    type Value = Vec<S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(self.0)? {
            list.push(item);
        }
        Ok(list)
    }
}

/// Reads a dictionary's `[key, value]`.
#[derive(Clone, Copy)]
struct Pair(Nested);

impl<'de> DeserializeSeed<'de> for Pair {
    type Value = (Value, Value);

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        let items = List(self.0).deserialize(from)?;
        match <[Value; 2]>::try_from(items) {
            Ok([key, value]) => Ok((key, value)),
            Err(items) => Err(de::Error::invalid_length(items.len(), &"a key and a value")),
        }
    }
}
