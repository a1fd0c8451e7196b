//! What a GDScript can do, read the same from its source and from the tokens that an export makes of it.
//!
//! This is asked only where a level ends before its work does, and nothing can be observed.

use std::iter::Peekable;
use std::str::Chars;

// The numbers of the kinds of tokens that matter here, which are the same from Godot 4.3 on.
const IDENTIFIER: u32 = 2;
const LITERAL: u32 = 3;
const SELF: u32 = 65;
const OPEN: u32 = 77;
const PERIOD: u32 = 81;

// An exported token has its kind in the low seven bits. If the next bit is set, the token has four
// bytes and not one, and the upper three are its index among the identifiers or the constants.
const KIND_MASK: u32 = 0x7f;
const IS_LONG_TOKEN: u8 = 0x80;
const INDEX_SHIFT: u32 = 8;

/// What the letters of an exported identifier are XORed with.
const IDENTIFIER_MASK: u32 = 0xb6b6_b6b6;

/// The format before this one has four more bytes in its header.
const SHORT_HEADER_VERSION: u32 = 101;

/// As much of a GDScript token as is needed to recognise a call.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Token {
    /// An identifier.
    Name(String),
    /// The contents of a `String` or a `StringName`.
    Text(String),
    /// `self`.
    OwnNode,
    /// `(`.
    Open,
    /// `.`.
    Period,
    Other,
}

/// A script, without its comments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScriptTokens(Vec<Token>);

impl ScriptTokens {
    /// Reads a script's text.
    pub fn from_source(source: &str) -> Self {
        let mut tokens = Vec::new();
        let mut letters = source.chars().peekable();
        while let Some(letter) = letters.next() {
            match letter {
                '#' => skip_rest_of_line(&mut letters),
                // A string in triple quotes reads as three strings, of which two are empty.
                '"' | '\'' => tokens.push(Token::Text(read_string(letter, &mut letters))),
                // `&"name"` is a single literal in an export, so its sign must not become a token.
                '&' if letters.peek().is_some_and(|&next| next == '"' || next == '\'') => {}
                '(' => tokens.push(Token::Open),
                '.' => tokens.push(Token::Period),
                _ if is_in_name(letter) => {
                    let name = read_name(letter, &mut letters);
                    tokens.push(if name == "self" { Token::OwnNode } else { Token::Name(name) });
                }
                _ if letter.is_whitespace() => {}
                _ => tokens.push(Token::Other),
            }
        }
        Self(tokens)
    }

    /// Reads the contents of a `.gdc` file of this `version`, after its header and uncompressed.
    pub fn from_export(version: u32, contents: &[u8]) -> Option<Self> {
        let mut bytes = Bytes(contents);
        let identifier_count = bytes.number()?;
        let constant_count = bytes.number()?;
        let line_count = bytes.number()?;
        if version < SHORT_HEADER_VERSION {
            let _unused = bytes.number()?;
        }
        let token_count = bytes.number()?;

        // No room is reserved from the counts, which may be anything in a damaged file.
        let mut identifiers = Vec::new();
        for _ in 0..identifier_count {
            identifiers.push(bytes.identifier()?);
        }
        let mut constants = Vec::new();
        for _ in 0..constant_count {
            constants.push(bytes.constant()?);
        }
        // Two tables, of lines and of columns, with two numbers of four bytes in each row.
        bytes.take((line_count as usize).checked_mul(2 * 2 * 4)?)?;

        let mut tokens = Vec::new();
        for _ in 0..token_count {
            let code = bytes.token_code()?;
            let _line = bytes.number()?;
            let index = (code >> INDEX_SHIFT) as usize;
            tokens.push(match code & KIND_MASK {
                IDENTIFIER => Token::Name(identifiers.get(index)?.clone()),
                LITERAL => constants.get(index)?.clone(),
                SELF => Token::OwnNode,
                OPEN => Token::Open,
                PERIOD => Token::Period,
                _ => Token::Other,
            });
        }
        Some(Self(tokens))
    }

    /// Whether it has `word` as a name, or as a whole string.
    pub fn mentions(&self, word: &str) -> bool {
        self.0.iter().any(|token| match token {
            Token::Name(text) | Token::Text(text) => text == word,
            _ => false,
        })
    }

    /// Whether it calls `method` on its own node: `method`, `self.method` or `call_deferred("method")`.
    pub fn can_call_on_itself(&self, method: &str) -> bool {
        // Each token is looked at with all those before it, which tell whose method it is.
        let mut rest = self.0.as_slice();
        while let Some((token, before)) = rest.split_last() {
            let is_own_call = match token {
                Token::Name(name) if name == method => is_own_member(before),
                Token::Text(text) if text == method => match before {
                    // As in `call_deferred("method")`.
                    [before_call @ .., Token::Name(_), Token::Open] => is_own_member(before_call),
                    // As in `Callable(self, "method")`.
                    [.., Token::OwnNode, Token::Other] => true,
                    _ => false,
                },
                _ => false,
            };
            if is_own_call {
                return true;
            }
            rest = before;
        }
        false
    }
}

/// Whether a name that comes after the tokens `before` is a member of the script's own node: it
/// follows `self.`, or no period at all.
fn is_own_member(before: &[Token]) -> bool {
    match before {
        [.., Token::OwnNode, Token::Period] => true,
        [.., Token::Period] => false,
        _ => true,
    }
}

fn skip_rest_of_line(letters: &mut Peekable<Chars>) {
    while letters.next_if(|&next| next != '\n').is_some() {}
}

/// Reads a string up to its closing `quote`, and returns its contents.
fn read_string(quote: char, letters: &mut Peekable<Chars>) -> String {
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        if letter == quote {
            break;
        }
        if letter != '\\' {
            text.push(letter);
        } else if let Some(escaped) = letters.next() {
            // An escaped quote must not end the string. Escapes are not decoded, since no method's
            // name has one.
            text.push(escaped);
        }
    }
    text
}

/// Reads the rest of the name that begins with `first`.
fn read_name(first: char, letters: &mut Peekable<Chars>) -> String {
    let mut name = String::from(first);
    while let Some(next) = letters.next_if(|&next| is_in_name(next)) {
        name.push(next);
    }
    name
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The part of an exported script that is still to be read.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(taken)
    }

    /// A little-endian number of four bytes.
    fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    /// A token's kind and index, which take one byte or four.
    fn token_code(&mut self) -> Option<u32> {
        let first = *self.0.first()?;
        if first & IS_LONG_TOKEN != 0 {
            return self.number();
        }
        self.take(1)?;
        Some(first.into())
    }

    /// A length, and then that many letters of masked UTF-32.
    fn identifier(&mut self) -> Option<String> {
        let mut name = String::new();
        for _ in 0..self.number()? {
            name.push(char::from_u32(self.number()? ^ IDENTIFIER_MASK)?);
        }
        Some(name)
    }

    /// A length, and then that many bytes of UTF-8, padded to a multiple of four.
    fn text(&mut self) -> Option<String> {
        let length = self.number()? as usize;
        let padded = self.take(length.checked_next_multiple_of(4)?)?;
        Some(String::from_utf8_lossy(padded.get(..length)?).into())
    }

    /// A literal, as `var_to_bytes()` writes it.
    fn constant(&mut self) -> Option<Token> {
        const IS_64_BITS: u32 = 1 << 16;
        let header = self.number()?;
        // The low byte is the `Variant.Type`.
        match header & 0xff {
            // null
            0 => {}
            // bool, int and float
            1..=3 => {
                let size = if header & IS_64_BITS == 0 { 4 } else { 8 };
                self.take(size)?;
            }
            // String and StringName
            4 | 21 => return Some(Token::Text(self.text()?)),
            // NodePath
            22 => {
                // The top bit only marks the format of the path.
                let names = self.number()? & 0x7fff_ffff;
                let subnames = self.number()?;
                let _is_absolute = self.number()?;
                for _ in 0..names.checked_add(subnames)? {
                    self.text()?;
                }
            }
            // The length of any other type is not known here, so nothing after it can be read.
            _ => return None,
        }
        Some(Token::Other)
    }
}
