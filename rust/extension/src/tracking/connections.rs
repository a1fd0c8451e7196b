//! Reading and setting the signal connections to a tracked node's methods.

use checkpoints_core::Value;
use checkpoints_core::value::Object as Described;
use checkpoints_core::world::{Connection, ConnectionChanges, Connections, NodeId, Step};
use godot::classes::ClassDb;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::objects::NodeIds;
use super::registry::node::TrackedNode;
use super::registry::nodes::{Frames, Registry};
use crate::engine::direct::Direct;
use crate::engine::{field, plain, tree};
use crate::rebuild::bound_arguments;

/// The engine's methods that a save may connect. All others must be of the game's own scripts.
const ENGINE_METHODS: [&str; 3] = ["queue_free", "show", "hide"];

/// Notes the connections of the nodes that have set themselves up. Many do so in a deferred call, or a
/// frame after their `_ready`.
pub fn note_settled(registry: &mut Registry) {
    if registry.settling.is_empty() {
        return;
    }
    let now = Frames::now();
    while let Some((index, _)) =
        registry.settling.pop_front_if(|(_, came)| now.is_well_after(*came))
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
    match tracked.connections.borrow().as_ref() {
        Some(known) => known
            .changes(|| current(registry, tracked), |source| registry.referred_to(source).is_some())
            .to_value(),
        None => Value::Nil,
    }
}

/// Makes and breaks connections until [`read`] gives `value`.
pub fn write(registry: &Registry, tracked: &TrackedNode, value: &Value) {
    let Some(node) = tracked.node() else { return };
    let now = current(registry, tracked);
    let wanted = match tracked.connections.borrow_mut().as_mut() {
        Some(known) => known.restore(ConnectionChanges::from_value(value), &now),
        None => return,
    };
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

/// None for a connection that is not set back, such as a lambda's.
fn describe(
    registry: &Registry,
    tracked: &TrackedNode,
    node: &Gd<Node>,
    info: &VarDictionary,
) -> Option<(Connection, Value)> {
    let callable =
        field::<Callable>(info, "callable").filter(|callable| !callable.is_rust_callable())?;
    let method = callable.method_name().filter(|method| may_be_connected(node, method))?;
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
        for argument in arguments {
            details.push(match argument.try_to::<Gd<Node>>() {
                Ok(bound) if tree::is_gone_from(&registry.paths.root, &bound) => return None,
                Ok(bound) => Described::Node(registry.id_of(&bound)).into(),
                Err(_) => plain::to_value(&argument).ok()?,
            });
        }
    }
    let connection = Connection {
        source,
        signal: signal.name().to_string().into(),
        method: method.to_string().into(),
    };
    Some((connection, Value::Array(None, details.into())))
}

fn connect(
    registry: &Registry,
    tracked: &TrackedNode,
    connection: &Connection,
    details: &Value,
) -> Option<()> {
    let (node, mut source) = (tracked.node()?, registry.referred_to(&connection.source)?);
    let (signal, method) =
        (StringName::from(&*connection.signal), StringName::from(&*connection.method));
    source_id(registry, tracked, &source)?;
    let mut callable = node.callable(&method);
    if !may_be_connected(&node, &method)
        || !source.has_signal(&signal)
        || source.is_connected(&signal, &callable)
    {
        return None;
    }
    let Value::Array(_, details) = details else { return None };
    let [Value::Int(flags), bindings @ ..] = &details[..] else { return None };
    if let [Value::Int(unbinds), arguments @ ..] = bindings {
        let mut bound = VarArray::new();
        for argument in arguments {
            bound.push(&match argument {
                Value::Object(object) => match &**object {
                    Described::Node(id) => registry.referred_to(id)?.to_variant(),
                    _ => return None,
                },
                other => plain::to_variant(other),
            });
        }
        callable = callable.bindv(&bound);
        if *unbinds > 0 {
            callable = callable.unbind(usize::from(u8::try_from(*unbinds).ok()?));
        }
    }
    source.connect_flags(
        &signal,
        &callable,
        ConnectFlags::from_ord(u64::from(u8::try_from(*flags).ok()?)),
    );
    Some(())
}

fn may_be_connected(node: &Gd<Node>, method: &StringName) -> bool {
    node.has_method(method)
        && (!ClassDb::singleton().class_has_method(&StringName::from(&node.get_class()), method)
            || ENGINE_METHODS.iter().any(|allowed| *method == *allowed))
}

/// The id of `source`, if it is an autoload or a restore sets it back together with `tracked`. Any other
/// would stay as it is and miss its connection: a menu, say, or the next room's coins.
fn source_id(registry: &Registry, tracked: &TrackedNode, source: &Gd<Node>) -> Option<NodeId> {
    let index = registry.watcher.index_of(source.instance_id());
    let Some(other) = index.and_then(|index| registry.nodes.get(index)) else {
        let is_autoload = tree::in_autoload(source) && tree::top(source).as_ref() == Some(source);
        return is_autoload.then(|| registry.id_of(source));
    };
    let section = |id: &NodeId| id.steps().find(|step| matches!(step, Step::Section(_))).cloned();
    let is_together = other.plan.moment == tracked.plan.moment
        && !tree::is_gone_from(&registry.paths.root, source)
        && (other.id.is_in_player() || !tracked.id.is_in_player())
        && section(&other.id) == section(&tracked.id);
    is_together.then(|| other.id.clone())
}
