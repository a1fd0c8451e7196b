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
pub struct BrowserStorage(RefCell<VecDeque<(StorageCopy, Written)>>);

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
            writes.iter_mut().for_each(|written| written.result = Err(SaveError::NotPersistent));
            return writes;
        }
        let mut waiting = self.0.borrow_mut();
        if let Some(copy) = (!writes.is_empty()).then(start_copy).flatten() {
            for mut written in writes.drain(..) {
                // While a newer save waits, "saved" would promise more than is true.
                waiting.retain(|(_, older)| {
                    let is_outdated = older.slot == written.slot && older.result.is_ok();
                    if is_outdated {
                        written.backup = written.backup.max(older.backup);
                    }
                    !is_outdated
                });
                waiting.push_back((copy, written));
            }
        }
        while let Some(result) = waiting.front().and_then(|(copy, _)| copy.result())
            && let Some((_, written)) = waiting.pop_front()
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
    Some(
        eval("typeof FS === 'undefined' ? null : FS.checkpoints?.start()")
            .map(StorageCopy::Numbered)
            .unwrap_or_else(|| {
                bridge.call("force_fs_sync", &[]);
                StorageCopy::UntilFrame(Engine::singleton().get_process_frames() + FRAMES_TO_COPY)
            }),
    )
}

impl StorageCopy {
    /// None until it has ended. Each copy is whole, so a later one's result stands for it too.
    fn result(self) -> Option<Result<(), SaveError>> {
        match self {
            Self::UntilFrame(frame) => {
                (Engine::singleton().get_process_frames() >= frame).then_some(Ok(()))
            }
            Self::Numbered(number) => {
                eval::<f64>("FS.checkpoints.ended").filter(|ended| *ended >= number)?;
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
    bridge()?.call("eval", &[code.to_variant()]).try_to().ok()
}

/// The bindings have no class for it when they are cross-compiled.
fn bridge() -> Option<Gd<Object>> {
    cfg!(target_family = "wasm").then(|| Engine::singleton().get_singleton("JavaScriptBridge"))?
}
