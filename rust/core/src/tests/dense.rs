//! One label twice: as a factor, and as the plain matrices that are its oracle.

use proptest::prelude::*;

use super::support::Random;
use crate::base::simd::{Level, Quad, dispatch, flat_mut};
use crate::linalg::factor::{self, Factor, FactorMut};
use crate::rule::{Moments, Prior, Step};

pub type Square = Vec<Vec<f64>>;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn times(matrix: &Square, vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, vector)).collect()
}

pub fn square(size: usize, entry: impl Fn(usize, usize) -> f64) -> Square {
    (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect()
}

/// Gauss–Jordan elimination of a symmetric matrix. `None` unless it is positive definite.
pub fn inverse(matrix: &Square) -> Option<Square> {
    let size = matrix.len();
    let identity = square(size, |i, j| f64::from(i == j));
    let mut rows: Square =
        matrix.iter().zip(identity).map(|(a, b)| [&a[..], &b].concat()).collect();
    for i in 0..size {
        let pivot = Some(rows[i][i]).filter(|&pivot| pivot > 0.0)?;
        let unit: Vec<f64> = rows[i].iter().map(|value| value / pivot).collect();
        for row in &mut rows {
            let multiple = row[i];
            row.iter_mut().zip(&unit).for_each(|(value, unit)| *value -= multiple * unit);
        }
        rows[i] = unit;
    }
    Some(rows.into_iter().map(|row| row[size..].to_vec()).collect())
}

pub fn quads(x: &[f64]) -> Vec<Quad> {
    let mut quads = vec![Quad::ZERO; x.len().div_ceil(4)];
    flat_mut(&mut quads)[..x.len()].copy_from_slice(x);
    quads
}

pub fn priors() -> impl Strategy<Value = Prior> {
    (-5.0..1.0, 0.1..4.0, 0.1..10.0).prop_map(|(intercept, intercept_variance, variance)| Prior {
        intercept,
        intercept_variance,
        variance,
    })
}

pub struct Label {
    pub level: Level,
    pub features: usize,
    prior: Prior,
    run: Vec<Quad>,
    /// w and P⁻¹, the intercept first.
    pub weights: Vec<f64>,
    pub precision: Square,
}

impl Label {
    pub fn new(features: usize, prior: Prior, level: Level) -> Self {
        let groups = features.div_ceil(4);
        let mut run = vec![Quad::ZERO; factor::quads(groups)];
        let mut factor = FactorMut::new(&mut run, groups);
        factor.set_prior(&prior);
        factor.reset_ceiling(features, &prior, 0);
        let (weights, precision) = prior_matrices(features, &prior);
        Self { level, features, prior, run, weights, precision }
    }

    pub fn factor(&self) -> Factor<'_> {
        Factor::new(&self.run, self.features.div_ceil(4))
    }

    pub fn covariance(&self) -> Square {
        inverse(&self.precision).unwrap()
    }

    /// From the plain matrices.
    pub fn moments(&self, x: &[f64]) -> Moments {
        let z = [&[1.0], x].concat();
        Moments { margin: dot(&self.weights, &z), spread: dot(&z, &times(&self.covariance(), &z)) }
    }

    /// w ← w + gain·Pz and P⁻¹ ← P⁻¹ + curvature·zzᵀ, for some rows.
    pub fn learn(&mut self, steps: usize, random: &mut Random) {
        let (features, groups) = (self.features, self.features.div_ceil(4));
        let mut covariance = self.covariance();
        for _ in 0..steps {
            let z = [vec![1.0], random.values(features)].concat();
            let pz = times(&covariance, &z);
            let curvature = random.between(0.0, 0.25);
            let shrink = 1.0 + curvature * dot(&z, &pz);
            let gain = random.between(-1.0, 1.0) / shrink;
            for i in 0..=features {
                self.weights[i] += gain * pz[i];
                for j in 0..=features {
                    self.precision[i][j] += curvature * z[i] * z[j];
                    covariance[i][j] -= curvature * pz[i] * pz[j] / shrink;
                }
            }
            let (x, mut scratch) = (quads(&z[1..]), vec![Quad::ZERO; 3 * groups]);
            let mut factor = FactorMut::new(&mut self.run, groups);
            dispatch!(self.level, |lanes| {
                factor.step(lanes, (1.0, &x), None, |_| Step { gain, curvature }, &mut scratch);
                factor.head.steps_to_measure -= 1.0;
                factor.measure_ceiling(lanes, features, &self.prior);
            });
        }
    }

    /// P⁻¹ ← keep·P⁻¹ + (1−keep)·P₀⁻¹, and P⁻¹w likewise.
    pub fn decay(&mut self, keep: f64) {
        let (features, groups) = (self.features, self.features.div_ceil(4));
        let (mean, first) = prior_matrices(features, &self.prior);
        let mix = |old: f64, first: f64| keep * old + (1.0 - keep) * first;
        let evidence = times(&self.precision, &self.weights).into_iter().zip(times(&first, &mean));
        let evidence: Vec<f64> = evidence.map(|(old, first)| mix(old, first)).collect();
        self.precision = square(features + 1, |i, j| mix(self.precision[i][j], first[i][j]));
        self.weights = times(&self.covariance(), &evidence);

        let (mut factor, prior) = (FactorMut::new(&mut self.run, groups), &self.prior);
        let scratch = &mut vec![Quad::ZERO; 4 * groups];
        dispatch!(self.level, |lanes| factor
            .decay(lanes, keep, features, prior, scratch, || Ok(())))
        .unwrap();
        factor.decay_ceiling(keep, prior);
    }
}

fn prior_matrices(features: usize, prior: &Prior) -> (Vec<f64>, Square) {
    let variance = |i| if i == 0 { prior.intercept_variance } else { prior.variance };
    let weights = [vec![prior.intercept], vec![0.0; features]].concat();
    (weights, square(features + 1, |i, j| f64::from(i == j) / variance(i)))
}
