//! Cutting the camera to a player who was moved, so that it does not sweep the level.

use godot::classes::Camera2D;
use godot::prelude::*;

use crate::engine::{Held, tree};

/// A cut in progress.
///
/// A camera that a script moves has not heard of the jump yet. So the cut is made again after the
/// game's next tick, and before each frame until then.
#[derive(Default)]
pub struct Cut {
    ticks_left: u8,
    /// Where a camera that may be chasing the player stood, and how far off.
    chaser: Option<(Gd<Camera2D>, f32)>,
}

impl Cut {
    /// Cuts now. `alone` is false if the camera may be framing another player too.
    pub fn start(player: &Gd<Node2D>, alone: bool) -> Self {
        let chaser = current(player).filter(|camera| alone && !tree::contains(player, camera));
        let chaser = chaser.map(|camera| (camera.clone(), gap(&camera, player)));
        let mut cut = Self { ticks_left: 2, chaser };
        cut.before_draw(player);
        cut
    }

    pub fn after_tick(&mut self, player: &Gd<Node2D>) {
        self.before_draw(player);
        self.ticks_left = self.ticks_left.saturating_sub(1);
    }

    pub fn before_draw(&mut self, player: &Gd<Node2D>) {
        if self.ticks_left == 0 {
            return;
        }
        self.catch_up(player);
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

    /// A script that eases the camera towards the player gives itself away by closing in on a
    /// player who is off screen. A fixed camera, or one that jumps from room to room, does not.
    fn catch_up(&mut self, player: &Gd<Node2D>) {
        let Some((camera, before)) = &self.chaser else { return };
        let Some(mut camera) = camera.in_tree() else { return };
        let view = camera.get_viewport_rect().size / camera.get_zoom();
        let offset = (player.get_global_position() - camera.get_global_position()).abs();
        let off_screen = offset.x > view.x / 2.0 || offset.y > view.y / 2.0;
        let centred =
            camera.get_anchor_mode() == godot::classes::camera_2d::AnchorMode::DRAG_CENTER;
        if centred && off_screen && gap(&camera, player) < before - 1.0 {
            camera.set_global_position(player.get_global_position());
            self.chaser = None;
        }
    }
}

fn current(player: &Gd<Node2D>) -> Option<Gd<Camera2D>> {
    player.in_tree()?.get_viewport()?.get_camera_2d()
}

fn gap(camera: &Gd<Camera2D>, player: &Gd<Node2D>) -> f32 {
    camera.get_global_position().distance_to(player.get_global_position())
}
