//! What the mouse does in the 2D view: adding torches, playing from a place, dragging the fall line.

use godot::classes::{
    Control, EditorUndoRedoManager, InputEvent, InputEventKey, InputEventMouseButton,
};
use godot::global::{Key, MouseButton};
use godot::prelude::*;

use super::scan::{SceneScan, property};
use super::solids::Walls;
use super::torch::Site;
use super::undo::Action;
use super::{drawing, play, torch};
use crate::engine::{Held, cast};

/// What the next click does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tool {
    /// What the editor would do.
    #[default]
    None,
    AddTorch,
    PlayFromClick,
}

/// What the tools keep from one event to the next.
#[derive(Default)]
pub struct CanvasTools {
    /// The control that the 2D view draws on.
    pub canvas: Option<Gd<Control>>,
    dragged: Option<Drag>,
    /// While torches are added: where the next click would put one.
    pub preview: Option<Site>,
    /// What torches may stand on. It is found again after each edit.
    pub ground: Option<Walls>,
}

/// A fall line that is being dragged.
struct Drag {
    manager: Gd<Node>,
    start_y: f32,
}

/// Where the mouse is in the 2D view.
struct Pointer {
    canvas: Gd<Control>,
    view: Transform2D,
    on_canvas: Vector2,
    /// In the scene's global coordinates.
    in_scene: Vector2,
}

/// Says that a tool has used an event up, so that the editor must not act on it too.
pub struct Used;

impl CanvasTools {
    /// Acts on an event. None if it is left to the editor. `tool` is reset when it has ended.
    pub fn input(
        &mut self,
        event: Gd<InputEvent>,
        tool: &mut Tool,
        scan: &SceneScan,
        history: &Gd<EditorUndoRedoManager>,
    ) -> Option<Used> {
        let root = scan.root.in_tree()?;
        let pointer = Pointer::of(&event, self.canvas.in_tree()?)?;
        let click = as_left_click(&event);

        // A drag whose manager has been deleted is dropped here.
        if let Some(drag) = self.dragged.take()
            && drag.manager.in_tree().is_some()
        {
            let y = pointer.in_scene.y.round();
            if click.is_some() {
                drag.end_at(y, &root, history);
            } else {
                drag.move_to(y);
                self.dragged = Some(drag);
            }
            return Some(Used);
        }

        self.preview = None;
        if *tool != Tool::None && is_escape(&event) {
            *tool = Tool::None;
            return Some(Used);
        }

        // The plugin hears every event of the editor, also those over a dock or a menu.
        if !pointer.is_over_canvas() {
            return None;
        }
        if *tool == Tool::AddTorch {
            let ground =
                self.ground.get_or_insert_with(|| Walls::with_moving_bodies(&root, scan.player()));
            self.preview = Some(Site::near(scan, ground, pointer.in_scene));
        }

        if !click.is_some_and(|click| click.is_pressed()) {
            return None;
        }
        match *tool {
            Tool::AddTorch => {
                let site = self.preview.take()?;
                if !torch::add(scan, &site, history) {
                    return None;
                }
            }
            Tool::PlayFromClick => {
                *tool = Tool::None;
                play_from_point(&root, pointer.in_scene);
            }
            Tool::None => self.dragged = Some(Drag::begin(scan, &pointer)?),
        }
        Some(Used)
    }
}

impl Pointer {
    /// None while another main screen than the 2D view is shown.
    fn of(event: &Gd<InputEvent>, canvas: Gd<Control>) -> Option<Self> {
        if !canvas.is_visible_in_tree() {
            return None;
        }
        let view = drawing::view_transform()?;
        let on_canvas = match canvas.make_input_local(event)?.get("position").try_to() {
            Ok(position) => position,
            // A key has no position.
            Err(_) => canvas.get_local_mouse_position(),
        };
        Some(Self { canvas, view, on_canvas, in_scene: view.affine_inverse() * on_canvas })
    }

    fn is_over_canvas(&self) -> bool {
        let Some(viewport) = self.canvas.get_viewport() else { return false };
        viewport.gui_get_hovered_control().as_ref() == Some(&self.canvas)
    }
}

impl Drag {
    /// None unless the pointer is on the fall line's handle.
    fn begin(scan: &SceneScan, pointer: &Pointer) -> Option<Self> {
        let y = scan.fall_line()?;
        let handle = drawing::fall_line_handle(&pointer.canvas, pointer.view, y);
        if !handle.contains_point(pointer.on_canvas) {
            return None;
        }
        let manager =
            scan.managers.iter().find(|manager| property(manager, "fall_limit_y") == Some(y))?;
        Some(Self { manager: manager.alive()?.upcast(), start_y: y })
    }

    /// Moves the line, with no step to undo.
    fn move_to(&self, y: f32) {
        self.manager.clone().set("fall_limit_y", &y.to_variant());
    }

    fn end_at(self, y: f32, root: &Gd<Node>, history: &Gd<EditorUndoRedoManager>) {
        // An undo returns to the value that the action finds, so the line is put back first.
        self.move_to(self.start_y);
        Action::new(history, root, "Move Fall Line").set(&self.manager, "fall_limit_y", y);
    }
}

/// The event, if it presses or releases the left mouse button.
fn as_left_click(event: &Gd<InputEvent>) -> Option<Gd<InputEventMouseButton>> {
    let click = event.clone().try_cast::<InputEventMouseButton>().ok()?;
    (click.get_button_index() == MouseButton::LEFT).then_some(click)
}

fn is_escape(event: &Gd<InputEvent>) -> bool {
    let Ok(key) = event.clone().try_cast::<InputEventKey>() else { return false };
    key.is_pressed() && key.get_keycode() == Key::ESCAPE
}

fn play_from_point(root: &Gd<Node>, global: Vector2) {
    // The scene may lie elsewhere in the running game.
    let local = match cast::<Node2D>(root) {
        Some(root) => root.to_local(global),
        None => global,
    };
    play::play_from(local.to_variant());
}
