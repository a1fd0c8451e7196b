//! The Godot side of Checkpoints: it gathers inputs, asks the core, and carries out the answer.
//!
//! Two habits keep a game from ever panicking the extension. No borrow is held across a call that
//! can run the game's code, and a stored node is used only through [`engine::Held`].

// Any panic ends a web game.
#![deny(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable)]

mod debug;
mod editor;
mod engine;
mod level;
mod nodes;
mod player;
mod rebuild;
mod saves;
mod session;
mod tracking;
mod visuals;
mod waits;

use godot::init::{ExtensionLibrary, InitStage, gdextension};

struct Checkpoints;

#[gdextension(entry_symbol = checkpoints_init)]
unsafe impl ExtensionLibrary for Checkpoints {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            nodes::register_classes();
            engine::settings::register();
            session::start_after_launch();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            session::shut_down();
        }
    }
}
