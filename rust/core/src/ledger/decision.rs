//! A slate that was shown, and its clicks so far.

use super::counts::Event;
use super::id_list::{IdList, Interner};
use crate::base::{Id, Result, ensure, filled};
use crate::input::Row;
use crate::learner::Shown;
use crate::policy::{Explore, Request};
use crate::rule::Link;
use crate::slate::{Chances, Pick};

/// How a slate was chosen, as far as that is known. Only the log uses it.
#[derive(Debug, Clone, Default)]
pub struct Choice<Ids = Vec<Id>> {
    pub size: Option<usize>,
    pub eligible: Option<Ids>,
    pub exclude: Option<Ids>,
    pub explore: Option<Explore>,
    pub seed: Option<u64>,
    /// The rounds of the model that chose.
    pub rounds: Option<u64>,
    pub details: Details,
}

/// The part of a [`Choice`] that the first version of a ledger file lacks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Details {
    pub epsilon: Option<f64>,
    /// Whether the request had each of [`RULES`].
    pub rules: [bool; 3],
    /// Each has a number for every shown label.
    pub estimates: Option<Box<[f64]>>,
    pub propensities: Option<Box<[f64]>>,
    pub exposures: Option<Box<[f64]>>,
    /// A row for every eligible id.
    pub eligible_pairs: Option<Box<[Row]>>,
}

pub(super) const RULES: [&str; 3] = ["pin", "values", "groups"];

impl Details {
    /// What a slate says of itself.
    pub fn of(picks: &[Pick], link: Link, has_propensities: bool) -> Self {
        let each = |value: fn(&Chances) -> f64| {
            has_propensities
                .then(|| picks.iter().map(|pick| pick.chances.as_deref().map(value)).collect())
                .flatten()
        };
        Self {
            estimates: Some(picks.iter().map(|pick| link.probability(pick.margin)).collect()),
            propensities: each(|chances| chances.propensity),
            exposures: each(|chances| chances.exposure),
            ..Self::default()
        }
    }

    pub(super) fn by_label(&self) -> [(&'static str, Option<&[f64]>); 3] {
        let all = [
            ("estimates", &self.estimates),
            ("propensities", &self.propensities),
            ("exposures", &self.exposures),
        ];
        all.map(|(name, values)| (name, values.as_deref()))
    }

    /// Refuses what cannot be true of a slate of so many labels.
    pub fn check(&self, shown: usize) -> Result<()> {
        for (name, values) in self.by_label() {
            let Some(values) = values else { continue };
            ensure!(
                values.len() == shown,
                "{name} has {} values, but {shown} labels were shown",
                values.len()
            );
            let least = if name == "estimates" { "from 0 to" } else { "above 0 and at most" };
            for (j, &value) in values.iter().enumerate() {
                let fine = value <= 1.0 && (value > 0.0 || (value == 0.0 && name == "estimates"));
                ensure!(fine, "{name}[{j}] is {value:?}: it must be {least} 1");
            }
        }
        let epsilon = self.epsilon.unwrap_or(0.0);
        ensure!((0.0..=1.0).contains(&epsilon), "epsilon is {epsilon:?}: it must be from 0 to 1");
        Ok(())
    }
}

impl Choice {
    /// `catalogue` is the learner's ids, which are needed if they stand for `eligible` beside pairs.
    pub fn of(
        request: Request,
        rounds: u64,
        mut details: Details,
        catalogue: Option<Vec<Id>>,
    ) -> Self {
        let Request { size, eligible, exclude, pairs, explore, epsilon, seed, rules, propensities } =
            request;
        let seed = (explore == Explore::Sample || epsilon > 0.0).then_some(seed);
        details.epsilon = (epsilon > 0.0).then_some(epsilon);
        details.rules = rules.kinds();
        details.eligible_pairs = pairs.filter(|_| propensities).map(Vec::into_boxed_slice);
        Self {
            size,
            eligible: eligible.or(catalogue),
            exclude,
            explore: Some(explore),
            seed,
            rounds: Some(rounds),
            details,
        }
    }
}

/// A decision that is about to be kept.
pub struct NewDecision {
    pub row: Row,
    pub shown: Vec<Id>,
    /// With pair features, a row for each of those.
    pub pairs: Option<Vec<Row>>,
    pub choice: Choice,
    /// The size of the learner's catalogue.
    pub labels: usize,
}

#[derive(Clone)]
pub(super) struct Decision {
    pub row: Row,
    pub shown: Vec<Id>,
    pub pairs: Option<Vec<Row>>,
    /// From 0 to 1, for each shown label.
    pub rewards: Vec<f64>,
    pub choice: Choice<IdList>,
}

impl Decision {
    pub fn new(new: NewDecision, interner: &mut Interner) -> Result<Self> {
        let Choice { size, eligible, exclude, explore, seed, rounds, details } = new.choice;
        let mut compact =
            |ids: Option<Vec<Id>>| ids.map(|ids| interner.list(&ids, new.labels)).transpose();
        let (eligible, exclude) = (compact(eligible)?, compact(exclude)?);
        let choice = Choice { size, eligible, exclude, explore, seed, rounds, details };
        let rewards = filled(0.0, new.shown.len(), "a decision")?;
        Ok(Self { row: new.row, shown: new.shown, pairs: new.pairs, rewards, choice })
    }

    pub fn shown(&self) -> Shown<'_> {
        Shown { ids: &self.shown, pairs: self.pairs.as_deref() }
    }

    /// The values and ids that its line in a log has.
    pub fn logged_items(&self) -> usize {
        let filters = [&self.choice.eligible, &self.choice.exclude];
        self.row.stored()
            + 4 * self.shown.len()
            + self.choice.details.eligible_pairs.iter().flatten().map(Row::stored).sum::<usize>()
            + self.pairs.iter().flatten().map(Row::stored).sum::<usize>()
            + filters.into_iter().flatten().map(IdList::len).sum::<usize>()
    }

    /// Takes a click that came at `time`, the window being open until `closes`. With what became of
    /// it comes whether it counted, as a repeat does if it raises the reward. A reward of 0 repeats
    /// what every shown label begins with.
    pub fn click(&mut self, label: &Id, reward: f64, time: f64, closes: f64) -> (Event, bool) {
        match self.shown.iter().position(|shown| shown == label) {
            _ if time >= closes => (Event::LateClick, false),
            None => (Event::UnshownClick, false),
            Some(j) => {
                let before = self.rewards[j];
                self.rewards[j] = before.max(reward);
                if before == 0.0 && reward > 0.0 {
                    (Event::Click, true)
                } else {
                    (Event::RepeatedClick, reward > before)
                }
            }
        }
    }

    /// Whether any reward is other than 0 or 1.
    pub fn is_graded(&self) -> bool {
        self.rewards.iter().any(|&reward| reward != 0.0 && reward != 1.0)
    }

    /// In display order.
    pub fn clicked(&self) -> impl Iterator<Item = &Id> {
        self.shown.iter().zip(&self.rewards).filter(|(_, y)| **y > 0.0).map(|(id, _)| id)
    }
}
