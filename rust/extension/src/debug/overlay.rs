//! The panel that debug mode shows, and the node that hears its keys.

use std::rc::Weak;

use checkpoints_core::State;
use godot::classes::control::MouseFilter;
use godot::classes::node::{AutoTranslateMode, ProcessMode};
use godot::classes::text_server::AutowrapMode;
use godot::classes::{CanvasLayer, ICanvasLayer, InputEvent, RichTextLabel, StyleBoxFlat};
use godot::prelude::*;

use super::keys::{SHORTCUTS, Shortcut};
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
    #[init(val = REFRESH)]
    age: f64,
    base: Base<CanvasLayer>,
}

impl DebugOverlay {
    /// An overlay for `level`.
    pub fn for_level(level: Weak<Level>) -> Gd<Self> {
        for shortcut in &SHORTCUTS {
            shortcut.register();
        }
        let (mut overlay, panel) = (Self::new_alloc(), new_panel());
        overlay.set_name("CheckpointsOverlay");
        overlay.set_layer(128);
        overlay.set_process_mode(ProcessMode::ALWAYS);
        overlay.add_child(&panel);
        let mut state = overlay.bind_mut();
        (state.level, state.panel) = (level, Some(panel));
        drop(state);
        overlay
    }
}

#[godot_api]
impl ICanvasLayer for DebugOverlay {
    fn process(&mut self, delta: f64) {
        self.age += delta;
        let (Some(level), Some(mut panel)) = (self.level.upgrade(), self.panel.alive()) else {
            return;
        };
        panel.set_visible(level.settings().debug_overlay);
        if self.age >= REFRESH && panel.is_visible() {
            self.age = 0.0;
            panel.set_text(&text(&level));
            panel.reset_size();
            let view = panel.get_viewport_rect().size;
            let scale = (view.y / DESIGN_HEIGHT).min(1.0);
            panel.set_scale(Vector2::splat(scale));
            let x = view.x - (panel.get_size().x + MARGIN) * scale;
            panel.set_position(Vector2::new(x, MARGIN * scale));
        }
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        for shortcut in &SHORTCUTS {
            shortcut.register();
        }
        let Some(shortcut) =
            SHORTCUTS.iter().find(|shortcut| event.is_action_pressed(shortcut.action))
        else {
            return;
        };
        if let Some(mut viewport) = self.base().get_viewport() {
            viewport.set_input_as_handled();
        }
        // The game's handlers may free the level, and this node with it.
        let (level, run) = (self.level.clone(), shortcut.run);
        defer(move || {
            if let Some(level) = level.upgrade().filter(|level| level.phase.has_begun()) {
                level.prepare();
                if level.settings().debug {
                    run(&level);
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

/// The active checkpoint, each player's state, and each kind's counts.
fn status(level: &Level) -> Vec<String> {
    let (order, active) = (level.checkpoints.warp_order(), level.checkpoints.active_id());
    level.run.read(|run| {
        let (passed, total) = order.position(run.progress().route());
        let checkpoint = format!(
            "{}  ({passed} of {total})",
            active.as_deref().map_or("Level start", |id| run.progress().checkpoint_name(id))
        );
        let life = |player| {
            let (left, deaths) = (run.time_left(player), run.progress().deaths(player));
            let state = match run.state(player) {
                State::Respawning => format!("Respawning {left:.1} s"),
                _ if run.is_teleporting() => format!("Teleporting {left:.1} s"),
                _ if run.in_grace(player) => format!("Protected {left:.1} s"),
                State::Fresh | State::Saved => "Alive".into(),
            };
            format!("{state}  |  deaths {deaths}")
        };
        let count = |(kind, banked, loose)| format!("{kind}: {banked} banked, {loose} loose");
        let counts = run.progress().counts().into_iter().map(count);
        [checkpoint].into_iter().chain((0..run.player_count()).map(life)).chain(counts).collect()
    })
}

fn text(level: &Level) -> String {
    let facts = status(level).into_iter().map(|line| line.replace('[', "[lb]"));
    let key = |shortcut: &Shortcut| {
        let (binding, label) = (shortcut.binding(), shortcut.label);
        format!("[color=#ffb454]{binding}[/color]  [color=#b8bcc8]{label}[/color]")
    };
    let title =
        "[color=#ffb454]DEBUG MODE[/color]  [color=#b8bcc8]nothing is saved[/color]".to_owned();
    let lines = [title].into_iter().chain(facts).chain([String::new()]);
    lines.chain(SHORTCUTS.iter().map(key)).collect::<Vec<_>>().join("\n")
}
