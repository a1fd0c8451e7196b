//! Bringing saves up to date with the running game, before they are played.
//!
//! Migrations and the loading of scenes run the game's code. So the `Game` is borrowed only in between.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use checkpoints_core::save::update::{follow_edited_scenes, follow_moved_files, follow_new_values};
use checkpoints_core::save::{GameVersion, OpenedSave, Save, SceneNodes, Slot, is_project_scene};
use checkpoints_core::{Game, Id, LevelKey, SceneFiles};

use super::game_files::GameFiles;
use super::{migration, scene_nodes};
use crate::engine::files::ProjectFiles;
use crate::engine::message::warn;
use crate::engine::tree;

/// Knows the running game's version, and fits saves to it.
#[derive(Default)]
pub struct Updates {
    pub files: GameFiles,
    /// A migration may ask for a save itself.
    is_migrating: Cell<bool>,
}

/// A save that fits the running game.
pub struct Updated {
    pub save: Save,
    /// Whether the file as it was may yet be wanted: it is of another version, or something in it found no match.
    must_keep_file: bool,
}

impl Updates {
    /// Brings the save in `slot` up to date. Unless it `may_write`, the file stays as it is for now.
    pub fn update_slot(&self, game: &RefCell<Game>, slot: &Slot, may_write: bool) {
        let version = self.announce_version(game);
        if self.is_migrating.get() {
            return;
        }
        let Some(save) = game.borrow_mut().slots().outdated(slot, &version) else { return };
        let updated = self.update(save);
        let mut game = game.borrow_mut();
        match updated {
            Ok(Updated { save, must_keep_file: true }) => {
                game.slots().replace_migrated(slot, save, may_write);
            }
            Ok(Updated { save, .. }) => game.slots().edit(slot, |old| *old = save),
            Err(cause) => game.slots().refuse(slot, cause),
        }
    }

    /// Brings any save up to date, or says why its migration has failed.
    pub fn update(&self, mut save: Save) -> Result<Updated, String> {
        let version = self.files.version();
        if save.game == version {
            return Ok(Updated { save, must_keep_file: false });
        }
        follow_moved_files(&mut save, &ProjectFiles);

        // Even with no migration yet, since one that was forgotten can only be run on the old file.
        let is_other_version = save.game.version != version.version;
        let mut must_keep_file = is_other_version;
        if is_other_version && let Some(script) = migration::script_path() {
            if self.is_migrating.replace(true) {
                return Err(format!("the migration {script} must not load a save"));
            }
            let migrated = migration::run(&script, save);
            self.is_migrating.set(false);
            save = migrated?;
        }

        // The game's files may have changed with no new version number.
        if save.game.files != version.files {
            let edited = self.edited_scenes(&save);
            for node in follow_edited_scenes(&mut save, edited) {
                warn(node);
                must_keep_file = true;
            }
            must_keep_file |= warn_of_missing_autoloads(&save);
            follow_new_values(&mut save);
        }
        save.game = version;
        Ok(Updated { save, must_keep_file })
    }

    /// Tells `game` which version is running, and returns that.
    pub fn announce_version(&self, game: &RefCell<Game>) -> GameVersion {
        let version = self.files.version();
        game.borrow_mut().extras().set_game(version.clone());
        version
    }

    /// Reads these scene files and those that they instance, unless the level with `key` knows them already.
    pub fn read_scenes(&self, game: &RefCell<Game>, key: &LevelKey, mut files: Vec<Id>) {
        while let Some(file) = files.pop() {
            if game.borrow().knows_scene(key, &file) {
                continue;
            }
            if let Some(scene) = self.read_scene(&file) {
                files.extend(instanced_by(&scene));
                game.borrow_mut().extras().scenes.insert(file, scene);
            }
        }
    }

    /// The scenes of `save` that have changed, as they are now, and those that they newly instance.
    fn edited_scenes(&self, save: &Save) -> BTreeMap<Id, Arc<SceneNodes>> {
        let mut edited = BTreeMap::new();
        let mut waiting: Vec<Id> = save.scenes.keys().cloned().collect();
        while let Some(file) = waiting.pop() {
            let saved = save.scenes.get(&file);
            if edited.contains_key(&file)
                || saved.is_some_and(|saved| saved.hash == self.files.hash_of_scene(&file))
            {
                continue;
            }
            if let Some(scene) = self.read_scene(&file) {
                waiting.extend(instanced_by(&scene));
                edited.insert(file, scene);
            }
        }
        edited
    }

    fn read_scene(&self, file: &str) -> Option<Arc<SceneNodes>> {
        if !is_project_scene(file) || !ProjectFiles.exists(file) {
            return None;
        }
        scene_nodes::read(file, self.files.hash_of_scene(file)).map(Arc::new)
    }
}

/// The kinds of a scene's nodes that may be scenes.
fn instanced_by(scene: &SceneNodes) -> Vec<Id> {
    let kinds = scene.nodes.keys();
    kinds.filter(|kind| is_project_scene(kind)).cloned().collect()
}

/// Warns of each autoload that `save` holds and the game no longer has. Tells whether there was any.
fn warn_of_missing_autoloads(save: &Save) -> bool {
    let Some(root) = tree::root() else { return false };
    let mut names = OpenedSave(save.clone()).played_autoloads();
    names.retain(|name| !root.has_node(&**name) && !tree::is_autoload(name));
    for name in &names {
        warn(format_args!(
            "The save holds the autoload \"{name}\", which the game no longer has. If it was renamed, add \
             this to the migration script: save.rename_node(\"\", \"{name}\", \"NewName\")"
        ));
    }
    !names.is_empty()
}
