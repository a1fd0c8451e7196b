//! Between a save's values and `Variant`s, where no level is loaded to hold its objects.

use checkpoints_core::save::{OpenedSave, is_project_scene};
use checkpoints_core::value::{MAX_NESTING, Object as Described};
use checkpoints_core::{Id, Value};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::files::{holding_file, load_resource};
use crate::engine::plain::{self, NotPlain};

/// Makes the values of one save readable. One of the game's own objects becomes a dictionary of its variables.
pub struct Unpacker<'a> {
    save: &'a OpenedSave,
    /// Each object is unpacked once. It is `null` until that is done, which cuts a cycle.
    objects: FxHashMap<Id, Variant>,
}

impl<'a> Unpacker<'a> {
    pub fn unpack(save: &'a OpenedSave, value: &Value) -> Variant {
        Self { save, objects: FxHashMap::default() }.value(value, 0)
    }

    fn value(&mut self, value: &Value, depth: usize) -> Variant {
        if !value.holds_objects() {
            return plain::to_variant(value);
        }
        if depth > MAX_NESTING {
            return Variant::nil();
        }
        match value {
            Value::Object(object) => self.object(object, depth),
            Value::Array(_, items) => {
                let items = items.iter().map(|item| self.value(item, depth + 1));
                items.collect::<VarArray>().to_variant()
            }
            Value::Dictionary(_, _, pairs) => {
                let mut entries = VarDictionary::new();
                for (key, item) in pairs {
                    entries.set(&self.value(key, depth + 1), &self.value(item, depth + 1));
                }
                entries.to_variant()
            }
            _ => Variant::nil(),
        }
    }

    fn object(&mut self, object: &Described, depth: usize) -> Variant {
        match object {
            Described::Node(id) => NodePath::from(&id.to_string()).to_variant(),
            Described::File(path) => load_resource(path).to_variant(),
            Described::Typed(container) => self.value(&container.contents, depth),
            Described::Outdated(outdated) => self.value(&outdated.saved, depth),
            Described::Instance(key) => self.instance(key, depth),
            Described::InMemory(_) | Described::Unkept => Variant::nil(),
        }
    }

    fn instance(&mut self, key: &Id, depth: usize) -> Variant {
        if let Some(known) = self.objects.get(key) {
            return known.clone();
        }
        self.objects.insert(key.clone(), Variant::nil());
        let mut variables = VarDictionary::new();
        if key.starts_with("res://") {
            variables.set("resource_path", &**key);
        }
        if let Some(state) = self.save.object(key) {
            for (name, value) in &state.variables {
                variables.set(&**name, &self.value(value, depth + 1));
            }
        }
        self.objects.insert(key.clone(), variables.to_variant());
        variables.to_variant()
    }
}

/// A value for a save: plain data, in which resource files may stand.
pub fn pack(variant: &Variant, depth: usize) -> Result<Value, NotPlain> {
    // Only a value that has an object somewhere in it needs to be taken apart.
    match plain::to_value(variant) {
        Err(NotPlain::Object) if depth < MAX_NESTING / 2 => {}
        result => return result,
    }
    if let Ok(array) = variant.try_to::<AnyArray>() {
        let items = array.iter_shared().map(|item| pack(&item, depth + 1));
        return Ok(Value::Array(None, items.collect::<Result<_, _>>()?));
    }
    if let Ok(entries) = variant.try_to::<AnyDictionary>() {
        let mut pairs = Vec::new();
        for (key, item) in entries.iter_shared() {
            pairs.push((pack(&key, depth + 1)?, pack(&item, depth + 1)?));
        }
        return Ok(Value::Dictionary(None, None, pairs.into()));
    }

    let resource = variant.try_to::<Gd<Resource>>().map_err(|_| NotPlain::Object)?;
    let path = resource.get_path().to_string();
    if is_project_scene(holding_file(&path)) {
        Ok(Described::File(path.into()).into())
    } else {
        Err(NotPlain::Object)
    }
}
