//! The last places where a player stood safely.

use std::collections::VecDeque;

use godot::classes::character_body_2d::MotionMode;
use godot::classes::{
    AnimatableBody2D, Area2D, CharacterBody2D, PhysicsBody2D, PhysicsRayQueryParameters2D,
    PhysicsShapeQueryParameters2D, RectangleShape2D, StaticBody2D,
};
use godot::prelude::*;

use super::shapes;
use crate::engine::{cast, field, tree};

/// Ticks on the ground between two looks at it. One that the player only bounces on gets none.
const INTERVAL: u32 = 6;
/// A place this young, in ticks, may be part of the danger that the player is taken from.
const TRUSTED_AGE: u32 = 20;
/// Danger again within this many ticks of a return shows that the place was not safe.
const LOOP_TICKS: u32 = 30;
const MAX_PLACES: usize = 64;

/// Remembers where one player has stood.
#[derive(Default)]
pub struct SafeGround {
    /// Oldest first.
    places: VecDeque<Place>,
    /// Ticks for which the player has been followed.
    now: u32,
    ticks_on_ground: u32,
    /// The ground at the last look, to notice that it moves.
    last_ground: Option<Ground>,
    /// The tick on which a place was last asked for.
    returned_at: Option<u32>,
}

struct Place {
    position: Vector2,
    /// None in a game with no gravity.
    ground: Option<Ground>,
    /// The tick on which the player stood there.
    since: u32,
}

/// What a player stands on.
#[derive(Clone, Copy, PartialEq)]
struct Ground {
    node: InstanceId,
    transform: Transform2D,
}

/// Tells whether an area would harm the player.
pub type IsHazard = fn(&Gd<Area2D>) -> bool;

impl SafeGround {
    /// Notes the player's place, if it stands safely. Call it once a tick.
    pub fn follow(&mut self, player: &Gd<Node2D>, supported: bool, is_hazard: IsHazard) {
        self.now += 1;
        if !is_standing(player, supported) {
            self.ticks_on_ground = 0;
            return;
        }
        self.ticks_on_ground += 1;
        if !self.ticks_on_ground.is_multiple_of(INTERVAL) {
            return;
        }

        let position = player.get_global_position();
        let probe = Probe::new(player);
        let ground = probe.ground_under(position);

        // A script may move even a static body, and that is no ground to return to.
        let has_moved = match (self.last_ground, ground) {
            (Some(before), Some(now)) => {
                before.node == now.node && before.transform != now.transform
            }
            _ => false,
        };
        self.last_ground = ground;

        let is_known =
            self.places.back().is_some_and(|last| last.position.distance_to(position) < 1.0);
        if !has_moved && !is_known && probe.is_safe(position, ground, is_hazard) {
            self.places.drain(..self.places.len().saturating_sub(MAX_PLACES));
            self.places.push_back(Place { position, ground, since: self.now });
        }
    }

    /// The newest place that is still safe. Those after it are forgotten.
    pub fn find(&mut self, player: &Gd<Node2D>, is_hazard: IsHazard) -> Option<Vector2> {
        let here = player.get_global_position();
        let probe = Probe::new(player);
        let since_return = self.returned_at.replace(self.now).map(|at| self.now - at);
        let is_loop = since_return.is_some_and(|ticks| (1..LOOP_TICKS).contains(&ticks));
        // A move asks twice on one tick, and the second time the player is at the place already.
        let is_same_move = since_return == Some(0);

        while let Some(Place { position, ground, since }) = self.places.back() {
            let is_near = !is_same_move && position.distance_to(here) < probe.body.size.x * 1.5;
            let is_doubtful = is_near && (is_loop || self.now - since < TRUSTED_AGE);
            let ground_now = probe.ground_under(*position);
            if !is_doubtful
                && ground_now == *ground
                && probe.is_safe(*position, ground_now, is_hazard)
            {
                return Some(*position);
            }
            self.places.pop_back();
        }
        None
    }
}

/// Questions to the physics space, on behalf of a player.
struct Probe<'a> {
    player: &'a Gd<Node2D>,
    /// The player's bounds, from its origin.
    body: Rect2,
}

impl<'a> Probe<'a> {
    fn new(player: &'a Gd<Node2D>) -> Self {
        let own = cast::<PhysicsBody2D>(player).as_ref().map(shapes).unwrap_or_default();
        let bounds = own.iter().map(|(shape, at)| *at * shape.get_rect()).reduce(Rect2::merge);
        let body = match bounds {
            Some(bounds) => Rect2::new(bounds.position - player.get_global_position(), bounds.size),
            // A player with no shape counts as a small square.
            None => Rect2::default().grow(4.0),
        };
        Self { player, body }
    }

    fn down(&self) -> Vector2 {
        cast::<CharacterBody2D>(self.player).map_or(Vector2::DOWN, |body| -body.get_up_direction())
    }

    /// The ground under a player at `position`, if it is of a kind that stays where it is.
    fn ground_under(&self, position: Vector2) -> Option<Ground> {
        let body = cast::<PhysicsBody2D>(self.player)?;
        if !needs_ground(self.player) {
            return None;
        }

        // From the player's middle to its feet, and on by a little more than its width.
        let from = position + self.body.center();
        let reach = self.body.size.dot(self.down().abs()) / 2.0 + self.body.size.x * 1.25;
        let mut ray = PhysicsRayQueryParameters2D::create(from, from + self.down() * reach)?;
        ray.set_collision_mask(body.get_collision_mask());
        ray.set_exclude(&array![body.get_rid()]);
        let hit = super::space::of(self.player)?.intersect_ray(&ray);

        let ground = field::<Gd<Node2D>>(&hit, "collider")?;
        if tree::is_doomed(&ground) || !is_firm(&ground) {
            return None;
        }
        Some(Ground { node: ground.instance_id(), transform: ground.get_global_transform() })
    }

    /// Whether there is ground to either side too, and no hazard near.
    fn is_safe(&self, position: Vector2, ground: Option<Ground>, is_hazard: IsHazard) -> bool {
        if needs_ground(self.player) {
            let margin = self.down().orthogonal() * self.body.size.x;
            let is_clear_of_edges = ground.is_some()
                && self.ground_under(position + margin).is_some()
                && self.ground_under(position - margin).is_some();
            if !is_clear_of_edges {
                return false;
            }
        }
        !self.areas_near(position).iter().any(is_hazard)
    }

    /// The areas within half the player's width of a player at `position`.
    fn areas_near(&self, position: Vector2) -> Vec<Gd<Area2D>> {
        let mut shape = RectangleShape2D::new_gd();
        shape.set_size(self.body.size.abs() + Vector2::new(self.body.size.x.abs(), 2.0));
        let mut query = PhysicsShapeQueryParameters2D::new_gd();
        query.set_shape(&shape);
        query.set_transform(Transform2D::IDENTITY.translated(position + self.body.center()));
        query.set_collide_with_areas(true);
        query.set_collide_with_bodies(false);

        let Some(mut space) = super::space::of(self.player) else { return Vec::new() };
        let hits = space.intersect_shape(&query);
        hits.iter_shared().filter_map(|hit| field(&hit, "collider")).collect()
    }
}

/// Whether `ground` stays where it is and carries nothing along, as tiles and most static bodies do.
fn is_firm(ground: &Gd<Node2D>) -> bool {
    match cast::<StaticBody2D>(ground) {
        Some(body) => {
            cast::<AnimatableBody2D>(&body).is_none()
                && body.get_constant_linear_velocity() == Vector2::ZERO
        }
        None => cast::<PhysicsBody2D>(ground).is_none(),
    }
}

/// Whether `player` stands on something, or has no need to.
fn is_standing(player: &Gd<Node2D>, supported: bool) -> bool {
    if !needs_ground(player) {
        return true;
    }
    // Only a character knows. Any other body is judged by its motion.
    match cast::<CharacterBody2D>(player) {
        Some(body) => body.is_on_floor(),
        None => supported,
    }
}

/// Whether `player` stands on things, as it does not in a game seen from above.
fn needs_ground(player: &Gd<Node2D>) -> bool {
    let floats = cast::<CharacterBody2D>(player)
        .is_some_and(|body| body.get_motion_mode() == MotionMode::FLOATING);
    !floats && cast::<PhysicsBody2D>(player).is_some()
}
