//! A 16-bit copy of each label's weights and first column, from which all labels are bounded at once.
//!
//! A vector is scaled to length [`LENGTH`] and rounded. By Cauchy–Schwarz the dot product of two
//! such fits an i32, and is off by little more than √d/`LENGTH` of the product of their norms.

use super::bound::{LANES, NarrowParams, Shifts, TINY, narrow};
use super::factor::Factor;
use crate::base::Result;
use crate::base::reserve;
use crate::base::simd::{Lanes, Line, Quad, dot, line_dots};
use crate::rule::WidthParams;

const LENGTH: f64 = 32_000.0;
/// Turns a dot product of two narrowed vectors into their cosine.
pub(crate) const UNIT: f32 = (1.0 / (LENGTH * LENGTH)) as f32;

/// The most that such a cosine is off by, for vectors of this many pairs.
#[inline(always)]
pub(crate) fn error(pairs: usize) -> f32 {
    (1.01 * (2.0 * pairs as f64).sqrt() / LENGTH + 1e-6) as f32
}

/// The scalars of eight labels.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Heads {
    intercept: [f32; LANES],
    intercept_variance: [f32; LANES],
    ceiling: [f32; LANES],
    weights_norm: [f32; LANES],
    first_norm: [f32; LANES],
}

pub(crate) struct Narrow {
    pairs: usize,
    heads: Vec<Heads>,
    /// Two features of eight labels: of their weights, and of their first columns.
    lines: Vec<Line>,
}

/// A row, narrowed in the same way.
#[derive(Default)]
pub(crate) struct NarrowRow {
    pub pairs: Vec<[i16; 2]>,
    pub norm: f32,
}

/// At least the norm of a vector, and the factor that takes that to [`LENGTH`].
#[inline(always)]
pub(crate) fn measure(squared_norm: f64) -> (f32, Quad) {
    // A norm whose square has overflowed is infinite, and bounds nothing.
    let norm = squared_norm.sqrt().max(TINY);
    (norm as f32, Quad::splat(LENGTH / norm))
}

/// Adding 1.5·2⁵² leaves the nearest integer in the low bits.
#[inline(always)]
pub(crate) fn round(lanes: impl Lanes, values: Quad, scale: Quad) -> [[i16; 2]; 2] {
    let shifted = lanes.mul_add(values, scale, Quad::splat(6_755_399_441_055_744.0));
    let [a, b, c, d] = shifted.0.map(|value| value.to_bits() as i16);
    [[a, b], [c, d]]
}

impl NarrowRow {
    #[inline(always)]
    pub fn set(&mut self, lanes: impl Lanes, x: &[Quad], squared_norm: f64) {
        let (norm, scale) = measure(squared_norm);
        self.norm = norm;
        self.pairs.resize(2 * x.len(), [0; 2]);
        for (pairs, &x) in self.pairs.as_chunks_mut().0.iter_mut().zip(x) {
            *pairs = round(lanes, x, scale);
        }
    }
}

impl Narrow {
    pub fn new(groups: usize) -> Self {
        Self { pairs: 2 * groups, heads: Vec::new(), lines: Vec::new() }
    }

    /// A copy with room to grow, so that the next new label does not have to move it.
    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::new(self.pairs / 2);
        copy.reserve(self.heads.len() * (LANES + 1))?;
        copy.heads.extend_from_slice(&self.heads);
        copy.lines.extend_from_slice(&self.lines);
        Ok(copy)
    }

    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let more = count.div_ceil(LANES).saturating_sub(self.heads.len());
        reserve(&mut self.heads, more, "labels")?;
        reserve(&mut self.lines, more * self.pairs, "labels")
    }

    pub fn resize(&mut self, count: usize) {
        self.heads.resize(count.div_ceil(LANES), Heads::default());
        self.lines.resize(self.heads.len() * self.pairs, Line::default());
    }

    #[inline(always)]
    pub fn set(&mut self, lanes: impl Lanes, index: usize, factor: &Factor) {
        let (panel, lane) = (index / LANES, index % LANES);
        let (weights_norm, weights_scale) = measure(dot(lanes, factor.weights, factor.weights));
        let (first_norm, first_scale) = measure(dot(lanes, factor.first, factor.first));
        let heads = &mut self.heads[panel];
        heads.intercept[lane] = factor.head.intercept as f32;
        heads.intercept_variance[lane] = narrow(factor.head.intercept_variance);
        heads.ceiling[lane] = narrow(factor.head.ceiling);
        (heads.weights_norm[lane], heads.first_norm[lane]) = (weights_norm, first_norm);
        let lines = self.lines[panel * self.pairs..][..self.pairs].as_chunks_mut().0;
        for (([a, b], &weights), &first) in lines.iter_mut().zip(factor.weights).zip(factor.first) {
            [a.0[0][lane], b.0[0][lane]] = round(lanes, weights, weights_scale);
            [a.0[1][lane], b.0[1][lane]] = round(lanes, first, first_scale);
        }
    }

    /// Bounds every label for N rows, whose bounds lie one after the other, in one pass.
    #[inline(always)]
    pub fn bound<const N: usize>(
        &self,
        lanes: impl Lanes,
        rows: [&NarrowRow; N],
        shifts: [Shifts; N],
        params: &WidthParams,
        bounds: &mut [f32],
    ) {
        let (params, bounds) = (NarrowParams::new(params), bounds.as_chunks_mut::<LANES>().0);
        let error = error(self.pairs);
        let pairs = rows.map(|row| &row.pairs[..self.pairs]);
        for (panel, heads) in self.heads.iter().enumerate() {
            let dots = line_dots(lanes, &self.lines[panel * self.pairs..][..self.pairs], pairs);
            for (n, [weights, first]) in dots.into_iter().enumerate() {
                let (norm, out) = (rows[n].norm, &mut bounds[n * self.heads.len() + panel]);
                let (mut found, shift) = ([0.0; LANES], shifts[n].at(panel));
                for i in 0..LANES {
                    let (intercept, reach) = (heads.intercept[i], heads.weights_norm[i] * norm);
                    let slack = reach * error + 1e-6 * intercept.abs();
                    let margin = intercept + reach * (weights[i] as f32 * UNIT) + slack;
                    let reach = heads.first_norm[i] * norm;
                    let lead =
                        (1.0 + reach * (first[i] as f32 * UNIT)).abs() + reach * error + 1e-6;
                    let rest = heads.ceiling[i] * norm * norm + (TINY * TINY) as f32;
                    let spread = heads.intercept_variance[i] * lead * lead + rest;
                    found[i] =
                        params.bound(margin + shift.margin[i], spread + shift.spread[i], out[i]);
                }
                *out = found;
            }
        }
    }

    /// What one pass reads.
    pub fn bytes_in_use(&self) -> usize {
        size_of_val(&*self.heads) + size_of_val(&*self.lines)
    }
}
