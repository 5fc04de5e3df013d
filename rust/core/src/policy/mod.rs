//! From scores to a slate: the way of exploring, business rules, the length, and propensities.

mod block;
mod normal;
pub(crate) mod propensity;
mod rules;
pub(crate) mod uniform;

pub use crate::slate::Explore;
pub(crate) use block::{Block, Pinned, insert_pinned};
pub use rules::{ByLabel, Rules};

use crate::base::{Id, Result, ensure};
use crate::input::Row;
use crate::model::search::{Bonus, Draws};
use crate::rule::{Rule, Sampling};
use crate::slate::{Length, PositionCosts};

/// What may differ from one request to the next.
#[derive(Debug, Clone)]
pub struct Request {
    pub size: Option<usize>,
    pub eligible: Option<Vec<Id>>,
    pub exclude: Option<Vec<Id>>,
    /// With pair features, a row for each eligible id or, if all are eligible, for each label.
    pub pairs: Option<Vec<Row>>,
    pub explore: Explore,
    /// The chance of a slate that is drawn uniformly.
    pub epsilon: f64,
    /// For that, and for a sample.
    pub seed: u64,
    pub rules: Rules,
    /// Whether the picks are to have their [`Chances`](crate::slate::Chances).
    pub propensities: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            size: None,
            eligible: None,
            exclude: None,
            pairs: None,
            explore: Explore::Optimistic,
            epsilon: 0.0,
            seed: 0,
            rules: Rules::default(),
            propensities: false,
        }
    }
}

impl Explore {
    /// `row` is the row's number in its batch.
    pub(crate) fn bonus(self, rule: &Rule, seed: u64, row: usize) -> Bonus {
        match self {
            Self::Optimistic => Bonus::Width,
            Self::Sample
                if rule
                    .default_rule()
                    .is_some_and(|rule| rule.sampling == Sampling::Optimistic) =>
            {
                Bonus::DrawnAbove(Draws::new(seed, row))
            }
            Self::Sample => Bonus::Drawn(Draws::new(seed, row)),
            Self::None => Bonus::None,
        }
    }
}

/// How many of the best labels to look for at first, and the score that they need.
pub(crate) fn wanted(length: &Length, rule: &Rule, size: Option<usize>) -> Result<(usize, f64)> {
    let Length::Chosen(costs) = length else {
        return Ok((size.unwrap_or(length.most()), f64::NEG_INFINITY));
    };
    ensure!(size.is_none(), "size is given, but a learner with miss_cost chooses its own");
    Ok(match (costs.threshold(), &costs.positions) {
        (Some(chance), _) => (length.most(), rule.score_floor(chance)),
        (None, PositionCosts::Table(_)) => (length.most(), f64::NEG_INFINITY),
        (None, _) => (length.most().min(costs.min_size.saturating_add(16)), f64::NEG_INFINITY),
    })
}
