//! The rule of Gentile and Orabona, with P = A⁻¹.

use super::link::{Constants, Link};
use super::moments::{Moments, Step};
use crate::base::{MAX_VALUE, Result, choice, ensure, not_negative};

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
    /// c″, which is given if and only if the radius is infinite, where the link's own is 0.
    pub curvature: Option<f64>,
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
        curvature: Option<f64>,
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
        let rule = Self { link, radius, width, project, curvature };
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
        if self.radius == f64::INFINITY {
            self.check_unclipped()?;
        } else {
            self.link.check_radius(self.radius)?;
            ensure!(
                self.curvature.is_none(),
                "curvature goes with an infinite radius: within a finite one, the link has its own"
            );
        }
        let (norm_bound, delta, alpha) = self.width_options();
        ensure!(
            delta > 0.0 && delta < (-1.0_f64).exp(),
            "delta is {delta:?}: it must be above 0 and below 1/e"
        );
        not_negative("norm_bound", norm_bound.unwrap_or(0.0))?;
        not_negative("alpha", alpha.unwrap_or(0.0))
    }

    fn check_unclipped(&self) -> Result<()> {
        ensure!(
            self.link == Link::Logistic,
            "radius is inf: only the logistic link can do without one, and the link is {}",
            self.link.name()
        );
        ensure!(
            matches!(self.width, Width::Practical { .. }),
            "radius is inf, which makes the proven widths infinite: give alpha, or a finite radius"
        );
        ensure!(
            self.project == Projection::All,
            "project has no effect with an infinite radius, where nothing is projected"
        );
        ensure!(
            self.curvature.is_some(),
            "radius is inf, over which the link's least curvature is 0: give curvature, such as 0.1"
        );
        let curvature = self.curvature.unwrap_or_default();
        ensure!(
            (1e-30..=MAX_VALUE).contains(&curvature),
            "curvature is {curvature:?}: it must be positive, from 1e-30 to 1e30"
        );
        Ok(())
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

    /// g(sΔ′)·s/c″
    fn pull(&self, margin: f64, reward: f64) -> f64 {
        let sign = 2.0 * reward - 1.0;
        let clipped = margin.max(-self.radius).min(self.radius);
        let curvature =
            self.curvature.unwrap_or_else(|| self.link.constants(self.radius).curvature);
        self.link.descent(sign * clipped) * sign / curvature
    }

    /// The projection, then A ← A + xxᵀ and w ← w + g(sΔ′)·s/c″ · A⁻¹x. The new A⁻¹x is the old
    /// one over 1 + q, so both moves are along the same vector.
    pub(super) fn step(&self, moments: Moments, reward: f64) -> Step {
        let gain = self.pull(moments.margin, reward) / (1.0 + moments.spread);
        Step { gain: self.projection(moments).gain + gain, curvature: 1.0 }
    }

    /// The same for a diagonal A, where the new A⁻¹x points elsewhere. So the moves are two steps,
    /// and A grows between them.
    pub(crate) fn diagonal_steps(&self, moments: Moments, reward: f64) -> [Step; 2] {
        [
            Step { curvature: 1.0, ..self.projection(moments) },
            Step { gain: self.pull(moments.margin, reward), curvature: 0.0 },
        ]
    }
}
