//! What is drawn over the 2D view. It is drawn in screen space, so it reads the same at any zoom.

use checkpoints_core::playtest::Playtest;
use godot::classes::{Control, EditorInterface, Font};
use godot::prelude::*;

use super::scan::{CheckpointInfo, SceneScan, property};
use super::torch::Site;
use crate::engine::Held;
use crate::level::Trigger;
use crate::nodes::CheckpointDoor;

const ROUTE: Color = Color::from_rgb(1.0, 0.71, 0.33);
const SPAWN: Color = Color::from_rgb(0.45, 0.92, 0.6);
const TELEPORT: Color = Color::from_rgb(0.78, 0.6, 1.0);
const DOOR: Color = Color::from_rgb(0.5, 0.8, 1.0);
const DANGER: Color = Color::from_rgb(1.0, 0.36, 0.36);
const IDLE: Color = Color::from_rgb(0.7, 0.72, 0.78);
const INK: Color = Color::from_rgb(0.1, 0.08, 0.12);

/// How far a number floats above its checkpoint, in level pixels: clear of the torch's flame.
const BADGE_HEIGHT: f32 = 68.0;
const BADGE_RADIUS: f32 = 11.0;

#[derive(PartialEq)]
enum Stroke {
    Solid,
    Dashed,
}

struct Pen {
    canvas: Gd<Control>,
    view: Transform2D,
    /// The editor's display scale.
    unit: f32,
    font: Gd<Font>,
}

/// Draws the scene's route, doors and fall line, the deaths of its playtests, and a torch that is being placed.
pub fn draw(
    canvas: Gd<Control>,
    scan: &SceneScan,
    playtest: &Playtest,
    new_torch: Option<&Site>,
) -> Option<()> {
    let (editor, font) = (EditorInterface::singleton(), canvas.get_theme_default_font()?);
    let view = editor.get_editor_viewport_2d()?.get_global_canvas_transform();
    let mut pen = Pen { canvas, view, unit: editor.get_editor_scale(), font };
    if let Some(y) = scan.fall_line() {
        pen.fall_line(y);
    }
    let route = scan.checkpoints.iter().filter(|info| info.enabled && info.order > 0);
    for (from, to) in route.clone().zip(route.skip(1)) {
        let start = from.exit().map_or_else(|| pen.badge_place(from), |_| view * from.spawn());
        pen.arrow(start, pen.badge_place(to), ROUTE.with_alpha(0.85), Stroke::Solid);
    }
    for checkpoint in &scan.checkpoints {
        pen.checkpoint(checkpoint);
    }
    for door in &scan.doors {
        pen.door(door);
    }
    if let Some(site) = new_torch {
        pen.new_torch(site);
    }
    let level: Transform2D = property(scan.root.as_ref()?, "global_transform").unwrap_or_default();
    for path in
        playtest.stretches().flat_map(|stretch| &stretch.deaths).filter(|path| path.len() > 1)
    {
        let points: PackedVector2Array =
            path.iter().map(|&point| view * level * Vector2::from_array(point)).collect();
        pen.canvas
            .draw_polyline_ex(&points, DANGER.with_alpha(0.5))
            .width(1.5 * pen.unit)
            .antialiased(true)
            .done();
    }
    for (place, deaths) in playtest.spots() {
        pen.death(level * Vector2::from_array(place), deaths);
    }
    Some(())
}

/// Where the fall line can be grabbed. It stays in view wherever the line is.
pub fn fall_line_handle(canvas: &Gd<Control>, view: Transform2D, y: f32) -> Rect2 {
    let unit = EditorInterface::singleton().get_editor_scale();
    let size = Vector2::new(90.0, 22.0) * unit;
    let top = ((view * Vector2::new(0.0, y)).y - size.y / 2.0)
        .min(canvas.get_size().y - 2.0 * size.y)
        .max(3.0 * size.y);
    Rect2::new(Vector2::new(30.0 * unit, top), size)
}

impl Pen {
    fn badge_place(&self, info: &CheckpointInfo) -> Vector2 {
        let height = (BADGE_HEIGHT * self.view.b.length() / self.unit).clamp(26.0, 160.0);
        self.view * info.position() + Vector2::UP * height * self.unit
    }

    fn checkpoint(&mut self, info: &CheckpointInfo) {
        let (foot, badge, spawn) =
            (self.view * info.position(), self.badge_place(info), self.view * info.spawn());
        if info.exit().is_some() {
            self.arrow(badge, spawn, TELEPORT, Stroke::Dashed);
            self.ring(spawn, TELEPORT, "exit");
        } else if info.spawn() != info.position() {
            self.line(foot, spawn, SPAWN.with_alpha(0.7), Stroke::Dashed);
            self.ring(spawn, SPAWN, "spawn");
        } else {
            self.ring(spawn, SPAWN, "");
        }
        let color = if info.enabled && info.order > 0 { ROUTE } else { IDLE };
        let color = if info.enabled { color } else { color.with_alpha(0.5) };
        let text = if info.order > 0 { info.order.to_string() } else { "–".into() };
        let radius = (BADGE_RADIUS + 2.0 * text.len().saturating_sub(3) as f32) * self.unit;
        self.canvas.draw_circle_ex(badge, radius + 1.5 * self.unit, INK).antialiased(true).done();
        self.canvas.draw_circle_ex(badge, radius, color).antialiased(true).done();
        self.text(badge, &text, INK);
    }

    /// Says where a door leads.
    fn door(&mut self, node: &Gd<CheckpointDoor>) {
        let (Some(node), Some(Trigger::Door(info))) = (node.in_tree(), Trigger::of(node)) else {
            return;
        };
        let scene = GString::from(&*info.door.scene).get_file().get_basename();
        let text = match &*info.door.target_door {
            _ if scene.is_empty() => "exit".into(),
            "" => format!("→ {scene}"),
            door => format!("→ {scene}: {door}"),
        };
        self.ring(self.view * info.spawn, DOOR, "");
        self.text(
            self.view * node.get_global_position() + Vector2::UP * 20.0 * self.unit,
            &text,
            DOOR,
        );
    }

    fn new_torch(&mut self, site: &Site) {
        let bounds = self.view * site.bounds();
        self.canvas.draw_rect(bounds, ROUTE.with_alpha(0.35));
        self.canvas.draw_rect_ex(bounds, ROUTE).filled(false).width(1.5 * self.unit).done();
        let above = Vector2::new(bounds.center().x, bounds.position.y - 12.0 * self.unit);
        self.text(above, &site.order.to_string(), ROUTE);
    }

    fn ring(&mut self, place: Vector2, color: Color, label: &str) {
        let ring = self.canvas.draw_circle_ex(place, 5.0 * self.unit, color);
        ring.filled(false).width(2.0 * self.unit).antialiased(true).done();
        self.text(place + Vector2::DOWN * 16.0 * self.unit, label, color);
    }

    fn fall_line(&mut self, y: f32) {
        let handle = fall_line_handle(&self.canvas, self.view, y);
        let (size, y) = (self.canvas.get_size(), (self.view * Vector2::new(0.0, y)).y);
        let band = 28.0 * self.unit;
        if (-band..size.y).contains(&y) {
            let below = Rect2::from_components(0.0, y, size.x, band);
            self.canvas.draw_rect(below, DANGER.with_alpha(0.14));
            self.line(Vector2::new(0.0, y), Vector2::new(size.x, y), DANGER, Stroke::Dashed);
        }
        self.canvas.draw_rect(handle, DANGER);
        let way = if y > handle.end().y {
            " ↓"
        } else if y < handle.position.y {
            " ↑"
        } else {
            ""
        };
        self.text(handle.center(), &format!("fall line{way}"), INK);
    }

    fn death(&mut self, place: Vector2, deaths: usize) {
        let (place, arm) = (self.view * place, 5.0 * self.unit);
        if deaths > 1 {
            let radius = (12.0 + 4.0 * (deaths as f32).sqrt()) * self.unit;
            self.canvas
                .draw_circle_ex(place, radius, DANGER.with_alpha(0.35))
                .antialiased(true)
                .done();
            self.text(
                place + Vector2::UP * (radius + 8.0 * self.unit),
                &format!("{deaths} deaths"),
                DANGER,
            );
        }
        for (color, width) in [(INK, 5.0), (DANGER, 2.5)] {
            for way in [Vector2::new(arm, arm), Vector2::new(arm, -arm)] {
                let stroke = self.canvas.draw_line_ex(place - way, place + way, color);
                stroke.width(width * self.unit).antialiased(true).done();
            }
        }
    }

    /// A line that stops short of the marks at its ends.
    fn arrow(&mut self, from: Vector2, to: Vector2, color: Color, stroke: Stroke) {
        let gap = (BADGE_RADIUS + 4.0) * self.unit;
        if from.distance_to(to) <= gap * 3.0 {
            return;
        }
        let way = (to - from).normalized_or_zero();
        let (tip, head) = (to - way * gap, 10.0 * self.unit);
        let (back, side) = (tip - way * head, way.orthogonal() * head * 0.5);
        self.line(from + way * gap, back, color, stroke);
        self.canvas.draw_colored_polygon(&[tip, back + side, back - side].into(), color);
    }

    fn line(&mut self, from: Vector2, to: Vector2, color: Color, stroke: Stroke) {
        let width = 1.5 * self.unit;
        // At a high zoom a long line would have millions of dashes.
        if stroke == Stroke::Dashed && from.distance_to(to) < 20_000.0 {
            let dashes = self.canvas.draw_dashed_line_ex(from, to, color);
            dashes.width(width).dash(7.0 * self.unit).done();
        } else {
            self.canvas.draw_line_ex(from, to, color).width(width).antialiased(true).done();
        }
    }

    /// Light text gets a dark outline, so that it reads on any level.
    fn text(&mut self, middle: Vector2, text: &str, color: Color) {
        let size = (14.0 * self.unit) as i32;
        let width = self.font.get_string_size_ex(text).font_size(size).done().x;
        let start = middle + Vector2::new(-width / 2.0, size as f32 * 0.36);
        if color != INK {
            let outline = self.canvas.draw_string_outline_ex(&self.font, start, text);
            outline.font_size(size).size((4.0 * self.unit) as i32).modulate(INK).done();
        }
        self.canvas.draw_string_ex(&self.font, start, text).font_size(size).modulate(color).done();
    }
}
