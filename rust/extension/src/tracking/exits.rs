//! What it means for the entries that nodes have left the tree.

use std::iter::successors;

use super::World;
use super::entry::Entry;
use super::lookout::Exit;
use crate::engine::tree;

/// A node may drop a helper of its own, such as an editor-only label, in its first ticks.
const SETTLING_FRAMES: u64 = 2;

impl World {
    /// Whether a node that has just left went along with a parent that nothing tracks.
    fn is_unloaded(&self, entry: &Entry) -> bool {
        let home = &*entry.recipe.home().parent;
        let mut above = successors(Some(home), |id| Some(id.rsplit_once('/')?.0));
        !(entry.moved || entry.taken || entry.transient)
            && above.all(|id| !self.by_id.contains_key(id))
            && self.find(home).is_none()
    }

    pub(super) fn note_exits(&mut self) {
        // Backwards, so that a node is met before the parts that merely left along with it.
        let mut last_node = None;
        for exit in self.lookout.take_exits().into_iter().rev() {
            match exit {
                Exit::Node { instance, left, remains } => {
                    last_node = Some(instance);
                    let Some(slot) = self.lookout.slot(instance) else { continue };
                    let unloaded = self.is_unloaded(&self.entries[slot]);
                    let entry = &mut self.entries[slot];
                    entry.moved = true;
                    if unloaded {
                        entry.mishaps().unloaded = true;
                    }
                    if let Some(remains) = remains {
                        entry.recipe.keep(remains);
                    }
                    if let Some(left) = left {
                        let first = &mut entry.mishaps().left;
                        *first = Some(first.map_or(left, |first| first.min(left)));
                    }
                    if entry.body.as_ref().is_none_or(|body| tree::is_doomed(&body.node)) {
                        self.unbind(slot);
                    }
                    self.stir(slot);
                    if !self.restoring {
                        self.drop_if_spent(slot);
                    }
                }
                Exit::Part { of, .. } if last_node == Some(of) => {}
                Exit::Part { of, path, frame } => {
                    let Some(slot) = self.lookout.slot(of) else { continue };
                    let entry = &mut self.entries[slot];
                    if entry.body.as_ref().is_some_and(|body| frame > body.born + SETTLING_FRAMES) {
                        entry.mishaps().lost.insert(path);
                    }
                }
            }
        }
    }
}
