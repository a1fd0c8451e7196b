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

/// Gives a section the last step of its id, which is the same whenever that section comes again.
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
    /// The last step of each id that was given out. It is kept because a section moves, and an
    /// index changes when a sibling goes.
    steps: RefCell<FxHashMap<InstanceId, Step>>,
    /// The node that has each of those steps, under its parent.
    children: RefCell<FxHashMap<(InstanceId, Step), Gd<Node>>>,
}

impl Paths {
    pub fn new(root: Gd<Node>, identify_section: impl Fn(&Section) -> Step + 'static) -> Rc<Self> {
        Rc::new(Self {
            // The root of the globals is that of the tree.
            is_level: root.get_parent().is_some(),
            root,
            phase: Cell::new(LoadPhase::Opening),
            identify_section: Box::new(identify_section),
            steps: RefCell::default(),
            children: RefCell::default(),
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
        if let Some(id) = known(node) {
            return id;
        }

        // The top of the tree was reached without passing the root.
        let Some(parent) = node.get_parent() else {
            return NodeId::from(Step::Outside).join(step_of(node));
        };
        let parent_id = self.id_of(&parent, known);
        parent_id.join(self.step_to(node, &parent, &parent_id))
    }

    /// The last step of the id of `node`. It is worked out the first time, and never changes.
    fn step_to(&self, node: &Gd<Node>, parent: &Gd<Node>, parent_id: &NodeId) -> Step {
        if let Some(step) = self.steps.borrow().get(&node.instance_id_unchecked()) {
            return step.clone();
        }
        let added = match self.phase.get() {
            LoadPhase::Opening | LoadPhase::FirstFrame => Added::AtStart,
            LoadPhase::EarlyPlay | LoadPhase::Playing => Added::InPlay,
        };
        self.assign_step(node, parent, parent_id, added)
    }

    /// Gives `node` a step that no other child of `parent` has.
    fn assign_step(
        &self,
        node: &Gd<Node>,
        parent: &Gd<Node>,
        parent_id: &NodeId,
        added: Added,
    ) -> Step {
        let mut step = step_of(node);
        let is_section = node.get_owner().is_none()
            && !matches!(step, Step::Tile(_))
            && may_hold_sections(parent_id);
        if is_section || added == Added::AsNew {
            let place = match cast::<Node2D>(node) {
                Some(node) => node.get_position().round().to_vector2i(),
                None => Vector2i::ZERO,
            };
            step = (self.identify_section)(&Section {
                parent: parent_id.clone(),
                step,
                scene: node.get_scene_file_path().to_string().into(),
                place: place.to_array(),
                added,
            });
        }

        // Two sections that are alike in every way are in the level at once.
        while self.assigned_child(parent, &step).is_some() {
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
            self.assign_step(section, &parent, &self.path_of(&parent), Added::AsNew);
        }
    }

    /// The child of `parent` that was given `step`, if it is in the tree to stay.
    fn assigned_child(&self, parent: &Gd<Node>, step: &Step) -> Option<Gd<Node>> {
        let children = self.children.borrow();
        let child = children.get(&(parent.instance_id(), step.clone()))?;
        if tree::is_gone(child) { None } else { Some(child.clone()) }
    }

    /// The child of `parent` that `step` leads to.
    pub fn child(&self, parent: &Gd<Node>, step: &Step) -> Option<Gd<Node>> {
        if let Some(child) = self.assigned_child(parent, step) {
            return Some(child);
        }

        let child = match step {
            Step::Name(name) => {
                // A name from a save may be a whole path, which must not lead out of the level.
                let found = parent.get_node_or_null(&**name)?;
                if !same(&found.get_parent()?, parent) {
                    return None;
                }
                found
            }
            Step::Unnamed(_) | Step::Tile(_) => child_with_step(parent, step)?,
            _ => return None,
        };

        // The node that has this name or index now may go by another step.
        match self.steps.borrow().get(&child.instance_id_unchecked()) {
            Some(own) if own != step => None,
            _ => Some(child),
        }
    }

    /// Forgets the steps of the nodes that were freed.
    pub fn forget_freed(&self) {
        self.steps.borrow_mut().retain(|instance, _| instance.lookup_validity());
        self.children.borrow_mut().retain(|_, node| node.alive().is_some());
    }
}

/// The id that a node has while it lies outside the level.
pub fn id_outside(node: &Gd<Node>) -> NodeId {
    let steps: Vec<_> = tree::lineage(node).map(|node| step_of(&node)).collect();
    let mut id = NodeId::from(Step::Outside);
    for step in steps.into_iter().rev() {
        id = id.join(step);
    }
    id
}

/// The node outside the level that has this id. A variable may refer to it, and nothing is made
/// under it.
pub fn find_outside(id: &NodeId) -> Option<Gd<Node>> {
    // The innermost step comes first, so they are popped from the outermost on.
    let mut steps: Vec<_> = id.steps().collect();
    if steps.pop() != Some(&Step::Outside) {
        return None;
    }
    // The next step is the name of the tree's root.
    steps.pop()?;

    let mut node = tree::root()?;
    while let Some(step) = steps.pop() {
        node = child_with_step(&node, step)?;
    }
    Some(node)
}

fn child_with_step(parent: &Gd<Node>, step: &Step) -> Option<Gd<Node>> {
    tree::children(parent).into_iter().find(|child| step_of(child) == *step)
}

/// Whether the node with this id is the level's own, and not in a spawn, in a player or outside.
fn may_hold_sections(id: &NodeId) -> bool {
    !id.steps().any(|step| matches!(step, Step::Spawn(_) | Step::Player(_) | Step::Outside))
}

/// The last step to a node, by its name, cell or index alone.
pub fn step_of(node: &Gd<Node>) -> Step {
    step_with(node, &Direct(node).name().unwrap_or_default(), Tile::of(node).as_ref())
}

/// What [`step_of`] gives, for a node whose name and cell are known.
pub fn step_with(node: &Gd<Node>, name: &StringName, tile: Option<&Tile>) -> Step {
    if let Some(tile) = tile {
        return Step::Tile(tile.cell.to_array());
    }
    let name = String::from_iter(GString::from(name).chars());
    if !tree::is_unnamed(&name) {
        return Step::Name(name.into());
    }

    // A name that the engine has made up differs in each instance of the level, and an index does
    // not.
    let authored = node.get_parent().as_ref().map_or(0, count_authored);
    let index = node.get_index_ex().include_internal(true).done();
    Step::Unnamed((index - authored).into())
}

/// How many children come from the scene file. They precede those that code adds, whose ids must
/// not shift when the level is edited.
fn count_authored(parent: &Gd<Node>) -> i32 {
    // A binary search for the first child that has no owner.
    let mut low = 0;
    let mut high = parent.get_child_count();
    while low < high {
        let middle = low.midpoint(high);
        match parent.get_child(middle).and_then(|child| child.get_owner()) {
            Some(_) => low = middle + 1,
            None => high = middle,
        }
    }
    low
}
