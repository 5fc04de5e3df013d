//! Learning from feedback.

use std::cell::Cell;

use hashbrown::HashMap;

use super::warmup::Replaced;
use super::{Learner, with_buffers};
use crate::input::{Matrix, Row};
use crate::model::{self, Feedback};
use crate::rule::Rule;
use crate::slate::Ragged;
use crate::store::Point;
use crate::{Error, Id, Result, Watch, ensure};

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

#[derive(Default)]
pub(super) struct Lesson {
    pub feedback: Vec<Feedback>,
    pub point: Point,
    pub scratch: model::Scratch,
    rewards: Vec<f64>,
}

thread_local!(static LESSON: Cell<Option<Box<Lesson>>> = const { Cell::new(None) });

impl Learner {
    /// Learns from the labels that were shown for a row, in display order.
    pub fn update(
        &mut self,
        row: &Row,
        shown: &[Id],
        outcome: Outcome,
        watch: &mut Watch,
    ) -> Result<()> {
        with_buffers(&LESSON, |lesson| {
            self.read_outcome(shown, outcome, lesson)?;
            self.lone_round(row, lesson, watch)
        })
    }

    /// Refuses what [`update`](Self::update) would refuse of a slate and its outcome.
    pub fn check_outcome(&self, shown: &[Id], outcome: Outcome) -> Result<()> {
        with_buffers(&LESSON, |lesson| self.read_outcome(shown, outcome, lesson))
    }

    /// [`update`](Self::update) on each row in turn, all or nothing.
    pub fn update_many(
        &mut self,
        rows: &Matrix,
        shown: &Ragged<Id>,
        outcomes: &Outcomes,
        watch: &mut Watch,
    ) -> Result<()> {
        let (name, given) = match outcomes {
            Outcomes::Clicked(clicked) => ("clicked", clicked.len()),
            Outcomes::Rewards(rewards) => ("rewards", rewards.len()),
        };
        for (name, given) in [("shown", shown.len()), (name, given)] {
            ensure!(given == rows.rows(), "{name} has {given} rows, but X has {}", rows.rows());
        }
        self.learn_rows(rows, watch, |learner, i, lesson| {
            let outcome = match outcomes {
                Outcomes::Clicked(clicked) => Outcome::Clicked(clicked.get(i)),
                Outcomes::Rewards(rewards) => Outcome::Rewards(rewards.get(i)),
            };
            learner.read_outcome(shown.get(i), outcome, lesson)
        })
    }

    /// Learns from fully labelled rows, all or nothing. Each is a round and a show of every label.
    pub fn update_full(
        &mut self,
        rows: &Matrix,
        rewards: &Matrix,
        watch: &mut Watch,
    ) -> Result<()> {
        rewards.check_rows("Y", rows.rows())?;
        rewards.check_columns("Y", self.catalogue.len(), "labels")?;
        let mut row = Row::default();
        self.learn_rows(rows, watch, |learner, i, lesson| {
            rewards.read_sparse(i, &mut row)?;
            learner.read_all_rewards(&row, lesson)
        })
    }

    /// One round of [`update_full`](Self::update_full).
    pub fn update_all(&mut self, row: &Row, rewards: &Row, watch: &mut Watch) -> Result<()> {
        with_buffers(&LESSON, |lesson| {
            self.read_all_rewards(rewards, lesson)?;
            self.lone_round(row, lesson, watch)
        })
    }

    /// Counts all past evidence `keep` times.
    pub fn decay(&mut self, keep: f64, watch: &mut Watch) -> Result<()> {
        ensure!(matches!(self.options.rule, Rule::Default(_)), "the paper's rule has no decay");
        ensure!((0.0..=1.0).contains(&keep), "keep is {keep:?}: it must be from 0 to 1");
        if keep == 1.0 {
            return Ok(());
        }
        // A decay touches every label, so it is recorded only if it may have to be taken back.
        if watch.can_stop() {
            self.atomically(|learner, _| learner.model.decay(keep, watch))?;
        } else {
            self.model.decay(keep, watch)?;
        }
        if let Some(last) = self.history.as_mut().and_then(|history| history.keeps.last_mut()) {
            *last *= keep;
        }
        Ok(())
    }

    fn learn_rows(
        &mut self,
        rows: &Matrix,
        watch: &mut Watch,
        mut read_feedback: impl FnMut(&Self, usize, &mut Lesson) -> Result<()>,
    ) -> Result<()> {
        rows.check_columns("X", self.features.width(), "features")?;
        let (mut row, mut lesson) = (Row::default(), Lesson::default());
        self.atomically(|learner, old| {
            (0..rows.rows()).try_for_each(|i| {
                rows.read(i, &mut row)
                    .and_then(|()| read_feedback(learner, i, &mut lesson))
                    .and_then(|()| learner.round(&row, &mut lesson, old, watch))
                    .and_then(|()| watch.spend(100 + 10 * row.stored()))
                    .map_err(|error| error.in_row(i))
            })
        })
    }

    /// Runs `work`, and takes all of it back if it fails. What `work` replaces is to be left in
    /// its second argument.
    fn atomically(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Replaced) -> Result<()>,
    ) -> Result<()> {
        let (rounds, mut replaced) = (self.rounds, Replaced::default());
        self.model.begin();
        let result = work(self, &mut replaced);
        if result.is_err() {
            self.rounds = rounds;
            if let Some(fit) = replaced.fit {
                (self.scaler, self.model) = fit;
            }
            self.history = self.history.take().or(replaced.history);
            self.history.iter_mut().for_each(|history| history.truncate(rounds as usize));
        }
        self.model.end(result.is_err());
        result
    }

    /// A round that is not part of a batch needs a transaction only if it can be stopped.
    fn lone_round(&mut self, row: &Row, lesson: &mut Lesson, watch: &mut Watch) -> Result<()> {
        if watch.can_stop() {
            self.atomically(|learner, old| learner.round(row, lesson, old, watch))
        } else {
            self.round(row, lesson, &mut Replaced::default(), watch)
        }
    }

    /// One round, from the lesson's feedback.
    fn round(
        &mut self,
        row: &Row,
        lesson: &mut Lesson,
        replaced: &mut Replaced,
        watch: &mut Watch,
    ) -> Result<()> {
        self.scale(row, &mut lesson.point.scaled)?;
        if self.history.is_some() {
            self.warm_up(row, lesson, replaced, watch)?;
        } else {
            self.learn(lesson, watch)?;
        }
        self.rounds += 1;
        Ok(())
    }

    pub(super) fn learn(&mut self, lesson: &mut Lesson, watch: &mut Watch) -> Result<()> {
        let Lesson { feedback, point, scratch, .. } = lesson;
        self.model.learn(point, feedback, |slot| self.catalogue.tag(slot), scratch, watch)
    }

    fn read_all_rewards(&self, rewards: &Row, Lesson { feedback, .. }: &mut Lesson) -> Result<()> {
        let order = self.catalogue.order();
        feedback.clear();
        feedback.extend(order.iter().map(|&slot| Feedback { slot, reward: 0.0, look: 1.0 }));
        for (column, reward) in rewards.nonzeros() {
            self.check_reward(reward, || format!("Y in column {column}"))?;
            ensure!((column as usize) < order.len(), "Y has column {column}, which is no label's");
            feedback[column as usize].reward = reward;
        }
        Ok(())
    }

    fn read_outcome(&self, shown: &[Id], outcome: Outcome, lesson: &mut Lesson) -> Result<()> {
        let Lesson { feedback, rewards: clicks, .. } = lesson;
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
                        let skipped = self.slot("clicked", id)?.is_none();
                        ensure!(skipped, "clicked holds the label {id}, which was not shown");
                    }
                }
                clicks
            }
        };
        feedback.clear();
        for (j, (id, &reward)) in shown.iter().zip(rewards).enumerate() {
            ensure!(place(id) == Some(j), "shown repeats the label {id}: a slate has each once");
            if let Some(slot) = self.slot("shown", id)? {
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
