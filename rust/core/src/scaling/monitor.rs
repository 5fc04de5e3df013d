//! Finds the columns that the warm-up misjudged: a number that is optional, that starts later, that
//! barely moved at first, or that has changed its units.
//!
//! It looks at one row in four. Cheap counts make a column a *suspect*, a sample of the suspect's
//! values decides, and [`Monitor::review`] acts on both once in every [`PERIOD`] rounds. Each time
//! that a column is judged, its next sample is spread over twice as many rounds. So a column that
//! drifts ends with a scaling that covers its drift, and chance has few tries at a sound one.

use std::collections::BTreeMap;

use super::fit::mean_and_deviation;
use super::{Fitted, REACH, Scaled};
use crate::base::hash::mix;
use crate::input::Row;

pub(crate) const PERIOD: u64 = 256;
/// The values, other than zeros, on which a suspect is judged.
pub(crate) const SAMPLE: usize = 64;
/// The most columns that are suspects at once without being standardised, that are remembered as
/// judged, and that are given a scaling of their own.
const MOST_SUSPECTS: usize = 64;
const MOST_JUDGED: usize = 4096;
const MOST_ADDED: usize = 256;
/// A whole number up to this is taken for a count.
const SMALL_COUNT: f64 = 8.0;
/// With more columns than this that hold other values, those are the weights of a text, and only a
/// column beyond any such weight is a number.
const FEW_COLUMNS: u32 = 16;
const LARGEST_WEIGHT: f64 = 30.0;

/// A standardised column's values other than zeros, in the present period.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub count: u32,
    /// Those beyond the scaling's reach.
    pub far: u32,
    pub zeros: u32,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Suspect {
    pub values: Vec<f64>,
    /// The rows that were looked at for them, and the sum of its scaled values in those.
    pub rows: u32,
    pub scaled_sum: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Judged {
    pub times: u8,
    pub was_rescaled: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Monitor {
    /// For each standardised column; empty before the period's first row.
    pub tallies: Vec<Tally>,
    /// A bit for each other column that has held more than a small count in this period, by hash.
    pub unusual: [u64; 4],
    /// Whether many did in the last period.
    pub is_text: bool,
    pub suspects: BTreeMap<u32, Suspect>,
    pub judged: BTreeMap<u32, Judged>,
}

/// A column's new scaling.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rescaling {
    pub column: u32,
    pub mean_and_deviation: [f64; 2],
    pub optional: bool,
    /// Its mean value under the old scaling.
    pub usual: f64,
    pub is_first: bool,
}

impl Monitor {
    /// Whether the round with this number is one of those that are looked at.
    #[inline]
    pub fn looks_at(round: u64) -> bool {
        mix(round).is_multiple_of(4)
    }

    pub fn observe(&mut self, round: u64, fitted: &Fitted, row: &Row, scaled: &Scaled) {
        self.tallies.resize(fitted.columns.len(), Tally::default());
        for (k, tally) in self.tallies.iter_mut().enumerate() {
            let x = row.value(fitted.columns[k]);
            if x == 0.0 {
                tally.zeros += 1;
            } else if !x.is_nan() {
                let is_first = tally.count == 0;
                tally.low = if is_first || x < tally.low { x } else { tally.low };
                tally.high = if is_first || x > tally.high { x } else { tally.high };
                tally.far += u32::from((x - fitted.means[k]).abs() > REACH * fitted.deviations[k]);
                tally.count += 1;
            }
        }
        if fitted.others > 0.0 {
            self.observe_others(fitted, row);
        }
        for (column, suspect) in self.suspects.iter_mut().filter(|(_, it)| it.values.len() < SAMPLE)
        {
            let (x, times) = (row.value(*column), self.judged.get(column).map_or(0, |it| it.times));
            if mix(!round).trailing_zeros() >= times.into() && !x.is_nan() {
                suspect.rows = suspect.rows.saturating_add(1);
                suspect.scaled_sum += scaled.value(*column);
                suspect.values.extend((x != 0.0).then_some(x));
            }
        }
    }

    fn observe_others(&mut self, fitted: &Fitted, row: &Row) {
        // TF-IDF values often have the length 1 together.
        let squares: f64 = row.nonzeros().map(|(_, x)| x * x).sum();
        if (squares - 1.0).abs() < 1e-4 {
            return;
        }
        let is_count = |x: f64| x.abs() <= SMALL_COUNT && f64::from(x as i32) == x;
        for (column, x) in row.nonzeros().filter(|(_, x)| !is_count(*x) && !x.is_nan()) {
            if fitted.columns.binary_search(&column).is_ok() {
                continue;
            }
            let bit = mix(column.into()) % 256;
            self.unusual[bit as usize / 64] |= 1 << (bit % 64);
            let has_room = self.suspects.len() < MOST_SUSPECTS && fitted.added < MOST_ADDED;
            if has_room && (!self.is_text || x.abs() > LARGEST_WEIGHT) {
                self.suspects.entry(column).or_default();
            }
        }
    }

    /// Whether so many more rounds could complete a suspect's sample.
    pub fn may_judge_within(&self, rounds: usize) -> bool {
        self.suspects.values().any(|suspect| suspect.values.len().saturating_add(rounds) >= SAMPLE)
    }

    /// Ends a period, and gives the columns that are to be scaled anew.
    pub fn review(&mut self, fitted: &Fitted) -> Vec<Rescaling> {
        self.is_text =
            std::mem::take(&mut self.unusual).iter().map(|bits| bits.count_ones()).sum::<u32>()
                > FEW_COLUMNS;
        let mut found = Vec::new();
        for (column, suspect) in std::mem::take(&mut self.suspects) {
            let at = fitted.columns.binary_search(&column).ok();
            if suspect.values.len() < SAMPLE {
                // One that is in less than a fiftieth of the rows makes way for others.
                let is_weight =
                    at.is_none() && self.is_text && median(&suspect.values) <= LARGEST_WEIGHT;
                if 50 * (suspect.values.len() + 1) > suspect.rows as usize && !is_weight {
                    self.suspects.insert(column, suspect);
                }
                continue;
            }
            let verdict = match at {
                Some(at) => suspect.judge_standardised(fitted, at),
                None => suspect.judge_other(self.is_text),
            };
            if verdict.is_some()
                || self.judged.len() < MOST_JUDGED
                || self.judged.contains_key(&column)
            {
                let judged = self.judged.entry(column).or_default();
                let (usual, is_first) =
                    (suspect.scaled_sum / f64::from(suspect.rows), !judged.was_rescaled);
                *judged = Judged {
                    times: (judged.times + 1).min(12),
                    was_rescaled: !is_first || verdict.is_some(),
                };
                found.extend(verdict.map(|(mean_and_deviation, optional)| Rescaling {
                    column,
                    mean_and_deviation,
                    optional,
                    usual,
                    is_first,
                }));
            }
        }
        for (at, tally) in self.tallies.drain(..).enumerate() {
            let column = fitted.columns[at];
            let is_new = !found.iter().any(|rescaling| rescaling.column == column);
            if tally.is_odd(fitted.deviations[at], fitted.optional.binary_search(&column).is_ok())
                && is_new
            {
                self.suspects.entry(column).or_default();
            }
        }
        found
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&*self.tallies)
            + self.suspects.len() * (64 + 8 * SAMPLE)
            + 16 * self.judged.len()
    }
}

impl Tally {
    fn is_odd(&self, deviation: f64, is_optional: bool) -> bool {
        let (least, most) =
            (self.low.abs().min(self.high.abs()), self.low.abs().max(self.high.abs()));
        let is_far = self.far >= 3 && 4 * self.far > self.count;
        let is_flat = self.count >= 16 && self.high - self.low < 0.6 * deviation;
        let is_apart_from_zero =
            self.count >= 4 && self.low * self.high > 0.0 && least > 0.05 * most;
        let may_be_optional = !is_optional && 6 * self.zeros >= self.count && is_apart_from_zero;
        self.high > self.low && (is_far || is_flat || may_be_optional)
    }
}

impl Suspect {
    /// The scaling of a column that is not standardised, unless it holds counts or a text's weights.
    fn judge_other(&self, is_text: bool) -> Option<([f64; 2], bool)> {
        let sizes: Vec<f64> = self.values.iter().map(|x| x.abs()).collect();
        let share = |test: &dyn Fn(f64) -> bool| {
            sizes.iter().filter(|&&x| test(x)).count() as f64 / SAMPLE as f64
        };
        let (least, middle) = (sizes.iter().copied().fold(f64::INFINITY, f64::min), median(&sizes));
        // Counts, weighted or not, are most often at their least, or have a long tail above it.
        let is_skewed = sizes.iter().sum::<f64>() > 1.1 * middle * SAMPLE as f64;
        let are_whole_counts = share(&|x| x.fract() == 0.0) == 1.0
            && least <= 2.0
            && (is_skewed || middle <= SMALL_COUNT);
        let are_counts = are_whole_counts || share(&|x| x == least) >= 0.2;
        if are_counts || (is_text && middle <= LARGEST_WEIGHT) {
            return None;
        }
        Some((mean_and_deviation(&self.values).ok()?.into(), true))
    }

    /// A standardised column's new scaling, if it is far from the old, and whether it is optional.
    fn judge_standardised(&self, fitted: &Fitted, at: usize) -> Option<([f64; 2], bool)> {
        let was_optional = fitted.optional.binary_search(&fitted.columns[at]).is_ok();
        let (mean, deviation) = mean_and_deviation(&self.values).ok()?;
        let (zeros, repeats) =
            ((self.rows as usize).saturating_sub(SAMPLE), most_repeats(&self.values));
        // Whole numbers that near 0 are counts, whose zeros are values like any other.
        let is_apart = mean.abs() > 2.5 * deviation
            && self.values.iter().any(|x| x.fract() != 0.0 || x.abs() > LARGEST_WEIGHT);
        if !was_optional && 6 * zeros >= SAMPLE && 4 * repeats < SAMPLE && is_apart {
            return Some(([mean, deviation], true));
        }
        let zeros = if was_optional { 0 } else { zeros.min(100 * SAMPLE) };
        let all: Vec<f64> =
            self.values.iter().copied().chain(std::iter::repeat_n(0.0, zeros)).collect();
        let ((mean, deviation), old) = (mean_and_deviation(&all).ok()?, fitted.deviations[at]);
        let has_grown = deviation > 4.0 * old || (mean - fitted.means[at]).abs() > REACH * old;
        let has_shrunk = 6.0 * deviation < old && 4 * repeats.max(zeros) < all.len();
        (repeats < SAMPLE && (has_grown || has_shrunk)).then_some(([mean, deviation], was_optional))
    }
}

/// Of the values' sizes; 0 if there are none.
fn median(values: &[f64]) -> f64 {
    let mut sizes: Vec<f64> = values.iter().map(|x| x.abs()).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
}

fn most_repeats(values: &[f64]) -> usize {
    values.iter().map(|x| values.iter().filter(|&y| y == x).count()).max().unwrap_or(0)
}
