//! What runs that the editor has started report: deaths, times, and what a respawn missed.

use std::collections::BTreeMap;

use checkpoints_core::Point;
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

/// Hears the running game, and keeps its reports by scene file.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorDebuggerPlugin, rename = CheckpointDebugger)]
pub struct Debugger {
    /// The misses of each scene's last respawn.
    misses: BTreeMap<String, VarArray>,
    /// Whether anything has come since it was last shown.
    pub changed: bool,
    base: Base<EditorDebuggerPlugin>,
}

#[godot_api]
impl Debugger {
    /// The deaths and times of the edited scene.
    pub fn playtest(&self) -> Playtest {
        load(&scene_file())
    }

    /// The misses of the edited scene. None until a run of it has had a respawn.
    pub fn misses(&self) -> Option<&VarArray> {
        self.misses.get(&scene_file())
    }

    /// Tells the running game of an edit.
    pub fn send_edit(this: &Gd<Self>, edit: &VarArray) {
        let sessions = this.clone().upcast::<EditorDebuggerPlugin>().get_sessions();
        for session in sessions.iter_shared() {
            if let Ok(mut session) = session.try_to::<Gd<EditorDebuggerSession>>()
                && session.is_active()
            {
                session.send_message_ex(&format!("{CHANNEL}:edited")).data(edit).done();
            }
        }
    }

    fn record(&mut self, scene: String, report: Report) {
        match report {
            Report::Misses(misses) => {
                self.misses.insert(scene, misses);
            }
            Report::Attempt { from, seconds, end } => {
                let mut playtest = load(&scene);
                match end {
                    End::Died { path } => playtest.died(&from, seconds, path),
                    End::Cleared { to } => playtest.cleared(&from, seconds, &to),
                }
                store(&scene, &playtest);
            }
        }
    }

    /// Forgets the edited scene's deaths and times.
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
        // Each message begins with the file of the scene that it is about.
        let Some(scene) = data.get(0) else { return false };
        let Some(report) = Report::parse(&message.to_string(), &data) else { return false };
        self.record(scene.to_string(), report);
        true
    }
}

/// One message of the running game.
enum Report {
    Misses(VarArray),
    /// An attempt that began at the checkpoint `from` has ended.
    Attempt {
        from: String,
        seconds: f64,
        end: End,
    },
}

enum End {
    Died { path: Vec<Point> },
    Cleared { to: String },
}

impl Report {
    fn parse(message: &str, data: &VarArray) -> Option<Self> {
        let (_channel, kind) = message.split_once(':')?;
        if kind == "misses" {
            // The game's array is typed, so it does not convert to a `VarArray` as it is.
            let misses = data.get(1)?.try_to::<AnyArray>().ok()?;
            return Some(Self::Misses(misses.iter_shared().collect()));
        }

        let from = data.get(1)?.to_string();
        let seconds = data.get(2)?.try_to().ok()?;
        let end = data.get(3)?;
        let end = match end.try_to::<PackedVector2Array>() {
            Ok(path) if kind == "died" => {
                End::Died { path: path.as_slice().iter().map(|point| point.to_array()).collect() }
            }
            _ => End::Cleared { to: end.to_string() },
        };
        Some(Self::Attempt { from, seconds, end })
    }
}

fn load(scene: &str) -> Playtest {
    let Some(settings) = EditorInterface::singleton().get_editor_settings() else {
        return Playtest::default();
    };
    let text = settings.get_project_metadata_ex(SECTION, scene).default(&"".to_variant()).done();
    Playtest::from_text(&text.to_string())
}

fn store(scene: &str, playtest: &Playtest) {
    if let Some(mut settings) = EditorInterface::singleton().get_editor_settings() {
        settings.set_project_metadata(SECTION, scene, &playtest.to_text().to_variant());
    }
}

/// The file of the edited scene. Empty if it has none.
fn scene_file() -> String {
    edited_scene().map(|root| root.get_scene_file_path().to_string()).unwrap_or_default()
}
