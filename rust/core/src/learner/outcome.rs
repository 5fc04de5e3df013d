//! Checks what came of a slate, and turns it into feedback.

use hashbrown::HashMap;

use super::Learner;
use super::options::Unknown;
use crate::base::{Error, Id, Result, ensure, reserve};
use crate::input::Row;
use crate::model::Feedback;
use crate::rule::Rule;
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
    pub fn check_outcome(&self, shown: &[Id], outcome: Outcome) -> Result<()> {
        self.read_outcome(shown, outcome, self.options.unknown, &mut Vec::new(), &mut Vec::new())
    }

    pub(super) fn read_all_rewards(
        &self,
        rewards: &Row,
        feedback: &mut Vec<Feedback>,
    ) -> Result<()> {
        let order = self.catalogue.order();
        feedback.clear();
        reserve(feedback, order.len(), "an update")?;
        feedback.extend(order.iter().map(|&slot| Feedback { slot, reward: 0.0, look: 1.0 }));
        for (column, reward) in rewards.nonzeros() {
            self.check_reward(reward, || format!("Y in column {column}"))?;
            ensure!((column as usize) < order.len(), "Y has column {column}, which is no label's");
            feedback[column as usize].reward = reward;
        }
        Ok(())
    }

    /// `clicks` is a buffer.
    pub(super) fn read_outcome(
        &self,
        shown: &[Id],
        outcome: Outcome,
        unknown: Unknown,
        feedback: &mut Vec<Feedback>,
        clicks: &mut Vec<f64>,
    ) -> Result<()> {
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
                    self.check_reward(reward, || format!("rewards[{j}]"))?;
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
        reserve(feedback, shown.len(), "an update")?;
        for (j, (id, &reward)) in shown.iter().zip(rewards).enumerate() {
            ensure!(place(id) == Some(j), "shown repeats the label {id}: a slate has each once");
            if let Some(slot) = self.slot("shown", id, unknown)? {
                feedback.push(Feedback { slot, reward, look: self.options.look(j) });
            }
        }
        Ok(())
    }

    #[inline]
    fn check_reward(&self, reward: f64, name: impl Fn() -> String) -> Result<()> {
        let right = match self.options.rule {
            _ if reward == 0.0 || reward == 1.0 => return Ok(()),
            Rule::Default(_) if (0.0..=1.0).contains(&reward) => return Ok(()),
            Rule::Default(_) => "a reward must be from 0 to 1",
            Rule::Paper(_) => "the paper's rule takes only rewards of 0 or 1",
        };
        Err(Error::Value(format!("{} is {reward:?}: {right}", name())))
    }
}
