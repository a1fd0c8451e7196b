//! A web game's `user://` is memory. Godot copies it to the browser's storage only after its own
//! file calls, which ours are not.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;

use checkpoints_core::save::{SaveError, Slots, Written};
use godot::classes::{Engine, Json, Os};
use godot::prelude::*;

/// How long a copy is given where its end cannot be seen.
const FRAMES_TO_COPY: u64 = 10;

/// The writes that the browser's storage has yet to take.
#[derive(Default)]
pub struct BrowserStorage(RefCell<VecDeque<WaitingWrite>>);

/// A write that has reached `user://`, and the copy that takes it to the browser's storage.
struct WaitingWrite {
    written: Written,
    copy: StorageCopy,
}

/// A copy of `user://` that is under way.
#[derive(Clone, Copy)]
pub enum StorageCopy {
    /// One that `browser.js` has started.
    Numbered(f64),
    /// One of Godot's own, on a page that forbids `eval`. It is taken to have ended by this frame.
    UntilFrame(u64),
}

impl BrowserStorage {
    /// Takes the writes that have reached `user://`, and returns those that may be announced.
    pub fn pass_on(&self, mut writes: Vec<Written>, slots: &Slots) -> Vec<Written> {
        if !Os::singleton().is_userfs_persistent() {
            for written in &mut writes {
                written.result = Err(SaveError::NotPersistent);
            }
            return writes;
        }

        let mut waiting = self.0.borrow_mut();
        if !writes.is_empty()
            && let Some(copy) = start_copy()
        {
            for mut written in writes.drain(..) {
                // While a newer save waits, "saved" would promise more than is true.
                waiting.retain(|older| {
                    let older = &older.written;
                    let is_outdated = older.slot == written.slot && older.result.is_ok();
                    if is_outdated {
                        written.backup = written.backup.max(older.backup);
                    }
                    !is_outdated
                });
                waiting.push_back(WaitingWrite { written, copy });
            }
        }

        while let Some(result) = waiting.front().and_then(|oldest| oldest.copy.result())
            && let Some(WaitingWrite { written, .. }) = waiting.pop_front()
        {
            let file = slots.path(&written.slot);
            let result = if was_refused(&file) { Err(SaveError::OtherTab(file)) } else { result };
            writes.push(Written { result: written.result.and(result), ..written });
        }
        writes
    }
}

/// Keeps this tab from erasing what another has stored, from now on. It does nothing on other platforms.
pub fn take_over_storage(save_folder: &Path) {
    eval::<bool>(&format!("{}({})", include_str!("browser.js"), quoted(save_folder)));
}

/// Has `user://` copied to the browser's storage. It does nothing on other platforms.
pub fn start_copy() -> Option<StorageCopy> {
    let mut bridge = bridge()?;
    if let Some(number) = eval("typeof FS === 'undefined' ? null : FS.checkpoints?.start()") {
        return Some(StorageCopy::Numbered(number));
    }

    // `browser.js` could not run on this page, so Godot makes the copy.
    bridge.call("force_fs_sync", &[]);
    Some(StorageCopy::UntilFrame(Engine::singleton().get_process_frames() + FRAMES_TO_COPY))
}

impl StorageCopy {
    /// None until it has ended. Each copy is whole, so a later one's result stands for it too.
    fn result(self) -> Option<Result<(), SaveError>> {
        match self {
            Self::UntilFrame(frame) => {
                (Engine::singleton().get_process_frames() >= frame).then_some(Ok(()))
            }
            Self::Numbered(number) => {
                let last_ended: f64 = eval("FS.checkpoints.ended")?;
                if last_ended < number {
                    return None;
                }
                let error: String = eval("FS.checkpoints.error")?;
                Some(if error.is_empty() { Ok(()) } else { Err(SaveError::BrowserRefused(error)) })
            }
        }
    }
}

/// Calls back when the page is hidden or closed. The engine tells a web game neither.
pub struct HiddenPage {
    document: Gd<Object>,
    callback: Variant,
}

impl HiddenPage {
    const EVENT: &str = "visibilitychange";

    /// None on other platforms.
    pub fn listen(on_hidden: impl Fn() + 'static) -> Option<Self> {
        let mut bridge = bridge()?;
        let mut document: Gd<Object> =
            bridge.call("get_interface", vslice!["document"]).try_to().ok()?;
        let page = document.clone();
        let on_change = Callable::from_fn("page_hidden", move |_| {
            if page.get("hidden").booleanize() {
                on_hidden();
            }
        });
        let callback = bridge.call("create_callback", vslice![on_change]);
        document.call("addEventListener", vslice![Self::EVENT, callback]);
        Some(Self { document, callback })
    }
}

impl Drop for HiddenPage {
    fn drop(&mut self) {
        self.document.call("removeEventListener", vslice![Self::EVENT, self.callback]);
    }
}

/// Whether the last copy has left `file` out, because another tab has written it.
fn was_refused(file: &Path) -> bool {
    let question =
        format!("typeof FS !== 'undefined' && FS.checkpoints?.refused.has({})", quoted(file));
    eval(&question) == Some(true)
}

/// A path as JavaScript writes it.
fn quoted(path: &Path) -> GString {
    Json::stringify(&path.display().to_string().to_variant())
}

fn eval<T: FromGodot>(code: &str) -> Option<T> {
    // The engine gives a JavaScript boolean as an int.
    bridge()?.call("eval", &[code.to_variant()]).try_to_relaxed().ok()
}

/// The engine's `JavaScriptBridge`, on the web. The bindings have no class for it when they are
/// cross-compiled.
fn bridge() -> Option<Gd<Object>> {
    if !cfg!(target_family = "wasm") {
        return None;
    }
    Engine::singleton().get_singleton("JavaScriptBridge")
}
