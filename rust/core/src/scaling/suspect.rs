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
        let (least, middle) = (sizes().fold(f64::INFINITY, f64::min), median(&self.values));
        // Counts, weighted or not, are most often at their least, or have a long tail above it.
        let is_skewed = sizes().sum::<f64>() > 1.1 * middle * SAMPLE as f64;
        let are_whole_counts = self.values.iter().all(|&x| x > 0.0 && x.fract() == 0.0)
            && (middle <= SMALL_COUNT || (least <= 2.0 && is_skewed));
        let at_least = sizes().filter(|&x| x == least).count();
        let are_weighted_counts = 5 * at_least >= SAMPLE && least <= LARGEST_WEIGHT;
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
        let optional = fitted.optional.contains(&fitted.columns[at]);
        let (mean, deviation) = mean_and_deviation(&self.values).ok()?;
        let (zeros, repeats) =
            ((self.rows as usize).saturating_sub(SAMPLE), most_repeats(&self.values));
        let sizes = || self.values.iter().map(|x| x.abs());
        let (least, middle) = (sizes().fold(f64::INFINITY, f64::min), median(&self.values));
        let is_apart = mean.abs() > 2.5 * deviation || 4.0 * least > middle;
        // The zeros of a count, or of a common word's weight, are values like any other.
        let is_count = sizes().all(|x| x.fract() == 0.0 && x <= LARGEST_WEIGHT)
            || (is_text && middle <= LARGEST_WEIGHT);
        if !optional && 6 * zeros >= SAMPLE && 4 * repeats < SAMPLE && is_apart && !is_count {
            return Some(Verdict { mean_and_deviation: [mean, deviation], optional: true });
        }
        let zeros = if optional { 0 } else { zeros.min(100 * SAMPLE) };
        let all: Vec<f64> =
            self.values.iter().copied().chain(std::iter::repeat_n(0.0, zeros)).collect();
        let (mean, deviation) = mean_and_deviation(&all).ok()?;
        let (old_mean, old) = (fitted.means[at], fitted.deviations[at]);
        // A burst of strays is over before the sample is.
        let is_far = |x: f64| (x - old_mean).abs() > REACH * old;
        let lasts = self.values.chunks(SAMPLE / 4).all(|part| part.iter().copied().any(is_far));
        let has_grown = lasts && (deviation > REACH * old || is_far(mean));
        // Smaller units make the values smaller too. A column that only keeps to a part of its range
        // for a while, as a clock does or the score of the labels that are shown, is sound.
        let is_smaller = 3.0 * mean.hypot(deviation) < old_mean.hypot(old);
        let has_shrunk = Self::shrinkage(fitted, at) * deviation < old
            && (is_smaller || fitted.was_constant(at))
            && 4 * repeats.max(zeros) < all.len()
            && !self.moves_slowly(deviation);
        (repeats < SAMPLE && (has_grown || has_shrunk))
            .then_some(Verdict { mean_and_deviation: [mean, deviation], optional })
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
