//! A node's scripts, as source in the editor and as binary tokens in an export.

use checkpoints_core::script_tokens::ScriptTokens;
use godot::classes::file_access::CompressionMode;
use godot::classes::{FileAccess, Script};
use godot::prelude::*;

use super::script::with_bases;

/// The node's script, and those that it extends.
pub fn tokens_of(node: &Gd<Node>) -> Vec<ScriptTokens> {
    let mut all = Vec::new();
    for script in with_bases(node.get_script()) {
        all.push(match exported_tokens(&script) {
            Some(tokens) => tokens,
            None => ScriptTokens::from_source(&script.get_source_code().to_string()),
        });
    }
    all
}

/// `a.gd` is exported as `a.gdc`: four letters, a version, a size, and then the tokens. The size is 0
/// unless they are compressed.
fn exported_tokens(script: &Gd<Script>) -> Option<ScriptTokens> {
    let path = format!("{}c", script.get_path());
    let file = FileAccess::file_exists(&path).then(|| FileAccess::get_file_as_bytes(&path))?;
    let contents = match file.decode_u32(8).ok()? {
        0 => file.subarray(12..),
        size => file.subarray(12..).decompress(size as usize, CompressionMode::ZSTD).ok()?,
    };
    ScriptTokens::from_export(file.decode_u32(4).ok()?, contents.as_slice())
}
