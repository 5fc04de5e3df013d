//! A weight and its variance in 32 bits, a quarter of their size, from which moments are bounded.

use super::bound::{TINY, narrow};
use crate::base::simd::Lanes;

/// The bits that are the weight's: the top of an f32, rounded to the nearest. The others are the top
/// of the variance's, less its sign and rounded up.
const WEIGHT: u32 = !0x7fff;

#[derive(Clone, Copy)]
pub(crate) struct NarrowCell(u32);

impl NarrowCell {
    #[inline(always)]
    pub fn new([weight, variance]: [f64; 2]) -> Self {
        // A variance is at most 1e30, so rounding it up stays finite.
        let variance = (narrow(variance).to_bits() + 0xffff) >> 16;
        Self((weight as f32).to_bits().wrapping_add(0x4000) & WEIGHT | variance)
    }
}

/// A row's value z, as it multiplies narrow cells.
#[derive(Clone, Copy)]
pub(crate) struct NarrowTerm {
    value: f32,
    slack: f32,
    square: f32,
}

impl NarrowTerm {
    /// For one of `terms` values. The slack covers the rounding of the weight, and of all the sums.
    #[inline(always)]
    pub fn new([z, square]: [f64; 2], terms: usize) -> Self {
        let error = 2.4e-7 * (terms + 4) as f64;
        let slack = narrow(z.abs() * (1.01 / 512.0 + error));
        Self { value: z as f32, slack, square: narrow(square * (1.0 + error)) }
    }

    /// At least what z times a weight can lose by underflow.
    #[inline(always)]
    pub fn underflow(z: f64) -> f64 {
        (z.abs() + 1.0) * TINY * TINY
    }

    /// Adds at least z·w to each margin, and z²·v to each spread. Either may become NaN. Meanwhile it
    /// asks for as many of the `next` cells.
    #[inline(always)]
    pub fn add(
        self,
        lanes: impl Lanes,
        cells: &[NarrowCell],
        next: &[NarrowCell],
        margins: &mut [f32],
        spreads: &mut [f32],
    ) {
        next.iter().take(cells.len()).step_by(16).for_each(|cell| lanes.prefetch(cell));
        for ((cell, margin), spread) in cells.iter().zip(margins).zip(spreads) {
            let weight = f32::from_bits(cell.0 & WEIGHT);
            *margin += self.value * weight + self.slack * weight.abs();
            *spread += self.square * f32::from_bits((cell.0 & !WEIGHT) << 16);
        }
    }
}
