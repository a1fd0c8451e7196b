//! Nodes that had begun to die at a checkpoint.
//!
//! A game pays for a coin at the touch, and frees it after an animation. A checkpoint in between has
//! both the score and the coin. No engine call tells that a node is dying, so signs are noted at the
//! capture, and believed only if the game then does free the node.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use checkpoints_core::world::NodeId;
use godot::classes::{Area2D, CollisionObject2D};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::registry::{Registry, physics_frame};
use crate::engine::direct::{self, Class, Getter};
use crate::engine::{cast, field, tree};
use crate::player::shapes;

/// Physics frames within which a node that has begun to die is expected to be freed.
const DYING_FRAMES: u64 = 300;

/// Whether a variable of this name tells that its node is dying. `destroyable` and `kill_player` do not.
pub fn is_death_variable(name: &StringName) -> bool {
    const WORDS: [&str; 9] = [
        "dead",
        "died",
        "dying",
        "destroyed",
        "defeated",
        "killed",
        "collected",
        "picked",
        "taken",
    ];
    let name = name.to_snake_case().to_string();
    name.split('_').any(|word| WORDS.contains(&word)) && !name.starts_with("can_")
}

fn is_death_animation(name: &str) -> bool {
    const STEMS: [&str; 10] = [
        "dead",
        "death",
        "die",
        "dying",
        "destroy",
        "defeat",
        "kill",
        "collected",
        "pick",
        "taken",
    ];
    let is_death = |word: &str| STEMS.iter().any(|stem| word.starts_with(stem));
    name.to_lowercase().split(|letter: char| !letter.is_alphabetic()).any(is_death)
}

#[derive(Default)]
pub struct Dying {
    /// The frame on which a player last entered each area that the game listens to.
    touches: Rc<RefCell<FxHashMap<InstanceId, u64>>>,
    players: Rc<RefCell<Vec<InstanceId>>>,
    suspects: BTreeMap<InstanceId, NodeId>,
    captured_at: u64,
}

impl Dying {
    pub fn add_player(&self, player: InstanceId) {
        self.players.borrow_mut().retain(|other| other.lookup_validity() && *other != player);
        self.players.borrow_mut().push(player);
    }

    /// Notes from now on when a player touches `node`, if it is an area.
    pub fn watch(&self, node: &Gd<Node>) {
        let Some(mut area) = cast::<Area2D>(node) else { return };
        let (touches, players, instance) =
            (self.touches.clone(), self.players.clone(), area.instance_id());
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
    pub fn was_touched(&self, node: &Gd<Node>) -> bool {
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
        let suspect = |tracked: &super::node::TrackedNode| {
            let node = tracked.plan.may_die.then(|| tracked.node())??;
            let is_suspect = IS_VISIBLE.get(&node) == Some(false)
                || self.was_touched(&node)
                || shows_death(&node, &tracked.plan.death_variables)
                || is_intangible(&node);
            (is_suspect && !tree::is_gone(&node)).then(|| (node.instance_id(), tracked.id.clone()))
        };
        self.suspects = registry.nodes.iter().filter_map(|(_, tracked)| suspect(tracked)).collect();
        self.touches.borrow_mut().clear();
        self.captured_at = physics_frame();
    }

    /// The suspects that have been freed since the last call. One that was touched again was alive.
    pub fn take_confirmed(&mut self) -> Vec<NodeId> {
        if self.suspects.is_empty() {
            return Vec::new();
        }
        let is_in_time = physics_frame() < self.captured_at + DYING_FRAMES;
        self.suspects
            .retain(|instance, _| is_in_time && !self.touches.borrow().contains_key(instance));
        let is_freed = |instance: &InstanceId, _: &mut NodeId| {
            Gd::<Node>::try_from_instance_id(*instance)
                .map_or(true, |node| node.is_queued_for_deletion())
        };
        self.suspects.extract_if(.., is_freed).map(|(_, id)| id).collect()
    }

    pub fn is_suspect(&self, node: &Gd<Node>) -> bool {
        self.suspects.contains_key(&node.instance_id_unchecked())
    }

    /// Forgets the suspects that a restore has freed. That does not show that they were dying.
    pub fn forget_freed(&mut self) {
        self.take_confirmed();
    }
}

pub fn is_intangible(node: &Gd<Node>) -> bool {
    static BODY: Class = Class::new("CollisionObject2D");
    static SHAPE_IS_DISABLED: Getter<bool> = Getter::new("CollisionShape2D", "is_disabled");
    // A shape that is on is the quick answer for nearly every body.
    let is_on = |child: &Gd<Node>| {
        SHAPE_IS_DISABLED.get(child) == Some(false)
            && direct::get(child, &"shape".into()).is_some_and(|shape| shape.booleanize())
    };
    BODY.has(node)
        && !tree::children(node).iter().any(is_on)
        && cast::<CollisionObject2D>(node).is_some_and(|body| shapes(&body).is_empty())
}

/// Whether one of `variables` is on, or a child plays an animation that names a death.
pub fn shows_death(node: &Gd<Node>, variables: &[StringName]) -> bool {
    static PLAYER_IS_PLAYING: Getter<bool> = Getter::new("AnimationPlayer", "is_playing");
    static SPRITE_ANIMATION: Getter<StringName> = Getter::new("AnimatedSprite2D", "get_animation");
    let plays_death = |child: &Gd<Node>| match PLAYER_IS_PLAYING.get(child) {
        Some(is_playing) => {
            is_playing && is_death_animation(&child.get("current_animation").to_string())
        }
        None => {
            SPRITE_ANIMATION.get(child).is_some_and(|name| is_death_animation(&name.to_string()))
        }
    };
    variables.iter().any(|name| direct::get(node, name) == Some(true.to_variant()))
        || tree::children(node).iter().any(plays_death)
}
