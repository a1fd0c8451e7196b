//! The engine's vectors, matrices and packed arrays as flat lists of numbers.

use checkpoints_core::value::Type;
use godot::meta::PackedElement;
use godot::prelude::*;

/// The numbers of `v`, which is a `kind` that [`Type::reals`] counts.
pub fn reals(kind: Type, v: &Variant) -> Vec<f32> {
    match kind {
        Type::Vector2 => flat2(&[v.to()]),
        Type::Vector3 => flat3(&[v.to()]),
        Type::Vector4 => flat4(&[v.to()]),
        Type::Color => rgba(v.to()).into(),
        Type::Rect2 => {
            let Rect2 { position, size } = v.to();
            flat2(&[position, size])
        }
        Type::Transform2D => {
            let Transform2D { a, b, origin } = v.to();
            flat2(&[a, b, origin])
        }
        Type::Plane => {
            let Plane { normal, d } = v.to();
            vec![normal.x, normal.y, normal.z, d]
        }
        Type::Quaternion => {
            let Quaternion { x, y, z, w } = v.to();
            vec![x, y, z, w]
        }
        Type::Aabb => {
            let Aabb { position, size } = v.to();
            flat3(&[position, size])
        }
        Type::Basis => flat3(&v.to::<Basis>().rows),
        Type::Transform3D => {
            let Transform3D { basis: Basis { rows: [a, b, c] }, origin } = v.to();
            flat3(&[a, b, c, origin])
        }
        Type::Projection => flat4(&v.to::<Projection>().cols),
        Type::PackedVector2Array => flat2(&unpacked(v)),
        Type::PackedVector3Array => flat3(&unpacked(v)),
        Type::PackedVector4Array => flat4(&unpacked(v)),
        Type::PackedColorArray => unpacked(v).into_iter().flat_map(rgba).collect(),
        // A `PackedFloat32Array`.
        _ => unpacked(v),
    }
}

/// The reverse of [`reals`]. A wrong count of numbers gives `null`.
pub fn from_reals(kind: Type, numbers: &[f32]) -> Variant {
    // The same numbers, read as vectors of each size. A type takes the reading that suits it.
    let pairs: Vec<_> = numbers.as_chunks().0.iter().copied().map(Vector2::from_array).collect();
    let triples: Vec<_> = numbers.as_chunks().0.iter().copied().map(Vector3::from_array).collect();
    let quads: Vec<_> = numbers.as_chunks().0.iter().copied().map(Vector4::from_array).collect();

    match (kind, &pairs[..], &triples[..], &quads[..]) {
        (Type::Vector2, &[v], ..) => v.to_variant(),
        (Type::Rect2, &[position, size], ..) => Rect2 { position, size }.to_variant(),
        (Type::Transform2D, &[a, b, origin], ..) => Transform2D { a, b, origin }.to_variant(),

        (Type::Vector3, _, &[v], _) => v.to_variant(),
        (Type::Aabb, _, &[position, size], _) => Aabb { position, size }.to_variant(),
        (Type::Basis, _, &[a, b, c], _) => Basis { rows: [a, b, c] }.to_variant(),
        (Type::Transform3D, _, &[a, b, c, origin], _) => {
            Transform3D { basis: Basis { rows: [a, b, c] }, origin }.to_variant()
        }

        (Type::Plane, _, &[normal], &[v]) => Plane { normal, d: v.w }.to_variant(),
        (Type::Vector4, .., &[v]) => v.to_variant(),
        (Type::Color, .., &[v]) => color(v).to_variant(),
        (Type::Quaternion, .., &[v]) => Quaternion::new(v.x, v.y, v.z, v.w).to_variant(),
        (Type::Projection, .., &[a, b, c, d]) => Projection { cols: [a, b, c, d] }.to_variant(),

        (Type::PackedFloat32Array, ..) => packed(numbers.iter().copied()),
        (Type::PackedVector2Array, ..) => packed(pairs),
        (Type::PackedVector3Array, ..) => packed(triples),
        (Type::PackedVector4Array, ..) => packed(quads),
        (Type::PackedColorArray, ..) => packed(quads.into_iter().map(color)),
        _ => Variant::nil(),
    }
}

/// The numbers of `v`, which is a `kind` that [`Type::ints`] counts.
pub fn ints(kind: Type, v: &Variant) -> Vec<i32> {
    match kind {
        Type::Vector2i => v.to::<Vector2i>().to_array().into(),
        Type::Vector3i => v.to::<Vector3i>().to_array().into(),
        Type::Vector4i => v.to::<Vector4i>().to_array().into(),
        Type::Rect2i => {
            let Rect2i { position, size } = v.to();
            vec![position.x, position.y, size.x, size.y]
        }
        // A `PackedInt32Array`.
        _ => unpacked(v),
    }
}

/// The reverse of [`ints`]. A wrong count of numbers gives `null`.
pub fn from_ints(kind: Type, numbers: &[i32]) -> Variant {
    match (kind, numbers) {
        (Type::Vector2i, &[x, y]) => Vector2i::new(x, y).to_variant(),
        (Type::Vector3i, &[x, y, z]) => Vector3i::new(x, y, z).to_variant(),
        (Type::Vector4i, &[x, y, z, w]) => Vector4i::new(x, y, z, w).to_variant(),
        (Type::Rect2i, &[x, y, w, h]) => Rect2i::from_components(x, y, w, h).to_variant(),
        (Type::PackedInt32Array, _) => packed(numbers.iter().copied()),
        _ => Variant::nil(),
    }
}

/// A packed array of `items`.
pub fn packed<T: PackedElement>(items: impl IntoIterator<Item = T>) -> Variant {
    items.into_iter().collect::<PackedArray<T>>().to_variant()
}

/// The items of `v`, which is a packed array of `T`.
pub fn unpacked<T: PackedElement>(v: &Variant) -> Vec<T> {
    v.to::<PackedArray<T>>().to_vec()
}

fn flat2(vectors: &[Vector2]) -> Vec<f32> {
    vectors.iter().flat_map(|vector| vector.to_array()).collect()
}

fn flat3(vectors: &[Vector3]) -> Vec<f32> {
    vectors.iter().flat_map(|vector| vector.to_array()).collect()
}

fn flat4(vectors: &[Vector4]) -> Vec<f32> {
    vectors.iter().flat_map(|vector| vector.to_array()).collect()
}

fn rgba(color: Color) -> [f32; 4] {
    [color.r, color.g, color.b, color.a]
}

fn color(rgba: Vector4) -> Color {
    Color::from_rgba(rgba.x, rgba.y, rgba.z, rgba.w)
}
