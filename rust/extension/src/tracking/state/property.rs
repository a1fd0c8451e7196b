//! A tracker's property paths: `hp`, `position:x`, `Label:text`, `Body/Sprite:modulate:a`.

use checkpoints_core::Value;
use godot::prelude::*;

use super::builtin::Builtin;
use super::native::NativeGetter;
use super::sound;
use crate::engine::direct::Direct;
use crate::engine::plain::NotPlain;
use crate::engine::script::script_variables;
use crate::engine::{Held, field, plain};
use crate::tracking::objects::Reader;

/// The way from a tracked node to one value.
pub enum Access {
    /// A property of the node itself.
    Own(StringName),
    /// One of the engine's properties of the node itself, with a quicker way to read it.
    Native(StringName, NativeGetter),
    /// State that no property holds as it should be set back.
    Builtin(&'static Builtin),
    /// A `CollisionShape2D`'s `shape`, which has a quicker way too.
    Shape(StringName),
    /// The stream that a sound player loops.
    Loop,
    /// The signals that are connected to the node's methods. Only the registry can read and set
    /// these.
    Connections,
    /// A part of a property, or a property of another node.
    Far {
        /// From the tracked node.
        node: NodePath,
        /// From that node.
        property: NodePath,
    },
}

impl Access {
    /// Reads `path`. What stands before the first colon is a node, unless `sample` has no such
    /// child and does have such a property.
    pub fn parse(path: &str, sample: &Gd<Node>) -> Self {
        if let Some(builtin) = Builtin::named(path, sample) {
            return Self::Builtin(builtin);
        }
        if path == sound::LOOP && sound::is_sound_player(sample) {
            return Self::Loop;
        }

        let parts: Vec<_> = path.split(':').map(str::trim).collect();
        match parts[..] {
            [name] | ["" | ".", name] => Self::Own(name.into()),
            [head, ..] if !has_child(sample, head) && has_property(sample, &head.into()) => {
                Self::far(".", &parts.join(":"))
            }
            [head, ref rest @ ..] => Self::far(head, &rest.join(":")),
            [] => Self::Own(path.into()),
        }
    }

    fn far(node: &str, property: &str) -> Self {
        let node = if node.is_empty() { "." } else { node };
        Self::Far { node: node.into(), property: property.into() }
    }

    /// The way to what is tracked of `sample` without being listed.
    pub fn unlisted(name: &str, sample: &Gd<Node>) -> Self {
        if name == "shape" && sample.is_class("CollisionShape2D") {
            return Self::Shape(name.into());
        }
        match NativeGetter::of(name, sample) {
            Some(getter) => Self::Native(name.into(), getter),
            None => Self::parse(name, sample),
        }
    }

    /// The value, or none if the node is gone or the path leads nowhere.
    #[inline]
    pub fn get(&self, tracked: &Gd<Node>) -> Option<Variant> {
        match self {
            Self::Own(name) | Self::Native(name, _) | Self::Shape(name) => {
                Direct(tracked).get(name)
            }
            Self::Loop => Some(sound::playing_loop(tracked).to_variant()),
            Self::Connections => None,
            Self::Builtin(builtin) => (builtin.get)(tracked).as_ref().map(plain::to_variant),
            Self::Far { node, property } => {
                get_indexed(&tracked.alive()?.get_node_or_null(node)?, property)
            }
        }
    }

    /// Describes the value. None if the node is gone or the path leads nowhere.
    #[inline]
    pub fn read(&self, tracked: &Gd<Node>, reader: Reader) -> Option<Result<Value, NotPlain>> {
        match self {
            Self::Native(_, getter) => getter.read(tracked).map(Ok),
            Self::Builtin(builtin) => (builtin.get)(tracked).map(Ok),
            Self::Shape(_) => {
                // Most shapes are shared, so one that was met before is told by its id alone.
                if let Some((shape, _)) = Direct(tracked).shape()
                    && let Some(known) = reader.known_resource(shape)
                {
                    return Some(Ok(known));
                }
                Some(reader.read(&self.get(tracked)?))
            }
            _ => Some(reader.read(&self.get(tracked)?)),
        }
    }

    /// Sets the value.
    pub fn set(&self, tracked: &Gd<Node>, value: &Variant) {
        let Some(mut tracked) = tracked.alive() else { return };
        match self {
            Self::Own(name) | Self::Native(name, _) | Self::Shape(name) => tracked.set(name, value),
            Self::Loop => sound::set_loop(&tracked, value),
            Self::Connections => {}
            Self::Builtin(builtin) => (builtin.set)(&tracked, value),
            Self::Far { node, property } => {
                if let Some(mut holder) = tracked.get_node_or_null(node) {
                    holder.set_indexed(property, value);
                }
            }
        }
    }

    /// Whether the path leads to a value on `tracked`.
    pub fn exists_on(&self, tracked: &Gd<Node>) -> bool {
        match self {
            Self::Own(name) | Self::Native(name, _) | Self::Shape(name) => {
                has_property(tracked, name)
            }
            _ => self.get(tracked).is_some(),
        }
    }
}

/// The value at the path `property` of `holder`. None if the path leads nowhere.
fn get_indexed(holder: &Gd<Node>, property: &NodePath) -> Option<Variant> {
    let value = holder.get_indexed(property);
    if !value.is_nil() {
        return Some(value);
    }

    // The engine gives null for a wrong path too. Only of a whole property can it be asked which it
    // is.
    let is_whole = property.get_name_count() == 1 && property.get_subname_count() == 0;
    if is_whole && has_property(holder, &StringName::from(&GString::from(property))) {
        return Some(value);
    }
    None
}

fn has_child(node: &Gd<Node>, path: &str) -> bool {
    !path.is_empty() && node.alive().is_some_and(|node| node.has_node(path))
}

/// Whether the node has a property `name`, even if that is null.
fn has_property(node: &Gd<Node>, name: &StringName) -> bool {
    let Some(node) = node.alive() else { return false };
    // `get()` gives null for an unknown name, and a callable for that of a method.
    if !matches!(node.get(name).get_type(), VariantType::NIL | VariantType::CALLABLE) {
        return true;
    }
    // The script is asked as well, since in the editor a node shows only its exported variables.
    if script_variables(&node).contains(name) {
        return true;
    }
    let properties = node.get_property_list();
    properties.iter_shared().any(|info| field::<StringName>(&info, "name").as_ref() == Some(name))
}
