//! The check that the extension's modules import only from the layers below their own.

use anyhow::{Result, ensure};

use crate::files;

/// Lowest first. Modules of one layer do not import each other.
const LAYERS: [&[&str]; 8] = [
    &["engine"],
    &["player", "rebuild", "visuals", "waits"],
    &["saves", "tracking"],
    &["level"],
    &["session"],
    &["debug"],
    &["nodes"],
    &["editor"],
];

/// The only files and folders that may use `engine::direct`: the code that runs for each tracked
/// node, in a load, a capture or a restore.
const DIRECT_CALLERS: [&str; 12] = [
    "debug/compared.rs",
    "debug/record.rs",
    "engine",
    "rebuild/authored.rs",
    "rebuild/connections.rs",
    "rebuild/setup.rs",
    "tracking/adopt.rs",
    "tracking/connections.rs",
    "tracking/coverage",
    "tracking/jobs/mirror.rs",
    "tracking/registry",
    "tracking/state",
];

/// Fails with a list of the imports that break the rules, if there are any.
pub fn check() -> Result<()> {
    let source = files::checkout("rust/extension/src");
    let mut faults = Vec::new();
    for file in files::list(&source, &[])? {
        // A file at the top, such as `lib.rs`, belongs to no layer.
        let Some(module) = file.parent().and_then(|parent| parent.iter().next()) else { continue };
        let text = files::read(&source.join(&file))?;

        if text.contains("direct::") && !DIRECT_CALLERS.iter().any(|path| file.starts_with(path)) {
            faults.push(format!(
                "{} uses engine::direct, but has no loop over nodes",
                file.display()
            ));
        }
        for other in forbidden(&module.to_string_lossy(), &text) {
            faults.push(format!("{} uses {other}", file.display()));
        }
    }
    ensure!(faults.is_empty(), "imports must point to lower layers:\n{}", faults.join("\n"));
    Ok(())
}

/// The modules that `text` names and that `module` may not import.
fn forbidden<'a>(module: &str, text: &'a str) -> Vec<&'a str> {
    let mut modules = named_modules(text);
    modules.retain(|other| !may_import(module, other));
    modules
}

fn may_import(module: &str, other: &str) -> bool {
    if module == other {
        return true;
    }
    match (layer_of(module), layer_of(other)) {
        (Some(own_layer), Some(other_layer)) => other_layer < own_layer,
        // So a new module cannot slip past the check by not being in `LAYERS`.
        _ => false,
    }
}

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

/// The top modules that `text` names, as `a` in `crate::a::b`, or `a` and `c` in
/// `crate::{a::b, c}`.
fn named_modules(text: &str) -> Vec<&str> {
    let mut modules = Vec::new();
    // The first piece is what comes before any path.
    for rest in text.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(group) => {
                let list = group.split('}').next().unwrap_or(group);
                modules.extend(list.split(',').map(first_word));
            }
            None => modules.push(first_word(rest)),
        }
    }
    // A comma at the end of a list has nothing after it.
    modules.retain(|name| !name.is_empty());
    modules
}

fn first_word(path: &str) -> &str {
    let mut words = path.trim_start().split(|letter: char| !letter.is_alphanumeric());
    words.next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::forbidden;

    #[test]
    fn only_imports_from_lower_layers_pass() {
        let text = "use crate::engine::tree; use crate::{session, level::Level}; crate::nodes::f()";
        assert_eq!(forbidden("level", text), ["session", "nodes"]);
        assert_eq!(forbidden("player", "use crate::rebuild::Recipe;"), ["rebuild"]);
        assert!(forbidden("editor", text).is_empty());
    }
}
