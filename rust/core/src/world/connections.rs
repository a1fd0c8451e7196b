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
    /// The connections that the node did not start with, or not with these flags and arguments.
    pub made: Connections,
    /// The connections that it started with and has lost.
    pub broken: Connections,
}

/// What is known of one tracked node's connections.
#[derive(Debug, Default)]
pub struct KnownConnections {
    /// The connections that the node's first instance had once it had set itself up. None until
    /// then.
    start: Option<Connections>,
    /// What a restore has changed while the instance was still setting itself up. None once it has.
    early: Option<ConnectionChanges>,
}

impl KnownConnections {
    /// Notes that the node has a new instance, which may yet connect things by itself.
    pub fn note_new_instance(&mut self) {
        self.early = Some(ConnectionChanges::default());
    }

    /// Notes that the instance has set itself up. `read` gives its connections.
    pub fn note_settled(&mut self, read: impl FnOnce() -> Connections) {
        let Some(early) = self.early.take() else { return };
        if self.start.is_none() {
            // What a restore has done meanwhile is play's, and no part of the start.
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
        // With no start to compare with, only a restore is known to have changed anything.
        let Some(start) = &self.start else { return self.early.clone().unwrap_or_default() };

        // All connections count as made, until they are found in the start.
        let mut changes = ConnectionChanges { made: read(), broken: Connections::new() };
        for (connection, details) in start {
            match changes.made.get(connection) {
                Some(now) if now == details => {
                    changes.made.remove(connection);
                }
                None if self.should_exist_by_now(connection) && exists(&connection.source) => {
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
            // The instance will make the rest of the start's connections by itself, and would get
            // an error for one that is there already. So only an earlier restore is undone.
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

    /// Whether it means anything that a connection of the start is missing. An instance that is
    /// still setting itself up may only not have made it yet, unless a restore has broken it.
    fn should_exist_by_now(&self, connection: &Connection) -> bool {
        match &self.early {
            Some(early) => early.broken.contains_key(connection),
            None => true,
        }
    }
}

impl ConnectionChanges {
    /// The changes as a snapshot holds them: `[made, broken]`, or `null` if there are none.
    pub fn to_value(&self) -> Value {
        if self.made.is_empty() && self.broken.is_empty() {
            return Value::Nil;
        }
        Value::Array(None, [list_of(&self.made), list_of(&self.broken)].into())
    }

    /// Reads what [`ConnectionChanges::to_value`] made. Anything of another form is left out.
    pub fn from_value(value: &Value) -> Self {
        match items_of(value) {
            [made, broken] => Self { made: connections_in(made), broken: connections_in(broken) },
            _ => Self::default(),
        }
    }
}

/// An array with a row for each connection: `[source, signal, method, details]`.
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

/// Reads what [`list_of`] made, and skips any row of another form.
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

/// The items of an array. Any other value has none.
fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(_, items) => items,
        _ => &[],
    }
}
