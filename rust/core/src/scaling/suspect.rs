//! A sample of one column's values, and what it says of the column's scaling.

use super::fit::mean_and_deviation;
use super::{Fitted, REACH};

/// The values, other than zeros, on which a suspect is judged.
pub(crate) const SAMPLE: usize = 64;
/// A whole number up to this is taken for a count.
pub(super) const SMALL_COUNT: f64 = 8.0;
/// No word of a text usually has a greater weight or count.
pub(super) const LARGEST_WEIGHT: f64 = 30.0;

#[derive(Debug, Clone, Default)]
pub(crate) struct Suspect {
    /// In order of arrival.
    pub values: Vec<f64>,
    /// The rows that were looked at for them, and the sum of its scaled values in those.
    pub rows: u32,
    pub scaled_sum: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Verdict {
    pub mean_and_deviation: [f64; 2],
    /// Whether a 0 is an absence.
    pub optional: bool,
}

impl Suspect {
    pub(super) fn add(&mut self, x: f64, scaled: f64) {
        self.rows = self.rows.saturating_add(1);
        self.scaled_sum += scaled;
        self.values.extend((x != 0.0).then_some(x));
    }

    #[inline]
    pub(super) fn is_complete(&self) -> bool {
        self.values.len() >= SAMPLE
    }

    /// In three quarters of the rows or more.
    pub(super) fn is_common(&self) -> bool {
        4 * self.values.len() >= 3 * self.rows as usize
    }

    /// In less than a fiftieth of them.
    pub(super) fn is_rare(&self) -> bool {
        50 * (self.values.len() + 1) <= self.rows as usize
    }

    /// Whether a column that is not standardised could be one of a text's words. It cannot if most
    /// rows have it, if it is large, or if it takes most of the length that the words have together.
    pub(super) fn may_be_a_weight(&self, fitted: &Fitted) -> bool {
        let (middle, length) = (median(&self.values), fitted.others.sqrt() * fitted.share());
        let swamps =
            middle > 1.0 && self.scaled_sum.abs() > 0.75 * length * self.values.len() as f64;
        !self.is_common() && middle <= LARGEST_WEIGHT && !swamps
    }

    /// The factor by which a standardised column's deviation must fall. That of one which was
    /// constant was only a guess.
    pub(super) fn shrinkage(fitted: &Fitted, at: usize) -> f64 {
        if fitted.was_constant(at) { 3.0 } else { 6.0 }
    }

    /// The scaling of a column that is not standardised, unless it holds counts.
    pub(super) fn judge_other(&self) -> Option<Verdict> {
        let sizes = || self.values.iter().map(|x| x.abs());
        let (least, middle) = (self.least(), median(&self.values));
        // Counts, weighted or not, are most often at their least, or have a long tail above it.
        let is_skewed = sizes().sum::<f64>() > 1.1 * middle * SAMPLE as f64;
        let are_whole = self.values.iter().all(|&x| x > 0.0 && x.fract() == 0.0);
        let are_whole_counts = are_whole && (middle <= SMALL_COUNT || (least <= 2.0 && is_skewed));
        let at_least = sizes().filter(|&x| x == least).count();
        // Counts with a whole weight are multiples of it, which bands of age or size are not.
        let are_weighted_counts = 5 * at_least >= SAMPLE
            && least <= LARGEST_WEIGHT
            && (!are_whole || sizes().all(|x| x % least == 0.0));
        if are_whole_counts || are_weighted_counts || at_least == SAMPLE {
            return None;
        }
        let mean_and_deviation = mean_and_deviation(&self.values).ok()?.into();
        Some(Verdict { mean_and_deviation, optional: true })
    }

    /// A standardised column's new scaling, if it is far from the old. `is_text` says that other
    /// columns hold a text's weights.
    pub(super) fn judge_standardised(
        &self,
        fitted: &Fitted,
        at: usize,
        is_text: bool,
    ) -> Option<Verdict> {
        let (old_mean, old) = (fitted.means[at], fitted.deviations[at]);
        let optional = fitted.optional.contains(&fitted.columns[at]);
        if most_repeats(&self.values) == SAMPLE {
            return None;
        }
        let own = mean_and_deviation(&self.values).ok()?;
        if !optional && self.has_absences(own, old, is_text) {
            return Some(Verdict { mean_and_deviation: own.into(), optional: true });
        }
        let zeros = if optional { 0 } else { self.zeros().min(100 * SAMPLE) };
        let all: Vec<f64> =
            self.values.iter().copied().chain(std::iter::repeat_n(0.0, zeros)).collect();
        let (mean, deviation) = mean_and_deviation(&all).ok()?;

        // A burst of strays is over before the sample is, and a long tail has only a few.
        let is_far = |x: f64| (x - old_mean).abs() > REACH * old;
        let lasts = self.values.chunks(SAMPLE / 4).all(|part| part.iter().copied().any(is_far))
            && 6 * self.values.iter().filter(|&&x| is_far(x)).count() >= SAMPLE;
        let has_grown = lasts && (deviation > REACH * old || is_far(mean));

        // Smaller units make the values smaller too. A column that only keeps to a part of its range
        // for a while, as a clock does or the score of the labels that are shown, is sound.
        let (narrower, smaller) = (old / deviation, old_mean.hypot(old) / mean.hypot(deviation));
        let is_varied = 4 * most_repeats(&self.values).max(zeros) < all.len();
        let has_flattened = narrower > Self::shrinkage(fitted, at)
            && (smaller > 3.0 || fitted.was_constant(at))
            && is_varied;
        // Less will do if size and spread fell alike, and the mean has clearly moved.
        let has_sunk = narrower.min(smaller) > 2.5
            && narrower.max(smaller) < 1.3 * narrower.min(smaller)
            && (mean - old_mean).abs() > old;
        // Values that repeat, or are mostly 0, can look flat by chance. Their size cannot.
        let has_dwindled = narrower > 6.0 && old_mean.hypot(old) > 6.0 * own.0.hypot(own.1);
        // The deviation of a long tail differs manyfold from one sample to the next.
        let is_tail = own.1 > 4.0 * median(&self.values) && smaller < 50.0;
        let has_shrunk = (has_flattened || has_sunk || has_dwindled)
            && !(is_tail || self.are_tailed_counts() || self.moves_slowly(deviation));
        (has_grown || has_shrunk)
            .then_some(Verdict { mean_and_deviation: [mean, deviation], optional })
    }

    fn zeros(&self) -> usize {
        (self.rows as usize).saturating_sub(SAMPLE)
    }

    fn least(&self) -> f64 {
        self.values.iter().map(|x| x.abs()).fold(f64::INFINITY, f64::min)
    }

    /// Whether the zeros stand apart from the other values, which have this mean and deviation, and
    /// are either many or the cause of most of the `old` deviation.
    fn has_absences(&self, (mean, deviation): (f64, f64), old: f64, is_text: bool) -> bool {
        let (least, middle) = (self.least(), median(&self.values));
        let is_apart = mean.abs() > 2.5 * deviation || 4.0 * least > middle;
        // The zeros of a count, or of a common word's weight, are values like any other. A count's
        // variance is seldom far below its mean.
        let is_small = self.values.iter().all(|x| x.fract() == 0.0 && x.abs() <= LARGEST_WEIGHT);
        let is_tight = least > SMALL_COUNT && 2.0 * deviation.powi(2) < mean.abs();
        let is_count = (is_small && !is_tight) || (is_text && middle <= LARGEST_WEIGHT);
        let are_many = 6 * self.zeros() >= SAMPLE && 4 * most_repeats(&self.values) < SAMPLE;
        let inflate = self.zeros() > 0 && 3.0 * deviation < old && old < mean.abs();
        is_apart && !is_count && (are_many || inflate)
    }

    /// Whole numbers that start at 1 or 2, of which a few are far above the rest.
    fn are_tailed_counts(&self) -> bool {
        let far = 8.0 * median(&self.values);
        self.least() <= 2.0
            && self.values.iter().all(|&x| x > 0.0 && x.fract() == 0.0)
            && self.values.iter().any(|&x| x > far)
    }

    /// Independent values are about a deviation apart.
    fn moves_slowly(&self, deviation: f64) -> bool {
        let steps: f64 = self.values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        steps < 0.3 * deviation * SAMPLE as f64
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
