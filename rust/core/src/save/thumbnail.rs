//! A small picture of the game, which a save holds as a PNG.

use std::io::Cursor;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A picture. It is encoded when its save is, and so off the game's thread.
#[derive(Debug, Default, PartialEq)]
pub struct Thumbnail {
    /// None for one that was read from a save.
    pixels: Option<Pixels>,
    /// What the save holds. It is encoded once, however often the save is written.
    png_in_base64: OnceLock<String>,
}

/// Rows of red, green and blue bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Pixels {
    /// The width, in pixels.
    pub width: u32,
    /// The height, in pixels.
    pub height: u32,
    /// Three bytes for each pixel, row by row.
    pub rgb: Vec<u8>,
}

impl Thumbnail {
    /// The length of its longer side, in pixels.
    pub const SIZE: u32 = 256;

    /// A thumbnail that is not encoded yet.
    pub fn new(pixels: Pixels) -> Self {
        Self { pixels: Some(pixels), png_in_base64: OnceLock::new() }
    }

    /// Its pixels. None if the save holds something other than a picture such as the game writes.
    pub fn pixels(&self) -> Option<Pixels> {
        if self.pixels.is_some() {
            return self.pixels.clone();
        }

        let file = STANDARD.decode(self.png_in_base64.get()?).ok()?;
        let mut reader = png::Decoder::new(Cursor::new(file)).read_info().ok()?;

        // A save may have been edited. The size is checked before any memory is set aside for it.
        let (width, height) = reader.info().size();
        let is_rgb = reader.output_color_type() == (png::ColorType::Rgb, png::BitDepth::Eight);
        if !is_rgb || width.max(height) > Self::SIZE {
            return None;
        }

        let mut rgb = vec![0; reader.output_buffer_size()?];
        reader.next_frame(&mut rgb).ok()?;
        Some(Pixels { width, height, rgb })
    }

    /// The pixels as a PNG file in Base64.
    fn encode(&self) -> Option<String> {
        let Pixels { width, height, rgb } = self.pixels.as_ref()?;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, *width, *height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().ok()?;
        writer.write_image_data(rgb).ok()?;
        writer.finish().ok()?;
        Some(STANDARD.encode(file))
    }
}

impl Serialize for Thumbnail {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        // A picture that cannot be encoded is written as "", and does not fail the save.
        let text = self.png_in_base64.get_or_init(|| self.encode().unwrap_or_default());
        to.serialize_str(text)
    }
}

impl<'de> Deserialize<'de> for Thumbnail {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self { pixels: None, png_in_base64: String::deserialize(from)?.into() })
    }
}
