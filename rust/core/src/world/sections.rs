//! Telling apart the sections that a game's code adds to a level, such as an endless runner's chunks.
//!
//! A section is one seen before only if its scene file, parent, name and starting place are the same.
//! The first that is seen under a name goes by that name, and any other by all four.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{NodeId, Step};
use crate::Id;

/// When a section came into its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    /// While the level set itself up.
    AtStart,
    /// Later.
    InPlay,
    /// The game has said that it is new, as one taken from a pool is.
    AsNew,
}

/// A node that no scene file put in its place.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its parent.
    pub parent: NodeId,
    /// Its name, or its index if it has none.
    pub step: Step,
    /// Its scene file, if any.
    pub scene: Id,
    /// Its position when it was first seen, in whole pixels.
    pub place: [i32; 2],
    /// When it came.
    pub added: Added,
}

/// The sections that a level has had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sections {
    /// Those that go by their name or index: under the long id, the short one.
    short: BTreeMap<NodeId, NodeId>,
    /// The short ids that are given out, with the long id of each.
    owners: BTreeMap<NodeId, NodeId>,
    /// Each parent and scene file that has had a section with a long id.
    streamed: BTreeSet<(NodeId, Id)>,
    #[serde(deserialize_with = "crate::value::count")]
    renewed: usize,
}

impl Sections {
    /// Follows the nodes that sections stand under to the ids that `rename` has for them.
    pub(crate) fn rename_nodes(&mut self, rename: &mut dyn FnMut(&NodeId) -> NodeId) {
        for table in [&mut self.short, &mut self.owners] {
            *table = table.iter().map(|(from, to)| (rename(from), rename(to))).collect();
        }
        self.streamed =
            self.streamed.iter().map(|(parent, scene)| (rename(parent), scene.clone())).collect();
    }

    /// The last step of the section's id.
    pub fn identify(&mut self, section: &Section) -> Step {
        let Section { parent, step, scene, place: [x, y], added } = section;
        let name = if let Step::Name(name) = step { &**name } else { "" };
        if *added == Added::AsNew {
            self.renewed = self.renewed.wrapping_add(1);
            return Step::Section(format!("{name}@{}", self.renewed).into());
        }
        let file = scene.trim_start_matches("res://").replace('/', ":");
        let long_step = Step::Section(format!("{name}@{x},{y}@{file}").into());
        let (long, short) = (parent.join(long_step.clone()), parent.join(step.clone()));
        let kind = (parent.clone(), scene.clone());
        // What a level makes as it starts may stand elsewhere each time, and is still the same.
        let is_set_up = *added == Added::AtStart && !self.streamed.contains(&kind);
        if let Some((_, known)) =
            self.short.get(&long).filter(|_| !is_set_up).and_then(NodeId::split)
        {
            return known.clone();
        }
        if !is_set_up && (name.is_empty() || self.owners.contains_key(&short)) {
            self.streamed.insert(kind);
            return long_step;
        }
        if let Some(earlier) = self.owners.insert(short.clone(), long.clone()) {
            self.short.remove(&earlier);
        }
        self.short.insert(long, short);
        step.clone()
    }
}
