//! The autoloads that the project's settings track in every level, with no node.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use checkpoints_core::world::Moment;
use godot::prelude::*;

use super::announcement::Source;
use super::discovery::Discovery;
use super::everything::{IGNORE_GROUP, is_watched};
use super::rule::{Detail, Rule};
use super::tracker::Tracker;
use crate::engine::settings::{KEPT_AUTOLOADS, TRACKED_AUTOLOADS};
use crate::engine::{Subscription, tree};
use crate::tracking::state::property::Access;

/// The trackers that stand for those settings.
#[derive(Default)]
pub struct ProjectAutoloads {
    trackers: RefCell<Vec<Registered>>,
    /// Whether the settings have been checked for mistakes since they last changed.
    is_checked: Cell<bool>,
}

struct Registered {
    tracker: Rc<AutoloadTracker>,
    /// The discovery knows each tracker by an object's id.
    identity: Gd<RefCounted>,
    _new_nodes: Option<Subscription>,
}

/// What one entry of the settings asks for, in the form of a tracker.
#[derive(PartialEq)]
struct AutoloadTracker {
    autoload: String,
    rule: Rc<Rule>,
    /// The setting that asks for it.
    setting: &'static str,
}

impl ProjectAutoloads {
    /// Makes `discovery` track what the settings say now.
    pub fn update(&self, discovery: &Rc<Discovery>) {
        let wanted = trackers_in_settings();
        if self.has_exactly(&wanted) {
            return;
        }

        self.is_checked.set(false);
        for old in self.trackers.take() {
            discovery.unregister(old.identity.instance_id());
        }
        for tracker in wanted.into_iter().map(Rc::new) {
            let identity = RefCounted::new_gd();
            discovery.register(identity.instance_id(), Source::Tracker(tracker.clone()));
            let new_nodes = watch_new_nodes(&tracker, discovery);
            self.trackers.borrow_mut().push(Registered {
                tracker,
                identity,
                _new_nodes: new_nodes,
            });
        }
    }

    /// A message for each entry of the settings that names nothing. All autoloads must be in the
    /// tree.
    pub fn take_problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if self.is_checked.replace(true) {
            return problems;
        }

        // The list is copied, because looking for a property runs the game's getters.
        let trackers: Vec<_> =
            self.trackers.borrow().iter().map(|known| known.tracker.clone()).collect();
        for tracker in trackers {
            let AutoloadTracker { autoload, rule, setting } = &*tracker;
            let advice = format!("Correct it in the project setting {setting}.");
            let Some(node) = tracker.target() else {
                problems.push(format!("There is no autoload \"{autoload}\". {advice}"));
                continue;
            };
            for path in &rule.properties {
                if !Access::parse(path, &node).exists_on(&node) {
                    problems.push(format!(
                        "\"{path}\" does not exist on the autoload \"{autoload}\". {advice}"
                    ));
                }
            }
        }
        problems
    }

    fn has_exactly(&self, wanted: &[AutoloadTracker]) -> bool {
        let registered = self.trackers.borrow();
        registered.iter().map(|known| &*known.tracker).eq(wanted)
    }
}

fn trackers_in_settings() -> Vec<AutoloadTracker> {
    let everything = Rule {
        of_children: true,
        of_project: true,
        detail: Detail::Everything,
        all_script_variables: true,
        ..Rule::default()
    };
    let kept = KEPT_AUTOLOADS.get();

    let mut trackers = Vec::new();
    for autoload in TRACKED_AUTOLOADS.get() {
        if !kept.contains(&autoload) {
            let rule = Rc::new(everything.clone());
            trackers.push(AutoloadTracker { autoload, rule, setting: TRACKED_AUTOLOADS.name });
        }
    }

    for entry in &kept {
        // An entry is a whole autoload, or one of its variables: `Stats` or `Stats:deaths`.
        let (autoload, rule) = match entry.split_once(':') {
            Some((autoload, variable)) => {
                let properties = vec![variable.trim().to_owned()];
                (autoload.trim(), Rule { of_project: true, properties, ..Rule::default() })
            }
            None => (entry.as_str(), everything.clone()),
        };
        let rule = Rc::new(Rule { moment: Moment::Never, ..rule });
        trackers.push(AutoloadTracker {
            autoload: autoload.into(),
            rule,
            setting: KEPT_AUTOLOADS.name,
        });
    }
    trackers
}

/// Announces each node that enters under the autoload, if `tracker` covers those.
fn watch_new_nodes(
    tracker: &Rc<AutoloadTracker>,
    discovery: &Rc<Discovery>,
) -> Option<Subscription> {
    if !tracker.covers_everything() {
        return None;
    }
    let watcher = NewNodeWatcher {
        tracker: tracker.clone(),
        discovery: Rc::downgrade(discovery),
        ignore_group: IGNORE_GROUP.into(),
        autoload: RefCell::default(),
    };
    Some(Subscription::with_node(&tree::get()?, "node_added", move |node| watcher.node_added(node)))
}

/// Hears of every node that the game adds, and passes on those under one autoload.
struct NewNodeWatcher {
    tracker: Rc<AutoloadTracker>,
    discovery: Weak<Discovery>,
    ignore_group: StringName,
    /// The tracker's target, so that it is not looked up for each node.
    autoload: RefCell<Option<Gd<Node>>>,
}

impl NewNodeWatcher {
    fn node_added(&self, node: Gd<Node>) {
        if self.is_under_autoload(&node)
            && let Some(discovery) = self.discovery.upgrade()
        {
            discovery.child_entered(self.tracker.clone(), node);
        }
    }

    fn is_under_autoload(&self, node: &Gd<Node>) -> bool {
        let mut autoload = self.autoload.borrow_mut();
        if autoload.as_ref().is_none_or(|known| !known.is_instance_valid()) {
            *autoload = self.tracker.target();
        }
        autoload.as_ref().is_some_and(|autoload| is_watched(autoload, node, &self.ignore_group))
    }
}

impl Tracker for AutoloadTracker {
    fn target(&self) -> Option<Gd<Node>> {
        let name = self.autoload.trim_start_matches("/root/");
        let mut top_nodes = tree::children(&tree::root()?).into_iter();
        let node = top_nodes.find(|node| node.get_name() == name && node.is_inside_tree())?;
        // The current scene is a child of the root too, and may have the name.
        tree::in_autoload(&node).then_some(node)
    }

    fn covers_children(&self) -> bool {
        false
    }

    fn covers_everything(&self) -> bool {
        self.rule.detail == Detail::Everything
    }

    fn covered(&self) -> Vec<Gd<Node>> {
        Vec::from_iter(self.target())
    }

    fn issue_rule(&self, _nodes: &[Gd<Node>]) -> (Rc<Rule>, Option<Rc<Rule>>) {
        (self.rule.clone(), None)
    }

    /// An autoload is never rebuilt.
    fn follow_target(&self) {}
}
