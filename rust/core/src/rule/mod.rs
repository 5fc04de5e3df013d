//! From a label's margin Δ = w·z and spread q = zᵀPz to its width, and from feedback to a step.
//! A rule works on scalars and never touches storage.

mod default;
mod link;
mod moments;
mod paper;

pub use default::DefaultRule;
pub(crate) use default::{boost, log_shows};
pub use link::{Constants, Link, logit, sigmoid};
pub(crate) use moments::{Moments, Prior, Step};
pub(crate) use paper::log_volume;
pub use paper::{PaperRule, Projection, Width};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    Default(DefaultRule),
    Paper(PaperRule),
}

/// A rule in one round: what turns any label's moments into its margin and width.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WidthParams {
    /// Margins are clipped to ±`radius`.
    pub radius: f64,
    /// width = min(`factor`·boost·√q, `cap`)
    pub factor: f64,
    pub cap: f64,
    /// ln n̄, against which a label's shows are measured; 0 for no boost.
    pub log_mean_shows: f64,
}

impl WidthParams {
    #[inline(always)]
    pub fn margin(&self, raw: f64) -> f64 {
        raw.max(-self.radius).min(self.radius)
    }

    #[inline(always)]
    pub fn factor_at(&self, log_shows: f64) -> f64 {
        self.factor * boost(self.log_mean_shows, log_shows)
    }

    #[inline(always)]
    pub fn width(&self, spread: f64, log_shows: f64) -> f64 {
        (self.factor_at(log_shows) * spread.sqrt()).min(self.cap)
    }
}

impl Rule {
    pub(crate) fn prior(&self) -> Prior {
        match self {
            Self::Default(rule) => rule.prior(),
            // An intercept with no variance stays at 0, as if there were none.
            Self::Paper(_) => Prior { intercept: 0.0, intercept_variance: 0.0, variance: 1.0 },
        }
    }

    pub fn link(&self) -> Link {
        match self {
            Self::Default(_) => Link::Logistic,
            Self::Paper(rule) => rule.link,
        }
    }

    fn radius(&self) -> f64 {
        match self {
            Self::Default(_) => f64::INFINITY,
            Self::Paper(rule) => rule.radius,
        }
    }

    /// p(Δ), with Δ clipped to D.
    pub fn probability(&self, margin: f64) -> f64 {
        self.link().probability(margin.max(-self.radius()).min(self.radius()))
    }

    /// A score below which the probability is certainly no more than `p`.
    pub(crate) fn score_floor(&self, p: f64) -> f64 {
        let floor = self.link().margin_at((p - 1e-9).max(0.0));
        if floor > -self.radius() { floor } else { f64::NEG_INFINITY }
    }

    pub(crate) fn params(
        &self,
        labels: usize,
        features: usize,
        rounds: u64,
        shows: f64,
    ) -> WidthParams {
        let (factor, cap, log_mean_shows) = match self {
            Self::Default(rule) => (
                rule.exploration,
                f64::INFINITY,
                default::log_mean_shows(shows / labels.max(1) as f64),
            ),
            Self::Paper(rule) => {
                (rule.confidence(labels, features, rounds as f64 + 1.0).sqrt(), rule.cap(), 0.0)
            }
        };
        WidthParams { radius: self.radius(), factor, cap, log_mean_shows }
    }

    /// The rule, if it also projects the labels that were not shown.
    pub(crate) fn projects_all(&self) -> Option<&PaperRule> {
        match self {
            Self::Paper(rule) if rule.project == Projection::All => Some(rule),
            _ => None,
        }
    }

    /// The step for a shown label, whose position is looked at with probability `look`.
    #[inline]
    pub(crate) fn step(&self, moments: Moments, reward: f64, look: f64) -> Step {
        match self {
            Self::Default(_) => default::step(moments, reward, look),
            Self::Paper(rule) => rule.step(moments, reward),
        }
    }
}
