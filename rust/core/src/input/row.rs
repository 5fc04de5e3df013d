//! One request's features.

use std::borrow::Cow;

use super::features::Features;
use crate::base::{Error, MAX_VALUE, Result, ensure, filled, hash, vec_with_room};

/// A row, dense or sparse. A sparse row's columns ascend and are distinct. NaN is a missing value.
#[derive(Debug, Clone, Default)]
pub struct Row {
    pub(super) dense: bool,
    pub(super) columns: Vec<u32>,
    pub(super) values: Vec<f64>,
    /// The features of a schema, ascending, that were given a value which is none of their
    /// categories. Only a ledger's metrics use them.
    pub unmatched: Box<[u32]>,
}

/// Equal values make equal rows, however they are held. Missing values are equal.
impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        let key = |(column, x): (u32, f64)| (column, (!x.is_nan()).then_some(x));
        self.nonzeros().map(key).eq(other.nonzeros().map(key))
    }
}

impl Row {
    pub fn dense(values: Vec<f64>) -> Self {
        Self { dense: true, values, ..Self::default() }
    }

    /// A row from columns and values in any order. Those of one column add up.
    pub fn sparse(entries: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let (columns, values) = entries.into_iter().unzip();
        let mut row = Self { columns, values, ..Self::default() };
        row.sort_columns();
        row
    }

    pub(super) fn sort_columns(&mut self) {
        if self.columns.is_sorted_by(|a, b| a < b) {
            return;
        }
        let mut entries: Vec<_> = self.columns.drain(..).zip(self.values.drain(..)).collect();
        entries.sort_by_key(|entry| entry.0);
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            self.columns.push(run[0].0);
            self.values.push(run.iter().map(|entry| entry.1).sum());
        }
    }

    /// Every value, if the row is dense.
    pub fn as_dense(&self) -> Option<&[f64]> {
        self.dense.then_some(&self.values)
    }

    /// The columns that a sparse row holds, zeros included.
    pub(crate) fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The number of values held, zeros included.
    pub fn stored(&self) -> usize {
        self.values.len()
    }

    /// The value in a column of a row that has been checked.
    pub(crate) fn value(&self, column: u32) -> f64 {
        if self.dense {
            return self.values.get(column as usize).copied().unwrap_or(0.0);
        }
        self.columns.binary_search(&column).map_or(0.0, |at| self.values[at])
    }

    /// The row as it would be with only the first so many columns, which it has if it is dense.
    pub(crate) fn head(&self, width: usize) -> Cow<'_, Self> {
        let len = if self.dense {
            width
        } else {
            self.columns.partition_point(|&column| (column as usize) < width)
        };
        if len >= self.values.len() {
            return Cow::Borrowed(self);
        }
        let columns = self.columns.get(..len).unwrap_or_default().to_vec();
        Cow::Owned(Self {
            dense: self.dense,
            columns,
            values: self.values[..len].to_vec(),
            ..Self::default()
        })
    }

    /// The columns from `start` on whose values are neither zero nor missing, with those values.
    pub(crate) fn tail(&self, start: usize) -> impl Iterator<Item = (u32, f64)> {
        let first = if self.dense {
            start
        } else {
            self.columns.partition_point(|&column| (column as usize) < start)
        };
        (first..self.values.len())
            .map(|i| (self.column_at(i), self.values[i]))
            .filter(|entry| entry.1.abs() > 0.0)
    }

    fn column_at(&self, i: usize) -> u32 {
        if self.dense { i as u32 } else { self.columns[i] }
    }

    /// The columns and values that are not zero, in order.
    #[inline]
    pub fn nonzeros(&self) -> impl Iterator<Item = (u32, f64)> {
        let values = self.values.iter().enumerate().filter(|(_, value)| **value != 0.0);
        values.map(|(i, &value)| (self.column_at(i), value))
    }

    /// A copy that holds only the values that are not zero, in no more memory than they need.
    pub(crate) fn compact(&self) -> Result<Self> {
        let (count, what) = (self.nonzeros().count(), "a row");
        let mut parts = (vec_with_room(count, what)?, vec_with_room(count, what)?);
        parts.extend(self.nonzeros());
        Ok(Self { columns: parts.0, values: parts.1, ..Self::default() })
    }

    /// The same values, in whichever form takes less memory for a row of this width.
    pub(crate) fn tight(self, width: usize) -> Result<Self> {
        let dense = 3 * self.nonzeros().count() >= 2 * width;
        if dense && !self.dense {
            let mut values = filled(0.0, width, "a row")?;
            self.nonzeros().for_each(|(column, value)| values[column as usize] = value);
            return Ok(Self::dense(values));
        }
        if dense || !self.dense { Ok(self) } else { self.compact() }
    }

    /// A stable hash of the values that are not zero.
    pub(crate) fn fingerprint(&self) -> u64 {
        let values = self.values.iter().enumerate();
        let shares = values.map(|(i, &x)| hash::value_share(self.column_at(i) as usize, x));
        shares.fold(0, u64::wrapping_add)
    }

    /// Refuses a row of the wrong length, or with a value that cannot be learned from.
    pub(crate) fn check(&self, features: &Features, allow_missing: bool) -> Result<()> {
        let (len, width) = (self.values.len(), features.width());
        if self.dense {
            ensure!(
                features.takes(len),
                "x has {len} values, but the learner has {width} features"
            );
        } else if let Some(&last) = self.columns.last() {
            ensure!((last as usize) < width, "x has column {last}, beyond the {width} features");
        }
        if self.values.iter().fold(true, |fine, x| fine & (x.abs() <= MAX_VALUE)) {
            return Ok(());
        }
        let bad = |x: &f64| x.abs() > MAX_VALUE || (x.is_nan() && !allow_missing);
        let Some(i) = self.values.iter().position(bad) else { return Ok(()) };
        let (place, value) = (features.describe(self.column_at(i) as usize), self.values[i]);
        Err(Error::Value(if value.is_nan() {
            format!(
                "x is NaN or missing in {place}: give a number, or build the learner with \
                 missing=\"mean\""
            )
        } else {
            format!("x is {value:e} in {place}: values must be finite and within ±1e30")
        }))
    }

    pub(crate) fn nbytes(&self) -> usize {
        size_of::<Self>() + self.columns.capacity() * 4 + self.values.capacity() * 8
    }
}
