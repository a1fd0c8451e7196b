//! All that is known of a game's objects. It is shared by every level, as the objects are.

use checkpoints_core::Id;
use checkpoints_core::save::is_project_scene;
use checkpoints_core::world::NodeId;
use godot::classes::{ResourceLoader, Script};
use godot::prelude::*;

use super::classes::Classes;
use super::first::FirstValues;
use super::in_memory::InMemory;
use super::keys::Keys;
use super::resources::KnownResources;
use crate::engine::script::with_bases;

/// What follows a script's path in the key of its static variables.
pub(super) const STATICS: &str = "#static";

/// Translates between nodes and the ids by which values refer to them.
pub trait NodeIds {
    /// The id of any node.
    fn id_of(&self, node: &Gd<Node>) -> NodeId;
    /// The node that a value with this id refers to.
    fn referred_to(&self, id: &NodeId) -> Option<Gd<Node>>;
}

/// The objects that tracked variables have held.
#[derive(Default)]
pub struct Objects {
    /// The objects of the game's own classes.
    pub keys: Keys,
    /// The game's own classes.
    pub classes: Classes,
    /// The values that only memory can hold.
    pub in_memory: InMemory,
    /// The resources that are only referred to.
    pub files: KnownResources,
    /// What the game's files gave its objects, autoloads and players.
    pub first: FirstValues,
}

impl Objects {
    /// Tracks the static variables of a node's scripts as those of a resource file are, since they
    /// too belong to the game. Returns their keys.
    pub fn track_statics_of(&self, node: &Gd<Node>) -> Vec<Id> {
        let scripts = with_bases(node.get_script());
        scripts.filter_map(|script| self.track_statics(&script)).collect()
    }

    /// Loads the file with this key, so that it can be given the values of a save.
    pub fn load_file(&self, key: &str) {
        let Some(path) = key.strip_suffix(STATICS) else { return self.keys.load_file(key) };

        // The key may come from a save, so it is held to the rule for any path in one.
        let mut loader = ResourceLoader::singleton();
        if self.keys.get(key).is_none()
            && is_project_scene(key)
            && loader.exists(path)
            && let Some(Ok(script)) = loader.load(path).map(Gd::try_cast::<Script>)
        {
            self.track_statics(&script);
        }
    }

    /// The key of the static variables of `script`, unless it has none that can be tracked.
    fn track_statics(&self, script: &Gd<Script>) -> Option<Id> {
        let key = Id::from(format!("{}{STATICS}", script.get_path()));
        if self.keys.get(&key).is_none() {
            // A script that is built into a scene has no file of its own.
            if !is_project_scene(&key) || !self.classes.note_statics(script) {
                return None;
            }
            self.keys.bind(&key, &script.clone().upcast());
        }
        Some(key)
    }

    /// Lets go of what only this holds, as far as no restore can miss it.
    pub fn drop_unused(&self) {
        self.files.forget();
        self.in_memory.drop_unused();
        self.keys.drop_unused(&self.classes);
        self.first.forget_freed();
    }

    /// A level has closed. The objects that nothing outside it holds went with it.
    pub fn level_closed(&self) {
        self.files.forget();
        self.in_memory.drop_unused();
        self.keys.leave_behind(&self.classes);
        self.first.forget_freed();
    }
}
