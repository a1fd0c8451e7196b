//! One player: alive, protected or down.

use crate::LifeRules;

/// Which of a level's players is meant, counted from 0.
pub type Seat = usize;

/// A life as a game sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Alive, with no checkpoint.
    Fresh,
    /// Alive, with a checkpoint.
    Saved,
    /// Down.
    Respawning,
}

/// Game seconds that run out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Countdown(pub f64);

impl Countdown {
    /// Without this slack, rounding would make 72 ticks of 1/60 s fall short of 1.2 s.
    const SLACK: f64 = 1e-6;

    /// Subtracts `delta` and tells whether the time is up.
    pub fn advance(&mut self, delta: f64) -> bool {
        self.0 = (self.0 - delta).max(0.0);
        self.0 <= Self::SLACK
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Phase {
    #[default]
    Alive,
    Grace(Countdown),
    /// `forgiven` marks a debug-mode fall, which shows no death menu and so must end by itself.
    Down {
        wait: Countdown,
        forgiven: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Life {
    pub rules: LifeRules,
    pub phase: Phase,
    /// False while the player has left the level.
    pub present: bool,
    /// Whether something holds the player up on this tick.
    pub supported: bool,
    /// Seconds of support still needed to show that the last spawn was not over a pit.
    unproven: f64,
}

impl Life {
    /// Longer than the three ticks that a pit's area needs to notice a body placed inside it.
    const FOOTING: f64 = 0.07;

    pub fn new() -> Self {
        Self {
            rules: LifeRules::DEFAULT,
            phase: Phase::Alive,
            present: true,
            supported: true,
            unproven: 0.0,
        }
    }

    pub fn is_down(&self) -> bool {
        matches!(self.phase, Phase::Down { .. })
    }

    pub fn in_grace(&self) -> bool {
        matches!(self.phase, Phase::Grace(_))
    }

    pub fn found_footing(&self) -> bool {
        self.unproven <= 0.0
    }

    pub fn go_down(&mut self, forgiven: bool) {
        let wait = Countdown(self.rules.respawn_delay.max(LifeRules::MIN_RESPAWN_DELAY));
        self.phase = Phase::Down { wait, forgiven };
    }

    pub fn come_back(&mut self) {
        let grace = self.rules.grace_time;
        self.phase = if grace > 0.0 { Phase::Grace(Countdown(grace)) } else { Phase::Alive };
        self.unproven = Self::FOOTING;
    }

    /// Lets time pass, and returns the phase whose time it ended, if any.
    pub fn advance(&mut self, delta: f64) -> Option<Phase> {
        if self.supported && !self.is_down() {
            self.unproven = (self.unproven - delta).max(0.0);
        }
        let ended = match &mut self.phase {
            Phase::Alive => false,
            Phase::Grace(left) => left.advance(delta),
            Phase::Down { wait, forgiven } => {
                wait.advance(delta) && (self.rules.auto_respawn || *forgiven)
            }
        };
        ended.then_some(self.phase)
    }

    pub fn time_left(&self) -> f64 {
        match self.phase {
            Phase::Alive => 0.0,
            Phase::Grace(left) | Phase::Down { wait: left, .. } => left.0,
        }
    }
}
