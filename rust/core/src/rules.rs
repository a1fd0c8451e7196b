//! The settings that the rules depend on.

/// Which touched checkpoints are accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    /// Only one that is further on than all reached so far.
    #[default]
    Forward,
    /// Any but the active one.
    LastTouched,
    /// Only the one with the next number.
    Strict,
}

/// What progress belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// Each level has its own.
    #[default]
    Level,
    /// Levels are the rooms of one game.
    Game,
}

/// Which checkpoints are shown lit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LitMode {
    /// All that were reached.
    #[default]
    Reached,
    /// The active one.
    ActiveOnly,
}

/// How the world returns to the checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RespawnMethod {
    /// Tracked nodes are set back in the running level.
    #[default]
    InPlace,
    /// The level is rebuilt first.
    ReloadScene,
}

/// What it means when the game reloads the level itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OwnReload {
    /// A respawn at the checkpoint.
    #[default]
    Respawns,
    /// A restart.
    Restarts,
}

/// What a death does to the world and to all that the players hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeathRule {
    /// They return to the checkpoint.
    #[default]
    RollsBack,
    /// They stay as they are, and the respawn is a rest.
    KeepsWorld,
}

/// Settings for a whole level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    /// Which touched checkpoints are accepted.
    pub ordering: Ordering,
    /// How the world returns to the checkpoint.
    pub respawn_method: RespawnMethod,
    /// What a death does to the world.
    pub death: DeathRule,
    /// Seconds from entering a door to the change of scene.
    pub door_time: f64,
    /// Whether the game's own reload counts as a death.
    pub detect_deaths: bool,
    /// Whether falls are forgiven and warps allowed.
    pub debug: bool,
}

/// Settings for one player.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LifeRules {
    /// Seconds between a death and the respawn.
    pub respawn_delay: f64,
    /// Seconds after a respawn in which hits are ignored.
    pub grace_time: f64,
    /// Whether the wait ends by itself.
    pub auto_respawn: bool,
}

impl LifeRules {
    /// The shortest wait. With none, a spawn that kills would do so on every tick.
    pub const MIN_RESPAWN_DELAY: f64 = 0.05;

    /// The settings that hold unless a game changes them.
    pub const DEFAULT: Self = Self { respawn_delay: 1.2, grace_time: 1.5, auto_respawn: true };

    /// These settings under a checkpoint's overrides, of which a negative one is unset.
    #[must_use]
    pub fn overridden(self, respawn_delay: f64, grace_time: f64) -> Self {
        let mut rules = self;
        if respawn_delay >= 0.0 {
            rules.respawn_delay = respawn_delay;
        }
        if grace_time >= 0.0 {
            rules.grace_time = grace_time;
        }
        rules
    }
}

impl Default for LifeRules {
    fn default() -> Self {
        Self::DEFAULT
    }
}
