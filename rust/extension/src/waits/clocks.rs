//! Which signals come by the clock. An await on any other waits for play, and is not followed.

use checkpoints_core::Id;
use checkpoints_core::jobs::WaitKind;
use godot::classes::animation::LoopMode;
use godot::classes::node::ProcessThreadGroup;
use godot::classes::{AnimatedSprite2D, AnimationPlayer, AudioStream, RenderingServer, Timer};
use godot::prelude::*;

use crate::engine::message::name_of;
use crate::engine::{cast, tree};

/// Each class of node that has a clock, with the signals that this emits.
const CLOCK_NODES: [(&str, &[&str]); 8] = [
    ("Timer", &["timeout"]),
    ("AnimationMixer", &["animation_finished"]),
    ("AnimatedSprite2D", &["animation_finished", "animation_looped", "frame_changed"]),
    ("AudioStreamPlayer", &["finished"]),
    ("AudioStreamPlayer2D", &["finished"]),
    ("AudioStreamPlayer3D", &["finished"]),
    ("GPUParticles2D", &["finished"]),
    ("CPUParticles2D", &["finished"]),
];

/// A signal of an object.
#[derive(Clone)]
pub struct Source {
    pub object: Gd<Object>,
    pub signal: StringName,
}

impl Source {
    pub fn new(object: Gd<impl Inherits<Object>>, signal: &str) -> Self {
        Self { object: object.upcast(), signal: signal.into() }
    }

    /// What an await on it waits for. None unless it is a clock that is running now.
    pub fn wait_kind(&self) -> Option<WaitKind> {
        let Ok(node) = self.object.clone().try_cast::<Node>() else {
            return self.is_frame().then_some(WaitKind::Frame);
        };
        if !self.is_clock_of(&node) || runs_on_another_thread(&node) {
            return None;
        }

        if let Some(timer) = cast::<Timer>(&node) {
            timer_wait(&timer)
        } else if let Some(player) = cast::<AnimationPlayer>(&node) {
            animation_wait(&player)
        } else if let Some(sprite) = cast::<AnimatedSprite2D>(&node) {
            sprite_wait(&sprite, &self.signal)
        } else if node.get("playing").booleanize() {
            Some(sound_wait(node))
        } else if node.get("active").booleanize() || node.get("emitting").booleanize() {
            // An `AnimationTree`, or particles.
            Some(WaitKind::Open)
        } else {
            None
        }
    }

    /// What a message calls an await on it.
    pub fn label(&self) -> Id {
        match self.object.clone().try_cast::<Node>() {
            Ok(node) => format!("an await on {}:{}", name_of(&node), self.signal).into(),
            Err(_) => "an await on a frame".into(),
        }
    }

    fn is_frame(&self) -> bool {
        frames().iter().any(|frame| frame.object == self.object && frame.signal == self.signal)
    }

    /// Whether the signal is one that the class of `node` emits by the clock.
    fn is_clock_of(&self, node: &Gd<Node>) -> bool {
        match CLOCK_NODES.iter().find(|(class, _)| node.is_class(*class)) {
            Some((_, signals)) => signals.iter().any(|signal| self.signal == *signal),
            None => false,
        }
    }
}

/// The signals that come in every frame.
pub fn frames() -> Vec<Source> {
    let mut sources = Vec::new();
    if let Some(tree) = tree::get() {
        sources.push(Source::new(tree.clone(), "physics_frame"));
        sources.push(Source::new(tree, "process_frame"));
    }
    sources.push(Source::new(RenderingServer::singleton(), "frame_post_draw"));
    sources
}

/// The clock signals of every node in the tree.
pub fn of_all_nodes() -> Vec<Source> {
    let mut sources = Vec::new();
    let Some(root) = tree::root() else { return sources };
    for (class, signals) in CLOCK_NODES {
        for node in root.find_children_ex("*").type_(class).owned(false).done().iter_shared() {
            sources.extend(signals.iter().map(|signal| Source::new(node.clone(), signal)));
        }
    }
    sources
}

/// Whether a node is processed on a sub-thread. This extension's handlers may only be called on
/// the main thread.
pub fn runs_on_another_thread(node: &Gd<Node>) -> bool {
    tree::lineage(node)
        .any(|step| step.get_process_thread_group() == ProcessThreadGroup::SUB_THREAD)
}

fn timer_wait(timer: &Gd<Timer>) -> Option<WaitKind> {
    if timer.is_stopped() {
        return None;
    }
    Some(WaitKind::Clock(timer.get_time_left()))
}

fn sprite_wait(sprite: &Gd<AnimatedSprite2D>, signal: &StringName) -> Option<WaitKind> {
    if !sprite.is_playing() {
        return None;
    }
    // An animation that loops never finishes.
    let loops = sprite.get_sprite_frames()?.get_animation_loop(&sprite.get_animation());
    if loops && *signal == "animation_finished" {
        return None;
    }
    Some(WaitKind::Open)
}

fn animation_wait(player: &Gd<AnimationPlayer>) -> Option<WaitKind> {
    if !player.is_playing() {
        return None;
    }
    let name = StringName::from(&player.get("current_animation").to_string());
    // To ask for one that is missing is an engine error.
    if !player.has_animation(&name) {
        return None;
    }
    let animation = player.get_animation(&name)?;
    if animation.get_loop_mode() != LoopMode::NONE {
        return None;
    }

    // One that plays backwards ends at its beginning.
    let speed = f64::from(player.get_playing_speed());
    let position = player.get_current_animation_position();
    let left = if speed < 0.0 { position } else { f64::from(animation.get_length()) - position };
    Some(WaitKind::Clock(left / speed.abs()))
}

/// The three classes of sound player share these members, but no base class that has them.
fn sound_wait(mut player: Gd<Node>) -> WaitKind {
    let length =
        player.get("stream").try_to::<Gd<AudioStream>>().map_or(0.0, |stream| stream.get_length());
    let position = player.call("get_playback_position", &[]).try_to::<f64>().unwrap_or_default();
    let pitch = player.get("pitch_scale").try_to::<f64>().unwrap_or(1.0);
    // A generated or random stream has no length.
    if length > 0.0 { WaitKind::Clock((length - position) / pitch) } else { WaitKind::Open }
}
