//! From a label's margin Δ = w·z and spread q = zᵀPz to its width, and from feedback to a step.
//! A rule works on scalars and never touches storage.

mod default;
mod link;
mod moments;
mod paper;
mod width;

use crate::base::{Error, Result};
pub(crate) use default::shared_step;
pub use default::{DefaultRule, GivenRule, Sampling};
pub use link::{Constants, Link, logit, sigmoid};
pub(crate) use moments::{Moments, Prior, Step};
pub(crate) use paper::log_volume;
pub use paper::{PaperRule, Projection, Width};
pub(crate) use width::{LogShows, WidthParams};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    Default(DefaultRule),
    Paper(PaperRule),
}

/// The counts that widths depend on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Totals {
    pub labels: usize,
    pub features: usize,
    pub rounds: u64,
    pub shows: f64,
    /// H, which says how long a good label goes on paying.
    pub horizon: f64,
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

    #[inline]
    pub(crate) fn params(&self, totals: Totals) -> WidthParams {
        let Totals { labels, features, rounds, shows, horizon } = totals;
        let plain = |factor, cap| WidthParams {
            radius: self.radius(),
            factor,
            cap,
            ..WidthParams::default()
        };
        match self {
            Self::Default(rule) => plain(rule.exploration, f64::INFINITY).widened(
                shows / labels.max(1) as f64,
                rule.growth,
                horizon,
            ),
            Self::Paper(rule) => {
                plain(rule.confidence(labels, features, rounds as f64 + 1.0).sqrt(), rule.cap())
            }
        }
    }

    /// The default rule, if this is it and its labels share a model.
    pub fn sharing(&self) -> Option<&DefaultRule> {
        self.default_rule().filter(|rule| rule.sharing)
    }

    pub fn default_rule(&self) -> Option<&DefaultRule> {
        if let Self::Default(rule) = self { Some(rule) } else { None }
    }

    /// The rule, if it also projects the labels that were not shown.
    pub(crate) fn projects_all(&self) -> Option<&PaperRule> {
        match self {
            Self::Paper(rule) if rule.project == Projection::All && rule.radius.is_finite() => {
                Some(rule)
            }
            _ => None,
        }
    }

    /// Refuses a reward that it cannot learn from.
    #[inline]
    pub fn check_reward(&self, reward: f64, name: impl Fn() -> String) -> Result<()> {
        let right = match self {
            _ if reward == 0.0 || reward == 1.0 => return Ok(()),
            Self::Default(_) if (0.0..=1.0).contains(&reward) => return Ok(()),
            Self::Default(_) => "a reward must be from 0 to 1",
            Self::Paper(_) => "the paper's rule takes only rewards of 0 or 1",
        };
        Err(Error::Value(format!("{} is {reward:?}: {right}", name())))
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
