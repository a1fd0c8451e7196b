//! Saves as bytes.

mod common;

use checkpoints_core::save::{FormatError, MAX_BYTES, Pixels, Save, Thumbnail};
use checkpoints_core::value::{Changed, Count, Exact, MAX_NESTING, Type};
use checkpoints_core::world::{Extra, Marks, NodeState, Snapshot, Spawn};
use checkpoints_core::{FlagKind, Value};
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::Union;
use serde_json::json;
use std::collections::BTreeSet;
use strum::IntoEnumIterator;

const VERSION_1: &str = include_str!("../../../tests/saves/version_1.json");

/// A save that holds `value` as a flag, a property and a hook's state.
fn save_with(value: &Value) -> Save {
    let mut run = solo();
    run.set_flag("flag".into(), value.clone(), FlagKind::RolledBack);
    let extra = Extra {
        motion: Some([1.0, f32::INFINITY, 0.1]),
        parent: Some(id("Things")),
        spawn: Some(Spawn {
            scene: "res://bullet.tscn".into(),
            name: "Bullet".into(),
            at_start: true,
            overrides: [("Look:offset".into(), value.clone())].into(),
        }),
        custom: Some(Value::Array(None, [Value::Nil].into())),
    };
    let node = NodeState {
        id: id("<spawn 1>"),
        pose: Some([1.5, -2.0, 0.1, -1.0, 1.0, 0.0]),
        unmoved: true,
        visible: Some(false),
        names: ["Label:text".into()].into(),
        values: vec![Some(value.clone())].into(),
        marks: Marks::only(vec![(
            "Label:text".into(),
            Changed::Keys(vec![(value.clone(), Changed::Whole)]),
        )]),
        extra: extra.boxed(),
    };
    save_of(run, Snapshot { nodes: vec![node], gone: vec![id("Coin")], ..Snapshot::default() })
}

fn round_trip(save: &Save) -> Result<Save, FormatError> {
    Save::decode(save.encode()?.as_bytes())
}

fn length(count: Count) -> usize {
    match count {
        Count::Exactly(count) => count,
        Count::GroupsOf(size) => size * 3,
    }
}

fn double() -> impl Strategy<Value = Exact<f64>> {
    prop::num::f64::ANY.prop_map(Exact)
}

fn text() -> impl Strategy<Value = Box<str>> {
    any::<String>().prop_map(Box::from)
}

fn of_type(kind: Type) -> BoxedStrategy<Value> {
    if let Some(count) = kind.reals() {
        let numbers = vec(prop::num::f32::ANY.prop_map(Exact), length(count));
        return numbers.prop_map(move |it| Value::Reals(kind, it.into())).boxed();
    }
    if let Some(count) = kind.ints() {
        return vec(any::<i32>(), length(count))
            .prop_map(move |it| Value::Ints(kind, it.into()))
            .boxed();
    }
    match kind {
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::Int => prop_oneof![any::<i64>(), -9..9i64].prop_map(Value::Int).boxed(),
        Type::Float => prop_oneof![double(), Just(Exact(3.0))].prop_map(Value::Float).boxed(),
        Type::PackedByteArray => any::<Vec<u8>>().prop_map(|it| Value::Bytes(it.into())).boxed(),
        Type::PackedInt64Array => any::<Vec<i64>>().prop_map(|it| Value::Longs(it.into())).boxed(),
        Type::PackedFloat64Array => {
            vec(double(), 0..4).prop_map(|it| Value::Doubles(it.into())).boxed()
        }
        Type::PackedStringArray => vec(text(), 0..4).prop_map(|it| Value::Texts(it.into())).boxed(),
        Type::Array => Just(Value::Array(None, [].into())).boxed(),
        Type::Dictionary => Just(Value::Dictionary(None, None, [].into())).boxed(),
        _ => text().prop_map(move |it| Value::Text(kind, it)).boxed(),
    }
}

fn values() -> impl Strategy<Value = Value> {
    let leaves = Union::new(Type::iter().map(of_type).chain([Just(Value::Nil).boxed()]));
    leaves.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(|it| Value::Array(None, it.into())),
            inner.clone().prop_map(|it| Value::Array(it.kind(), [it].into())),
            vec((inner.clone(), inner.clone()), 0..4).prop_map(|it| Value::Dictionary(
                None,
                None,
                it.into()
            )),
            (inner.clone(), inner).prop_map(|it| Value::Dictionary(
                it.0.kind(),
                it.1.kind(),
                [it].into()
            )),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_plain_value_returns_with_its_type(value in values()) {
        let save = save_with(&value);
        let loaded = round_trip(&save)?;
        let before = &save.last().unwrap().progress;
        let after = &loaded.last().unwrap().progress;
        prop_assert_eq!(after.flag("flag"), Some(&value));
        prop_assert_eq!(after.worlds().wanted(), before.worlds().wanted());
    }

    #[test]
    fn a_mutated_save_is_refused_or_is_a_whole_save(edits in vec((any::<Index>(), 0..4, any::<u8>()), 1..4)) {
        let mut bytes = VERSION_1.as_bytes().to_vec();
        for (place, edit, byte) in edits {
            let at = place.index(bytes.len());
            match edit {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, b"0123456789-.e[]{},:\""[usize::from(byte) % 20]),
                2 => bytes[at] ^= 1,
                _ => bytes.truncate(at + 1),
            }
        }
        if let Ok(save) = Save::decode(&bytes) {
            // What loads is complete: it can be played, written and read again.
            let mut run = solo();
            run.resume(save.last().cloned().unwrap_or_default().progress, place("res://level.tscn"));
            die(&mut run);
            let written = save.encode()?;
            prop_assert_eq!(Save::decode(written.as_bytes())?.encode()?, written);
        }
    }
}

#[test]
fn the_version_1_fixture_opens_whole() -> Result<(), FormatError> {
    let save = Save::decode(VERSION_1.as_bytes())?;
    let progress = &save.last().unwrap().progress;
    assert_eq!(progress.route().active().map(|id| &**id), Some("Torch2"));
    assert_eq!((progress.banked("pickup"), save.deaths()), (1, 1));
    assert_eq!(progress.flag("lever"), Some(&Value::Ints(Type::Vector2i, [1, 2].into())));
    assert_nothing_is_lost(VERSION_1)?;
    Ok(())
}

#[test]
fn version_1_takes_its_globals_from_the_last_level() -> Result<(), FormatError> {
    let save = Save::decode(include_bytes!("../../../tests/saves/version_1_levels.json"))?;
    assert_eq!(save.levels.len(), 2);
    let score = save.globals.by_id()[&id("Score")];
    assert_eq!(score.value(&"points".into(), 0), Some(&Value::Int(2)));
    Ok(())
}

#[test]
fn the_later_fixtures_open_whole() -> Result<(), FormatError> {
    assert_nothing_is_lost(include_str!("../../../tests/saves/version_2.json"))?;
    assert_nothing_is_lost(include_str!("../../../tests/saves/version_3.json"))
}

/// Every field of the file's levels is written again as it was, but for what is left to `globals`. That
/// is read back as it was.
fn assert_nothing_is_lost(text: &str) -> Result<(), FormatError> {
    let save = Save::decode(text.as_bytes())?;
    let written = save.encode()?;
    let before = levels_without_globals(text);
    let after = levels_without_globals(&written);
    assert!(before.is_some());
    assert_eq!(after, before);
    assert_eq!(global_values(&Save::decode(written.as_bytes())?), global_values(&save));
    assert!(!global_values(&save).is_empty());
    Ok(())
}

fn levels_without_globals(text: &str) -> Option<serde_json::Value> {
    let mut levels = serde_json::from_str::<serde_json::Value>(text).ok()?["levels"].take();
    for level in levels.as_object_mut()?.values_mut() {
        let fields = level.as_object_mut()?;
        fields.retain(|name, _| !name.starts_with("autoloads") && name != "in_globals");
    }
    Some(levels)
}

fn global_values(save: &Save) -> BTreeSet<String> {
    let mut values = BTreeSet::new();
    for level in save.levels.values() {
        let worlds = level.progress.worlds();
        let snapshots = [worlds.wanted_globals(), worlds.globals_on_entry().cloned()];
        for (index, snapshot) in snapshots.iter().flatten().enumerate() {
            values.insert(format!("{index} {:?}", snapshot.objects));
            for state in &snapshot.nodes {
                values.extend(
                    state.contents().map(|value| format!("{index} {} {value:?}", state.id)),
                );
            }
        }
    }
    values
}

#[test]
fn the_version_3_fixture_is_written_as_it_was_read() -> Result<(), FormatError> {
    let text = include_str!("../../../tests/saves/version_3_marks.json");
    assert_eq!(Save::decode(text.as_bytes())?.encode()?, text.trim_end());
    Ok(())
}

#[test]
fn a_thumbnail_returns_and_anything_else_in_its_place_costs_nothing() -> Result<(), FormatError> {
    let pixels = Pixels { width: 2, height: 1, rgb: vec![1, 2, 3, 4, 5, 6] };
    let thumbnail = Some(Thumbnail::new(pixels.clone()).into());
    let text = Save { thumbnail, ..Save::default() }.encode()?;
    assert_eq!(Save::decode(text.as_bytes())?.thumbnail.unwrap().pixels(), Some(pixels));
    let edited = text.replace("iVBOR", "AAAAA");
    assert_eq!(Save::decode(edited.as_bytes())?.thumbnail.unwrap().pixels(), None);
    Ok(())
}

fn nested_dictionaries(depth: usize) -> Value {
    let mut value = Value::Nil;
    for _ in 0..depth {
        value = Value::Dictionary(None, None, [(Value::Nil, value)].into());
    }
    value
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    assert!(round_trip(&save_with(&nested_dictionaries(MAX_NESTING))).is_ok());
    let refusal = round_trip(&save_with(&nested_dictionaries(MAX_NESTING + 1))).unwrap_err();
    assert!(refusal.to_string().contains("deeper than the limit"), "{refusal}");
}

#[test]
fn a_save_too_large_to_load_is_not_written() {
    let save = save_with(&Value::Text(Type::String, "x".repeat(MAX_BYTES / 3).into()));
    assert!(matches!(save.encode(), Err(FormatError::TooLarge)));
}

#[test]
fn a_value_that_does_not_fit_its_type_is_refused() {
    let misfits = [
        r#"{"Vector2i":[1]}"#,
        r#"{"Array[int]":["1"]}"#,
        r#"{"Object":"x"}"#,
        r#"{"PackedByteArray":[256]}"#,
    ];
    for misfit in misfits {
        let text = VERSION_1.replace(r#""intro""#, misfit);
        assert!(matches!(Save::decode(text.as_bytes()), Err(FormatError::Invalid(_))), "{misfit}");
    }
}

/// A game of two rooms in format 2. Each has its own copy of one resource file, and the active
/// checkpoint is in the second.
fn two_copies_of_a_file() -> serde_json::Value {
    let text = include_str!("../../../tests/saves/version_2_objects.json");
    let mut file: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let mut rooms = Vec::new();
    for (scene, number) in [("res://a.tscn", 11), ("res://b.tscn", 22)] {
        let variables = json!([["q", number], ["é\"", {"float": 0.1}]]);
        let object =
            json!({"key": "", "class": "Z", "file": "res://ü.tres", "variables": variables});
        let node = json!({"id": "N", "properties": {"p": [{"Reference": {"instance": object}}]}});
        rooms.push(json!({"id": scene, "scene": scene, "world": {"gone": [], "nodes": [node]}}));
    }
    file["levels"]["<game>"]["rooms"] = rooms.into();
    file["levels"]["<game>"]["reached"][0]["room"] = 1.into();
    file
}

#[test]
fn of_old_copies_of_a_file_the_active_room_s_is_kept() -> Result<(), FormatError> {
    let save = Save::decode(two_copies_of_a_file().to_string().as_bytes())?;
    let file = save.globals.objects.get("res://ü.tres").unwrap();
    assert_eq!(file.value("q"), Some(&Value::Int(22)));
    assert_eq!(file.value("é\""), Some(&Value::Float(Exact(0.1))));
    Ok(())
}

#[test]
fn an_old_save_with_objects_opens_alike_after_another_tool_wrote_it() -> Result<(), FormatError> {
    let file = two_copies_of_a_file();
    let clean = Save::decode(file.to_string().as_bytes())?.encode()?;
    let indented = format!("{file:#}");
    let variants = [
        indented.replace('\n', "\r\n"),
        indented.replace('ü', "\\u00fc").replace('/', "\\/"),
        indented.replace("\"room\": 1", "\"room\": 1.0"),
    ];
    for variant in variants {
        assert_ne!(variant, indented);
        assert_eq!(Save::decode(variant.as_bytes())?.encode()?, clean);
    }
    Ok(())
}

#[test]
fn a_fault_in_an_old_save_with_objects_is_named_without_a_false_position() {
    let text = two_copies_of_a_file().to_string();
    let misfit = text.replace(r#"{"float":0.1}"#, r#"{"Vector2i":[1]}"#);
    assert_eq!(
        Save::decode(misfit.as_bytes()).unwrap_err().to_string(),
        "it is not a valid save (1 numbers do not make a Vector2i)"
    );

    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let too_deep = text.replace(r#"{"float":0.1}"#, &deep);
    assert!(matches!(Save::decode(too_deep.as_bytes()), Err(FormatError::Invalid(_))));
}
