//! Between the screen, a save's thumbnail and a texture.

use checkpoints_core::save::{Pixels, Thumbnail};
use godot::classes::image::{Format, Interpolation};
use godot::classes::{DisplayServer, Image, ImageTexture, Texture2D};
use godot::prelude::*;

use crate::engine::settings::THUMBNAILS;
use crate::engine::tree;

/// The last frame that was drawn, if the project wants thumbnails and there is a screen.
pub fn take() -> Option<Thumbnail> {
    if !THUMBNAILS.get() || DisplayServer::singleton().get_name() == "headless" {
        return None;
    }

    let viewport = tree::root()?.get_viewport()?;
    let mut image = viewport.get_texture()?.get_image().filter(|image| !image.is_empty())?;
    let size = image.get_size().to_vector2();
    let scale = (Thumbnail::SIZE as f32 / size.x.max(size.y)).min(1.0);
    let size = (size * scale).round().to_vector2i().coord_max(Vector2i::ONE);

    // A quick step to twice the size, and a smooth one from there, cost little and drop no thin line.
    image.resize_ex(size.x * 2, size.y * 2).interpolation(Interpolation::NEAREST).done();
    image.resize_ex(size.x, size.y).interpolation(Interpolation::BILINEAR).done();
    image.convert(Format::RGB8);
    if viewport.is_using_hdr_2d() {
        encode_as_srgb(&mut image);
    }

    let width = size.x.cast_unsigned();
    let height = size.y.cast_unsigned();
    Some(Thumbnail::new(Pixels { width, height, rgb: image.get_data().to_vec() }))
}

/// A thumbnail as a texture.
pub fn to_texture(thumbnail: &Thumbnail) -> Option<Gd<Texture2D>> {
    let Pixels { width, height, rgb } = thumbnail.pixels()?;
    let image = Image::create_from_data(
        width.cast_signed(),
        height.cast_signed(),
        false,
        Format::RGB8,
        &rgb.into(),
    )?;
    Some(ImageTexture::create_from_image(&image)?.upcast())
}

/// With HDR 2D the screen's colours are linear, and would look too dark. Godot 4.3 has no method for this.
fn encode_as_srgb(image: &mut Gd<Image>) {
    for y in 0..image.get_height() {
        for x in 0..image.get_width() {
            let colour = image.get_pixel(x, y).linear_to_srgb();
            image.set_pixel(x, y, colour);
        }
    }
}
