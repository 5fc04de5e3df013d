//! ARFF's words: bare, or in either kind of quote with backslash escapes.

use std::borrow::Cow;
use std::str::Chars;

use crate::error::{Fault, quote, refuse};

pub(super) struct Word<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

impl Word<'_> {
    pub fn is_absent(&self) -> bool {
        self.text.is_empty() && !self.quoted
    }
}

/// Whether Weka takes this byte for a gap between words.
pub(super) fn is_gap(byte: u8) -> bool {
    byte <= b' ' || byte == b','
}

/// What is left of a line.
#[derive(Clone, Copy)]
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

    /// Steps over blanks and commas, which Weka does not tell apart.
    pub fn skip_gaps(&mut self) {
        self.0 = self.0.trim_start_matches(|c| u8::try_from(c).is_ok_and(is_gap));
    }

    /// The next word as Weka's tokenizer reads it. It is bare and empty at a brace or at the end.
    pub fn token(&mut self) -> Result<Word<'a>, Fault> {
        self.skip_gaps();
        self.word(|byte| is_gap(byte) || b"{}'\"%".contains(&byte))
    }

    /// The next word. A bare one runs to a `%` after a blank, or to an ASCII byte that `ends` it.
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
                    Some('a') => '\x07',
                    Some('b') => '\x08',
                    Some('f') => '\x0c',
                    Some('v') => '\x0b',
                    Some(first @ '0'..='7') => octal(first, &mut characters),
                    Some(other) => other,
                    None => break,
                },
                other => other,
            });
        }
        refuse!("the quote before {} is never closed; close it on the same line", quote(inside))
    }
}

/// The character of an escape of up to three octal digits, which is at most `\377`.
fn octal(first: char, rest: &mut Chars<'_>) -> char {
    let mut code = first as u8 - b'0';
    for _ in 0..if first <= '3' { 2 } else { 1 } {
        let Some(digit) = rest.clone().next().and_then(|next| next.to_digit(8)) else { break };
        code = code * 8 + digit as u8;
        rest.next();
    }
    // NUL separates cells once they are read.
    if code == 0 { ' ' } else { code.into() }
}
