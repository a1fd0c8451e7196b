//! The counts that a HUD still shows from the last level, if it and its manager outlive levels.

use std::collections::BTreeSet;

use checkpoints_core::Id;

use super::ManagerRef;

/// Tells each manager which of a closing level's `counts` were announced.
pub fn note(managers: &[ManagerRef], counts: Vec<(Id, i64, i64)>) {
    let mut kinds = Vec::new();
    for (kind, banked, loose) in counts {
        if banked != 0 || loose != 0 {
            kinds.push(kind);
        }
    }
    for manager in managers.iter().filter_map(|manager| manager.alive()) {
        manager.replace_shown_kinds(kinds.clone());
    }
}

/// The kinds that a manager counted in its last level, and that a level with `counts` does not announce.
pub fn take_outdated(managers: &[ManagerRef], counts: Vec<(Id, i64, i64)>) -> BTreeSet<Id> {
    let mut kinds = BTreeSet::new();
    for manager in managers.iter().filter_map(|manager| manager.alive()) {
        kinds.extend(manager.replace_shown_kinds(Vec::new()));
    }
    for (kind, ..) in counts {
        kinds.remove(&kind);
    }
    kinds
}
