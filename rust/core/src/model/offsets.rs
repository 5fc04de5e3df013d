//! What the shared model adds to each label's margin and spread, for one row.

use super::label_rows::LabelRows;
use crate::base::Result;
use crate::base::simd::{Level, dispatch};
use crate::catalogue::Slot;
use crate::linalg::bound::Shift;
use crate::rule::Moments;
use crate::scaling::Scaled;

/// o = zᵀΘψ + θ·r and s = Σ Vᵢⱼzᵢ²ψⱼ² + Σ u·r², with the sums over z done.
#[derive(Default)]
pub(crate) struct Offsets {
    /// The part of ψ's 1, which all labels have.
    pub base: Moments,
    /// For each label feature: (Θᵀz)ⱼ, and (Vᵀz²)ⱼ.
    pub weights: Vec<f64>,
    pub variances: Vec<f64>,
    /// With pair features: the part of each eligible label, by ascending slot.
    pub pairs: Option<Vec<(Slot, Moments)>>,
    /// Bounds for all label rows by number, once they have been asked for.
    shifts: Vec<Shift>,
    terms: Vec<[f32; 2]>,
    scaled: Scaled,
}

impl Offsets {
    /// Makes them ready for use, once the public fields have been written.
    #[inline]
    pub fn finish(&mut self, rows: Option<&LabelRows>) -> Result<()> {
        self.shifts.clear();
        rows.map_or(Ok(()), |rows| rows.make_room_in(&mut self.scaled))
    }

    /// Whether labels may differ.
    #[inline]
    pub fn vary(&self) -> bool {
        !self.weights.is_empty() || self.pairs.is_some()
    }

    /// A label's exact offset and its spread.
    #[inline]
    pub fn of(&mut self, rows: Option<&LabelRows>, slot: Slot) -> Moments {
        if self.vary() { self.sum(rows, slot) } else { self.base }
    }

    fn sum(&mut self, rows: Option<&LabelRows>, slot: Slot) -> Moments {
        let mut sum = self.base;
        if let Some(rows) = rows {
            rows.scale(slot, &mut self.scaled);
            sum = sum + moments_of(&self.weights, &self.variances, &self.scaled);
        }
        let pair = self.pairs.as_ref().and_then(|pairs| {
            Some(pairs[pairs.binary_search_by_key(&slot, |pair| pair.0).ok()?].1)
        });
        pair.map_or(sum, |pair| sum + pair)
    }

    /// Bounds every label row, if that has not been done. Pair features are left out.
    pub(super) fn bound(&mut self, rows: &LabelRows, level: Level) -> Result<()> {
        if !self.shifts.is_empty() {
            return Ok(());
        }
        self.terms.clear();
        self.terms
            .extend(self.weights.iter().zip(&self.variances).map(|(&a, &b)| [a as f32, b as f32]));
        dispatch!(level, |lanes| rows.narrow.bound(lanes, self.base, &self.terms, &mut self.shifts))
    }

    /// What [`bound`](Self::bound) found.
    pub(super) fn shifts(&self) -> &[Shift] {
        &self.shifts
    }
}

/// Σ wⱼxⱼ and Σ vⱼxⱼ².
#[inline]
pub(super) fn moments_of(weights: &[f64], variances: &[f64], row: &Scaled) -> Moments {
    let mut sums = [Moments::default(); 2];
    for (i, (column, x)) in row.entries().enumerate() {
        let (weight, variance) = (weights[column as usize], variances[column as usize]);
        sums[i % 2] = sums[i % 2] + Moments { margin: weight * x, spread: variance * (x * x) };
    }
    sums[0] + sums[1]
}
