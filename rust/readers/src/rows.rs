//! Rows of numbers, gathered in compressed sparse row form.

use crate::MAX_VALUE;
use crate::error::{Fault, quote, refuse};

/// Row `i` is `indptr[i]..indptr[i + 1]` of `indices` and `values`. Within a row, indices rise
/// and no value is zero. NaN stands for a missing value.
#[derive(Debug)]
pub struct SparseRows {
    pub values: Vec<f64>,
    pub indices: Vec<i32>,
    pub indptr: Vec<i64>,
}

impl Default for SparseRows {
    fn default() -> Self {
        Self { values: Vec::new(), indices: Vec::new(), indptr: vec![0] }
    }
}

impl SparseRows {
    pub fn rows(&self) -> usize {
        self.indptr.len() - 1
    }

    /// Appends `entries`, which may be in any order, as a row.
    pub(crate) fn push_row(&mut self, entries: &mut [(i32, f64)]) -> Result<(), Fault> {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.sort_unstable_by_key(|entry| entry.0);
            if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                refuse!("index {} occurs twice in this row; keep one of the two", pair[0].0);
            }
        }
        self.values.try_reserve(entries.len())?;
        self.indices.try_reserve(entries.len())?;
        for &(index, value) in entries.iter().filter(|entry| entry.1 != 0.0) {
            self.indices.push(index);
            self.values.push(value);
        }
        push(&mut self.indptr, self.values.len() as i64)
    }
}

/// `Vec::push`, with an error in place of an abort when memory runs out.
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Fault> {
    items.try_reserve(1)?;
    items.push(item);
    Ok(())
}

/// A feature's value, or NaN if it is missing.
pub(crate) fn parse_value(text: &str) -> Result<f64, Fault> {
    match text.parse::<f64>() {
        Ok(value) if value.abs() > MAX_VALUE => {
            refuse!(
                "{} is infinite or beyond ±1e30; correct it, or write ? for missing",
                quote(text)
            )
        }
        Ok(value) => Ok(value),
        Err(_) if ["?", "na", "n/a", "null"].iter().any(|word| text.eq_ignore_ascii_case(word)) => {
            Ok(f64::NAN)
        }
        Err(_) => {
            refuse!("{} is not a number; write one such as 0.5, or ? for missing", quote(text))
        }
    }
}

/// A whole number, which saturates so that a huge one is reported as beyond a limit.
pub(crate) fn parse_count(text: &str) -> Option<u64> {
    if text.is_empty() {
        return None;
    }
    text.bytes().try_fold(0_u64, |count, byte| {
        byte.is_ascii_digit().then(|| count.saturating_mul(10).saturating_add((byte - b'0').into()))
    })
}
