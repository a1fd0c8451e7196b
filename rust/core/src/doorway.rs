//! Where a player comes out of a door that keeps motion, and when it has fallen back through.

use crate::Point;

/// The rectangle around a door or a player.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Its global middle.
    pub center: Point,
    /// Half its width and half its height.
    pub half_size: Point,
}

/// One of the two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Axis {
    X,
    Y,
}

/// How a player went into a door.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The door. None if the game has sent the player on its way from code.
    pub door: Option<Bounds>,
    /// The player.
    pub player: Bounds,
    /// The way in which it was moving, at any length.
    pub direction: Point,
}

/// The side of a door that leads out of its room, for a player who has arrived in that door.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WayBack {
    across: Axis,
    /// 1 or -1: the way along that axis in which the player came in.
    inward: f32,
    /// How far from the door's middle the player is out, counted inward. It is negative.
    limit: f32,
}

impl Crossing {
    /// Where the player comes out of the door `arrival`. `spawn` is that door's spawn position, and
    /// `origin` where the player's own position lay as it left.
    pub fn place_at(&self, arrival: Bounds, spawn: Point, origin: Point) -> Point {
        let Some(departure) = self.door else { return spawn };
        let along = self.long_axis(arrival);
        // A door in a wall and one in the floor have no offset in common.
        if self.long_axis(departure) != along {
            return spawn;
        }

        let mut offset = along.of(self.player.center) - along.of(departure.center);
        if along.of(arrival.half_size) < along.of(departure.half_size) {
            // Beside a narrower door there is a wall.
            let room = (along.of(arrival.half_size) - along.of(self.player.half_size)).max(0.0);
            offset = offset.max(-room).min(room);
        }

        // A player's position is often at its feet, and not at its middle.
        let origin_from_center = along.of(origin) - along.of(self.player.center);
        along.with(spawn, along.of(arrival.center) + offset + origin_from_center)
    }

    /// The way back through the door `arrival`, for a player whose middle is at `center` as it
    /// arrives. None if the player did not move across that door, so that no side is known to lead out.
    pub fn way_back(&self, arrival: Bounds, center: Point) -> Option<WayBack> {
        let across = self.long_axis(arrival).other();
        let speed = across.of(self.direction);
        if speed == 0.0 || speed.is_nan() {
            return None;
        }

        let inward = speed.signum();
        let depth_on_arrival = (across.of(center) - across.of(arrival.center)) * inward;
        // A player who is put down beyond the door's outer edge is not on its way out yet.
        let limit = (depth_on_arrival - 1.0).min(-across.of(arrival.half_size));
        Some(WayBack { across, inward, limit })
    }

    /// The axis along which a door lies. A square one lies across the player's way.
    fn long_axis(&self, door: Bounds) -> Axis {
        let [half_width, half_height] = door.half_size;
        let [speed_x, speed_y] = self.direction.map(f32::abs);
        if (half_width - half_height).abs() < 0.5 {
            if speed_y > speed_x { Axis::X } else { Axis::Y }
        } else if half_width > half_height {
            Axis::X
        } else {
            Axis::Y
        }
    }
}

impl WayBack {
    /// Whether a player who touches the `door`, with its middle at `center`, has gone out through it.
    pub fn is_taken(&self, door: Bounds, center: Point) -> bool {
        (self.across.of(center) - self.across.of(door.center)) * self.inward < self.limit
    }
}

impl Axis {
    fn other(self) -> Self {
        match self {
            Self::X => Self::Y,
            Self::Y => Self::X,
        }
    }

    fn of(self, [x, y]: Point) -> f32 {
        match self {
            Self::X => x,
            Self::Y => y,
        }
    }

    /// A point with its coordinate on this axis replaced.
    fn with(self, [x, y]: Point, value: f32) -> Point {
        match self {
            Self::X => [value, y],
            Self::Y => [x, value],
        }
    }
}
