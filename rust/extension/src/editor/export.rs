//! One clear message for an export that the addon has no library for.

use godot::classes::{ConfigFile, EditorExportPlugin, FileAccess, IEditorExportPlugin};
use godot::global::push_error;
use godot::prelude::*;

use super::addon;

/// Each system's feature tag, and its name in a message.
const SYSTEMS: [(&str, &str); 6] = [
    ("windows", "Windows"),
    ("linux", "Linux"),
    ("macos", "macOS"),
    ("android", "Android"),
    ("ios", "iOS"),
    ("web", "the web"),
];
const ARCHITECTURES: [&str; 5] = ["x86_64", "x86_32", "arm64", "arm32", "rv64"];

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorExportPlugin, rename = CheckpointExportCheck)]
pub struct ExportCheck {
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for ExportCheck {
    /// Plugins run in the order of their names. This one comes before the engine's own, `GDExtension`,
    /// which would fail with less helpful words.
    fn get_name(&self) -> GString {
        "Checkpoints".into()
    }

    fn export_file(&mut self, path: GString, _type: GString, features: PackedStringArray) {
        if addon::is_manifest(&path)
            && let Some(problem) = self.problem(&path, &features)
        {
            push_error(&[format!("Checkpoints: {problem}").to_variant()]);
            self.base_mut().skip();
        }
    }

    // The bindings ask for the three methods below. The engine calls them only for a plugin that customizes.

    fn customize_resource(
        &mut self,
        _resource: Gd<Resource>,
        _path: GString,
    ) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _scene: Gd<Node>, _path: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

impl ExportCheck {
    /// Why the export with these feature tags will not run, and what to change.
    fn problem(&self, manifest: &GString, features: &PackedStringArray) -> Option<String> {
        if features.contains("web") {
            if !self.base().get_option("variant/extensions_support").booleanize() {
                return Some("a web export needs extensions. In the preset, under Variant, turn on Extensions Support.".into());
            }
            if !features.contains("nothreads") {
                return Some("the web library has no threads. In the preset, under Variant, turn off Thread Support.".into());
            }
        }
        if has_library(manifest, features) {
            return None;
        }
        Some(format!(
            "the addon has no library for {}, so the exported game will not run. Install the zip for all \
            platforms, or choose another architecture in the preset.",
            target_name(features)
        ))
    }
}

/// Whether the manifest lists a library for these feature tags, and that file is there.
fn has_library(manifest: &GString, features: &PackedStringArray) -> bool {
    let mut config = ConfigFile::new_gd();
    config.load(manifest);
    for key in config.get_section_keys("libraries").as_slice() {
        // A key such as `linux.x86_64` is the tags that an export must have.
        let is_for_export = key.to_string().split('.').all(|tag| features.contains(tag));
        let library = config.get_value("libraries", key).stringify();
        if is_for_export && FileAccess::file_exists(&manifest.get_base_dir().path_join(&library)) {
            return true;
        }
    }
    false
}

/// What is exported for, such as "Windows arm64".
fn target_name(features: &PackedStringArray) -> String {
    let mut words = match SYSTEMS.into_iter().find(|(tag, _)| features.contains(*tag)) {
        Some((_, system)) => vec![system],
        None => vec!["this platform"],
    };
    words.extend(ARCHITECTURES.into_iter().filter(|tag| features.contains(*tag)));
    words.join(" ")
}
