//! Telling apart the sections that a game's code adds to a level, such as an endless runner's chunks.
//!
//! Two sections are the same only if they have the same scene file, parent, name and starting
//! place. A section's *long id* holds all four, and its *short id* is its plain path. The first
//! section that is seen under a name goes by its short id, and any other by its long one.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::{NodeId, Step};
use crate::Id;

/// When a section came into its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    /// While the level set itself up.
    AtStart,
    /// After the level had set itself up.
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
    /// From the long id to the short one, for each section that goes by its short id.
    short: BTreeMap<NodeId, NodeId>,
    /// The reverse: from each short id that is given out to the long id of its section.
    owners: BTreeMap<NodeId, NodeId>,
    /// Each parent and scene file that has had a section with a long id.
    streamed: BTreeSet<(NodeId, Id)>,
    /// How many sections were added [as new](Added::AsNew). It numbers their ids.
    #[serde(deserialize_with = "crate::value::count")]
    renewed: usize,
}

impl Sections {
    /// Follows the nodes that sections stand under to the ids that `rename` has for them.
    pub(crate) fn rename_nodes(&mut self, rename: &mut dyn FnMut(&NodeId) -> NodeId) {
        for table in [&mut self.short, &mut self.owners] {
            for (from, to) in take(table) {
                table.insert(rename(&from), rename(&to));
            }
        }
        for (parent, scene) in take(&mut self.streamed) {
            self.streamed.insert((rename(&parent), scene));
        }
    }

    /// The last step of the section's id. A section that was seen before gets the same step again.
    pub fn identify(&mut self, section: &Section) -> Step {
        if section.added == Added::AsNew {
            self.renewed = self.renewed.wrapping_add(1);
            return Step::Section(format!("{}@{}", section.name(), self.renewed).into());
        }

        let long_step = section.long_step();
        let long = section.parent.join(long_step.clone());
        let short = section.parent.join(section.step.clone());
        let kind = (section.parent.clone(), section.scene.clone());

        // What a level makes as it starts may stand elsewhere each time, and is still the same. So
        // it takes the short id over, unless more of its kind are known to come during play.
        let is_part_of_setup = section.added == Added::AtStart && !self.streamed.contains(&kind);
        if !is_part_of_setup {
            if let Some(known) = self.short.get(&long)
                && let Some((_, known_step)) = known.split()
            {
                return known_step.clone();
            }
            // A section with no name has only its index, which the next one may have too.
            if section.name().is_empty() || self.owners.contains_key(&short) {
                self.streamed.insert(kind);
                return long_step;
            }
        }

        if let Some(earlier_owner) = self.owners.insert(short.clone(), long.clone()) {
            self.short.remove(&earlier_owner);
        }
        self.short.insert(long, short);
        section.step.clone()
    }
}

impl Section {
    /// Its name, or "" if the engine has named it.
    fn name(&self) -> &str {
        match &self.step {
            Step::Name(name) => name,
            _ => "",
        }
    }

    /// The last step of its long id, such as `Chunk@640,0@chunks:cave.tscn`.
    fn long_step(&self) -> Step {
        let [x, y] = self.place;
        // A slash would end the step when the id is read from a save.
        let file = self.scene.trim_start_matches("res://").replace('/', ":");
        Step::Section(format!("{}@{x},{y}@{file}", self.name()).into())
    }
}
