//! Putting two handlers around a game's own, which keep their order and their flags.

use godot::classes::object::ConnectFlags;
use godot::obj::EngineBitfield;
use godot::prelude::*;

use super::clocks::Source;
use crate::engine::field;

/// The method by which GDScript resumes an await.
const RESUME: &str = "_signal_callback";

/// One connection of a signal.
#[derive(Clone)]
pub struct Handler {
    pub callable: Callable,
    flags: u64,
}

/// This extension's two handlers for one wait, which mark where its step begins and ends.
pub struct Hooks {
    pub before: Callable,
    pub after: Callable,
}

impl Handler {
    fn from_info(info: &VarDictionary) -> Option<Self> {
        Some(Self {
            callable: field(info, "callable")?,
            flags: field::<i64>(info, "flags")?.cast_unsigned(),
        })
    }

    /// Whether it is neither this extension's nor the engine's own, such as the one that shows a tooltip.
    pub fn is_of_game(&self) -> bool {
        if self.callable.is_rust_callable() {
            return false;
        }
        match self.callable.object().map(Gd::try_cast::<Node>) {
            // The engine's own connections name a C++ method that no script can call.
            Some(Ok(node)) if node.get_script().is_none() => {
                self.callable.method_name().is_some_and(|name| node.has_method(&name))
            }
            _ => true,
        }
    }

    /// The state of the await that it resumes, if it is one.
    pub fn awaiting_state(&self) -> Option<InstanceId> {
        if self.calls(RESUME) { self.callable.object_id() } else { None }
    }

    /// The node that it frees, if it is that node's `queue_free`.
    pub fn freed_node(&self) -> Option<Gd<Node>> {
        if self.calls("queue_free") { self.callable.object()?.try_cast().ok() } else { None }
    }

    /// Whether a scene file has made it.
    pub fn is_in_scene(&self) -> bool {
        self.flags & ConnectFlags::PERSIST.ord() != 0
    }

    /// Whether one of `handlers` calls what it calls.
    pub fn is_among(&self, handlers: &[Self]) -> bool {
        handlers.iter().any(|other| other.callable == self.callable)
    }

    fn calls(&self, method: &str) -> bool {
        !self.callable.is_rust_callable()
            && self.callable.method_name().is_some_and(|name| name == method)
    }
}

/// A signal's handlers, in the order in which they are called.
pub fn of(source: &Source) -> Vec<Handler> {
    let list = source.object.get_signal_connection_list(&source.signal);
    list.iter_shared().filter_map(|info| Handler::from_info(&info)).collect()
}

/// The signal that an await's `state` waits for, and the handler that will resume it.
pub fn awaited_by(state: &Gd<Object>) -> Option<(Source, Handler)> {
    // A state is connected to the one signal that it waits for, and to nothing else.
    let info = state.get_incoming_connections().get(0)?;
    let signal = field::<Signal>(&info, "signal")?;
    let source = Source { object: signal.object()?, signal: signal.name() };
    Some((source, Handler::from_info(&info)?))
}

/// Has `hooks` called once, around `enclosed`. `later` are the handlers that follow those.
pub fn enclose(source: &Source, enclosed: &[Handler], later: &[Handler], hooks: &Hooks) {
    // Handlers are called in the order of their connection, and none can be inserted. So each that
    // should follow a hook is connected again.
    let Source { mut object, signal } = source.clone();
    object.connect_flags(&signal, &hooks.before, ConnectFlags::ONE_SHOT);
    for handler in enclosed {
        move_to_end(source, handler);
    }
    object.connect_flags(&signal, &hooks.after, ConnectFlags::ONE_SHOT);
    for handler in later {
        move_to_end(source, handler);
    }
}

/// Has `before` called once ahead of `handler`.
pub fn precede(source: &Source, handler: &Handler, before: &Callable) {
    if !source.object.is_connected(&source.signal, before) {
        source.object.clone().connect_flags(&source.signal, before, ConnectFlags::ONE_SHOT);
    }
    move_to_end(source, handler);
}

/// Has the `after` hook called last again, if it is still to come.
pub fn enclose_newer(source: &Source, hooks: &Hooks) {
    if source.object.is_connected(&source.signal, &hooks.after) {
        let hook = Handler { callable: hooks.after.clone(), flags: ConnectFlags::ONE_SHOT.ord() };
        move_to_end(source, &hook);
    }
}

/// Disconnects those of `hooks` that have not been called.
pub fn remove(source: &Source, hooks: &Hooks) {
    for hook in [&hooks.before, &hooks.after] {
        if source.object.is_connected(&source.signal, hook) {
            source.object.clone().disconnect(&source.signal, hook);
        }
    }
}

/// Connects a handler again, with its flags, so that it is called last.
fn move_to_end(source: &Source, handler: &Handler) {
    let Source { mut object, signal } = source.clone();
    // The engine refuses to connect to what has been freed.
    if !handler.callable.is_valid() {
        return;
    }

    // A connection that is counted ends only with its last `disconnect()`.
    let mut count = 0;
    while object.is_connected(&signal, &handler.callable) {
        object.disconnect(&signal, &handler.callable);
        count += 1;
    }
    for _ in 0..count {
        object.connect_flags(&signal, &handler.callable, ConnectFlags::from_ord(handler.flags));
    }
}
