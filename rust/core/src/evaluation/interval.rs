//! Confidence limits for the mean of bounded terms, however few are not 0 and however large.
//!
//! The upper limit is Gaffke's: add one term as large as any could be, give each term xᵢ a weight Eᵢ
//! drawn from the exponential distribution, and take a quantile of Σ Eᵢxᵢ / Σ Eᵢ. For terms of 0
//! and 1 that is Clopper and Pearson's limit, for weighted counts it is close to Fay and Feuer's, and
//! with much data it is the normal one.
//!
//! Nothing is drawn. The weighted mean exceeds μ when Σ Eᵢ(xᵢ − μ) > 0, a sum whose cumulant
//! function is K(t) = −Σ ln(1 − t(xᵢ − μ)). At the t where K′ is 0, the saddlepoint approximation
//! gives that a chance of 1 − Φ(r + ln(u/r)/r), with r = √(−2K) and u = t√K″. Here r² is also the
//! statistic of empirical likelihood.

use std::f64::consts::SQRT_2;

use super::terms::Terms;

/// A value, and the interval that should hold the truth.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The mean of the terms. Each limit fails as often as a standard normal exceeds `z`.
    pub(super) fn of(terms: &Terms, z: f64) -> Self {
        let upper = |sign: f64, most: f64| {
            let points = terms.points().chain([(most, 1.0)]);
            sign * upper_limit(&points.map(|(x, count)| (sign * x, count)).collect::<Vec<_>>(), z)
        };
        Self { value: terms.mean(), low: upper(-1.0, terms.least), high: upper(1.0, terms.most) }
    }

    /// With `value`, and limits that stay between `least` and `most` unless the value does not.
    pub(super) fn around(self, value: f64, least: f64, most: f64) -> Self {
        let (low, high) = (self.low.clamp(least, most), self.high.clamp(least, most));
        Self { value, low: low.min(value), high: high.max(value) }
    }
}

/// The z between whose two signs a standard normal lies with this chance.
pub(super) fn two_sided(confidence: f64) -> f64 {
    bisect(0.0, 10.0, |z| libm::erfc(z / SQRT_2) > 1.0 - confidence)
}

/// Where `is_below` stops holding.
fn bisect(mut low: f64, mut high: f64, mut is_below: impl FnMut(f64) -> bool) -> f64 {
    for _ in 0..52 {
        let middle = low.midpoint(high);
        *(if is_below(middle) { &mut low } else { &mut high }) = middle;
    }
    high
}

fn upper_limit(points: &[(f64, f64)], z: f64) -> f64 {
    let count: f64 = points.iter().map(|point| point.1).sum();
    let mean = points.iter().map(|(x, count)| x * count).sum::<f64>() / count;
    let most = points.iter().map(|point| point.0).fold(mean, f64::max);
    let mut t = 0.0;
    bisect(mean, most, |limit| limit < most && deviate(points, limit, most, &mut t) < z)
}

/// r + ln(u/r)/r, for a `limit` between the mean and the largest point. `t` is a guess at the
/// saddlepoint, and is left at it.
fn deviate(points: &[(f64, f64)], limit: f64, most: f64, t: &mut f64) -> f64 {
    let (mut low, mut high, mut curvature) = (0.0, 1.0 / (most - limit), 0.0);
    for _ in 0..100 {
        if !(*t > low && *t < high) {
            *t = f64::midpoint(low, high);
        }
        let mut slope = 0.0;
        curvature = 0.0;
        for &(x, count) in points {
            let ratio = (x - limit) / (1.0 - *t * (x - limit));
            slope += count * ratio;
            curvature += count * ratio * ratio;
        }
        // K is self-concordant, so this is about twice its distance from its least value.
        if slope * slope < 1e-14 * curvature {
            break;
        }
        *(if slope < 0.0 { &mut low } else { &mut high }) = *t;
        *t -= slope / curvature;
    }
    let logs = points.iter().map(|&(x, count)| count * (-*t * (x - limit)).ln_1p());
    let r = (2.0 * logs.sum::<f64>()).max(0.0).sqrt();
    // Near the mean, the correction is 0/0.
    if r < 1e-3 { r } else { r + (*t * curvature.sqrt() / r).ln() / r }
}
