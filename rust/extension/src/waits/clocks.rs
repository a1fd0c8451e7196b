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
            let is_frame = frames()
                .iter()
                .any(|frame| frame.object == self.object && frame.signal == self.signal);
            return is_frame.then_some(WaitKind::Frame);
        };
        let (_, signals) = CLOCK_NODES.iter().find(|(class, _)| node.is_class(*class))?;
        if !signals.iter().any(|signal| self.signal == *signal) || runs_on_another_thread(&node) {
            return None;
        }
        if let Some(timer) = cast::<Timer>(&node) {
            return (!timer.is_stopped()).then(|| WaitKind::Clock(timer.get_time_left()));
        }
        if let Some(player) = cast::<AnimationPlayer>(&node) {
            return animation_wait(&player);
        }
        if let Some(sprite) = cast::<AnimatedSprite2D>(&node) {
            let loops = sprite
                .get_sprite_frames()
                .filter(|_| sprite.is_playing())?
                .get_animation_loop(&sprite.get_animation());
            return (!loops || self.signal != "animation_finished").then_some(WaitKind::Open);
        }
        if node.get("playing").booleanize() {
            return Some(sound_wait(node));
        }
        (node.get("active").booleanize() || node.get("emitting").booleanize())
            .then_some(WaitKind::Open)
    }

    /// What a message calls an await on it.
    pub fn label(&self) -> Id {
        match self.object.clone().try_cast::<Node>() {
            Ok(node) => format!("an await on {}:{}", name_of(&node), self.signal).into(),
            Err(_) => "an await on a frame".into(),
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

/// This extension's handlers may only be called on the main thread.
pub fn runs_on_another_thread(node: &Gd<Node>) -> bool {
    tree::lineage(node)
        .any(|step| step.get_process_thread_group() == ProcessThreadGroup::SUB_THREAD)
}

fn animation_wait(player: &Gd<AnimationPlayer>) -> Option<WaitKind> {
    if !player.is_playing() {
        return None;
    }
    let name = StringName::from(&player.get("current_animation").to_string());
    let animation = player.has_animation(&name).then(|| player.get_animation(&name))??;
    if animation.get_loop_mode() != LoopMode::NONE {
        return None;
    }
    let speed = f64::from(player.get_playing_speed());
    let position = player.get_current_animation_position();
    let left = if speed < 0.0 { position } else { f64::from(animation.get_length()) - position };
    Some(WaitKind::Clock(left / speed.abs()))
}

fn sound_wait(mut player: Gd<Node>) -> WaitKind {
    let length =
        player.get("stream").try_to::<Gd<AudioStream>>().map_or(0.0, |stream| stream.get_length());
    let position = player.call("get_playback_position", &[]).try_to::<f64>().unwrap_or_default();
    let pitch = player.get("pitch_scale").try_to::<f64>().unwrap_or(1.0);
    // A generated or random stream has no length.
    if length > 0.0 { WaitKind::Clock((length - position) / pitch) } else { WaitKind::Open }
}
