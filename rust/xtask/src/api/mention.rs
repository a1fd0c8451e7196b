//! A name in the source that may be one of the engine's, and the versions that have it.

use std::collections::HashSet;

use super::reference::{Member, Minor, OLDEST, Reference, References};

/// What a scan of the source has found.
#[derive(Default)]
pub struct Scan {
    pub mentions: Vec<Mention>,
    /// The names that our scripts and our classes declare.
    pub declared: HashSet<String>,
    /// Every identifier in the library's Rust and JavaScript.
    pub library_words: HashSet<String>,
}

impl Scan {
    pub fn add_words_of(&mut self, code: &str) {
        let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        self.library_words.extend(words.map(String::from));
    }
}

/// One place where a name is used.
#[derive(Clone, Default)]
pub struct Mention {
    pub name: String,
    /// The file, and the line if that is known.
    pub place: String,
    /// The class that it seems to be a member of.
    pub class: Option<String>,
    /// Whether it follows a dot, and so is no class or global function.
    pub is_member: bool,
    /// How many arguments it is called with.
    pub arguments: usize,
    /// The hash that `engine/direct/` looks the method up by.
    pub hash: Option<i64>,
    /// Whether it is handed to the engine as a name, so that someone must have it.
    pub must_exist: bool,
    pub guard: Guard,
    /// Whether it is in the library, which ships to every version of the engine.
    pub is_in_library: bool,
}

/// What keeps an older engine from reaching a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// The code around it asks for this version. It is the oldest if that code asks for none.
    Version(Minor),
    /// The code around it asks whether the name exists.
    Existence,
    /// Nothing can: GDScript resolves the name when it parses the script.
    Impossible,
}

impl Default for Guard {
    fn default() -> Self {
        Self::Version(OLDEST)
    }
}

impl Mention {
    /// The versions that have the name. There are none if it is not the engine's.
    pub fn versions(&self, references: &References, scan: &Scan) -> Vec<Minor> {
        let in_class = versions_where(references, |reference| self.is_in_its_class(reference));
        if !in_class.is_empty() {
            return in_class;
        }
        // A direct call is made on that very class. Any other object may be of a class that extends it.
        if self.hash.is_some() && self.class.is_some() {
            return Vec::new();
        }
        if self.hash.is_none() && scan.declared.contains(&self.name) {
            return Vec::new();
        }
        versions_where(references, |reference| self.is_anywhere(reference))
    }

    fn is_in_its_class(&self, reference: &Reference) -> bool {
        let Some(class) = &self.class else { return false };
        reference.member(class, &self.name).is_some_and(|member| self.fits(member))
    }

    fn is_anywhere(&self, reference: &Reference) -> bool {
        if !self.is_member && reference.has_global(&self.name) {
            return true;
        }
        reference.members_named(&self.name).iter().any(|member| self.fits(member))
    }

    fn fits(&self, member: &Member) -> bool {
        member.max_arguments.is_none_or(|most| self.arguments <= most)
            && self.hash.is_none_or(|hash| member.hashes.contains(&hash))
    }
}

fn versions_where(references: &References, has: impl Fn(&Reference) -> bool) -> Vec<Minor> {
    references
        .0
        .iter()
        .filter(|reference| has(reference))
        .map(|reference| reference.minor)
        .collect()
}

/// Whether `text` could be the name of a class or a member.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}
