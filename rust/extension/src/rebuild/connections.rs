//! Signal connections of a node and its children, in a form that can be made again.

use std::cell::RefCell;
use std::rc::Rc;

use godot::builtin::AnyArray;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::stored::{Built, Link, StoredValue};
use crate::engine::direct::Direct;
use crate::engine::{field, object_id, same, tree, version};

/// `CONNECT_APPEND_SOURCE_OBJECT`, which is Append Source in the editor. It is new in Godot 4.5.
const APPEND_SOURCE: u64 = 16;

/// One connection.
#[derive(Clone)]
pub struct Connection {
    source: Link,
    signal: StringName,
    target: Target,
    flags: u64,
}

#[derive(Clone)]
enum Target {
    Method {
        node: Link,
        method: StringName,
        binds: Vec<StoredValue>,
        unbinds: usize,
    },
    /// A lambda, or a method of something that is no node. It outlives the rebuilt node as it is.
    Other(Callable),
}

/// Every connection that scripts have made from or to `root` and its children.
pub fn all(names: &SignalNames, root: &Gd<Node>) -> Vec<Connection> {
    among(names, &tree::family(root), root)
}

/// The connections between `root` itself and what lies outside it.
pub fn of_root(names: &SignalNames, root: &Gd<Node>) -> Vec<Connection> {
    among(names, std::slice::from_ref(root), root).into_iter().filter(Connection::crosses).collect()
}

fn among(names: &SignalNames, nodes: &[Gd<Node>], root: &Gd<Node>) -> Vec<Connection> {
    let mut connections = Vec::new();
    for node in nodes {
        outgoing(node, &names.of(node), root, &mut connections);
        let incoming = node.get_incoming_connections();
        let incoming = incoming.iter_shared().filter_map(|info| Connection::read(&info, root));
        let one_shot = ConnectFlags::ONE_SHOT.ord();
        connections.extend(
            incoming.filter(|connection| {
                !connection.source.is_near() && connection.flags & one_shot == 0
            }),
        );
    }
    connections
}

/// Those of [`all`] that have one end outside.
pub fn crossing(names: &SignalNames, root: &Gd<Node>) -> Vec<Connection> {
    all(names, root).into_iter().filter(Connection::crosses).collect()
}

/// The connections of these signals of `root` that lead outside.
pub fn leaving(root: &Gd<Node>, signals: &[StringName]) -> Vec<Connection> {
    let mut connections = Vec::new();
    outgoing(root, signals, root, &mut connections);
    connections.retain(Connection::crosses);
    connections
}

fn outgoing(
    node: &Gd<Node>,
    signals: &[StringName],
    root: &Gd<Node>,
    connections: &mut Vec<Connection>,
) {
    for signal in Direct(node).connected(signals) {
        let listed = node.get_signal_connection_list(signal);
        connections.extend(listed.iter_shared().filter_map(|info| Connection::read(&info, root)));
    }
}

/// The signals of each class and script that was met.
#[derive(Default)]
pub struct SignalNames(RefCell<FxHashMap<ClassAndScript, Rc<[StringName]>>>);

type ClassAndScript = (GString, Option<InstanceId>);

impl SignalNames {
    pub fn of(&self, node: &Gd<Node>) -> Rc<[StringName]> {
        let class = Direct(node).class().unwrap_or_default();
        let script = Direct(node).script().as_ref().and_then(object_id);
        let list = || {
            node.get_signal_list().iter_shared().filter_map(|info| field(&info, "name")).collect()
        };
        self.0.borrow_mut().entry((class, script)).or_insert_with(list).clone()
    }

    pub fn forget(&self) {
        drop(self.0.take());
    }
}

impl Connection {
    /// A connection to the `method` of `node`, as a scene file has it.
    pub fn of_method(
        source: Link,
        signal: StringName,
        node: Link,
        method: StringName,
        mut binds: Vec<StoredValue>,
        unbinds: usize,
        mut flags: u64,
    ) -> Self {
        // Later engines append the source on each emission. Godot 4.5 binds it, before the other
        // arguments, as it instantiates a scene, and its `connect()` ignores the flag.
        let binds_source = version::is_at_least(4, 5) && !version::is_at_least(4, 6);
        if binds_source && flags & APPEND_SOURCE != 0 {
            binds.insert(0, StoredValue::Node(source.clone()));
            flags &= !APPEND_SOURCE;
        }
        Self { source, signal, target: Target::Method { node, method, binds, unbinds }, flags }
    }

    /// Leaves out what the engine, an `await` or this extension has connected for itself.
    fn read(info: &VarDictionary, root: &Gd<Node>) -> Option<Self> {
        let signal: Signal = field(info, "signal")?;
        let source = signal.object()?.try_cast::<Node>().ok()?;
        let callable: Callable = field(info, "callable")?;
        let flags = field::<i64>(info, "flags")?.cast_unsigned();
        let connection = |target| {
            Some(Self { source: Link::to(&source, root), signal: signal.name(), target, flags })
        };
        let Some(object) = callable.object().filter(|_| !callable.is_rust_callable()) else {
            // Such as `other_signal.emit` and `method.call_deferred`, which belong to no object.
            let text = callable.to_string();
            let is_of_game = callable.object_id().is_none()
                && ["Signal::", "Callable::", "Delegate::"]
                    .iter()
                    .any(|kind| text.starts_with(kind));
            return is_of_game.then(|| connection(Target::Other(callable)))?;
        };
        let method = callable.method_name().filter(|method| object.has_method(method));
        let target = match (object.clone().try_cast::<Node>(), method) {
            _ if object.is_class("GDScriptFunctionState") || object.is_class("Tween") => {
                return None;
            }
            (Ok(node), Some(method)) => {
                let (binds, unbinds) = bindings(&callable, root);
                Target::Method { node: Link::to(&node, root), method, binds, unbinds }
            }
            (Err(_), Some(_)) => Target::Other(callable),
            (_, None) if is_outside_lambda(&callable, &object, root) => Target::Other(callable),
            (_, None) => return None,
        };
        connection(target)
    }

    fn crosses(&self) -> bool {
        let ends_inside = matches!(&self.target, Target::Method { node, .. } if node.is_near());
        self.source.is_near() != ends_inside
    }

    /// Connects it for the rebuilt node, unless that node has done so itself.
    pub fn connect(&self, built: &Built) {
        let Some(mut source) = built.follow(&self.source) else { return };
        let callable = match &self.target {
            Target::Other(callable) => callable.clone(),
            Target::Method { node, method, binds, unbinds } => {
                let Some(node) = built.follow(node) else { return };
                let mut callable = node.callable(method);
                if !binds.is_empty() {
                    let binds: VarArray = binds.iter().map(|bind| bind.value(built)).collect();
                    callable = callable.bindv(&binds);
                }
                if *unbinds > 0 { callable.unbind(*unbinds) } else { callable }
            }
        };
        if callable.is_valid()
            && source.has_signal(&self.signal)
            && !source.is_connected(&self.signal, &callable)
        {
            source.connect_flags(&self.signal, &callable, ConnectFlags::from_ord(self.flags));
        }
    }
}

fn bindings(callable: &Callable, root: &Gd<Node>) -> (Vec<StoredValue>, usize) {
    let (arguments, unbinds) = bound_arguments(callable);
    (arguments.iter().map(|argument| StoredValue::of(argument, root)).collect(), unbinds)
}

/// The arguments that `callable` adds to a call, and how many of the call's own it drops.
pub fn bound_arguments(callable: &Callable) -> (Vec<Variant>, usize) {
    let ask = |question: &str| callable.to_variant().call(question, &[]);
    let arguments = ask("get_bound_arguments").to::<AnyArray>();
    let unbinds = if version::is_at_least(4, 4) {
        ask("get_unbound_arguments_count").to::<i64>()
    } else {
        -ask("get_bound_arguments_count").to::<i64>()
    };
    (arguments.iter_shared().collect(), unbinds.max(0) as usize)
}

/// A lambda belongs to the node that made it, or to that node's script if it does not use `self`.
/// The rebuilt node makes its own again.
fn is_outside_lambda(callable: &Callable, object: &Gd<Object>, root: &Gd<Node>) -> bool {
    let made_it = |node: &Gd<Node>| {
        same(node, object) || node.get_script().is_some_and(|script| same(&script, object))
    };
    // The engine's own connections name a C++ method, such as `Viewport::canvas_parent_mark_dirty`.
    let text = callable.to_string();
    let is_of_game = text.contains("lambda") || !text.contains("::") || text.contains("Delegate");
    is_of_game && !tree::family(root).iter().any(made_it)
}
