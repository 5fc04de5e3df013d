//! A learner's options, and the one place where they are checked.

use crate::input::{Features, MAX_VALUE};
use crate::rule::{DefaultRule, Link, PaperRule, Projection, Rule, Width, logit};
use crate::slate::Length;
use crate::{Result, ensure};

pub const MAX_FULL_FEATURES: usize = 4096;
pub const DEFAULT_DELTA: f64 = 0.05;

/// Declares an option that is one of a few words.
macro_rules! choice {
    ($type:ident, $option:literal, $($variant:ident = $word:literal),+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $type {
            $($variant),+
        }

        impl $type {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Error::Value(format!(
                        "{} is {}: it must be one of \"{}\"",
                        $option,
                        $crate::quoted(word),
                        [$($word),+].join("\", \""),
                    ))),
                }
            }
        }
    };
}
pub(crate) use choice;

choice!(Covariance, "covariance", Auto = "auto", Full = "full", Diagonal = "diagonal");
choice!(Scaling, "scaling", Auto = "auto", Unit = "unit", None = "none");
choice!(Missing, "missing", Error = "error", Mean = "mean");
choice!(Unknown, "unknown", Error = "error", Skip = "skip");
choice!(Explore, "explore", Optimistic = "optimistic", Sample = "sample", None = "none");

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    pub length: Length,
    pub rule: Rule,
    pub covariance: Covariance,
    pub scaling: Scaling,
    pub missing: Missing,
    pub unknown: Unknown,
    /// The chance that each position is looked at. The last serves for later ones.
    pub examination: Option<Vec<f64>>,
}

impl DefaultRule {
    /// Chooses whatever the user left out.
    pub fn choose(
        length: &Length,
        exploration: Option<f64>,
        prior_variance: Option<f64>,
        base_rate: Option<f64>,
    ) -> Self {
        let base_rate = base_rate.unwrap_or(0.5);
        // An untried label must clear the threshold of a chosen length to be tried at all.
        let to_clear = match length {
            Length::Chosen(costs) if costs.miss_cost > 0.0 && costs.miss_cost < 1.0 => {
                0.6 * (-logit(costs.miss_cost) - logit(base_rate))
            }
            _ => 0.0,
        };
        Self {
            exploration: exploration.unwrap_or(to_clear.max(0.7)),
            prior_variance: prior_variance.unwrap_or(4.0),
            base_rate,
        }
    }

    fn check(&self) -> Result<()> {
        let (rate, variance) = (self.base_rate, self.prior_variance);
        ensure!(rate > 0.0 && rate < 1.0, "base_rate is {rate:?}: it must be above 0 and below 1");
        ensure!(
            (1e-30..=MAX_VALUE).contains(&variance),
            "prior_variance is {variance:?}: it must be positive, from 1e-30 to 1e30"
        );
        not_negative("exploration", self.exploration)
    }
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

    fn check(&self) -> Result<()> {
        self.link.check_radius(self.radius)?;
        let (norm_bound, delta, alpha) = self.width_options();
        ensure!(
            delta > 0.0 && delta < (-1.0_f64).exp(),
            "delta is {delta:?}: it must be above 0 and below 1/e"
        );
        not_negative("norm_bound", norm_bound.unwrap_or(0.0))?;
        not_negative("alpha", alpha.unwrap_or(0.0))
    }
}

pub(crate) fn not_negative(name: &str, value: f64) -> Result<()> {
    ensure!((0.0..=MAX_VALUE).contains(&value), "{name} is {value:?}: it must be from 0 to 1e30");
    Ok(())
}

impl Options {
    /// The default rule, with nothing given but the slate's length.
    pub fn new(length: Length) -> Self {
        Self {
            rule: Rule::Default(DefaultRule::choose(&length, None, None, None)),
            length,
            covariance: Covariance::Auto,
            scaling: Scaling::Auto,
            missing: Missing::Error,
            unknown: Unknown::Error,
            examination: None,
        }
    }

    pub fn paper(length: Length, rule: PaperRule, scaling: Scaling) -> Self {
        Self { rule: Rule::Paper(rule), covariance: Covariance::Full, scaling, ..Self::new(length) }
    }

    pub(crate) fn check(&self, features: &Features) -> Result<()> {
        features.check()?;
        self.length.check()?;
        match &self.rule {
            Rule::Default(rule) => rule.check()?,
            Rule::Paper(rule) => {
                rule.check()?;
                ensure!(
                    self.scaling != Scaling::Auto,
                    "scaling is \"auto\", but the paper's rule takes only \"none\" or \"unit\""
                );
                ensure!(
                    self.covariance == Covariance::Full && self.examination.is_none(),
                    "the paper's rule has a full covariance and no examination"
                );
            }
        }
        let width = features.width();
        ensure!(
            self.covariance != Covariance::Full || width <= MAX_FULL_FEATURES,
            "{width} features are more than the limit of 4,096 for a full covariance: use the \
             default rule with covariance=\"diagonal\""
        );
        ensure!(
            self.missing == Missing::Error || self.scaling == Scaling::Auto,
            "missing=\"mean\" needs scaling=\"auto\", which is what learns the means"
        );
        if let Some(looks) = &self.examination {
            ensure!(
                !looks.is_empty(),
                "examination is empty: give a chance for the first position"
            );
            for (j, &look) in looks.iter().enumerate() {
                ensure!(
                    look > 0.0 && look <= 1.0,
                    "examination[{j}] is {look:?}: it must be above 0 and at most 1"
                );
            }
        }
        Ok(())
    }

    /// Whether anything is fitted to the first rows.
    pub(crate) fn warms_up(&self) -> bool {
        self.scaling == Scaling::Auto || self.covariance == Covariance::Auto
    }

    /// Whether only the diagonal of P is kept, for data that is or is not known to be dense.
    pub(crate) fn is_diagonal(&self, features: usize, dense: bool) -> bool {
        match self.covariance {
            Covariance::Auto => features > if dense { 2048 } else { 256 },
            chosen => chosen == Covariance::Diagonal,
        }
    }

    /// The chance that a position, counted from 0, is looked at.
    pub(crate) fn look(&self, position: usize) -> f64 {
        self.examination.as_ref().map_or(1.0, |looks| looks[position.min(looks.len() - 1)])
    }
}
