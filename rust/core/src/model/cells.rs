//! A run of weights with a diagonal covariance, and the kernels on it.

use super::point::Cell;
use super::store::Refit;
use crate::base::simd::{Lanes, Quad};
use crate::base::{Result, copy_of, reserve};
use crate::rule::{Moments, Step};

const WHAT: &str = "the shared model";

/// Weights, and their variances.
#[derive(Default)]
pub(crate) struct Cells {
    pub weights: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Cells {
    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            weights: copy_of(&self.weights, WHAT)?,
            variances: copy_of(&self.variances, WHAT)?,
        })
    }

    pub(super) fn clear(&mut self) {
        self.weights.clear();
        self.variances.clear();
    }

    pub(super) fn reserve(&mut self, more: usize) -> Result<()> {
        reserve(&mut self.weights, more, WHAT)?;
        reserve(&mut self.variances, more, WHAT)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, [weight, variance]: Cell) {
        self.weights.push(weight);
        self.variances.push(variance);
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Cell {
        [self.weights[at], self.variances[at]]
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, cell: Cell) {
        [self.weights[at], self.variances[at]] = cell;
    }

    /// Refits one cell, and gives what its intercept gains.
    pub(super) fn refit(&mut self, at: usize, refit: Refit, prior: Cell) -> f64 {
        let (weight, gain) = refit.split(self.weights[at]);
        self.set(at, [weight, prior[1]]);
        gain
    }

    /// The moments of the cells from `start` on, for whole quads of values.
    #[inline(always)]
    pub(super) fn moments(&self, lanes: impl Lanes, start: usize, values: &[f64]) -> [Quad; 2] {
        let (weights, variances) =
            (&self.weights[start..][..values.len()], &self.variances[start..][..values.len()]);
        let mut sums = [Quad::ZERO; 2];
        let (weights, variances) = (weights.as_chunks().0, variances.as_chunks().0);
        for (i, &x) in values.as_chunks().0.iter().enumerate() {
            let (w, v, x) = (weights[i], variances[i], Quad(x));
            sums = [
                lanes.mul_add(Quad(w), x, sums[0]),
                lanes.mul_add(Quad(v), lanes.mul(x, x), sums[1]),
            ];
        }
        sums
    }

    /// The same for any number of values, summed, and alike at every level.
    #[inline]
    pub(super) fn plain_moments(&self, start: usize, values: &[f64]) -> Moments {
        let whole = values.len() / 4 * 4;
        let sums = self.moments(pulp::Scalar, start, &values[..whole]).map(Quad::sum);
        let rest = (start + whole..).zip(&values[whole..]);
        let add = |sum: Cell, (at, x): (usize, &f64)| {
            [sum[0] + self.weights[at] * x, sum[1] + self.variances[at] * (x * x)]
        };
        rest.fold(sums, add).into()
    }

    /// Takes the first cells of a run that is no shorter.
    #[inline]
    pub(super) fn copy_from(&mut self, other: &Self) {
        let len = self.weights.len();
        self.weights.copy_from_slice(&other.weights[..len]);
        self.variances.copy_from_slice(&other.variances[..len]);
    }

    /// w ← w + gain·v·x and 1/v ← 1/v + curvature·x², for those cells.
    #[inline(always)]
    pub(super) fn step(&mut self, lanes: impl Lanes, start: usize, values: &[f64], step: Step) {
        let (weights, variances) = (
            &mut self.weights[start..][..values.len()],
            &mut self.variances[start..][..values.len()],
        );
        let (gain, curvature, one) =
            (Quad::splat(step.gain), Quad::splat(step.curvature), Quad::splat(1.0));
        let (weights, variances) = (weights.as_chunks_mut().0, variances.as_chunks_mut().0);
        for (i, &x) in values.as_chunks().0.iter().enumerate() {
            let (w, v) = (&mut weights[i], &mut variances[i]);
            let vx = lanes.mul(Quad(*v), Quad(x));
            *w = lanes.mul_add(gain, vx, Quad(*w)).0;
            *v = lanes.div(Quad(*v), lanes.mul_add(lanes.mul(curvature, vx), Quad(x), one)).0;
        }
    }

    /// The same for one cell.
    #[inline(always)]
    pub(super) fn step_one(&mut self, at: usize, x: f64, step: Step) {
        let vx = self.variances[at] * x;
        self.weights[at] += step.gain * vx;
        self.variances[at] /= 1.0 + step.curvature * vx * x;
    }
}
