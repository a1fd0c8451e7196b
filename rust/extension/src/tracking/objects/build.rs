//! Turning a recorded value back into a `Variant`, once its keys are matched to objects.

use checkpoints_core::value::{Handle, Object as Described};
use checkpoints_core::{Id, Value};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

use super::containers::{self, Types};
use super::read::Reader;
use super::store::{NodeIds, Objects};
use crate::engine::files::load_resource;
use crate::engine::plain;

/// The node or the object that has a variable.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    /// The ids by which its own variables refer to nodes.
    pub nodes: &'a dyn NodeIds,
    /// The ids by which objects do.
    pub nodes_of_objects: &'a dyn NodeIds,
    /// It was made in place of the one that was captured, and has made its own objects.
    pub is_new: bool,
}

/// Builds the value of one variable.
pub struct Builder<'a> {
    pub objects: &'a Objects,
    pub holder: Holder<'a>,
    /// Something was left out, because it could not be made again.
    pub is_incomplete: bool,
}

impl Builder<'_> {
    /// What is to stand in place of `current`, or none if there is nothing to put there.
    pub fn build(&mut self, value: &Value, current: &Variant) -> Option<Variant> {
        let Value::Object(object) = value else {
            return Some(self.build_container(value, &Types::default(), current));
        };
        let built = match &**object {
            // What it referred to is gone. Only a container is the worse for that.
            Described::Node(id) => return Some(self.holder.nodes.referred_to(id)?.to_variant()),
            Described::Typed(typed) => {
                let types = Types { keys: typed.keys.clone(), items: typed.items.clone() };
                return Some(self.build_container(&typed.contents, &types, current));
            }
            Described::File(path) => load_resource(path).map(|file| file.to_variant()),
            Described::Instance(key) => self.instance(key),
            Described::InMemory(handle) => self.kept(handle, current),
            // Its writer has resolved it, if there was a first value to follow.
            Described::Outdated(outdated) => return self.build(&outdated.saved, current),
            // The save could not hold it, so whatever the game has made in its place stays.
            Described::Unkept if self.is_in_memory(current) => Some(current.clone()),
            Described::Unkept => None,
        };
        self.is_incomplete |= built.is_none();
        built
    }

    fn instance(&self, key: &Id) -> Option<Variant> {
        match self.objects.keys.get(key) {
            Some(known) => Some(known.object.to_variant()),
            // An update may name a resource of which no save has a record.
            None => load_resource(key).map(|resource| resource.to_variant()),
        }
    }

    /// The value that memory has kept under `handle`, or the `current` one if that is a better
    /// choice.
    fn kept(&self, handle: &Handle, current: &Variant) -> Option<Variant> {
        let kept = self.objects.in_memory.get(handle)?;
        let has_its_own = kept.value.get_type() == current.get_type() && self.is_in_memory(current);

        // A lambda or a material that a holder makes as it starts belongs to that instance.
        if has_its_own && self.holder.is_new && kept.is_from_start {
            return Some(current.clone());
        }
        // The method's node may have been rebuilt, and the kept callable is then of the old one.
        if let Some((id, method)) = &kept.method
            && let Some(node) = self.holder.nodes.referred_to(id)
        {
            return Some(node.callable(method).to_variant());
        }

        if kept.is_alive() {
            Some(kept.value)
        } else if has_its_own {
            Some(current.clone())
        } else {
            None
        }
    }

    /// Whether `variant` is something that only memory can hold.
    fn is_in_memory(&self, variant: &Variant) -> bool {
        match Reader::new(self.objects, self.holder.nodes).read(variant) {
            Ok(Value::Object(object)) => matches!(*object, Described::InMemory(_)),
            Ok(_) => false,
            Err(error) => matches!(error, plain::NotPlain::Object),
        }
    }

    /// Builds an array or a dictionary that may hold objects. Any other `value` is plain data.
    fn build_container(&mut self, value: &Value, types: &Types, current: &Variant) -> Variant {
        let contents = match value {
            Value::Array(None, items) => {
                // A list of listeners, say. The game has made its own since the save was loaded.
                if !items.is_empty() && items.iter().all(is_unkept) && current.booleanize() {
                    return current.clone();
                }
                self.build_array(items, current)
            }
            Value::Dictionary(None, None, pairs) => self.build_dictionary(pairs, current),
            plain => return plain::to_variant(plain),
        };

        // A typed variable refuses an untyped container. The current one is the best model of its
        // types.
        let classes = &self.objects.classes;
        let current_types = Types::of(current, classes);
        // A save of format 2 does not name the types of a container that holds objects.
        let may_lack_types =
            !types.is_typed() && (value.holds_objects() || plain::to_value(current).is_err());
        let is_like_current = current.get_type() == contents.get_type()
            && current_types.is_typed()
            && (current_types == *types || may_lack_types);

        let typed = if is_like_current {
            containers::empty_like(current)
        } else if types.is_typed()
            && let Some(typed) = types.make(contents.get_type(), classes)
        {
            typed
        } else {
            return contents;
        };
        containers::refill(&typed, &contents);
        typed
    }

    fn build_array(&mut self, items: &[Value], current: &Variant) -> Variant {
        let old = current.try_to::<AnyArray>().ok();
        let mut array = VarArray::new();
        for (index, item) in items.iter().enumerate() {
            let before = old.as_ref().and_then(|old| old.get(index)).unwrap_or_default();
            if let Some(item) = self.build_item(item, &before) {
                array.push(&item);
            }
        }
        array.to_variant()
    }

    fn build_dictionary(&mut self, pairs: &[(Value, Value)], current: &Variant) -> Variant {
        let old = current.try_to::<AnyDictionary>().ok();
        let mut dictionary = VarDictionary::new();
        for (key, item) in pairs {
            let Some(key) = self.build_item(key, &Variant::nil()) else { continue };
            let before = old.as_ref().and_then(|old| old.get(&key)).unwrap_or_default();
            if let Some(item) = self.build_item(item, &before) {
                dictionary.set(&key, &item);
            }
        }
        dictionary.to_variant()
    }

    /// An item that cannot be made is left out, so that it does not cost its container the others.
    fn build_item(&mut self, item: &Value, current: &Variant) -> Option<Variant> {
        let built = self.build(item, current);
        self.is_incomplete |= built.is_none();
        built
    }
}

fn is_unkept(value: &Value) -> bool {
    matches!(value, Value::Object(object) if **object == Described::Unkept)
}
