//! The single values that are tracked of a node.

use std::rc::Rc;

use checkpoints_core::Id;
use checkpoints_core::world::Moment;
use godot::prelude::*;

use crate::engine::script::enum_variables;
use crate::tracking::coverage::rule::Rule;
use crate::tracking::state::property::Access;

/// What a snapshot calls the connections that play has made or broken.
pub const CONNECTIONS: &str = "@connections";

/// One tracked value of a node: a property, a script variable or a piece of built-in state.
pub struct Field {
    /// What a snapshot calls it.
    pub name: Id,
    pub access: Access,
    /// What it returns to.
    pub moment: Moment,
    /// Whether a tracker names it, and so deserves a message if it is not plain data.
    pub listed: bool,
    /// Whether it is built-in state, which a snapshot leaves out while it is as at the start.
    pub is_builtin: bool,
    /// Whether it is a variable that is typed as an enum.
    pub is_enum: bool,
}

/// Collects the fields of one kind of node. If a name is added twice, the first time counts.
pub struct FieldList<'a> {
    /// A node of that kind.
    sample: &'a Gd<Node>,
    /// Its script variables that may be tracked.
    variables: &'a [StringName],
    /// Its script variables that are typed as an enum.
    enums: Vec<StringName>,
    fields: Vec<Field>,
}

/// Why a property is tracked.
#[derive(PartialEq)]
enum Reason {
    /// A tracker's `properties` names it.
    Listed,
    /// It comes with the node's class or script.
    Implied,
}

impl<'a> FieldList<'a> {
    pub fn new(sample: &'a Gd<Node>, variables: &'a [StringName]) -> Self {
        Self { sample, variables, enums: enum_variables(sample), fields: Vec::new() }
    }

    /// Adds the properties and the script variables that `rules` ask for.
    pub fn add_rules(&mut self, rules: &[Rc<Rule>]) {
        // The strongest rule goes first: the node's own, then a parent's, then the project's.
        let mut rules: Vec<_> = rules.iter().collect();
        rules.sort_by_key(|rule| (rule.of_children, rule.of_project));

        // A property follows the tracker that lists it, even if a stronger one has all variables.
        for rule in &rules {
            for path in &rule.properties {
                let access = Access::parse(path, self.sample);
                // One tracker may cover children of several kinds.
                if matches!(access, Access::Own(_)) && !access.exists_on(self.sample) {
                    continue;
                }
                self.add(path, access, rule.moment, Reason::Listed);
            }
        }

        for rule in rules.iter().filter(|rule| rule.all_script_variables) {
            for name in self.variables {
                self.add(
                    &name.to_string(),
                    Access::Own(name.clone()),
                    rule.moment,
                    Reason::Implied,
                );
            }
        }
    }

    /// Adds properties or built-in state that no tracker lists.
    pub fn add_unlisted(&mut self, names: &[&str], moment: Moment) {
        for name in names {
            self.add(name, Access::unlisted(name, self.sample), moment, Reason::Implied);
        }
    }

    /// Adds the signal connections to the node's methods.
    pub fn add_connections(&mut self, moment: Moment) {
        self.fields.push(Field {
            name: CONNECTIONS.into(),
            access: Access::Connections,
            moment,
            listed: false,
            is_builtin: true,
            is_enum: false,
        });
    }

    /// The fields, grouped by what they return to.
    pub fn finish(mut self) -> Vec<Field> {
        // The sort is stable, which matters: fields are set in the order in which they were added.
        self.fields.sort_by_key(|field| field.moment);
        self.fields
    }

    fn add(&mut self, name: &str, access: Access, moment: Moment, reason: Reason) {
        if self.fields.iter().any(|field| &*field.name == name) {
            return;
        }
        let listed = reason == Reason::Listed;
        let is_variable = self.variables.iter().any(|variable| *variable == name);
        self.fields.push(Field {
            name: name.into(),
            access,
            moment,
            listed,
            is_builtin: !listed && !is_variable,
            is_enum: self.enums.iter().any(|variable| *variable == name),
        });
    }
}
