//! The built-in properties that games change in play, for `SCOPE_EVERYTHING`.

use checkpoints_core::Value;
use checkpoints_core::value::{Exact, Type};
use godot::prelude::*;

use crate::engine::direct::{Direct, Getter};

/// How a property is read: by a getter that returns this type, or else by its name.
#[derive(Clone, Copy)]
enum Read {
    Bool(&'static str),
    Int(&'static str),
    Float(&'static str),
    Vector2(&'static str),
    Color(&'static str),
    ByName,
}

/// Properties by their class.
type Table = &'static [(&'static str, &'static [(&'static str, Read)])];

const FLIP_H: (&str, Read) = ("flip_h", Read::Bool("is_flipped_h"));
const FLIP_V: (&str, Read) = ("flip_v", Read::Bool("is_flipped_v"));
const SPEED_SCALE: (&str, Read) = ("speed_scale", Read::Float("get_speed_scale"));
const ENABLED: (&str, Read) = ("enabled", Read::Bool("is_enabled"));
const COLOR: (&str, Read) = ("color", Read::Color("get_color"));
const OF_SHAPE: &[(&str, Read)] = &[
    ("disabled", Read::Bool("is_disabled")),
    ("one_way_collision", Read::Bool("is_one_way_collision_enabled")),
];
const OF_CAST: &[(&str, Read)] =
    &[ENABLED, ("target_position", Read::Vector2("get_target_position"))];

/// The properties that are tracked, in the order in which they are set.
const STATE: Table = &[
    (
        "CanvasItem",
        &[
            ("modulate", Read::Color("get_modulate")),
            ("self_modulate", Read::Color("get_self_modulate")),
            ("z_index", Read::Int("get_z_index")),
        ],
    ),
    (
        "CollisionObject2D",
        &[
            ("collision_layer", Read::Int("get_collision_layer")),
            ("collision_mask", Read::Int("get_collision_mask")),
        ],
    ),
    (
        "Area2D",
        &[
            ("monitoring", Read::Bool("is_monitoring")),
            ("monitorable", Read::Bool("is_monitorable")),
        ],
    ),
    (
        "RigidBody2D",
        &[
            ("freeze", Read::Bool("is_freeze_enabled")),
            ("gravity_scale", Read::Float("get_gravity_scale")),
            ("sleeping", Read::Bool("is_sleeping")),
        ],
    ),
    (
        "StaticBody2D",
        &[("constant_linear_velocity", Read::Vector2("get_constant_linear_velocity"))],
    ),
    ("CharacterBody2D", &[("up_direction", Read::Vector2("get_up_direction"))]),
    ("CollisionShape2D", OF_SHAPE),
    ("CollisionShape2D", &[("shape", Read::ByName)]),
    ("CollisionPolygon2D", OF_SHAPE),
    ("CollisionPolygon2D", &[("polygon", Read::ByName)]),
    ("Node3D", &[("transform", Read::ByName), ("visible", Read::ByName)]),
    ("RayCast2D", OF_CAST),
    ("ShapeCast2D", OF_CAST),
    (
        "Sprite2D",
        &[
            ("texture", Read::ByName),
            // A frame outside the grid is refused, so the grid comes first.
            ("hframes", Read::Int("get_hframes")),
            ("vframes", Read::Int("get_vframes")),
            ("frame", Read::Int("get_frame")),
            FLIP_H,
            FLIP_V,
        ],
    ),
    ("AnimatedSprite2D", &[FLIP_H, FLIP_V, SPEED_SCALE]),
    ("Light2D", &[ENABLED, ("energy", Read::Float("get_energy")), COLOR]),
    ("Polygon2D", &[COLOR]),
    ("CanvasModulate", &[COLOR]),
    ("ColorRect", &[COLOR]),
    ("TileMapLayer", &[ENABLED, ("collision_enabled", Read::Bool("is_collision_enabled"))]),
    ("AnimationPlayer", &[SPEED_SCALE]),
    ("AnimationMixer", &[("active", Read::Bool("is_active"))]),
];

/// The properties by which a HUD shows a value.
const SHOWN_VALUES: Table = &[
    ("Label", &[("text", Read::ByName)]),
    ("RichTextLabel", &[("text", Read::ByName)]),
    ("ProgressBar", &[("max_value", Read::ByName), ("value", Read::ByName)]),
    ("TextureProgressBar", &[("max_value", Read::ByName), ("value", Read::ByName)]),
    ("TextureRect", &[("texture", Read::ByName)]),
    ("Sprite2D", &[("texture", Read::ByName), ("frame", Read::ByName)]),
];

/// The properties that are tracked of a node of this class.
pub fn names(node: &Gd<Node>) -> Vec<&'static str> {
    let mut names = names_in(STATE, node);
    names.extend(shown_values(node));
    names
}

/// The properties by which a node of this class shows a value.
pub fn shown_values(node: &Gd<Node>) -> Vec<&'static str> {
    names_in(SHOWN_VALUES, node)
}

fn names_in(table: Table, node: &Gd<Node>) -> Vec<&'static str> {
    let mut names = Vec::new();
    for &(class, properties) in table {
        if node.is_class(class) {
            names.extend(properties.iter().map(|&(name, _)| name));
        }
    }
    names
}

/// The engine's getter of a property, which is quicker than reading that by its name.
pub enum NativeGetter {
    Bool(Getter<bool>),
    Int(Getter<i64>),
    Float(Getter<f64>),
    Vector2(Getter<Vector2>),
    Color(Getter<Color>),
}

impl NativeGetter {
    /// None if the property is read by its name.
    pub fn of(property: &str, node: &Gd<Node>) -> Option<Self> {
        for &(class, properties) in STATE {
            if let Some(&(_, read)) = properties.iter().find(|(name, _)| *name == property)
                && node.is_class(class)
            {
                return Self::new(class, read);
            }
        }
        None
    }

    fn new(class: &'static str, read: Read) -> Option<Self> {
        match read {
            Read::Bool(getter) => Some(Self::Bool(Getter::new(class, getter))),
            Read::Int(getter) => Some(Self::Int(Getter::new(class, getter))),
            Read::Float(getter) => Some(Self::Float(Getter::new(class, getter))),
            Read::Vector2(getter) => Some(Self::Vector2(Getter::new(class, getter))),
            Read::Color(getter) => Some(Self::Color(Getter::new(class, getter))),
            Read::ByName => None,
        }
    }

    /// The value, or none if the node is freed.
    #[inline]
    pub fn read(&self, node: &Gd<Node>) -> Option<Value> {
        Some(match self {
            Self::Bool(getter) => Value::Bool(Direct(node).read(getter)?),
            Self::Int(getter) => Value::Int(Direct(node).read(getter)?),
            Self::Float(getter) => Value::Float(Exact(Direct(node).read(getter)?)),
            Self::Vector2(getter) => {
                Value::Reals(Type::Vector2, Direct(node).read(getter)?.to_array().map(Exact).into())
            }
            Self::Color(getter) => {
                let Color { r, g, b, a } = Direct(node).read(getter)?;
                Value::Reals(Type::Color, [r, g, b, a].map(Exact).into())
            }
        })
    }
}
