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

const OBJECT: &str = "Reference";

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let name = self.kind().map_or("", Type::name);
        match self {
            Self::Nil => to.serialize_unit(),
            Self::Bool(value) => to.serialize_bool(*value),
            Self::Int(number) if Whole(*number).fits_a_double() => to.serialize_i64(*number),
            Self::Int(number) => tagged(to, name, &Whole(*number)),
            Self::Float(number) => tagged(to, name, number),
            Self::Text(Type::String, text) => to.serialize_str(text),
            Self::Text(_, text) => tagged(to, name, text),
            Self::Reals(_, numbers) => tagged(to, name, numbers),
            Self::Ints(_, numbers) => tagged(to, name, numbers),
            Self::Bytes(bytes) => tagged(to, name, bytes),
            Self::Longs(numbers) => {
                tagged(to, name, &numbers.iter().copied().map(Whole).collect::<Vec<_>>())
            }
            Self::Doubles(numbers) => tagged(to, name, numbers),
            Self::Texts(texts) => tagged(to, name, texts),
            Self::Object(object) => match **object {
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

/// Reads a value that lies within this many containers.
#[derive(Clone, Copy)]
struct Nested(usize);

impl Nested {
    fn inside<E: de::Error>(self) -> Result<Self, E> {
        if self.0 < MAX_NESTING {
            Ok(Self(self.0 + 1))
        } else {
            Err(E::custom(format_args!("nesting is deeper than the limit of {MAX_NESTING}")))
        }
    }

    fn body<'de, A: MapAccess<'de>>(self, tag: &str, map: &mut A) -> Result<Value, A::Error> {
        if tag == OBJECT {
            return Ok(Value::Object(map.next_value()?));
        }
        let unknown = || de::Error::custom(format_args!("{tag:?} is not a plain type"));
        let (kind, parameters) = parse_tag(tag).ok_or_else(unknown)?;
        if let Some(count) = kind.reals() {
            return Ok(Value::Reals(kind, counted(kind, count, map.next_value()?)?));
        }
        if let Some(count) = kind.ints() {
            return Ok(Value::Ints(kind, counted(kind, count, narrowed(map)?)?));
        }
        Ok(match kind {
            Type::Bool => Value::Bool(map.next_value()?),
            Type::Int => Value::Int(map.next_value::<Whole>()?.0),
            Type::Float => Value::Float(map.next_value()?),
            Type::PackedByteArray => Value::Bytes(narrowed(map)?),
            Type::PackedInt64Array => Value::Longs(narrowed(map)?),
            Type::PackedFloat64Array => Value::Doubles(map.next_value()?),
            Type::PackedStringArray => Value::Texts(map.next_value()?),
            Type::Array => {
                let items = map.next_value_seed(List(self.inside()?))?;
                all_of(parameters[0], &items)?;
                Value::Array(parameters[0], items.into())
            }
            Type::Dictionary => {
                let pairs = map.next_value_seed(List(Pair(self.inside()?)))?;
                all_of(parameters[0], pairs.iter().map(|(key, _)| key))?;
                all_of(parameters[1], pairs.iter().map(|(_, value)| value))?;
                Value::Dictionary(parameters[0], parameters[1], pairs.into())
            }
            text => Value::Text(text, map.next_value()?),
        })
    }
}

/// Splits `Dictionary[String, int]` into its type and its parameters.
fn parse_tag(tag: &str) -> Option<(Type, [Option<Type>; 2])> {
    let Some((name, parameters)) = tag.split_once('[') else {
        return Some((tag.parse().ok()?, [None, None]));
    };
    let parameter = |name: &str| match name.trim() {
        "Variant" => Some(None),
        name => name.parse().ok().map(Some),
    };
    let parameters = parameters.strip_suffix(']')?;
    match (name.parse().ok()?, parameters.split_once(',')) {
        (Type::Array, None) => Some((Type::Array, [parameter(parameters)?, None])),
        (Type::Dictionary, Some((key, value))) => {
            Some((Type::Dictionary, [parameter(key)?, parameter(value)?]))
        }
        _ => None,
    }
}

fn counted<T, E: de::Error>(kind: Type, count: Count, numbers: Box<[T]>) -> Result<Box<[T]>, E> {
    if count.allows(numbers.len()) {
        Ok(numbers)
    } else {
        Err(E::custom(format_args!("{} numbers do not make a {}", numbers.len(), kind.name())))
    }
}

fn narrowed<'de, T: TryFrom<i64>, A: MapAccess<'de>>(map: &mut A) -> Result<Box<[T]>, A::Error> {
    let narrow = |Whole(number)| {
        T::try_from(number).map_err(|_| de::Error::custom(format_args!("{number} is out of range")))
    };
    map.next_value::<Vec<Whole>>()?.into_iter().map(narrow).collect()
}

fn all_of<'a, E: de::Error>(
    kind: Option<Type>,
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<(), E> {
    match kind {
        Some(kind) if values.into_iter().any(|value| value.kind() != Some(kind)) => {
            Err(E::custom(format_args!("a container of {} holds another type", kind.name())))
        }
        _ => Ok(()),
    }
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
        WholeVisitor.visit_u64(number).map(|Whole(number)| Value::Int(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        let whole = Whole::from_double(number);
        Ok(whole.map_or(Value::Float(Exact(number)), |Whole(number)| Value::Int(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(Type::String, text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        Ok(Value::Array(None, List(self.inside()?).visit_seq(items)?.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let one_key = || de::Error::custom("a value that is an object needs one key, its type");
        let tag: String = map.next_key()?.ok_or_else(one_key)?;
        let value = self.body(&tag, &mut map)?;
        map.next_key::<de::IgnoredAny>()?.map_or(Ok(value), |_| Err(one_key()))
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
        std::iter::from_fn(|| items.next_element_seed(self.0).transpose()).collect()
    }
}

/// Reads a dictionary's `[key, value]`.
#[derive(Clone, Copy)]
struct Pair(Nested);

impl<'de> DeserializeSeed<'de> for Pair {
    type Value = (Value, Value);

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        let wrong = |items: Vec<_>| de::Error::invalid_length(items.len(), &"a key and a value");
        let [key, value] = List(self.0).deserialize(from)?.try_into().map_err(wrong)?;
        Ok((key, value))
    }
}
