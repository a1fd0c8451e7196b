//! The values of the engine's own resources that a node holds: its shape, its shader's parameters
//! and its physics material.

use checkpoints_core::Value;
use checkpoints_core::value::{Exact, Type};
use godot::classes::{
    CanvasItem, CapsuleShape2D, CircleShape2D, CollisionShape2D, RectangleShape2D, ShaderMaterial,
};
use godot::prelude::*;

use crate::engine::direct::{Class, Direct};
use crate::engine::{Held, cast, field, plain};

/// What a snapshot calls the values of each kind of resource.
pub const NAMES: [&str; 3] = [SHAPE, SHADER, PHYSICS];
pub const SHAPE: &str = "@shape";
pub const SHADER: &str = "@shader";
pub const PHYSICS: &str = "@physics_material";

const OF_PHYSICS_MATERIAL: [&str; 4] = ["friction", "rough", "bounce", "absorbent"];

/// The size of a rectangle, a circle or a capsule.
pub fn shape(node: &Gd<Node>) -> Option<Value> {
    let (_, size) = Direct(node).shape()?;
    Some(Value::Reals(Type::Vector2, size.to_array().map(Exact).into()))
}

/// Whether `node` has a shader. Few have, so only those that come with one are asked for its
/// parameters.
pub fn has_shader(node: &Gd<Node>) -> bool {
    static ITEM: Class = Class::new("CanvasItem");
    Direct(node).is(&ITEM) && shader_material(node).is_some()
}

pub fn set_shape(node: &Gd<Node>, state: &Variant) {
    let Some(node) = cast::<CollisionShape2D>(node) else { return };
    let Some(shape) = node.get_shape() else { return };
    let Ok(size) = state.try_to::<Vector2>() else { return };
    // Only a damaged save has such a size, and the engine would log an error for it.
    if size.x < 0.0 || size.y < 0.0 {
        return;
    }

    if let Ok(mut rectangle) = shape.clone().try_cast::<RectangleShape2D>() {
        rectangle.set_size(size);
    } else if let Ok(mut circle) = shape.clone().try_cast::<CircleShape2D>() {
        circle.set_radius(size.x / 2.0);
    } else if let Ok(mut capsule) = shape.try_cast::<CapsuleShape2D>() {
        // Each of these pushes the other aside if it must, so the second leaves the first as it is.
        capsule.set_radius(size.x / 2.0);
        capsule.set_height(size.y);
    }
}

/// The shader's parameters that are plain data.
pub fn shader(node: &Gd<Node>) -> Option<Value> {
    let material = shader_material(node)?;
    let mut parameters = VarDictionary::new();
    for name in parameter_names(&material) {
        let value = material.get_shader_parameter(&name);
        if value.get_type() != VariantType::OBJECT {
            parameters.set(&*name, &value);
        }
    }
    plain::to_value(&parameters.to_variant()).ok()
}

pub fn set_shader(node: &Gd<Node>, state: &Variant) {
    let Some(mut material) = shader_material(node) else { return };
    let Ok(wanted) = state.try_to::<VarDictionary>() else { return };
    for name in parameter_names(&material) {
        if let Some(value) = wanted.get(&*name) {
            material.set_shader_parameter(&name, &value);
        }
    }
}

fn shader_material(node: &Gd<Node>) -> Option<Gd<ShaderMaterial>> {
    cast::<CanvasItem>(node)?.get_material()?.try_cast().ok()
}

fn parameter_names(material: &Gd<ShaderMaterial>) -> Vec<String> {
    let Some(shader) = material.get_shader() else { return Vec::new() };
    let mut names = Vec::new();
    for uniform in shader.get_shader_uniform_list().iter_shared() {
        if let Ok(info) = uniform.try_to::<VarDictionary>() {
            names.extend(field::<String>(&info, "name"));
        }
    }
    names
}

/// The values of a body's physics material, or null if it has none.
pub fn physics_material(node: &Gd<Node>) -> Option<Value> {
    let Some(material) = physics_material_of(node) else { return Some(Value::Nil) };
    let values: VarArray = OF_PHYSICS_MATERIAL.iter().map(|name| material.get(*name)).collect();
    plain::to_value(&values.to_variant()).ok()
}

pub fn set_physics_material(node: &Gd<Node>, state: &Variant) {
    let Some(mut material) = physics_material_of(node) else { return };
    let Ok(values) = state.try_to::<VarArray>() else { return };
    for (name, value) in OF_PHYSICS_MATERIAL.into_iter().zip(values.iter_shared()) {
        material.set(name, &value);
    }
}

fn physics_material_of(node: &Gd<Node>) -> Option<Gd<Resource>> {
    node.alive()?.get("physics_material_override").try_to().ok()
}

/// Whether the state called `name` is that of a resource which is part of a scene file.
pub fn is_embedded(name: &str, node: &Gd<Node>) -> bool {
    let property = match name {
        SHAPE => "shape",
        SHADER => "material",
        PHYSICS => "physics_material_override",
        _ => return false,
    };
    let resource = node.get(property).try_to::<Gd<Resource>>();
    // The path of an embedded resource is that of its file, then `::` and its id.
    resource.is_ok_and(|resource| resource.get_path().contains("::"))
}
