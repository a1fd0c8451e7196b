//! Splitting GDScript, or a scene file, into tokens.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword, a number, or an annotation with its `@`.
    Word(String),
    /// The contents of a string.
    Text(String),
    Symbol(char),
}

pub struct Token {
    pub kind: Kind,
    pub line: usize,
    /// Whether it is a word in the first column, where a function or a variable of the script begins.
    pub begins_declaration: bool,
}

impl Token {
    /// The word, or nothing if it is another kind of token.
    pub fn word(&self) -> &str {
        match &self.kind {
            Kind::Word(word) => word,
            _ => "",
        }
    }

    pub fn is(&self, symbol: char) -> bool {
        self.kind == Kind::Symbol(symbol)
    }
}

/// The tokens, without comments and without node paths such as `$Hud/Label`.
pub fn split(script: &str) -> Vec<Token> {
    let mut reader = Reader { rest: script.chars().peekable(), line: 1 };
    let mut tokens = Vec::new();
    let mut is_first_column = true;
    while let Some(first) = reader.next() {
        let line = reader.line;
        if let Some(kind) = reader.token(first) {
            let begins_declaration = is_first_column && matches!(kind, Kind::Word(_));
            tokens.push(Token { kind, line, begins_declaration });
        }
        is_first_column = first == '\n';
    }
    tokens
}

struct Reader<'s> {
    rest: Peekable<Chars<'s>>,
    line: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.next()?;
        if next == '\n' {
            self.line += 1;
        }
        Some(next)
    }

    /// Reads the rest of what begins with `first`. None if that is no token.
    fn token(&mut self, first: char) -> Option<Kind> {
        match first {
            '"' | '\'' => return Some(Kind::Text(self.text(first))),
            '#' => drop(self.take_while(|next| next != '\n')),
            // The formatter puts a space after a `%` that is an operator.
            '$' | '%' => drop(self.take_while(|next| is_in_word(next) || next == '/')),
            _ if first.is_whitespace() => {}
            _ if is_in_word(first) || first == '@' => {
                return Some(Kind::Word(format!("{first}{}", self.take_while(is_in_word))));
            }
            _ => return Some(Kind::Symbol(first)),
        }
        None
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> String {
        let mut taken = String::new();
        while let Some(next) = self.rest.next_if(|next| belongs(*next)) {
            taken.push(next);
        }
        taken
    }

    /// Reads a string whose first `quote` has been read.
    fn text(&mut self, quote: char) -> String {
        let is_triple = self.skip_two(quote);
        let mut text = String::new();
        while let Some(next) = self.next() {
            if next == quote && (!is_triple || self.skip_two(quote)) {
                break;
            }
            if next != '\\' {
                text.push(next);
                continue;
            }
            match self.next() {
                Some('n') => text.push('\n'),
                Some('t') => text.push('\t'),
                escaped => text.extend(escaped),
            }
        }
        text
    }

    /// Skips the next two characters if both are `quote`, and tells whether they were.
    fn skip_two(&mut self, quote: char) -> bool {
        let are_quotes = self.rest.clone().take(2).eq([quote, quote]);
        if are_quotes {
            self.rest.nth(1);
        }
        are_quotes
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
