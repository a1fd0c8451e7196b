//! What the autoloads held as the game was launched, before any menu could change it.
//!
//! A name or a difficulty that a menu has set looks like a first value to the level that follows.
//! Without this it would count as never changed, and an update would put the default in its place.

use std::cell::RefCell;

use checkpoints_core::{Id, Value};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::script::{
    script_of, script_variables, static_variables, with_bases, without_getters,
};
use crate::engine::{field, plain, tree};

/// A larger value is only hashed.
const MAX_COPIED_BYTES: usize = 64 << 10;
/// The most items that are looked at in one variable, and how deep.
const MAX_ITEMS: usize = 100_000;
const MAX_DEPTH: usize = 16;

/// The variables of each node and object as they were first seen.
#[derive(Default)]
pub struct LaunchValues(RefCell<FxHashMap<InstanceId, Vec<(Id, Seen)>>>);

enum Seen {
    Plain(Value),
    /// The engine's hash of a value that is large or holds objects. None if it is too deep to have
    /// one.
    Hashed(Option<u32>),
}

impl LaunchValues {
    /// Notes the autoloads with all that they hold, and the root of the first scene.
    pub fn note_autoloads(&self) {
        let Some(root) = tree::root() else { return };
        let scene = tree::current_scene();
        let mut waiting = Vec::new();
        for top in tree::children(&root) {
            if scene.as_ref() == Some(&top) {
                waiting.push(top.upcast());
            } else {
                waiting.extend(tree::family(&top).into_iter().map(Gd::upcast::<Object>));
            }
        }
        self.note_all(waiting);
    }

    /// Notes the static variables of the classes that are loaded by now. A menu can reach no
    /// others.
    pub fn note_statics(&self) {
        let mut loader = ResourceLoader::singleton();
        let mut waiting = Vec::new();
        for info in ProjectSettings::singleton().get_global_class_list().iter_shared() {
            let path: GString = field(&info, "path").unwrap_or_default();
            if loader.has_cached(&path) {
                waiting.extend(loader.load(&path).map(Gd::upcast::<Object>));
            }
        }
        self.note_all(waiting);
    }

    /// Corrects the `first` values of `object` by what it held at the launch. One that has changed
    /// since, and was not copied, is taken out.
    pub fn correct(&self, object: &Gd<Object>, first: &mut Vec<(Id, Value)>) {
        let all = self.0.borrow();
        let Some(seen) = all.get(&object.instance_id()) else { return };
        first.retain_mut(|(name, value)| {
            let Some((_, at_launch)) = seen.iter().find(|(own, _)| own == name) else {
                return true;
            };
            match at_launch {
                Seen::Plain(at_launch) => {
                    *value = at_launch.clone();
                    true
                }
                // With no copy to go by, it is a first value only if it has not changed.
                Seen::Hashed(Some(hash)) => {
                    Some(*hash) == hash_of(&object.get(&**name), &mut Vec::new())
                }
                Seen::Hashed(None) => false,
            }
        });
    }

    /// Notes these objects, their scripts, and all of the game's objects that their variables lead
    /// to.
    fn note_all(&self, mut waiting: Vec<Gd<Object>>) {
        while let Some(object) = waiting.pop() {
            if self.0.borrow().contains_key(&object.instance_id()) {
                continue;
            }

            let variables = match object.clone().try_cast::<Script>() {
                Ok(script) => static_variables(&script),
                Err(_) => script_variables(&object),
            };
            // Its scripts may have static variables.
            waiting.extend(with_bases(script_of(&object)).map(Gd::upcast));

            let mut seen = Vec::new();
            for name in without_getters(&object, variables) {
                let value = object.get(&name);
                let found = match plain::to_value_within(&value, MAX_COPIED_BYTES) {
                    Ok(plain) => Seen::Plain(plain),
                    Err(_) => Seen::Hashed(hash_of(&value, &mut waiting)),
                };
                seen.push((name.to_string().into(), found));
            }
            self.0.borrow_mut().insert(object.instance_id(), seen);
        }
    }
}

/// The engine's hash of `value`, unless that would take too long or never end. Adds the game's own
/// objects in it to `objects`.
fn hash_of(value: &Variant, objects: &mut Vec<Gd<Object>>) -> Option<u32> {
    // The value is walked first, since the engine's own hash has no limit on the number of items.
    let mut waiting = vec![(value.clone(), 0)];
    let mut items = 0;
    while let Some((item, depth)) = waiting.pop() {
        items += 1;
        if items > MAX_ITEMS || depth > MAX_DEPTH {
            return None;
        }
        match item.get_type() {
            VariantType::ARRAY => {
                waiting.extend(item.to::<AnyArray>().iter_shared().map(|inner| (inner, depth + 1)));
            }
            VariantType::DICTIONARY => {
                for (key, inner) in item.to::<AnyDictionary>().iter_shared() {
                    waiting.extend([(key, depth + 1), (inner, depth + 1)]);
                }
            }
            VariantType::OBJECT => {
                if let Ok(object) = item.try_to::<Gd<RefCounted>>()
                    && script_of(&object).is_some()
                {
                    objects.push(object.upcast());
                }
            }
            _ => {}
        }
    }
    Some(value.hash_u32())
}
