//! What a node shows from the outside when it has begun to die.

use checkpoints_core::Value;
use checkpoints_core::world::NodeState;
use godot::classes::animation::LoopMode;
use godot::classes::{AnimatedSprite2D, AnimationPlayer, CollisionObject2D};
use godot::prelude::*;

use super::node::TrackedNode;
use super::nodes::Registry;
use crate::engine::direct::{Class, Direct, Getter};
use crate::engine::{cast, field, tree};
use crate::player::shapes;

/// Below this share of its first size or opacity a node is vanishing, and not just pulsing.
const VANISHING: f32 = 0.75;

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

pub fn is_intangible(node: &Gd<Node>) -> bool {
    static BODY: Class = Class::new("CollisionObject2D");
    static SHAPE_IS_DISABLED: Getter<bool> = Getter::new("CollisionShape2D", "is_disabled");
    // A shape that is on is the quick answer for nearly every body.
    let is_on = |child: &Gd<Node>| {
        Direct(child).read(&SHAPE_IS_DISABLED) == Some(false)
            && Direct(child).get(&"shape".into()).is_some_and(|shape| shape.booleanize())
    };
    Direct(node).is(&BODY)
        && !tree::children(node).iter().any(is_on)
        && cast::<CollisionObject2D>(node).is_some_and(|body| shapes(&body).is_empty())
}

/// Whether a death variable of the node is on, or a child plays an animation that names a death.
pub fn shows_death(node: &Gd<Node>, variables: &[StringName]) -> bool {
    is_any_on(node, variables) || tree::children(node).iter().any(has_death_animation)
}

pub fn is_any_on(node: &Gd<Node>, variables: &[StringName]) -> bool {
    variables.iter().any(|name| Direct(node).get(name) == Some(true.to_variant()))
}

/// Whether a death animation is under way. A corpse's has ended, and one that loops is an idle one.
pub fn plays_death(node: &Gd<Node>) -> bool {
    let mut animated = tree::children(node).into_iter().filter(has_death_animation);
    animated.any(|child| plays_once(&child) == Some(true))
}

fn plays_once(animated: &Gd<Node>) -> Option<bool> {
    if let Some(sprite) = cast::<AnimatedSprite2D>(animated) {
        let frames = sprite.get_sprite_frames().filter(|_| sprite.is_playing())?;
        return Some(!frames.get_animation_loop(&sprite.get_animation()));
    }
    let name = StringName::from(&animated.get("current_animation").to_string());
    let animation = cast::<AnimationPlayer>(animated)?.get_animation(&name)?;
    Some(animation.get_loop_mode() == LoopMode::NONE)
}

fn has_death_animation(child: &Gd<Node>) -> bool {
    static PLAYER_IS_PLAYING: Getter<bool> = Getter::new("AnimationPlayer", "is_playing");
    static SPRITE_ANIMATION: Getter<StringName> = Getter::new("AnimatedSprite2D", "get_animation");
    match Direct(child).read(&PLAYER_IS_PLAYING) {
        Some(is_playing) => {
            is_playing && is_death_animation(&child.get("current_animation").to_string())
        }
        None => Direct(child)
            .read(&SPRITE_ANIMATION)
            .is_some_and(|name| is_death_animation(&name.to_string())),
    }
}

/// Whether the node cannot be touched, or it or a child has been hidden, shrunk or faded.
pub fn is_vanishing(registry: &Registry, node: &Gd<Node>) -> bool {
    let parts = std::iter::once(node.clone()).chain(tree::children(node));
    let mut tracked =
        parts.filter_map(|part| registry.nodes.get(registry.watcher.index_of(part.instance_id())?));
    is_intangible(node)
        || tracked.any(|part| part.start.as_ref().is_some_and(|start| has_faded(part, start)))
}

fn has_faded(tracked: &TrackedNode, start: &NodeState) -> bool {
    let now = tracked.placement();
    let has_shrunk =
        now.pose.zip(start.pose).is_some_and(|([.., x, y, _], [.., wide, high, _])| {
            x.abs() < wide.abs() * VANISHING && y.abs() < high.abs() * VANISHING
        });
    let first_opacity = match start.value(&"modulate".into(), 0) {
        Some(Value::Reals(_, color)) => color.last().map_or(0.0, |alpha| alpha.0),
        _ => 0.0,
    };
    let tint = tracked.node().and_then(|node| node.get("modulate").try_to::<Color>().ok());
    (start.visible, now.visible) == (Some(true), Some(false))
        || has_shrunk
        || tint.is_some_and(|tint| tint.a < first_opacity * VANISHING)
}

/// Whether a running timer or tween is connected to the node's `queue_free`.
pub fn has_timer_to_free(node: &Gd<Node>) -> bool {
    let frees = |connection: VarDictionary| {
        let source = field::<Signal>(&connection, "signal")?.object()?;
        let is_running = source.is_class("SceneTreeTimer")
            || source.is_class("Tween")
            || (source.is_class("Timer") && source.get("time_left").booleanize());
        Some(
            is_running
                && field::<Callable>(&connection, "callable")?.method_name()? == "queue_free",
        )
    };
    node.get_incoming_connections().iter_shared().any(|connection| frees(connection) == Some(true))
}
