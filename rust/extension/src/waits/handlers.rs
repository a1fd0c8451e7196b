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
            Some(Ok(node)) if node.get_script().is_none() => {
                self.callable.method_name().is_some_and(|name| node.has_method(&name))
            }
            _ => true,
        }
    }

    /// The state of the await that it resumes, if it is one.
    pub fn awaiting_state(&self) -> Option<InstanceId> {
        self.callable.object_id().filter(|_| self.calls(RESUME))
    }

    /// The node that it frees, if it is that node's `queue_free`.
    pub fn freed_node(&self) -> Option<Gd<Node>> {
        if self.calls("queue_free") { self.callable.object()?.try_cast().ok() } else { None }
    }

    /// Whether a scene file has made it.
    pub fn is_in_scene(&self) -> bool {
        self.flags & ConnectFlags::PERSIST.ord() != 0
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
    let info = state.get_incoming_connections().get(0)?;
    let signal = field::<Signal>(&info, "signal")?;
    Some((Source { object: signal.object()?, signal: signal.name() }, Handler::from_info(&info)?))
}

/// Has `before` called once ahead of `enclosed`, and `after` behind them. `later` are the handlers that
/// follow those.
pub fn enclose(
    source: &Source,
    enclosed: &[Handler],
    later: &[Handler],
    [before, after]: &[Callable; 2],
) {
    let Source { mut object, signal } = source.clone();
    object.connect_flags(&signal, before, ConnectFlags::ONE_SHOT);
    for handler in enclosed {
        move_to_end(source, handler);
    }
    object.connect_flags(&signal, after, ConnectFlags::ONE_SHOT);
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

/// Has a handler called last.
pub fn append_again(source: &Source, callable: &Callable) {
    if source.object.is_connected(&source.signal, callable) {
        move_to_end(
            source,
            &Handler { callable: callable.clone(), flags: ConnectFlags::ONE_SHOT.ord() },
        );
    }
}

/// Disconnects those of `callables` that are connected.
pub fn remove(source: &Source, callables: &[Callable]) {
    for callable in callables {
        if source.object.is_connected(&source.signal, callable) {
            source.object.clone().disconnect(&source.signal, callable);
        }
    }
}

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
