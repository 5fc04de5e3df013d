//! Multilabel LIBSVM: `label,label index:value …`, under an optional `rows features labels`.

use crate::error::{Fault, ReadError, quote, refuse};
use crate::rows::{SparseRows, parse_count, parse_value, push};
use crate::{MAX_FEATURES, MAX_LABELS};

/// The first line of the Extreme Classification Repository's form.
#[derive(Clone, Copy, Debug)]
struct Header {
    line: u64,
    rows: u64,
    features: u64,
}

/// The numbers that a file uses for its features, or for its labels.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    has_zero: bool,
    highest: Option<u64>,
}

impl Span {
    /// Notes `number`, which must be among `limit` numbers counted from 0 or from 1.
    fn admit(&mut self, number: u64, limit: u64) -> bool {
        self.has_zero |= number == 0;
        self.highest = self.highest.max(Some(number));
        self.highest < Some(limit + u64::from(!self.has_zero))
    }

    /// The first number, and how many there are. A stated count is from 0 wherever that fits.
    fn numbering(self, stated: Option<u64>) -> Numbering {
        let end = self.highest.map_or(0, |highest| highest + 1);
        let first = u64::from(!self.has_zero && end > stated.unwrap_or(0));
        Numbering { first, count: stated.unwrap_or(end - first) }
    }
}

/// Column `j` is what the file calls `first + j`.
#[derive(Clone, Copy, Debug)]
pub struct Numbering {
    pub first: u64,
    pub count: u64,
}

#[derive(Debug)]
pub struct Libsvm {
    pub features: SparseRows,
    pub feature_numbering: Numbering,
    /// 1 for each label of a row. A row whose labels are unknown has a NaN.
    pub labels: SparseRows,
    pub label_numbering: Numbering,
}

#[derive(Debug, Default)]
pub struct Reader {
    line: u64,
    header: Option<Header>,
    label_count: Option<u64>,
    features: SparseRows,
    feature_span: Span,
    labels: SparseRows,
    label_span: Span,
    /// For each blank line under a header, how many rows came before it.
    blanks: Vec<usize>,
    entries: Vec<(i32, f64)>,
}

impl Reader {
    /// `label_count` is for a file that does not use its last labels.
    pub fn new(label_count: Option<u64>) -> Self {
        Self { label_count: label_count.map(|count| count.min(MAX_LABELS)), ..Self::default() }
    }

    /// Reads whole lines.
    pub fn feed(&mut self, text: &str) -> Result<(), ReadError> {
        for line in text.lines() {
            self.line += 1;
            self.read_line(line).map_err(|fault| fault.at(self.line))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Libsvm, ReadError> {
        if let Some(header) = self.header {
            self.match_row_count(header.rows).map_err(|fault| fault.at(header.line))?;
        }
        let feature_numbering = self.feature_span.numbering(self.header.map(|h| h.features));
        let label_numbering = self.label_span.numbering(self.label_count);
        for (rows, numbering) in
            [(&mut self.features, feature_numbering), (&mut self.labels, label_numbering)]
        {
            for index in &mut rows.indices {
                *index = (*index - numbering.first as i32).max(0);
            }
        }
        Ok(Libsvm {
            features: self.features,
            feature_numbering,
            labels: self.labels,
            label_numbering,
        })
    }

    fn read_line(&mut self, whole: &str) -> Result<(), Fault> {
        let line = whole.split_once('#').map_or(whole, |(before, _)| before);
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            if self.header.is_some() && !whole.contains('#') {
                push(&mut self.blanks, self.features.rows())?;
            }
            return Ok(());
        }
        if line.starts_with("```") || line.starts_with('%') {
            return Ok(());
        }
        if self.header.is_none() && self.features.rows() == 0 && self.read_header(line)? {
            return Ok(());
        }
        // The labels end where the word that holds the first colon begins.
        let pairs = line.find(':').map_or(line.len(), |colon| {
            line[..colon].rfind([' ', '\t']).map_or(0, |space| space + 1)
        });
        self.read_labels(line[..pairs].trim_end())?;
        self.read_features(&line[pairs..])
    }

    fn read_header(&mut self, line: &str) -> Result<bool, Fault> {
        let counts: Option<Vec<u64>> =
            line.split_ascii_whitespace().take(4).map(parse_count).collect();
        let (rows, features, labels) = match counts.as_deref() {
            Some(&[rows, features, labels]) => (rows, features, labels),
            Some([_, _]) => refuse!(
                "two counts head a file of features alone or labels alone; use the form that has \
                 both, headed 'rows features labels'"
            ),
            _ => return Ok(false),
        };
        if features > MAX_FEATURES || labels > MAX_LABELS {
            refuse!(
                "the header {} asks for more than the limit of {MAX_FEATURES} features or \
                 {MAX_LABELS} labels; it should read 'rows features labels'",
                quote(line)
            );
        }
        if let Some(asked) = self.label_count.filter(|&asked| asked != labels) {
            refuse!("the header gives {labels} labels, not {asked}; leave the count of labels out");
        }
        self.header = Some(Header { line: self.line, rows, features });
        self.label_count = Some(labels);
        Ok(true)
    }

    fn read_labels(&mut self, text: &str) -> Result<(), Fault> {
        self.entries.clear();
        if text == "?" {
            return self.labels.push_row(&mut [(0, f64::NAN)]);
        }
        let limit = self.label_count.unwrap_or(MAX_LABELS);
        for word in text.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let Some(label) = parse_label(word) else {
                refuse!(
                    "{} is not a label; a row is 'label,label index:value ...', with labels \
                     numbered from 0 or from 1",
                    quote(word)
                );
            };
            if !self.label_span.admit(label, limit) {
                return Err(beyond("label", word, self.label_count, MAX_LABELS));
            }
            push(&mut self.entries, (label as i32, 1.0))?;
        }
        self.entries.sort_unstable_by_key(|entry| entry.0);
        self.entries.dedup();
        self.labels.push_row(&mut self.entries)
    }

    fn read_features(&mut self, text: &str) -> Result<(), Fault> {
        self.entries.clear();
        let stated = self.header.map(|header| header.features);
        for word in text.split_ascii_whitespace() {
            let colon = word.bytes().position(|byte| byte == b':').unwrap_or(0);
            let Some(index) = parse_count(&word[..colon]) else {
                if word.starts_with("qid:") {
                    continue;
                }
                refuse!("{} is not a feature; write index:value, such as 3:0.5", quote(word));
            };
            if !self.feature_span.admit(index, stated.unwrap_or(MAX_FEATURES)) {
                return Err(beyond("feature", &word[..colon], stated, MAX_FEATURES));
            }
            push(&mut self.entries, (index as i32, parse_value(&word[colon + 1..])?))?;
        }
        self.features.push_row(&mut self.entries)
    }

    /// A row with no label and no feature is a blank line, so only the count tells it from one.
    fn match_row_count(&mut self, stated: u64) -> Result<(), Fault> {
        let found = self.features.rows();
        let inner = self.blanks.partition_point(|&before| before < found);
        match stated.checked_sub(found as u64).map(|lacking| lacking as usize) {
            Some(0) => Ok(()),
            Some(lacking) if (inner..=self.blanks.len()).contains(&lacking) => {
                for indptr in [&mut self.features.indptr, &mut self.labels.indptr] {
                    indptr.try_reserve(lacking)?;
                    for &before in &self.blanks[..lacking] {
                        indptr.push(indptr[before]);
                    }
                    indptr.sort_unstable();
                }
                Ok(())
            }
            _ => refuse!(
                "the header gives {stated} rows but the file has {found}; if the file is whole, \
                 correct the header"
            ),
        }
    }
}

/// Writers that hold labels as floats print `3.0`, and some print `+1`.
fn parse_label(word: &str) -> Option<u64> {
    parse_count(word).or_else(|| {
        let number: f64 = word.parse().ok()?;
        (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
    })
}

fn beyond(kind: &str, word: &str, stated: Option<u64>, limit: u64) -> Fault {
    let word = quote(word);
    Fault::Broken(match stated {
        Some(count) => format!(
            "{kind} {word} does not fit the stated {count} {kind}s; correct the row or the count"
        ),
        None => format!(
            "{kind} {word} is beyond the limit of {limit} {kind}s; number them from 0 without gaps"
        ),
    })
}
