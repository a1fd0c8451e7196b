//! The fade to black over deaths, doors and teleports. It lives under the tree's root, so that it
//! lasts through a change of scene.

use std::cell::{Cell, RefCell};

use godot::classes::control::{LayoutPreset, MouseFilter};
use godot::classes::{CanvasLayer, ColorRect};
use godot::prelude::*;

use crate::engine::{Held, tree};

/// Seconds between two levels for which the screen stays dark and the last `fade_time` holds.
const MAX_GAP: f64 = 0.5;

/// The game's one fade.
#[derive(Default)]
pub struct Fade {
    /// The `fade_time` of the indicator that was last in the tree.
    requested_time: Cell<f64>,
    seconds_since_request: Cell<f64>,
    seconds_without_level: Cell<f64>,
    /// From 0 for clear to 1 for black.
    darkness: Cell<f64>,
    screen: RefCell<Option<Gd<ColorRect>>>,
}

impl Fade {
    /// An indicator that fades calls this on every frame.
    pub fn request(&self, seconds: f64) {
        self.requested_time.set(seconds);
        self.seconds_since_request.set(0.0);
    }

    /// Seconds that a fade out takes now.
    pub fn time(&self) -> f64 {
        if self.seconds_since_request.get() < MAX_GAP { self.requested_time.get() } else { 0.0 }
    }

    /// Whether it covers nothing of the screen.
    pub fn is_clear(&self) -> bool {
        self.darkness.get() == 0.0
    }

    /// `time_to_move` is the seconds until the players are taken elsewhere. None if no level runs.
    pub fn update(&self, delta: f64, time_to_move: Option<f64>) {
        self.seconds_since_request.update(|seconds| seconds + delta);
        match time_to_move {
            Some(_) => self.seconds_without_level.set(0.0),
            None => self.seconds_without_level.update(|seconds| seconds + delta),
        }

        let darkness = self.next_darkness(delta, time_to_move);
        if self.darkness.replace(darkness) != darkness {
            self.show(darkness);
        }
    }

    fn next_darkness(&self, delta: f64, time_to_move: Option<f64>) -> f64 {
        let seconds = self.requested_time.get();
        let before = self.darkness.get();
        let lighter = if seconds > 0.0 { (before - delta / seconds).max(0.0) } else { 0.0 };
        match time_to_move {
            Some(left) if left < self.time() => {
                // It is black by the frame before the move. If the last fade has not cleared yet,
                // the screen does not jump to a lighter shade.
                let left_next_frame = (left - delta).max(0.0);
                (1.0 - left_next_frame / seconds).max(lighter)
            }
            // The next level is on its way.
            None if self.seconds_without_level.get() < MAX_GAP => before,
            _ => lighter,
        }
    }

    fn show(&self, darkness: f64) {
        // It is made when it is first needed, and again if the game has freed it.
        let known = self.screen.borrow().alive();
        let Some(mut screen) = known.or_else(add_screen) else { return };
        self.screen.replace(Some(screen.clone()));
        screen.set_color(Color::BLACK.with_alpha(darkness as f32));
        screen.set_visible(darkness > 0.0);
    }
}

fn add_screen() -> Option<Gd<ColorRect>> {
    let root = tree::root()?;

    let mut layer = CanvasLayer::new_alloc();
    layer.set_name("CheckpointsFade");
    // Above the game's own layers, and below debug mode's overlay.
    layer.set_layer(127);

    let mut screen = ColorRect::new_alloc();
    screen.set_name("Screen");
    screen.set_anchors_preset(LayoutPreset::FULL_RECT);
    screen.set_mouse_filter(MouseFilter::IGNORE);

    layer.add_child(&screen);
    tree::add_internal(&root, layer.upcast());
    Some(screen)
}
