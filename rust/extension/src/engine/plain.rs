//! Between the engine's `Variant` and the core's [`Value`]. Both ways make a deep copy.

use std::collections::VecDeque;

use checkpoints_core::Value;
use checkpoints_core::save::MAX_BYTES;
use checkpoints_core::value::{Exact, MAX_NESTING, Type, array_name, dictionary_name};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use thiserror::Error;

use super::numbers::{from_ints, from_reals, ints, packed, reals, unpacked};

/// Why a value is not plain data. The message follows the value's name.
#[derive(Debug, Error)]
pub enum NotPlain {
    /// An object, `Callable`, `Signal` or `RID`, or a container typed to hold them.
    #[error("holds an object, which cannot be kept; use plain data such as a path or an id")]
    Object,
    /// Past [`MAX_NESTING`].
    #[error("is nested deeper than {MAX_NESTING} or contains itself; flatten it")]
    TooDeep,
    /// Past the limit in bytes.
    #[error("is larger than the limit of {} MiB; keep less", MAX_BYTES >> 20)]
    TooLarge,
}

/// What one item of an array or a dictionary counts as, in bytes.
const ITEM_BYTES: usize = 16;

/// Most values are smaller than this, and are copied without being measured first.
const SMALL_BYTES: usize = 1 << 20;

/// The plain data in `variant`.
#[inline]
pub fn to_value(variant: &Variant) -> Result<Value, NotPlain> {
    match to_value_within(variant, SMALL_BYTES) {
        Err(NotPlain::TooLarge) if fits(variant) => to_value_within(variant, usize::MAX),
        result => result,
    }
}

/// The plain data in `variant`, unless that is larger than `bytes`.
#[inline]
pub fn to_value_within(variant: &Variant, bytes: usize) -> Result<Value, NotPlain> {
    Reader { bytes_left: bytes }.read(variant, 0)
}

/// Whether `variant` is within the limit. Arrays that share their parts can describe more than any
/// memory holds, so nothing is copied, and each is counted before any is entered.
fn fits(variant: &Variant) -> bool {
    let mut total = own_bytes(variant);
    if total > MAX_BYTES {
        return false;
    }

    let mut waiting = VecDeque::from([(variant.clone(), 0)]);
    while let Some((container, depth)) = waiting.pop_front() {
        for item in contents(&container).iter().flat_map(AnyArray::iter_shared) {
            total = total.saturating_add(own_bytes(&item));
            if total > MAX_BYTES {
                return false;
            }
            // What lies deeper is refused as the value is read.
            let is_container =
                matches!(item.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
            if is_container && depth < MAX_NESTING {
                waiting.push_back((item, depth + 1));
            }
        }
    }
    true
}

/// A dictionary's keys and its values, or an array itself. Empty for any other value.
fn contents(container: &Variant) -> Vec<AnyArray> {
    if let Ok(entries) = container.try_to::<AnyDictionary>() {
        vec![entries.keys_array(), entries.values_array()]
    } else if let Ok(array) = container.try_to::<AnyArray>() {
        vec![array]
    } else {
        Vec::new()
    }
}

/// The size of a value, without that of the containers and texts in it.
fn own_bytes(variant: &Variant) -> usize {
    let bytes_per_item = match variant.get_type() {
        VariantType::STRING => return variant.try_to::<GString>().map_or(0, |text| text.len()),
        VariantType::PACKED_STRING_ARRAY => {
            return unpacked::<GString>(variant).iter().map(|text| ITEM_BYTES + text.len()).sum();
        }
        VariantType::ARRAY => {
            return variant.try_to::<AnyArray>().map_or(0, |array| array.len() * ITEM_BYTES);
        }
        VariantType::PACKED_BYTE_ARRAY => 1,
        VariantType::PACKED_INT32_ARRAY | VariantType::PACKED_FLOAT32_ARRAY => 4,
        VariantType::PACKED_INT64_ARRAY
        | VariantType::PACKED_FLOAT64_ARRAY
        | VariantType::PACKED_VECTOR2_ARRAY => 8,
        VariantType::PACKED_VECTOR3_ARRAY
        | VariantType::PACKED_VECTOR4_ARRAY
        | VariantType::PACKED_COLOR_ARRAY => 16,
        VariantType::DICTIONARY => 2 * ITEM_BYTES,
        _ => return 0,
    };
    match variant.call("size", &[]).try_to::<u32>() {
        Ok(items) => (items as usize).saturating_mul(bytes_per_item),
        Err(_) => usize::MAX,
    }
}

/// A text as the engine's string, with all of its characters.
fn text(text: &str) -> GString {
    // The engine takes a leading U+FEFF in UTF-8 for a byte order mark, and drops it.
    if text.starts_with('\u{feff}') {
        text.chars().collect::<Vec<_>>().as_slice().into()
    } else {
        text.into()
    }
}

/// A new `Variant` with the type and contents of `value`.
pub fn to_variant(value: &Value) -> Variant {
    match value {
        Value::Nil | Value::Object(_) => Variant::nil(),
        Value::Bool(value) => value.to_variant(),
        Value::Int(number) => number.to_variant(),
        Value::Float(number) => number.0.to_variant(),
        Value::Text(Type::StringName, name) => StringName::from(&text(name)).to_variant(),
        Value::Text(Type::NodePath, text) => NodePath::from(&**text).to_variant(),
        Value::Text(_, string) => text(string).to_variant(),
        Value::Reals(kind, numbers) => {
            from_reals(*kind, &numbers.iter().map(|number| number.0).collect::<Vec<_>>())
        }
        Value::Ints(kind, numbers) => from_ints(*kind, numbers),
        Value::Bytes(bytes) => PackedByteArray::from(&**bytes).to_variant(),
        Value::Longs(numbers) => PackedInt64Array::from(&**numbers).to_variant(),
        Value::Doubles(numbers) => packed(numbers.iter().map(|number| number.0)),
        Value::Texts(texts) => packed(texts.iter().map(|string| text(string))),
        Value::Array(element, items) => {
            let items = items.iter().map(to_variant).collect::<VarArray>().to_variant();
            if element.is_some() { typed(&array_name(*element), "[]", items) } else { items }
        }
        Value::Dictionary(key, value, pairs) => {
            let mut entries = VarDictionary::new();
            for (key, value) in pairs {
                entries.set(&to_variant(key), &to_variant(value));
            }
            let is_typed = key.is_some() || value.is_some();
            if is_typed && has_typed_dictionaries() {
                typed(&dictionary_name(*key, *value), "{}", entries.to_variant())
            } else {
                entries.to_variant()
            }
        }
    }
}

/// `contents` in a container of the type `name`, such as `Array[int]`. `empty` is `[]` or `{}`.
fn typed(name: &str, empty: &str, contents: Variant) -> Variant {
    // The bindings make typed containers only for types known when compiling; the engine's parser
    // makes any. The text comes from the names of `Type` alone, never from a save.
    let container = godot::global::str_to_var(&format!("{name}({empty})"));
    if container.get_type() != contents.get_type() {
        return contents;
    }
    container.call("assign", &[contents]);
    container
}

fn has_typed_dictionaries() -> bool {
    super::version::is_at_least(4, 4)
}

/// Copies one value, and counts its size on the way.
struct Reader {
    bytes_left: usize,
}

impl Reader {
    #[inline]
    fn read(&mut self, variant: &Variant, depth: usize) -> Result<Value, NotPlain> {
        match variant.get_type() {
            VariantType::NIL => Ok(Value::Nil),
            VariantType::BOOL => Ok(Value::Bool(variant.to())),
            VariantType::INT => Ok(Value::Int(variant.to())),
            VariantType::FLOAT => Ok(Value::Float(Exact(variant.to()))),
            other => self.read_compound(variant, kind_of(other)?, depth),
        }
    }

    fn read_compound(&mut self, v: &Variant, kind: Type, depth: usize) -> Result<Value, NotPlain> {
        self.bytes_left = self.bytes_left.checked_sub(own_bytes(v)).ok_or(NotPlain::TooLarge)?;
        if depth >= MAX_NESTING && matches!(kind, Type::Array | Type::Dictionary) {
            return Err(NotPlain::TooDeep);
        }

        Ok(match kind {
            Type::String | Type::StringName | Type::NodePath => {
                Value::Text(kind, string(&v.stringify()).into())
            }
            Type::PackedByteArray => Value::Bytes(unpacked(v).into()),
            Type::PackedInt64Array => Value::Longs(unpacked(v).into()),
            Type::PackedFloat64Array => {
                Value::Doubles(unpacked(v).into_iter().map(Exact).collect())
            }
            Type::PackedStringArray => {
                Value::Texts(unpacked(v).iter().map(|text| string(text).into()).collect())
            }
            Type::Array => self.read_array(v, depth)?,
            Type::Dictionary => self.read_dictionary(v, depth)?,
            _ if kind.ints().is_some() => Value::Ints(kind, ints(kind, v).into()),
            _ => Value::Reals(kind, reals(kind, v).into_iter().map(Exact).collect()),
        })
    }

    fn read_array(&mut self, variant: &Variant, depth: usize) -> Result<Value, NotPlain> {
        let array = variant.to::<AnyArray>();
        let element_type = parameter(variant, "get_typed_builtin")?;
        let items = array.iter_shared().map(|item| self.read(&item, depth + 1));
        Ok(Value::Array(element_type, items.collect::<Result<_, _>>()?))
    }

    fn read_dictionary(&mut self, variant: &Variant, depth: usize) -> Result<Value, NotPlain> {
        let mut key_type = None;
        let mut value_type = None;
        if has_typed_dictionaries() {
            key_type = parameter(variant, "get_typed_key_builtin")?;
            value_type = parameter(variant, "get_typed_value_builtin")?;
        }

        let entries = variant.to::<AnyDictionary>();
        let keys = entries.keys_array();
        let values = entries.values_array();
        let mut pairs = Vec::with_capacity(keys.len());
        for (key, value) in keys.iter_shared().zip(values.iter_shared()) {
            pairs.push((self.read(&key, depth + 1)?, self.read(&value, depth + 1)?));
        }
        Ok(Value::Dictionary(key_type, value_type, pairs.into()))
    }
}

/// The reverse of [`text`].
fn string(text: &GString) -> String {
    String::from_iter(text.chars())
}

/// The element, key or value type that a container's `getter` reports.
fn parameter(container: &Variant, getter: &str) -> Result<Option<Type>, NotPlain> {
    match VariantType::from_ord(container.call(getter, &[]).to()) {
        VariantType::NIL => Ok(None),
        other => kind_of(other).map(Some),
    }
}

/// The core's name for one of the engine's types.
fn kind_of(kind: VariantType) -> Result<Type, NotPlain> {
    Ok(match kind {
        VariantType::BOOL => Type::Bool,
        VariantType::INT => Type::Int,
        VariantType::FLOAT => Type::Float,
        VariantType::STRING => Type::String,
        VariantType::STRING_NAME => Type::StringName,
        VariantType::NODE_PATH => Type::NodePath,
        VariantType::VECTOR2 => Type::Vector2,
        VariantType::VECTOR2I => Type::Vector2i,
        VariantType::RECT2 => Type::Rect2,
        VariantType::RECT2I => Type::Rect2i,
        VariantType::VECTOR3 => Type::Vector3,
        VariantType::VECTOR3I => Type::Vector3i,
        VariantType::TRANSFORM2D => Type::Transform2D,
        VariantType::VECTOR4 => Type::Vector4,
        VariantType::VECTOR4I => Type::Vector4i,
        VariantType::PLANE => Type::Plane,
        VariantType::QUATERNION => Type::Quaternion,
        VariantType::AABB => Type::Aabb,
        VariantType::BASIS => Type::Basis,
        VariantType::TRANSFORM3D => Type::Transform3D,
        VariantType::PROJECTION => Type::Projection,
        VariantType::COLOR => Type::Color,
        VariantType::DICTIONARY => Type::Dictionary,
        VariantType::ARRAY => Type::Array,
        VariantType::PACKED_BYTE_ARRAY => Type::PackedByteArray,
        VariantType::PACKED_INT32_ARRAY => Type::PackedInt32Array,
        VariantType::PACKED_INT64_ARRAY => Type::PackedInt64Array,
        VariantType::PACKED_FLOAT32_ARRAY => Type::PackedFloat32Array,
        VariantType::PACKED_FLOAT64_ARRAY => Type::PackedFloat64Array,
        VariantType::PACKED_STRING_ARRAY => Type::PackedStringArray,
        VariantType::PACKED_VECTOR2_ARRAY => Type::PackedVector2Array,
        VariantType::PACKED_VECTOR3_ARRAY => Type::PackedVector3Array,
        VariantType::PACKED_COLOR_ARRAY => Type::PackedColorArray,
        VariantType::PACKED_VECTOR4_ARRAY => Type::PackedVector4Array,
        _ => return Err(NotPlain::Object),
    })
}
