//! The signal connections to one node's methods, as play has changed them.
//!
//! A snapshot holds only what was made and what was broken. So a connection that an update of the game adds
//! is not undone by an old save, and what a node connects as it starts is never connected twice.

use std::collections::BTreeMap;

use super::NodeId;
use crate::value::{Object, Type};
use crate::{Id, Value};

/// What tells a connection from the others of its node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connection {
    /// The node that emits.
    pub source: NodeId,
    /// Its signal.
    pub signal: Id,
    /// The method that is called.
    pub method: Id,
}

/// Connections, each with its flags and arguments in a form that only the engine's side reads.
pub type Connections = BTreeMap<Connection, Value>;

/// How connections differ from those that their node started with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConnectionChanges {
    /// Those that it did not start with, or not with these flags and arguments.
    pub made: Connections,
    /// Those that it has lost.
    pub broken: Connections,
}

/// What is known of one tracked node's connections.
#[derive(Debug, Default)]
pub struct KnownConnections {
    /// Those that it had once it had set itself up.
    start: Option<Connections>,
    /// While its instance is still setting itself up: what a restore has changed.
    early: Option<ConnectionChanges>,
}

impl KnownConnections {
    /// The node has a new instance, which may yet connect things by itself.
    pub fn note_new_instance(&mut self) {
        self.early = Some(ConnectionChanges::default());
    }

    /// The instance has set itself up. `read` gives its connections.
    pub fn note_settled(&mut self, read: impl FnOnce() -> Connections) {
        let Some(early) = self.early.take() else { return };
        if self.start.is_none() {
            let mut start = read();
            start.retain(|connection, _| !early.made.contains_key(connection));
            start.extend(early.broken);
            self.start = Some(start);
        }
    }

    /// How the connections that `read` gives differ from the start. One whose source no longer `exists`
    /// went with that, and is not listed.
    pub fn changes(
        &self,
        read: impl FnOnce() -> Connections,
        exists: impl Fn(&NodeId) -> bool,
    ) -> ConnectionChanges {
        let Some(start) = &self.start else { return self.early.clone().unwrap_or_default() };
        let mut changes = ConnectionChanges { made: read(), broken: Connections::new() };
        for (connection, details) in start {
            match changes.made.get(connection) {
                Some(now) if now == details => _ = changes.made.remove(connection),
                None if self.is_missed(connection) && exists(&connection.source) => {
                    changes.broken.insert(connection.clone(), details.clone());
                }
                _ => {}
            }
        }
        changes
    }

    /// The connections that the node should have after a restore of `changes`, if it has `now`.
    pub fn restore(&mut self, changes: ConnectionChanges, now: &Connections) -> Connections {
        let mut wanted = self.start.clone().unwrap_or_else(|| now.clone());
        if let Some(early) = &mut self.early {
            wanted.retain(|connection, _| {
                now.contains_key(connection) && !early.made.contains_key(connection)
            });
            wanted.append(&mut early.broken);
            *early = changes.clone();
        }
        wanted.retain(|connection, _| !changes.broken.contains_key(connection));
        wanted.extend(changes.made);
        wanted
    }

    /// Whether a connection of the start should be there by now.
    fn is_missed(&self, connection: &Connection) -> bool {
        self.early.as_ref().is_none_or(|early| early.broken.contains_key(connection))
    }
}

impl ConnectionChanges {
    /// As a snapshot holds them: `null` if there are none.
    pub fn to_value(&self) -> Value {
        if self.made.is_empty() && self.broken.is_empty() {
            return Value::Nil;
        }
        Value::Array(None, [list_of(&self.made), list_of(&self.broken)].into())
    }

    /// The reverse. What has another form is left out.
    pub fn from_value(value: &Value) -> Self {
        match items_of(value) {
            [made, broken] => Self { made: connections_in(made), broken: connections_in(broken) },
            _ => Self::default(),
        }
    }
}

fn list_of(connections: &Connections) -> Value {
    let mut rows = Vec::new();
    for (Connection { source, signal, method }, details) in connections {
        let row = [
            Object::Node(source.clone()).into(),
            Value::Text(Type::String, (**signal).into()),
            Value::Text(Type::String, (**method).into()),
            details.clone(),
        ];
        rows.push(Value::Array(None, row.into()));
    }
    Value::Array(None, rows.into())
}

fn connections_in(list: &Value) -> Connections {
    let mut connections = Connections::new();
    for row in items_of(list) {
        if let [Value::Object(source), Value::Text(_, signal), Value::Text(_, method), details] =
            items_of(row)
            && let Object::Node(source) = &**source
        {
            let connection = Connection {
                source: source.clone(),
                signal: (**signal).into(),
                method: (**method).into(),
            };
            connections.insert(connection, details.clone());
        }
    }
    connections
}

fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(_, items) => items,
        _ => &[],
    }
}
