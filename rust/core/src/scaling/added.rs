//! The scaling of columns that were added to a running learner.
//!
//! They are scaled apart from the first columns, and a 0 stays 0, so a row without them is scaled as
//! it always was. A number's scaling follows its first values, and then only a monitor changes it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::fit::mean_and_deviation;
use super::monitor::Findings;
use super::{Fitted, REACH, Scaled, Scaler, damp, length, multiply, set_length};
use crate::base::hash::mix;
use crate::base::{Result, choice, reserve};
use crate::input::{Added, Features, Kind, Row};

/// The values after which a number's scaling is frozen.
pub(crate) const FROZEN: u64 = 256;
/// The fewest values on which a number is centred.
const CENTRED: u64 = 16;
/// More numbers than this in one addition are taken for the counts of a text.
const MOST_NUMBERS: usize = 4096;

choice!(Content, "content", Numbers = "numbers", Flags = "flags", Words = "words");

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Extended {
    /// For the first `width` columns.
    pub first: Scaler,
    pub width: usize,
    pub spans: Vec<Span>,
    /// The numbers that have had a value.
    pub numbers: BTreeMap<u32, Number>,
}

/// The columns from the end of the span before.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Span {
    pub end: usize,
    pub content: Content,
    /// The size of one feature: 1/√n, for a learner that then had n.
    pub share: f64,
}

/// Of a column's values other than 0.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Number {
    pub count: u64,
    /// Until it is frozen.
    pub values: Vec<f64>,
    /// Its mean and deviation, as last fitted.
    pub fit: [f64; 2],
    /// What is taken off a value, and what it is then divided by.
    centre: f64,
    scale: f64,
}

impl Number {
    /// A column is centred only if 0 is far from its values, and so can only be an absence.
    pub fn new(count: u64, values: Vec<f64>, fit: [f64; 2]) -> Self {
        let [mean, deviation] = fit;
        let (centre, scale) = if deviation == mean.abs() {
            // It was constant.
            (0.0, deviation)
        } else if count >= CENTRED && mean.abs() > 2.5 * deviation && deviation > 1e-9 * mean.abs()
        {
            (mean, deviation)
        } else {
            (0.0, mean.hypot(deviation))
        };
        Self { count, values, fit, centre, scale }
    }

    fn is_frozen(&self) -> bool {
        self.count >= FROZEN
    }

    /// Of more values than are kept, as a whole catalogue brings, each is as likely to be.
    fn add(&mut self, x: f64) {
        self.count += 1;
        if self.count <= FROZEN {
            self.values.push(x);
        } else if let Some(kept) = self.values.get_mut((mix(self.count) % self.count) as usize) {
            *kept = x;
        }
    }

    fn fit(&mut self) {
        let fit = mean_and_deviation(&self.values).map_or([0.0, 1.0], Into::into);
        let values = if self.is_frozen() { Vec::new() } else { std::mem::take(&mut self.values) };
        *self = Self::new(self.count, values, fit);
    }
}

impl Scaler {
    /// That of the first columns.
    pub fn first(&self) -> &Self {
        self.extended().map_or(self, |extended| &extended.first)
    }

    pub fn extended(&self) -> Option<&Extended> {
        if let Self::Extended(extended) = self { Some(extended) } else { None }
    }

    /// How many of so many columns are the first.
    pub fn first_width(&self, width: usize) -> usize {
        self.extended().map_or(width, |extended| extended.width)
    }

    pub fn with_first(&self, first: Self) -> Self {
        let Some(Extended { width, spans, numbers, .. }) = self.extended() else { return first };
        Self::Extended(Box::new(Extended {
            first,
            width: *width,
            spans: spans.clone(),
            numbers: numbers.clone(),
        }))
    }

    /// A row, less the columns that were added.
    #[inline]
    pub fn first_part<'a>(&self, row: &'a Row) -> Cow<'a, Row> {
        self.extended().map_or(Cow::Borrowed(row), |extended| row.head(extended.width))
    }

    /// The same, for features that have just gained some columns.
    pub fn with_added(&self, added: &Added, now: &Features) -> Self {
        let mut end = now.width() - added.width();
        let first = || Extended {
            first: self.clone(),
            width: end,
            spans: Vec::new(),
            numbers: BTreeMap::new(),
        };
        let mut extended = self.extended().cloned().unwrap_or_else(first);
        let (features, numbers) = match now {
            _ if added.width() > MOST_NUMBERS && !matches!(now, Features::Named(_)) => {
                (1, Content::Words)
            }
            Features::Named(schema) => (schema.columns().len(), Content::Numbers),
            _ => (now.width(), Content::Numbers),
        };
        let mut push = |width: usize, content| {
            end += width;
            extended.spans.push(Span { end, content, share: (features as f64).sqrt().recip() });
        };
        match added {
            Added::Categories(_, categories) => push(categories.len(), Content::Flags),
            Added::Features(Features::Named(schema)) => {
                for column in schema.columns() {
                    match &column.kind {
                        Kind::Number => push(1, Content::Numbers),
                        Kind::Categories { listed, .. } => push(listed.len(), Content::Flags),
                        Kind::Text(buckets) => push(*buckets, Content::Words),
                    }
                }
            }
            Added::Features(features) => push(features.width(), numbers),
        }
        Self::Extended(Box::new(extended))
    }

    /// Whether a row has a number whose scaling is not yet frozen.
    #[inline]
    pub fn learns_from(&self, row: &Row) -> bool {
        self.extended().is_some_and(|it| row.tail(it.width).any(|(column, _)| it.is_open(column)))
    }

    /// Whether any row could.
    pub fn is_learning(&self) -> bool {
        self.extended().is_some_and(|it| {
            let starts = std::iter::once(it.width).chain(it.spans.iter().map(|span| span.end));
            let numbers =
                it.spans.iter().zip(starts).filter(|(span, _)| span.content == Content::Numbers);
            let count: usize = numbers.map(|(span, start)| span.end - start).sum();
            it.numbers.values().filter(|number| number.is_frozen()).count() < count
        })
    }

    /// Takes in the rows that `each` visits, and says whether any row is now scaled otherwise. A
    /// number is fitted again whenever its values have doubled.
    pub fn observe(&mut self, each: impl FnOnce(&mut dyn FnMut(&Row))) -> bool {
        let Self::Extended(extended) = self else { return false };
        let mut before = BTreeMap::new();
        each(&mut |row| {
            for (column, x) in row.tail(extended.width) {
                if before.contains_key(&column) || extended.is_open(column) {
                    let number = extended.numbers.entry(column).or_default();
                    before.entry(column).or_insert(number.count);
                    number.add(x);
                }
            }
        });
        let mut changed = false;
        for (column, before) in before {
            if let Some(number) = extended
                .numbers
                .get_mut(&column)
                .filter(|it| it.count.checked_ilog2() > before.checked_ilog2())
            {
                number.fit();
                changed = true;
            }
        }
        changed
    }
}

impl Extended {
    /// The numbers that are frozen, in the form in which a monitor judges standardised columns.
    pub fn frozen(&self) -> Fitted {
        let frozen = self.numbers.iter().filter(|(_, number)| number.is_frozen());
        let (columns, (means, deviations)): (Vec<u32>, _) =
            frozen.map(|(&column, number)| (column, number.fit.into())).unzip();
        Fitted { optional: columns.clone(), columns, means, deviations, ..Fitted::default() }
    }

    /// The same, with the scalings that a monitor found for those numbers.
    pub fn rescaled(&self, found: &Findings) -> Self {
        let mut new = self.clone();
        for rescaling in &found.rescalings {
            if let Some(number) = new.numbers.get_mut(&rescaling.column).filter(|it| it.is_frozen())
            {
                *number =
                    Number::new(number.count, Vec::new(), rescaling.verdict.mean_and_deviation);
            }
        }
        new
    }

    fn span(&self, column: u32) -> Option<&Span> {
        self.spans.get(self.spans.partition_point(|span| span.end <= column as usize))
    }

    fn is_open(&self, column: u32) -> bool {
        self.span(column).is_some_and(|span| span.content == Content::Numbers)
            && self.numbers.get(&column).is_none_or(|number| !number.is_frozen())
    }

    pub(super) fn apply(&self, row: &Row, out: &mut Scaled) -> Result<()> {
        self.first.apply(&row.head(self.width), out)?;
        let (first, count) = (out.values.len(), row.tail(self.width).count());
        reserve(&mut out.columns, count, "a scaled row")?;
        reserve(&mut out.values, count, "a scaled row")?;
        let mut rest = row.tail(self.width).peekable();
        while let Some(span) = rest.peek().and_then(|&(column, _)| self.span(column)) {
            let start = out.values.len();
            while let Some((column, x)) = rest.next_if(|entry| (entry.0 as usize) < span.end) {
                let z = match (span.content, self.numbers.get(&column)) {
                    (Content::Words, _) => x.abs().ln_1p().copysign(x),
                    (Content::Flags, _) => damp(x),
                    (Content::Numbers, Some(number)) => damp((x - number.centre) / number.scale),
                    (Content::Numbers, None) => x.signum(),
                };
                out.push(column, span.share * z);
            }
            if span.content == Content::Words {
                set_length(&mut out.values[start..], span.share);
            }
        }
        let length = length(&out.values[first..]);
        if length > REACH {
            multiply(&mut out.values[first..], REACH / length);
        }
        Ok(())
    }
}
