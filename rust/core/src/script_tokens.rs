//! What a GDScript can do, read the same from its source and from the tokens that an export makes of it.
//!
//! This is asked only where a level ends before its work does, and nothing can be observed.

/// The numbers of the tokens that matter here, which are the same from Godot 4.3 on.
const IDENTIFIER: u32 = 2;
const LITERAL: u32 = 3;
const SELF: u32 = 65;
const OPEN: u32 = 77;
const PERIOD: u32 = 81;
/// The format before this one has four more bytes in its header.
const SHORT_HEADER_VERSION: u32 = 101;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Token {
    Name(String),
    Text(String),
    OwnNode,
    Open,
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
                '#' => while letters.next_if(|&next| next != '\n').is_some() {},
                // A string in triple quotes reads as three strings, of which two are empty.
                '"' | '\'' => {
                    let mut text = String::new();
                    while let Some(next) = letters.next().filter(|&next| next != letter) {
                        text.extend(if next == '\\' { letters.next() } else { Some(next) });
                    }
                    tokens.push(Token::Text(text));
                }
                '&' if letters.peek().is_some_and(|&next| next == '"' || next == '\'') => {}
                '(' => tokens.push(Token::Open),
                '.' => tokens.push(Token::Period),
                _ if is_in_name(letter) => {
                    let mut name = String::from(letter);
                    while let Some(next) = letters.next_if(|&next| is_in_name(next)) {
                        name.push(next);
                    }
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
            bytes.number()?;
        }
        let token_count = bytes.number()?;

        let mut identifiers = Vec::new();
        for _ in 0..identifier_count {
            identifiers.push(bytes.identifier()?);
        }
        let mut constants = Vec::new();
        for _ in 0..constant_count {
            constants.push(bytes.constant()?);
        }
        // Two tables, of lines and of columns, with two numbers in each row.
        bytes.take((line_count as usize).checked_mul(16)?)?;

        let mut tokens = Vec::new();
        for _ in 0..token_count {
            let is_long = bytes.0.first()? & 0x80 != 0;
            let code = if is_long { bytes.number()? } else { u32::from(*bytes.take(1)?.first()?) };
            let _line = bytes.number()?;
            let index = (code >> 8) as usize;
            tokens.push(match code & 0x7f {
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
        self.0
            .iter()
            .any(|token| matches!(token, Token::Name(name) | Token::Text(name) if name == word))
    }

    /// Whether it calls `method` on its own node: `method`, `self.method` or `call_deferred("method")`.
    pub fn can_call_on_itself(&self, method: &str) -> bool {
        let mut before = self.0.as_slice();
        while let Some((token, earlier)) = before.split_last() {
            before = earlier;
            let receiver = match (token, earlier) {
                (Token::Name(name), _) if name == method => earlier,
                (Token::Text(text), [receiver @ .., Token::Name(_), Token::Open])
                    if text == method =>
                {
                    receiver
                }
                // As in `Callable(self, "method")`.
                (Token::Text(text), [.., Token::OwnNode, Token::Other]) if text == method => {
                    return true;
                }
                _ => continue,
            };
            if matches!(receiver, [.., Token::OwnNode, Token::Period])
                || receiver.last() != Some(&Token::Period)
            {
                return true;
            }
        }
        false
    }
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

    fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    /// UTF-32, with each byte masked.
    fn identifier(&mut self) -> Option<String> {
        let mut name = String::new();
        for _ in 0..self.number()? {
            name.push(char::from_u32(self.number()? ^ 0xb6b6_b6b6)?);
        }
        Some(name)
    }

    /// UTF-8, padded to four bytes.
    fn text(&mut self) -> Option<String> {
        let length = self.number()? as usize;
        let padded = self.take(length.checked_next_multiple_of(4)?)?;
        Some(String::from_utf8_lossy(padded.get(..length)?).into())
    }

    /// A literal, as `var_to_bytes()` writes it.
    fn constant(&mut self) -> Option<Token> {
        const IS_64_BITS: u32 = 1 << 16;
        let header = self.number()?;
        match header & 0xff {
            // null
            0 => {}
            // bool, int and float
            1..=3 => _ = self.take(if header & IS_64_BITS == 0 { 4 } else { 8 })?,
            // String and StringName
            4 | 21 => return Some(Token::Text(self.text()?)),
            // NodePath
            22 => {
                let names = self.number()? & 0x7fff_ffff;
                let subnames = self.number()?;
                let _is_absolute = self.number()?;
                for _ in 0..names.checked_add(subnames)? {
                    self.text()?;
                }
            }
            _ => return None,
        }
        Some(Token::Other)
    }
}
