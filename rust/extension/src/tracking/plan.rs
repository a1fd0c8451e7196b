//! What to read and write on a tracked node, worked out once for all nodes of its kind.

use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::Id;
use checkpoints_core::world::Moment;
use godot::classes::{Area2D, PathFollow2D, Script};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::placement::{TypedNode, Wrap};
use super::property::Access;
use super::rule::Rule;
use crate::engine::message::Warnings;
use crate::engine::script::{is_derived, script_variables};
use crate::engine::{cast, direct, field};

pub const SAVE_HOOK: &str = "_checkpoint_save";
pub const LOAD_HOOK: &str = "_checkpoint_load";

/// The rules that cover a node, merged and fitted to its class and script.
pub struct Plan {
    pub rules: Vec<Rc<Rule>>,
    pub warnings: Warnings,
    /// Whether it is for spawns.
    made_in_play: bool,
    pub wrap: Wrap,
    pub fields: Vec<Field>,
    /// The names of all fields.
    pub names: Arc<[Id]>,
    /// The names of the fields that return to the checkpoint, to a rest, and to nothing.
    layers: [Arc<[Id]>; 3],
    /// What its existence, transform, visibility, motion and hooks return to.
    pub moment: Moment,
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
}

impl Plan {
    /// For a spawn that is known only from a snapshot.
    pub fn empty() -> Self {
        Self {
            rules: Vec::new(),
            warnings: Warnings::default(),
            made_in_play: true,
            wrap: |node| TypedNode::wrapper(&node)(node),
            fields: Vec::new(),
            names: Arc::default(),
            layers: Default::default(),
            moment: Moment::Checkpoint,
            hooks: false,
            rebuild: false,
            pickup_kind: None,
            counts_itself: false,
            other_variables: Vec::new(),
            own_signals: Vec::new(),
        }
    }

    fn new(
        warnings: &Warnings,
        rules: Vec<Rc<Rule>>,
        sample: &Gd<Node>,
        made_in_play: bool,
    ) -> Self {
        let mut variables = script_variables(sample);
        variables.retain(|name| !is_derived(sample, name));
        let is_area = cast::<Area2D>(sample).is_some();
        let counts_itself = sample.is_class("CheckpointPickup");
        let pickup_kind = rules.iter().find_map(|rule| rule.pickup_kind.clone());
        let pickup_kind = pickup_kind.filter(|_| is_area && !counts_itself);
        let strongest = rules.iter().min_by_key(|rule| (rule.of_children, rule.moment));
        // A banked coin that came back with the level's start would be counted twice.
        let strongest = strongest.filter(|_| pickup_kind.is_none());
        let moment = strongest.map_or(Moment::Checkpoint, |rule| rule.moment);
        let essentials = essentials(sample, made_in_play).iter().map(|&name| (name, moment));
        let fields = fields(&rules, &variables, essentials, sample);
        let names = |moment: Moment| {
            let included = fields.iter().filter(|field| moment.includes(field.moment));
            included.map(|field| field.name.clone()).collect()
        };
        let untracked = |name: &StringName| fields.iter().all(|field| *name != &*field.name);
        Self {
            wrap: TypedNode::wrapper(sample),
            names: names(Moment::LevelStart),
            layers: [Moment::Checkpoint, Moment::Rest, Moment::Never].map(names),
            moment,
            made_in_play,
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

    fn is_for(&self, rules: &[Rc<Rule>], made_in_play: bool) -> bool {
        self.rules == rules && self.made_in_play == made_in_play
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

/// The properties that are tracked without being listed, because the node is wrong without them.
fn essentials(sample: &Gd<Node>, made_in_play: bool) -> &'static [&'static str] {
    if cast::<PathFollow2D>(sample).is_some() {
        // Its transform is only worked out from this.
        &["progress"]
    } else if made_in_play && sample.is_class("CheckpointPickup") {
        // A save knows only the scene of a spawn, and not what its maker set.
        &["kind", "amount"]
    } else {
        &[]
    }
}

fn fields(
    rules: &[Rc<Rule>],
    variables: &[StringName],
    essentials: impl Iterator<Item = (&'static str, Moment)>,
    sample: &Gd<Node>,
) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    let mut add = |name: &str, access, moment, listed| {
        if fields.iter().all(|field| &*field.name != name) {
            fields.push(Field { name: name.into(), access, moment, listed });
        }
    };
    let mut rules: Vec<_> = rules.iter().collect();
    rules.sort_by_key(|rule| rule.of_children);
    for rule in &rules {
        for path in &rule.properties {
            match Access::parse(path, sample) {
                // One tracker may cover children of several kinds.
                own @ Access::Own(_) if !own.exists_on(sample) => {}
                access => add(path, access, rule.moment, true),
            }
        }
    }
    for rule in rules.iter().filter(|rule| rule.all_script_variables) {
        for name in variables {
            add(&name.to_string(), Access::Own(name.clone()), rule.moment, false);
        }
    }
    essentials.for_each(|(name, moment)| add(name, Access::Own(name.into()), moment, false));
    fields.sort_by_key(|field| field.moment);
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
    known: FxHashMap<(GString, Option<InstanceId>), Vec<Rc<Plan>>>,
    /// Keeps the scripts loaded, so that their ids go on meaning them.
    scripts: Vec<Gd<Script>>,
    /// Siblings are mostly of one kind, and comparing is cheaper than a lookup.
    last: Option<(GString, Variant, Rc<Plan>)>,
}

impl Plans {
    pub fn new(warnings: Warnings) -> Self {
        Self { warnings, ..Self::default() }
    }

    /// Whether anything returns to `moment`.
    pub fn use_moment(&self, moment: Moment) -> bool {
        self.known.values().flatten().flat_map(|plan| &plan.rules).any(|rule| rule.moment == moment)
    }

    /// The plan for `node` under `rules`. It is `made_in_play` if a save may have to make it.
    pub fn get(&mut self, rules: &[Rc<Rule>], node: &Gd<Node>, made_in_play: bool) -> Rc<Plan> {
        let class = direct::class(node).unwrap_or_default();
        let script = direct::script(node).unwrap_or_default();
        match &self.last {
            Some(last)
                if last.0 == class && last.1 == script && last.2.is_for(rules, made_in_play) =>
            {
                last.2.clone()
            }
            _ => {
                let plan = self.look_up(rules, node, made_in_play);
                self.last = Some((class, script, plan.clone()));
                plan
            }
        }
    }

    fn look_up(&mut self, rules: &[Rc<Rule>], node: &Gd<Node>, made_in_play: bool) -> Rc<Plan> {
        let script = node.get_script();
        let kind = (node.get_class(), script.as_ref().map(Gd::instance_id_unchecked));
        let plans = self.known.entry(kind).or_default();
        if let Some(plan) = plans.iter().find(|plan| plan.is_for(rules, made_in_play)) {
            return plan.clone();
        }
        self.scripts.extend(script);
        let plan = Rc::new(Plan::new(&self.warnings, rules.to_vec(), node, made_in_play));
        plans.push(plan.clone());
        plan
    }
}
