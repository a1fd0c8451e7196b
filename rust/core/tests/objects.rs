//! Who owns an object, over seeded graphs of objects and holders.

mod common;

use std::collections::BTreeSet;
use std::sync::Arc;

use checkpoints_core::save::Save;
use checkpoints_core::value::Object;
use checkpoints_core::world::{Extent, Layers, NodeState, ObjectState, ObjectTable, Snapshot};
use checkpoints_core::{Capture, Id, LevelKey, Run, Value};
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;

const COUNT: usize = 12;

/// The first two are resource files.
fn key(number: usize) -> Id {
    if number < 2 { format!("res://{number}.tres").into() } else { format!("#{number}").into() }
}

fn list(numbers: &[usize]) -> Value {
    Value::Array(None, numbers.iter().map(|&number| Object::Instance(key(number)).into()).collect())
}

fn table(links: &[Vec<usize>]) -> ObjectTable {
    let mut table = ObjectTable::default();
    for (number, held) in links.iter().enumerate() {
        let variables = vec![("held".into(), list(held))];
        table.insert(
            key(number),
            ObjectState { class: "Item".into(), variables, ..ObjectState::default() },
        );
    }
    table
}

fn holder(name: &str, held: &[usize]) -> Option<Arc<Snapshot>> {
    let mut state = NodeState { id: id(name), ..NodeState::default() };
    state.add(Some(&"held".into()), list(held));
    Some(Arc::new(Snapshot::of_nodes(vec![state])))
}

/// Follows the links by itself, so that the test does not lean on the code that it tests.
fn reach(links: &[Vec<usize>], roots: &[usize]) -> BTreeSet<Id> {
    let mut found: BTreeSet<usize> = roots.iter().copied().collect();
    for _ in 0..links.len() {
        found.extend(found.clone().iter().flat_map(|&number| &links[number]));
    }
    found.into_iter().map(key).collect()
}

fn commit(links: &[Vec<usize>], in_room: &[usize], until_rest: &[usize], global: &[usize]) -> Run {
    let mut run = solo();
    common::reach(&mut run, 1);
    run.captured(Capture {
        room: Layers { checkpoint: holder("Shop", in_room), until_rest: holder("Bat", until_rest) },
        globals: Layers { checkpoint: holder("Bag", global), until_rest: None },
        objects: table(links),
        held_at_start: Vec::new(),
    });
    run
}

fn keys(table: &ObjectTable) -> BTreeSet<Id> {
    table.keys().cloned().collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_object_follows_its_longest_lived_holder(
        links in vec(vec(0..COUNT, 0..3), COUNT),
        [in_room, until_rest, global] in [vec(0..COUNT, 0..3), vec(0..COUNT, 0..3), vec(0..COUNT, 0..3)],
    ) {
        let mut run = commit(&links, &in_room, &until_rest, &global);
        let of_game = reach(&links, &[&global[..], &[0, 1]].concat());
        let of_room = &reach(&links, &[&in_room[..], &until_rest].concat()) - &of_game;
        let worlds = run.progress().worlds();
        prop_assert_eq!(keys(&worlds.wanted_objects(Extent::Whole).recorded), &of_game | &of_room);
        // Walking into a room sets only what is the room's.
        prop_assert_eq!(keys(&worlds.wanted_objects(Extent::WithoutPlayers).recorded), of_room);

        die(&mut run);
        let after_rest = keys(&run.progress().worlds().wanted_objects(Extent::Whole).recorded);
        let lasting = reach(&links, &[in_room, global].concat());
        prop_assert!(lasting.is_subset(&after_rest));
        for key in &after_rest - &lasting {
            prop_assert!(reach(&links, &[0, 1]).contains(&key), "{key} has outlasted a rest");
        }
    }
}

#[test]
fn a_ring_of_ten_thousand_objects_is_saved_whole() {
    let links: Vec<_> = (0..10_000).map(|number| vec![(number + 1) % 10_000; 2]).collect();
    let run = commit(&links, &[], &[], &[5]);
    let key = LevelKey { place: place("res://level.tscn"), ..LevelKey::default() };
    let mut save = Save { last_level: key.progress_id(), ..Save::default() };
    save.put(&key, run.progress().clone(), &AnyScene);
    let loaded = Save::decode(save.encode().unwrap().as_bytes()).unwrap();
    assert_eq!(loaded.globals.objects, table(&links));
}
