//! A node's scripts, as source in the editor and as binary tokens in an export.

use checkpoints_core::script_tokens::ScriptTokens;
use godot::classes::file_access::CompressionMode;
use godot::classes::{FileAccess, Script};
use godot::prelude::*;

use super::script::with_bases;

/// The tokens of the node's script, and of each that it extends.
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

/// The tokens of a script that an export has compiled. `a.gd` is exported as `a.gdc`.
fn exported_tokens(script: &Gd<Script>) -> Option<ScriptTokens> {
    let path = format!("{}c", script.get_path());
    if !FileAccess::file_exists(&path) {
        return None;
    }

    // The file has four letters, a version, a size, and then the tokens.
    let file = FileAccess::get_file_as_bytes(&path);
    let version = file.decode_u32(4).ok()?;
    let size = file.decode_u32(8).ok()?;
    let mut tokens = file.subarray(12..);
    // The size is 0 unless they are compressed.
    if size != 0 {
        tokens = tokens.decompress(size as usize, CompressionMode::ZSTD).ok()?;
    }
    ScriptTokens::from_export(version, tokens.as_slice())
}
