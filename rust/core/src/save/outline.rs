//! JSON laid out for reading, without the size of a line for every number.

use std::io::{Result, Write};

use serde_json::ser::Formatter;

/// Indents the outer levels of a save and keeps what lies deeper, such as one node, on one line.
#[derive(Default)]
pub(super) struct Outline {
    depth: usize,
    /// Whether the innermost open container has a member.
    filled: bool,
}

impl Outline {
    /// File, levels, level, world, nodes.
    const DEPTH: usize = 5;

    fn open<W: ?Sized + Write>(&mut self, to: &mut W, bracket: &[u8]) -> Result<()> {
        self.depth += 1;
        self.filled = false;
        to.write_all(bracket)
    }

    fn member<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> Result<()> {
        self.filled = true;
        if !first {
            to.write_all(b",")?;
        }
        if self.depth <= Self::DEPTH { self.new_line(to) } else { Ok(()) }
    }

    fn close<W: ?Sized + Write>(&mut self, to: &mut W, bracket: &[u8]) -> Result<()> {
        self.depth -= 1;
        if std::mem::replace(&mut self.filled, true) && self.depth < Self::DEPTH {
            self.new_line(to)?;
        }
        to.write_all(bracket)
    }

    fn new_line<W: ?Sized + Write>(&self, to: &mut W) -> Result<()> {
        to.write_all(b"\n")?;
        (0..self.depth).try_for_each(|_| to.write_all(b"\t"))
    }
}

impl Formatter for Outline {
    fn begin_array<W: ?Sized + Write>(&mut self, to: &mut W) -> Result<()> {
        self.open(to, b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> Result<()> {
        self.member(to, first)
    }

    fn end_array<W: ?Sized + Write>(&mut self, to: &mut W) -> Result<()> {
        self.close(to, b"]")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, to: &mut W) -> Result<()> {
        self.open(to, b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> Result<()> {
        self.member(to, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, to: &mut W) -> Result<()> {
        to.write_all(if self.depth <= Self::DEPTH { b": " } else { b":" })
    }

    fn end_object<W: ?Sized + Write>(&mut self, to: &mut W) -> Result<()> {
        self.close(to, b"}")
    }
}
