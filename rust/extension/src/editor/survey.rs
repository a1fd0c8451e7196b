//! What the edited scene holds. Warnings and drawing both work from this.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;

use super::solids::Solids;
use crate::engine::{Held, same, tree};
use crate::nodes::{Checkpoint, CheckpointManager};
use crate::tracking::stable_path;

/// One look at a scene.
pub struct Survey {
    pub root: Gd<Node>,
    /// By order, and in tree order where that is equal.
    pub stops: Vec<Stop>,
    pub managers: Vec<Gd<CheckpointManager>>,
    /// The highest line below which a player has fallen.
    pub fall_line: Option<f32>,
    solids: OnceCell<Solids>,
    frame: u64,
}

/// One checkpoint.
#[derive(Clone, PartialEq)]
pub struct Stop {
    pub instance: InstanceId,
    pub name: String,
    pub id: String,
    pub order: i64,
    pub enabled: bool,
    pub teleports: bool,
    pub position: Vector2,
    pub spawn: Vector2,
}

thread_local! {
    static LAST: RefCell<Option<Rc<Survey>>> = RefCell::default();
}

impl Survey {
    /// The scene under `root` as it is now.
    pub fn take(root: &Gd<Node>) -> Rc<Self> {
        let stop = |checkpoint: Gd<Checkpoint>| {
            let (spot, it) = (Checkpoint::spot(&checkpoint), checkpoint.bind());
            let named = Some(it.named_id().to_string()).filter(|id| !id.is_empty());
            Stop {
                instance: checkpoint.instance_id(),
                name: checkpoint.get_name().to_string(),
                id: named.unwrap_or_else(|| stable_path(root, &checkpoint.clone().upcast())),
                order: it.order(),
                enabled: it.is_enabled(),
                teleports: it.get_exit().in_tree().is_some(),
                position: spot.position,
                spawn: spot.spawn,
            }
        };
        let checkpoints = tree::find_all::<Checkpoint>(root);
        let mut stops: Vec<_> = checkpoints.iter().filter_map(Held::in_tree).map(stop).collect();
        stops.sort_by_key(|stop| stop.order);
        let managers = tree::find_all::<CheckpointManager>(root);
        let lines = managers.iter().filter_map(|it| it.bind().player_settings().fall_limits.line);
        let survey = Rc::new(Self {
            root: root.clone(),
            fall_line: lines.reduce(f64::min).map(|y| y as f32),
            stops,
            managers,
            solids: OnceCell::new(),
            frame: Engine::singleton().get_process_frames(),
        });
        LAST.set(Some(survey.clone()));
        survey
    }

    /// The same, unless one was taken on this frame: the editor asks every node for its warnings.
    pub fn recent(root: &Gd<Node>) -> Rc<Self> {
        let frame = Engine::singleton().get_process_frames();
        let last = LAST.with_borrow(Clone::clone);
        last.filter(|it| it.frame == frame && same(&it.root, root))
            .unwrap_or_else(|| Self::take(root))
    }

    /// Lets go of the last survey, which holds resources.
    pub fn forget() {
        drop(LAST.take());
    }

    pub fn solids(&self) -> &Solids {
        self.solids.get_or_init(|| Solids::under(&self.root))
    }
}
