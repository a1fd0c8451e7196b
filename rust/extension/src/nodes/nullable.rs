//! Parameters that default to `null`. The bindings allow a default only for a type that they know
//! to be immutable, which `Variant` and `Option<Gd>` are not.

use godot::meta::conv::ByValue;
use godot::meta::error::ConvertError;
use godot::meta::shape::GodotShape;
use godot::meta::{GodotImmutable, GodotType};
use godot::prelude::*;

/// A `T` whose default is `null`.
#[derive(Clone, Debug)]
pub struct OrNull<T>(pub T);

impl<T: GodotType> GodotConvert for OrNull<T> {
    type Via = T;

    fn godot_shape() -> GodotShape {
        T::godot_shape()
    }
}

impl<T: GodotType + Clone> ToGodot for OrNull<T> {
    type Pass = ByValue;

    fn to_godot(&self) -> T {
        self.0.clone()
    }
}

impl<T: GodotType> FromGodot for OrNull<T> {
    fn try_from_godot(via: T) -> Result<Self, ConvertError> {
        Ok(Self(via))
    }
}

// SAFETY: the only default that is ever declared with it is `null`, which nobody can change.
unsafe impl<T: GodotType> GodotImmutable for OrNull<T> {}
