//! A learner's options, and the one place where they are checked.

use crate::base::{Result, choice, ensure};
use crate::input::Features;
use crate::rule::{DefaultRule, GivenRule, PaperRule, Rule};
use crate::slate::Length;

pub const MAX_FULL_FEATURES: usize = 4096;

choice!(Covariance, "covariance", Auto = "auto", Full = "full", Diagonal = "diagonal");
choice!(Scaling, "scaling", Auto = "auto", Unit = "unit", None = "none");
choice!(Missing, "missing", Error = "error", Mean = "mean");
choice!(Unknown, "unknown", Error = "error", Skip = "skip");

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    pub length: Length,
    pub rule: Rule,
    pub covariance: Covariance,
    pub scaling: Scaling,
    /// Whether a column that the warm-up misjudged may get its scaling later.
    pub rescale: bool,
    pub missing: Missing,
    pub unknown: Unknown,
    /// The chance that each position is looked at. The last serves for later ones.
    pub examination: Option<Vec<f64>>,
}

impl Options {
    /// The default rule, with nothing given but the slate's length.
    pub fn new(length: Length) -> Self {
        Self {
            rule: Rule::Default(GivenRule::default().choose(length.miss_cost(), false)),
            length,
            covariance: Covariance::Auto,
            scaling: Scaling::Auto,
            rescale: true,
            missing: Missing::Error,
            unknown: Unknown::Error,
            examination: None,
        }
    }

    pub fn paper(length: Length, rule: PaperRule, scaling: Scaling) -> Self {
        Self {
            rule: Rule::Paper(rule),
            covariance: Covariance::Full,
            scaling,
            rescale: false,
            ..Self::new(length)
        }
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
                    self.covariance != Covariance::Auto,
                    "covariance is \"auto\", but the paper's rule takes only \"full\" or \"diagonal\""
                );
                ensure!(self.examination.is_none(), "the paper's rule has no examination");
            }
        }
        let width = features.width();
        ensure!(
            self.covariance != Covariance::Full || width <= MAX_FULL_FEATURES,
            "{width} features are more than the limit of 4,096 for a full covariance: give \
             covariance=\"diagonal\""
        );
        ensure!(
            self.missing == Missing::Error || self.scaling == Scaling::Auto,
            "missing=\"mean\" needs scaling=\"auto\", which is what learns the means"
        );
        ensure!(
            !self.rescale || self.scaling == Scaling::Auto,
            "rescale=True needs scaling=\"auto\", whose fit it mends"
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

    /// Whether the first version of the model file can hold them.
    pub(crate) fn are_of_first_version(&self) -> bool {
        !self.rescale
            && match self.rule {
                Rule::Default(rule) => {
                    rule == DefaultRule::first(
                        rule.exploration,
                        rule.prior_variance,
                        rule.base_rate,
                    )
                }
                Rule::Paper(rule) => {
                    rule.curvature.is_none() && self.covariance == Covariance::Full
                }
            }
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
