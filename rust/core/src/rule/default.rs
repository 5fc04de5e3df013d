//! The default rule: an online logistic regression for each label, which follows the curvature
//! that it meets. The paper proves nothing about it.

use super::link::logit;
use super::moments::{Moments, Prior, Step};
use crate::base::{MAX_VALUE, Result, choice, ensure, not_negative};

choice!(Sampling, "sampling", Centred = "centred", Optimistic = "optimistic");

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DefaultRule {
    pub exploration: f64,
    pub prior_variance: f64,
    pub base_rate: f64,
    pub sharing: bool,
    pub growth: f64,
    pub sampling: Sampling,
}

/// The options of a [`DefaultRule`] as the user gave them.
#[derive(Debug, Clone, Copy, Default)]
pub struct GivenRule {
    pub exploration: Option<f64>,
    pub prior_variance: Option<f64>,
    pub base_rate: Option<f64>,
    pub sharing: Option<bool>,
    pub growth: Option<f64>,
    pub sampling: Option<Sampling>,
}

impl GivenRule {
    /// Whether both of the options are given with which a program keeps the first release's numbers.
    pub fn is_tuned(&self) -> bool {
        self.exploration.is_some() && self.base_rate.is_some()
    }

    /// Chooses whatever was left out. `described` says that there are label or pair features.
    ///
    /// Given `exploration` and `base_rate` alone, this is the rule of the first release.
    pub fn choose(self, miss_cost: Option<f64>, described: bool) -> DefaultRule {
        let (base_rate, tuned) = (self.base_rate.unwrap_or(0.5), self.exploration.is_some());
        let exploration = match miss_cost {
            None => 0.45,
            // An untried label must clear the threshold of a chosen length to be tried at all.
            Some(a) if a > 0.0 && a < 1.0 => (0.6 * (-logit(a) - logit(base_rate))).max(0.3),
            Some(_) => 0.3,
        };
        DefaultRule {
            exploration: self.exploration.unwrap_or(exploration),
            prior_variance: self.prior_variance.unwrap_or(if described { 1.0 } else { 4.0 }),
            base_rate,
            sharing: self
                .sharing
                .unwrap_or(described || (miss_cost.is_none() && self.base_rate.is_none())),
            growth: self.growth.unwrap_or(if tuned { 0.0 } else { 0.125 }),
            sampling: self.sampling.unwrap_or(if tuned {
                Sampling::Centred
            } else {
                Sampling::Optimistic
            }),
        }
    }
}

impl DefaultRule {
    /// The rule of the first release, which had only these options.
    pub fn first(exploration: f64, prior_variance: f64, base_rate: f64) -> Self {
        let sampling = Sampling::Centred;
        Self { exploration, prior_variance, base_rate, sharing: false, growth: 0.0, sampling }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (rate, variance) = (self.base_rate, self.prior_variance);
        ensure!(rate > 0.0 && rate < 1.0, "base_rate is {rate:?}: it must be above 0 and below 1");
        ensure!(
            (1e-30..=MAX_VALUE).contains(&variance),
            "prior_variance is {variance:?}: it must be positive, from 1e-30 to 1e30"
        );
        not_negative("growth", self.growth)?;
        not_negative("exploration", self.exploration)
    }

    /// With sharing, the base rate and some of the intercept's variance are the shared model's.
    pub(super) fn prior(&self) -> Prior {
        let (intercept, intercept_variance) =
            if self.sharing { (0.0, 2.0) } else { (logit(self.base_rate), 4.0) };
        Prior { intercept, intercept_variance, variance: self.prior_variance }
    }
}

/// σ(t) and 1 − σ(t), each to full precision.
#[inline]
fn chances(t: f64) -> (f64, f64) {
    let small = (-t.abs()).exp();
    let large = (1.0 + small).recip();
    if t >= 0.0 { (large, small * large) } else { (small * large, large) }
}

/// The implicit step for reward y at a position that is looked at with probability e.
///
/// ω = y + (1−y)·e(1−p₀)/(1 − e·p₀) is the chance that the label was looked at, and the curvature
/// is the Fisher information e·p(1−p)²/(1 − e·p). For e = 1 they are 1 and p(1−p).
pub(super) fn step(Moments { margin, spread }: Moments, y: f64, e: f64) -> Step {
    let looked_given_miss = |miss: f64| if e < 1.0 { e * miss / (1.0 - e + e * miss) } else { 1.0 };
    let weight = if e < 1.0 { y + (1.0 - y) * looked_given_miss(chances(margin).1) } else { 1.0 };
    let (moved, p, miss) = solve(margin, spread, y, weight);
    // Where q is large, y − ωp is the difference of near equals, and the move says it better.
    let gain = if spread * p * miss > 1.0 {
        (moved - margin) / spread
    } else {
        y * miss - (weight - y) * p
    };
    Step { gain, curvature: p * miss * looked_given_miss(miss) }
}

/// [`step`] for the shared model, whose spread is soon so small that a series for σ about the old
/// margin does for the iteration. It is off by less than 1e-11.
#[inline]
pub(crate) fn shared_step(moments: Moments, y: f64, e: f64) -> Step {
    let q = moments.spread;
    if q > 0.004 || e < 1.0 {
        return step(moments, y, e);
    }
    let (p, miss) = chances(moments.margin);
    let (pull, slope) = (y * miss - (1.0 - y) * p, p * miss);
    // σ(Δ + δ) − σ(Δ) − σ′(Δ)·δ, to the third order.
    let bend = |d: f64| slope * d * d * ((miss - p) * 0.5 + (1.0 / 6.0 - slope) * d);
    let damping = (1.0 + q * slope).recip();
    let gain = (pull - bend(q * pull * damping)) * damping;
    let rise = slope * q * gain + bend(q * gain);
    Step { gain, curvature: (p + rise) * (miss - rise) }
}

/// The root of F(t) = t − Δ − q·(y − ω·σ(t)), with σ and 1 − σ there.
///
/// F rises, and is convex below 0 and concave above. Kept to the root's side of 0, Newton's
/// iteration therefore overshoots at most once and then closes in from one side.
fn solve(margin: f64, q: f64, y: f64, weight: f64) -> (f64, f64, f64) {
    let (mut low, mut high) = (margin + q * (y - weight), margin + q * y);
    if margin + q * (y - weight / 2.0) > 0.0 {
        low = low.max(0.0);
    } else {
        high = high.min(0.0);
    }
    let mut t = margin.max(low).min(high);
    // In the tails an iteration gains about 1, and σ underflows beyond 745.
    for _ in 0..1000 {
        let (p, miss) = chances(t);
        let residual = t - margin - q * (y * miss - (weight - y) * p);
        let next = (t - residual / (1.0 + q * weight * p * miss)).max(low).min(high);
        let change = next - t;
        t = next;
        // The error left is below change²/2.
        if change.abs() <= 1e-7 {
            return (t, p + p * miss * change, miss - p * miss * change);
        }
    }
    let (p, miss) = chances(t);
    (t, p, miss)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shared_models_series_agrees_with_the_iteration() {
        for margin in [-40.0, -5.0, -1.3, 0.0, 0.7, 2.3, 9.0] {
            for (spread, y) in [(0.0, 1.0), (1e-5, 0.0), (0.004, 0.0), (0.004, 0.3), (0.004, 1.0)] {
                let moments = Moments { margin, spread };
                let (ours, exact) = (shared_step(moments, y, 1.0), step(moments, y, 1.0));
                assert!((ours.gain - exact.gain).abs() < 1e-11, "{moments:?} {y}");
                assert!((ours.curvature - exact.curvature).abs() < 1e-11, "{moments:?} {y}");
            }
        }
    }

    #[test]
    fn the_step_moves_the_margin_to_the_root_found_by_bisection() {
        for margin in [-700.0, -30.0, -3.0, 0.0, 0.4, 12.0, 1e6] {
            for spread in [0.0, 1e-12, 0.01, 1.0, 8.0, 500.0, 1e9, 1e60, 1e94] {
                for y in [0.0, 0.3, 1.0] {
                    let (mut low, mut high) = (margin + spread * (y - 1.0), margin + spread * y);
                    for _ in 0..2000 {
                        let t = f64::midpoint(low, high);
                        let pull = y / (1.0 + t.exp()) - (1.0 - y) / (1.0 + (-t).exp());
                        *(if t - margin > spread * pull { &mut high } else { &mut low }) = t;
                    }
                    let moved = margin + spread * step(Moments { margin, spread }, y, 1.0).gain;
                    let allowed = 1e-11 * (1.0 + margin.abs() + low.abs());
                    assert!((moved - low).abs() <= allowed, "{margin} {spread} {y}: {moved} {low}");
                }
            }
        }
    }
}
