//! Noticing that the game's files are not those that a save was made with.

use std::cell::{Cell, RefCell};
use std::time::SystemTime;

use checkpoints_core::Id;
use checkpoints_core::save::GameVersion;
use godot::classes::{ConfigFile, DirAccess, Engine, FileAccess, Os, ProjectSettings};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::settings;

/// The endings of the files that can give a tracked value. New art or sound alone is no update.
const ENDINGS: [&str; 21] = [
    "gd", "gdc", "cs", "tscn", "scn", "tres", "res", "godot", "binary", "json", "csv", "tsv",
    "cfg", "ini", "txt", "xml", "yaml", "yml", "toml", "dat", "dialogue",
];

/// The hashes of the game's files.
#[derive(Default)]
pub struct GameFiles {
    hashes: RefCell<FxHashMap<GString, Hashed>>,
    /// One hash of them all.
    whole: RefCell<Option<Id>>,
    /// The frame in which `whole` was worked out.
    frame: Cell<u64>,
}

struct Hashed {
    /// None for a file in a pack.
    size_and_time: Option<(u64, Option<SystemTime>)>,
    hash: GString,
}

impl GameFiles {
    /// The version of the game that is running.
    pub fn version(&self) -> GameVersion {
        let files = self.whole.borrow_mut().get_or_insert_with(|| self.hash_all()).clone();
        GameVersion { version: settings::game_version().into(), files }
    }

    /// Has the files looked at again, if this is the editor's binary. There they change under a running game.
    pub fn look_again(&self) {
        let frame = Engine::singleton().get_process_frames();
        if self.frame.replace(frame) != frame && is_unexported() {
            self.whole.take();
        }
    }

    /// The hash of a scene's contents. An export or an import keeps those in another file.
    pub fn hash_of_scene(&self, path: &str) -> Id {
        for ending in [".remap", ".import"] {
            let pointer = format!("{path}{ending}");
            let mut config = ConfigFile::new_gd();
            if FileAccess::file_exists(&pointer)
                && config.load(&pointer) == godot::global::Error::OK
                && config.has_section_key("remap", "path")
            {
                let contents = config.get_value("remap", "path").stringify();
                return self.hash_of(&contents).to_string().into();
            }
        }
        self.hash_of(&path.into()).to_string().into()
    }

    fn hash_all(&self) -> Id {
        let mut files = Vec::new();
        list(&"res://".into(), &mut files);
        // A project setting gives Godot's data folder either name.
        for data in ["res://.godot", "res://godot"] {
            list(&format!("{data}/imported").as_str().into(), &mut files);
            // In the editor this folder is a cache, which changes with each export.
            if !is_unexported() {
                list(&format!("{data}/exported").as_str().into(), &mut files);
            }
        }
        files.sort();
        let mut lines = String::new();
        for file in &files {
            lines += &format!("{file} {}\n", self.hash_of(file));
        }
        GString::from(&lines).md5_text().to_string().into()
    }

    /// The hash of one file. It is read again only if its size or its time has changed.
    fn hash_of(&self, file: &GString) -> GString {
        let on_disk = ProjectSettings::singleton().globalize_path(file).to_string();
        let size_and_time =
            std::fs::metadata(on_disk).ok().map(|it| (it.len(), it.modified().ok()));
        let mut hashes = self.hashes.borrow_mut();
        if let Some(known) = hashes.get(file)
            && known.size_and_time == size_and_time
        {
            return known.hash.clone();
        }
        let hash = FileAccess::get_md5(file);
        hashes.insert(file.clone(), Hashed { size_and_time, hash: hash.clone() });
        hash
    }
}

fn is_unexported() -> bool {
    Os::singleton().has_feature("editor")
}

/// Adds the files that count, at or under `folder`.
fn list(folder: &GString, files: &mut Vec<GString>) {
    let Some(listing) = DirAccess::open(folder) else { return };
    for name in listing.get_files().as_slice() {
        // Godot rewrites the presets as it exports.
        let counts = ENDINGS.iter().any(|ending| name.get_extension().to_lower() == *ending);
        if counts && *name != "export_presets.cfg" {
            files.push(folder.path_join(name));
        }
    }
    for name in listing.get_directories().as_slice() {
        let inner = folder.path_join(name);
        let is_ignored =
            name.begins_with(".") || FileAccess::file_exists(&inner.path_join(".gdignore"));
        // A link may lead back up.
        if !is_ignored && !listing.is_link(name) {
            list(&inner, files);
        }
    }
}
