//! Describing values that hold objects, and the objects themselves.

use checkpoints_core::value::{MAX_NESTING, Object as Described, TypedContainer};
use checkpoints_core::world::{ObjectState, ObjectTable};
use checkpoints_core::{Id, Value};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

use super::containers::Types;
use super::in_memory::Kept;
use super::resources;
use super::store::{NodeIds, Objects};
use crate::engine::plain::{self, NotPlain};
use crate::engine::{object_id, tree};

/// The most objects and containers that one variable may hold.
const MAX_PARTS: usize = 100_000;
/// A typed container takes two levels of a save.
const MAX_DEPTH: usize = MAX_NESTING / 2;

/// Turns what variables hold into the values of a snapshot.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    objects: &'a Objects,
    nodes: &'a dyn NodeIds,
    is_at_start: bool,
}

impl<'a> Reader<'a> {
    /// A reader that gives nodes the ids of `nodes`.
    pub fn new(objects: &'a Objects, nodes: &'a dyn NodeIds) -> Self {
        Self { objects, nodes, is_at_start: false }
    }

    /// This reader, for the values that a node starts with.
    #[must_use]
    pub fn at_start(self) -> Self {
        Self { is_at_start: true, ..self }
    }

    /// Describes what a variable holds. Of the game's own objects, it gives only the keys.
    #[inline]
    pub fn read(&self, variant: &Variant) -> Result<Value, NotPlain> {
        match plain::to_value(variant) {
            Err(NotPlain::Object) => self.read_objects(variant),
            result => result,
        }
    }

    /// The records of the objects with these keys, and of all that they lead to.
    ///
    /// `on_error` gets the class and the name of a variable that cannot be read.
    pub fn read_table(
        &self,
        mut waiting: Vec<Id>,
        on_error: &dyn Fn(&str, &str, NotPlain),
    ) -> ObjectTable {
        let mut table = ObjectTable::default();
        while let Some(key) = waiting.pop() {
            if table.contains(&key) {
                continue;
            }
            let Some(known) = self.objects.keys.get(&key) else { continue };
            // What went with a level keeps the record that it has.
            if known.is_left_behind {
                continue;
            }
            let Some(state) = self.read_object(&known.object, on_error) else { continue };
            state.collect_keys(&mut waiting);
            table.insert(key, state);
        }
        table
    }

    /// The record of one object, unless it has no script.
    pub(super) fn read_object(
        &self,
        object: &Gd<RefCounted>,
        on_error: &dyn Fn(&str, &str, NotPlain),
    ) -> Option<ObjectState> {
        let class = self.objects.classes.of(object)?;
        let mut state = ObjectState { class: class.name.clone(), ..ObjectState::default() };
        for variable in &class.variables {
            match self.read(&object.get(&variable.property)) {
                Ok(value) => state.variables.push((variable.name.clone(), value)),
                // A tween or a timer, which is left alone.
                Err(NotPlain::Object) => {}
                Err(error) => on_error(&class.name, &variable.name, error),
            }
        }
        Some(state)
    }

    /// What a variable that holds this resource is read as, if it was met before.
    pub fn known_resource(&self, resource: InstanceId) -> Option<Value> {
        self.objects.files.get(resource).map(Value::from)
    }

    /// Describes a variable's value that is an object, or holds one.
    fn read_objects(&self, variant: &Variant) -> Result<Value, NotPlain> {
        if let Some(known) = object_id(variant).and_then(|id| self.known_resource(id)) {
            return Ok(known);
        }
        if is_running_work(variant) {
            return Err(NotPlain::Object);
        }
        self.describe(variant, 0, &mut 0)
    }

    fn read_item(
        &self,
        item: &Variant,
        depth: usize,
        parts: &mut usize,
    ) -> Result<Value, NotPlain> {
        match plain::to_value(item) {
            Err(NotPlain::Object) => self.describe(item, depth + 1, parts),
            result => result,
        }
    }

    /// Describes an object, or a container that holds one. `parts` counts those over the whole
    /// variable.
    fn describe(
        &self,
        variant: &Variant,
        depth: usize,
        parts: &mut usize,
    ) -> Result<Value, NotPlain> {
        *parts += 1;
        if depth >= MAX_DEPTH {
            return Err(NotPlain::TooDeep);
        }
        if *parts > MAX_PARTS {
            return Err(NotPlain::TooLarge);
        }

        let contents = if let Ok(array) = variant.try_to::<AnyArray>() {
            let mut items = Vec::with_capacity(array.len());
            for item in array.iter_shared() {
                items.push(self.read_item(&item, depth, parts)?);
            }
            Value::Array(None, items.into())
        } else if let Ok(entries) = variant.try_to::<AnyDictionary>() {
            let mut pairs = Vec::with_capacity(entries.len());
            for (key, item) in
                entries.keys_array().iter_shared().zip(entries.values_array().iter_shared())
            {
                let key = self.read_item(&key, depth, parts)?;
                let item = self.read_item(&item, depth, parts)?;
                pairs.push((key, item));
            }
            Value::Dictionary(None, None, pairs.into())
        } else if variant.get_type() == VariantType::OBJECT && !variant.booleanize() {
            // The object was freed.
            return Ok(Value::Nil);
        } else {
            return Ok(self.describe_object(variant).into());
        };

        let types = Types::of(variant, &self.objects.classes);
        if !types.is_typed() {
            return Ok(contents);
        }
        Ok(Described::Typed(TypedContainer { keys: types.keys, items: types.items, contents })
            .into())
    }

    fn describe_object(&self, variant: &Variant) -> Described {
        if let Ok(node) = variant.try_to::<Gd<Node>>() {
            // A node outside the tree, as in a pool, has no id to be found by.
            let has_id = node.is_inside_tree() || tree::leaves_with_parent(&node);
            return if has_id {
                Described::Node(self.nodes.id_of(&node))
            } else {
                self.in_memory(variant)
            };
        }
        let Ok(object) = variant.try_to::<Gd<RefCounted>>() else { return self.in_memory(variant) };

        // A script has a class if its static variables are tracked, and is still no instance.
        if self.objects.classes.of(&object).is_some() && !object.is_class("Script") {
            return Described::Instance(self.objects.keys.key_of(&object));
        }
        if !object.is_class("Resource") {
            return self.in_memory(variant);
        }

        // A save must not name a script as a file to load.
        let described = match resources::path_of(&object) {
            Some(path) if !object.is_class("Script") => Described::File(path),
            _ => self.in_memory(variant),
        };
        self.objects.files.insert(object.instance_id(), described.clone());
        described
    }

    fn in_memory(&self, variant: &Variant) -> Described {
        Described::InMemory(self.objects.in_memory.handle_of(variant, || self.keep(variant)))
    }

    /// What memory is to keep of a value that no save can hold.
    fn keep(&self, value: &Variant) -> Kept {
        let mut method = None;
        if let Ok(callable) = value.try_to::<Callable>()
            && !callable.is_custom()
            && let Some(name) = callable.method_name()
            && let Some(Ok(node)) = callable.object().map(Gd::try_cast::<Node>)
        {
            method = Some((self.nodes.id_of(&node), name));
        }
        Kept { value: value.clone(), is_from_start: self.is_at_start, method }
    }
}

/// A variable that holds a tween or a timer is left alone, so that the game can still stop that.
fn is_running_work(variant: &Variant) -> bool {
    match variant.try_to::<Gd<RefCounted>>() {
        Ok(object) => object.is_class("Tween") || object.is_class("SceneTreeTimer"),
        Err(_) => false,
    }
}
