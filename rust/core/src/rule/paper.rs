//! The rule of Gentile and Orabona, with P = A⁻¹.

use super::link::{Constants, Link};
use super::moments::{Moments, Step};
use crate::base::{Result, choice, ensure, not_negative};

const DEFAULT_DELTA: f64 = 0.05;

choice!(Projection, "project", All = "all", Shown = "shown");

/// Which ε² a label with spread q has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Width {
    /// q·(U² + growth + noise), of Lemma 9 and Theorem 2.
    Bounded { norm_bound: f64, delta: f64 },
    /// min(q·(2·growth + noise), 4R²), of Theorem 3.
    Capped { delta: f64 },
    /// α·q·ln(t + 1), which has no proof.
    Practical { alpha: f64 },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PaperRule {
    pub link: Link,
    pub radius: f64,
    pub width: Width,
    pub project: Projection,
}

/// d·ln(1 + t/d), which bounds the log-determinant of A after t rows.
pub(crate) fn log_volume(features: usize, rounds: f64) -> f64 {
    if features == 0 { 0.0 } else { features as f64 * (rounds / features as f64).ln_1p() }
}

impl PaperRule {
    pub fn new(
        link: Link,
        radius: f64,
        norm_bound: Option<f64>,
        delta: f64,
        alpha: Option<f64>,
        project: Projection,
    ) -> Result<Self> {
        let width = match (alpha, norm_bound) {
            (Some(alpha), _) => {
                ensure!(norm_bound.is_none(), "norm_bound has no effect beside alpha: give one");
                ensure!(delta == DEFAULT_DELTA, "delta has no effect beside alpha: give one");
                Width::Practical { alpha }
            }
            (None, Some(norm_bound)) => Width::Bounded { norm_bound, delta },
            (None, None) => Width::Capped { delta },
        };
        let rule = Self { link, radius, width, project };
        rule.check()?;
        Ok(rule)
    }

    /// `norm_bound`, `delta` and `alpha`, as [`new`](Self::new) takes them.
    pub fn width_options(&self) -> (Option<f64>, f64, Option<f64>) {
        match self.width {
            Width::Bounded { norm_bound, delta } => (Some(norm_bound), delta, None),
            Width::Capped { delta } => (None, delta, None),
            Width::Practical { alpha } => (None, DEFAULT_DELTA, Some(alpha)),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.link.check_radius(self.radius)?;
        let (norm_bound, delta, alpha) = self.width_options();
        ensure!(
            delta > 0.0 && delta < (-1.0_f64).exp(),
            "delta is {delta:?}: it must be above 0 and below 1/e"
        );
        not_negative("norm_bound", norm_bound.unwrap_or(0.0))?;
        not_negative("alpha", alpha.unwrap_or(0.0))
    }

    /// ε²/q in round t, before the cap.
    pub fn confidence(&self, labels: usize, features: usize, t: f64) -> f64 {
        let terms = |delta: f64| {
            let Constants { slope, curvature, .. } = self.link.constants(self.radius);
            let growth = slope / curvature.powi(2) * log_volume(features, t - 1.0);
            let range = slope / curvature + 3.0 * self.link.loss(-self.radius);
            let doubt = (labels.max(1) as f64 * (t + 4.0)).ln() - delta.ln();
            (growth, 12.0 / curvature * range * doubt)
        };
        match self.width {
            Width::Bounded { norm_bound, delta } => {
                let (growth, noise) = terms(delta);
                norm_bound.powi(2) + growth + noise
            }
            Width::Capped { delta } => {
                let (growth, noise) = terms(delta);
                2.0 * growth + noise
            }
            Width::Practical { alpha } => alpha * (t + 1.0).ln(),
        }
    }

    pub(super) fn cap(&self) -> f64 {
        if matches!(self.width, Width::Capped { .. }) { 2.0 * self.radius } else { f64::INFINITY }
    }

    /// w ← w − (w·x − Δ′)/q · A⁻¹x, which brings the margin back into D.
    pub(crate) fn projection(&self, Moments { margin, spread }: Moments) -> Step {
        let excess = margin - margin.max(-self.radius).min(self.radius);
        Step { gain: if spread > 0.0 { -excess / spread } else { 0.0 }, curvature: 0.0 }
    }

    /// The projection, then A ← A + xxᵀ and w ← w + g(sΔ′)·s/c″ · A⁻¹x. The new A⁻¹x is the old
    /// one over 1 + q, so both moves are along the same vector.
    pub(super) fn step(&self, moments: Moments, reward: f64) -> Step {
        let sign = 2.0 * reward - 1.0;
        let clipped = moments.margin.max(-self.radius).min(self.radius);
        let pull = self.link.descent(sign * clipped) * sign;
        let gain = pull / self.link.constants(self.radius).curvature / (1.0 + moments.spread);
        Step { gain: self.projection(moments).gain + gain, curvature: 1.0 }
    }
}
