//! The autoloads that the project's settings track in every level, with no node.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::world::Moment;
use godot::prelude::*;

use super::discovery::{Discovery, Source};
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
    is_checked: Cell<bool>,
}

struct Registered {
    tracker: Rc<AutoloadTracker>,
    /// The discovery knows each tracker by an object's id.
    identity: Gd<RefCounted>,
    _new_nodes: Option<Subscription>,
}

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
        if wanted.iter().eq(self.trackers.borrow().iter().map(|known| &*known.tracker)) {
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

    /// A message for each entry of the settings that names nothing. All autoloads must be in the tree.
    pub fn take_problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if self.is_checked.replace(true) {
            return problems;
        }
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

fn watch_new_nodes(
    tracker: &Rc<AutoloadTracker>,
    discovery: &Rc<Discovery>,
) -> Option<Subscription> {
    if !tracker.covers_everything() {
        return None;
    }
    let (tracker, discovery) = (tracker.clone(), Rc::downgrade(discovery));
    let ignore_group = StringName::from(IGNORE_GROUP);
    // This runs for every node that the game adds, so the autoload is looked up only once.
    let known: RefCell<Option<Gd<Node>>> = RefCell::default();
    let on_node = move |node: Gd<Node>| {
        let mut known = known.borrow_mut();
        if known.as_ref().is_none_or(|target| !target.is_instance_valid()) {
            *known = tracker.target();
        }
        let is_covered =
            known.as_ref().is_some_and(|target| is_watched(target, &node, &ignore_group));
        drop(known);
        if is_covered && let Some(discovery) = discovery.upgrade() {
            discovery.child_entered(tracker.clone(), node);
        }
    };
    Some(Subscription::with_node(&tree::get()?, "node_added", on_node))
}

impl Tracker for AutoloadTracker {
    fn target(&self) -> Option<Gd<Node>> {
        let name = self.autoload.trim_start_matches("/root/");
        let is_named = |node: &Gd<Node>| node.get_name() == name && node.is_inside_tree();
        tree::children(&tree::root()?).into_iter().find(is_named).filter(tree::in_autoload)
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
