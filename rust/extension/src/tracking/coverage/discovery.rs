//! Tracked nodes as they enter the tree, before it is known which level they are in.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::announcement::{Announcement, Entered, Source};
use super::everything::Coverage;
use super::partial::{self, Place};
use super::rule::Rule;
use super::tile::Tile;
use super::tracker::Tracker;
use crate::engine::message::Warnings;
use crate::engine::{Held, same, tree};
use crate::rebuild::{Blueprint, SceneCache, is_authored};
use crate::tracking::state::interface::{is_canvas_layer, is_interface};
use crate::tracking::state::placement::Unchanged;
use crate::waits::Waits;

/// Whether a node is one world's, and not that of a level nested in it.
pub type Owns<'a> = dyn Fn(&Gd<Node>) -> bool + 'a;

/// The part of the tree that one world tracks.
#[derive(Clone, Copy)]
pub struct Share<'a> {
    pub owns: &'a Owns<'a>,
    /// The root of its level. None for the globals.
    pub level: Option<&'a Gd<Node>>,
}

/// How many of the nodes that a source covers are in one world.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    None,
    /// A main scene's tracker covers the rooms under it too, and each of those is a world of its
    /// own.
    Some,
    All,
}

impl Share<'_> {
    /// How many of the nodes that `source` covers are in this share.
    fn reach_of(self, source: &Source) -> Reach {
        let Some(anchor) = source.anchor() else { return Reach::None };

        if (self.owns)(&anchor) {
            // Among the globals, a tracker of everything may have levels under it.
            let may_cover_levels = self.level.is_none() && source.covers_everything();
            return if may_cover_levels { Reach::Some } else { Reach::All };
        }

        // A tracker from outside reaches into a level only if it covers everything from above it.
        match self.level {
            Some(root) if source.covers_everything() && tree::contains(&anchor, root) => {
                Reach::Some
            }
            _ => Reach::None,
        }
    }
}

/// A node that a rule covers.
pub struct Sighting {
    pub node: Gd<Node>,
    pub rule: Rc<Rule>,
    /// The rule that its tracker had before its settings were changed.
    pub replaces: Option<Rc<Rule>>,
    /// Whether it came by itself, and not as a part of a scene or subtree.
    pub alone: bool,
}

#[derive(Default)]
struct State {
    /// Ids rise with creation, so this is the order in which a scene lists them.
    sources: BTreeMap<InstanceId, Source>,
    /// The trackers among them.
    trackers: BTreeMap<InstanceId, Rc<dyn Tracker>>,
    /// What no world has taken yet.
    waiting: Vec<Announcement>,
    /// The copies that were made of nodes before their `_ready`, until those are adopted.
    copies: FxHashMap<InstanceId, Blueprint>,
    /// How many copies there may be before those of freed nodes are dropped.
    copy_limit: usize,
}

/// What each tracker of everything covers, by its target.
type Coverages = FxHashMap<InstanceId, Coverage>;

type WatchPickup = dyn Fn(&Gd<Node>);

/// Where trackers and pickups announce themselves, and where each world finds its nodes.
pub struct Discovery {
    state: RefCell<State>,
    /// Whether the nodes that enter the tree are being rebuilt by a restore.
    rebuilding: Cell<bool>,
    /// The rule that every `CheckpointPickup` has.
    pickup_rule: Rc<Rule>,
    scenes: Rc<SceneCache>,
    /// Each open world holds a clone. While none is open, nothing needs to wait for one.
    pub open_worlds: Rc<()>,
    /// The players of every level.
    pub players: Rc<RefCell<Vec<InstanceId>>>,
    pub warnings: Warnings,
    pub watch_pickup: Box<WatchPickup>,
    pub waits: Rc<Waits>,
}

impl Discovery {
    /// `watch_pickup` is called once for each of a game's own coins that becomes tracked.
    pub fn new(
        warnings: Warnings,
        waits: Rc<Waits>,
        watch_pickup: impl Fn(&Gd<Node>) + 'static,
    ) -> Rc<Self> {
        Rc::new(Self {
            state: RefCell::default(),
            rebuilding: Cell::new(false),
            pickup_rule: Rc::default(),
            scenes: Rc::default(),
            open_worlds: Rc::default(),
            players: Rc::default(),
            warnings,
            watch_pickup: Box::new(watch_pickup),
            waits,
        })
    }

    /// What rebuilding has read from scene files.
    pub fn scenes(&self) -> &Rc<SceneCache> {
        &self.scenes
    }

    /// Whether any tracker is in the tree.
    pub fn has_trackers(&self) -> bool {
        !self.state.borrow().trackers.is_empty()
    }

    /// Drops what no level has taken. A level that opens later surveys all sources.
    pub fn end_tick(&self) {
        self.state.borrow_mut().waiting.clear();
        self.scenes.entering_roots.clear();
    }

    /// A source has entered the tree, or its settings have changed.
    pub fn announce(&self, source: Source) {
        let Some(anchor) = source.anchor() else { return };

        let mut entered = Entered::Earlier;
        if source.covers_children() {
            self.copy_added_children(&anchor);
        } else {
            // A node that is ready was in the tree before its tracker.
            let is_entering = !anchor.is_node_ready();
            self.copy(&anchor);
            if is_entering {
                entered = Entered::of(&anchor);
            }
        }
        self.wait(Announcement::Whole(source, entered));
    }

    /// A node has entered under the target of a tracker that covers more than its target.
    pub fn child_entered(&self, tracker: Rc<dyn Tracker>, child: Gd<Node>) {
        self.copy(&child);
        let entered = Entered::of(&child);

        // A run of children shares one announcement, so that their tracker is asked only once.
        if let Some(Announcement::Children(last, children)) =
            self.state.borrow_mut().waiting.last_mut()
            && Rc::ptr_eq(last, &tracker)
        {
            children.push((child, entered));
            return;
        }
        self.wait(Announcement::Children(tracker, vec![(child, entered)]));
    }

    /// A source has entered the tree.
    pub fn register(&self, instance: InstanceId, source: Source) {
        self.state.borrow_mut().sources.insert(instance, source.clone());
        if let Source::Tracker(tracker) = &source {
            self.state.borrow_mut().trackers.insert(instance, tracker.clone());
        }
        self.announce(source);
    }

    /// Notes that a node is a player, in whichever level.
    pub fn add_player(&self, player: InstanceId) {
        let mut players = self.players.borrow_mut();
        players.retain(|other| other.lookup_validity() && *other != player);
        players.push(player);
    }

    /// A source has left the tree.
    pub fn unregister(&self, instance: InstanceId) {
        let mut state = self.state.borrow_mut();
        state.sources.remove(&instance);
        state.trackers.remove(&instance);
    }

    /// Runs `build`, during which nodes that enter the tree already have a recipe and need no copy.
    pub fn rebuilding<R>(&self, build: impl FnOnce() -> R) -> R {
        let before = self.rebuilding.replace(true);
        let built = build();
        self.rebuilding.set(before);
        built
    }

    /// The copy that was made of `node` before its `_ready`.
    pub fn take_copy(&self, node: &Gd<Node>) -> Option<Blueprint> {
        self.state.borrow_mut().copies.remove(&node.instance_id_unchecked())
    }

    /// Begins to watch whether `node` is moved or hidden, if it is a pickup that can tell.
    pub fn watch_for_change(&self, node: &Gd<Node>) -> Option<Unchanged> {
        match self.state.borrow().sources.get(&node.instance_id_unchecked())? {
            Source::Pickup(_, unchanged) => unchanged.begin(node),
            Source::Tracker(_) => None,
        }
    }

    /// Every covered node of the world with this `share`.
    pub fn survey(&self, share: Share) -> Vec<Sighting> {
        // The survey finds the nodes that wait too, so their announcements are dropped.
        self.claim(share);

        let sources: Vec<_> = self.state.borrow().sources.values().cloned().collect();
        let mut sightings = Vec::new();
        for source in sources {
            let reach = share.reach_of(&source);
            if reach == Reach::None {
                continue;
            }
            let whole = Announcement::Whole(source, Entered::Earlier);
            sightings.extend(self.sight_within(whole, reach, share, &mut Coverages::default()));
        }
        sightings
    }

    /// The covered nodes that have entered the world with this `share` since the last call.
    pub fn take(&self, share: Share) -> Vec<Sighting> {
        let mut claimed = self.claim(share);
        // A node's first sighting decides whether it is a spawn, so those that saw it come go
        // first.
        claimed.sort_by_key(|announcement| {
            matches!(announcement, Announcement::Whole(_, Entered::Earlier))
        });

        let mut coverages = Coverages::default();
        let mut sightings = Vec::new();
        for announcement in claimed {
            let reach = share.reach_of(&announcement.source());
            sightings.extend(self.sight_within(announcement, reach, share, &mut coverages));
        }
        sightings
    }

    /// Points each tracker whose target was rebuilt without it at the new node.
    pub fn follow_rebuilt_targets(&self) {
        for tracker in &self.trackers() {
            tracker.follow_target();
        }
    }

    /// The nodes of an announcement that are in the world with this `share`.
    fn sight_within(
        &self,
        announcement: Announcement,
        reach: Reach,
        share: Share,
        coverages: &mut Coverages,
    ) -> Vec<Sighting> {
        let mut seen = self.sight(announcement, coverages);
        if reach == Reach::Some {
            seen.retain(|sighting| (share.owns)(&sighting.node));
        }
        seen
    }

    /// The nodes of an announcement, each with the rule that covers it.
    fn sight(&self, announcement: Announcement, coverages: &mut Coverages) -> Vec<Sighting> {
        let tracker = match &announcement {
            Announcement::Whole(Source::Pickup(pickup, _), entered) => {
                return Vec::from_iter(self.sight_pickup(pickup, *entered));
            }
            Announcement::Whole(Source::Tracker(tracker), _)
            | Announcement::Children(tracker, _) => tracker.clone(),
        };
        let Some(target) = tracker.target() else { return Vec::new() };
        let coverage = if tracker.covers_everything() {
            Some(self.coverage_of(&target, coverages))
        } else {
            None
        };

        let is_whole = matches!(announcement, Announcement::Whole(..));
        let (nodes, entries): (Vec<_>, Vec<_>) =
            announcement.into_covered(&*tracker, &target, coverage).into_iter().unzip();
        let (rule, replaces) = tracker.issue_rule(&nodes);

        // Asking whether a node is in a HUD walks up the tree. A whole scene with no canvas layer
        // in it or above it is spared that.
        let may_have_interface = coverage.is_some()
            && (!is_whole || is_interface(&target) || nodes.iter().any(is_canvas_layer));

        let mut sightings = Vec::with_capacity(nodes.len());
        for (node, entered) in nodes.into_iter().zip(entries) {
            let mut rule = rule.clone();
            let mut replaces = replaces.clone();
            if coverage.is_some() {
                let place = Place {
                    is_target: same(&node, &target),
                    in_interface: may_have_interface && is_interface(&node),
                };
                if let Some(kind) = partial::kind_of(&node, place) {
                    rule = partial::rule_for(&rule, kind, &node);
                    replaces = replaces.map(|old| partial::rule_for(&old, kind, &node));
                }
            }
            sightings.push(Sighting { alone: entered.is_alone(&node), node, rule, replaces });
        }
        sightings
    }

    fn sight_pickup(&self, pickup: &Gd<Node>, entered: Entered) -> Option<Sighting> {
        let node = pickup.in_tree()?;
        let alone = entered.is_alone(&node);
        Some(Sighting { node, rule: self.pickup_rule.clone(), replaces: None, alone })
    }

    /// What a tracker of everything covers under `target`. It is worked out once for all
    /// `coverages`.
    fn coverage_of<'c>(&self, target: &Gd<Node>, coverages: &'c mut Coverages) -> &'c Coverage {
        coverages.entry(target.instance_id()).or_insert_with(|| {
            Coverage::new(target.clone(), &self.trackers(), &self.players.borrow())
        })
    }

    /// A copy of the list of trackers, so that none is called while the state is borrowed.
    fn trackers(&self) -> Vec<Rc<dyn Tracker>> {
        self.state.borrow().trackers.values().cloned().collect()
    }

    /// Takes the waiting announcements that are for the world with this `share`, and leaves the
    /// others.
    fn claim(&self, share: Share) -> Vec<Announcement> {
        let waiting = std::mem::take(&mut self.state.borrow_mut().waiting);
        let mut mine = Vec::new();
        let mut others = Vec::new();

        for announcement in waiting {
            match (share.reach_of(&announcement.source()), announcement) {
                (Reach::None, announcement) => others.push(announcement),
                (Reach::All, announcement) => mine.push(announcement),
                (Reach::Some, Announcement::Children(tracker, children)) => {
                    let (own, rest): (Vec<_>, Vec<_>) =
                        children.into_iter().partition(|(child, _)| (share.owns)(child));
                    mine.push(Announcement::Children(tracker.clone(), own));
                    if !rest.is_empty() {
                        others.push(Announcement::Children(tracker, rest));
                    }
                }
                // The announcement of a whole main scene is left for the globals.
                (Reach::Some, whole) if share.level.is_some() => others.push(whole),
                (Reach::Some, whole) => mine.push(whole),
            }
        }

        self.state.borrow_mut().waiting.extend(others);
        mine
    }

    /// Keeps an announcement for its world, if any world is open.
    fn wait(&self, announcement: Announcement) {
        if Rc::strong_count(&self.open_worlds) > 1 {
            self.state.borrow_mut().waiting.push(announcement);
        }
    }

    /// Copies the children that code has added to `parent`.
    fn copy_added_children(&self, parent: &Gd<Node>) {
        // They come after those of the scene file, so the search is from the end.
        let mut added = Vec::new();
        for index in (0..parent.get_child_count()).rev() {
            let Some(child) = parent.get_child(index) else { continue };
            if is_authored(&child) {
                break;
            }
            added.push(child);
        }

        // Copying one runs the game's getters, which may free another.
        for child in added.iter().filter_map(Held::alive) {
            self.copy(&child);
        }
    }

    /// A node that no scene file describes is copied now, as its maker left it and before its
    /// `_ready` changes it.
    fn copy(&self, node: &Gd<Node>) {
        let instance = node.instance_id_unchecked();
        let is_needless = self.rebuilding.get()
            || is_authored(node)
            || node.is_node_ready()
            || is_at_top(node)
            || Tile::of(node).is_some()
            || self.state.borrow().copies.contains_key(&instance);
        if is_needless {
            return;
        }
        let blueprint = Blueprint::copy(&self.scenes, node);

        // Nobody takes the copy of a node that is freed before it is adopted. The limit doubles, so
        // that looking for those costs little for each copy.
        let mut state = self.state.borrow_mut();
        if state.copies.len() >= state.copy_limit {
            state.copies.retain(|instance, _| instance.lookup_validity());
            state.copy_limit = state.copies.len() * 2 + 16;
        }
        state.copies.insert(instance, blueprint);
    }
}

/// Whether `node` is the tree's root or a child of it, such as the current scene or an autoload.
fn is_at_top(node: &Gd<Node>) -> bool {
    node.get_parent().is_none_or(|parent| parent.get_parent().is_none())
}
