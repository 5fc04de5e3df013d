//! A scaled row in the form that a store's kernels read.

use bytemuck::{Pod, Zeroable};

use crate::base::simd::{Lanes, Level, Quad, dispatch, flat_mut};
use crate::base::{Result, reserve};
use crate::linalg::factor;
use crate::linalg::narrow::NarrowRow;
use crate::rule::{Moments, Prior};
use crate::scaling::Scaled;

/// What a store is, apart from what it has learned.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub features: usize,
    pub prior: Prior,
    pub diagonal: bool,
    pub level: Level,
}

/// A weight and its variance; or a margin and its spread, which are sums of those.
pub(crate) type Cell = [f64; 2];

/// A cell whose evidence counts `keep` times, and whether it is then at its prior to rounding.
pub(super) fn faded([weight, variance]: Cell, [mean, first]: Cell, keep: f64) -> (Cell, bool) {
    const ROUNDING: f64 = 1e-13;
    // P/(old P), written so that a cell at the prior stays there exactly.
    let growth = (keep + (1.0 - keep) * (variance / first)).recip();
    let offset = keep * growth * (weight - mean);
    let grown = if keep == 0.0 || variance == first { first } else { first.min(variance * growth) };
    // Rounding can hold a variance further than that below its prior for ever.
    let near = if grown == variance { 1e-9 } else { ROUNDING };
    let is_back = offset * offset <= ROUNDING * ROUNDING * first && grown >= (1.0 - near) * first;
    ([if offset.abs() > 1e-150 { mean + offset } else { mean }, grown], is_back)
}

/// One of a row's non-zero values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Term {
    pub feature: u32,
    /// Where a diagonal store keeps the feature. The store fills this in.
    pub column: u32,
    /// zⱼ and zⱼ², which multiply a cell's weight and variance.
    pub powers: [f64; 2],
}

impl Term {
    /// Every exact diagonal margin and spread is this, from the intercept, over the terms in order.
    #[inline(always)]
    pub fn add(&self, sum: Cell, cell: Cell) -> Cell {
        [sum[0] + self.powers[0] * cell[0], sum[1] + self.powers[1] * cell[1]]
    }
}

#[derive(Default)]
pub(crate) struct Point {
    /// For a full covariance: the row; ‖x‖² from each quad on, and a last 0; and a narrow copy.
    pub(super) x: Vec<Quad>,
    pub(super) tails: Vec<f64>,
    pub(super) narrow: NarrowRow,
    /// For a diagonal one.
    pub(super) terms: Vec<Term>,
}

impl Point {
    /// Makes sure that [`Shape::prepare`] will not fail for this row.
    #[inline]
    pub(super) fn make_room(&mut self, row: &Scaled) -> Result<()> {
        self.terms.clear();
        reserve(&mut self.terms, row.values.len(), "a scaled row")
    }
}

impl Shape {
    /// The quads in a row.
    pub(super) fn groups(&self) -> usize {
        self.features.div_ceil(4)
    }

    pub(super) fn prior_cell(&self) -> Cell {
        [0.0, self.prior.variance]
    }

    pub(super) fn prior_intercept(&self) -> Cell {
        [self.prior.intercept, self.prior.intercept_variance]
    }

    pub fn prepare(&self, row: &Scaled, point: &mut Point) -> Result<()> {
        if self.diagonal {
            point.make_room(row)?;
            let term = |(feature, z): (u32, f64)| Term { feature, column: 0, powers: [z, z * z] };
            point.terms.extend(row.entries().filter(|entry| entry.1 != 0.0).map(term));
            return Ok(());
        }
        let (Point { x, tails, narrow, .. }, groups) = (point, self.groups());
        x.clear();
        x.resize(groups, Quad::ZERO);
        let values = &mut flat_mut(x)[..self.features];
        if row.values.len() == values.len() {
            values.copy_from_slice(&row.values);
        } else {
            row.entries().for_each(|(column, value)| values[column as usize] = value);
        }
        tails.resize(groups + 1, 0.0);
        tails[groups] = 0.0;
        dispatch!(self.level, |lanes| {
            let mut sum = 0.0;
            for (tail, &x) in tails[..groups].iter_mut().zip(&*x).rev() {
                sum += lanes.mul(x, x).sum();
                *tail = sum;
            }
            narrow.set(lanes, x, sum);
        });
        Ok(())
    }

    /// The moments of a label that was never shown, to the bit what a shown one at the prior has.
    pub fn prior_moments(&self, point: &Point) -> Moments {
        if !self.diagonal {
            let spread = factor::prior_spread(&self.prior, &point.x);
            return Moments { margin: self.prior.intercept, spread };
        }
        let add = |sum, term: &Term| term.add(sum, self.prior_cell());
        point.terms.iter().fold(self.prior_intercept(), add).into()
    }

    /// Roughly the multiply-adds of one label's step or exact width, for a row of `stored` values.
    pub fn label_work(&self, stored: usize) -> usize {
        if self.diagonal { 40 * (stored + 2) } else { 200 + 8 * factor::quads(self.groups()) }
    }
}
