//! What the mouse does in the 2D view: adding torches, playing from a place, dragging the fall line.

use godot::classes::{
    Control, EditorInterface, EditorUndoRedoManager, InputEvent, InputEventKey,
    InputEventMouseButton,
};
use godot::global::{Key, MouseButton};
use godot::prelude::*;

use super::scan::{SceneScan, property};
use super::solids::Walls;
use super::torch::Site;
use super::undo::Action;
use super::{drawing, play, torch};
use crate::engine::{Held, cast, defer};

/// What the next click does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tool {
    /// What the editor would do.
    #[default]
    None,
    AddTorch,
    PlayFromClick,
}

#[derive(Default)]
pub struct CanvasTools {
    /// The control that the 2D view draws on.
    pub canvas: Option<Gd<Control>>,
    /// The manager whose fall line is being dragged, and where that was.
    dragged: Option<(Gd<Node>, f32)>,
    /// While torches are added: where the next click would put one.
    pub preview: Option<Site>,
    /// What they may stand on. It is found again after each edit.
    pub ground: Option<Walls>,
}

impl CanvasTools {
    /// Acts on an event, and tells whether it is used up. `tool` is reset when it has ended.
    pub fn input(
        &mut self,
        event: Gd<InputEvent>,
        tool: &mut Tool,
        scan: &SceneScan,
        history: &Gd<EditorUndoRedoManager>,
    ) -> Option<()> {
        let (canvas, root) = (
            self.canvas.in_tree().filter(|canvas| canvas.is_visible_in_tree())?,
            scan.root.in_tree()?,
        );
        let view =
            EditorInterface::singleton().get_editor_viewport_2d()?.get_global_canvas_transform();
        let on_screen = canvas
            .make_input_local(&event)?
            .get("position")
            .try_to()
            .unwrap_or_else(|_| canvas.get_local_mouse_position());
        let point = view.affine_inverse() * on_screen;
        let click = event
            .clone()
            .try_cast::<InputEventMouseButton>()
            .ok()
            .filter(|click| click.get_button_index() == MouseButton::LEFT);
        if let Some((manager, before)) = &self.dragged
            && let Some(mut manager) = manager.in_tree()
        {
            manager.set(
                "fall_limit_y",
                &if click.is_some() { *before } else { point.y.round() }.to_variant(),
            );
            if click.is_some() {
                Action::new(history, &root, "Move Fall Line").set(
                    &manager,
                    "fall_limit_y",
                    point.y.round(),
                );
                self.dragged = None;
            }
            return Some(());
        }
        self.dragged = None;
        let key = event
            .clone()
            .try_cast::<InputEventKey>()
            .ok()
            .filter(|key| key.is_pressed())
            .map(|key| key.get_keycode());
        if key == Some(Key::ESCAPE) && *tool != Tool::None {
            (*tool, self.preview) = (Tool::None, None);
            return Some(());
        }
        let is_hovered = canvas
            .get_viewport()?
            .gui_get_hovered_control()
            .is_some_and(|hovered| hovered == canvas);
        self.preview = None;
        if *tool == Tool::AddTorch && is_hovered {
            let ground =
                self.ground.get_or_insert_with(|| Walls::with_moving_bodies(&root, scan.player()));
            self.preview = Some(Site::near(scan, ground, point));
        }
        click.filter(|click| click.is_pressed() && is_hovered)?;
        match *tool {
            Tool::AddTorch => torch::add(scan, &self.preview.take()?, history)?,
            Tool::PlayFromClick => {
                *tool = Tool::None;
                let place = cast::<Node2D>(&root).map_or(point, |root| root.to_local(point));
                // Saving before the run shows a progress dialog, which runs frames.
                defer(move || play::play_from(place.to_variant()));
            }
            Tool::None => {
                let y = scan.fall_line().filter(|&y| {
                    drawing::fall_line_handle(&canvas, view, y).contains_point(on_screen)
                })?;
                let manager = scan
                    .managers
                    .iter()
                    .find(|manager| property(manager, "fall_limit_y") == Some(y))?;
                self.dragged = Some((manager.alive()?.upcast(), y));
            }
        }
        Some(())
    }
}
