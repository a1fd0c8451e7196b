//! What the rollback check leaves out, because the game wants it to return to another moment than the
//! checkpoint.

use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::OwnClass;
use crate::engine::settings::KEPT_AUTOLOADS;

/// How much of one node is left out.
#[derive(Clone)]
pub enum Exempt {
    /// The node, with all under it.
    Whole,
    Properties(Vec<String>),
}

/// The nodes of which anything is left out.
#[derive(Default)]
pub struct Exemptions(FxHashMap<InstanceId, Exempt>);

impl Exemptions {
    /// Asks every tracker under `tree_root`, and the project's settings.
    pub fn find(tree_root: &Gd<Node>) -> Self {
        let mut exemptions = Self::default();
        let class = OwnClass::Tracker.name();
        let trackers = tree_root.find_children_ex("*").type_(&class).owned(false).done();
        for tracker in trackers.iter_shared() {
            exemptions.add_tracker(&tracker, tree_root);
        }
        for entry in KEPT_AUTOLOADS.get() {
            exemptions.add_kept_autoload(&entry, tree_root);
        }
        exemptions
    }

    pub fn of(&self, node: InstanceId) -> Option<&Exempt> {
        self.0.get(&node)
    }

    fn add_tracker(&mut self, tracker: &Gd<Node>, tree_root: &Gd<Node>) {
        // The tracker's class is in a layer above this one. Its `RESTORE_CHECKPOINT` is 0.
        if !tracker.get("restore_to").booleanize() {
            return;
        }
        let Ok(path) = tracker.get("target").try_to::<NodePath>() else { return };
        let Ok(listed) = tracker.get("properties").try_to::<PackedStringArray>() else { return };
        // A target may be the bare name of an autoload.
        let target = tracker.get_node_or_null(&path).or_else(|| tree_root.get_node_or_null(&path));
        let Some(target) = target else { return };

        // `SCOPE_TARGET` is 0.
        let covers_more =
            tracker.get("scope").booleanize() || tracker.get("all_script_variables").booleanize();
        if covers_more || listed.is_empty() {
            self.add(&target, Exempt::Whole);
        } else {
            let names = listed.as_slice().iter().map(GString::to_string).collect();
            self.add(&target, Exempt::Properties(names));
        }
    }

    /// `entry` is `Autoload` or `Autoload:variable`.
    fn add_kept_autoload(&mut self, entry: &str, tree_root: &Gd<Node>) {
        let (name, exempt) = match entry.split_once(':') {
            Some((name, variable)) => (name, Exempt::Properties(vec![variable.trim().into()])),
            None => (entry, Exempt::Whole),
        };
        if let Some(autoload) = tree_root.get_node_or_null(name.trim()) {
            self.add(&autoload, exempt);
        }
    }

    fn add(&mut self, node: &Gd<Node>, more: Exempt) {
        let known = self.0.entry(node.instance_id()).or_insert(Exempt::Properties(Vec::new()));
        match (known, more) {
            (Exempt::Properties(known), Exempt::Properties(more)) => known.extend(more),
            (known, _) => *known = Exempt::Whole,
        }
    }
}
