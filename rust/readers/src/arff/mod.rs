//! Weka's ARFF, with dense and sparse rows. Which attributes are labels is for the caller to say.
//!
//! A row is read as Weka's tokenizer reads it: blanks and commas both separate, and an unquoted `%`
//! starts a comment. A row that Weka would refuse is split at its commas alone, since other tools
//! write bare text with blanks or apostrophes in it, and nothing at all for a missing value.

mod attribute;
mod words;

pub use attribute::{Attribute, Kind};
use words::Words;

use crate::error::{Fault, ReadError, quote, refuse};
use crate::rows::{SparseRows, parse_count, push};
use crate::{MAX_FEATURES, MAX_LABELS};

#[derive(Debug, Default)]
pub struct Arff {
    /// All that follows `@relation`, where MEKA keeps its options.
    pub relation: String,
    pub attributes: Vec<Attribute>,
    /// A column for each attribute, stored as its [`Kind`] says.
    pub rows: SparseRows,
    /// The line of each row.
    pub lines: Vec<i64>,
    /// Whether any row was written in braces.
    pub sparse: bool,
    /// Whether any row had a weight, which is not kept.
    pub weighted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Section {
    #[default]
    Title,
    Header,
    NominalValues,
    Data,
}

#[derive(Debug, Default)]
pub struct Reader {
    line: u64,
    section: Section,
    file: Arff,
    entries: Vec<(i32, f64)>,
}

impl Reader {
    /// Reads whole lines.
    pub fn feed(&mut self, text: &str) -> Result<(), ReadError> {
        for line in text.lines() {
            self.line += 1;
            self.read_line(line.trim()).map_err(|fault| fault.at(self.line))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Arff, ReadError> {
        if self.section == Section::Data {
            return Ok(self.file);
        }
        let problem = "the file ends before @data; if it is whole, put @data above the rows";
        Err(ReadError::Broken { line: self.line, problem: problem.into() })
    }

    fn read_line(&mut self, line: &str) -> Result<(), Fault> {
        let mut words = Words(line);
        if words.at_end() || line.starts_with("```") {
            return Ok(());
        }
        match self.section {
            Section::Title if !line.starts_with('@') => Ok(()),
            Section::Title | Section::Header => self.read_declaration(&mut words),
            Section::NominalValues if line.starts_with('@') => {
                refuse!("the list of values above is never closed; end it with }}")
            }
            Section::NominalValues => self.read_nominal_values(&mut words),
            Section::Data => self.read_row(&mut words),
        }
    }

    fn read_declaration(&mut self, words: &mut Words<'_>) -> Result<(), Fault> {
        self.section = Section::Header;
        let keyword =
            words.word(|byte| byte.is_ascii_whitespace() || b"'\"%".contains(&byte))?.text;
        match keyword.to_ascii_lowercase().as_str() {
            "@relation" => words.0.trim().clone_into(&mut self.file.relation),
            "@attribute" => {
                if self.file.attributes.len() as u64 >= MAX_FEATURES + MAX_LABELS {
                    refuse!("there are more than the limit of {MAX_FEATURES} features; drop some");
                }
                let attribute = Attribute::declare(words, self.line)?;
                let nominal = attribute.kind == Kind::Nominal;
                push(&mut self.file.attributes, attribute)?;
                if nominal {
                    self.read_nominal_values(words)?;
                }
            }
            "@data" if self.file.attributes.is_empty() => {
                refuse!("no attribute is declared; put an @attribute line for each above @data")
            }
            "@data" if !words.at_end() => {
                refuse!("text follows @data; start the rows on the next line")
            }
            "@data" => self.section = Section::Data,
            _ => refuse!(
                "expected @attribute or @data, not {}; start a comment with %, and put @data \
                 above the rows",
                quote(&keyword)
            ),
        }
        Ok(())
    }

    fn read_nominal_values(&mut self, words: &mut Words<'_>) -> Result<(), Fault> {
        if let Some(attribute) = self.file.attributes.last_mut() {
            let closed = attribute.read_values(words)?;
            if closed && attribute.values.is_empty() {
                refuse!(
                    "attribute {} has no values; list them, as in {{a,b}}",
                    quote(&attribute.name)
                );
            }
            self.section = if closed { Section::Header } else { Section::NominalValues };
        }
        Ok(())
    }

    fn read_row(&mut self, words: &mut Words<'_>) -> Result<(), Fault> {
        let sparse = words.take('{');
        self.file.sparse |= sparse;
        let start = *words;
        if self.read_tokens(words, sparse).and_then(|()| self.end_row(words)).is_err() {
            *words = start;
            self.forget_row();
            if sparse { self.read_sparse(words) } else { self.read_dense(words) }?;
            self.end_row(words)?;
        }
        push(&mut self.file.lines, self.line as i64)?;
        let stored = self.file.rows.push_row(&mut self.entries);
        self.entries.clear();
        stored
    }

    fn read_tokens(&mut self, words: &mut Words<'_>, sparse: bool) -> Result<(), Fault> {
        let count = self.file.attributes.len();
        while sparse || self.entries.len() < count {
            let mut index = self.entries.len();
            if sparse {
                words.skip_gaps();
                if words.take('}') {
                    break;
                }
                index = self.index(&words.token()?.text)?;
            }
            let word = words.token()?;
            if word.is_absent() {
                refuse!("a value is absent");
            }
            push(&mut self.entries, (index as i32, self.file.attributes[index].encode(word)?))?;
        }
        Ok(())
    }

    /// Drops the entries of a row that is to be read again, and the texts that they added.
    fn forget_row(&mut self) {
        for (index, value) in self.entries.drain(..) {
            let attribute = &mut self.file.attributes[index as usize];
            if attribute.kind == Kind::Text && !value.is_nan() {
                attribute.values.pop();
            }
        }
    }

    fn index(&self, word: &str) -> Result<usize, Fault> {
        let count = self.file.attributes.len();
        match parse_count(word) {
            Some(index) if index < count as u64 => Ok(index as usize),
            _ => refuse!(
                "{} is not an attribute's index; write {{index value, ...}} with indices from 0 \
                 to {}",
                quote(word),
                count - 1
            ),
        }
    }

    /// Reads the weight, if there is one, and sees that nothing follows.
    fn end_row(&mut self, words: &mut Words<'_>) -> Result<(), Fault> {
        words.skip_gaps();
        if words.take('{') {
            let weight = words.word(|byte| byte == b'}')?.text;
            if weight.parse::<f64>().is_err() {
                refuse!(
                    "{} is not a row's weight; quote any value that has a brace",
                    quote(&weight)
                );
            }
            words.take('}');
            words.skip_gaps();
            self.file.weighted = true;
        }
        if !words.at_end() {
            refuse!(
                "the row goes on with {} after its {} attributes; quote any value that has a comma",
                quote(words.0),
                self.file.attributes.len()
            );
        }
        Ok(())
    }

    fn read_dense(&mut self, words: &mut Words<'_>) -> Result<(), Fault> {
        let count = self.file.attributes.len();
        let has_commas = words.0.contains(',');
        for (index, attribute) in self.file.attributes.iter_mut().enumerate() {
            if index > 0 && !words.take(',') && words.at_end() {
                refuse!(
                    "the row has {index} values for {count} attributes; complete it, with ? for \
                     a missing value"
                );
            }
            // Blanks separate values too, but between commas a bare text may hold them.
            let spaced = !has_commas || attribute.kind == Kind::Numeric;
            let weighs = index + 1 == count && attribute.kind != Kind::Text;
            let word = words.word(|byte| {
                byte == b','
                    || (spaced && byte.is_ascii_whitespace())
                    || (weighs && byte == b'{')
                    || (byte == b'%' && attribute.kind == Kind::Numeric)
            })?;
            push(&mut self.entries, (index as i32, attribute.encode(word)?))?;
        }
        Ok(())
    }

    fn read_sparse(&mut self, words: &mut Words<'_>) -> Result<(), Fault> {
        while !words.take('}') {
            if words.at_end() {
                refuse!("the sparse row is never closed; if it is whole, end it with }}");
            }
            let word = words.word(|byte| byte.is_ascii_whitespace() || b",}".contains(&byte))?.text;
            let index = self.index(&word)?;
            let value = words.word(|byte| byte == b',' || byte == b'}')?;
            if value.is_absent() {
                refuse!("index {index} has no value; write {{index value, ...}}");
            }
            let value = self.file.attributes[index].encode(value)?;
            push(&mut self.entries, (index as i32, value))?;
            words.take(',');
        }
        Ok(())
    }
}
