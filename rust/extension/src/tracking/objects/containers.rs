//! The types of arrays and dictionaries that hold objects.

use checkpoints_core::Id;
use godot::classes::{ClassDb, Expression, Script};
use godot::prelude::*;

use super::classes::Classes;
use crate::engine::version;

/// The names of a container's types. An array has no keys.
#[derive(Default, PartialEq, Eq)]
pub struct Types {
    pub keys: Option<Id>,
    pub items: Option<Id>,
}

impl Types {
    pub fn of(container: &Variant, classes: &Classes) -> Self {
        match container.get_type() {
            VariantType::ARRAY => {
                Self { keys: None, items: type_name(container, "get_typed", classes) }
            }
            // Dictionaries have types only from Godot 4.4 on.
            VariantType::DICTIONARY if version::is_at_least(4, 4) => Self {
                keys: type_name(container, "get_typed_key", classes),
                items: type_name(container, "get_typed_value", classes),
            },
            _ => Self::default(),
        }
    }

    pub fn is_typed(&self) -> bool {
        self.keys.is_some() || self.items.is_some()
    }

    /// An empty array or dictionary of these types. None if one of them no longer exists, and for a
    /// dictionary before Godot 4.4.
    pub fn make(&self, kind: VariantType, classes: &Classes) -> Option<Variant> {
        // The bindings make typed containers only for the types that are known when compiling, so
        // the engine's own constructor is called.
        let mut inputs = arguments(self.items.as_deref(), classes)?;
        let mut code = "Array([], item_type, item_class, item_script)";
        if kind == VariantType::DICTIONARY {
            if !version::is_at_least(4, 4) {
                return None;
            }
            inputs.extend_array(&arguments(self.keys.as_deref(), classes)?);
            code = "Dictionary({}, key_type, key_class, key_script, item_type, item_class, item_script)";
        }

        // An array has no inputs for the last three names, and its code does not use them.
        let names =
            ["item_type", "item_class", "item_script", "key_type", "key_class", "key_script"];
        let names = names.map(GString::from);
        let mut expression = Expression::new_gd();
        expression.parse_ex(code).input_names(&names.into()).done();
        let container = expression.execute_ex().inputs(&inputs).done();
        if expression.has_execute_failed() { None } else { Some(container) }
    }
}

/// An empty container of the same kind and types as `container`.
pub fn empty_like(container: &Variant) -> Variant {
    let empty = container.call("duplicate", &[]);
    empty.call("clear", &[]);
    empty
}

/// Gives `container` the items of `contents`, which is of the same kind. Tells whether it allows
/// that.
pub fn refill(container: &Variant, contents: &Variant) -> bool {
    if container.call("is_read_only", &[]).booleanize() {
        return false;
    }
    container.call("clear", &[]);
    let method = if container.get_type() == VariantType::ARRAY { "assign" } else { "merge" };
    container.call(method, std::slice::from_ref(contents));
    true
}

/// The name of one of a container's types, unless it takes any. The engine tells it through three
/// methods whose names begin with `getter`.
fn type_name(container: &Variant, getter: &str, classes: &Classes) -> Option<Id> {
    let ordinal: i32 = container.call(&format!("{getter}_builtin"), &[]).try_to().ok()?;
    match VariantType::from_ord(ordinal) {
        VariantType::NIL => None,
        VariantType::OBJECT => {
            let script = container.call(&format!("{getter}_script"), &[]);
            if let Ok(script) = script.try_to::<Gd<Script>>() {
                return Some(classes.name_of(&script));
            }
            Some(container.call(&format!("{getter}_class_name"), &[]).to_string().into())
        }
        _ => Some(godot::global::type_string(ordinal.into()).to_string().into()),
    }
}

/// What the engine's constructors take for one type: its number, its class and its script.
fn arguments(name: Option<&str>, classes: &Classes) -> Option<VarArray> {
    let no_class = StringName::default();
    let Some(name) = name else { return Some(varray![0, &no_class, &Variant::nil()]) };

    // The name is that of one of the engine's classes, of a plain type, or of a class of the game.
    let object = VariantType::OBJECT.ord();
    if ClassDb::singleton().class_exists(name) {
        return Some(varray![object, &StringName::from(name), &Variant::nil()]);
    }
    for ordinal in 1..VariantType::MAX.ord() {
        if godot::global::type_string(ordinal.into()) == name {
            return Some(varray![ordinal, &no_class, &Variant::nil()]);
        }
    }
    let script = classes.find(name)?;
    Some(varray![object, &script.get_instance_base_type(), &script])
}
