//! Writes JSON that is all printable ASCII, so that no user's text can act on a terminal.

use std::fmt::{Display, Write};

use crate::Id;

#[derive(Default)]
pub(super) struct Json(pub String);

impl Json {
    /// Something that is JSON as it displays.
    pub fn raw(&mut self, value: impl Display) -> &mut Self {
        // Writing to a string cannot fail.
        let _ = write!(self.0, "{value}");
        self
    }

    /// The name of a member that is not its object's first.
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.0.extend([",\"", name, "\":"]);
        self
    }

    /// The shortest digits that read back as the same number; null for NaN.
    pub fn number(&mut self, value: f64) -> &mut Self {
        if value.is_finite() { self.raw(format_args!("{value:?}")) } else { self.raw("null") }
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.push('"');
        for unit in text.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ (b'"' | b'\\')) => self.0.extend(['\\', byte.into()]),
                Ok(byte @ b' '..=b'~') => self.0.push(byte.into()),
                _ => _ = self.raw(format_args!("\\u{unit:04x}")),
            }
        }
        self.raw('"')
    }

    pub fn id(&mut self, id: &Id) -> &mut Self {
        match id {
            Id::Int(number) => self.raw(number),
            Id::Str(text) => self.text(text),
        }
    }

    pub fn ids<'a>(&mut self, ids: impl IntoIterator<Item = &'a Id>) -> &mut Self {
        self.list(ids, Self::id)
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.0.push('[');
        for (i, item) in items.into_iter().enumerate() {
            if i > 0 {
                self.0.push(',');
            }
            write(self, item);
        }
        self.raw(']')
    }

    pub fn option<T>(
        &mut self,
        value: Option<T>,
        write: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        match value {
            Some(value) => write(self, value),
            None => self.raw("null"),
        }
    }
}
