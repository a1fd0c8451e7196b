//! What to read and write on a tracked node, worked out once for all nodes of its kind.

use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::Id;
use checkpoints_core::world::{Moment, NodeId, Origin};
use godot::classes::{Area2D, PathFollow2D};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::direct::Direct;
use crate::engine::message::Warnings;
use crate::engine::script::{enum_variables, is_derived, script_variables};
use crate::engine::{OwnClass, cast, field, object_id};
use crate::tracking::coverage::rule::{Detail, Partial, Rule};
use crate::tracking::state::property::Access;
use crate::tracking::state::{builtin, interface, native, resources, timer, view};

pub const SAVE_HOOK: &str = "_checkpoint_save";
pub const LOAD_HOOK: &str = "_checkpoint_load";
/// What a snapshot calls the connections that play has made or broken.
const CONNECTIONS: &str = "@connections";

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
    /// The names of the fields that return to the checkpoint, to a rest, and to nothing.
    layers: [Arc<[Id]>; 3],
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
    pub hooks: bool,
    pub rebuild: bool,
    pub pickup_kind: Option<Id>,
    /// It is a `CheckpointPickup`.
    pub counts_itself: bool,
    /// Script variables that are not tracked. A rebuilt node gets them as the level set them.
    pub other_variables: Vec<StringName>,
    /// The signals that a level is likely to connect for one shot, or a node to disconnect.
    pub own_signals: Vec<StringName>,
}

pub struct Field {
    pub name: Id,
    pub access: Access,
    pub moment: Moment,
    /// Whether a tracker names it, and so deserves a message if it is not plain data.
    pub listed: bool,
    /// Whether it is built-in state, which a snapshot leaves out while it is as at the start.
    pub is_builtin: bool,
    /// Whether it is a variable that is typed as an enum.
    pub is_enum: bool,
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
            layers: Default::default(),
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

    fn new(warnings: &Warnings, rules: Vec<Rc<Rule>>, sample: &Gd<Node>, role: Role) -> Self {
        let mut variables = script_variables(sample);
        variables.retain(|name| !is_derived(sample, name));
        let is_area = cast::<Area2D>(sample).is_some();
        let counts_itself = OwnClass::Pickup.has(sample);
        let pickup_kind = rules.iter().find_map(|rule| rule.pickup_kind.clone());
        let pickup_kind = pickup_kind.filter(|_| is_area && !counts_itself);
        let moment = moment_of(&rules, pickup_kind.is_some(), counts_itself);
        let detailed = rules.iter().find(|rule| rule.detail != Detail::Basic);
        let detail = detailed.map_or(Detail::Basic, |rule| rule.detail);
        let built_in = match (detail, role) {
            (Detail::Basic, _) => Vec::new(),
            (Detail::Everything, Role::Player) => builtin::names_for_player(sample),
            (Detail::Everything, _) => builtin::names(sample),
            (Detail::Partial(Partial::Hud), _) => builtin::names_for_hud(sample),
            (Detail::Partial(Partial::Menu), _) => {
                // A menu keeps its own state in switches, timings and texts.
                variables.retain(|name| sample.get(name).get_type() == VariantType::INT);
                let mut names: Vec<_> = native::shown_values(sample).collect();
                names.extend((!interface::icon_properties(sample).is_empty()).then_some("@shown"));
                names
            }
            (Detail::Partial(Partial::Fade), _) => {
                variables.clear();
                vec!["@fade"]
            }
            (Detail::Partial(Partial::Camera), _) => view::names(sample),
            (Detail::Partial(Partial::Sound), _) => builtin::names_for_sound(),
        };
        // A player's own tracker decides only about what it lists.
        let built_in_moment =
            detailed.filter(|_| role == Role::Player).map_or(moment, |rule| rule.moment);
        let essentials = essentials(sample, role).iter().map(|&name| (name, moment));
        let built_in = built_in.into_iter().map(|name| (name, built_in_moment));
        let mut fields = fields(&rules, &variables, essentials.chain(built_in), sample);
        if matches!(detail, Detail::Everything | Detail::Partial(Partial::Hud))
            && sample.get_script().is_some()
        {
            fields.push(Field {
                name: CONNECTIONS.into(),
                access: Access::Connections,
                moment: built_in_moment,
                listed: false,
                is_builtin: true,
                is_enum: false,
            });
        }
        fields.sort_by_key(|field| field.moment);
        let is_scripted_area = is_area
            && detail == Detail::Everything
            && role != Role::Player
            && pickup_kind.is_none()
            && sample.get_script().is_some();
        let names = |moment: Moment| {
            let included = fields.iter().filter(|field| moment.includes(field.moment));
            included.map(|field| field.name.clone()).collect()
        };
        let untracked = |name: &StringName| fields.iter().all(|field| *name != &*field.name);
        Self {
            names: names(Moment::LevelStart),
            layers: [Moment::Checkpoint, Moment::Rest, Moment::Never].map(names),
            moment,
            role,
            detail,
            is_scripted_area,
            is_timer: fields.iter().any(|field| &*field.name == timer::NAME),
            is_cast: sample.is_class("RayCast2D") || sample.is_class("ShapeCast2D"),
            has_connections: fields.iter().any(|field| &*field.name == CONNECTIONS),
            hooks: has_hooks(sample, warnings),
            warnings: warnings.clone(),
            rebuild: rules.iter().any(|rule| rule.rebuild),
            pickup_kind,
            counts_itself,
            other_variables: variables.into_iter().filter(untracked).collect(),
            own_signals: own_signals(sample, is_area, counts_itself),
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
            Moment::Checkpoint => &self.layers[0],
            Moment::Rest => &self.layers[1],
            Moment::Never => &self.layers[2],
            Moment::LevelStart => &self.names,
        }
    }
}

/// What a node's existence and place return to.
fn moment_of(rules: &[Rc<Rule>], is_coin: bool, is_pickup: bool) -> Moment {
    if is_coin || is_pickup {
        // One that came back with the level's start would be counted twice, so only Never is followed.
        let is_kept = |rule: &Rc<Rule>| {
            rule.moment == Moment::Never && (!rule.of_children || rule.detail == Detail::Basic)
        };
        return if rules.iter().any(is_kept) { Moment::Never } else { Moment::Checkpoint };
    }
    match rules.iter().min_by_key(|rule| (rule.of_children, rule.of_project, rule.moment)) {
        Some(strongest) => strongest.moment,
        None => Moment::Checkpoint,
    }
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

/// Why a property is tracked.
#[derive(PartialEq)]
enum Reason {
    /// A tracker's `properties` names it.
    Listed,
    /// It comes with the node's class or script.
    Implied,
}

fn fields(
    rules: &[Rc<Rule>],
    variables: &[StringName],
    essentials: impl Iterator<Item = (&'static str, Moment)>,
    sample: &Gd<Node>,
) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    let enums = enum_variables(sample);
    let mut add = |name: &str, access, moment, reason: Reason| {
        let listed = reason == Reason::Listed;
        if fields.iter().all(|field| &*field.name != name) {
            fields.push(Field {
                name: name.into(),
                access,
                moment,
                listed,
                is_builtin: !listed && !variables.iter().any(|own| *own == name),
                is_enum: enums.iter().any(|own| *own == name),
            });
        }
    };
    let mut rules: Vec<_> = rules.iter().collect();
    rules.sort_by_key(|rule| (rule.of_children, rule.of_project));
    for rule in &rules {
        for path in &rule.properties {
            match Access::parse(path, sample) {
                // One tracker may cover children of several kinds.
                own @ Access::Own(_) if !own.exists_on(sample) => {}
                access => add(path, access, rule.moment, Reason::Listed),
            }
        }
    }
    for rule in rules.iter().filter(|rule| rule.all_script_variables) {
        for name in variables {
            add(&name.to_string(), Access::Own(name.clone()), rule.moment, Reason::Implied);
        }
    }
    for (name, moment) in essentials {
        add(name, Access::unlisted(name, sample), moment, Reason::Implied);
    }
    fields
}

fn has_hooks(sample: &Gd<Node>, warnings: &Warnings) -> bool {
    let [save, load] = [SAVE_HOOK, LOAD_HOOK].map(|hook| sample.has_method(hook));
    if save != load {
        warnings.once(sample, format_args!("Define both {SAVE_HOOK}() and {LOAD_HOOK}(state)."));
    }
    save && load
}

fn own_signals(sample: &Gd<Node>, is_area: bool, is_pickup: bool) -> Vec<StringName> {
    let declared = sample.get_script().map(|script| script.get_script_signal_list());
    let declared = declared.unwrap_or_default();
    let touches = match (is_pickup, is_area) {
        (true, _) => &["collected"][..],
        (_, true) => &["body_entered", "area_entered"],
        _ => &[],
    };
    let names = declared.iter_shared().filter_map(|info| field(&info, "name"));
    names.chain(touches.iter().copied().map(StringName::from)).collect()
}

/// The plans made so far.
#[derive(Default)]
pub struct Plans {
    warnings: Warnings,
    /// By class and script, and by whether the node has a shader.
    known: FxHashMap<(GString, Option<InstanceId>, bool), Vec<Rc<Plan>>>,
    /// Keeps the scripts loaded, so that their ids go on meaning them.
    scripts: Vec<Variant>,
}

impl Plans {
    pub fn new(warnings: Warnings) -> Self {
        Self { warnings, ..Self::default() }
    }

    /// Whether anything returns to `moment`.
    pub fn any_returns_to(&self, moment: Moment) -> bool {
        self.known.values().flatten().flat_map(|plan| &plan.rules).any(|rule| rule.moment == moment)
    }

    /// Whether any node has save and load hooks.
    pub fn any_has_hooks(&self) -> bool {
        self.known.values().flatten().any(|plan| plan.hooks)
    }

    /// The plan for `node` under `rules`.
    pub fn get(&mut self, rules: &[Rc<Rule>], node: &Gd<Node>, role: Role) -> Rc<Plan> {
        let script = Direct(node).script().unwrap_or_default();
        let class = Direct(node).class().unwrap_or_default();
        let has_shader = rules.iter().any(|rule| rule.detail == Detail::Everything)
            && resources::has_shader(node);
        let plans = self.known.entry((class, object_id(&script), has_shader)).or_default();
        if let Some(plan) = plans.iter().find(|plan| plan.is_for(rules, role)) {
            return plan.clone();
        }
        self.scripts.push(script);
        let plan = Rc::new(Plan::new(&self.warnings, rules.to_vec(), node, role));
        plans.push(plan.clone());
        plan
    }
}
