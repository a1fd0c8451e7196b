//! What is drawn over the 2D view. It is drawn in screen space, so it reads the same at any zoom.

use godot::classes::{Control, EditorInterface, Font};
use godot::prelude::*;

use super::survey::Stop;

const ROUTE: Color = Color::from_rgb(1.0, 0.71, 0.33);
const SPAWN: Color = Color::from_rgb(0.45, 0.92, 0.6);
const TELEPORT: Color = Color::from_rgb(0.78, 0.6, 1.0);
const DANGER: Color = Color::from_rgb(1.0, 0.36, 0.36);
const IDLE: Color = Color::from_rgb(0.7, 0.72, 0.78);
const INK: Color = Color::from_rgb(0.1, 0.08, 0.12);

/// How far a number floats above its checkpoint, in level pixels: clear of the torch's flame.
const BADGE_HEIGHT: f32 = 68.0;
const BADGE_RADIUS: f32 = 11.0;

/// All that is drawn, in global positions. The view is redrawn when it changes.
#[derive(Clone, Default, PartialEq)]
pub struct Picture {
    pub stops: Vec<Stop>,
    pub fall_line: Option<f32>,
    pub deaths: Vec<Vector2>,
}

struct Pen {
    canvas: Gd<Control>,
    view: Transform2D,
    /// The editor's display scale.
    unit: f32,
    font: Gd<Font>,
}

impl Picture {
    pub fn draw(&self, canvas: Gd<Control>) {
        let editor = EditorInterface::singleton();
        let (Some(viewport), Some(font)) =
            (editor.get_editor_viewport_2d(), canvas.get_theme_default_font())
        else {
            return;
        };
        let view = viewport.get_global_canvas_transform();
        let mut pen = Pen { canvas, view, unit: editor.get_editor_scale(), font };
        self.fall_line.into_iter().for_each(|y| pen.fall_line(y));
        let route: Vec<_> = self.stops.iter().filter(|it| it.enabled && it.order > 0).collect();
        for pair in route.windows(2) {
            let from =
                if pair[0].teleports { view * pair[0].spawn } else { pen.badge_place(pair[0]) };
            pen.arrow(from, pen.badge_place(pair[1]), ROUTE.with_alpha(0.85), false);
        }
        self.stops.iter().for_each(|stop| pen.stop(stop));
        self.deaths.iter().for_each(|&place| pen.death(place));
    }
}

impl Pen {
    fn badge_place(&self, stop: &Stop) -> Vector2 {
        let height =
            (BADGE_HEIGHT * self.view.b.length()).clamp(26.0 * self.unit, 160.0 * self.unit);
        self.view * stop.position + Vector2::UP * height
    }

    fn stop(&mut self, stop: &Stop) {
        let (foot, badge, spawn) =
            (self.view * stop.position, self.badge_place(stop), self.view * stop.spawn);
        if stop.teleports {
            self.arrow(badge, spawn, TELEPORT, true);
            self.ring(spawn, TELEPORT, "exit");
        } else if stop.spawn != stop.position {
            self.line(foot, spawn, SPAWN.with_alpha(0.7), true);
            self.ring(spawn, SPAWN, "spawn");
        } else {
            self.ring(spawn, SPAWN, "");
        }
        let color = if stop.enabled && stop.order > 0 { ROUTE } else { IDLE };
        let color = if stop.enabled { color } else { color.with_alpha(0.5) };
        let text = if stop.order > 0 { stop.order.to_string() } else { "–".into() };
        let radius = (BADGE_RADIUS + 2.0 * text.len().saturating_sub(3) as f32) * self.unit;
        self.canvas.draw_circle_ex(badge, radius + 1.5 * self.unit, INK).antialiased(true).done();
        self.canvas.draw_circle_ex(badge, radius, color).antialiased(true).done();
        self.text(badge, &text, INK, false);
    }

    fn ring(&mut self, place: Vector2, color: Color, label: &str) {
        let ring = self.canvas.draw_circle_ex(place, 5.0 * self.unit, color);
        ring.filled(false).width(2.0 * self.unit).antialiased(true).done();
        self.text(place + Vector2::DOWN * 16.0 * self.unit, label, color, true);
    }

    fn fall_line(&mut self, y: f32) {
        let (size, y) = (self.canvas.get_size(), (self.view * Vector2::new(0.0, y)).y);
        let band = 28.0 * self.unit;
        if (-band..size.y).contains(&y) {
            self.canvas
                .draw_rect(Rect2::from_components(0.0, y, size.x, band), DANGER.with_alpha(0.14));
            self.line(Vector2::new(0.0, y), Vector2::new(size.x, y), DANGER, true);
            self.text(
                Vector2::new(60.0 * self.unit, y + 14.0 * self.unit),
                "fall line",
                DANGER,
                true,
            );
        }
    }

    fn death(&mut self, place: Vector2) {
        let (place, arm) = (self.view * place, 5.0 * self.unit);
        for (color, width) in [(INK, 5.0), (DANGER, 2.5)] {
            for way in [Vector2::new(arm, arm), Vector2::new(arm, -arm)] {
                let stroke = self.canvas.draw_line_ex(place - way, place + way, color);
                stroke.width(width * self.unit).antialiased(true).done();
            }
        }
    }

    /// A line that stops short of the marks at its ends.
    fn arrow(&mut self, from: Vector2, to: Vector2, color: Color, dashed: bool) {
        let gap = (BADGE_RADIUS + 4.0) * self.unit;
        let Some(way) = (to - from).try_normalized().filter(|_| from.distance_to(to) > gap * 3.0)
        else {
            return;
        };
        let (tip, head) = (to - way * gap, 10.0 * self.unit);
        let (back, side) = (tip - way * head, way.orthogonal() * head * 0.5);
        self.line(from + way * gap, back, color, dashed);
        self.canvas.draw_colored_polygon(&[tip, back + side, back - side].into(), color);
    }

    fn line(&mut self, from: Vector2, to: Vector2, color: Color, dashed: bool) {
        let width = 1.5 * self.unit;
        // At a high zoom a long line would have millions of dashes.
        if dashed && from.distance_to(to) < 20_000.0 {
            self.canvas
                .draw_dashed_line_ex(from, to, color)
                .width(width)
                .dash(7.0 * self.unit)
                .done();
        } else {
            self.canvas.draw_line_ex(from, to, color).width(width).antialiased(true).done();
        }
    }

    fn text(&mut self, middle: Vector2, text: &str, color: Color, outlined: bool) {
        let size = (14.0 * self.unit) as i32;
        let width = self.font.get_string_size_ex(text).font_size(size).done().x;
        let start = middle + Vector2::new(-width / 2.0, size as f32 * 0.36);
        if outlined {
            let outline = self.canvas.draw_string_outline_ex(&self.font, start, text);
            outline.font_size(size).size((4.0 * self.unit) as i32).modulate(INK).done();
        }
        self.canvas.draw_string_ex(&self.font, start, text).font_size(size).modulate(color).done();
    }
}
