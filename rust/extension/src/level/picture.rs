//! When a level's picture for its save can be taken.
//!
//! The picture is the last frame that was drawn. As a level begins, that still shows the room before, and a
//! fade may have made it black. A save that is made then gets its picture a moment later.

use std::cell::Cell;
use std::sync::Arc;

use super::RunHandle;
use crate::saves::thumbnail;

/// The first frame of a level may be drawn before its camera has moved.
const FRAMES_TO_SHOW_LEVEL: u8 = 3;

#[derive(Default)]
pub struct Picture {
    /// Frames in a row that have shown the level with no fade over it.
    clear_frames: Cell<u8>,
    is_owed: Cell<bool>,
}

impl Picture {
    /// Takes the picture for the next save: now, or as soon as the screen shows the level.
    pub fn take(&self, run: &RunHandle) {
        self.is_owed.set(self.clear_frames.get() < FRAMES_TO_SHOW_LEVEL);
        if !self.is_owed.get() {
            take_now(run);
        }
    }

    /// Runs before every frame is drawn.
    pub fn before_draw(&self, run: &RunHandle) {
        if self.clear_frames.get() >= FRAMES_TO_SHOW_LEVEL && self.is_owed.take() && take_now(run) {
            run.with_game(|game, id| game.note_changed_commit(id));
        }
        let is_clear = run.services.fade.is_clear();
        self.clear_frames.update(|frames| if is_clear { frames.saturating_add(1) } else { 0 });
    }
}

/// Tells whether there was a picture to take.
fn take_now(run: &RunHandle) -> bool {
    let Some(picture) = thumbnail::take() else { return false };
    run.with_game(|game, _| game.extras().thumbnail = Some(Arc::new(picture)));
    true
}
