//! The names that the extension's Rust hands to the engine as strings.
//!
//! Calls through the bindings need no check, since those are generated from the oldest version. The
//! source is read as tokens, so that macros are read too, and no layout matters.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

use super::gdscript;
use super::mention::{Guard, Mention, Scan};
use super::reference::{Minor, OLDEST, References};
use crate::files;

/// The methods whose first argument is the name of a class, a method or a signal.
const BY_NAME: [&str; 13] = [
    "call",
    "call_deferred",
    "callable",
    "callv",
    "connect",
    "connect_flags",
    "disconnect",
    "emit_signal",
    "has_method",
    "has_signal",
    "is_class",
    "is_connected",
    "try_call",
];

/// The types of `engine/direct/` that are made from the name of a class.
const DIRECT_TYPES: [&str; 3] = ["Class", "Getter", "Method"];

/// The attributes that show an item of one of our classes to scripts.
const EXPOSING: [&str; 5] = ["constant", "export", "func", "signal", "var"];

/// A file of Rust.
pub struct Source {
    file: String,
    tokens: Vec<TokenTree>,
}

impl Source {
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let tokens: TokenStream = text.parse().map_err(|error| anyhow!("{file}: {error}"))?;
        Ok(Self { file: file.into(), tokens: tokens.into_iter().collect() })
    }
}

/// Adds what `sources` use and declare.
pub fn scan(references: &References, sources: &[Source], scan: &mut Scan) -> Result<()> {
    let mut getter_hashes = HashMap::new();
    for source in sources {
        find_getter_hashes(&source.tokens, &mut getter_hashes);
    }
    for source in sources {
        let mut file = File {
            references,
            getter_hashes: &getter_hashes,
            constants: constants(&source.tokens),
            scan,
        };
        let context = Mention {
            place: source.file.clone(),
            guard: Guard::Version(newest_version_asked_for(&source.tokens)),
            is_in_library: true,
            ..Mention::default()
        };
        file.read(&source.tokens, &context);

        for included in included_scripts(&source.tokens) {
            let script = files::read(&files::checkout(&source.file).with_file_name(included))?;
            gdscript::scan_string(references, Mention { name: script, ..context.clone() }, scan);
        }
    }
    Ok(())
}

/// The state of reading one file.
struct File<'a> {
    references: &'a References,
    /// The hash of a getter, by the Rust type that it returns.
    getter_hashes: &'a HashMap<String, i64>,
    constants: HashMap<String, &'a [TokenTree]>,
    scan: &'a mut Scan,
}

impl File<'_> {
    /// Reads the tokens of a file, or those between two brackets. `context` is what is known of
    /// every string among them.
    fn read(&mut self, tokens: &[TokenTree], context: &Mention) {
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Literal(_) => self.read_literal(token, context),
                TokenTree::Ident(word) => self.read_word(&word.to_string(), context),
                TokenTree::Group(_) if index > 0 && text(&tokens[index - 1]) == "#" => {
                    self.read_attribute(token, &tokens[index + 1..]);
                }
                TokenTree::Group(_) => self.read_group(token, &tokens[..index], context),
                TokenTree::Punct(_) => {}
            }
        }
    }

    fn read_literal(&mut self, literal: &TokenTree, context: &Mention) {
        let Some(name) = string(literal) else { return };
        let mut mention = Mention { name, ..context.clone() };
        if self.references.has_class(&mention.name) {
            mention.class = None;
            mention.hash = None;
        }
        gdscript::scan_string(self.references, mention, self.scan);
    }

    fn read_word(&mut self, word: &str, context: &Mention) {
        self.scan.library_words.insert(word.into());
        // A table's rows for one class may be written as a constant. It is taken out meanwhile, in
        // case it names itself.
        if context.class.is_some()
            && let Some(value) = self.constants.remove(word)
        {
            self.read(value, context);
            self.constants.insert(word.into(), value);
        }
    }

    fn read_attribute(&mut self, attribute: &TokenTree, item: &[TokenTree]) {
        if !inside(attribute).first().is_some_and(|name| EXPOSING.contains(&&*text(name))) {
            return;
        }
        let mut words = item.iter().filter(|token| matches!(token, TokenTree::Ident(_))).map(text);
        let name = words.find(|word| !["const", "fn", "pub"].contains(&word.as_str()));
        self.scan.declared.extend(name);
    }

    /// Reads what stands between two brackets, which follow the tokens `before`.
    fn read_group(&mut self, group: &TokenTree, before: &[TokenTree], outer: &Mention) {
        let tokens = inside(group);
        // What is known of each string in here. The class holds for nested brackets too. That a name must
        // exist, and the hash of a method's signature, hold only for one call's own arguments.
        let mut context = Mention { hash: None, must_exist: false, ..outer.clone() };

        // The class comes first in `Getter::new("Timer", "is_paused")`, in a tuple such as
        // `("Timer", "paused")`, and in a function that begins with `const CLASS: &str = "Timer"`.
        if let Some(first) = tokens.iter().find_map(string)
            && self.references.has_class(&first)
        {
            context.class = Some(first);
        }

        let path = path_at_end(before);
        match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [.., direct_type, "new"] if DIRECT_TYPES.contains(&direct_type) => {
                context.must_exist = true;
                context.hash = match direct_type {
                    "Getter" => self.hash_of_declared_getter(before),
                    "Method" => self.hash_in_arguments(&tokens),
                    _ => None,
                };
            }
            // `Read::Bool("is_paused")` in `tracking/state/native.rs` names a getter that returns a bool.
            [.., "Read", variant] => context.hash = self.hash_of_variant(variant),
            [method] if BY_NAME.contains(&method) => {
                // It is read again below as a string that need not exist, which does no harm.
                if let Some(name) = tokens.first() {
                    self.read_literal(name, &Mention { must_exist: true, ..context.clone() });
                }
            }
            _ => {}
        }
        self.read(&tokens, &context);
    }

    /// The hash of the getter whose type, `Getter<T>`, is written in the statement that `before` ends in.
    fn hash_of_declared_getter(&self, before: &[TokenTree]) -> Option<i64> {
        let statement = before.rsplit(|token| text(token) == ";").next()?;
        let opening = statement.iter().rposition(|token| text(token) == "<")?;
        self.getter_hashes.get(&text(statement.get(opening + 1)?)).copied()
    }

    /// The third argument of `Method::new`, which is a number or `T::HASH`.
    fn hash_in_arguments(&self, arguments: &[TokenTree]) -> Option<i64> {
        let hash = arguments.split(|token| text(token) == ",").nth(2)?.first()?;
        number(hash).or_else(|| self.getter_hashes.get(&text(hash)).copied())
    }

    fn hash_of_variant(&self, variant: &str) -> Option<i64> {
        let returned = match variant {
            "Bool" => "bool",
            "Int" => "i64",
            "Float" => "f64",
            other => other,
        };
        self.getter_hashes.get(returned).copied()
    }
}

/// Finds each `impl Returned for T { const HASH: i64 = N; }`.
fn find_getter_hashes(tokens: &[TokenTree], hashes: &mut HashMap<String, i64>) {
    for window in tokens.windows(4) {
        if let [name, keyword, returned, body] = window
            && text(name) == "Returned"
            && text(keyword) == "for"
            && let Some(hash) = inside(body).iter().find_map(number)
        {
            hashes.insert(text(returned), hash);
        }
    }
}

/// The value of each constant of a file.
fn constants(tokens: &[TokenTree]) -> HashMap<String, &[TokenTree]> {
    let mut constants = HashMap::new();
    for item in tokens.split(|token| text(token) == ";") {
        if let Some(keyword) = item.iter().rposition(|token| text(token) == "const")
            && let Some(name) = item.get(keyword + 1)
        {
            constants.insert(text(name), &item[keyword + 1..]);
        }
    }
    constants
}

/// The GDScript files that `include_str!` names.
fn included_scripts(tokens: &[TokenTree]) -> Vec<String> {
    let mut scripts = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let inner = inside(token);
        if index > 1 && text(&tokens[index - 2]) == "include_str" {
            scripts.extend(inner.iter().filter_map(string).filter(|file| file.contains(".gd")));
        }
        scripts.extend(included_scripts(&inner));
    }
    scripts
}

/// The newest version in a call of `version::is_at_least`.
fn newest_version_asked_for(tokens: &[TokenTree]) -> Minor {
    let mut newest = OLDEST;
    for (index, token) in tokens.iter().enumerate() {
        let inner = inside(token);
        if index > 0 && text(&tokens[index - 1]) == "is_at_least" {
            let minor = inner.iter().filter_map(number).nth(1).unwrap_or_default();
            newest = newest.max(Minor::try_from(minor).unwrap_or(OLDEST));
        }
        newest = newest.max(newest_version_asked_for(&inner));
    }
    newest
}

/// The words of the path that `tokens` end in, such as `Getter` and `new`.
fn path_at_end(tokens: &[TokenTree]) -> Vec<String> {
    match tokens {
        [start @ .., a, b, TokenTree::Ident(last)] if text(a) == ":" && text(b) == ":" => {
            let mut path = path_at_end(start);
            path.push(last.to_string());
            path
        }
        [.., TokenTree::Ident(last)] => vec![last.to_string()],
        _ => Vec::new(),
    }
}

/// The tokens between a pair of brackets. Any other token has none.
fn inside(token: &TokenTree) -> Vec<TokenTree> {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// A word or a punctuation mark as it is written. Any other token gives nothing.
fn text(token: &TokenTree) -> String {
    match token {
        TokenTree::Ident(_) | TokenTree::Punct(_) => token.to_string(),
        TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
    }
}

fn string(token: &TokenTree) -> Option<String> {
    match literal(token)? {
        syn::Lit::Str(string) => Some(string.value()),
        _ => None,
    }
}

fn number(token: &TokenTree) -> Option<i64> {
    match literal(token)? {
        syn::Lit::Int(number) => number.base10_parse().ok(),
        _ => None,
    }
}

fn literal(token: &TokenTree) -> Option<syn::Lit> {
    match token {
        TokenTree::Literal(literal) => Some(syn::Lit::new(literal.clone())),
        _ => None,
    }
}
