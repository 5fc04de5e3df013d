//! ARFF's words: bare, or in either kind of quote with backslash escapes.

use std::borrow::Cow;

use crate::error::{Fault, quote, refuse};

pub(super) struct Word<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

/// What is left of a line.
pub(super) struct Words<'a>(pub &'a str);

impl<'a> Words<'a> {
    /// Whether only blanks and a comment are left.
    pub fn at_end(&mut self) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.is_empty() || self.0.starts_with('%')
    }

    /// Steps over `mark` if it is next.
    pub fn take(&mut self, mark: char) -> bool {
        self.0.trim_ascii_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    /// The next word. A bare one runs to a comment, or to an ASCII byte that `ends` it.
    pub fn word(&mut self, ends: impl Fn(u8) -> bool) -> Result<Word<'a>, Fault> {
        let rest = self.0.trim_ascii_start();
        let bytes = rest.as_bytes();
        if let Some(&mark @ (b'\'' | b'"')) = bytes.first() {
            return self.quoted(&rest[1..], mark.into());
        }
        let comment =
            |at: usize| bytes[at] == b'%' && (at == 0 || bytes[at - 1].is_ascii_whitespace());
        let end =
            (0..bytes.len()).find(|&at| ends(bytes[at]) || comment(at)).unwrap_or(bytes.len());
        self.0 = &rest[end..];
        Ok(Word { text: rest[..end].trim_ascii_end().into(), quoted: false })
    }

    fn quoted(&mut self, inside: &'a str, mark: char) -> Result<Word<'a>, Fault> {
        let mut text = String::new();
        let mut characters = inside.chars();
        while let Some(character) = characters.next() {
            if character == mark {
                self.0 = characters.as_str();
                return Ok(Word { text: text.into(), quoted: true });
            }
            text.push(match character {
                '\\' => match characters.next() {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('t') => '\t',
                    Some(other) => other,
                    None => break,
                },
                other => other,
            });
        }
        refuse!("the quote before {} is never closed; close it on the same line", quote(inside))
    }
}
