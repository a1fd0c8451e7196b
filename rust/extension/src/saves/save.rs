//! `CheckpointSave`.

use checkpoints_core::save::{OpenedSave, Save, VariablePath};
use checkpoints_core::world::NodeId;
use checkpoints_core::{Id, LevelRecord, SceneFiles};
use godot::classes::Texture2D;
use godot::prelude::*;

use super::record::describe_record;
use super::thumbnail;
use super::variants::{self, Unpacker};
use crate::engine::files::{ProjectFiles, level_name};
use crate::engine::message::warn;

/// A save that is read with no level loaded: in a menu, or in a migration.
///
/// [method CheckpointManager.open_save] returns one. The script in the project setting
/// `checkpoints/saves/migration_script` is given one, and only the changes made there are kept.
///
/// A `node` is a path from the root of the level whose scene file is `scene`. With no `scene` it is the name
/// of an autoload, or the path of a resource file.
///
/// ```gdscript
/// static func migrate(save: CheckpointSave) -> void:
///     if save.game_version == "1.0":
///         save.rename_variable("Game", "money", "gold")
///         save.rename_node("res://cave.tscn", "Lock", "Gates/North")
/// ```
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct CheckpointSave {
    /// The project setting `application/config/version` of the game that wrote it, or empty. Read-only.
    #[var(get, no_set)]
    game_version: PhantomVar<GString>,
    save: OpenedSave,
    /// The calls that were refused, while a migration has it.
    refusals: Option<Vec<String>>,
}

#[godot_api]
impl CheckpointSave {
    #[func]
    fn get_game_version(&self) -> GString {
        (&*self.save.0.game.version).into()
    }

    /// Returns a copy of a variable's saved value, or `null` if the save does not have it. One of the game's
    /// own objects comes as a dictionary of its variables, and a node as its path.
    #[func(gd_self)]
    fn get_value(
        this: Gd<Self>,
        node: GString,
        variable: StringName,
        #[opt(default = "")] scene: GString,
    ) -> Variant {
        // Loading a resource may run the game's code, which may use this save.
        let save = this.bind().save.clone();
        match save.value(Names::new(&node, &variable, &scene).path()) {
            Some(value) => Unpacker::unpack(&save, value),
            None => Variant::nil(),
        }
    }

    /// Returns the picture that was taken with it, or `null`. There is one only if the project setting
    /// `checkpoints/saves/thumbnails` was on.
    #[func]
    fn get_thumbnail(&self) -> Option<Gd<Texture2D>> {
        thumbnail::to_texture(self.save.0.thumbnail.as_ref()?)
    }

    /// Returns what [method CheckpointManager.get_level_record] does, as this save has it.
    #[func]
    fn get_level_record(&self, scene: GString) -> VarDictionary {
        let scene = level_name(&scene);
        match self.save.level_record(&scene) {
            Some(record) => describe_record(&record),
            None if ProjectFiles.exists(&scene) => describe_record(&LevelRecord::default()),
            None => {
                warn(format_args!(
                    "CheckpointSave.get_level_record(): there is no scene \"{scene}\". Pass a level's scene file, or its Level Id."
                ));
                VarDictionary::new()
            }
        }
    }

    /// Gives a variable a value, as if play had. `value` is plain data, in which resource files may stand.
    /// Returns `false` if the save does not have that level or file.
    #[func]
    fn set_value(
        &mut self,
        node: GString,
        variable: StringName,
        value: Variant,
        #[opt(default = "")] scene: GString,
    ) -> bool {
        let names = Names::new(&node, &variable, &scene);
        if node.is_empty() || !is_variable(&names.variable) {
            return self.refuse(format!("set_value() was given \"{node}\" and \"{variable}\"; name a node and one of its variables"));
        }
        match variants::pack(&value, 0) {
            Ok(value) => self.save.set_value(names.path(), &value),
            Err(error) => {
                self.refuse(format!("the value for {node}:{variable} in set_value() {error}"))
            }
        }
    }

    /// Gives a variable another name. `node` may be `*` for every node of the level, and with no `scene` it
    /// may be a `class_name`, for all objects of that class. Returns whether the save had the variable.
    #[func]
    fn rename_variable(
        &mut self,
        node: GString,
        from: StringName,
        to: StringName,
        #[opt(default = "")] scene: GString,
    ) -> bool {
        let to = to.to_string();
        if node.is_empty() || !is_variable(&to) {
            return self.refuse(format!("rename_variable() was given \"{node}\" and \"{to}\"; name a node and one of its variables"));
        }
        self.save.rename_variable(Names::new(&node, &from, &scene).path(), &to)
    }

    /// Gives a node of the level `scene` another path, with all under it. With an empty `scene`, it renames
    /// an autoload. Returns `false` if the save does not have that level.
    #[func]
    fn rename_node(&mut self, scene: GString, from: GString, to: GString) -> bool {
        match (below_root(&from), below_root(&to)) {
            (Some(from), Some(to)) => self.save.rename_node(&level_name(&scene), &from, &to),
            _ => self.refuse(format!("rename_node() was given \"{from}\" and \"{to}\"; pass two paths from the level's root")),
        }
    }

    /// Has a level or a room start afresh, without its checkpoints. Autoloads stay as they are. Returns
    /// whether the save had it.
    #[func]
    fn forget_level(&mut self, scene: GString) -> bool {
        self.save.forget_level(&level_name(&scene))
    }

    /// Wraps `save` for a menu. A call that is refused prints a warning.
    pub fn new(save: Save) -> Gd<Self> {
        Gd::from_object(Self {
            game_version: PhantomVar::default(),
            save: OpenedSave(save),
            refusals: None,
        })
    }

    /// Wraps `save` for a migration, which fails if a call is refused.
    pub(super) fn for_migration(save: Save) -> Gd<Self> {
        let mut this = Self::new(save);
        this.bind_mut().refusals = Some(Vec::new());
        this
    }

    /// Ends a migration. Returns the save, or the first call that was refused.
    pub(super) fn finish_migration(&mut self) -> Result<Save, String> {
        match self.refusals.take().unwrap_or_default().into_iter().next() {
            Some(refusal) => Err(refusal),
            None => Ok(self.save.0.clone()),
        }
    }

    /// Notes or prints `why` a call is refused, and returns false for that call to pass on.
    fn refuse(&mut self, why: String) -> bool {
        match &mut self.refusals {
            Some(refusals) => refusals.push(why),
            None => warn(format_args!("CheckpointSave: {why}.")),
        }
        false
    }
}

/// The owner of what a [`VariablePath`] borrows.
struct Names {
    node: Id,
    variable: String,
    scene: Id,
}

impl Names {
    fn new(node: &GString, variable: &StringName, scene: &GString) -> Self {
        Self { node: level_name(node), variable: variable.to_string(), scene: level_name(scene) }
    }

    fn path(&self) -> VariablePath<'_> {
        VariablePath { node: &self.node, variable: &self.variable, scene: &self.scene }
    }
}

/// Whether a save may set the variable `name`. No save may set a script.
fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.split(':').all(|part| part != "script")
}

/// The id of the node at `path`, unless that is no path or names the root itself.
fn below_root(path: &GString) -> Option<NodeId> {
    let path = path.to_string();
    let path = path.trim_start_matches("/root/").trim_end_matches('/');
    NodeId::parse(path).filter(|id| !path.is_empty() && *id != NodeId::default())
}
