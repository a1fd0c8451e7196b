//! One tracked node, which is remembered when the node itself is gone.

use std::collections::BTreeSet;
use std::rc::Rc;

use checkpoints_core::{Id, NodeState};
use godot::prelude::*;

use super::identity;
use super::plan::Plan;
use super::subject::{Bearing, Stillness, Subject};
use super::tile::Tile;
use crate::engine::{Held, direct, tree};
use crate::rebuild::Recipe;

pub struct Entry {
    pub id: Id,
    /// It is a spawn or a part of one, so it is forgotten once it is gone and no snapshot names it.
    pub transient: bool,
    /// None once the node is known to be freed.
    pub body: Option<Body>,
    pub plan: Rc<Plan>,
    pub recipe: Recipe,
    pub origin: Origin,
    /// How it stood at the level's start. A spawn has one only if part of it returns there.
    pub start: Option<NodeState>,
    /// It has left its parent at least once, so where it is must be asked.
    pub moved: bool,
    /// A coin that was counted.
    pub taken: bool,
    /// A coin that was touched.
    pub touched: bool,
    /// The checkpoint's snapshot names it, so it is remembered even if it is a spawn.
    pub pinned: bool,
    pub mishaps: Option<Box<Mishaps>>,
}

/// The node that an entry stands for at present.
pub struct Body {
    pub node: Gd<Node>,
    pub subject: Subject,
    /// The physics frame on which it arrived.
    pub born: u64,
    /// While this holds, the node stands as at the entry's start.
    pub stillness: Option<Stillness>,
}

#[derive(Clone)]
pub enum Origin {
    /// The level makes it.
    Level,
    /// A tile map makes it.
    Tile(Box<Tile>),
    /// It appeared in the level's first frame, so the level most likely makes it.
    Early,
    /// It appeared during play.
    Spawn,
    /// The root or an autoload, which is never freed or rebuilt.
    Fixture,
    /// A player, of whom only properties are tracked.
    Player,
}

#[derive(Default)]
pub struct Mishaps {
    /// When it first left its parent since the capture, and its index there.
    pub left: Option<(u64, i32)>,
    /// It left with an untracked section, so whether it is gone is for that section to say.
    pub unloaded: bool,
    /// Paths of the untracked children that it has lost since the capture.
    pub lost: BTreeSet<String>,
    /// The same, before the capture.
    pub lost_earlier: BTreeSet<String>,
}

impl Entry {
    pub fn new(id: Id, plan: Rc<Plan>, recipe: Recipe, origin: Origin) -> Self {
        Self {
            transient: identity::is_transient(&id),
            id,
            body: None,
            plan,
            recipe,
            origin,
            start: None,
            moved: false,
            taken: false,
            touched: false,
            pinned: false,
            mishaps: None,
        }
    }

    /// Its node, in the tree or not, unless that was freed.
    #[inline]
    pub fn body(&self) -> Option<&Body> {
        self.body.as_ref().filter(|body| body.node.is_instance_valid())
    }

    /// The same as a handle.
    pub fn node(&self) -> Option<Gd<Node>> {
        self.body.as_ref()?.node.alive()
    }

    /// Whether the node is in the world and is not on its way out.
    #[inline]
    pub fn is_standing(&self) -> bool {
        self.body.as_ref().is_some_and(|Body { node, .. }| {
            direct::is_staying(node)
                && (!self.moved || (node.is_inside_tree() && !tree::is_doomed(node)))
        })
    }

    /// Its node's transform, visibility and motion now.
    #[inline]
    pub fn bearing(&self) -> Bearing {
        match (&self.body, &self.start) {
            (Some(Body { stillness: Some(stillness), .. }), Some(start)) if stillness.holds() => {
                Bearing { pose: start.pose, visible: start.visible, motion: None }
            }
            (body, _) => body.as_ref().map(|it| it.subject.bearing()).unwrap_or_default(),
        }
    }

    pub fn is_spawn(&self) -> bool {
        matches!(self.origin, Origin::Spawn)
    }

    pub fn is_early(&self) -> bool {
        matches!(self.origin, Origin::Early)
    }

    pub fn is_player(&self) -> bool {
        matches!(self.origin, Origin::Player)
    }

    /// Whether a restore may free, rebuild or reparent it.
    pub fn is_replaceable(&self) -> bool {
        !matches!(self.origin, Origin::Fixture | Origin::Player)
    }

    pub fn become_player(&mut self) {
        self.origin = Origin::Player;
    }

    pub fn mishaps(&mut self) -> &mut Mishaps {
        self.mishaps.get_or_insert_default()
    }

    /// The entry without its node.
    pub fn heirloom(&self) -> Self {
        let (plan, recipe) = (self.plan.clone(), self.recipe.clone());
        Self {
            start: self.start.clone(),
            ..Self::new(self.id.clone(), plan, recipe, self.origin.clone())
        }
    }
}
