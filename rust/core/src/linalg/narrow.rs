//! A 16-bit copy of each label's weights and first column, from which all labels are bounded at once.
//!
//! A vector is scaled to length [`LENGTH`] and rounded. By Cauchy–Schwarz the dot product of two
//! such fits an i32, and is off by little more than √d/`LENGTH` of the product of their norms.

use super::bound::{LANES, NarrowParams, Shifts, TINY, WIDE, narrow, write_bounds};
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

/// The scalars of sixteen labels.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Heads {
    intercept: [f32; WIDE],
    intercept_variance: [f32; WIDE],
    ceiling: [f32; WIDE],
    weights_norm: [f32; WIDE],
    first_norm: [f32; WIDE],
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
        copy.reserve(self.heads.len() * (WIDE + 2))?;
        copy.heads.extend_from_slice(&self.heads);
        copy.lines.extend_from_slice(&self.lines);
        Ok(copy)
    }

    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let more = count.div_ceil(WIDE).saturating_sub(self.heads.len());
        reserve(&mut self.heads, more, "labels")?;
        let more = (count.div_ceil(LANES) * self.pairs).saturating_sub(self.lines.len());
        reserve(&mut self.lines, more, "labels")
    }

    pub fn resize(&mut self, count: usize) {
        self.heads.resize(count.div_ceil(WIDE), Heads::default());
        self.lines.resize(count.div_ceil(LANES) * self.pairs, Line::default());
    }

    #[inline(always)]
    pub fn set(&mut self, lanes: impl Lanes, index: usize, factor: &Factor) {
        let (panel, lane) = (index / LANES, index % LANES);
        let (weights_norm, weights_scale) = measure(dot(lanes, factor.weights, factor.weights));
        let (first_norm, first_scale) = measure(dot(lanes, factor.first, factor.first));
        let (heads, i) = (&mut self.heads[index / WIDE], index % WIDE);
        heads.intercept[i] = factor.head.intercept as f32;
        heads.intercept_variance[i] = narrow(factor.head.intercept_variance);
        heads.ceiling[i] = narrow(factor.head.ceiling);
        (heads.weights_norm[i], heads.first_norm[i]) = (weights_norm, first_norm);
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
        let (error, panels) = (error(self.pairs), bounds.len() / N);
        let pairs = rows.map(|row| &row.pairs[..self.pairs]);
        for (pair, heads) in self.heads.iter().enumerate() {
            let (start, end) = (2 * pair, panels.min(2 * pair + 2));
            let lines = &self.lines[start * self.pairs..end * self.pairs];
            let low = line_dots(lanes, &lines[..self.pairs], pairs);
            let high = if end - start == 2 {
                line_dots(lanes, &lines[self.pairs..][..self.pairs], pairs)
            } else {
                low
            };
            for n in 0..N {
                let [weights, first]: [[i32; WIDE]; 2] =
                    bytemuck::cast([low[n][0], high[n][0], low[n][1], high[n][1]]);
                let (norm, [mut margins, mut spreads]) = (rows[n].norm, shifts[n].wide(pair));
                for i in 0..WIDE {
                    let (intercept, reach) = (heads.intercept[i], heads.weights_norm[i] * norm);
                    let slack = reach * error + 1e-6 * intercept.abs();
                    margins[i] += intercept + reach * (weights[i] as f32 * UNIT) + slack;
                    let reach = heads.first_norm[i] * norm;
                    let lead =
                        (1.0 + reach * (first[i] as f32 * UNIT)).abs() + reach * error + 1e-6;
                    let rest = heads.ceiling[i] * norm * norm + (TINY * TINY) as f32;
                    spreads[i] += heads.intercept_variance[i] * lead * lead + rest;
                }
                write_bounds(params, [margins, spreads], &mut bounds[n * panels..][start..end]);
            }
        }
    }

    /// What one pass reads.
    pub fn bytes_in_use(&self) -> usize {
        size_of_val(&*self.heads) + size_of_val(&*self.lines)
    }
}
