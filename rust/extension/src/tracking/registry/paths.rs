//! Between nodes and their ids, for nodes that are not tracked themselves: checkpoints, and the
//! parents of tracked nodes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::world::{Added, NodeId, Section, Step};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::direct::Direct;
use crate::engine::{Held, cast, same, tree};
use crate::tracking::coverage::tile::Tile;

type IdentifySection = dyn Fn(&Section) -> Step;

/// How far a level has come, which decides what a new node is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadPhase {
    /// It is setting itself up, and all that arrives is part of it.
    Opening,
    /// Its first physics tick or drawn frame. A script that awaits a frame before it adds its coins
    /// does so in each instance of the level, and as spawns they would be doubled by a reload.
    FirstFrame,
    /// One of those is still to come, but what arrives now is caused by play, and is a spawn.
    EarlyPlay,
    /// What arrives by itself is a spawn.
    Playing,
}

/// The ids under one root.
pub struct Paths {
    pub root: Gd<Node>,
    /// False for the ids of the globals.
    pub is_level: bool,
    pub phase: Cell<LoadPhase>,
    identify_section: Box<IdentifySection>,
    /// Kept because a section moves, and an index changes when a sibling goes.
    steps: RefCell<FxHashMap<InstanceId, Step>>,
    /// The node that has each of those steps, under its parent.
    children: RefCell<FxHashMap<(InstanceId, Step), Gd<Node>>>,
}

impl Paths {
    pub fn new(root: Gd<Node>, identify_section: impl Fn(&Section) -> Step + 'static) -> Rc<Self> {
        let is_level = root.get_parent().is_some();
        let (phase, steps, children) =
            (Cell::new(LoadPhase::Opening), <_>::default(), <_>::default());
        Rc::new(Self {
            root,
            is_level,
            phase,
            identify_section: Box::new(identify_section),
            steps,
            children,
        })
    }

    /// Ids in which a section goes by its name alone.
    pub fn plain(root: Gd<Node>) -> Rc<Self> {
        Self::new(root, |section| section.step.clone())
    }

    /// Its root, unless these are the ids of the globals.
    pub fn level_root(&self) -> Option<&Gd<Node>> {
        self.is_level.then_some(&self.root)
    }

    /// Whether the level has finished setting itself up.
    pub fn is_in_play(&self) -> bool {
        self.phase.get() != LoadPhase::Opening
    }

    /// The id of `node`, if no node above it were tracked.
    pub fn path_of(&self, node: &Gd<Node>) -> NodeId {
        self.id_of(node, &|_| None)
    }

    /// The id of `node`, given those that are `known`.
    pub fn id_of(&self, node: &Gd<Node>, known: &dyn Fn(&Gd<Node>) -> Option<NodeId>) -> NodeId {
        if same(node, &self.root) {
            return NodeId::default();
        }
        known(node).unwrap_or_else(|| match node.get_parent() {
            Some(parent) => {
                let parent_id = self.id_of(&parent, known);
                parent_id.join(self.step_to(node, &parent, &parent_id))
            }
            None => NodeId::from(Step::Outside).join(step_of(node)),
        })
    }

    fn step_to(&self, node: &Gd<Node>, parent: &Gd<Node>, parent_id: &NodeId) -> Step {
        let known = self.steps.borrow().get(&node.instance_id_unchecked()).cloned();
        let is_playing = matches!(self.phase.get(), LoadPhase::EarlyPlay | LoadPhase::Playing);
        let added = if is_playing { Added::InPlay } else { Added::AtStart };
        known.unwrap_or_else(|| self.name(node, parent, parent_id, added))
    }

    fn name(&self, node: &Gd<Node>, parent: &Gd<Node>, parent_id: &NodeId, added: Added) -> Step {
        let mut step = step_of(node);
        let is_section = node.get_owner().is_none()
            && !matches!(step, Step::Tile(_))
            && parent_id
                .steps()
                .all(|step| !matches!(step, Step::Spawn(_) | Step::Player(_) | Step::Outside));
        if is_section || added == Added::AsNew {
            let place = cast::<Node2D>(node).map(|node| node.get_position().round().to_vector2i());
            let (scene, parent) =
                (node.get_scene_file_path().to_string().into(), parent_id.clone());
            let place = place.unwrap_or_default().to_array();
            step = (self.identify_section)(&Section { parent, step, scene, place, added });
        }
        // Two sections that are alike in every way are in the level at once.
        while self.named_child(parent, &step).is_some() {
            step = Step::Section(format!("{step}@").into());
        }
        self.steps.borrow_mut().insert(node.instance_id_unchecked(), step.clone());
        self.children.borrow_mut().insert((parent.instance_id(), step.clone()), node.clone());
        step
    }

    /// Gives a section an id that none has had.
    pub fn renew(&self, section: &Gd<Node>) {
        if let Some(parent) = section.get_parent() {
            self.children.borrow_mut().retain(|_, child| !same(child, section));
            self.name(section, &parent, &self.path_of(&parent), Added::AsNew);
        }
    }

    fn named_child(&self, parent: &Gd<Node>, step: &Step) -> Option<Gd<Node>> {
        let children = self.children.borrow();
        children
            .get(&(parent.instance_id(), step.clone()))
            .filter(|child| !tree::is_gone(child))
            .cloned()
    }

    /// Only a child is ever found, so an id from a save cannot lead out of the level.
    pub fn child(&self, parent: &Gd<Node>, step: &Step) -> Option<Gd<Node>> {
        let is_unclaimed = |child: &Gd<Node>| {
            self.steps.borrow().get(&child.instance_id_unchecked()).is_none_or(|own| own == step)
        };
        let by_step = || match step {
            Step::Name(name) => {
                let child = parent.get_node_or_null(&**name);
                child.filter(|child| child.get_parent().is_some_and(|own| same(&own, parent)))
            }
            Step::Unnamed(_) | Step::Tile(_) => {
                tree::children(parent).into_iter().find(|child| step_of(child) == *step)
            }
            _ => None,
        };
        self.named_child(parent, step).or_else(|| by_step().filter(is_unclaimed))
    }

    pub fn forget_freed(&self) {
        self.steps.borrow_mut().retain(|instance, _| instance.lookup_validity());
        self.children.borrow_mut().retain(|_, node| node.alive().is_some());
    }
}

/// The id of a node, if it lies outside the level.
pub fn id_outside(node: &Gd<Node>) -> NodeId {
    let steps: Vec<_> = tree::lineage(node).map(|step| step_of(&step)).collect();
    steps.into_iter().rev().fold(Step::Outside.into(), |parent: NodeId, step| parent.join(step))
}

/// The node outside the level that has this id. A variable may refer to it, and nothing is made under it.
pub fn find_outside(id: &NodeId) -> Option<Gd<Node>> {
    let mut steps: Vec<_> = id.steps().collect();
    if steps.pop() != Some(&Step::Outside) {
        return None;
    }
    // The next step is the name of the tree's root.
    steps.pop()?;
    let mut node = tree::root()?;
    while let Some(step) = steps.pop() {
        node = tree::children(&node).into_iter().find(|child| step_of(child) == *step)?;
    }
    Some(node)
}

/// The last step to a node, by its name, cell or index alone.
pub fn step_of(node: &Gd<Node>) -> Step {
    step_with(node, &Direct(node).name().unwrap_or_default(), Tile::of(node).as_ref())
}

/// The same, where its name and cell are known.
pub fn step_with(node: &Gd<Node>, name: &StringName, tile: Option<&Tile>) -> Step {
    match (tile, String::from_iter(GString::from(name).chars())) {
        (Some(tile), _) => Step::Tile(tile.cell.to_array()),
        (None, name) if tree::is_unnamed(&name) => {
            let authored = node.get_parent().as_ref().map_or(0, count_authored);
            Step::Unnamed((node.get_index_ex().include_internal(true).done() - authored).into())
        }
        (None, name) => Step::Name(name.into()),
    }
}

/// How many children come from the scene file. They precede those that code adds, whose ids must
/// not shift when the level is edited.
fn count_authored(parent: &Gd<Node>) -> i32 {
    let (mut low, mut high) = (0, parent.get_child_count());
    while low < high {
        let middle = low.midpoint(high);
        match parent.get_child(middle).and_then(|child| child.get_owner()) {
            Some(_) => low = middle + 1,
            None => high = middle,
        }
    }
    low
}
