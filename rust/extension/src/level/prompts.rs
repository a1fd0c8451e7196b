//! Checkpoints and doors that take a key press.

use std::cell::RefCell;

use godot::classes::{CanvasItem, Input, InputMap};
use godot::prelude::*;

use super::{Activation, RunHandle};
use crate::engine::{Held, same};

/// The prompts of the checkpoints and doors that a player is in range of.
#[derive(Default)]
pub struct Prompts {
    shown: RefCell<Vec<Gd<CanvasItem>>>,
    in_range: RefCell<Vec<Gd<CanvasItem>>>,
}

/// Whether a player in range has pressed the action of a checkpoint or a door.
pub enum Press {
    /// It has no action, so the touch is enough.
    NotNeeded,
    Awaited,
    Pressed,
}

impl Prompts {
    /// A player is in range of `area`. Queues its prompt for [`Prompts::update`], and tells whether its
    /// action was pressed.
    pub fn offer(
        &self,
        run: &RunHandle,
        area: &Gd<impl Inherits<Node>>,
        activation: Activation,
    ) -> Press {
        let Activation { action, prompt } = activation;
        if action.is_empty() {
            return Press::NotNeeded;
        }
        if !InputMap::singleton().has_action(&action) {
            run.warn_once(
                area,
                format_args!("{} A touch is used for now.", missing_action(&action)),
            );
            return Press::NotNeeded;
        }

        if let Some(prompt) = prompt {
            self.in_range.borrow_mut().push(prompt);
        }
        if Input::singleton().is_action_just_pressed(&action) {
            Press::Pressed
        } else {
            Press::Awaited
        }
    }

    /// Shows the prompts that were offered since the last call, and hides the others.
    pub fn update(&self) {
        let now = self.in_range.take();
        let before = self.shown.replace(now.iter().filter_map(Held::alive).collect());
        for mut prompt in before.iter().filter_map(Held::alive) {
            if !now.iter().any(|other| same(other, &prompt)) {
                prompt.hide();
            }
        }
        for mut prompt in now.iter().filter_map(Held::alive) {
            prompt.show();
        }
    }
}

/// What a game is told of an Activation Action that does not exist.
pub fn missing_action(action: &StringName) -> String {
    format!(
        "The action \"{action}\" is not in the Input Map. Add it in Project Settings, or clear Activation Action."
    )
}
