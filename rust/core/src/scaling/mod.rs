//! From any input row to the row that the model sees.
//!
//! The way a row is scaled depends on the scaler alone, never on whether the row came dense or
//! sparse, so that the same values give the same bits.

pub(crate) mod absent;
pub(crate) mod added;
mod fit;
pub(crate) mod monitor;
pub(crate) mod suspect;

use crate::base::{Result, ensure, reserve};
use crate::input::Row;

pub(crate) use fit::{Sample, fit};

/// Standardised values beyond this grow only with their logarithm, and no row is longer.
const REACH: f64 = 4.0;

/// A scaled row. Its columns ascend, and those left out are zero.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scaled {
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Scaled {
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (u32, f64)> {
        self.columns.iter().copied().zip(self.values.iter().copied())
    }

    fn value(&self, column: u32) -> f64 {
        self.columns.binary_search(&column).map_or(0.0, |at| self.values[at])
    }

    #[inline]
    fn push(&mut self, column: u32, value: f64) {
        self.columns.push(column);
        self.values.push(value);
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Scaler {
    None,
    /// As `None`, but refuses a row longer than 1.
    Bounded,
    Unit,
    Fitted(Fitted),
    Extended(Box<added::Extended>),
}

/// What automatic scaling has learned of the columns.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Fitted {
    /// The n standardised columns, ascending, with their means and deviations.
    pub columns: Vec<u32>,
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    /// m, the mean number of other non-zero values in a row. It is 0 for dense data, in which
    /// every column is standardised.
    pub others: f64,
    /// The means, where not zero, that stand for missing values in the other columns.
    pub fill: Vec<(u32, f64)>,
    /// The standardised columns, ascending, in which a 0 is an absence and scales to 0.
    pub optional: Vec<u32>,
    /// How many columns were standardised after the fit. They do not count in n, so that rows
    /// without them are scaled as before.
    pub added: usize,
    /// The standardised columns, ascending, that seem to have changed their units. Until they are
    /// judged, a stray value in one scales to 0, so that nothing false is learned from it.
    pub muted: Vec<u32>,
}

impl Scaler {
    /// Scales a row that has been checked.
    pub fn apply(&self, row: &Row, out: &mut Scaled) -> Result<()> {
        if let Self::Extended(extended) = self {
            return extended.apply(row, out);
        }
        out.columns.clear();
        out.values.clear();
        let standardised = self.standardised();
        reserve(&mut out.columns, row.stored() + standardised, "a scaled row")?;
        reserve(&mut out.values, row.stored() + standardised, "a scaled row")?;
        if let Self::Fitted(fitted) = self {
            if fitted.others == 0.0 {
                fitted.apply_dense(row, out);
            } else {
                fitted.apply_sparse(row, out);
            }
            let absent = fitted.optional.iter().filter(|&&column| row.value(column) == 0.0);
            let stray = fitted.muted.iter().filter(|&&column| {
                let at = fitted.columns.binary_search(&column);
                at.is_ok_and(|at| fitted.is_stray(at, row.value(column)))
            });
            for column in absent.chain(stray) {
                if let Ok(at) = out.columns.binary_search(column) {
                    out.values[at] = 0.0;
                }
            }
            let length = length(&out.values);
            if length > REACH {
                multiply(&mut out.values, REACH / length);
            }
            return Ok(());
        }
        row.nonzeros().filter(|(_, x)| !x.is_nan()).for_each(|(column, x)| out.push(column, x));
        if *self == Self::Unit {
            set_length(&mut out.values, 1.0);
        } else if *self == Self::Bounded {
            let length = length(&out.values);
            ensure!(
                length <= 1.0 + 1e-6,
                "x has length {length:.7}, and the paper's rule needs at most 1: scale it, or \
                 build the learner with scaling=\"unit\""
            );
        }
        Ok(())
    }

    /// The number of columns that a scaled row has whatever its values.
    pub fn standardised(&self) -> usize {
        self.fitted().map_or(0, |fitted| fitted.columns.len())
    }

    pub fn fitted(&self) -> Option<&Fitted> {
        if let Self::Fitted(fitted) = self.first() { Some(fitted) } else { None }
    }

    pub fn nbytes(&self) -> usize {
        let added = self.extended().map_or(0, |it| {
            let numbers = it.numbers.values().map(|number| 80 + 8 * number.values.len());
            24 * it.spans.len() + numbers.sum::<usize>()
        });
        let Some(fitted) = self.fitted() else { return added };
        added + fitted.columns.len() * 20 + fitted.fill.len() * size_of::<(u32, f64)>()
    }
}

impl Fitted {
    /// n + m.
    fn terms(&self) -> f64 {
        (self.columns.len() - self.added) as f64 + self.others
    }

    /// 1/√(n+m), the size of one standardised column.
    fn share(&self) -> f64 {
        self.terms().sqrt().recip()
    }

    /// Whether a value is beyond the reach of the standardised column at this index, or has all but
    /// vanished from one that stays clear of 0.
    #[inline]
    fn is_stray(&self, at: usize, x: f64) -> bool {
        let (mean, deviation) = (self.means[at], self.deviations[at]);
        let distance = (x - mean).abs();
        distance > REACH * deviation || (distance > 2.0 * deviation && 4.0 * x.abs() < mean.abs())
    }

    /// Whether the standardised column at this index was constant when it was fitted.
    fn was_constant(&self, at: usize) -> bool {
        let mean = self.means[at];
        self.deviations[at] == if mean == 0.0 { 1.0 } else { mean.abs() }
    }

    /// Gives a column a mean and a deviation, in place of any that it has.
    pub fn set_column(&mut self, column: u32, [mean, deviation]: [f64; 2], optional: bool) {
        let at = self.columns.binary_search(&column).unwrap_or_else(|at| {
            self.columns.insert(at, column);
            self.means.insert(at, 0.0);
            self.deviations.insert(at, 1.0);
            self.fill.retain(|fill| fill.0 != column);
            self.added += 1;
            at
        });
        (self.means[at], self.deviations[at]) = (mean, deviation);
        if let (Err(at), true) = (self.optional.binary_search(&column), optional) {
            self.optional.insert(at, column);
        }
    }

    fn apply_dense(&self, row: &Row, out: &mut Scaled) {
        out.columns.extend_from_slice(&self.columns);
        if let Some(values) = row.as_dense() {
            out.values.extend_from_slice(values);
        } else {
            out.values.resize(self.columns.len(), 0.0);
            row.nonzeros().for_each(|(column, x)| out.values[column as usize] = x);
        }
        let mut ordinary = true;
        for ((x, mean), deviation) in out.values.iter_mut().zip(&self.means).zip(&self.deviations) {
            *x = (*x - mean) / deviation;
            ordinary &= x.abs() <= REACH;
        }
        if !ordinary {
            for u in &mut out.values {
                *u = damp(*u);
            }
        }
        multiply(&mut out.values, self.share());
    }

    fn apply_sparse(&self, row: &Row, out: &mut Scaled) {
        for (column, x) in row.nonzeros() {
            if self.columns.binary_search(&column).is_err() {
                let x = if x.is_nan() { self.fill_for(column) } else { x };
                let squashed = if x == 1.0 { std::f64::consts::LN_2 } else { x.abs().ln_1p() };
                out.push(column, squashed.copysign(x));
            }
        }
        let share = self.share();
        set_length(&mut out.values, self.others.sqrt() * share);
        if self.columns.is_empty() {
            return;
        }
        // Merge the standardised columns in from the back, where there is room.
        let mut rest = out.values.len();
        out.columns.resize(rest + self.columns.len(), 0);
        out.values.resize(rest + self.columns.len(), 0.0);
        for (k, &column) in self.columns.iter().enumerate().rev() {
            while rest > 0 && out.columns[rest - 1] > column {
                out.columns[rest + k] = out.columns[rest - 1];
                out.values[rest + k] = out.values[rest - 1];
                rest -= 1;
            }
            let u = (row.value(column) - self.means[k]) / self.deviations[k];
            (out.columns[rest + k], out.values[rest + k]) = (column, damp(u) * share);
        }
    }

    fn fill_for(&self, column: u32) -> f64 {
        self.fill.binary_search_by_key(&column, |fill| fill.0).map_or(0.0, |at| self.fill[at].1)
    }
}

/// A standardised value with its outliers drawn in. A missing one is the mean, 0.
fn damp(u: f64) -> f64 {
    if u.abs() <= REACH {
        u
    } else if u.is_nan() {
        0.0
    } else {
        (REACH + (u.abs().min(f64::MAX) / REACH).ln()).copysign(u)
    }
}

fn length(values: &[f64]) -> f64 {
    let (groups, rest) = values.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for group in groups {
        sums = std::array::from_fn(|i| sums[i] + group[i] * group[i]);
    }
    sums.into_iter().chain(rest.iter().map(|x| x * x)).sum::<f64>().sqrt()
}

/// Scales values to a length, unless they are all zero.
fn set_length(values: &mut [f64], target: f64) {
    let mut now = length(values);
    if now < 1e-100 {
        // Their squares may have underflowed.
        multiply(values, 1e200);
        now = length(values);
    }
    if now > 0.0 {
        multiply(values, target / now);
    }
}

fn multiply(values: &mut [f64], factor: f64) {
    for value in values {
        *value *= factor;
    }
}
