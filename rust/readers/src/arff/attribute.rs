//! An attribute's declaration, and the number that each of its values is stored as.

use std::collections::HashMap;

use super::words::{Word, Words};
use crate::error::{Fault, quote, refuse};
use crate::rows::{parse_value, push};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Stored as itself.
    Numeric,
    /// Stored as a position in `values`, which holds the declared values.
    Nominal,
    /// Stored as a position in `values`, which holds the empty string and then each text met.
    Text,
    /// Not stored.
    Date,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: String,
    pub kind: Kind,
    pub values: Vec<String>,
    pub line: u64,
    positions: HashMap<String, usize>,
    loose_positions: HashMap<String, Option<usize>>,
}

impl Attribute {
    /// Reads what follows `@attribute`, up to the opening brace of a nominal one.
    pub(super) fn declare(words: &mut Words<'_>, line: u64) -> Result<Self, Fault> {
        let name = words.word(|byte| byte.is_ascii_whitespace() || byte == b'{')?.text.into_owned();
        let kind = if words.take('{') {
            Kind::Nominal
        } else {
            let word = words.word(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii())?.text;
            match word.to_ascii_lowercase().as_str() {
                "numeric" | "real" | "integer" => Kind::Numeric,
                "string" => Kind::Text,
                "date" => Kind::Date,
                "relational" => refuse!(
                    "attribute {} is relational (multi-instance); flatten each bag to one row",
                    quote(&name)
                ),
                _ => refuse!(
                    "attribute {} has the type {}; write numeric, string, date or {{a,b}}, and \
                     quote a name that has spaces",
                    quote(&name),
                    quote(&word)
                ),
            }
        };
        let values = if kind == Kind::Text { vec![String::new()] } else { Vec::new() };
        Ok(Self {
            name,
            kind,
            values,
            line,
            positions: HashMap::new(),
            loose_positions: HashMap::new(),
        })
    }

    /// Reads nominal values, and says whether their list is closed: it may go on for lines.
    pub(super) fn read_values(&mut self, words: &mut Words<'_>) -> Result<bool, Fault> {
        // Weka also takes blanks between values, and a list with no comma can only mean that.
        let spaced = !words.0.contains(',');
        while !words.at_end() {
            if words.take('}') {
                return Ok(true);
            }
            if words.take(',') {
                continue;
            }
            let word =
                words.word(|b| b",}\t".contains(&b) || (spaced && b.is_ascii_whitespace()))?;
            let position = self.values.len();
            self.positions.entry(word.text.to_string()).or_insert(position);
            self.loose_positions
                .entry(loosely(&word.text))
                .and_modify(|shared| *shared = None)
                .or_insert(Some(position));
            push(&mut self.values, word.text.into_owned())?;
        }
        Ok(false)
    }

    /// The number that `word` is stored as; NaN if it is missing.
    pub(super) fn encode(&mut self, word: Word<'_>) -> Result<f64, Fault> {
        let text = word.text.as_ref();
        if !word.quoted && matches!(text, "?" | "") {
            return Ok(f64::NAN);
        }
        match self.kind {
            Kind::Numeric => parse_value(text.trim_ascii()).map_err(|fault| match fault {
                Fault::Broken(problem) => {
                    Fault::Broken(format!("in {}, {problem}", quote(&self.name)))
                }
                Fault::OutOfMemory => fault,
            }),
            Kind::Date => Ok(0.0),
            Kind::Text => {
                push(&mut self.values, word.text.into_owned())?;
                Ok((self.values.len() - 1) as f64)
            }
            Kind::Nominal => match self.position(text) {
                Some(position) => Ok(position as f64),
                None if text == "?" => Ok(f64::NAN),
                None => refuse!(
                    "{} is not a value of {}; correct it, or add it to the list on line {}",
                    quote(text),
                    quote(&self.name),
                    self.line
                ),
            },
        }
    }

    fn position(&self, text: &str) -> Option<usize> {
        if self.values.len() <= 4
            && let Some(position) = self.values.iter().position(|value| value == text)
        {
            return Some(position);
        }
        self.positions.get(text).copied().or_else(|| *self.loose_positions.get(&loosely(text))?)
    }
}

/// One spelling for `Red` and `red`, and for `1`, `1.0`, `TRUE` and `yes`.
fn loosely(text: &str) -> String {
    let lower = text.trim().to_lowercase();
    match lower.as_str() {
        "true" | "yes" => "1".into(),
        "false" | "no" => "0".into(),
        _ => lower.parse::<f64>().map_or(lower, |number| number.to_string()),
    }
}
