//! JSON laid out for reading, without the size of a line for every number.

use std::io::{Result, Write};

use serde_json::ser::Formatter;

/// Indents the outer levels of a save and keeps what lies deeper, such as one node, on one line.
#[derive(Default)]
pub(super) struct Outline {
    /// The containers that are open, outermost first.
    open: Vec<Container>,
}

struct Container {
    is_array: bool,
    is_indented: bool,
    has_members: bool,
}

impl Outline {
    /// How many containers deep the indenting goes: the file, its levels, a level, its world, its nodes.
    const DEPTH: usize = 5;

    fn open<W: ?Sized + Write>(&mut self, to: &mut W, bracket: &[u8]) -> Result<()> {
        let is_array = bracket == b"[";
        // An item of a list, such as a node, is a row.
        let is_row = self.open.last().is_some_and(|outer| outer.is_array);
        let is_indented = self.open.len() < Self::DEPTH && self.is_indented() && !is_row;
        self.open.push(Container { is_array, is_indented, has_members: false });
        to.write_all(bracket)
    }

    /// Begins an item of an array, or a key of an object.
    fn member<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> Result<()> {
        if let Some(container) = self.open.last_mut() {
            container.has_members = true;
        }
        if !first {
            to.write_all(b",")?;
        }
        if self.is_indented() { self.new_line(to) } else { Ok(()) }
    }

    fn close<W: ?Sized + Write>(&mut self, to: &mut W, bracket: &[u8]) -> Result<()> {
        if self.open.pop().is_some_and(|closed| closed.is_indented && closed.has_members) {
            self.new_line(to)?;
        }
        to.write_all(bracket)
    }

    /// Whether the innermost open container has a line for each member.
    fn is_indented(&self) -> bool {
        self.open.last().is_none_or(|container| container.is_indented)
    }

    fn new_line<W: ?Sized + Write>(&self, to: &mut W) -> Result<()> {
        to.write_all(b"\n")?;
        for _ in &self.open {
            to.write_all(b"\t")?;
        }
        Ok(())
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
        to.write_all(if self.is_indented() { b": " } else { b":" })
    }

    fn end_object<W: ?Sized + Write>(&mut self, to: &mut W) -> Result<()> {
        self.close(to, b"}")
    }
}
