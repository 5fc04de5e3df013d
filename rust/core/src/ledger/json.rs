//! Lines of JSON that are all printable ASCII, so that no user's text can act on a terminal.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use crate::base::{Id, Result, out_of_memory};

struct Ascii;

impl serde_json::ser::Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte <= b'~') {
            return out.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => out.write_all(&[byte]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

/// Whole lines, in memory that may be refused.
#[derive(Default)]
pub(super) struct Lines(pub Vec<u8>);

impl Write for Lines {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A line that is being written: an object, member by member.
pub(super) struct Line<'a> {
    out: &'a mut Lines,
    start: usize,
    fits: bool,
}

impl Lines {
    pub fn line(&mut self) -> Line<'_> {
        Line { start: self.0.len(), out: self, fits: true }
    }
}

impl Line<'_> {
    /// A number that is not finite is written as null.
    pub fn member(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.members(&["\"", name, "\":"]);
        self.fits &= value
            .serialize(&mut serde_json::Serializer::with_formatter(&mut *self.out, Ascii))
            .is_ok();
        self
    }

    /// Members that are JSON already, in pieces.
    pub fn members(&mut self, pieces: &[&str]) -> &mut Self {
        let before = if self.out.0.len() == self.start { "{" } else { "," };
        let mut all = std::iter::once(&before).chain(pieces);
        self.fits &= all.try_for_each(|piece| self.out.write_all(piece.as_bytes())).is_ok();
        self
    }

    /// Ends the line, and gives its length.
    pub fn finish(&mut self) -> Result<usize> {
        if self.fits && self.out.write_all(b"}\n").is_ok() {
            return Ok(self.out.0.len() - self.start);
        }
        Err(out_of_memory::<u8>(2 * self.out.0.len(), "a line of the log"))
    }
}

/// The items that a function gives, as an array.
pub(super) struct List<F>(pub F);

impl<I: IntoIterator<Item: Serialize>, F: Fn() -> I> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Int(number) => out.serialize_i64(*number),
            Self::Str(text) => out.serialize_str(text),
        }
    }
}
