//! Running the game's own migration on a save.

use checkpoints_core::save::Save;
use godot::classes::{GDScript, Os, ResourceLoader, Script};
use godot::prelude::*;

use super::save::CheckpointSave;
use crate::engine::files::path_of;
use crate::engine::settings::MIGRATION_SCRIPT;

const METHOD: &str = "migrate";

/// The game's migration script, if the project names one.
pub fn script_path() -> Option<String> {
    let named = MIGRATION_SCRIPT.get();
    if named.is_empty() {
        return None;
    }
    Some(path_of(&named.as_str().into()).to_string())
}

/// The save as the script at `path` leaves it, or why that has failed.
pub fn run(path: &str, save: Save) -> Result<Save, String> {
    let mut script = load(path)?;
    let mut opened = CheckpointSave::for_migration(save);
    let errors = ScriptErrors::listen();
    let result = script.try_call(METHOD, &[opened.to_variant()]);
    let script_error = errors.and_then(ScriptErrors::finish);
    let save = opened.bind_mut().finish_migration();

    let outcome = if let Ok(returned) = result {
        // A script that an error has stopped returns nothing of its own, so the error comes first.
        match script_error.or_else(|| failure_in(&returned)) {
            Some(cause) => Err(cause),
            None => save,
        }
    } else {
        Err(format!(
            "it needs `static func {METHOD}(save: CheckpointSave)`, with no other parameter"
        ))
    };
    outcome.map_err(|cause| format!("the migration {path} has failed: {cause}"))
}

fn load(path: &str) -> Result<Gd<Script>, String> {
    let mut loader = ResourceLoader::singleton();
    let loaded = if loader.exists(path) { loader.load(path) } else { None };
    match loaded.map(Gd::try_cast::<Script>) {
        Some(Ok(script)) => Ok(script),
        _ => Err(format!(
            "the migration {path} could not be loaded; correct the project setting {}",
            MIGRATION_SCRIPT.name
        )),
    }
}

/// What is wrong, by what `migrate()` has returned.
fn failure_in(returned: &Variant) -> Option<String> {
    match returned.get_type() {
        VariantType::BOOL if !returned.booleanize() => Some("it returned false".into()),
        VariantType::INT if returned.booleanize() => {
            Some(format!("it returned the error {returned}"))
        }
        VariantType::STRING if returned.booleanize() => Some(returned.to_string()),
        VariantType::OBJECT => {
            let object = returned.try_to::<Gd<Object>>().ok()?;
            object.is_class("GDScriptFunctionState").then(|| "it must not await".into())
        }
        _ => None,
    }
}

/// Hears the errors that stop a script. A function that one has stopped returns as if it had ended.
struct ScriptErrors(Gd<Object>);

impl ScriptErrors {
    /// The class `Logger` is newer than the API that this library is built for, so a script extends it.
    const SOURCE: &str = include_str!("script_errors.gd.txt");

    /// None before Godot 4.5.
    fn listen() -> Option<Self> {
        if !crate::engine::version::is_at_least(4, 5) {
            return None;
        }
        let mut script = GDScript::new_gd();
        script.set_source_code(Self::SOURCE);
        script.reload();
        let logger: Gd<Object> = script.try_instantiate(&[]).ok()?.try_to().ok()?;
        Os::singleton().call("add_logger", vslice![logger]);
        Some(Self(logger))
    }

    /// Stops listening, and returns the first error.
    fn finish(self) -> Option<String> {
        Os::singleton().call("remove_logger", vslice![self.0]);
        self.0.get("first").try_to::<String>().ok().filter(|error| !error.is_empty())
    }
}
