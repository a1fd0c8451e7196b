//! Telling the developer what a save holds and the level could not take.

use checkpoints_core::Effect;

use super::players::Players;
use super::services::RunHandle;
use crate::tracking::{Audit, Unknown};

/// Says what one [`Audit`] has found.
pub struct AuditReport<'a> {
    pub run: &'a RunHandle,
    pub players: &'a Players,
    /// The level's scene file.
    pub scene: String,
}

impl AuditReport<'_> {
    /// After a load from `source`. Returns the refusal of what no tracker lists.
    pub fn of_load(&self, audit: &Audit, source: &str) -> Option<Effect> {
        for unknown in audit.missing.iter().chain(&audit.retyped) {
            let text = self.describe(unknown);
            self.run.services.warnings.is_new_in_game(&text);
            self.players.warn_once(text);
        }
        let example = audit.untracked.first()?;
        Some(Effect::LoadFailed(format!(
            "{source}: it sets {example}, which no tracker lists; that was refused and the rest loaded"
        )))
    }

    /// After walking into a room. The globals are the same in each, and are named only in the first.
    pub fn of_room(&self, audit: &Audit) {
        for unknown in &audit.missing {
            let text = self.describe(unknown);
            if self.run.services.warnings.is_new_in_game(&text) {
                self.players.warn_once(text);
            }
        }
    }

    fn describe(&self, unknown: &Unknown) -> String {
        let Unknown { holder, name_in_save, is_in_level, variable, others } = unknown;
        let (node, more) = match others {
            0 => (name_in_save.as_str(), String::new()),
            1 => ("*", " So it is with one more node.".to_owned()),
            _ => ("*", format!(" So it is with {others} more nodes.")),
        };
        let scene = if *is_in_level { format!(", \"{}\"", self.scene) } else { String::new() };
        format!(
            "The save holds {holder}:{variable}, which the level no longer has, or has with another type.{more} \
             The rest was loaded. If it was renamed, add this to the migration script: \
             save.rename_variable(\"{node}\", \"{variable}\", \"new_name\"{scene})"
        )
    }
}
