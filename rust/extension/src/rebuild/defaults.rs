//! The default values of the engine's classes, against which a copy is made.

use std::cell::RefCell;
use std::rc::Rc;

use godot::classes::{AnimationMixer, ClassDb, Control};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::stored::StoredValue;
use crate::engine::cast;
use crate::engine::script::named_with;

/// A class's stored properties, each with its default.
type Defaults = Rc<[(StringName, Variant)]>;

/// The defaults of the classes that were met.
#[derive(Default)]
pub struct ClassDefaults(RefCell<FxHashMap<GString, Defaults>>);

impl ClassDefaults {
    /// The stored properties of the node's class, with their defaults.
    pub fn of(&self, node: &Gd<Node>) -> Defaults {
        let class = node.get_class();
        // These list properties that differ from node to node, such as theme overrides.
        if cast::<Control>(node).is_some()
            || cast::<AnimationMixer>(node).is_some()
            || class == "InstancePlaceholder"
        {
            return read_defaults(&class, &node.get_property_list());
        }

        if let Some(known) = self.0.borrow().get(&class) {
            return known.clone();
        }
        let properties = ClassDb::singleton().class_get_property_list(&StringName::from(&class));
        let defaults = read_defaults(&class, &properties);
        self.0.borrow_mut().insert(class, defaults.clone());
        defaults
    }

    /// Undoes what a scene sets and the copied node's maker had set back to the default.
    pub fn reset_unlisted(&self, node: &mut Gd<Node>, listed: &[(StringName, StoredValue)]) {
        for (name, default) in self.of(node).iter() {
            let is_listed = listed.iter().any(|(other, _)| other == name);
            if !default.is_nil() && !is_listed && node.get(name) != *default {
                node.set(name, default);
            }
        }
    }

    pub fn forget(&self) {
        drop(self.0.take());
    }
}

/// Whether a copied `value` is to be set on a new node. Setting a script again would reset it, and
/// a scene's local resources are already its own.
pub fn needs_setting(node: &Gd<Node>, name: &StringName, value: &Variant) -> bool {
    let current = node.get(name);
    if current == *value {
        return false;
    }
    !current.try_to::<Gd<Resource>>().is_ok_and(|resource| resource.is_local_to_scene())
}

fn read_defaults(class: &GString, properties: &Array<VarDictionary>) -> Defaults {
    let class = StringName::from(class);
    let mut defaults = Vec::new();
    for name in named_with(properties, PropertyUsageFlags::STORAGE) {
        if name != "script" {
            let default = ClassDb::singleton().class_get_property_default_value(&class, &name);
            defaults.push((name, default));
        }
    }
    defaults.into()
}
