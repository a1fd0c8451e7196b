//! What the rules ask the engine to do.

use crate::{Id, PlayerId};

/// One thing to do or to announce. Effects come in the order in which they must be carried out.
///
/// What can be read from the [`Run`](crate::Run) at any time has no effect of its own: whether a
/// player is held, or blinks.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Move the player to its [`Run::destination`](crate::Run::destination).
    Place(PlayerId),
    /// Return the tracked world to the checkpoint, or to the level's start if there is none.
    RestoreWorld,
    /// Give a room that was walked into the state in which it was left. The players stay as they are.
    RestoreRoom,
    /// Return what a rest sets back to the level's start.
    Rest,
    /// Put this scene file in the level's place, or call [`Run::stay`](crate::Run::stay).
    ChangeScene(Id),
    /// Announce that the door with this token was entered.
    DoorEntered(u64),
    /// Give the players, who have come through a door, what it has for them: their motion and a grace
    /// time, or the checkpoint that they have travelled to.
    Arrived,
    /// Announce that the level has begun, with the players in it.
    RoomEntered,
    /// Announce a rest at this checkpoint.
    Rested(Id),
    /// Announce that the player is back on safe ground, and the cause.
    Recovered(PlayerId, Id),
    /// Rebuild the level, then call [`Run::reloaded`](crate::Run::reloaded).
    Reload,
    /// Pass the level's checkpoints to [`Run::match_level`](crate::Run::match_level).
    MatchLevel,
    /// Report what the loaded snapshot holds and the level could not be given.
    Audit,
    /// Report the saved variables that a room which was walked into no longer has.
    AuditRoom,
    /// Show this checkpoint being reached just now.
    Ignite(Id),
    /// Bring every checkpoint's look in line with the route, with no animation or sound.
    Relight,
    /// Take a snapshot and pass it to [`Run::captured`](crate::Run::captured).
    ///
    /// It follows the announcements, so that what a game's handlers award is part of it.
    Capture,
    /// Take a snapshot and pass it to [`Run::kept_world`](crate::Run::kept_world), because a death does
    /// not roll back.
    KeepWorld,
    /// Write the progress, if it is persisted.
    Save,
    /// Write the progress, if it is persisted, so that no backup holds what it replaces.
    Erase,
    /// Announce that the pickup with this token was counted.
    Collected(u64),
    /// Announce the counts of this kind.
    PickupsChanged(Id),
    /// Announce the new active checkpoint.
    Reached(Id),
    /// Announce the level time at a checkpoint that was reached for the first time in this attempt.
    SplitReached(Split),
    /// Announce a death and its cause.
    Died(PlayerId, Id),
    /// A fall that debug mode did not count as a death.
    Forgiven(PlayerId),
    /// Announce that the world was set back.
    WorldRestored,
    /// Announce that the player is back.
    Respawned(PlayerId),
    /// Announce that hits kill again.
    GraceEnded(PlayerId),
    /// Announce that the players are held for a teleport.
    TeleportStarted,
    /// Announce that the players are at the exit.
    TeleportFinished,
    /// The level was finished.
    Completed,
    /// Announce that the newest save is on the disk.
    Saved,
    /// Announce a save that failed, with the file and the cause.
    SaveFailed(String),
    /// Announce that the level was set up from a save.
    Loaded,
    /// Announce a save that was refused, with the file and the cause.
    LoadFailed(String),
}

/// The level time at a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// In this attempt.
    pub time: f64,
    /// The shortest of any attempt before, or 0 if there is none.
    pub best_time: f64,
}
