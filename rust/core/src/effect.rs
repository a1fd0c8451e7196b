//! What the rules ask the engine to do.

use crate::{Id, Seat};

/// One thing to do or to announce. Effects come in the order in which they must be carried out.
///
/// What can be read from the [`Run`](crate::Run) at any time has no effect of its own: whether a
/// player is held, or blinks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Put the player at the active checkpoint, or at the level's start if there is none.
    Place(Seat),
    /// Return the tracked world to the checkpoint, or to the level's start if there is none.
    RestoreWorld,
    /// Rebuild the level, then call [`Run::reloaded`](crate::Run::reloaded).
    Reload,
    /// Show this checkpoint being reached just now.
    Ignite(Id),
    /// Bring every checkpoint's look in line with the route, without ceremony.
    Relight,
    /// Take a snapshot and pass it to [`Run::captured`](crate::Run::captured).
    ///
    /// It follows the announcements, so that what a game's handlers award is part of it.
    Capture,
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
    /// Announce a death and its cause.
    Died(Seat, Id),
    /// A fall that debug mode did not count as a death.
    Forgiven(Seat),
    /// Announce that the world was set back.
    WorldRestored,
    /// Announce that the player is back.
    Respawned(Seat),
    /// Announce that hits kill again.
    GraceEnded(Seat),
    /// Announce that the players are held for a teleport.
    TeleportStarted,
    /// Announce that the players are at the exit.
    TeleportFinished,
}
