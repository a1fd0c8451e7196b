//! What a snapshot holds of a node's signal connections, and what a restore makes of that.

use checkpoints_core::Value;
use checkpoints_core::world::{
    Connection, ConnectionChanges, Connections, KnownConnections, NodeId,
};

fn connections(methods: &str) -> Connections {
    let mut all = Connections::new();
    for method in methods.chars() {
        let connection = Connection {
            source: NodeId::default(),
            signal: "s".into(),
            method: method.to_string().into(),
        };
        all.insert(connection, Value::Int(0));
    }
    all
}

fn settled_with(methods: &str) -> KnownConnections {
    let mut known = KnownConnections::default();
    known.note_new_instance();
    known.note_settled(|| connections(methods));
    known
}

#[test]
fn an_old_save_keeps_a_connection_that_an_update_has_added() {
    let saved = settled_with("ab").changes(|| connections("bc"), |_| true).to_value();
    let changes = ConnectionChanges::from_value(&saved);
    assert_eq!(settled_with("abx").restore(changes, &connections("abx")), connections("bcx"));
}

#[test]
fn a_restore_before_the_node_has_settled_does_not_move_its_start() {
    let changes = ConnectionChanges { made: connections("c"), broken: connections("a") };
    let mut known = KnownConnections::default();
    known.note_new_instance();
    assert_eq!(known.restore(changes.clone(), &connections("a")), connections("c"));
    // It connects one more by itself, a frame later.
    known.note_settled(|| connections("bc"));
    assert_eq!(known.changes(|| connections("bc"), |_| true), changes);
    assert_eq!(known.restore(ConnectionChanges::default(), &connections("bc")), connections("ab"));
}

#[test]
fn a_connection_that_went_with_its_source_is_not_recorded() {
    assert_eq!(settled_with("a").changes(Connections::new, |_| false).to_value(), Value::Nil);
}
