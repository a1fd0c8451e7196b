//! Cutting the camera to a player who was moved, so that it does not sweep the level.

use godot::classes::Camera2D;
use godot::classes::camera_2d::AnchorMode;
use godot::prelude::*;

use crate::engine::{Held, tree};

/// A cut in progress.
///
/// A camera that a script moves has not heard of the jump yet. So the cut is made again after the
/// game's next tick, and before each frame until then.
#[derive(Default)]
pub struct CameraCut {
    ticks_left: u8,
    follower: Option<Follower>,
}

/// A camera that a script may be easing towards the player.
struct Follower {
    camera: Gd<Camera2D>,
    /// From the player, as the cut began.
    distance: f32,
}

impl CameraCut {
    /// Cuts now. A camera that may be framing `partners` too keeps its position.
    pub fn start(player: &Gd<Node2D>, partners: &[Gd<Node2D>]) -> Self {
        let mut follower = None;
        if let Some(camera) = current(player)
            && partners.is_empty()
            && !tree::contains(player, &camera)
        {
            follower = Some(Follower { distance: offset(&camera, player).length(), camera });
        }
        let mut cut = Self { ticks_left: 2, follower };
        cut.cut(player);
        cut
    }

    pub fn after_tick(&mut self, player: &Gd<Node2D>) {
        self.cut(player);
        self.ticks_left = self.ticks_left.saturating_sub(1);
    }

    /// Has the cameras jump to where they are heading, unless the cut is over.
    pub fn cut(&mut self, player: &Gd<Node2D>) {
        if self.ticks_left == 0 || player.in_tree().is_none() {
            return;
        }
        self.move_follower(player);
        let mut cameras = tree::find_all::<Camera2D>(player);
        cameras.extend(current(player).filter(|camera| !cameras.contains(camera)));
        for mut camera in cameras.iter().filter_map(Held::in_tree) {
            // Smoothing reads the interpolated transform, so this comes first.
            camera.reset_physics_interpolation();
            camera.force_update_scroll();
            camera.reset_smoothing();
            camera.force_update_scroll();
            camera.reset_physics_interpolation();
        }
    }

    /// Only a camera that a script eases towards the player closes in on one who is off screen.
    /// A fixed camera, or one that jumps from room to room, does not, and is left alone.
    fn move_follower(&mut self, player: &Gd<Node2D>) {
        let Some(Follower { camera, distance }) = &self.follower else { return };
        let Some(mut camera) = camera.in_tree() else { return };
        let view = camera.get_viewport_rect().size / camera.get_zoom();
        let offset = offset(&camera, player).abs();
        let off_screen = offset.x > view.x / 2.0 || offset.y > view.y / 2.0;
        let centred = camera.get_anchor_mode() == AnchorMode::DRAG_CENTER;
        if centred && off_screen && offset.length() < distance - 1.0 {
            camera.set_global_position(player.get_global_position());
            self.follower = None;
        }
    }
}

fn current(player: &Gd<Node2D>) -> Option<Gd<Camera2D>> {
    player.in_tree()?.get_viewport()?.get_camera_2d()
}

fn offset(camera: &Gd<Camera2D>, player: &Gd<Node2D>) -> Vector2 {
    player.get_global_position() - camera.get_global_position()
}
