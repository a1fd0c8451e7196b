//! What to read and write on a tracked node, worked out once for all nodes of its kind.

use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::Id;
use checkpoints_core::world::{Moment, NodeId, Origin};
use godot::classes::{Area2D, PathFollow2D};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::fields::{CONNECTIONS, Field, FieldList};
use crate::engine::direct::Direct;
use crate::engine::message::Warnings;
use crate::engine::script::{is_derived, script_variables};
use crate::engine::{OwnClass, cast, field, object_id};
use crate::tracking::coverage::rule::{Detail, Partial, Rule};
use crate::tracking::state::{builtin, resources, timer, view};

pub const SAVE_HOOK: &str = "_checkpoint_save";
pub const LOAD_HOOK: &str = "_checkpoint_load";

/// What a node is to its level, as far as that changes what is tracked of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Placed,
    /// A save may have to make it.
    MadeInPlay,
    Player,
}

/// The rules that cover a node, merged and fitted to its class and script.
pub struct Plan {
    pub rules: Vec<Rc<Rule>>,
    pub warnings: Warnings,
    role: Role,
    pub fields: Vec<Field>,
    /// The names of all fields.
    pub names: Arc<[Id]>,
    names_by_moment: NamesByMoment,
    /// What its existence, transform, visibility, motion and hooks return to.
    pub moment: Moment,
    pub detail: Detail,
    /// Whether a touch may begin work that frees it, and no Pickup Kind counts it.
    pub is_scripted_area: bool,
    /// Whether it is a `Timer` whose state is tracked.
    pub is_timer: bool,
    /// Whether it is a ray or a shape cast, which keeps its last hit.
    pub is_cast: bool,
    pub has_connections: bool,
    /// Whether its script has both a save hook and a load hook.
    pub hooks: bool,
    /// Whether every restore makes a fresh instance.
    pub rebuild: bool,
    /// What a touch collects, if it is one of the game's own coins.
    pub pickup_kind: Option<Id>,
    /// It is a `CheckpointPickup`.
    pub counts_itself: bool,
    /// Script variables that are not tracked. A rebuilt node gets them as the level set them.
    pub other_variables: Vec<StringName>,
    /// The signals that a level is likely to connect for one shot, or a node to disconnect.
    pub own_signals: Vec<StringName>,
}

/// The names of the fields that return to each moment. Every state that is captured shares these
/// lists.
#[derive(Default)]
struct NamesByMoment {
    checkpoint: Arc<[Id]>,
    rest: Arc<[Id]>,
    never: Arc<[Id]>,
}

impl Role {
    pub fn of(id: &NodeId, origin: Origin) -> Self {
        match origin {
            Origin::Player => Self::Player,
            Origin::FirstFrame | Origin::MadeAtStart => Self::MadeInPlay,
            _ if id.is_in_spawn() => Self::MadeInPlay,
            _ => Self::Placed,
        }
    }
}

impl Plan {
    /// For a spawn that is known only from a snapshot.
    pub fn empty() -> Self {
        Self {
            rules: Vec::new(),
            warnings: Warnings::default(),
            role: Role::MadeInPlay,
            fields: Vec::new(),
            names: Arc::default(),
            names_by_moment: NamesByMoment::default(),
            moment: Moment::Checkpoint,
            detail: Detail::Basic,
            is_scripted_area: false,
            is_timer: false,
            is_cast: false,
            has_connections: false,
            hooks: false,
            rebuild: false,
            pickup_kind: None,
            counts_itself: false,
            other_variables: Vec::new(),
            own_signals: Vec::new(),
        }
    }

    /// The plan for every node that is like `sample`.
    fn new(warnings: &Warnings, rules: Vec<Rc<Rule>>, sample: &Gd<Node>, role: Role) -> Self {
        let is_area = cast::<Area2D>(sample).is_some();
        let counts_itself = OwnClass::Pickup.has(sample);
        let pickup_kind = if is_area && !counts_itself {
            rules.iter().find_map(|rule| rule.pickup_kind.clone())
        } else {
            None
        };
        let moment = if counts_itself || pickup_kind.is_some() {
            moment_of_coin(&rules)
        } else {
            moment_of(&rules)
        };

        let detailed_rule = rules.iter().find(|rule| rule.detail != Detail::Basic);
        let detail = detailed_rule.map_or(Detail::Basic, |rule| rule.detail);
        let builtin_moment = match detailed_rule {
            // A player's own tracker decides only about what it lists.
            Some(rule) if role == Role::Player => rule.moment,
            _ => moment,
        };

        let has_script = sample.get_script().is_some();
        let mut variables = trackable_variables(sample, detail);
        let mut list = FieldList::new(sample, &variables);
        list.add_rules(&rules);
        list.add_unlisted(essentials(sample, role), moment);
        list.add_unlisted(&builtin_names(sample, detail, role), builtin_moment);
        if has_script && matches!(detail, Detail::Everything | Detail::Partial(Partial::Hud)) {
            list.add_connections(builtin_moment);
        }
        let fields = list.finish();
        variables.retain(|name| !fields.iter().any(|field| *name == &*field.name));

        Self {
            names: names_at(&fields, Moment::LevelStart),
            names_by_moment: NamesByMoment {
                checkpoint: names_at(&fields, Moment::Checkpoint),
                rest: names_at(&fields, Moment::Rest),
                never: names_at(&fields, Moment::Never),
            },
            moment,
            role,
            detail,
            is_scripted_area: is_area
                && has_script
                && detail == Detail::Everything
                && role != Role::Player
                && pickup_kind.is_none(),
            is_timer: fields.iter().any(|field| &*field.name == timer::NAME),
            is_cast: sample.is_class("RayCast2D") || sample.is_class("ShapeCast2D"),
            has_connections: fields.iter().any(|field| &*field.name == CONNECTIONS),
            hooks: has_hooks(sample, warnings),
            warnings: warnings.clone(),
            rebuild: rules.iter().any(|rule| rule.rebuild),
            pickup_kind,
            counts_itself,
            other_variables: variables,
            own_signals: own_signals(sample),
            fields,
            rules,
        }
    }

    fn is_for(&self, rules: &[Rc<Rule>], role: Role) -> bool {
        self.rules == rules && self.role == role
    }

    /// The names of the fields that a capture at `moment` reads.
    pub fn names_at(&self, moment: Moment) -> &Arc<[Id]> {
        match moment {
            Moment::Checkpoint => &self.names_by_moment.checkpoint,
            Moment::Rest => &self.names_by_moment.rest,
            Moment::Never => &self.names_by_moment.never,
            Moment::LevelStart => &self.names,
        }
    }
}

/// What a node's existence and place return to: what the strongest of its rules says.
fn moment_of(rules: &[Rc<Rule>]) -> Moment {
    match rules.iter().min_by_key(|rule| (rule.of_children, rule.of_project, rule.moment)) {
        Some(strongest) => strongest.moment,
        None => Moment::Checkpoint,
    }
}

/// What a coin's existence and place return to. One that came back with the level's start would be
/// counted twice, so of its rules only Never is followed.
fn moment_of_coin(rules: &[Rc<Rule>]) -> Moment {
    for rule in rules {
        let is_of_everything = rule.of_children && rule.detail != Detail::Basic;
        if rule.moment == Moment::Never && !is_of_everything {
            return Moment::Never;
        }
    }
    Moment::Checkpoint
}

/// The script variables of `sample` that hold values of their own, as far as `detail` allows any.
fn trackable_variables(sample: &Gd<Node>, detail: Detail) -> Vec<StringName> {
    let mut variables = script_variables(sample);
    variables.retain(|name| !is_derived(sample, name));
    match detail {
        // A menu keeps its own state in switches, timings and texts.
        Detail::Partial(Partial::Menu) => {
            variables.retain(|name| sample.get(name).get_type() == VariantType::INT);
        }
        Detail::Partial(Partial::Fade) => variables.clear(),
        _ => {}
    }
    variables
}

/// The built-in state of `sample` that `detail` asks for.
fn builtin_names(sample: &Gd<Node>, detail: Detail, role: Role) -> Vec<&'static str> {
    match detail {
        Detail::Basic => Vec::new(),
        Detail::Everything if role == Role::Player => builtin::names_for_player(sample),
        Detail::Everything => builtin::names(sample),
        Detail::Partial(Partial::Hud) => builtin::names_for_hud(sample),
        Detail::Partial(Partial::Menu) => builtin::names_for_menu(sample),
        Detail::Partial(Partial::Fade) => builtin::names_for_fade(),
        Detail::Partial(Partial::Camera) => view::names(sample),
        Detail::Partial(Partial::Sound) => builtin::names_for_sound(),
    }
}

/// The names of those `fields` that a capture at `moment` reads.
fn names_at(fields: &[Field], moment: Moment) -> Arc<[Id]> {
    let included = fields.iter().filter(|field| moment.includes(field.moment));
    included.map(|field| field.name.clone()).collect()
}

/// The properties that are tracked without being listed, because the node is wrong without them.
fn essentials(sample: &Gd<Node>, role: Role) -> &'static [&'static str] {
    if cast::<PathFollow2D>(sample).is_some() {
        // Its transform is only worked out from this.
        &["progress"]
    } else if role == Role::MadeInPlay && OwnClass::Pickup.has(sample) {
        // A save knows only the scene of a spawn, and not what its maker set.
        &["kind", "amount"]
    } else {
        &[]
    }
}

/// Whether `sample` has both hooks. It warns if it has only one.
fn has_hooks(sample: &Gd<Node>, warnings: &Warnings) -> bool {
    let save = sample.has_method(SAVE_HOOK);
    let load = sample.has_method(LOAD_HOOK);
    if save != load {
        warnings.once(sample, format_args!("Define both {SAVE_HOOK}() and {LOAD_HOOK}(state)."));
    }
    save && load
}

/// The signals that the script of `sample` declares, and those by which it tells of a touch.
fn own_signals(sample: &Gd<Node>) -> Vec<StringName> {
    let mut signals = Vec::new();
    if let Some(script) = sample.get_script() {
        for info in script.get_script_signal_list().iter_shared() {
            signals.extend(field::<StringName>(&info, "name"));
        }
    }

    if OwnClass::Pickup.has(sample) {
        signals.push("collected".into());
    } else if cast::<Area2D>(sample).is_some() {
        signals.extend(["body_entered".into(), "area_entered".into()]);
    }
    signals
}

/// The plans made so far.
#[derive(Default)]
pub struct Plans {
    warnings: Warnings,
    /// Each kind of node has a plan for each set of rules and each role that it was met with.
    known: FxHashMap<NodeKind, Vec<Rc<Plan>>>,
    /// Keeps the scripts loaded, so that their ids go on meaning them.
    scripts: Vec<Variant>,
}

/// What nodes must have in common to share a plan.
#[derive(PartialEq, Eq, Hash)]
struct NodeKind {
    class: GString,
    script: Option<InstanceId>,
    has_shader: bool,
}

impl Plans {
    pub fn new(warnings: Warnings) -> Self {
        Self { warnings, ..Self::default() }
    }

    /// Whether anything returns to `moment`.
    pub fn any_returns_to(&self, moment: Moment) -> bool {
        for plan in self.known.values().flatten() {
            if plan.rules.iter().any(|rule| rule.moment == moment) {
                return true;
            }
        }
        false
    }

    /// Whether any node has save and load hooks.
    pub fn any_has_hooks(&self) -> bool {
        self.known.values().flatten().any(|plan| plan.hooks)
    }

    /// The plan for `node` under `rules`.
    pub fn get(&mut self, rules: &[Rc<Rule>], node: &Gd<Node>, role: Role) -> Rc<Plan> {
        let script = Direct(node).script().unwrap_or_default();
        // Only Everything tracks a shader, so no other node is asked for its material.
        let is_everything = rules.iter().any(|rule| rule.detail == Detail::Everything);
        let kind = NodeKind {
            class: Direct(node).class().unwrap_or_default(),
            script: object_id(&script),
            has_shader: is_everything && resources::has_shader(node),
        };

        let plans = self.known.entry(kind).or_default();
        if let Some(plan) = plans.iter().find(|plan| plan.is_for(rules, role)) {
            return plan.clone();
        }

        self.scripts.push(script);
        let plan = Rc::new(Plan::new(&self.warnings, rules.to_vec(), node, role));
        plans.push(plan.clone());
        plan
    }
}
