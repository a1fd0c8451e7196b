//! The fade to black over deaths, doors and teleports. It lives under the tree's root, so that it
//! lasts through a change of scene.

use std::cell::{Cell, RefCell};

use godot::classes::control::{LayoutPreset, MouseFilter};
use godot::classes::{CanvasLayer, ColorRect};
use godot::prelude::*;

use crate::engine::{Held, tree};

/// Seconds between two levels for which the screen stays dark and the last `fade_time` holds.
const MAX_GAP: f64 = 0.5;

#[derive(Default)]
pub struct Fade {
    /// The `fade_time` of the indicator that was last in the tree, and seconds since it was.
    time: Cell<(f64, f64)>,
    darkness: Cell<f64>,
    waited: Cell<f64>,
    screen: RefCell<Option<Gd<ColorRect>>>,
}

impl Fade {
    /// An indicator that fades calls this on every frame.
    pub fn request(&self, seconds: f64) {
        self.time.set((seconds, 0.0));
    }

    /// Seconds that a fade out takes now.
    pub fn time(&self) -> f64 {
        let (seconds, age) = self.time.get();
        if age < MAX_GAP { seconds } else { 0.0 }
    }

    /// `time_to_move` is the seconds until the players are taken elsewhere. None if no level runs.
    pub fn update(&self, delta: f64, time_to_move: Option<f64>) {
        let (seconds, age) = self.time.get();
        self.time.set((seconds, age + delta));
        self.waited.set(if time_to_move.is_some() { 0.0 } else { self.waited.get() + delta });
        let before = self.darkness.get();
        let lighter = if seconds > 0.0 { (before - delta / seconds).max(0.0) } else { 0.0 };
        let darkness = match time_to_move {
            Some(left) if left < self.time() => {
                (1.0 - (left - delta).max(0.0) / seconds).max(lighter)
            }
            None if self.waited.get() < MAX_GAP => before,
            _ => lighter,
        };
        self.darkness.set(darkness);
        if darkness != before {
            self.show(darkness);
        }
    }

    fn show(&self, darkness: f64) {
        let known = self.screen.borrow().alive();
        let Some(mut screen) = known.or_else(add_screen) else { return };
        self.screen.replace(Some(screen.clone()));
        screen.set_color(Color::BLACK.with_alpha(darkness as f32));
        screen.set_visible(darkness > 0.0);
    }
}

fn add_screen() -> Option<Gd<ColorRect>> {
    let root = tree::root()?;
    let (mut layer, mut screen) = (CanvasLayer::new_alloc(), ColorRect::new_alloc());
    layer.set_name("CheckpointsFade");
    layer.set_layer(127);
    screen.set_name("Screen");
    screen.set_anchors_preset(LayoutPreset::FULL_RECT);
    screen.set_mouse_filter(MouseFilter::IGNORE);
    layer.add_child(&screen);
    tree::add_internal(&root, layer.upcast());
    Some(screen)
}
