//! The names that GDScript uses. Scene files are read the same way.
//!
//! An object's class is known from a singleton, a type hint, `new()`, a literal, or what one of the
//! engine's members gives. A member of any other object is judged by its name alone.

use std::collections::HashMap;

use super::mention::{Guard, Mention, Scan, is_name};
use super::reference::{Minor, OLDEST, References};
use super::tokens::{self, Kind, Token};

/// The keywords that are followed by a name of the script's own.
const DECLARING: [&str; 8] =
    ["class", "class_name", "const", "enum", "for", "func", "signal", "var"];

/// The methods that ask whether a name exists.
const ASKING: [&str; 4] = ["class_exists", "class_has_method", "has_method", "has_signal"];

/// Adds what the script in `file` uses and declares.
pub fn scan(references: &References, file: &str, script: &str, scan: &mut Scan) {
    Script::new(references, Origin::File(file), scan).read(script);
}

/// Adds what a string uses, which is nothing unless it is a name or holds a script. `mention` has
/// the string as its name, and tells where it stands.
pub fn scan_string(references: &References, mention: Mention, scan: &mut Scan) {
    if is_name(&mention.name) {
        scan.mentions.push(mention);
    } else if ["extends ", "func ", "Dictionary["].iter().any(|code| mention.name.contains(code)) {
        Script::new(references, Origin::String(&mention), scan).read(&mention.name);
    }
}

/// Where a script is written.
#[derive(Clone, Copy)]
enum Origin<'a> {
    File(&'a str),
    String(&'a Mention),
}

/// The state of reading one script.
struct Script<'a> {
    references: &'a References,
    origin: Origin<'a>,
    scan: &'a mut Scan,
    /// What it extends.
    base: Option<String>,
    /// The class of each of its variables, where that is known.
    variables: HashMap<String, String>,
    /// The same, for the variables of the function that is being read.
    locals: HashMap<String, String>,
}

impl<'a> Script<'a> {
    fn new(references: &'a References, origin: Origin<'a>, scan: &'a mut Scan) -> Self {
        let variables = HashMap::new();
        Self { references, origin, scan, base: None, variables, locals: HashMap::new() }
    }

    fn read(&mut self, script: &str) {
        let tokens = tokens::split(script);
        for declaration in tokens.chunk_by(|_, next| !next.begins_declaration) {
            self.locals.clear();
            self.note_declared(declaration);
            self.note_used(declaration);
        }
    }

    fn note_declared(&mut self, tokens: &[Token]) {
        for (index, token) in tokens.iter().enumerate() {
            let after = &tokens[index + 1..];
            let name = after.first().map_or("", Token::word);
            if token.word() == "extends" {
                self.base = Some(name.into());
            }
            if !DECLARING.contains(&token.word()) {
                continue;
            }

            self.declare(after, token.begins_declaration);
            if ["enum", "func", "signal"].contains(&token.word()) {
                // A lambda or an enum may have no name before its list.
                let list = if name.is_empty() { after } else { &after[1..] };
                for item in items(list) {
                    self.declare(item, false);
                }
            }
        }
    }

    /// Notes the name that `tokens` begin with, and the class that the rest of them give it.
    fn declare(&mut self, tokens: &[Token], is_of_script: bool) {
        let Some((name, rest)) = tokens.split_first() else { return };
        self.scan.declared.insert(name.word().into());

        let class = match rest {
            [colon, class, ..] if colon.is(':') && !class.is('=') => class.word(),
            [colon, _, value @ ..] if colon.is(':') => class_of_value(value),
            [equals, value @ ..] if equals.is('=') => class_of_value(value),
            _ => "",
        };
        let variables = if is_of_script { &mut self.variables } else { &mut self.locals };
        variables.insert(name.word().into(), class.into());
    }

    /// Notes what one function or variable of the script uses.
    fn note_used(&mut self, tokens: &[Token]) {
        // The class of the expression that ends at the last token, and the same at each open bracket.
        let mut class = None;
        let mut outer_classes = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            class = match &token.kind {
                Kind::Word(_) => self.note_word(tokens, index, class),
                Kind::Text(text) => {
                    let mention = self.mention(text, token, guard_of(text, tokens));
                    scan_string(self.references, mention, self.scan);
                    Some("String".into())
                }
                Kind::Symbol('.') => {
                    if matches!(&tokens[index..], [_, b, c, ..] if b.is('.') && c.is('.')) {
                        self.note_syntax("...", token);
                    }
                    class
                }
                Kind::Symbol('(') => {
                    // After a word this is a call, whose result has the class that the word gave.
                    let is_call = index > 0 && !tokens[index - 1].word().is_empty();
                    outer_classes.push(if is_call { class } else { None });
                    None
                }
                Kind::Symbol(')') => outer_classes.pop().flatten(),
                Kind::Symbol(_) => None,
            };
        }
    }

    /// Notes the word at `index`, and returns the class of what it stands for. `receiver` is the
    /// class of the expression before it.
    fn note_word(
        &mut self,
        tokens: &[Token],
        index: usize,
        receiver: Option<String>,
    ) -> Option<String> {
        let token = &tokens[index];
        let name = token.word();
        let after = &tokens[index + 1..];
        let mut mention = self.mention(name, token, guard_of(name, tokens));
        if after.first().is_some_and(|next| next.is('(')) {
            mention.arguments = items(after).len();
        }

        if let [.., object, dot] = &tokens[..index]
            && dot.is('.')
        {
            if name == "new" {
                return receiver;
            }
            if self.references.has_class(object.word()) && name.starts_with(char::is_uppercase) {
                mention.guard = self.guard_when_parsed();
            }
            mention.is_member = true;
            mention.class = receiver;
        } else if let Some(class) = self.locals.get(name).or(self.variables.get(name)) {
            return Some(class.clone());
        } else {
            if name == "Dictionary" && after.first().is_some_and(|next| next.is('[')) {
                self.note_syntax("Dictionary[]", token);
            }
            mention.guard = self.guard_when_parsed();
            if !self.scan.declared.contains(name) {
                mention.class = self.base.clone();
            }
        }

        let class = match &mention.class {
            _ if !mention.is_member && self.references.has_class(name) => Some(name.into()),
            Some(class) => self.references.value_type(class, name),
            None => None,
        };
        self.scan.mentions.push(mention);
        class
    }

    fn note_syntax(&mut self, syntax: &str, token: &Token) {
        let mention = self.mention(syntax, token, self.guard_when_parsed());
        self.scan.mentions.push(mention);
    }

    /// The guard of what is resolved as the script is parsed. A script in a string is parsed only if
    /// the code around the string gets that far.
    fn guard_when_parsed(&self) -> Guard {
        match self.origin {
            Origin::File(_) => Guard::Impossible,
            Origin::String(string) => string.guard,
        }
    }

    fn mention(&self, name: &str, token: &Token, guard: Guard) -> Mention {
        let mut mention = Mention { name: name.into(), guard, ..Mention::default() };
        match self.origin {
            Origin::File(file) => mention.place = format!("{file}:{}", token.line),
            Origin::String(string) => {
                mention.place = string.place.clone();
                mention.is_in_library = string.is_in_library;
                if guard == Guard::default() {
                    mention.guard = string.guard;
                }
            }
        }
        mention
    }
}

/// The class of the value that `tokens` begin with, if that is plain to see.
fn class_of_value(tokens: &[Token]) -> &str {
    match tokens {
        [first, ..] if first.is('[') => "Array",
        [first, ..] if first.is('{') => "Dictionary",
        [class, dot, new, ..] if dot.is('.') && new.word() == "new" => class.word(),
        _ => "",
    }
}

/// The items of the list whose opening bracket `tokens` begin with.
fn items(tokens: &[Token]) -> Vec<&[Token]> {
    let mut items = Vec::new();
    let mut start = 1;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Symbol('(' | '[' | '{') => depth += 1,
            Kind::Symbol(')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        let ends_item = depth <= 0 || (depth == 1 && token.is(','));
        if ends_item && index > start {
            items.push(&tokens[start..index]);
            start = index + 1;
        }
        if depth <= 0 {
            break;
        }
    }
    items
}

/// How the function that `tokens` make up guards `name`.
fn guard_of(name: &str, tokens: &[Token]) -> Guard {
    let mut version = OLDEST;
    for (index, token) in tokens.iter().enumerate() {
        if let Some(minor) = version_in(token.word()) {
            version = version.max(minor);
        }
        if ASKING.contains(&token.word()) {
            let mut arguments = items(&tokens[index + 1..]).into_iter().flatten();
            if arguments.any(|argument| matches!(&argument.kind, Kind::Text(text) if text == name))
            {
                return Guard::Existence;
            }
        }
    }
    Guard::Version(version)
}

/// The version in a number such as `0x040500`, which `Engine.get_version_info().hex` is compared with.
fn version_in(number: &str) -> Option<Minor> {
    let minor = number.strip_prefix("0x04")?.strip_suffix("00")?;
    Minor::from_str_radix(minor, 16).ok()
}
