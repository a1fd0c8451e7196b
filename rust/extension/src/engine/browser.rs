//! A web game's `user://` is memory. Godot copies it to the browser's storage only after its own
//! file calls, or when it is asked to.

use std::cell::RefCell;
use std::collections::VecDeque;

use checkpoints_core::save::{SaveError, Written};
use godot::classes::{Engine, Os};
use godot::prelude::*;

/// The copy starts on the frame after it is asked for, or after one that is under way has ended.
const FRAMES_TO_COPY: u64 = 10;

/// The writes that the browser has yet to be given, each with the frame by which it has been.
#[derive(Default)]
pub struct BrowserStorage(RefCell<VecDeque<(u64, Written)>>);

impl BrowserStorage {
    /// Takes the writes that have reached `user://`, and returns those that may be announced.
    pub fn pass_on(&self, writes: Vec<Written>) -> Vec<Written> {
        let (now, mut waiting) = (Engine::singleton().get_process_frames(), self.0.borrow_mut());
        for mut written in writes {
            if !Os::singleton().is_userfs_persistent() {
                written.result = Err(SaveError::NotPersistent);
            }
            request_sync();
            waiting.push_back((now + FRAMES_TO_COPY, written));
        }
        std::iter::from_fn(|| waiting.pop_front_if(|(due, _)| *due <= now))
            .map(|(_, written)| written)
            .collect()
    }
}

/// Has `user://` copied to the browser's storage. It does nothing on other platforms.
pub fn request_sync() {
    // The bindings have no such class when they are cross-compiled.
    if cfg!(target_family = "wasm")
        && let Some(mut bridge) = Engine::singleton().get_singleton("JavaScriptBridge")
    {
        bridge.call("force_fs_sync", &[]);
    }
}
