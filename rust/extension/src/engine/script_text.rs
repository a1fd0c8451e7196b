//! Looking for a word in a script, which an export has turned into binary tokens.

use godot::classes::file_access::CompressionMode;
use godot::classes::{FileAccess, Script};
use godot::prelude::*;

/// Whether the node's script, or one that it extends, has `identifier` in it. In the editor, where
/// scripts have their source, that may be any text.
pub fn mentions(node: &Gd<Node>, identifier: &str) -> bool {
    let mut scripts = std::iter::successors(node.get_script(), |script| script.get_base_script());
    scripts.any(|script| {
        script.get_source_code().contains(identifier)
            || exported_tokens(&script).is_some_and(|tokens| lists(tokens.as_slice(), identifier))
    })
}

/// `a.gd` is exported as `a.gdc`: a header of 12 bytes, then the tokens. The header ends in their
/// size if they are compressed, and in 0 if not.
fn exported_tokens(script: &Gd<Script>) -> Option<PackedByteArray> {
    let path = format!("{}c", script.get_path());
    let file = FileAccess::file_exists(&path).then(|| FileAccess::get_file_as_bytes(&path))?;
    let tokens = file.subarray(12..);
    match file.decode_u32(8).ok()? {
        0 => Some(tokens),
        size => tokens.decompress(size as usize, CompressionMode::ZSTD).ok(),
    }
}

/// An identifier is stored as UTF-32, with each byte masked.
fn lists(tokens: &[u8], identifier: &str) -> bool {
    let bytes = identifier.chars().flat_map(|letter| u32::from(letter).to_le_bytes());
    let masked: Vec<u8> = bytes.map(|byte| byte ^ 0xb6).collect();
    tokens.windows(masked.len()).any(|window| window == masked)
}
