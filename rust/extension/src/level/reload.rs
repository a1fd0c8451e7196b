//! Rebuilding a level from its scene file.

use checkpoints_core::RespawnMethod;
use godot::global::Error;
use godot::prelude::*;

use super::Level;
use super::agenda::Step;
use crate::engine::message::warn_once;
use crate::engine::{Held, same, tree};
use crate::rebuild::{load_scene, reinstantiate};

impl Level {
    /// Replaces the level, which closes this instance. If it cannot be, the rules go on in place.
    pub(super) fn reload(&self) {
        let file = self.scene_file();
        let scene = (!file.is_empty()).then(|| load_scene(&file.as_str().into())).flatten();
        if scene.zip(self.root.in_tree()).is_some_and(|(scene, root)| self.replace(&root, &scene)) {
            return;
        }
        let asked_for = self.settings.borrow().respawn_method == RespawnMethod::ReloadScene
            || self.ask(|run| run.is_teleporting());
        if let Some(lead) = self.lead().filter(|_| asked_for) {
            warn_once(
                &lead,
                "The level has no scene file to reload, so it is restored in place. \
                Save it as a scene, or point Level Root at one.",
            );
        }
        let effects = self.tell(|run| run.reloaded(true));
        self.preset_again();
        self.agenda.push_front(effects.into_iter().map(Step::from).collect());
    }

    fn replace(&self, old: &Gd<Node>, scene: &Gd<PackedScene>) -> bool {
        if tree::current_scene().is_some_and(|current| same(&current, old)) {
            return old.get_tree().change_scene_to_packed(scene) == Error::OK;
        }
        let follow = |new: &Gd<Node>| {
            for mut manager in self.managers().into_iter().filter(|it| !tree::contains(old, it)) {
                manager.bind_mut().follow_root(new);
            }
        };
        let discovery = crate::session::discovery();
        reinstantiate(discovery.scenes(), old, scene, self.root_overrides.take(), follow)
    }
}
