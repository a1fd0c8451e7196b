//! Checkpoints and doors that take a key press.

use std::cell::RefCell;

use godot::classes::{CanvasItem, Input, InputMap};
use godot::prelude::*;

use super::{Activation, RunHandle};
use crate::engine::{Held, same};

/// The prompts of those that a player is in range of.
#[derive(Default)]
pub struct Prompts {
    shown: RefCell<Vec<Gd<CanvasItem>>>,
    in_range: RefCell<Vec<Gd<CanvasItem>>>,
}

impl Prompts {
    /// A player is in range of `area`. Tells whether its action was pressed, or none if it has none.
    pub fn offer(
        &self,
        run: &RunHandle,
        area: &Gd<impl Inherits<Node>>,
        activation: Activation,
    ) -> Option<bool> {
        let action = Some(activation.action).filter(|action| !action.is_empty())?;
        if !InputMap::singleton().has_action(&action) {
            run.warn_once(
                area,
                format_args!("{} A touch is used for now.", missing_action(&action)),
            );
            return None;
        }
        self.in_range.borrow_mut().extend(activation.prompt);
        Some(Input::singleton().is_action_just_pressed(&action))
    }

    /// Shows the prompts that were offered since the last call, and hides the others.
    pub fn update(&self) {
        let now = self.in_range.take();
        let before = self.shown.replace(now.iter().filter_map(Held::alive).collect());
        let left = before.iter().filter(|prompt| !now.iter().any(|other| same(other, prompt)));
        for mut prompt in left.filter_map(Held::alive) {
            prompt.hide();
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
