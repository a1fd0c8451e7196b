//! The editor's request to start a run at a certain place.

use checkpoints_core::save::Slot;
use godot::classes::file_access::ModeFlags;
use godot::classes::{DirAccess, Engine, EngineDebugger, FileAccess};
use godot::prelude::*;

use crate::engine::{Held, cast, tree};
use crate::level::DebugStart;

/// The request lies among the editor's own files while the run lasts. An environment variable would
/// not do: macOS drops it, and the run would then write the real save.
const FILE: &str = "res://.godot/checkpoints_play_from";
/// The engine's metadata under which a run keeps what it has read.
const CACHE: &str = "_checkpoints_play_from";

/// Where a run should start. Such a run is in debug mode.
pub struct PlayFrom {
    /// The file of the scene that is edited.
    pub scene: GString,
    /// The path of a checkpoint in it, a position, or the slot of a save as a `StringName`.
    pub start: Variant,
}

impl PlayFrom {
    /// Leaves the request for the run that is started next, and tells whether it could.
    pub fn write(&self) -> bool {
        let Some(mut file) = FileAccess::open(FILE, ModeFlags::WRITE) else { return false };
        file.store_var(&varray![&self.scene, &self.start].to_variant());
        true
    }

    /// Withdraws the request, so that the next run starts as usual.
    pub fn remove() {
        if FileAccess::file_exists(FILE) {
            DirAccess::remove_absolute(FILE);
        }
    }

    /// What this run was started with.
    pub fn requested() -> Option<Self> {
        // Debug mode asks often, so the file is read only once.
        let mut engine = Engine::singleton();
        if !engine.has_meta(CACHE) {
            // To set metadata to null removes it, so `false` stands for no request.
            engine.set_meta(CACHE, &read_file().unwrap_or(false.to_variant()));
        }
        let request = engine.get_meta(CACHE).try_to::<VarArray>().ok()?;
        Some(Self { scene: request.get(0)?.try_to().ok()?, start: request.get(1)? })
    }

    /// The slot of the save to start from. It is given once, since the game may then go anywhere.
    pub fn take_slot() -> Option<Slot> {
        let request = Self::requested()?;
        if request.start.get_type() != VariantType::STRING_NAME {
            return None;
        }
        // An empty request takes its place, which keeps debug mode on.
        Engine::singleton().set_meta(CACHE, &varray!["", &Variant::nil()].to_variant());
        Slot::new(&request.start.to_string()).ok()
    }

    /// Where to start, if that is in the scene that `root` belongs to.
    pub fn start_under(&self, root: &Gd<Node>) -> Option<DebugStart> {
        let scene =
            tree::lineage(root).find(|node| node.get_scene_file_path() == self.scene).alive()?;

        if let Ok(local) = self.start.try_to::<Vector2>() {
            let global = match cast::<Node2D>(&scene) {
                Some(scene) => scene.to_global(local),
                None => local,
            };
            return Some(DebugStart::Position(global));
        }
        let path = self.start.try_to::<NodePath>().ok()?;
        scene.get_node_or_null(&path).map(DebugStart::Checkpoint)
    }
}

/// What [`PlayFrom::write`] has stored, if it is meant for this run.
fn read_file() -> Option<Variant> {
    // A game with no debugger was not started by the editor.
    if !EngineDebugger::singleton().is_active() || !FileAccess::file_exists(FILE) {
        return None;
    }
    Some(FileAccess::open(FILE, ModeFlags::READ)?.get_var())
}
