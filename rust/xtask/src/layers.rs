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

/// The code that runs for each tracked node, in a load, a capture or a restore.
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

pub fn check() -> Result<()> {
    let (source, mut faults) = (files::checkout("rust/extension/src"), Vec::new());
    for file in files::list(&source, &[])? {
        let Some(folder) = file.parent().and_then(|parent| parent.iter().next()) else { continue };
        let text = files::read(&source.join(&file))?;
        let imports = forbidden(&folder.to_string_lossy(), &text);
        if text.contains("direct::") && !DIRECT_CALLERS.iter().any(|path| file.starts_with(path)) {
            faults.push(format!(
                "{} uses engine::direct, but has no loop over nodes",
                file.display()
            ));
        }
        faults.extend(imports.iter().map(|other| format!("{} uses {other}", file.display())));
    }
    ensure!(faults.is_empty(), "imports must point to lower layers:\n{}", faults.join("\n"));
    Ok(())
}

/// The modules that `text` names and that `module` may not import.
fn forbidden<'a>(module: &str, text: &'a str) -> Vec<&'a str> {
    let layer = |name| LAYERS.iter().position(|modules| modules.contains(&name));
    let is_allowed = |other| {
        other == module || layer(other).zip(layer(module)).is_some_and(|(other, own)| other < own)
    };
    let first_word = |path: &'a str| path.trim_start().split(|c: char| !c.is_alphanumeric()).next();
    let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').take(1).flat_map(|list| list.split(',')).collect(),
        None => vec![rest],
    });
    paths.filter_map(first_word).filter(|&other| !other.is_empty() && !is_allowed(other)).collect()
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
