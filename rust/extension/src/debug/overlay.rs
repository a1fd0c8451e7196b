//! The panel that debug mode shows, and the node that hears its keys.

use std::rc::Weak;

use checkpoints_core::{PlayerId, Run, State};
use godot::classes::control::MouseFilter;
use godot::classes::node::{AutoTranslateMode, ProcessMode};
use godot::classes::text_server::AutowrapMode;
use godot::classes::{CanvasLayer, ICanvasLayer, InputEvent, RichTextLabel, StyleBoxFlat};
use godot::prelude::*;

use super::keys::{self, SHORTCUTS};
use crate::engine::{Held, defer};
use crate::level::Level;

/// Seconds between two updates of the text. Its timers show tenths.
const REFRESH: f64 = 0.1;
const MARGIN: f32 = 8.0;
/// The window height for which the sizes here are meant. A pixel-art game's is far smaller.
const DESIGN_HEIGHT: f32 = 540.0;

/// Debug mode's overlay.
#[derive(GodotClass)]
#[class(init, internal, base = CanvasLayer, rename = CheckpointDebugOverlay)]
pub struct DebugOverlay {
    level: Weak<Level>,
    panel: Option<Gd<RichTextLabel>>,
    /// Seconds since the text was updated. The first frame updates it.
    #[init(val = REFRESH)]
    age: f64,
    base: Base<CanvasLayer>,
}

impl DebugOverlay {
    /// An overlay for `level`.
    pub fn for_level(level: Weak<Level>) -> Gd<Self> {
        keys::register_all();

        let panel = new_panel();
        let mut overlay = Self::new_alloc();
        overlay.set_name("CheckpointsOverlay");
        // Above the game's own layers, and the fade.
        overlay.set_layer(128);
        overlay.set_process_mode(ProcessMode::ALWAYS);
        overlay.add_child(&panel);
        overlay.bind_mut().level = level;
        overlay.bind_mut().panel = Some(panel);
        overlay
    }
}

#[godot_api]
impl ICanvasLayer for DebugOverlay {
    fn process(&mut self, delta: f64) {
        self.age += delta;
        let Some(level) = self.level.upgrade() else { return };
        let Some(mut panel) = self.panel.alive() else { return };

        panel.set_visible(level.settings().debug_overlay);
        if self.age >= REFRESH && panel.is_visible() {
            self.age = 0.0;
            panel.set_text(&text(&level));
            place_at_top_right(&mut panel);
        }
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        // A game may have reloaded its Input Map, and to ask for a missing action is an engine error.
        keys::register_all();
        let pressed = SHORTCUTS.iter().find(|shortcut| event.is_action_pressed(shortcut.action));
        let Some(shortcut) = pressed else { return };
        if let Some(mut viewport) = self.base().get_viewport() {
            viewport.set_input_as_handled();
        }

        // The game's handlers may free the level, and this node with it.
        let level = self.level.clone();
        let command = shortcut.run;
        defer(move || {
            if let Some(level) = level.upgrade()
                && level.phase.has_begun()
            {
                level.prepare();
                if level.settings().debug {
                    command(&level);
                }
            }
        });
    }
}

fn new_panel() -> Gd<RichTextLabel> {
    let mut style = StyleBoxFlat::new_gd();
    style.set_bg_color(Color::from_rgba(0.05, 0.05, 0.08, 0.8));
    style.set_corner_radius_all(6);
    style.set_content_margin_all(10.0);

    let mut panel = RichTextLabel::new_alloc();
    panel.set_name("Panel");
    panel.set_use_bbcode(true);
    panel.set_fit_content(true);
    panel.set_scroll_active(false);
    panel.set_autowrap_mode(AutowrapMode::OFF);
    panel.set_custom_minimum_size(Vector2::new(250.0, 0.0));
    panel.set_mouse_filter(MouseFilter::IGNORE);
    panel.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    panel.add_theme_stylebox_override("normal", &style);
    panel.add_theme_font_size_override("normal_font_size", 13);
    panel
}

/// Fits the panel to its text, and shrinks it in a small window.
fn place_at_top_right(panel: &mut Gd<RichTextLabel>) {
    panel.reset_size();
    let view = panel.get_viewport_rect().size;
    let scale = (view.y / DESIGN_HEIGHT).min(1.0);
    panel.set_scale(Vector2::splat(scale));
    let x = view.x - (panel.get_size().x + MARGIN) * scale;
    panel.set_position(Vector2::new(x, MARGIN * scale));
}

/// The panel's BBCode: a title, the level's status and the keys.
fn text(level: &Level) -> String {
    let mut lines = vec![captioned("DEBUG MODE", "nothing is saved")];
    for line in status(level) {
        // A bracket in one of the game's names would begin a tag.
        lines.push(line.replace('[', "[lb]"));
    }
    lines.push(String::new());
    for shortcut in &SHORTCUTS {
        lines.push(captioned(&shortcut.binding(), shortcut.label));
    }
    lines.join("\n")
}

/// BBCode for `head` in orange, with `caption` in grey behind it.
fn captioned(head: &str, caption: &str) -> String {
    format!("[color=#ffb454]{head}[/color]  [color=#b8bcc8]{caption}[/color]")
}

/// A line for the active checkpoint, one for each player, and one for each kind of pickup.
fn status(level: &Level) -> Vec<String> {
    let order = level.checkpoints.warp_order();
    let active = level.checkpoints.active_id();
    level.run.read(|run| {
        let progress = run.progress();
        let name = match &active {
            Some(id) => progress.checkpoint_name(id),
            None => "Level start",
        };
        let (passed, total) = order.position(progress.route());

        let mut lines = vec![format!("{name}  ({passed} of {total})")];
        for player in 0..run.player_count() {
            lines.push(player_status(run, player));
        }
        for (kind, banked, loose) in progress.counts() {
            lines.push(format!("{kind}: {banked} banked, {loose} loose"));
        }
        lines
    })
}

fn player_status(run: &Run, player: PlayerId) -> String {
    let left = run.time_left(player);
    let state = match run.state(player) {
        State::Respawning => format!("Respawning {left:.1} s"),
        _ if run.is_teleporting() => format!("Teleporting {left:.1} s"),
        _ if run.in_grace(player) => format!("Protected {left:.1} s"),
        State::Fresh | State::Saved => "Alive".into(),
    };
    format!("{state}  |  deaths {}", run.progress().deaths(player))
}
