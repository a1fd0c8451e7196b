//! Built-in state that is kept as a list of several values.

use checkpoints_core::Value;
use checkpoints_core::value::Exact;
use godot::prelude::*;

pub fn list<const N: usize>(items: [Value; N]) -> Value {
    Value::Array(None, items.into())
}

pub fn float(number: impl Into<f64>) -> Value {
    Value::Float(Exact(number.into()))
}

/// One item of a state that [`list`] has made. None if it is missing or of another type.
pub fn item<T: FromGodot>(state: &Variant, index: usize) -> Option<T> {
    state.try_to::<VarArray>().ok()?.get(index)?.try_to_relaxed().ok()
}
