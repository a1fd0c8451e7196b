//! The managers' settings, and handing them to the rules.

use checkpoints_core::{LifeRules, LitMode, Ordering, RespawnMethod, Rules};
use godot::prelude::*;

use super::Level;
use crate::engine::message::warn_once;
use crate::nodes::CheckpointManager;
use crate::player::FallLimits;

/// What holds for a whole level, however many managers it has.
#[derive(Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "each is the manager's property of that name")]
pub struct LevelSettings {
    pub level_id: StringName,
    pub ordering: Ordering,
    pub lit_mode: LitMode,
    pub respawn_method: RespawnMethod,
    pub keep_on_reload: bool,
    pub persisted: bool,
    pub save_slot: GString,
}

/// What each manager sets for its own player.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs, reason = "each is the manager's property of that name")]
pub struct PlayerSettings {
    pub life: LifeRules,
    pub freeze_player: bool,
    pub blink_during_grace: bool,
    pub fall_limits: FallLimits,
}

impl LevelSettings {
    /// The slot, if progress is persisted.
    pub fn slot(&self) -> Option<String> {
        self.persisted.then(|| self.save_slot.to_string())
    }

    /// The properties in which `other` differs.
    fn differences(&self, other: &Self) -> String {
        let differs = [
            ("level_id", self.level_id != other.level_id),
            ("ordering", self.ordering != other.ordering),
            ("lit_mode", self.lit_mode != other.lit_mode),
            ("respawn_method", self.respawn_method != other.respawn_method),
            ("keep_on_reload", self.keep_on_reload != other.keep_on_reload),
            ("persistence", self.persisted != other.persisted),
            ("save_slot", self.save_slot != other.save_slot),
        ];
        let names = differs.into_iter().filter_map(|(name, differs)| differs.then_some(name));
        names.collect::<Vec<_>>().join(", ")
    }
}

impl Level {
    /// Reads the settings, which a game may change at any moment.
    pub(super) fn refresh(&self) {
        let managers = self.managers();
        if let Some(lead) = managers.first() {
            let settings = lead.bind().level_settings();
            let relight = self.settings.replace(settings.clone()).lit_mode != settings.lit_mode;
            if relight && self.has_begun() {
                self.queue([checkpoints_core::Effect::Relight]);
            }
            self.debug.set(managers.iter().any(CheckpointManager::wants_debug));
        }
        let spot = self.active_spot();
        let (chairs, settings) = (self.chairs(), self.settings.borrow().clone());
        let manned = chairs.iter().any(|chair| chair.player_node().is_some());
        let lives: Vec<_> = (0..)
            .zip(&chairs)
            .map(|(seat, chair)| {
                let life = chair.refresh().life;
                // With no player at all the rules still run, so that a reload can bring one back.
                let present = if manned { chair.is_taken() } else { seat == 0 };
                let overridden =
                    |it: &super::Spot| life.overridden(it.respawn_delay, it.grace_time);
                present.then(|| spot.as_ref().map_or(life, overridden))
            })
            .collect();
        self.tell(|run| {
            let LevelSettings { ordering, respawn_method, .. } = settings;
            run.set_rules(Rules { ordering, respawn_method, debug: self.debug.get() });
            while run.seats() < lives.len() {
                run.add_life();
            }
            (0..run.seats())
                .for_each(|it| run.set_life_rules(it, lives.get(it).copied().flatten()));
        });
    }

    pub(super) fn check_agreement(&self) {
        for other in self.managers().iter().skip(1) {
            let theirs = other.bind().level_settings();
            let names = self.settings.borrow().differences(&theirs);
            if !names.is_empty() {
                warn_once(
                    other,
                    format_args!(
                        "This manager differs from the level's first in \
                    {names}. The first one's values hold; give both the same."
                    ),
                );
            }
        }
    }
}
