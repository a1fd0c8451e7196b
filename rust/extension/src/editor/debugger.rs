//! What runs that the editor has started report: deaths, times, and what a respawn missed.

use std::collections::BTreeMap;

use checkpoints_core::playtest::Playtest;
use godot::builtin::AnyArray;
use godot::classes::{
    EditorDebuggerPlugin, EditorDebuggerSession, EditorInterface, IEditorDebuggerPlugin,
};
use godot::prelude::*;

use super::scan::edited_scene;
use crate::debug::CHANNEL;

/// The section of the editor's own data on this project, which is none of the game's files.
const SECTION: &str = "checkpoints_playtests";

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorDebuggerPlugin, rename = CheckpointDebugger)]
pub struct Debugger {
    misses: BTreeMap<String, VarArray>,
    /// Whether anything has come since it was last shown.
    pub changed: bool,
    base: Base<EditorDebuggerPlugin>,
}

#[godot_api]
impl Debugger {
    pub fn playtest(&self) -> Playtest {
        load(&scene_file())
    }

    pub fn misses(&self) -> Option<&VarArray> {
        self.misses.get(&scene_file())
    }

    /// Tells the running game of an edit.
    pub fn send_edit(this: &Gd<Self>, edit: &VarArray) {
        let sessions = this.clone().upcast::<EditorDebuggerPlugin>().get_sessions();
        for mut session in sessions
            .iter_shared()
            .filter_map(|session| session.try_to::<Gd<EditorDebuggerSession>>().ok())
        {
            if session.is_active() {
                session.send_message_ex(&format!("{CHANNEL}:edited")).data(edit).done();
            }
        }
    }

    fn record(&mut self, message: &str, data: &VarArray) -> Option<()> {
        let (kind, scene) = (message.split_once(':')?.1, data.get(0)?.to_string());
        if kind == "misses" {
            self.misses
                .insert(scene, data.get(1)?.try_to::<AnyArray>().ok()?.iter_shared().collect());
            return Some(());
        }
        let (mut playtest, from, seconds) =
            (load(&scene), data.get(1)?.to_string(), data.get(2)?.try_to().ok()?);
        match data.get(3)?.try_to::<PackedVector2Array>() {
            Ok(path) if kind == "died" => playtest.died(
                &from,
                seconds,
                path.as_slice().iter().map(|point| point.to_array()).collect(),
            ),
            _ => playtest.cleared(&from, seconds, &data.get(3)?.to_string()),
        }
        store(&scene, &playtest)
    }

    #[func]
    fn clear(&mut self) {
        store(&scene_file(), &Playtest::default());
        self.changed = true;
    }
}

#[godot_api]
impl IEditorDebuggerPlugin for Debugger {
    fn has_capture(&self, capture: GString) -> bool {
        capture == CHANNEL
    }

    fn capture(&mut self, message: GString, data: VarArray, _session: i32) -> bool {
        self.changed = true;
        self.record(&message.to_string(), &data).is_some()
    }
}

fn load(scene: &str) -> Playtest {
    let settings = EditorInterface::singleton().get_editor_settings();
    let text = settings.map(|settings| {
        settings.get_project_metadata_ex(SECTION, scene).default(&"".to_variant()).done()
    });
    Playtest::from_text(&text.unwrap_or_default().to_string())
}

fn store(scene: &str, playtest: &Playtest) -> Option<()> {
    EditorInterface::singleton().get_editor_settings()?.set_project_metadata(
        SECTION,
        scene,
        &playtest.to_text().to_variant(),
    );
    Some(())
}

fn scene_file() -> String {
    edited_scene().map(|root| root.get_scene_file_path().to_string()).unwrap_or_default()
}
