//! The engine's class reference in each supported version, from the `gdextension-api` crate.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{crates, files};

/// A version of Godot 4, by its minor number.
pub type Minor = u8;

/// The oldest version that the addon supports.
pub const OLDEST: Minor = 3;

/// What GDScript's own syntax has gained, which the reference does not list.
const SYNTAX: [(&str, Minor); 7] = [
    ("Dictionary[]", 4),
    ("@export_tool_button", 4),
    ("@warning_ignore_start", 4),
    ("@warning_ignore_restore", 4),
    ("@abstract", 5),
    ("@export_file_path", 5),
    ("...", 5),
];

/// Every version's reference, oldest first.
pub struct References(pub Vec<Reference>);

/// The names that one version has.
pub struct Reference {
    pub minor: Minor,
    classes: HashMap<String, Class>,
    /// Classes, singletons, and global functions, enums and constants.
    globals: HashSet<String>,
    /// The members by name alone, for an object whose class is not known.
    members: HashMap<String, Vec<Member>>,
}

struct Class {
    parent: Option<String>,
    members: HashMap<String, Member>,
}

/// A method, property, signal, enum or constant of a class.
#[derive(Clone, Default)]
pub struct Member {
    /// The most arguments that it takes. None if there is no limit, or if it is no method.
    pub max_arguments: Option<usize>,
    /// The hashes under which an extension finds the method: its own, and those of its older forms.
    pub hashes: Vec<i64>,
    /// The type of the property, or the type that the method returns.
    pub value_type: Option<String>,
}

impl References {
    /// Reads the crate's files where Cargo keeps them. Linking it would put 60 MB into xtask.
    pub fn load() -> Result<Self> {
        let api = crates::all()?.into_iter().find(|candidate| candidate.name == "gdextension-api");
        let source =
            api.context("the bindings no longer use gdextension-api")?.folder().join("src");

        let mut references: Vec<Reference> = Vec::new();
        for minor in OLDEST..=Minor::MAX {
            let file = source.join(format!("4.{minor}/extension_api.json"));
            if !file.exists() {
                break;
            }
            let json = serde_json::from_str(&files::read(&file)?)?;
            references.push(Reference::new(minor, json, references.first()));
        }
        ensure!(references.len() > 1, "{} has no APIs from 4.{OLDEST} on", source.display());
        Ok(Self(references))
    }

    /// Whether any version has a class of this name.
    pub fn has_class(&self, name: &str) -> bool {
        self.0.iter().any(|reference| reference.classes.contains_key(name))
    }

    /// The type that a member gives, in the newest version that has it.
    pub fn value_type(&self, class: &str, member: &str) -> Option<String> {
        let member = self.0.iter().rev().find_map(|reference| reference.member(class, member))?;
        member.value_type.clone()
    }
}

impl Reference {
    fn new(minor: Minor, json: ApiJson, oldest: Option<&Self>) -> Self {
        let mut globals = HashSet::new();
        for item in json.utility_functions.into_iter().chain(json.singletons) {
            globals.insert(item.name);
        }
        for item in json.global_enums.into_iter().chain(json.global_constants) {
            globals.extend(item.values.into_iter().map(|value| value.name));
            globals.insert(item.name);
        }
        for (syntax, since) in SYNTAX {
            if minor >= since {
                globals.insert(syntax.into());
            }
        }

        let mut classes = HashMap::new();
        let mut members = HashMap::<String, Vec<Member>>::new();
        for class in json.classes.into_iter().chain(json.builtin_classes) {
            let name = class.name.clone();
            let class = Class::new(class);
            // Code can hardly reach a newer class without naming it, and its members have everyday
            // names that a game uses for its own.
            if oldest.is_none_or(|oldest| oldest.classes.contains_key(&name)) {
                for (member_name, member) in &class.members {
                    members.entry(member_name.clone()).or_default().push(member.clone());
                }
            }
            globals.insert(name.clone());
            classes.insert(name, class);
        }
        Self { minor, classes, globals, members }
    }

    pub fn has_global(&self, name: &str) -> bool {
        self.globals.contains(name)
    }

    /// A member of `class`, or of a class that it extends.
    pub fn member(&self, class: &str, name: &str) -> Option<&Member> {
        let class = self.classes.get(class)?;
        match class.members.get(name) {
            Some(member) => Some(member),
            None => self.member(class.parent.as_ref()?, name),
        }
    }

    /// The members of this name, in whichever class.
    pub fn members_named(&self, name: &str) -> &[Member] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }
}

impl Class {
    fn new(json: ClassJson) -> Self {
        let mut members = HashMap::new();
        for item in [json.enums, json.constants, json.signals].into_iter().flatten() {
            for value in item.values {
                members.insert(value.name, Member::default());
            }
            members.insert(item.name, Member::default());
        }
        for property in json.properties {
            let value_type = property.value_type;
            members.insert(property.name, Member { value_type, ..Member::default() });
        }
        for method in json.methods {
            let member = Member {
                max_arguments: if method.is_vararg { None } else { Some(method.arguments.len()) },
                hashes: method.hash.into_iter().chain(method.hash_compatibility).collect(),
                value_type: method.return_type.or(method.return_value.value_type),
            };
            members.insert(method.name, member);
        }
        Self { parent: json.inherits, members }
    }
}

/// The parts of `extension_api.json` that are read.
#[derive(Deserialize)]
struct ApiJson {
    classes: Vec<ClassJson>,
    builtin_classes: Vec<ClassJson>,
    global_constants: Vec<ItemJson>,
    global_enums: Vec<ItemJson>,
    singletons: Vec<ItemJson>,
    utility_functions: Vec<ItemJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClassJson {
    name: String,
    inherits: Option<String>,
    constants: Vec<ItemJson>,
    enums: Vec<ItemJson>,
    methods: Vec<MethodJson>,
    /// A built-in type such as `Vector2` has them under the other name.
    #[serde(alias = "members")]
    properties: Vec<ItemJson>,
    signals: Vec<ItemJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MethodJson {
    name: String,
    arguments: Vec<ItemJson>,
    is_vararg: bool,
    hash: Option<i64>,
    hash_compatibility: Vec<i64>,
    /// A built-in type's method has this, and a class's has `return_value`.
    return_type: Option<String>,
    return_value: ItemJson,
}

/// Anything else that has a name or a type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ItemJson {
    name: String,
    #[serde(rename = "type")]
    value_type: Option<String>,
    /// The constants of an enum.
    values: Vec<ItemJson>,
}
