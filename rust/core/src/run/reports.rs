//! What happens to a player between two ticks. It is queued here and settled in `settle`.

use super::Run;
use crate::{Id, Reached, Seat};

/// A checkpoint, as a player finds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    /// Its identity.
    pub id: Id,
    /// Its place in the level; 0 is unnumbered.
    pub order: i64,
    /// Its place in the scene tree, as the child index at each depth. The first wins a tie.
    pub tree_position: Vec<i32>,
    /// Pickups that it pays the first time.
    pub reward: i64,
    /// What makes it a teleport checkpoint.
    pub teleport: Option<Teleport>,
}

impl Touch {
    /// A checkpoint with no reward and no exit.
    pub fn new(id: &str, order: i64) -> Self {
        Self { id: id.into(), order, tree_position: Vec::new(), reward: 0, teleport: None }
    }

    /// Sorts `touches` so that the one to become active is last.
    pub(super) fn rank(touches: &mut [Self]) {
        touches.sort_by(|a, b| a.order.cmp(&b.order).then(b.tree_position.cmp(&a.tree_position)));
    }

    pub(super) fn reached(&self) -> Reached {
        Reached { id: self.id.clone(), order: self.order }
    }
}

/// How a teleport checkpoint takes the players to its exit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Teleport {
    /// Seconds for which they are held first.
    pub freeze_time: f64,
    /// Whether the level is rebuilt on the way.
    pub reloads: bool,
}

/// Something collected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pickup {
    /// What is counted.
    pub kind: Id,
    /// How many.
    pub amount: i64,
    /// The thing in the world, if any. Two reports of it on one tick count once.
    pub token: Option<u64>,
}

impl Pickup {
    /// The kind of a checkpoint's reward, and of whatever names no other.
    pub const DEFAULT_KIND: &str = "pickup";
}

/// Of several on one tick the greatest counts, so the order of the reports does not matter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doom {
    Fall,
    Hit,
    Kill(Id),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Inbox {
    pub dooms: Vec<(Seat, Doom)>,
    pub pickups: Vec<(Seat, Pickup)>,
    pub touches: Vec<(Seat, Touch)>,
}

impl Inbox {
    pub fn doom(&self, seat: Seat) -> Option<&Doom> {
        self.dooms.iter().filter(|(whose, _)| *whose == seat).map(|(_, doom)| doom).max()
    }

    pub fn discard(&mut self, seat: Seat) {
        self.dooms.retain(|(whose, _)| *whose != seat);
        self.pickups.retain(|(whose, _)| *whose != seat);
        self.touches.retain(|(whose, _)| *whose != seat);
    }
}

impl Run {
    /// Reports a hit, and tells whether it will kill.
    pub fn report_hit(&mut self, seat: Seat) -> bool {
        !self.in_grace(seat) && self.doom(seat, Doom::Hit)
    }

    /// Reports a fall, which grace does not stop.
    pub fn report_fall(&mut self, seat: Seat) {
        self.doom(seat, Doom::Fall);
    }

    /// Reports a death that neither grace nor debug mode stops.
    pub fn kill(&mut self, seat: Seat, cause: Id) {
        self.doom(seat, Doom::Kill(cause));
    }

    /// Reports a pickup.
    pub fn collect(&mut self, seat: Seat, pickup: Pickup) {
        let known = |(_, queued): &(Seat, Pickup)| queued.token == pickup.token;
        let repeated = pickup.token.is_some() && self.inbox.pickups.iter().any(known);
        if self.is_playing(seat) && !repeated {
            self.inbox.pickups.push((seat, pickup));
        }
    }

    /// Reports that the player has come to a checkpoint that is enabled.
    pub fn touch(&mut self, seat: Seat, touch: Touch) {
        if self.is_playing(seat) && !self.is_teleporting() {
            self.inbox.touches.push((seat, touch));
        }
    }

    /// Reports whether something holds the player up, which tells a ledge from a spawn over a pit.
    pub fn report_support(&mut self, seat: Seat, supported: bool) {
        if let Some(life) = self.lives.get_mut(seat) {
            life.supported = supported;
        }
    }

    fn doom(&mut self, seat: Seat, doom: Doom) -> bool {
        let counts = self.is_playing(seat) && !self.is_teleporting();
        if counts {
            self.inbox.dooms.push((seat, doom));
        }
        counts
    }
}
