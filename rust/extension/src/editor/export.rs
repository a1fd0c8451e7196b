//! One clear message for an export that the addon has no library for.

use godot::classes::{ConfigFile, EditorExportPlugin, FileAccess, IEditorExportPlugin};
use godot::global::push_error;
use godot::prelude::*;

const MANIFEST: &str = "checkpoints.gdextension";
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
        if path.ends_with(MANIFEST)
            && let Some(problem) = self.problem(&path, &|tag| features.contains(tag))
        {
            push_error(&[format!("Checkpoints: {problem}").to_variant()]);
            self.base_mut().skip();
        }
    }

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
    fn problem(&self, manifest: &GString, has: &dyn Fn(&str) -> bool) -> Option<String> {
        if has("web") && !self.base().get_option("variant/extensions_support").booleanize() {
            return Some("a web export needs extensions. In the preset, under Variant, turn on Extensions Support.".into());
        }
        if has("web") && !has("nothreads") {
            return Some("the web library has no threads. In the preset, under Variant, turn off Thread Support.".into());
        }
        let mut config = ConfigFile::new_gd();
        config.load(manifest);
        let is_there = |key: &GString| {
            let file =
                manifest.get_base_dir().path_join(&config.get_value("libraries", key).stringify());
            key.to_string().split('.').all(has) && FileAccess::file_exists(&file)
        };
        if config.get_section_keys("libraries").as_slice().iter().any(is_there) {
            return None;
        }
        let system =
            SYSTEMS.iter().find(|(tag, _)| has(tag)).map_or("this platform", |(_, name)| name);
        let target: Vec<_> =
            [system].into_iter().chain(ARCHITECTURES.into_iter().filter(|tag| has(tag))).collect();
        Some(format!(
            "the addon has no library for {}, so the exported game will not run. Install the zip for all \
            platforms, or choose another architecture in the preset.",
            target.join(" ")
        ))
    }
}
