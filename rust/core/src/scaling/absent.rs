//! Finds the numbers that a dict leaves out although 0, which that stands for, is far from all that
//! they have been.
//!
//! A column is judged by the values that dicts gave it, since the scaling is also fitted to the zeros
//! in question. Until there are enough of those it is judged by the scaling, which knows the rows that
//! came as arrays, or before the model was saved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Scaler;
use crate::input::Row;

/// The values on which a column can be judged.
pub(crate) const ENOUGH: u64 = 32;
/// The first rows are all sampled, and then one in `SAMPLE_EVERY`.
const FIRST_ROWS: u64 = 256;
const SAMPLE_EVERY: u64 = 1024;
const MOST_COLUMNS: usize = 512;
/// Zero is far from a column whose mean is so many deviations from it.
const FAR: f64 = 2.5;

/// A learner's scaling, as it stood.
#[derive(Clone)]
pub struct Fit(pub(crate) Arc<Scaler>);

/// The values that a column was given in the sampled rows.
#[derive(Default)]
struct Given {
    /// Those that hold it, with a value or as missing.
    rows: u64,
    count: u64,
    mean: f64,
    /// The sum of squares about the mean.
    squares: f64,
    /// The smallest size of a value.
    least: f64,
    has_fraction: bool,
}

/// A column that was left out, and its usual value.
pub type Absent = (u32, f64);

#[derive(Default)]
pub struct Absences {
    rows: u64,
    sampled: u64,
    given: BTreeMap<u32, Given>,
    fit: Option<Fit>,
    /// The columns that no row should leave out, each with its place in the last row. `None` if
    /// they must be worked out again.
    watched: Option<Vec<(Absent, usize)>>,
    reported: BTreeSet<u32>,
}

impl Absences {
    #[inline]
    pub fn follow(&mut self, fit: Fit) {
        if !self.fit.as_ref().is_some_and(|known| Arc::ptr_eq(&known.0, &fit.0)) {
            (self.fit, self.watched) = (Some(fit), None);
        }
    }

    /// Takes the row that a dict gave, with its zeros, and gives the columns that are now to be
    /// reported. None is given twice.
    #[inline]
    pub fn check(&mut self, row: &Row, is_number: impl Fn(u32) -> bool) -> Vec<Absent> {
        self.rows += 1;
        if self.rows <= FIRST_ROWS || self.rows.is_multiple_of(SAMPLE_EVERY) {
            self.sample(row, &is_number);
        }
        let mut found = Vec::new();
        if self.watched.is_none() {
            let watched = self.far_from_zero(&is_number);
            // A row may have left it out before enough was known of it.
            let was_absent =
                |column| self.given.get(column).is_some_and(|it| it.rows < self.sampled);
            found.extend(watched.iter().filter(|it| was_absent(&it.0)));
            self.watched = Some(watched.into_iter().map(|it| (it, 0)).collect());
        }
        let held = row.columns();
        for (absent, place) in self.watched.iter_mut().flatten() {
            if held.get(*place) != Some(&absent.0) {
                match held.binary_search(&absent.0) {
                    Ok(at) => *place = at,
                    Err(_) => found.push(*absent),
                }
            }
        }
        if !found.is_empty() {
            found.retain(|it| self.reported.insert(it.0));
            self.watched = None;
        }
        found
    }

    #[cold]
    fn sample(&mut self, row: &Row, is_number: impl Fn(u32) -> bool) {
        for &column in row.columns().iter().filter(|&&column| is_number(column)) {
            if self.given.len() < MOST_COLUMNS || self.given.contains_key(&column) {
                self.given.entry(column).or_default().add(row.value(column));
            }
        }
        (self.sampled, self.watched) = (self.sampled + 1, None);
    }

    #[cold]
    fn far_from_zero(&self, is_number: impl Fn(u32) -> bool) -> Vec<Absent> {
        let mut far = BTreeMap::new();
        let fitted = self.fit.as_ref().and_then(|fit| fit.0.fitted());
        if let Some(fitted) = fitted {
            for (k, &column) in fitted.columns.iter().enumerate() {
                let (mean, deviation) = (fitted.means[k], fitted.deviations[k]);
                // A flag that is mostly set has a mean far from 0, and yet holds zeros.
                let is_flag = (deviation * deviation - mean * (1.0 - mean)).abs() < 1e-9;
                if mean.abs() > FAR * deviation && !is_flag && is_number(column) {
                    far.insert(column, mean);
                }
            }
        }
        for (&column, given) in self.given.iter().filter(|(_, given)| given.count >= ENOUGH) {
            far.remove(&column);
            far.extend(given.is_far_from_zero().then_some((column, given.mean)));
        }
        // An optional column's 0 is scaled as its mean is.
        let is_optional =
            |column| fitted.is_some_and(|it| it.optional.binary_search(column).is_ok());
        let is_due = |column| !self.reported.contains(column) && !is_optional(column);
        far.iter().filter(|it| is_due(it.0)).map(|(&column, &mean)| (column, mean)).collect()
    }
}

impl Given {
    fn add(&mut self, x: f64) {
        self.rows += 1;
        if x.abs() <= crate::base::MAX_VALUE {
            self.least = if self.count == 0 { x.abs() } else { self.least.min(x.abs()) };
            self.has_fraction |= x.fract() != 0.0;
            self.count += 1;
            let step = x - self.mean;
            self.mean += step / self.count as f64;
            self.squares += step * (x - self.mean);
        }
    }

    fn is_far_from_zero(&self) -> bool {
        let deviation = (self.squares / self.count as f64).sqrt();
        // Flags and small counts are left out on purpose when they are 0.
        let is_count = !self.has_fraction && self.least <= 2.0;
        self.mean.abs() > FAR * deviation && self.least > 0.5 * deviation && !is_count
    }
}
