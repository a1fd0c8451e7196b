//! The game's own classes, by the names that a save gives them.
//!
//! That is a `class_name`, or else a script's path. An inner class has neither, and goes by the
//! constant that holds it: `res://enemy.gd:Idle`.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::Id;
use checkpoints_core::world::ObjectState;
use godot::builtin::AnyArray;
use godot::classes::{ClassDb, ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::script::{
    is_derived, script_of, script_variables, static_variables, with_bases,
};
use crate::engine::{field, tree};

/// One class, as its objects are read.
pub struct Class {
    pub name: Id,
    /// The variables that hold values of their own.
    pub variables: Vec<ClassVariable>,
    /// Whether its `new()` needs no arguments.
    can_make: bool,
}

pub struct ClassVariable {
    /// Its name as a record has it.
    pub name: Id,
    /// The same name as the engine takes it.
    pub property: StringName,
}

/// The classes that were met. Their scripts stay loaded.
#[derive(Default)]
pub struct Classes {
    /// By their scripts.
    classes: RefCell<FxHashMap<InstanceId, Rc<Class>>>,
    /// The static variables of each script that has any.
    statics: RefCell<FxHashMap<InstanceId, Rc<Class>>>,
    /// The name that each script's class is written under, which is the first that was found.
    names: RefCell<FxHashMap<InstanceId, Id>>,
    /// The script for each name that was found. One script may have several.
    by_name: RefCell<FxHashMap<Id, Gd<Script>>>,
    /// The scripts whose constants have been searched for inner classes.
    searched: RefCell<FxHashSet<InstanceId>>,
}

impl Classes {
    /// The class of `object`, unless it has no script. A script whose static variables are tracked
    /// has one.
    pub(super) fn of(&self, object: &Gd<RefCounted>) -> Option<Rc<Class>> {
        let Some(script) = script_of(object) else {
            return self.statics.borrow().get(&object.instance_id()).cloned();
        };
        if let Some(class) = self.classes.borrow().get(&script.instance_id()) {
            return Some(class.clone());
        }

        let mut variables = Vec::new();
        for property in script_variables(object) {
            if !is_derived(object, &property) {
                variables.push(ClassVariable { name: property.to_string().into(), property });
            }
        }
        let name = self.name_of(&script);
        let class = Rc::new(Class { name, variables, can_make: can_make(&script) });
        self.classes.borrow_mut().insert(script.instance_id(), class.clone());
        Some(class)
    }

    /// The variables in `record` that the class of `object` does not have.
    pub fn missing_variables(&self, object: &Gd<RefCounted>, record: &ObjectState) -> Vec<Id> {
        let Some(class) = self.of(object) else { return Vec::new() };
        let mut names: Vec<Id> = record.variables.iter().map(|(name, _)| name.clone()).collect();
        names.retain(|name| class.variables.iter().all(|own| own.name != *name));
        names
    }

    /// Makes the static variables of `script` those of an object. Tells whether it has any.
    pub(super) fn note_statics(&self, script: &Gd<Script>) -> bool {
        let mut variables = Vec::new();
        for property in static_variables(script) {
            variables.push(ClassVariable { name: property.to_string().into(), property });
        }
        if variables.is_empty() {
            return false;
        }
        let class = Class { name: self.name_of(script), variables, can_make: false };
        self.statics.borrow_mut().insert(script.instance_id(), Rc::new(class));
        true
    }

    /// Whether another object like this one can be made.
    pub(super) fn can_make_again(&self, object: &Gd<RefCounted>) -> bool {
        self.of(object).is_some_and(|class| class.can_make)
    }

    /// The name that a save gives the class of `script`.
    pub(super) fn name_of(&self, script: &Gd<Script>) -> Id {
        if self.known_name(script).is_none() {
            self.search(script);
        }
        // An inner class does not lead to the script that declares it.
        if self.known_name(script).is_none() {
            self.search_everywhere();
        }
        if let Some(name) = self.known_name(script) {
            return name;
        }

        // Nothing leads to this class, so its name holds only until the game is closed.
        let name = Id::from(format!("<class {}>", script.instance_id()));
        self.add_name(name.clone(), script);
        name
    }

    /// Whether `object` is of exactly the class with this name.
    pub(super) fn is_of(&self, object: &Gd<RefCounted>, name: &str) -> bool {
        let Some(script) = script_of(object) else { return false };
        *self.name_of(&script) == *name
            || self.by_name.borrow().get(name) == Some(&script)
            || name_in_format_2(&script) == name
    }

    /// The class with this name. Only a `class_name` makes a script load, since a save may name any
    /// path.
    pub(super) fn find(&self, name: &str) -> Option<Gd<Script>> {
        if !self.by_name.borrow().contains_key(name) {
            // The name without its inner classes. The colon of `res://` does not begin one.
            let outermost = match name.rsplit_once('/') {
                Some((folder, file)) => format!("{folder}/{}", before_colon(file)),
                None => before_colon(name).into(),
            };
            if let Some(script) = global_class(&outermost).or_else(|| loaded_script(&outermost)) {
                self.search(&script);
            }
        }
        self.by_name.borrow().get(name).cloned()
    }

    /// A new object of a class, if a variable that is `declared` so may hold it.
    pub(super) fn make(&self, name: &str, declared: &str) -> Option<Gd<RefCounted>> {
        let mut script = self.find(name)?;
        let native = script.get_instance_base_type();
        let class_db = ClassDb::singleton();

        // The name may come from a save, and `new()` runs the class's `_init`. So it is checked
        // first.
        let fits_variable = declared.is_empty()
            || class_db.is_parent_class(&native, declared)
            || self.extends(&script, declared);
        if !fits_variable || !class_db.is_parent_class(&native, "RefCounted") || !can_make(&script)
        {
            return None;
        }
        script.try_call("new", &[]).ok()?.try_to().ok()
    }

    /// Notes the inner classes of a node's script, which its variables may hold.
    pub fn note_script_of(&self, node: &Gd<Node>) {
        if let Some(script) = node.get_script() {
            self.search(&script);
        }
    }

    /// Whether `script` is, or inherits from, the game's class that is called `base`.
    fn extends(&self, script: &Gd<Script>, base: &str) -> bool {
        with_bases(Some(script.clone())).any(|own| *self.name_of(&own) == *base)
    }

    fn known_name(&self, script: &Gd<Script>) -> Option<Id> {
        self.names.borrow().get(&script.instance_id()).cloned()
    }

    fn add_name(&self, name: Id, script: &Gd<Script>) {
        self.names.borrow_mut().entry(script.instance_id()).or_insert(name.clone());
        self.by_name.borrow_mut().entry(name).or_insert(script.clone());
    }

    /// Names `script`, and every class that its constants lead to.
    fn search(&self, script: &Gd<Script>) {
        let mut waiting = vec![script.clone()];
        while let Some(script) = waiting.pop() {
            if let Some(name) = own_name(&script) {
                self.add_name(name, &script);
            }
            let Some(name) = self.known_name(&script) else { continue };
            if !self.searched.borrow_mut().insert(script.instance_id()) {
                continue;
            }

            waiting.extend(script.get_base_script());
            for (constant, value) in script.get_script_constant_map().iter_shared() {
                let Ok(other) = value.try_to::<Gd<Script>>() else { continue };
                // A script with no name of its own is an inner class, and not a preloaded file.
                if own_name(&other).is_none() {
                    self.add_name(format!("{name}:{constant}").into(), &other);
                    self.add_name(name_in_format_2(&other).into(), &other);
                }
                waiting.push(other);
            }
        }
    }

    /// Searches the scripts that are loaded and have a `class_name`, and those of the autoloads.
    fn search_everywhere(&self) {
        for info in ProjectSettings::singleton().get_global_class_list().iter_shared() {
            let path = field::<String>(&info, "path").unwrap_or_default();
            if let Some(script) = loaded_script(&path) {
                self.search(&script);
            }
        }
        if let Some(root) = tree::root() {
            for node in tree::children(&root) {
                self.note_script_of(&node);
            }
        }
    }
}

/// The script's `class_name`, or else its path. An inner class has neither.
fn own_name(script: &Gd<Script>) -> Option<Id> {
    let names = [GString::from(&script.get_global_name()), script.get_path()];
    let name = names.iter().find(|name| !name.is_empty())?;
    Some(name.to_string().into())
}

/// Saves of format 2 name an inner class by its variables.
fn name_in_format_2(script: &Gd<Script>) -> String {
    let properties = script.get_script_property_list();
    properties.iter_shared().filter_map(|info| field::<String>(&info, "name")).collect()
}

fn before_colon(text: &str) -> &str {
    text.split(':').next().unwrap_or_default()
}

fn global_class(name: &str) -> Option<Gd<Script>> {
    for info in ProjectSettings::singleton().get_global_class_list().iter_shared() {
        if field::<String>(&info, "class").is_some_and(|class| class == name) {
            let path: GString = field(&info, "path")?;
            return ResourceLoader::singleton().load(&path)?.try_cast().ok();
        }
    }
    None
}

fn loaded_script(path: &str) -> Option<Gd<Script>> {
    let mut loader = ResourceLoader::singleton();
    if !path.starts_with("res://") || !loader.has_cached(path) {
        return None;
    }
    loader.load(path)?.try_cast().ok()
}

/// Whether `new()` needs no arguments.
fn can_make(script: &Gd<Script>) -> bool {
    for method in script.get_script_method_list().iter_shared() {
        if field::<String>(&method, "name").is_some_and(|name| name == "_init") {
            return length_of(&method, "args") == length_of(&method, "default_args");
        }
    }
    true
}

fn length_of(method: &VarDictionary, list: &str) -> usize {
    field::<AnyArray>(method, list).map_or(0, |list| list.len())
}
