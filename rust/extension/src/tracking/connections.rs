//! Reading and setting the signal connections to a tracked node's methods.
//!
//! A connection's *details* are one array: `[flags]`, or `[flags, unbinds, bound arguments...]`.

use checkpoints_core::Value;
use checkpoints_core::value::Object as Described;
use checkpoints_core::world::{Connection, ConnectionChanges, Connections, NodeId, Step};
use godot::classes::ClassDb;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::objects::NodeIds;
use super::registry::node::TrackedNode;
use super::registry::nodes::{Frames, Registry, Settling};
use crate::engine::direct::Direct;
use crate::engine::{field, plain, tree};
use crate::rebuild::bound_arguments;

/// The engine's methods that a save may connect. All others must be of the game's own scripts.
const ENGINE_METHODS: [&str; 3] = ["queue_free", "show", "hide"];

/// Notes the connections of the nodes that have set themselves up. Many do so in a deferred call,
/// or a frame after their `_ready`.
pub fn note_settled(registry: &mut Registry) {
    if registry.settling.is_empty() {
        return;
    }

    let now = Frames::now();
    while let Some(Settling { index, .. }) =
        registry.settling.pop_front_if(|settling| now.is_well_after(settling.since))
    {
        if let Some(tracked) = registry.nodes.get(index)
            && let Some(known) = tracked.connections.borrow_mut().as_mut()
        {
            known.note_settled(|| current(registry, tracked));
        }
    }
}

/// The connections that play has made and broken.
pub fn read(registry: &Registry, tracked: &TrackedNode) -> Value {
    let known = tracked.connections.borrow();
    let Some(known) = known.as_ref() else { return Value::Nil };
    let changes = known
        .changes(|| current(registry, tracked), |source| registry.referred_to(source).is_some());
    changes.to_value()
}

/// Makes and breaks connections until [`read`] gives `value`.
pub fn write(registry: &Registry, tracked: &TrackedNode, value: &Value) {
    let Some(node) = tracked.node() else { return };
    let now = current(registry, tracked);
    let wanted = match tracked.connections.borrow_mut().as_mut() {
        Some(known) => known.restore(ConnectionChanges::from_value(value), &now),
        None => return,
    };

    // One whose details differ is broken here and made again below.
    for (connection, details) in &now {
        if wanted.get(connection) != Some(details)
            && let Some(mut source) = registry.referred_to(&connection.source)
        {
            source.disconnect(&*connection.signal, &node.callable(&*connection.method));
        }
    }
    for (connection, details) in &wanted {
        if now.get(connection) != Some(details) {
            connect(registry, tracked, connection, details);
        }
    }
}

/// The connections to the node's methods that a restore sets back, as they are now.
fn current(registry: &Registry, tracked: &TrackedNode) -> Connections {
    let mut connections = Connections::new();
    let Some(instance) = &tracked.instance else { return connections };
    for info in Direct(&instance.node).incoming_connections().iter_shared() {
        if let Ok(info) = info.try_to() {
            connections.extend(describe(registry, tracked, &instance.node, &info));
        }
    }
    connections
}

/// One entry of `get_incoming_connections()`, with its details. None for a connection that is not
/// set back, such as a lambda's.
fn describe(
    registry: &Registry,
    tracked: &TrackedNode,
    node: &Gd<Node>,
    info: &VarDictionary,
) -> Option<(Connection, Value)> {
    let callable: Callable = field(info, "callable")?;
    if callable.is_rust_callable() {
        return None;
    }
    let method = callable.method_name()?;
    if !may_be_connected(node, &method) {
        return None;
    }
    let signal: Signal = field(info, "signal")?;
    let source = source_id(registry, tracked, &signal.object()?.try_cast().ok()?)?;

    let mut details = vec![Value::Int(field(info, "flags")?)];
    if callable.is_custom() {
        let (arguments, unbinds) = bound_arguments(&callable);
        // A named lambda may have the name of a method.
        if arguments.is_empty() && unbinds == 0 {
            return None;
        }
        details.push(Value::Int(unbinds.try_into().ok()?));
        for argument in &arguments {
            details.push(describe_argument(registry, argument)?);
        }
    }

    let connection = Connection {
        source,
        signal: signal.name().to_string().into(),
        method: method.to_string().into(),
    };
    Some((connection, Value::Array(None, details.into())))
}

/// A bound argument, if it is plain data or a node that is in the world.
fn describe_argument(registry: &Registry, argument: &Variant) -> Option<Value> {
    match argument.try_to::<Gd<Node>>() {
        Ok(node) if tree::is_gone_from(&registry.paths.root, &node) => None,
        Ok(node) => Some(Described::Node(registry.id_of(&node)).into()),
        Err(_) => plain::to_value(argument).ok(),
    }
}

/// Makes one connection. It may come from a save, so it is held to the same rules as one that is
/// read.
fn connect(registry: &Registry, tracked: &TrackedNode, connection: &Connection, details: &Value) {
    let Some(node) = tracked.node() else { return };
    let Some(mut source) = registry.referred_to(&connection.source) else { return };
    if source_id(registry, tracked, &source).is_none() {
        return;
    }

    let signal = StringName::from(&*connection.signal);
    let method = StringName::from(&*connection.method);
    let callable = node.callable(&method);
    if !may_be_connected(&node, &method)
        || !source.has_signal(&signal)
        || source.is_connected(&signal, &callable)
    {
        return;
    }

    if let Value::Array(_, details) = details
        && let [Value::Int(flags), bindings @ ..] = &details[..]
        && let Ok(flags) = u8::try_from(*flags)
        && let Some(callable) = with_bindings(registry, callable, bindings)
    {
        source.connect_flags(&signal, &callable, ConnectFlags::from_ord(flags.into()));
    }
}

/// `callable` with `bindings`, which are the details after the flags. None if they cannot be
/// applied, as when a bound node is gone.
fn with_bindings(registry: &Registry, callable: Callable, bindings: &[Value]) -> Option<Callable> {
    let [Value::Int(unbinds), arguments @ ..] = bindings else { return Some(callable) };

    let mut bound = VarArray::new();
    for argument in arguments {
        if let Value::Object(object) = argument {
            let Described::Node(id) = &**object else { return None };
            bound.push(&registry.referred_to(id)?.to_variant());
        } else {
            bound.push(&plain::to_variant(argument));
        }
    }

    let callable = callable.bindv(&bound);
    if *unbinds <= 0 {
        return Some(callable);
    }
    Some(callable.unbind(u8::try_from(*unbinds).ok()?.into()))
}

/// Whether `method` is one of the node's script, or one of the few harmless ones of the engine.
fn may_be_connected(node: &Gd<Node>, method: &StringName) -> bool {
    if !node.has_method(method) {
        return false;
    }
    let class = StringName::from(&node.get_class());
    let is_of_engine = ClassDb::singleton().class_has_method(&class, method);
    !is_of_engine || ENGINE_METHODS.iter().any(|allowed| *method == *allowed)
}

/// The id of `source`, if it is an autoload or a restore sets it back together with `tracked`. Any
/// other would stay as it is and miss its connection: a menu, say, or the next room's coins.
fn source_id(registry: &Registry, tracked: &TrackedNode, source: &Gd<Node>) -> Option<NodeId> {
    let Some(other) = registry.tracked(source.instance_id()) else {
        let is_autoload = tree::in_autoload(source) && tree::top(source).as_ref() == Some(source);
        return is_autoload.then(|| registry.id_of(source));
    };

    let is_together = other.plan.moment == tracked.plan.moment
        && !tree::is_gone_from(&registry.paths.root, source)
        && (other.id.is_in_player() || !tracked.id.is_in_player())
        && section_of(&other.id) == section_of(&tracked.id);
    is_together.then(|| other.id.clone())
}

/// The innermost section that the node with this id is in.
fn section_of(id: &NodeId) -> Option<&Step> {
    id.steps().find(|step| matches!(step, Step::Section(_)))
}
