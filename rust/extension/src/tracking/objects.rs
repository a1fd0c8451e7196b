//! Values that hold objects: references to nodes, resource files, and objects of the game's classes.
//!
//! An object is set back in place, so that whoever shares it sees that.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};

use checkpoints_core::save::is_project_scene;
use checkpoints_core::value::{MAX_NESTING, Object as Described};
use checkpoints_core::{Id, Value};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{ClassDb, ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::registry::nodes::Registry;
use super::state::property::Access;
use crate::engine::plain::{self, NotPlain};
use crate::engine::script::{is_derived, script_of, script_variables};
use crate::engine::{field, object_id};

/// The most objects and containers that one value may lead to.
const MAX_PARTS: usize = 100_000;

/// The game's objects that one world has met, by their keys.
#[derive(Default)]
pub struct Objects {
    keys: RefCell<FxHashMap<InstanceId, Id>>,
    by_key: RefCell<FxHashMap<Id, Gd<RefCounted>>>,
    /// Those that a restore has matched to a key, and must not match to another.
    restored: RefCell<FxHashSet<InstanceId>>,
    /// Whether a checkpoint was captured, after which an object with no key is a different one.
    pub committed: Cell<bool>,
    /// The paths of the resource files that were met, which most sprites share with many others.
    files: RefCell<FxHashMap<InstanceId, Id>>,
    /// The classes that were met, which is the only way to one that has no `class_name`.
    classes: RefCell<FxHashMap<Id, Gd<Script>>>,
}

impl Objects {
    fn key_of(&self, object: &Gd<RefCounted>) -> Id {
        let known = self.keys.borrow().get(&object.instance_id()).cloned();
        known.unwrap_or_else(|| {
            // Random, so that it is unlike the keys in a save.
            let key = Id::from(format!("{:x}", RandomState::new().hash_one(object.instance_id())));
            self.register(key.clone(), object);
            key
        })
    }

    fn register(&self, key: Id, object: &Gd<RefCounted>) {
        self.keys.borrow_mut().insert(object.instance_id(), key.clone());
        self.by_key.borrow_mut().insert(key, object.clone());
    }

    fn is_restored(&self, object: &Gd<RefCounted>) -> bool {
        self.restored.borrow().contains(&object.instance_id()) || self.committed.get()
    }

    fn class_of(&self, script: Gd<Script>) -> Id {
        let names = [GString::from(&script.get_global_name()), script.get_path()];
        let name = names.iter().find(|name| !name.is_empty()).map(GString::to_string);
        // An inner class has neither, and is told by its variables.
        let variables = || {
            script
                .get_script_property_list()
                .iter_shared()
                .filter_map(|info| field::<String>(&info, "name"))
                .collect()
        };
        let class = Id::from(name.unwrap_or_else(variables));
        self.classes.borrow_mut().entry(class.clone()).or_insert(script);
        class
    }

    /// Call it before nodes are read, since a resource may have been given another path.
    pub fn forget_files(&self) {
        self.files.borrow_mut().clear();
    }

    /// Lets go of the objects that nothing else holds and that can be made again.
    pub fn drop_unused(&self) {
        let is_unused = |_: &Id, object: &mut Gd<RefCounted>| {
            object.get_reference_count() == 1
                && script_of(object).is_some_and(|script| can_make(&script))
        };
        let unused: Vec<_> = self.by_key.borrow_mut().extract_if(is_unused).collect();
        for (_, object) in unused {
            self.keys.borrow_mut().remove(&object.instance_id());
        }
    }
}

/// Describes what `access` leads to on `node`. None if the node is gone or the path leads nowhere.
#[inline]
pub fn read_property(
    registry: &Registry,
    access: &Access,
    node: &Gd<Node>,
) -> Option<Result<Value, NotPlain>> {
    match access {
        Access::Native(_, getter) => getter.read(node).map(Ok),
        Access::Builtin(builtin) => (builtin.get)(node).map(Ok),
        _ => Some(read(registry, &access.get(node)?)),
    }
}

/// Describes `variant`.
#[inline]
fn read(registry: &Registry, variant: &Variant) -> Result<Value, NotPlain> {
    match plain::to_value(variant) {
        Err(NotPlain::Object) => {
            let file = |object| registry.objects.files.borrow().get(&object).cloned();
            match object_id(variant).and_then(file) {
                Some(file) => Ok(Value::Object(Box::new(Described::File(file)))),
                None => Reader { registry, seen: Vec::new(), parts: 0 }.read_objects(variant, 0),
            }
        }
        result => result,
    }
}

struct Reader<'a> {
    registry: &'a Registry,
    /// The objects that the one being read lies within.
    seen: Vec<InstanceId>,
    parts: usize,
}

impl Reader<'_> {
    fn read(&mut self, variant: &Variant, depth: usize) -> Result<Value, NotPlain> {
        match plain::to_value(variant) {
            Err(NotPlain::Object) => self.read_objects(variant, depth + 1),
            result => result,
        }
    }

    /// One item that cannot be kept must not cost its container the others.
    fn read_item(&mut self, item: &Variant, depth: usize) -> Result<Value, NotPlain> {
        match self.read(item, depth) {
            Err(NotPlain::Object) => Ok(unkept()),
            result => result,
        }
    }

    fn read_objects(&mut self, variant: &Variant, depth: usize) -> Result<Value, NotPlain> {
        self.parts += 1;
        // An object takes more levels of a save than a container does.
        if depth >= MAX_NESTING / 4 {
            return Err(NotPlain::TooDeep);
        } else if self.parts > MAX_PARTS {
            return Err(NotPlain::TooLarge);
        }
        if let Ok(array) = variant.try_to::<AnyArray>() {
            let items = array.iter_shared().map(|item| self.read_item(&item, depth));
            let items: Box<[Value]> = items.collect::<Result<_, _>>()?;
            // A list of listeners or tweens is left as it is, and not cut back to its old length.
            let has_none_to_keep = !items.is_empty() && items.iter().all(|item| *item == unkept());
            return Ok(if has_none_to_keep { unkept() } else { Value::Array(None, items) });
        }
        if let Ok(entries) = variant.try_to::<AnyDictionary>() {
            let (keys, values) = (entries.keys_array(), entries.values_array());
            let pairs = keys.iter_shared().zip(values.iter_shared());
            let pairs = pairs
                .map(|(key, value)| Ok((self.read(&key, depth)?, self.read_item(&value, depth)?)));
            return Ok(Value::Dictionary(None, None, pairs.collect::<Result<_, _>>()?));
        }
        if variant.get_type() == VariantType::OBJECT && !variant.booleanize() {
            return Ok(Value::Nil);
        }
        let described = match variant.try_to::<Gd<Node>>() {
            Ok(node) => Described::Node(self.registry.id_of(&node)),
            Err(_) => self.describe(&variant.try_to().map_err(|_| NotPlain::Object)?, depth)?,
        };
        Ok(Value::Object(Box::new(described)))
    }

    fn describe(&mut self, object: &Gd<RefCounted>, depth: usize) -> Result<Described, NotPlain> {
        let path =
            object.clone().try_cast::<Resource>().map(|resource| resource.get_path().to_string());
        let file = path.ok().filter(|path| is_project_scene(holding_file(path))).map(Id::from);
        let Some(script) = script_of(object) else {
            let file = file.ok_or(NotPlain::Object)?;
            self.registry.objects.files.borrow_mut().insert(object.instance_id(), file.clone());
            return Ok(Described::File(file));
        };
        let mut variables = None;
        if !self.seen.contains(&object.instance_id()) {
            self.seen.push(object.instance_id());
            let variables = variables.insert(Vec::new());
            for name in script_variables(object).iter().filter(|name| !is_derived(object, name)) {
                match self.read(&object.get(name), depth) {
                    Ok(value) => variables.push((name.to_string().into(), value)),
                    Err(NotPlain::Object) => {}
                    Err(error) => return Err(error),
                }
            }
            self.seen.pop();
        }
        let objects = &self.registry.objects;
        Ok(Described::Instance {
            key: objects.key_of(object),
            class: objects.class_of(script),
            file: file.filter(|file| is_project_scene(file)).unwrap_or_default(),
            variables,
        })
    }
}

/// What a variable that holds `current` is to hold so that it stands as `value`. Objects and their
/// containers are changed in place. None if `value` names something that is missing or not allowed.
pub fn resolve(
    registry: &Registry,
    value: &Value,
    current: &Variant,
    declared: &str,
) -> Option<Variant> {
    match value {
        Value::Object(object) => resolve_object(registry, object, current, declared),
        Value::Array(None, items) if holds_objects(value) || is_typed_for_objects(current) => {
            let old = current.try_to::<AnyArray>().ok();
            let element = old
                .as_ref()
                .and_then(|_| current.call("get_typed_script", &[]).try_to::<Gd<Script>>().ok());
            let declared =
                element.map(|script| registry.objects.class_of(script)).unwrap_or_default();
            let resolve_item = |(index, item)| {
                resolve(
                    registry,
                    item,
                    &old.as_ref().and_then(|old| old.get(index)).unwrap_or_default(),
                    &declared,
                )
            };
            let new: VarArray =
                items.iter().enumerate().map(resolve_item).collect::<Option<_>>()?;
            Some(assigned(current, new.to_variant()))
        }
        Value::Dictionary(None, None, pairs)
            if holds_objects(value) || is_typed_for_objects(current) =>
        {
            let (old, mut new) = (current.try_to::<AnyDictionary>().ok(), VarDictionary::new());
            for (key, item) in pairs {
                let key = resolve(registry, key, &Variant::nil(), "")?;
                let before = old.as_ref().and_then(|old| old.get(&key)).unwrap_or_default();
                new.set(&key, &resolve(registry, item, &before, "")?);
            }
            Some(assigned(current, new.to_variant()))
        }
        plain => Some(plain::to_variant(plain)),
    }
}

fn resolve_object(
    registry: &Registry,
    object: &Described,
    current: &Variant,
    declared: &str,
) -> Option<Variant> {
    let (key, class, file, variables) = match object {
        Described::Node(id) => return Some(registry.find(id)?.to_variant()),
        Described::File(file) => return Some(load(file)?.to_variant()),
        Described::Unkept => return Some(current.clone()).filter(|held| is_unkept(registry, held)),
        Described::Instance { key, class, file, variables } => (key, class, file, variables),
    };
    let objects = &registry.objects;
    let is_of_class = |object: &Gd<RefCounted>| {
        script_of(object).is_some_and(|script| objects.class_of(script) == *class)
    };
    let known = objects.by_key.borrow().get(key).cloned();
    // After a reload or a relaunch, what the variable was given in its place is the same object.
    let held = || {
        current
            .try_to::<Gd<RefCounted>>()
            .ok()
            .filter(|held| !is_file(held) && !objects.is_restored(held))
    };
    let found =
        || if file.is_empty() { held() } else { Some(load(file)?.upcast()) }.filter(is_of_class);
    let mut object = known.or_else(found).or_else(|| make(objects, class, declared))?;
    objects.register(key.clone(), &object);
    objects.restored.borrow_mut().insert(object.instance_id());
    let (own, mut is_whole) = (script_variables(&object), true);
    // Twice, because a setter may depend on a later value.
    for (name, value) in variables.iter().chain(variables).flatten() {
        let Some(name) = own.iter().find(|own| **own == &**name) else { continue };
        let before = object.get(name);
        if read(registry, &before).ok().as_ref() != Some(value) {
            match resolve(registry, value, &before, &declared_class(&object, name)) {
                Some(new) => object.set(name, &new),
                None => is_whole = false,
            }
        }
    }
    is_whole.then(|| object.to_variant())
}

/// The class that a script variable is declared with, or empty.
pub fn declared_class(object: &Object, variable: &StringName) -> String {
    let declared =
        script_of(object).map(|script| script.get_script_property_list()).unwrap_or_default();
    let info = declared.iter_shared().find(|info| field(info, "name").as_ref() == Some(variable));
    info.and_then(|info| field(&info, "class_name")).unwrap_or_default()
}

/// A new object of `class`, if that is one of the game's and a variable `declared` so may hold it.
fn make(objects: &Objects, class: &str, declared: &str) -> Option<Gd<RefCounted>> {
    let is_the_class =
        |info: &VarDictionary| field::<String>(info, "class").is_some_and(|name| name == class);
    let global = || {
        let path: GString = field(
            &ProjectSettings::singleton()
                .get_global_class_list()
                .iter_shared()
                .find(is_the_class)?,
            "path",
        )?;
        ResourceLoader::singleton().load(&path)?.try_cast::<Script>().ok()
    };
    let known = objects.classes.borrow().get(class).cloned();
    let mut script = known.or_else(global).filter(can_make)?;
    let extends = |native: &str| {
        ClassDb::singleton().is_parent_class(&script.get_instance_base_type(), native)
    };
    let mut bases = std::iter::successors(Some(script.clone()), |script| script.get_base_script());
    let is_allowed = declared.is_empty()
        || extends(declared)
        || bases.any(|base| *objects.class_of(base) == *declared);
    (is_allowed && extends("RefCounted"))
        .then(|| script.try_call("new", &[]).ok()?.try_to().ok())?
}

fn can_make(script: &Gd<Script>) -> bool {
    let count =
        |info: &VarDictionary, list| field::<AnyArray>(info, list).map_or(0, |list| list.len());
    let init = script
        .get_script_method_list()
        .iter_shared()
        .find(|info| field::<String>(info, "name").is_some_and(|name| name == "_init"));
    init.is_none_or(|init| count(&init, "args") == count(&init, "default_args"))
}

fn unkept() -> Value {
    Value::Object(Box::new(Described::Unkept))
}

fn is_unkept(registry: &Registry, value: &Variant) -> bool {
    read(registry, value)
        .map_or_else(|error| matches!(error, NotPlain::Object), |value| value == unkept())
}

/// The file that a resource's path names, or is embedded in.
fn holding_file(path: &str) -> &str {
    path.split_once("::").map_or(path, |(file, _)| file)
}

fn load(path: &str) -> Option<Gd<Resource>> {
    let (mut loader, file) = (ResourceLoader::singleton(), holding_file(path));
    // An embedded resource is in the cache while its file is loaded.
    let _whole = (is_project_scene(file) && loader.exists(file)).then(|| loader.load(file))??;
    (path == file || loader.has_cached(path))
        .then(|| loader.load(path))?
        .filter(|resource| !resource.is_class("Script"))
}

fn is_file(object: &Gd<RefCounted>) -> bool {
    object
        .clone()
        .try_cast::<Resource>()
        .is_ok_and(|resource| is_project_scene(&resource.get_path().to_string()))
}

/// Keeps the container, with its type, if there is one of the same kind.
fn assigned(current: &Variant, contents: Variant) -> Variant {
    if current.get_type() != contents.get_type() || current.call("is_read_only", &[]).booleanize() {
        return contents;
    }
    current.call("clear", &[]);
    current.call(
        if current.get_type() == VariantType::ARRAY { "assign" } else { "merge" },
        &[contents],
    );
    current.clone()
}

pub fn holds_objects(value: &Value) -> bool {
    match value {
        Value::Object(_) => true,
        Value::Array(_, items) => items.iter().any(holds_objects),
        Value::Dictionary(_, _, pairs) => {
            pairs.iter().any(|(key, item)| holds_objects(key) || holds_objects(item))
        }
        _ => false,
    }
}

fn is_typed_for_objects(container: &Variant) -> bool {
    matches!(container.get_type(), VariantType::ARRAY | VariantType::DICTIONARY)
        && matches!(plain::to_value(container), Err(NotPlain::Object))
}
