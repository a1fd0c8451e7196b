//! Tracked nodes as they enter the tree, before it is known which level they are in.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::everything::Coverage;
use super::partial;
use super::rule::Rule;
use super::tile::Tile;
use super::tracker::Tracker;
use crate::engine::direct::Direct;
use crate::engine::message::Warnings;
use crate::engine::{Held, OwnClass, same, tree};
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
    /// A main scene's tracker covers the rooms under it too, and each of those is a world of its own.
    Some,
    All,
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

/// A node that asks for tracking.
#[derive(Clone)]
pub enum Source {
    /// For its target.
    Tracker(Rc<dyn Tracker>),
    /// For itself.
    Pickup(Gd<Node>, Unchanged),
}

enum Announcement {
    /// All that a source covers.
    Whole(Source, Entered),
    /// The nodes that have entered under a tracker's target, one after another.
    Children(Rc<dyn Tracker>, Vec<(Gd<Node>, Entered)>),
}

/// How a node came into the tree.
#[derive(Clone, Copy)]
enum Entered {
    /// Before its tracker did.
    Earlier,
    /// As a part of a scene or subtree, under this parent.
    With(InstanceId),
    Alone,
}

#[derive(Default)]
struct State {
    /// Ids rise with creation, so this is the order in which a scene lists them.
    sources: BTreeMap<InstanceId, Source>,
    /// The trackers among them.
    trackers: BTreeMap<InstanceId, Rc<dyn Tracker>>,
    waiting: Vec<Announcement>,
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
    rebuilding: Cell<bool>,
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
        let whole = matches!(&source, Source::Tracker(tracker) if tracker.covers_children());
        let new = !whole && !anchor.is_node_ready();
        if whole {
            // Those that code has added come after those of the scene file.
            let children =
                (0..anchor.get_child_count()).rev().filter_map(|at| anchor.get_child(at));
            let added: Vec<_> = children.take_while(|child| !is_authored(child)).collect();
            for child in added.iter().filter_map(Held::alive) {
                self.copy(&child);
            }
        } else {
            self.copy(&anchor);
        }
        let entered = if new { Entered::of(&anchor) } else { Entered::Earlier };
        self.wait(Announcement::Whole(source, entered));
    }

    /// A node has entered under the target of a tracker that covers more than its target.
    pub fn child_entered(&self, tracker: Rc<dyn Tracker>, child: Gd<Node>) {
        self.copy(&child);
        let entered = Entered::of(&child);
        if let Some(Announcement::Children(last, children)) =
            self.state.borrow_mut().waiting.last_mut()
            && Rc::ptr_eq(last, &tracker)
        {
            return children.push((child, entered));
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

    pub fn watch_for_change(&self, node: &Gd<Node>) -> Option<Unchanged> {
        match self.state.borrow().sources.get(&node.instance_id_unchecked())? {
            Source::Pickup(_, unchanged) => unchanged.begin(node),
            Source::Tracker(_) => None,
        }
    }

    /// Every covered node of the world with this `share`.
    pub fn survey(&self, share: Share) -> Vec<Sighting> {
        self.claim(share);
        let sources: Vec<_> = self.state.borrow().sources.values().cloned().collect();
        let mut sightings = Vec::new();
        for source in sources {
            let reach = source.reach(share);
            if reach == Reach::None {
                continue;
            }
            let whole = Announcement::Whole(source, Entered::Earlier);
            sightings.extend(self.sight_within(whole, reach, share, &mut Coverages::default()));
        }
        sightings
    }

    /// Those that have arrived since the last call.
    pub fn take(&self, share: Share) -> Vec<Sighting> {
        let (mut claimed, mut coverages) = (self.claim(share), Coverages::default());
        // A node's first sighting decides whether it is a spawn, so those that saw it come go first.
        claimed.sort_by_key(|announcement| {
            matches!(announcement, Announcement::Whole(_, Entered::Earlier))
        });
        let mut sightings = Vec::new();
        for announcement in claimed {
            let reach = announcement.source().reach(share);
            sightings.extend(self.sight_within(announcement, reach, share, &mut coverages));
        }
        sightings
    }

    /// Points each tracker whose target was rebuilt without it at the new node.
    pub fn follow_rebuilt_targets(&self) {
        let trackers: Vec<_> = self.state.borrow().trackers.values().cloned().collect();
        for tracker in &trackers {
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
        let mut seen = announcement.sight(self, coverages);
        if reach == Reach::Some {
            seen.retain(|sighting| (share.owns)(&sighting.node));
        }
        seen
    }

    fn claim(&self, share: Share) -> Vec<Announcement> {
        let waiting = std::mem::take(&mut self.state.borrow_mut().waiting);
        let (mut mine, mut others) = (Vec::new(), Vec::new());
        for announcement in waiting {
            match (announcement.source().reach(share), announcement) {
                (Reach::Some, Announcement::Children(tracker, children)) => {
                    let (own, rest) =
                        children.into_iter().partition(|(child, _)| (share.owns)(child));
                    mine.push(Announcement::Children(tracker.clone(), own));
                    others.push(Announcement::Children(tracker, rest));
                }
                (Reach::Some, whole) if share.level.is_some() => others.push(whole),
                (Reach::None, announcement) => others.push(announcement),
                (_, announcement) => mine.push(announcement),
            }
        }
        others.retain(|announcement| !matches!(announcement, Announcement::Children(_, rest) if rest.is_empty()));
        self.state.borrow_mut().waiting.extend(others);
        mine
    }

    fn wait(&self, announcement: Announcement) {
        if Rc::strong_count(&self.open_worlds) > 1 {
            self.state.borrow_mut().waiting.push(announcement);
        }
    }

    /// A node that no scene file describes is copied now, as its maker left it and before its
    /// `_ready` changes it.
    fn copy(&self, node: &Gd<Node>) {
        let instance = node.instance_id_unchecked();
        let needless = self.rebuilding.get()
            || is_authored(node)
            || node.is_node_ready()
            || node.get_parent().and_then(|parent| parent.get_parent()).is_none()
            || Tile::of(node).is_some()
            || self.state.borrow().copies.contains_key(&instance);
        if needless {
            return;
        }
        let blueprint = Blueprint::copy(&self.scenes, node);
        let mut state = self.state.borrow_mut();
        if state.copies.len() >= state.copy_limit {
            state.copies.retain(|instance, _| instance.lookup_validity());
            state.copy_limit = state.copies.len() * 2 + 16;
        }
        state.copies.insert(instance, blueprint);
    }
}

impl Entered {
    fn of(node: &Gd<Node>) -> Self {
        let whole = Direct(node)
            .parent()
            .filter(|parent| Direct(node).owner().is_some() || !parent.is_node_ready());
        whole.map_or(Self::Alone, |parent| Self::With(parent.instance_id_unchecked()))
    }

    /// A part that has left its parent by the time that it is looked at is on its own too.
    fn is_alone(self, node: &Gd<Node>) -> bool {
        match self {
            Self::Earlier => false,
            Self::With(parent) => Direct(node)
                .parent()
                .is_none_or(|current| current.instance_id_unchecked() != parent),
            Self::Alone => true,
        }
    }
}

impl Source {
    /// The node that it covers, or whose children it covers.
    fn anchor(&self) -> Option<Gd<Node>> {
        match self {
            Self::Tracker(tracker) => tracker.target(),
            Self::Pickup(pickup, _) => pickup.in_tree(),
        }
    }

    fn reach(&self, share: Share) -> Reach {
        let Some(anchor) = self.anchor() else { return Reach::None };
        let covers_everything =
            || matches!(self, Self::Tracker(tracker) if tracker.covers_everything());
        match ((share.owns)(&anchor), share.level) {
            (true, None) if covers_everything() => Reach::Some,
            (true, _) => Reach::All,
            (false, Some(root)) if covers_everything() && tree::contains(&anchor, root) => {
                Reach::Some
            }
            (false, _) => Reach::None,
        }
    }
}

impl Announcement {
    fn source(&self) -> Source {
        match self {
            Self::Whole(source, _) => source.clone(),
            Self::Children(tracker, _) => Source::Tracker(tracker.clone()),
        }
    }

    fn sight(self, discovery: &Discovery, coverages: &mut Coverages) -> Vec<Sighting> {
        let tracker = match (self.source(), &self) {
            (Source::Tracker(tracker), _) => tracker,
            (Source::Pickup(pickup, _), Self::Whole(_, entered)) => {
                let (rule, alone) = (discovery.pickup_rule.clone(), entered.is_alone(&pickup));
                let sighting = |node| Sighting { node, rule, replaces: None, alone };
                return Vec::from_iter(pickup.in_tree().map(sighting));
            }
            (Source::Pickup(..), Self::Children(..)) => return Vec::new(),
        };
        let Some(target) = tracker.target() else { return Vec::new() };
        let coverage = tracker.covers_everything().then(|| {
            &*coverages.entry(target.instance_id()).or_insert_with(|| {
                let trackers: Vec<_> =
                    discovery.state.borrow().trackers.values().cloned().collect();
                Coverage::new(target.clone(), &trackers, &discovery.players.borrow())
            })
        });
        let is_whole = matches!(self, Self::Whole(..));
        let (nodes, entries): (Vec<_>, Vec<_>) =
            self.covered(&*tracker, &target, coverage).into_iter().unzip();
        let rules = tracker.issue_rule(&nodes);
        let has_interface = coverage.is_some()
            && (!is_whole || is_interface(&target) || nodes.iter().any(is_canvas_layer));
        let sight = |(node, entered): (Gd<Node>, Entered)| {
            let (mut rule, mut replaces) = rules.clone();
            let is_interface = has_interface && is_interface(&node);
            if coverage.is_some()
                && let Some(kind) = partial::kind_of(&node, is_interface, same(&node, &target))
            {
                rule = partial::rule_for(&rule, kind, &node);
                replaces = replaces.map(|old| partial::rule_for(&old, kind, &node));
            }
            Sighting { alone: entered.is_alone(&node), node, rule, replaces }
        };
        nodes.into_iter().zip(entries).map(sight).collect()
    }

    /// The nodes that it is about, of those that its tracker covers now.
    fn covered(
        self,
        tracker: &dyn Tracker,
        target: &Gd<Node>,
        coverage: Option<&Coverage>,
    ) -> Vec<(Gd<Node>, Entered)> {
        match (self, coverage) {
            (Self::Whole(_, entered), None) => {
                tracker.covered().into_iter().map(|node| (node, entered)).collect()
            }
            (Self::Whole(_, entered), Some(coverage)) => {
                // When a whole scene is announced, only its root can have come by itself.
                let entry = |node| {
                    if same(&node, target) { (node, entered) } else { (node, Entered::Earlier) }
                };
                coverage.all().into_iter().map(entry).collect()
            }
            (Self::Children(_, mut children), _) => {
                children.retain(|(child, _)| {
                    Direct(child).is_inside_tree()
                        && coverage
                            .map_or_else(|| is_trackable(child), |coverage| coverage.covers(child))
                });
                children
            }
        }
    }
}

/// Whether a target's child is the game's own, and not a tracker, a manager or an internal node.
pub fn is_trackable(child: &Gd<Node>) -> bool {
    let is_machinery =
        |class: GString| class == OwnClass::Tracker.name() || class == OwnClass::Manager.name();
    !Direct(child).class().is_none_or(is_machinery) && !tree::is_internal(child)
}
