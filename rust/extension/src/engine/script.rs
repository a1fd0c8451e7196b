//! The variables that a node's script declares.

use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::field;

/// The script of any object, if it has one.
pub fn script_of(object: &Object) -> Option<Gd<Script>> {
    object.get("script").try_to().ok()
}

/// The script, the one that it extends, and so on.
pub fn with_bases(script: Option<Gd<Script>>) -> impl Iterator<Item = Gd<Script>> {
    std::iter::successors(script, |script| script.get_base_script())
}

/// The variables that the node's script and its base scripts declare.
pub fn script_variables(node: &Object) -> Vec<StringName> {
    let declared = script_of(node).map(|script| script.get_script_property_list());
    named_with(&declared.unwrap_or_default(), PropertyUsageFlags::SCRIPT_VARIABLE)
}

/// The static variables that `script` itself declares, and that hold values of their own.
pub fn static_variables(script: &Gd<Script>) -> Vec<StringName> {
    let inherited = match script.get_base_script() {
        Some(base) => all_static_variables(&base),
        None => Vec::new(),
    };
    let mut variables = all_static_variables(script);
    variables.retain(|name| !inherited.contains(name) && !is_derived(script, name));
    variables
}

/// A script lists its static variables as its own properties, with those of its base scripts.
fn all_static_variables(script: &Gd<Script>) -> Vec<StringName> {
    named_with(&script.get_property_list(), PropertyUsageFlags::SCRIPT_VARIABLE)
}

/// The node's variables that are typed as an enum.
pub fn enum_variables(node: &Object) -> Vec<StringName> {
    let declared = script_of(node).map(|script| script.get_script_property_list());
    named_with(&declared.unwrap_or_default(), PropertyUsageFlags::CLASS_IS_ENUM)
}

/// The node's variables that a scene file stores.
pub fn exported_variables(node: &Gd<Node>) -> Vec<StringName> {
    let declared = node.get_script().map(|script| script.get_script_property_list());
    named_with(&declared.unwrap_or_default(), PropertyUsageFlags::STORAGE)
}

/// Whether a script variable is only worked out from others, by a getter with no setter.
pub fn is_derived(node: &Object, variable: &StringName) -> bool {
    has_accessor(node, variable, "getter") && !has_accessor(node, variable, "setter")
}

/// The script variables that can be read before `_ready`. A getter may need an `@onready` node,
/// unless it is of an exported variable, which the engine reads that early too.
pub fn early_variables(node: &Gd<Node>) -> Vec<StringName> {
    let exported = exported_variables(node);
    let mut variables = script_variables(node);
    variables.retain(|name| exported.contains(name) || !has_accessor(node, name, "getter"));
    variables
}

/// Those of `variables` that can be read without running the game's code.
pub fn without_getters(object: &Object, mut variables: Vec<StringName>) -> Vec<StringName> {
    variables.retain(|name| !has_accessor(object, name, "getter"));
    variables
}

/// GDScript compiles a variable's `get:` block into a method named `@variable_getter`.
fn has_accessor(node: &Object, variable: &StringName, kind: &str) -> bool {
    node.has_method(&format!("@{variable}_{kind}"))
}

/// The names of those entries of a property list that have `usage`.
pub fn named_with(list: &Array<VarDictionary>, usage: PropertyUsageFlags) -> Vec<StringName> {
    let mut names = Vec::new();
    for info in list.iter_shared() {
        let flags = field::<i64>(&info, "usage").unwrap_or(0).cast_unsigned();
        if flags & usage.ord() != 0
            && let Some(name) = field(&info, "name")
        {
            names.push(name);
        }
    }
    names
}

/// The class that a script variable is declared with, or its type if that is no class. Empty if it has none.
pub fn declared_class(object: &Object, variable: &StringName) -> String {
    let Some(script) = script_of(object) else { return String::new() };
    for info in script.get_script_property_list().iter_shared() {
        if field(&info, "name").as_ref() == Some(variable) {
            return match field(&info, "type").map(VariantType::from_ord) {
                None | Some(VariantType::NIL) => String::new(),
                Some(VariantType::OBJECT) => field(&info, "class_name").unwrap_or_default(),
                Some(plain) => godot::global::type_string(plain.ord().into()).to_string(),
            };
        }
    }
    String::new()
}
