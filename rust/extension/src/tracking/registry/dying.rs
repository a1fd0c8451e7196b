//! Nodes that had begun to die at a checkpoint.
//!
//! A game pays for a coin at the touch, and frees it after an animation. A checkpoint in between has
//! both the score and the coin. No engine call tells that a node is dying, so signs are noted at the
//! capture, and believed only if the game then does free the node. Where the level ends before it can,
//! only the surest signs are believed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use checkpoints_core::world::NodeId;
use godot::classes::Area2D;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::death_signs::{
    has_timer_to_free, is_any_on, is_intangible, is_vanishing, plays_death, shows_death,
};
use super::node::TrackedNode;
use super::nodes::{Registry, physics_frame};
use crate::engine::direct::{Direct, Getter};
use crate::engine::{cast, field, script_text, tree};

/// Physics frames within which a node that has begun to die is expected to be freed.
const DYING_FRAMES: u64 = 300;

/// Physics frames for which a touch is a sign by itself. An enemy is touched too, and lives on.
const TOUCH_FRAMES: u64 = 60;

/// A node that showed a sign at the last capture.
#[derive(Clone)]
pub struct Suspect {
    pub id: NodeId,
    pub instance: InstanceId,
    /// The frame of the last touch before the capture.
    touched_at: Option<u64>,
    /// Whether that touch is all that it has shown.
    is_only_touched: bool,
}

#[derive(Default)]
pub struct Dying {
    /// The frame on which a player last entered each area that the game listens to.
    touches: Rc<RefCell<FxHashMap<InstanceId, u64>>>,
    suspects: BTreeMap<InstanceId, Suspect>,
    captured_at: u64,
}

impl Dying {
    /// Notes from now on when one of `players` touches `node`, if it is an area.
    pub fn watch(&self, node: &Gd<Node>, players: &Rc<RefCell<Vec<InstanceId>>>) {
        let Some(mut area) = cast::<Area2D>(node) else { return };
        let (touches, players, instance) =
            (self.touches.clone(), players.clone(), area.instance_id());
        let on_touch = Callable::from_linked_fn("touched", &area, move |arguments| {
            let visitor = arguments.first().and_then(|visitor| visitor.try_to::<Gd<Node>>().ok());
            if visitor
                .iter()
                .flat_map(tree::lineage)
                .any(|node| players.borrow().contains(&node.instance_id()))
            {
                touches.borrow_mut().insert(instance, physics_frame());
            }
        });
        area.connect("body_entered", &on_touch);
        area.connect("area_entered", &on_touch);
    }

    /// Whether a player has just touched the node, and the game heard of it.
    fn was_touched(&self, node: &Gd<Node>) -> bool {
        let is_recent = |frame: &u64| frame + DYING_FRAMES > physics_frame();
        let of_game = |info| {
            field::<Callable>(&info, "callable")
                .is_some_and(|callable| !callable.is_rust_callable())
        };
        self.touches.borrow().get(&node.instance_id()).is_some_and(is_recent)
            && ["body_entered", "area_entered"]
                .iter()
                .any(|signal| node.get_signal_connection_list(*signal).iter_shared().any(of_game))
    }

    /// Notes the nodes that show a sign, as a checkpoint is captured.
    pub fn note_suspects(&mut self, registry: &Registry) {
        static IS_VISIBLE: Getter<bool> = Getter::new("CanvasItem", "is_visible");
        let suspect = |tracked: &TrackedNode| {
            let node = tracked.plan.may_die.then(|| tracked.node())??;
            let has_sign = Direct(&node).read(&IS_VISIBLE) == Some(false)
                || shows_death(&node, &tracked.plan.death_variables)
                || is_intangible(&node);
            // What takes a key press is not taken by a touch.
            let may_be_taken =
                || self.was_touched(&node) && !script_text::mentions(&node, "is_action");
            ((has_sign || may_be_taken()) && !tree::is_gone(&node)).then(|| {
                let (id, instance) = (tracked.id.clone(), node.instance_id());
                let touched_at = self.touches.borrow().get(&instance).copied();
                (instance, Suspect { id, instance, touched_at, is_only_touched: !has_sign })
            })
        };
        self.touches.borrow_mut().retain(|_, frame| *frame + DYING_FRAMES > physics_frame());
        self.suspects = registry.nodes.iter().filter_map(|(_, tracked)| suspect(tracked)).collect();
        self.captured_at = physics_frame();
        self.clear_unharmed(registry);
    }

    /// Forgets the suspects that show nothing a second after their touch.
    pub fn clear_unharmed(&mut self, registry: &Registry) {
        self.suspects.retain(|_, suspect| {
            let is_due =
                suspect.touched_at.is_some_and(|frame| frame + TOUCH_FRAMES < physics_frame());
            let tracked =
                registry.with_id(&suspect.id).filter(|_| is_due && suspect.is_only_touched);
            let Some((tracked, node)) = tracked.zip(tracked.and_then(TrackedNode::node)) else {
                return true;
            };
            suspect.is_only_touched = false;
            shows_death(&node, &tracked.plan.death_variables)
                || is_vanishing(registry, &node)
                || has_timer_to_free(&node)
                || node.get("monitoring") == false.to_variant()
        });
    }

    /// The suspects that have been freed since the last call. One that was touched again was alive.
    pub fn take_confirmed(&mut self) -> Vec<Suspect> {
        if self.suspects.is_empty() {
            return Vec::new();
        }
        let is_in_time = physics_frame() < self.captured_at + DYING_FRAMES;
        self.suspects.retain(|instance, suspect| {
            is_in_time && self.touches.borrow().get(instance) == suspect.touched_at.as_ref()
        });
        let is_freed = |instance: &InstanceId, _: &mut Suspect| {
            Gd::<Node>::try_from_instance_id(*instance)
                .map_or(true, |node| node.is_queued_for_deletion())
        };
        self.suspects.extract_if(.., is_freed).map(|(_, suspect)| suspect).collect()
    }

    /// The suspects that the game would free if the level went on.
    ///
    /// A chest, a lever or a corpse shows signs too, and stays. So the sign must be a recent one, and
    /// the node's script must be able to free it.
    pub fn about_to_be_freed(&self, registry: &Registry) -> Vec<Suspect> {
        let is_sure = |suspect: &Suspect| {
            let tracked = registry.with_id(&suspect.id)?;
            let node = tracked.node()?;
            let is_taken = || {
                self.was_touched(&node)
                    && (is_any_on(&node, &tracked.plan.death_variables)
                        || is_vanishing(registry, &node))
            };
            let can_free = || script_text::mentions(&node, "queue_free");
            Some(has_timer_to_free(&node) || ((plays_death(&node) || is_taken()) && can_free()))
        };
        self.suspects.values().filter(|suspect| is_sure(suspect) == Some(true)).cloned().collect()
    }

    /// Whether a node has begun to die since the capture. Its animation or `await` would free it later.
    pub fn has_begun_since(&self, registry: &Registry, tracked: &TrackedNode) -> bool {
        let is_suspect =
            |node: &Gd<Node>| self.suspects.contains_key(&node.instance_id_unchecked());
        let Some(node) = tracked.node().filter(|node| !is_suspect(node)) else { return false };
        // A kill zone or a door is touched too, and the game's own effects must play on.
        let has_changed = || {
            tracked.start.as_ref().is_some_and(|start| {
                let now = tracked.placement();
                now.visible != start.visible
                    || now.pose.map(|[.., x, y, _]| [x, y])
                        != start.pose.map(|[.., x, y, _]| [x, y])
                    || is_intangible(&node)
                    || (is_vanishing(registry, &node) && script_text::mentions(&node, "queue_free"))
            })
        };
        shows_death(&node, &tracked.plan.death_variables)
            || (self.was_touched(&node) && has_changed())
    }

    /// Forgets the suspects that a restore has freed. That does not show that they were dying.
    pub fn forget_freed(&mut self) {
        self.take_confirmed();
    }
}
