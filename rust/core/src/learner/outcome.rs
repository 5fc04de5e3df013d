//! Checks what came of a slate, and turns it into feedback.

use hashbrown::HashMap;

use super::Learner;
use super::inputs::Shown;
use super::options::Unknown;
use crate::base::{Id, Result, ensure, reserve};
use crate::input::Row;
use crate::model::{Feedback, Round};
use crate::slate::Ragged;

/// What came of one slate.
#[derive(Debug, Clone, Copy)]
pub enum Outcome<'a> {
    /// The shown labels that were relevant.
    Clicked(&'a [Id]),
    /// A number in [0, 1] for each shown label.
    Rewards(&'a [f64]),
}

/// An [`Outcome`] for each row.
#[derive(Debug, Clone)]
pub enum Outcomes {
    Clicked(Ragged<Id>),
    Rewards(Ragged<f64>),
}

/// A round, as far as it has been read.
#[derive(Default)]
pub(super) struct Reading {
    pub round: Round,
    /// The pair rows of its labels, before scaling.
    pub pairs: Vec<Row>,
    clicks: Vec<f64>,
}

impl Outcomes {
    pub(super) fn get(&self, row: usize) -> Outcome<'_> {
        match self {
            Self::Clicked(clicked) => Outcome::Clicked(clicked.get(row)),
            Self::Rewards(rewards) => Outcome::Rewards(rewards.get(row)),
        }
    }
}

impl Learner {
    /// Refuses what [`update`](Self::update) would refuse of a slate and its outcome.
    pub fn check_outcome(&self, shown: Shown, outcome: Outcome) -> Result<()> {
        self.read_outcome(shown, outcome, self.options.unknown, &mut Reading::default())
    }

    pub(super) fn read_all_rewards(
        &self,
        rewards: &Row,
        Reading { round, pairs, .. }: &mut Reading,
    ) -> Result<()> {
        ensure!(
            self.inputs.pair.is_none(),
            "update_full has no pair rows, which this learner needs: use update_many"
        );
        let (order, feedback) = (self.catalogue.order(), &mut round.feedback);
        feedback.clear();
        reserve(feedback, order.len(), "an update")?;
        feedback.extend(order.iter().map(|&slot| Feedback::new(slot, 0.0, 1.0)));
        for (column, reward) in rewards.nonzeros() {
            self.options.rule.check_reward(reward, || format!("Y in column {column}"))?;
            ensure!((column as usize) < order.len(), "Y has column {column}, which is no label's");
            feedback[column as usize].reward = reward;
        }
        round.is_full = true;
        round.pairs.clear();
        pairs.clear();
        Ok(())
    }

    #[inline]
    pub(super) fn read_outcome(
        &self,
        shown: Shown,
        outcome: Outcome,
        unknown: Unknown,
        reading: &mut Reading,
    ) -> Result<()> {
        let Reading { round: Round { feedback, pairs: scaled, is_full, .. }, pairs, clicks } =
            reading;
        let (given_pairs, shown) =
            (self.check_pairs(shown.pairs, shown.ids.len(), "labels shown")?, shown.ids);
        // Scanning beats hashing for a slate of any usual length.
        let index: Option<HashMap<&Id, usize>> = (shown.len() > 32)
            .then(|| shown.iter().enumerate().rev().map(|(j, id)| (id, j)).collect());
        let place = |id: &Id| match &index {
            Some(index) => index.get(id).copied(),
            None => shown.iter().position(|other| other == id),
        };
        let rewards = match outcome {
            Outcome::Rewards(rewards) => {
                let (given, needed) = (rewards.len(), shown.len());
                ensure!(
                    given == needed,
                    "rewards has {given} values, but {needed} labels were shown"
                );
                for (j, &reward) in rewards.iter().enumerate() {
                    self.options.rule.check_reward(reward, || format!("rewards[{j}]"))?;
                }
                rewards
            }
            Outcome::Clicked(clicked) => {
                clicks.clear();
                clicks.resize(shown.len(), 0.0);
                for id in clicked {
                    if let Some(j) = place(id) {
                        ensure!(clicks[j] == 0.0, "clicked repeats the label {id}: give it once");
                        clicks[j] = 1.0;
                    } else {
                        let skipped = self.slot("clicked", id, unknown)?.is_none();
                        ensure!(skipped, "clicked holds the label {id}, which was not shown");
                    }
                }
                clicks
            }
        };
        feedback.clear();
        pairs.clear();
        reserve(feedback, shown.len(), "an update")?;
        for (j, (id, &reward)) in shown.iter().zip(rewards).enumerate() {
            ensure!(place(id) == Some(j), "shown repeats the label {id}: a slate has each once");
            if let Some(slot) = self.slot("shown", id, unknown)? {
                feedback.push(Feedback::new(slot, reward, self.options.look(j)));
                pairs.extend(
                    self.inputs
                        .pair
                        .as_ref()
                        .map(|_| given_pairs.get(j).cloned().unwrap_or_default()),
                );
            }
        }
        *is_full = false;
        scaled.resize_with(pairs.len(), Default::default);
        pairs
            .iter()
            .zip(scaled)
            .try_for_each(|(pair, scaled)| self.pair_scaler.apply(pair, scaled))?;
        Ok(())
    }
}
