//! What is drawn over the 2D view. It is drawn in screen space, so it reads the same at any zoom.

use checkpoints_core::Point;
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

/// Draws on the 2D view.
struct Pen {
    canvas: Gd<Control>,
    /// From the scene's global coordinates to the screen.
    view: Transform2D,
    /// The editor's display scale.
    unit: f32,
    font: Gd<Font>,
}

/// Draws the scene's route, doors and fall line, the deaths of its playtests, and a torch that is being placed.
pub fn draw(canvas: Gd<Control>, scan: &SceneScan, playtest: &Playtest, new_torch: Option<&Site>) {
    let Some(mut pen) = Pen::new(canvas) else { return };

    // What is drawn later lies on top.
    if let Some(y) = scan.fall_line() {
        pen.fall_line(y);
    }
    pen.route(&scan.checkpoints);
    for checkpoint in &scan.checkpoints {
        pen.checkpoint(checkpoint);
    }
    for door in &scan.doors {
        pen.door(door);
    }
    if let Some(site) = new_torch {
        pen.new_torch(site);
    }
    if let Some(root) = &scan.root {
        pen.deaths(playtest, property(root, "global_transform").unwrap_or_default());
    }
}

/// The transform from the scene's global coordinates to those of the 2D view's canvas.
pub fn view_transform() -> Option<Transform2D> {
    Some(EditorInterface::singleton().get_editor_viewport_2d()?.get_global_canvas_transform())
}

/// Where the fall line can be grabbed. It stays in view wherever the line is.
pub fn fall_line_handle(canvas: &Gd<Control>, view: Transform2D, y: f32) -> Rect2 {
    let unit = EditorInterface::singleton().get_editor_scale();
    let size = Vector2::new(90.0, 22.0) * unit;
    let on_line = (view * Vector2::new(0.0, y)).y - size.y / 2.0;
    // `clamp` would panic in a view so small that the two limits cross.
    let top = on_line.min(canvas.get_size().y - 2.0 * size.y).max(3.0 * size.y);
    Rect2::new(Vector2::new(30.0 * unit, top), size)
}

fn is_on_route(info: &CheckpointInfo) -> bool {
    info.enabled && info.order > 0
}

impl Pen {
    fn new(canvas: Gd<Control>) -> Option<Self> {
        let font = canvas.get_theme_default_font()?;
        let unit = EditorInterface::singleton().get_editor_scale();
        Some(Self { canvas, view: view_transform()?, unit, font })
    }

    /// An arrow from each numbered checkpoint to the next.
    fn route(&mut self, checkpoints: &[CheckpointInfo]) {
        let route: Vec<_> = checkpoints.iter().filter(|info| is_on_route(info)).collect();
        for [from, to] in route.array_windows() {
            // After a teleport, play goes on from its exit.
            let start = match from.exit() {
                Some(_) => self.view * from.spawn(),
                None => self.badge_place(from),
            };
            self.arrow(start, self.badge_place(to), ROUTE.with_alpha(0.85), Stroke::Solid);
        }
    }

    /// Where a checkpoint's number is on the screen. Its height follows the zoom only within limits.
    fn badge_place(&self, info: &CheckpointInfo) -> Vector2 {
        let zoom = self.view.b.length();
        let height = (BADGE_HEIGHT * zoom / self.unit).clamp(26.0, 160.0);
        self.view * info.position() + Vector2::UP * height * self.unit
    }

    /// Marks where a checkpoint puts the player, and shows its number.
    fn checkpoint(&mut self, info: &CheckpointInfo) {
        let badge = self.badge_place(info);
        let spawn = self.view * info.spawn();
        if info.exit().is_some() {
            self.arrow(badge, spawn, TELEPORT, Stroke::Dashed);
            self.ring(spawn, TELEPORT, "exit");
        } else if info.spawn() != info.position() {
            self.line(self.view * info.position(), spawn, SPAWN.with_alpha(0.7), Stroke::Dashed);
            self.ring(spawn, SPAWN, "spawn");
        } else {
            self.ring(spawn, SPAWN, "");
        }

        let color = if is_on_route(info) {
            ROUTE
        } else if info.enabled {
            IDLE
        } else {
            IDLE.with_alpha(0.5)
        };
        let text = if info.order > 0 { info.order.to_string() } else { "–".into() };
        self.badge(badge, &text, color);
    }

    /// A disc with a dark rim, which grows for a text of more than three digits.
    fn badge(&mut self, place: Vector2, text: &str, color: Color) {
        let radius = (BADGE_RADIUS + 2.0 * text.len().saturating_sub(3) as f32) * self.unit;
        self.canvas.draw_circle_ex(place, radius + 1.5 * self.unit, INK).antialiased(true).done();
        self.canvas.draw_circle_ex(place, radius, color).antialiased(true).done();
        self.text(place, text, INK);
    }

    /// Says where a door leads.
    fn door(&mut self, node: &Gd<CheckpointDoor>) {
        let Some(node) = node.in_tree() else { return };
        let Some(Trigger::Door(info)) = Trigger::of(&node) else { return };

        let scene = GString::from(&*info.door.scene).get_file().get_basename();
        let text = match &*info.door.target_door {
            _ if scene.is_empty() => "exit".into(),
            "" => format!("→ {scene}"),
            door => format!("→ {scene}: {door}"),
        };

        let above = self.view * node.get_global_position() + Vector2::UP * 20.0 * self.unit;
        self.ring(self.view * info.spawn, DOOR, "");
        self.text(above, &text, DOOR);
    }

    /// The outline of the torch that a click would add, with its order.
    fn new_torch(&mut self, site: &Site) {
        let bounds = self.view * site.bounds();
        self.canvas.draw_rect(bounds, ROUTE.with_alpha(0.35));
        self.canvas.draw_rect_ex(bounds, ROUTE).filled(false).width(1.5 * self.unit).done();
        let above = Vector2::new(bounds.center().x, bounds.position.y - 12.0 * self.unit);
        self.text(above, &site.order.to_string(), ROUTE);
    }

    /// A small circle, with `label` under it.
    fn ring(&mut self, place: Vector2, color: Color, label: &str) {
        let ring = self.canvas.draw_circle_ex(place, 5.0 * self.unit, color);
        ring.filled(false).width(2.0 * self.unit).antialiased(true).done();
        self.text(place + Vector2::DOWN * 16.0 * self.unit, label, color);
    }

    /// The line at the level's `y`, with a band below it, and its handle.
    fn fall_line(&mut self, y: f32) {
        let handle = fall_line_handle(&self.canvas, self.view, y);
        let size = self.canvas.get_size();
        let y = (self.view * Vector2::new(0.0, y)).y;

        let band = 28.0 * self.unit;
        if (-band..size.y).contains(&y) {
            let below = Rect2::from_components(0.0, y, size.x, band);
            self.canvas.draw_rect(below, DANGER.with_alpha(0.14));
            self.line(Vector2::new(0.0, y), Vector2::new(size.x, y), DANGER, Stroke::Dashed);
        }

        // The handle of a line that is out of view points to it.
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

    /// The path of each fall, and a cross wherever players died. `level` is the root's transform.
    fn deaths(&mut self, playtest: &Playtest, level: Transform2D) {
        for stretch in playtest.stretches() {
            for path in &stretch.deaths {
                // A hit has only the one point.
                if path.len() > 1 {
                    self.fall(path, self.view * level);
                }
            }
        }
        for (place, deaths) in playtest.spots() {
            self.death_spot(level * Vector2::from_array(place), deaths);
        }
    }

    fn fall(&mut self, path: &[Point], to_screen: Transform2D) {
        let points: PackedVector2Array =
            path.iter().map(|&point| to_screen * Vector2::from_array(point)).collect();
        let line = self.canvas.draw_polyline_ex(&points, DANGER.with_alpha(0.5));
        line.width(1.5 * self.unit).antialiased(true).done();
    }

    /// A cross. Several deaths get a disc too, which grows with their number.
    fn death_spot(&mut self, place: Vector2, deaths: usize) {
        let place = self.view * place;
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

        // The wider cross is the outline of the other.
        let arm = 5.0 * self.unit;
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
        let head_length = 10.0 * self.unit;
        let tip = to - way * gap;
        let back = tip - way * head_length;
        let side = way.orthogonal() * head_length * 0.5;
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

    /// Centres `text` on `middle`. Light text gets a dark outline, so that it reads on any level.
    fn text(&mut self, middle: Vector2, text: &str, color: Color) {
        let size = (14.0 * self.unit) as i32;
        let width = self.font.get_string_size_ex(text).font_size(size).done().x;
        // The engine places a text by the left end of its baseline.
        let start = middle + Vector2::new(-width / 2.0, size as f32 * 0.36);
        if color != INK {
            let outline = self.canvas.draw_string_outline_ex(&self.font, start, text);
            outline.font_size(size).size((4.0 * self.unit) as i32).modulate(INK).done();
        }
        self.canvas.draw_string_ex(&self.font, start, text).font_size(size).modulate(color).done();
    }
}
