//! A bound λ on the eigenvalues of M = Σ_{j≥1} Dⱼ·Lⱼ·Lⱼᵀ, so that q ≤ D₀f₀² + λ‖x‖².
//!
//! The prior variance is one, and it loosens as a label ages. A step only lowers M, so a stale λ is
//! still a bound, and it is measured again at ever longer intervals.

use super::factor::{Factor, FactorMut};
use crate::base::simd::{Lanes, Quad, dot, flat, flat_mut};
use crate::rule::Prior;

/// Covers the rounding of the factor, over as many steps as a label will ever take.
const SLACK: f64 = 1.0 + 1e-6;
/// Measuring costs d³, which beyond this would be felt in a single update.
const MOST_FEATURES: usize = 160;

impl FactorMut<'_> {
    /// Falls back on the prior, for a label that has taken `steps` steps.
    pub(crate) fn reset_ceiling(&mut self, features: usize, prior: &Prior, steps: u64) {
        self.head.ceiling = prior.variance * SLACK;
        // M has the prior variance as an eigenvalue until the rows span every direction.
        self.head.steps_to_measure = if (1..=MOST_FEATURES).contains(&features) {
            (4 * features) as f64 - steps as f64
        } else {
            f64::INFINITY
        };
    }

    /// M⁻¹ is the features' block of P⁻¹, so it is mixed with the prior's as P⁻¹ is.
    pub(crate) fn decay_ceiling(&mut self, keep: f64, prior: &Prior) {
        let mixed = (keep / self.head.ceiling + (1.0 - keep) / prior.variance).recip();
        self.head.ceiling = mixed.min(prior.variance) * SLACK;
    }

    /// Lowers λ, if that is due and the gain is worth proving.
    #[inline(always)]
    pub(crate) fn measure_ceiling(&mut self, lanes: impl Lanes, features: usize, prior: &Prior) {
        if self.head.steps_to_measure > 0.0 {
            return;
        }
        let worthwhile = 0.9 * self.head.ceiling;
        let largest = self.view().largest_variance(features);
        if largest < worthwhile
            && let Some(ceiling) = proven_ceiling(lanes, &self.view(), features, worthwhile)
        {
            self.head.ceiling = ceiling * SLACK;
        }
        // Precision grows in step with the steps taken, so this keeps to a share of them.
        let learned = (prior.variance / largest).sqrt().clamp(1.0, 1e4);
        self.head.steps_to_measure = 4.0 * features as f64 * learned;
    }
}

/// A square matrix, by rows of whole quads.
struct Square {
    quads: Vec<Quad>,
    groups: usize,
}

impl Square {
    fn new(groups: usize) -> Self {
        Self { quads: vec![Quad::ZERO; 4 * groups * groups], groups }
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &[Quad] {
        &self.quads[i * self.groups..][..self.groups]
    }

    #[inline(always)]
    fn at(&mut self, i: usize, j: usize) -> &mut f64 {
        &mut self.quads[i * self.groups + j / 4].0[j % 4]
    }
}

/// A guess by power iteration, raised until it is proved, unless that reaches `limit`.
#[inline(always)]
fn proven_ceiling(lanes: impl Lanes, factor: &Factor, d: usize, limit: f64) -> Option<f64> {
    let groups = factor.weights.len();
    let (mut root, mut m) = (Square::new(groups), Square::new(groups));
    for (j, variance) in flat(factor.diagonal)[..d].iter().enumerate() {
        let deviation = variance.sqrt();
        for i in j..d {
            *root.at(i, j) = factor.entry(i, j) * deviation;
        }
    }
    for i in 0..d {
        for j in 0..=i {
            let product = dot(lanes, &root.row(i)[..=j / 4], &root.row(j)[..=j / 4]);
            (*m.at(i, j), *m.at(j, i)) = (product, product);
        }
    }
    let (mut vector, mut image) = (factor.diagonal.to_vec(), vec![Quad::ZERO; groups]);
    let mut guess = 0.0;
    for _ in 0..12 {
        for (i, value) in flat_mut(&mut image)[..d].iter_mut().enumerate() {
            *value = dot(lanes, m.row(i), &vector);
        }
        guess = dot(lanes, &image, &image).sqrt();
        for (value, &image) in vector.iter_mut().zip(&image) {
            *value = lanes.div(image, Quad::splat(guess));
        }
    }
    for room in [1.07, 1.2, 1.5, 3.0] {
        // A guess that has underflowed, or is NaN, fails this too.
        if !(1e-100..limit).contains(&(guess * room)) {
            break;
        }
        if is_above(lanes, guess * room, &m, d, &mut root) {
            return Some(guess * room);
        }
    }
    None
}

/// Whether λI − M is positive definite, by an attempt at its Cholesky factor.
#[inline(always)]
fn is_above(lanes: impl Lanes, ceiling: f64, m: &Square, d: usize, root: &mut Square) -> bool {
    root.quads.fill(Quad::ZERO);
    for j in 0..d {
        let (groups, column) = (j.div_ceil(4), flat(m.row(j)));
        let done = &root.row(j)[..groups];
        let pivot = ceiling - column[j] - dot(lanes, done, done);
        if pivot.is_nan() || pivot <= 0.0 {
            return false;
        }
        // The diagonal of `root` stays 0, so that whole quads can be multiplied.
        let scale = pivot.sqrt().recip();
        for (i, entry) in column.iter().enumerate().take(d).skip(j + 1) {
            let known = dot(lanes, &root.row(i)[..groups], &root.row(j)[..groups]);
            *root.at(i, j) = (-entry - known) * scale;
        }
    }
    true
}
