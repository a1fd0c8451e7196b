//! Counting off a level's first frame: one whole physics tick and one whole drawn frame.

use crate::tracking::LoadPhase;

/// The start of one of the engine's two kinds of frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    Physics,
    Process,
}

/// How much of a level's first frame has passed.
#[derive(Default)]
pub struct FirstFrame {
    has_physics_begun: bool,
    has_process_begun: bool,
    is_over: bool,
}

impl FirstFrame {
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Notes that `frame` begins, and returns the phase that the level is in for that frame.
    pub fn begin(&mut self, frame: Frame) -> LoadPhase {
        if self.has_physics_begun && self.has_process_begun {
            self.is_over = true;
            return LoadPhase::Playing;
        }

        let has_begun = match frame {
            Frame::Physics => &mut self.has_physics_begun,
            Frame::Process => &mut self.has_process_begun,
        };
        // One kind of frame may come several times before the first of the other kind.
        if *has_begun {
            return LoadPhase::EarlyPlay;
        }
        *has_begun = true;
        LoadPhase::FirstFrame
    }
}
