//! The tweens that loop for ever, such as a platform's: whose they are, and where in their loop.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::{Engine, Tween};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::new_objects::serial_of;
use crate::engine::tree;

/// The step by which a tween is taken through one whole loop, and how many such steps are tried.
const STRIDE: f64 = 1.0 / 60.0;
const MAX_STRIDES: usize = 60 * 600;
/// A step that is too short to show.
const INSTANT: f64 = 1e-6;

/// All looping tweens, in the order in which they were made.
#[derive(Default)]
pub struct LoopingTweens(RefCell<Vec<Looping>>);

/// One tween that loops for ever.
#[derive(Clone)]
pub struct Looping {
    id: InstanceId,
    /// The physics frame on which it was found.
    pub found_on: u64,
    /// Its elapsed time as its loop last began again.
    looped_at: Rc<Cell<Option<f64>>>,
    binding: Binding,
}

/// The node that a tween is bound to. To find it takes a walk of the tree, so that is put off.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    NotLookedUp,
    Node(InstanceId),
    /// It was made by the tree.
    None,
}

impl LoopingTweens {
    pub(super) fn add(&self, mut tween: Gd<Tween>) {
        // The engine tells only a tween's total time, so the end of each loop is noted.
        let id = tween.instance_id();
        let looped_at = Rc::new(Cell::new(None));
        let noted = looped_at.clone();
        let on_loop = Callable::from_fn("loop_finished", move |_| {
            let tween = Gd::<Tween>::try_from_instance_id(id).ok();
            noted.set(tween.map(|tween| tween.get_total_elapsed_time()));
        });
        tween.connect("loop_finished", &on_loop);

        let found_on = Engine::singleton().get_physics_frames();
        self.0.borrow_mut().push(Looping {
            id,
            found_on,
            looped_at,
            binding: Binding::NotLookedUp,
        });
    }

    pub(super) fn forget_ended(&self) {
        self.0.borrow_mut().retain(|looping| looping.tween().is_some());
    }

    /// Each tween, with the node that it is bound to. One that is bound to none is taken to be
    /// `root`'s, if it was made after that.
    pub fn with_nodes(&self, root: &Gd<Node>) -> Vec<(InstanceId, Looping)> {
        self.forget_ended();

        // The look-up renames nodes, so it works on a copy, with no borrow held.
        let mut all = self.0.borrow().clone();
        if all.iter().any(|looping| looping.binding == Binding::NotLookedUp) {
            look_up_bindings(&mut all);
            for (own, looked_up) in self.0.borrow_mut().iter_mut().zip(&all) {
                own.binding = looked_up.binding;
            }
        }

        let root = root.instance_id_unchecked();
        let mut bound = Vec::new();
        for looping in all {
            match looping.binding {
                Binding::Node(node) => bound.push((node, looping)),
                Binding::None if serial_of(looping.id) > serial_of(root) => {
                    bound.push((root, looping))
                }
                Binding::None | Binding::NotLookedUp => {}
            }
        }
        bound
    }
}

impl Looping {
    fn tween(&self) -> Option<Gd<Tween>> {
        Gd::<Tween>::try_from_instance_id(self.id).ok().filter(|tween| tween.is_valid())
    }

    /// Whether it has been through its loop.
    pub fn has_looped(&self) -> bool {
        // A game that stops a tween sets its elapsed time back to zero.
        self.looped_at.get().is_some_and(|time| time <= self.elapsed())
    }

    /// Seconds since its loop last began.
    pub fn time(&self) -> f64 {
        let elapsed = self.elapsed();
        match self.looped_at.get() {
            Some(looped_at) if looped_at <= elapsed => elapsed - looped_at,
            _ => elapsed,
        }
    }

    /// Whether it is neither paused nor stopped.
    pub fn is_running(&self) -> bool {
        self.tween().is_some_and(|tween| tween.is_running())
    }

    /// Runs it from its beginning to `time` in its first loop, or in its second if it `has_looped`. A
    /// tween cannot seek, so its callbacks on the way are called.
    pub fn replay(&self, has_looped: bool, time: f64, is_running: bool) {
        let Some(mut tween) = self.tween() else { return };
        tween.stop();
        self.looped_at.set(None);

        // This also shows its speed scale, which has no getter.
        tween.custom_step(INSTANT);
        let speed = tween.get_total_elapsed_time() / INSTANT;
        if speed > 0.0 {
            if has_looped {
                self.step_through_first_loop(&mut tween, speed);
            }
            // A damaged save may hold any number.
            let longest = STRIDE * MAX_STRIDES as f64;
            if time > 0.0 && time < longest {
                tween.custom_step(time / speed);
            }
        }

        if is_running && tween.is_valid() {
            tween.play();
        }
    }

    /// The length of a loop has no getter either, so the tween is stepped until it signals the end.
    fn step_through_first_loop(&self, tween: &mut Gd<Tween>, speed: f64) {
        for _ in 0..MAX_STRIDES {
            if self.has_looped() {
                return;
            }
            let goes_on = tween.custom_step(STRIDE / speed);
            if !goes_on {
                return;
            }
        }
    }

    fn elapsed(&self) -> f64 {
        self.tween().map_or(0.0, |tween| tween.get_total_elapsed_time())
    }
}

/// The name of the node that a tween is bound to. The engine tells it only in the tween's text.
pub(super) fn bound_name(tween: &Gd<Tween>) -> Option<String> {
    let text = tween.to_variant().to_string();
    let (_, rest) = text.split_once(" (bound to ")?;
    Some(rest.strip_suffix(')')?.into())
}

/// Finds the node of each tween whose binding is not looked up yet, by that node's name.
fn look_up_bindings(all: &mut [Looping]) {
    let mut by_name: FxHashMap<String, Vec<&mut Looping>> = FxHashMap::default();
    for looping in all.iter_mut().filter(|looping| looping.binding == Binding::NotLookedUp) {
        match looping.tween().as_ref().and_then(bound_name) {
            Some(name) => by_name.entry(name).or_default().push(looping),
            None => looping.binding = Binding::None,
        }
    }
    if by_name.is_empty() {
        return;
    }

    let Some(root) = tree::root() else { return };
    let mut namesakes: FxHashMap<String, Vec<Gd<Node>>> = FxHashMap::default();
    for node in tree::family(&root) {
        let name = node.get_name().to_string();
        if by_name.contains_key(&name) {
            namesakes.entry(name).or_default().push(node);
        }
    }

    for (name, tweens) in by_name {
        match namesakes.get(&name).map(Vec::as_slice) {
            Some([only]) => {
                for looping in tweens {
                    looping.binding = Binding::Node(only.instance_id());
                }
            }
            // A name that the engine made up cannot be given back, but no other node has it either.
            Some(nodes) if !tree::is_unnamed(&name) => tell_apart(&name, nodes, tweens),
            _ => {}
        }
    }
}

/// Gives each of `nodes` a name of its own for a moment, which its tweens then show.
fn tell_apart(name: &str, nodes: &[Gd<Node>], tweens: Vec<&mut Looping>) {
    let mut by_new_name = FxHashMap::default();
    for node in nodes {
        let new_name = format!("{name}_{}", node.instance_id());
        rename_quietly(node, &new_name);
        by_new_name.insert(new_name, node);
    }

    for looping in tweens {
        if let Some(tween) = looping.tween()
            && let Some(new_name) = bound_name(&tween)
            && let Some(node) = by_new_name.get(&new_name)
        {
            looping.binding = Binding::Node(node.instance_id());
        }
    }

    for node in nodes {
        rename_quietly(node, name);
    }
}

/// Renames a node with its signals and the tree's blocked, so that the game does not hear of it.
fn rename_quietly(node: &Gd<Node>, name: &str) {
    let mut emitters = [node.clone().upcast::<Object>(), node.get_tree().upcast()];
    let were_blocked = emitters.each_ref().map(|emitter| emitter.is_blocking_signals());
    for emitter in &mut emitters {
        emitter.set_block_signals(true);
    }
    node.clone().set_name(name);
    for (emitter, was_blocked) in emitters.iter_mut().zip(were_blocked) {
        emitter.set_block_signals(was_blocked);
    }
}
