//! One player: alive, protected or down.

use crate::{Contacts, LifeRules, Point};

/// Which of a level's players is meant, counted from 0.
pub type PlayerId = usize;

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

/// Where a player is moved to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Destination {
    /// The active checkpoint, or the level's start if there is none.
    #[default]
    Spawn,
    /// The level's start.
    Start,
    /// The last safe ground that the player stood on.
    SafeGround,
    /// A global position.
    Point(Point),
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
pub(crate) enum LifeState {
    #[default]
    Alive,
    /// Alive, and hits are ignored.
    Grace(Countdown),
    /// `forgiven` marks a debug-mode fall, which shows no death menu and so must end by itself.
    Down { wait: Countdown, forgiven: bool },
}

/// What the passing of time has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ended {
    /// Hits kill again.
    Grace,
    /// The player is to respawn. See [`LifeState::Down`] for `forgiven`.
    Wait { forgiven: bool },
}

/// What a run knows of one player.
#[derive(Clone, Debug)]
pub(crate) struct Life {
    pub rules: LifeRules,
    pub state: LifeState,
    /// False while the player has left the level.
    pub present: bool,
    /// Whether something holds the player up on this tick.
    pub supported: bool,
    pub destination: Destination,
    pub contacts: Contacts,
    /// Seconds left of the protection that the game has asked for. It runs beside the grace time, so
    /// that ending it leaves that as it is.
    protection: f64,
    /// Seconds of support still needed to show that the last spawn was not over a pit.
    ground_needed: f64,
}

impl Life {
    /// Longer than the three ticks that a pit's area needs to notice a body placed inside it.
    const GROUND_TIME: f64 = 0.07;

    pub fn new() -> Self {
        Self {
            rules: LifeRules::DEFAULT,
            state: LifeState::Alive,
            present: true,
            supported: true,
            destination: Destination::Spawn,
            contacts: Contacts::after_move(),
            protection: 0.0,
            ground_needed: 0.0,
        }
    }

    pub fn is_down(&self) -> bool {
        matches!(self.state, LifeState::Down { .. })
    }

    /// Whether hits are ignored, for the grace time or because the game has asked for that.
    pub fn in_grace(&self) -> bool {
        matches!(self.state, LifeState::Grace(_)) || self.protection > 0.0
    }

    /// Whether the player has stood on something since the last respawn.
    pub fn has_found_ground(&self) -> bool {
        self.ground_needed <= 0.0
    }

    pub fn die(&mut self) {
        self.state = LifeState::Down { wait: self.wait(), forgiven: false };
        self.protection = 0.0;
    }

    /// Puts the player down after a fall in debug mode, which is no death.
    pub fn fall_forgiven(&mut self) {
        self.state = LifeState::Down { wait: self.wait(), forgiven: true };
        self.protection = 0.0;
    }

    fn wait(&self) -> Countdown {
        Countdown(self.rules.respawn_delay.max(LifeRules::MIN_RESPAWN_DELAY))
    }

    /// Makes it alive, with the grace time.
    pub fn respawn(&mut self) {
        let grace = self.rules.grace_time;
        self.state =
            if grace > 0.0 { LifeState::Grace(Countdown(grace)) } else { LifeState::Alive };
        self.ground_needed = Self::GROUND_TIME;
        // A return to safe ground comes here with no death. Only endless protection outlasts it.
        if self.protection.is_finite() {
            self.protection = 0.0;
        }
    }

    /// Makes it alive and unprotected.
    pub fn revive(&mut self) {
        self.state = LifeState::Alive;
        self.protection = 0.0;
    }

    /// Has the grace time last for at least this long.
    pub fn extend_grace(&mut self, seconds: f64) {
        let left = match self.state {
            LifeState::Alive => 0.0,
            LifeState::Grace(left) => left.0,
            LifeState::Down { .. } => return,
        };
        if seconds > left {
            self.state = LifeState::Grace(Countdown(seconds));
        }
    }

    /// Ignores hits for at least this long, which may be infinite.
    pub fn protect(&mut self, seconds: f64) {
        if !self.is_down() {
            self.protection = self.protection.max(seconds);
        }
    }

    /// Ends what [`Life::protect`] began. Tells whether hits kill again because of that.
    pub fn end_protection(&mut self) -> bool {
        let was_protected = self.in_grace();
        self.protection = 0.0;
        was_protected && !self.in_grace()
    }

    /// Lets time pass, and returns what that has ended, if anything.
    pub fn advance(&mut self, delta: f64) -> Option<Ended> {
        if let LifeState::Down { wait, forgiven } = &mut self.state {
            let is_over = wait.advance(delta) && (self.rules.auto_respawn || *forgiven);
            return if is_over { Some(Ended::Wait { forgiven: *forgiven }) } else { None };
        }
        if self.supported {
            self.ground_needed = (self.ground_needed - delta).max(0.0);
        }

        let was_protected = self.in_grace();
        if let LifeState::Grace(left) = &mut self.state
            && left.advance(delta)
        {
            self.state = LifeState::Alive;
        }
        let mut protection = Countdown(self.protection);
        self.protection = if protection.advance(delta) { 0.0 } else { protection.0 };
        if was_protected && !self.in_grace() { Some(Ended::Grace) } else { None }
    }

    /// Seconds until the respawn if it is down, or else until hits kill again.
    pub fn time_left(&self) -> f64 {
        match self.state {
            LifeState::Alive => self.protection,
            LifeState::Grace(left) => left.0.max(self.protection),
            LifeState::Down { wait, .. } => wait.0,
        }
    }
}
