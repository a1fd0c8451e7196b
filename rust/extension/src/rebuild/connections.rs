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

/// What a connection calls.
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
    of_nodes(names, &tree::family(root), root)
}

/// The connections between `root` itself and what lies outside it.
pub fn of_root(names: &SignalNames, root: &Gd<Node>) -> Vec<Connection> {
    let mut connections = of_nodes(names, std::slice::from_ref(root), root);
    connections.retain(Connection::crosses);
    connections
}

/// The connections between `root` or its children, and what lies outside them.
pub fn crossing(names: &SignalNames, root: &Gd<Node>) -> Vec<Connection> {
    let mut connections = all(names, root);
    connections.retain(Connection::crosses);
    connections
}

/// The connections of these signals of `root` that lead outside.
pub fn leaving(root: &Gd<Node>, signals: &[StringName]) -> Vec<Connection> {
    let mut connections = Vec::new();
    add_outgoing(root, signals, root, &mut connections);
    connections.retain(Connection::crosses);
    connections
}

/// The connections from and to `nodes`, which are `root` or under it.
fn of_nodes(names: &SignalNames, nodes: &[Gd<Node>], root: &Gd<Node>) -> Vec<Connection> {
    let mut connections = Vec::new();
    for node in nodes {
        add_outgoing(node, &names.of(node), root, &mut connections);
        add_incoming(node, root, &mut connections);
    }
    connections
}

fn add_outgoing(
    node: &Gd<Node>,
    signals: &[StringName],
    root: &Gd<Node>,
    connections: &mut Vec<Connection>,
) {
    for signal in Direct(node).connected(signals) {
        for info in node.get_signal_connection_list(signal).iter_shared() {
            connections.extend(Connection::read(&info, root));
        }
    }
}

fn add_incoming(node: &Gd<Node>, root: &Gd<Node>, connections: &mut Vec<Connection>) {
    for info in node.get_incoming_connections().iter_shared() {
        let Some(connection) = Connection::read(&info, root) else { continue };
        // One from inside is found among its source's outgoing connections.
        let is_from_outside = !connection.source.is_near();
        let is_one_shot = connection.flags & ConnectFlags::ONE_SHOT.ord() != 0;
        if is_from_outside && !is_one_shot {
            connections.push(connection);
        }
    }
}

/// The signals of each class and script that was met.
#[derive(Default)]
pub struct SignalNames(RefCell<FxHashMap<ClassAndScript, Rc<[StringName]>>>);

type ClassAndScript = (GString, Option<InstanceId>);

impl SignalNames {
    /// The names of all the node's signals.
    pub fn of(&self, node: &Gd<Node>) -> Rc<[StringName]> {
        let class = Direct(node).class().unwrap_or_default();
        let script = Direct(node).script().as_ref().and_then(object_id);
        self.0.borrow_mut().entry((class, script)).or_insert_with(|| signals_of(node)).clone()
    }

    /// Empties the cache.
    pub fn forget(&self) {
        drop(self.0.take());
    }
}

fn signals_of(node: &Gd<Node>) -> Rc<[StringName]> {
    node.get_signal_list().iter_shared().filter_map(|info| field(&info, "name")).collect()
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

    /// Reads an entry of one of the engine's lists of connections. None if it is not to be made again.
    fn read(info: &VarDictionary, root: &Gd<Node>) -> Option<Self> {
        let signal: Signal = field(info, "signal")?;
        let source = signal.object()?.try_cast::<Node>().ok()?;
        let callable: Callable = field(info, "callable")?;
        let flags = field::<i64>(info, "flags")?.cast_unsigned();
        let target = Target::of(callable, root)?;
        Some(Self { source: Link::to(&source, root), signal: signal.name(), target, flags })
    }

    /// Whether one end is in what is rebuilt, and the other outside.
    fn crosses(&self) -> bool {
        let ends_inside = matches!(&self.target, Target::Method { node, .. } if node.is_near());
        self.source.is_near() != ends_inside
    }

    /// Connects it for the rebuilt node, unless that node has done so itself.
    pub fn connect(&self, built: &Built) {
        let Some(mut source) = built.follow(&self.source) else { return };
        let Some(callable) = self.target.callable(built) else { return };
        if callable.is_valid()
            && source.has_signal(&self.signal)
            && !source.is_connected(&self.signal, &callable)
        {
            source.connect_flags(&self.signal, &callable, ConnectFlags::from_ord(self.flags));
        }
    }
}

impl Target {
    /// None for what the engine, an `await` or this extension has connected for itself, and for what
    /// the rebuilt node connects again by itself.
    fn of(callable: Callable, root: &Gd<Node>) -> Option<Self> {
        let object = match callable.object() {
            Some(object) if !callable.is_rust_callable() => object,
            _ if is_method_of_builtin(&callable) => return Some(Self::Other(callable)),
            _ => return None,
        };
        if object.is_class("GDScriptFunctionState") || object.is_class("Tween") {
            return None;
        }

        // A lambda has a method name too, which its object does not know.
        let Some(method) = callable.method_name().filter(|method| object.has_method(method)) else {
            if is_outside_lambda(&callable, &object, root) {
                return Some(Self::Other(callable));
            }
            return None;
        };
        let Ok(node) = object.try_cast::<Node>() else { return Some(Self::Other(callable)) };

        let (arguments, unbinds) = bound_arguments(&callable);
        let binds = arguments.iter().map(|argument| StoredValue::of(argument, root)).collect();
        Some(Self::Method { node: Link::to(&node, root), method, binds, unbinds })
    }

    /// What to connect for the rebuilt node. None if the method's node is gone.
    fn callable(&self, built: &Built) -> Option<Callable> {
        match self {
            Self::Other(callable) => Some(callable.clone()),
            Self::Method { node, method, binds, unbinds } => {
                let mut callable = built.follow(node)?.callable(method);
                if !binds.is_empty() {
                    let binds: VarArray = binds.iter().map(|bind| bind.value(built)).collect();
                    callable = callable.bindv(&binds);
                }
                if *unbinds > 0 {
                    callable = callable.unbind(*unbinds);
                }
                Some(callable)
            }
        }
    }
}

/// Whether it is such as `other_signal.emit` or `method.call_deferred`, which belong to no object.
fn is_method_of_builtin(callable: &Callable) -> bool {
    let text = callable.to_string();
    callable.object_id().is_none()
        && ["Signal::", "Callable::", "Delegate::"].iter().any(|kind| text.starts_with(kind))
}

/// The arguments that `callable` adds to a call, and how many of the call's own it drops.
pub fn bound_arguments(callable: &Callable) -> (Vec<Variant>, usize) {
    // The bindings lack a form of these methods that works in every version.
    let callable = callable.to_variant();
    let arguments = callable.call("get_bound_arguments", &[]).to::<AnyArray>();
    let unbinds = if version::is_at_least(4, 4) {
        callable.call("get_unbound_arguments_count", &[]).to::<i64>()
    } else {
        // Godot 4.3 counts dropped arguments as a negative number of bound ones.
        -callable.call("get_bound_arguments_count", &[]).to::<i64>()
    };
    (arguments.iter_shared().collect(), unbinds.max(0) as usize)
}

/// Whether `callable` is a lambda that the game has made outside `root`. The rebuilt node makes its
/// own again.
fn is_outside_lambda(callable: &Callable, object: &Gd<Object>, root: &Gd<Node>) -> bool {
    // The engine's own connections name a C++ method, such as `Viewport::canvas_parent_mark_dirty`.
    let text = callable.to_string();
    let is_of_game = text.contains("lambda") || !text.contains("::") || text.contains("Delegate");
    is_of_game && !tree::family(root).iter().any(|node| has_made_lambda(node, object))
}

/// A lambda's `object` is the node that made it, or that node's script if it does not use `self`.
fn has_made_lambda(node: &Gd<Node>, object: &Gd<Object>) -> bool {
    same(node, object) || node.get_script().is_some_and(|script| same(&script, object))
}
