//! The indicator's labels and its arrow.

use checkpoints_core::Split;
use godot::classes::control::{GrowDirection, LayoutPreset};
use godot::classes::node::{AutoTranslateMode, InternalMode};
use godot::classes::{Control, Label, Polygon2D};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use crate::engine::Held;

const MARGIN: f32 = 16.0;
const ARROW_COLOR: Color = Color::from_rgb(1.0, 0.72, 0.3);
const AHEAD_COLOR: Color = Color::from_rgb(0.5, 0.95, 0.55);
const BEHIND_COLOR: Color = Color::from_rgb(1.0, 0.55, 0.5);

/// Internal children of the indicator. A game can free them all the same.
pub struct Widgets {
    pub notice: Gd<Label>,
    pub saved: Gd<Label>,
    pub counts: Gd<Label>,
    pub time: Gd<Label>,
    split: Gd<Label>,
    arrow: Gd<Polygon2D>,
}

impl Widgets {
    pub fn add_to(parent: &mut Gd<Control>) -> Self {
        let corner = Vector2::splat(MARGIN);
        let below_top = Vector2::new(0.0, MARGIN * 4.0);
        let mut notice = add_label(parent, "Notice", LayoutPreset::CENTER_TOP, below_top);
        notice.set_horizontal_alignment(HorizontalAlignment::CENTER);
        let saved = add_label(parent, "Saved", LayoutPreset::BOTTOM_RIGHT, -corner);
        let counts = add_label(parent, "Counts", LayoutPreset::TOP_LEFT, corner);

        let top_right = Vector2::new(-MARGIN, MARGIN);
        let time = add_label(parent, "Time", LayoutPreset::TOP_RIGHT, top_right);
        let split = add_label(parent, "Split", LayoutPreset::TOP_RIGHT, top_right);

        let mut arrow = Polygon2D::new_alloc();
        let outline = [(12.0, 0.0), (-9.0, 10.0), (-4.0, 0.0), (-9.0, -10.0)];
        arrow.set_name("Arrow");
        arrow.set_polygon(&outline.map(Vector2::from_tuple).into());
        arrow.set_antialiased(true);
        arrow.hide();
        parent.add_child_ex(&arrow).internal(InternalMode::FRONT).done();
        Self { notice, saved, counts, time, split, arrow }
    }

    /// Shows under the clock how far `split` is from the best, or its time if there is no best.
    pub fn show_split(&self, indicator: &Control, split: Option<Split>, opacity: Option<f64>) {
        let (Some(split), Some(_)) = (split, opacity) else {
            return show_text(&self.split, "", None);
        };
        let (Some(mut label), Some(clock)) = (self.split.alive(), self.time.alive()) else {
            return;
        };

        let difference = split.time - split.best_time;
        if split.best_time <= 0.0 {
            show_text(&label, &format_time(split.time), opacity);
            label.set_self_modulate(Color::WHITE);
        } else {
            show_text(&label, &format!("{difference:+.2}"), opacity);
            label.set_self_modulate(if difference <= 0.0 {
                theme_color(indicator, "ahead_color", AHEAD_COLOR)
            } else {
                theme_color(indicator, "behind_color", BEHIND_COLOR)
            });
        }

        // The theme decides how tall the clock is.
        let below_clock = Vector2::new(-MARGIN, MARGIN + clock.get_minimum_size().y);
        label.set_begin(below_clock);
        label.set_end(below_clock);
    }

    /// Points the arrow at the global `target`, if that is off the screen, and hides it otherwise.
    pub fn point_arrow(&self, indicator: &Control, target: Option<Vector2>) {
        let Some(mut arrow) = self.arrow.alive() else { return };
        let Some(target) = target.and_then(|target| local_if_off_screen(indicator, target)) else {
            return arrow.hide();
        };

        // It stands where the line from the middle to the target leaves the indicator.
        let middle = indicator.get_size() / 2.0;
        let way = target - middle;
        let share_inside = (middle - Vector2::splat(MARGIN * 1.5)) / way.abs();
        arrow.set_position(middle + way * share_inside.x.min(share_inside.y));
        arrow.set_rotation(way.angle());
        arrow.set_color(theme_color(indicator, "arrow_color", ARROW_COLOR));
        arrow.show();
    }
}

/// Shows `text` at this `opacity`. With no text or no opacity the label is hidden.
pub fn show_text(label: &Gd<Label>, text: &str, opacity: Option<f64>) {
    let Some(mut label) = label.alive() else { return };
    label.set_visible(opacity.is_some() && !text.is_empty());
    if let Some(opacity) = opacity {
        label.set_text(text);
        label.set_modulate(Color::WHITE.with_alpha(opacity as f32));
    }
}

/// Minutes, seconds and hundredths, such as `1:05.20`, with hours if there are any.
pub fn format_time(seconds: f64) -> String {
    let all_hundredths = (seconds * 100.0).round() as u64;
    let hundredths = all_hundredths % 100;
    let seconds = all_hundredths / 100 % 60;
    let minutes = all_hundredths / 6_000 % 60;
    match all_hundredths / 360_000 {
        0 => format!("{minutes}:{seconds:02}.{hundredths:02}"),
        hours => format!("{hours}:{minutes:02}:{seconds:02}.{hundredths:02}"),
    }
}

/// A label at `offset` from one `anchor` of `parent`. It grows away from the edges that it is at.
fn add_label(
    parent: &mut Gd<Control>,
    name: &str,
    anchor: LayoutPreset,
    offset: Vector2,
) -> Gd<Label> {
    let mut label = Label::new_alloc();
    label.set_name(name);
    label.set_theme_type_variation(&format!("Checkpoint{name}"));
    // Its text is translated before the numbers are filled in.
    label.set_auto_translate_mode(AutoTranslateMode::DISABLED);

    label.set_anchors_preset(anchor);
    label.set_h_grow_direction(match anchor {
        LayoutPreset::TOP_LEFT => GrowDirection::END,
        LayoutPreset::CENTER_TOP => GrowDirection::BOTH,
        _ => GrowDirection::BEGIN,
    });
    label.set_v_grow_direction(match anchor {
        LayoutPreset::BOTTOM_RIGHT => GrowDirection::BEGIN,
        _ => GrowDirection::END,
    });
    label.set_begin(offset);
    label.set_end(offset);
    parent.add_child_ex(&label).internal(InternalMode::FRONT).done();
    label
}

/// The global `point` in the indicator's coordinates, unless it is on the screen.
fn local_if_off_screen(indicator: &Control, point: Vector2) -> Option<Vector2> {
    let viewport = indicator.get_viewport()?;
    let on_screen = viewport.get_canvas_transform() * point;
    let own = indicator.get_global_transform_with_canvas();
    // An indicator that is scaled to nothing has no inverse.
    if viewport.get_visible_rect().contains_point(on_screen) || own.determinant() == 0.0 {
        return None;
    }
    Some(own.affine_inverse() * on_screen)
}

fn theme_color(indicator: &Control, name: &str, default: Color) -> Color {
    if indicator.has_theme_color(name) { indicator.get_theme_color(name) } else { default }
}
