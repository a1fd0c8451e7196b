//! A level's record as a game's code sees it.

use std::collections::BTreeMap;

use checkpoints_core::{Id, LevelRecord};
use godot::prelude::*;

/// What `get_level_record()` returns.
pub fn describe_record(record: &LevelRecord) -> VarDictionary {
    vdict! {
        "times_completed" => record.times_completed,
        "best_time" => record.best_time,
        "best_splits" => &by_name(&record.best_splits),
        "deaths" => record.deaths,
        "taken" => &by_name(&record.taken),
        "total" => &by_name(&record.total),
    }
}

fn by_name<T: ToGodot>(numbers: &BTreeMap<Id, T>) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (name, number) in numbers {
        dictionary.set(&**name, &number.to_variant());
    }
    dictionary
}
