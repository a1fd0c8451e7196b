//! `CheckpointTracker`.

use std::rc::Rc;

use checkpoints_core::world::Moment;
use godot::classes::notify::NodeNotification;
use godot::classes::{Area2D, INode};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo};

use super::reentry::unbound;
use super::validator::Validator;
use super::{inspector, property_choices};
use crate::engine::{Held, Subscription, cast, defer, in_editor, tree};
use crate::session;
use crate::tracking::{self, Access, Detail, Rule, Source};

/// Makes part of the level return to how it was at the checkpoint.
///
/// Add it as a child of an enemy, a door or a whole folder of coins. On a respawn, nodes that
/// changed are set back, those that were freed are made again, and those spawned since are freed.
/// Existence, transform, visibility and velocity are always tracked; list the rest in
/// [member properties]. Of the player, only the listed properties are.
///
/// A tracked node may keep more with two methods of its own:
///
/// ```gdscript
/// func _checkpoint_save() -> Variant:
///     return $Timer.time_left
///
/// func _checkpoint_load(state: Variant) -> void:
///     $Timer.start(state)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct CheckpointTracker {
    /// The node to track. An autoload is named as `/root/Score`, or just `Score`.
    #[export]
    #[var(set)]
    #[init(val = "..".into())]
    target: NodePath,

    /// Whether the target itself is tracked, each of its children, or everything under it.
    #[var(set, hint = ENUM, hint_string = "Target,Children,Everything", usage_flags = [DEFAULT])]
    scope: i64,

    /// More to track: `hp` for a property, `Label:text` for one of a child, `modulate:a` for a part
    /// of one. A value may be plain data, a node, a resource file or an object of your own classes.
    #[export]
    #[var(set)]
    properties: PackedStringArray,

    /// If `true`, every script variable is tracked.
    #[export]
    #[var(set)]
    all_script_variables: bool,

    /// What it returns to, and when. See the `RESTORE_` constants.
    #[export_group(name = "Restoring")]
    #[var(set, hint = ENUM, hint_string = "Checkpoint,Level Start,On Rest,Never", usage_flags = [DEFAULT])]
    restore_to: i64,

    /// If `true`, each respawn replaces the node with a fresh instance first. Use it for nodes that
    /// may have an animation, a tween or an `await` in flight.
    #[export]
    #[var(set)]
    rebuild: bool,

    /// For a game's own coins. The player's touch of a tracked [Area2D] collects one of this kind,
    /// and the coin counts as gone from then on, however late it frees itself.
    #[export_group(name = "Pickups")]
    #[export]
    #[var(set)]
    pickup_kind: StringName,

    issued: Option<IssuedRule>,
    /// Hears new nodes under the target.
    children: Option<Subscription>,
    validator: Validator,
    base: Base<Node>,
}

/// The rule that a tracker's nodes were last given.
#[derive(Clone)]
struct IssuedRule {
    rule: Rc<Rule>,
    /// False once a setting has changed, and while there was no node to check the rule against.
    is_current: bool,
}

#[godot_api]
impl CheckpointTracker {
    /// Track the target itself.
    #[constant]
    pub const SCOPE_TARGET: i64 = 0;

    /// Track each child of the target, scene tiles and later spawns too.
    #[constant]
    pub const SCOPE_CHILDREN: i64 = 1;

    /// Track the target and all under it, at any depth, with no list to keep: script variables,
    /// collision, looks, timers, animations, text, tiles, groups, signal connections, camera limits and
    /// looping sound. It leaves alone the group `checkpoint_ignore`, nodes under a tracker of their
    /// own, and menus that run while the game is paused.
    #[constant]
    pub const SCOPE_EVERYTHING: i64 = 2;

    /// Return to how it was at the checkpoint, or at the level's start before any.
    #[constant]
    const RESTORE_CHECKPOINT: i64 = 0;

    /// Always return to the level's start: refill health, reset enemies.
    #[constant]
    const RESTORE_LEVEL_START: i64 = 1;

    /// Return to the level's start on a rest or a respawn, in every room, and be remembered otherwise:
    /// enemies, health.
    #[constant]
    pub const RESTORE_ON_REST: i64 = 2;

    /// Be remembered and saved, on a death too, and never set back: lives, upgrades.
    #[constant]
    pub const RESTORE_NEVER: i64 = 3;

    #[func]
    fn set_target(&mut self, target: NodePath) {
        self.change(|tracker| tracker.target = target);
    }

    #[func]
    fn set_scope(&mut self, scope: i64) {
        let scope = self
            .validator
            .choice(&self.to_gd().upcast(), "scope", scope, Self::SCOPE_EVERYTHING)
            .unwrap_or(self.scope);
        self.change(|tracker| tracker.scope = scope);
    }

    #[func]
    fn set_properties(&mut self, properties: PackedStringArray) {
        self.change(|tracker| tracker.properties = properties);
    }

    #[func]
    fn set_all_script_variables(&mut self, all: bool) {
        self.change(|tracker| tracker.all_script_variables = all);
    }

    #[func]
    fn set_restore_to(&mut self, moment: i64) {
        let moment = self
            .validator
            .choice(&self.to_gd().upcast(), "restore_to", moment, Self::RESTORE_NEVER)
            .unwrap_or(self.restore_to);
        self.change(|tracker| tracker.restore_to = moment);
    }

    #[func]
    fn set_rebuild(&mut self, rebuild: bool) {
        self.change(|tracker| tracker.rebuild = rebuild);
    }

    #[func]
    fn set_pickup_kind(&mut self, kind: StringName) {
        self.change(|tracker| tracker.pickup_kind = kind);
    }
}

#[godot_api]
impl INode for CheckpointTracker {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE if !in_editor() => {
                self.validator.print_waiting(&self.to_gd().upcast());
                unbound(self, |this| {
                    Self::watch_after_own_children(this);
                    session::get()
                        .services
                        .discovery
                        .register(this.instance_id(), Self::source(this));
                });
            }
            NodeNotification::READY if !in_editor() => unbound(self, |this| {
                Self::watch_children(this);
                if Self::find_target(this).is_none() {
                    // The level's own `_ready` may yet add it.
                    let this = this.clone();
                    defer(move || Self::look_again(&this));
                }
            }),
            NodeNotification::EXIT_TREE => {
                self.children = None;
                session::get().services.discovery.unregister(self.base().instance_id());
            }
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        inspector::fit(property, &["target", "scope"], &[]);
        if property.property_name == "properties" && in_editor() {
            // The hint of each item: a text, with a list to pick from.
            let kind = VariantType::STRING.ord();
            let hint = PropertyHint::ENUM_SUGGESTION.ord();
            let choices =
                property_choices::for_target(&self.base(), &self.target, self.covers_children());
            property.hint_info.hint = PropertyHint::TYPE_STRING;
            property.hint_info.hint_string =
                (&format!("{kind}/{hint}:{}", choices.join(","))).into();
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}

impl tracking::Tracker for Gd<CheckpointTracker> {
    fn target(&self) -> Option<Gd<Node>> {
        CheckpointTracker::find_target(&self.in_tree()?)
    }

    fn covers_children(&self) -> bool {
        self.alive().is_some_and(|this| this.bind().covers_children())
    }

    fn covers_everything(&self) -> bool {
        self.bind().scope == CheckpointTracker::SCOPE_EVERYTHING
    }

    fn covered(&self) -> Vec<Gd<Node>> {
        CheckpointTracker::covered(self)
    }

    fn issue_rule(&self, nodes: &[Gd<Node>]) -> (Rc<Rule>, Option<Rc<Rule>>) {
        CheckpointTracker::issue_rule(self, nodes)
    }

    fn follow_target(&self) {
        if let Some(tracker) = self.alive() {
            CheckpointTracker::follow_target(&tracker);
        }
    }
}

impl CheckpointTracker {
    fn source(this: &Gd<Self>) -> Source {
        Source::Tracker(Rc::new(this.clone()))
    }

    fn covers_children(&self) -> bool {
        self.scope == Self::SCOPE_CHILDREN
    }

    /// The node that `target` names: from the tracker, or else among the autoloads.
    pub(crate) fn find_target(this: &Gd<Self>) -> Option<Gd<Node>> {
        let path = this.bind().target.clone();
        let target = match this.get_node_or_null(&path) {
            Some(target) => target,
            None => tree::root()?.get_node_or_null(&path).filter(tree::in_autoload)?,
        };
        // The tree's root holds every scene, and a restore would make the level a second time.
        let is_tree_root = target.is_class("Window") && target.get_parent().is_none();
        if is_tree_root { None } else { Some(target) }
    }

    /// The nodes that it tracks now.
    pub(crate) fn covered(this: &Gd<Self>) -> Vec<Gd<Node>> {
        match Self::find_target(this).in_tree() {
            Some(target) if this.bind().covers_children() => {
                tree::children(&target).into_iter().filter(tracking::is_trackable).collect()
            }
            target => target.into_iter().collect(),
        }
    }

    /// Its rule, and the one that this replaces. A new rule is checked against `nodes`.
    fn issue_rule(this: &Gd<Self>, nodes: &[Gd<Node>]) -> (Rc<Rule>, Option<Rc<Rule>>) {
        let old = this.bind().issued.clone();
        if let Some(IssuedRule { rule, is_current: true }) = old {
            return (rule, None);
        }

        let rule = Rc::new(this.bind().rule());
        let issued = IssuedRule { rule: rule.clone(), is_current: !nodes.is_empty() };
        this.clone().bind_mut().issued = Some(issued);

        // Scene tiles arrive one by one, and the first need not have what another has.
        let problems = if nodes.len() == 1 || this.bind().covers_children() {
            Self::problems(this, &Self::covered(this))
        } else {
            Self::problems(this, nodes)
        };
        for problem in problems {
            session::warn_once(this, problem);
        }
        (rule, old.map(|old| old.rule))
    }

    /// What is wrong with its settings for `nodes`. They may be of several kinds, so a setting
    /// has to fit only one.
    pub(crate) fn problems(this: &Gd<Self>, nodes: &[Gd<Node>]) -> Vec<String> {
        let Some(first) = nodes.first().and_then(Held::alive) else { return Vec::new() };
        let rule = this.bind().rule();
        let whom = if rule.of_children {
            "any child of the target".into()
        } else {
            format!("\"{}\"", first.get_name())
        };

        let mut problems = Vec::new();
        for path in &rule.properties {
            if !nodes.iter().any(|node| Access::parse(path, node).exists_on(node)) {
                problems.push(format!(
                    "\"{path}\" does not exist on {whom}. Correct it in Properties."
                ));
            }
        }
        if rule.detail == Detail::Basic
            && let Some(node) = nodes.iter().find(|node| node.is_class("Node3D"))
        {
            problems.push(format!(
                "\"{}\" is a 3D node, and Checkpoints is 2D only. Its place is not tracked.",
                node.get_name()
            ));
        }
        if rule.pickup_kind.is_some() && !nodes.iter().any(|node| cast::<Area2D>(node).is_some()) {
            problems.push(format!(
                "Pickup Kind needs an Area2D and does not find one in {whom}. \
                Track the coin's Area2D, or clear it."
            ));
        }
        problems
    }

    /// What a game is told when the target is not there.
    pub(crate) fn missing_target(&self) -> String {
        format!(
            "The target \"{}\" does not exist. Set Target to a node or an autoload.",
            self.target
        )
    }

    /// Follows a target whose children it tracks, if that was rebuilt.
    fn follow_target(this: &Gd<Self>) {
        if this.bind().covers_children() && Self::watch_children(this) {
            session::get().services.discovery.announce(Self::source(this));
        }
    }

    /// Has its nodes tracked as the settings say now, or warns that the target is missing.
    fn look_again(this: &Gd<Self>) {
        let Some(this) = this.in_tree() else { return };
        if Self::find_target(&this).is_some() {
            Self::watch_children(&this);
            session::get().services.discovery.announce(Self::source(&this));
        } else {
            let message = this.bind().missing_target();
            session::warn_once(&this, message);
        }
    }

    /// The children that a target enters with are announced all at once. To hear each of them enter
    /// as well would slow a level's load, so the watch begins with the last.
    fn watch_after_own_children(this: &Gd<Self>) {
        let Some(last) = Self::last_child_to_enter(this) else {
            Self::watch_children(this);
            return;
        };
        let tracker = this.clone();
        let watch = Subscription::new(&last, "tree_entered", move |_| {
            if let Some(tracker) = tracker.in_tree() {
                Self::watch_children(&tracker);
            }
        });
        this.clone().bind_mut().children = Some(watch);
    }

    /// The target's last child, if this tracks the children and that one has yet to enter the tree.
    fn last_child_to_enter(this: &Gd<Self>) -> Option<Gd<Node>> {
        if !this.bind().covers_children() {
            return None;
        }
        let target = Self::find_target(this)?;
        if target.get_child_count() == 0 {
            return None;
        }
        target.get_child(-1).filter(|last| !last.is_inside_tree())
    }

    /// Listens for nodes that are added anywhere under the target. Those that the target enters with
    /// are announced all at once, so this begins only when the tracker is ready.
    fn watch_descendants(this: &Gd<Self>) {
        let Some(target) = Self::find_target(this) else { return };
        let Some(tree) = tree::get() else { return };
        if !this.is_node_ready() {
            this.clone().bind_mut().children = None;
            return;
        }

        let tracker = Rc::new(this.clone());
        let ignore_group = StringName::from(tracking::IGNORE_GROUP);
        let watch = Subscription::with_node(&tree, "node_added", move |node: Gd<Node>| {
            if tracking::is_watched(&target, &node, &ignore_group) {
                session::get().services.discovery.child_entered(tracker.clone(), node);
            }
        });
        this.clone().bind_mut().children = Some(watch);
    }

    /// Listens for new nodes under the target. Tells whether it has begun to watch the children of
    /// another node, which is never so for `SCOPE_EVERYTHING`.
    fn watch_children(this: &Gd<Self>) -> bool {
        if this.bind().scope == Self::SCOPE_EVERYTHING {
            Self::watch_descendants(this);
            return false;
        }

        let covers_children = this.bind().covers_children();
        let target = if covers_children { Self::find_target(this) } else { None };
        let Some(target) = target else {
            this.clone().bind_mut().children = None;
            return false;
        };
        if this.bind().children.as_ref().is_some_and(|watch| watch.is_on(&target)) {
            return false;
        }

        let tracker = Rc::new(this.clone());
        let watch = Subscription::with_node(&target, "child_entered_tree", move |child| {
            session::get().services.discovery.child_entered(tracker.clone(), child);
        });
        this.clone().bind_mut().children = Some(watch);
        true
    }

    /// Its settings, as the tracking code takes them.
    fn rule(&self) -> Rule {
        let everything = self.scope == Self::SCOPE_EVERYTHING;
        let paths =
            self.properties.as_slice().iter().map(|path| path.to_string().trim().to_owned());
        Rule {
            of_children: self.scope != Self::SCOPE_TARGET,
            of_project: false,
            detail: if everything { Detail::Everything } else { Detail::Basic },
            properties: paths.filter(|path| !path.is_empty()).collect(),
            all_script_variables: self.all_script_variables || everything,
            moment: match self.restore_to {
                Self::RESTORE_LEVEL_START => Moment::LevelStart,
                Self::RESTORE_ON_REST => Moment::Rest,
                Self::RESTORE_NEVER => Moment::Never,
                _ => Moment::Checkpoint,
            },
            rebuild: self.rebuild,
            pickup_kind: if self.pickup_kind.is_empty() {
                None
            } else {
                Some(self.pickup_kind.to_string().into())
            },
        }
    }

    /// Changes a setting. In a running game, its nodes follow the new one.
    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        if let Some(issued) = &mut self.issued {
            issued.is_current = false;
        }
        if !in_editor() && self.base().is_inside_tree() {
            unbound(self, Self::look_again);
        }
    }
}
