//! Finds the columns that the warm-up misjudged: a number that is optional, that starts later, that
//! barely moved at first, or that has changed its units.
//!
//! It looks at one row in four. Cheap counts make a column a *suspect*, a sample of the suspect's
//! values decides, and [`Monitor::review`] acts on both once in every [`PERIOD`] rounds. Each time
//! that a column is judged, its next sample is spread over twice as many rounds. So a column that
//! drifts ends with a scaling that covers its drift, and chance has few tries at a sound one.

use std::collections::BTreeMap;

use super::suspect::{LARGEST_WEIGHT, SAMPLE, SMALL_COUNT, Suspect, Verdict};
use super::{Fitted, REACH, Scaled};
use crate::base::hash::mix;
use crate::input::Row;

pub(crate) const PERIOD: u64 = 256;
/// The most columns that are suspects at once without being standardised, that are remembered as
/// judged, and that are given a scaling of their own.
const MOST_SUSPECTS: usize = 128;
const MOST_JUDGED: usize = 4096;
const MOST_ADDED: usize = 256;
/// With more columns than this that hold other values than counts, those are a text's weights.
const FEW_COLUMNS: u32 = 16;
/// So many stray values in a row mute a column.
const STRAYS: u32 = 6;
/// The most times that a sample is spread more thinly.
pub(crate) const MOST_DOUBLINGS: u8 = 12;

/// A standardised column's values in the present period.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub zeros: u32,
    /// The other values, those of them beyond the scaling's reach, and their range.
    pub count: u32,
    pub far: u32,
    pub low: f64,
    pub high: f64,
    /// The length of the present run of stray values.
    pub strays: u32,
}

/// How often a column has been judged, and how often it was rescaled.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Judged {
    pub times: u8,
    pub rescales: u8,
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
    pub verdict: Verdict,
    /// If it was not standardised, its mean value under the old scaling.
    pub usual: Option<f64>,
    pub is_common: bool,
    pub is_first: bool,
}

/// What is to change in a scaling.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub rescalings: Vec<Rescaling>,
    pub mute: Vec<u32>,
    pub unmute: Vec<u32>,
}

impl Findings {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rescalings.is_empty() && self.mute.is_empty() && self.unmute.is_empty()
    }

    pub fn applied_to(&self, fitted: &Fitted) -> Fitted {
        let mut fitted = fitted.clone();
        fitted.muted.extend(&self.mute);
        fitted.muted.retain(|column| !self.unmute.contains(column));
        fitted.muted.sort_unstable();
        for Rescaling { column, verdict, .. } in &self.rescalings {
            fitted.set_column(*column, verdict.mean_and_deviation, verdict.optional);
        }
        // Columns that would make every row far longer count in n, as they would have in the fit.
        let new = self.rescalings.iter().filter(|it| it.usual.is_some() && it.is_common).count();
        if new as f64 > 2.0 * fitted.terms() {
            fitted.added -= new;
        }
        fitted
    }
}

impl Monitor {
    /// Whether the round with this number is one of those that are looked at.
    #[inline]
    pub fn looks_at(round: u64) -> bool {
        mix(round).is_multiple_of(4)
    }

    /// Counts a row. If it `mutes`, it gives the columns that should now be muted.
    pub fn observe(
        &mut self,
        round: u64,
        fitted: &Fitted,
        (row, scaled): (&Row, &Scaled),
        mutes: bool,
    ) -> Vec<u32> {
        let mut mute = Vec::new();
        self.tallies.resize(fitted.columns.len(), Tally::default());
        for (at, (tally, &column)) in self.tallies.iter_mut().zip(&fitted.columns).enumerate() {
            tally.add(fitted, at, row.value(column));
            if tally.strays >= STRAYS {
                tally.strays = 0;
                mute.extend((mutes && !fitted.muted.contains(&column)).then_some(column));
            }
        }
        for &column in &mute {
            // Its sample starts again, and no more slowly than its past changes call for.
            self.suspects.insert(column, Suspect::default());
            self.judged.entry(column).and_modify(|judged| judged.times = judged.rescales);
        }
        if fitted.others > 0.0 {
            self.observe_others(fitted, row);
        }
        for (column, suspect) in self.suspects.iter_mut().filter(|(_, it)| !it.is_complete()) {
            let (x, times) = (row.value(*column), self.judged.get(column).map_or(0, |it| it.times));
            if mix(!round).trailing_zeros() >= times.into() && !x.is_nan() {
                suspect.add(x, scaled.value(*column));
            }
        }
        mute
    }

    fn observe_others(&mut self, fitted: &Fitted, row: &Row) {
        let is_count = |x: f64| x.abs() <= SMALL_COUNT && f64::from(x as i32) == x;
        let unusual = || {
            row.nonzeros().filter(move |&(column, x)| {
                !is_count(x) && !x.is_nan() && fitted.columns.binary_search(&column).is_err()
            })
        };
        // TF-IDF values often have the length 1 together.
        let squares: f64 = unusual().map(|(_, x)| x * x).sum();
        if (squares - 1.0).abs() < 1e-4 {
            return;
        }
        // Among a text's weights, a small number is found only if most rows have it. So it is
        // enough to suspect those of one row, and they must leave room for the large ones.
        let takes_small = !self.is_text || self.unusual == [0; 4];
        for (column, x) in unusual() {
            let bit = mix(column.into()) % 256;
            self.unusual[bit as usize / 64] |= 1 << (bit % 64);
            let is_large = x.abs() > LARGEST_WEIGHT || x * x > (0.9 * squares).max(1.0);
            let room = if is_large { MOST_SUSPECTS } else { MOST_SUSPECTS / 2 };
            if (is_large || takes_small) && self.suspects.len() < room && fitted.added < MOST_ADDED
            {
                self.suspects.entry(column).or_default();
            }
        }
    }

    /// Whether so many more rounds could complete a suspect's sample.
    pub fn may_judge_within(&self, rounds: usize) -> bool {
        self.suspects.values().any(|suspect| suspect.values.len().saturating_add(rounds) >= SAMPLE)
    }

    /// Ends a period.
    pub fn review(&mut self, fitted: &Fitted, found: &mut Findings) {
        let unusual = std::mem::take(&mut self.unusual).map(u64::count_ones);
        self.is_text = unusual.iter().sum::<u32>() > FEW_COLUMNS;
        for (column, suspect) in std::mem::take(&mut self.suspects) {
            let at = fitted.columns.binary_search(&column).ok();
            let is_weight = at.is_none() && self.is_text && suspect.may_be_a_weight(fitted);
            if suspect.is_complete() && !is_weight {
                found.rescalings.extend(self.judge(column, &suspect, fitted, at));
            } else if !is_weight && !suspect.is_rare() {
                self.suspects.insert(column, suspect);
            }
        }
        found.unmute.extend(fitted.muted.iter().filter(|it| !self.suspects.contains_key(it)));
        for (at, tally) in self.tallies.drain(..).enumerate() {
            let column = fitted.columns[at];
            if tally.is_odd(fitted, at) && !found.rescalings.iter().any(|it| it.column == column) {
                self.suspects.entry(column).or_default();
            }
        }
    }

    /// `at` is the column's index among the standardised ones.
    fn judge(
        &mut self,
        column: u32,
        suspect: &Suspect,
        fitted: &Fitted,
        at: Option<usize>,
    ) -> Option<Rescaling> {
        let verdict = at.map_or_else(
            || suspect.judge_other(),
            |at| suspect.judge_standardised(fitted, at, self.is_text),
        );
        let Judged { times, rescales } = self.judged.get(&column).copied().unwrap_or_default();
        if verdict.is_some() || times > 0 || self.judged.len() < MOST_JUDGED {
            let [times, rescales] =
                [times + 1, rescales + u8::from(verdict.is_some())].map(|n| n.min(MOST_DOUBLINGS));
            self.judged.insert(column, Judged { times, rescales });
        }
        Some(Rescaling {
            column,
            verdict: verdict?,
            usual: at.is_none().then(|| suspect.scaled_sum / f64::from(suspect.rows)),
            is_common: suspect.is_common(),
            is_first: rescales == 0,
        })
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&*self.tallies)
            + self.suspects.len() * (64 + 8 * SAMPLE)
            + 16 * self.judged.len()
    }
}

impl Tally {
    #[inline]
    fn add(&mut self, fitted: &Fitted, at: usize, x: f64) {
        if x == 0.0 {
            self.zeros += 1;
            if self.strays > 0 && !fitted.optional.contains(&fitted.columns[at]) {
                self.strays = 0;
            }
        } else if !x.is_nan() {
            // A value that only repeats, as a flag's does, is no sign of new units.
            let is_new = x != self.low && x != self.high;
            self.strays = if fitted.is_stray(at, x) { self.strays + u32::from(is_new) } else { 0 };
            self.low = if self.count == 0 || x < self.low { x } else { self.low };
            self.high = if self.count == 0 || x > self.high { x } else { self.high };
            self.far += u32::from((x - fitted.means[at]).abs() > REACH * fitted.deviations[at]);
            self.count += 1;
        }
    }

    fn is_odd(&self, fitted: &Fitted, at: usize) -> bool {
        let (least, most) =
            (self.low.abs().min(self.high.abs()), self.low.abs().max(self.high.abs()));
        let is_far = self.far >= 3 && 4 * self.far > self.count;
        // A period's values span about five deviations.
        let span = 5.0 * fitted.deviations[at] / Suspect::shrinkage(fitted, at);
        let is_flat = self.count >= 8 && self.high - self.low < span;
        let is_apart_from_zero =
            self.count >= 4 && self.low * self.high > 0.0 && least > 0.05 * most;
        let has_sunk = self.count >= 8 && most < fitted.means[at].abs();
        let zeros_inflate = self.zeros > 0 && self.high - self.low < 2.0 * fitted.deviations[at];
        let may_be_optional = (6 * self.zeros >= self.count || zeros_inflate)
            && is_apart_from_zero
            && !fitted.optional.contains(&fitted.columns[at]);
        self.high > self.low && (is_far || is_flat || has_sunk || may_be_optional)
    }
}
