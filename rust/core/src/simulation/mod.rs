//! Replays fully labelled rows to a learner, which is told only about the labels that it shows.

mod baselines;
mod judge;

use std::collections::VecDeque;

pub use baselines::Baselines;
pub use judge::{CALIBRATION_BINS, Judge, Tally};

use crate::hash::mix;
use crate::input::{Matrix, Row};
use crate::learner::{Outcome, Request};
use crate::options::Explore;
use crate::{Id, Learner, Result, Watch, ensure};

/// Fully labelled rows, and the order in which they come.
#[derive(Debug, Clone, Copy)]
pub struct Stream<'a> {
    pub rows: Matrix<'a>,
    /// 1 where a label is relevant.
    pub relevance: Matrix<'a>,
    /// The true chance of that, where it is known.
    pub probabilities: Option<Matrix<'a>>,
    pub order: Option<&'a [i64]>,
}

impl Stream<'_> {
    pub fn rounds(&self) -> usize {
        self.rows.rows()
    }

    /// The number of a round's row.
    fn row_of(&self, round: usize) -> usize {
        self.order.map_or(round, |order| order[round] as usize)
    }

    fn check(&self, learner: &Learner) -> Result<()> {
        let (rounds, labels) = (self.rounds(), learner.labels().len());
        self.rows.check_columns("X", learner.features().width(), "features")?;
        for (name, matrix) in [("Y", Some(self.relevance)), ("probabilities", self.probabilities)] {
            if let Some(matrix) = matrix {
                matrix.check_rows(name, rounds)?;
                matrix.check_columns(name, labels, "labels")?;
            }
        }
        let within =
            |order: &[i64]| order.len() == rounds && order.iter().all(|&i| (i as usize) < rounds);
        ensure!(self.order.is_none_or(within), "the order does not match the {rounds} rows");
        Ok(())
    }
}

/// How a replay is run.
#[derive(Debug, Clone, Copy)]
pub struct Conditions {
    /// The number of further rounds that are chosen before a round's feedback arrives.
    pub delay: usize,
    /// Whether the learner is told about every label, shown or not.
    pub full_feedback: bool,
    pub explore: Explore,
    pub seed: u64,
}

/// A round whose feedback has not arrived.
#[derive(Default)]
struct Pending {
    row: usize,
    shown: Vec<Id>,
    rewards: Vec<f64>,
}

/// A replay in progress. It is run in stretches, between which the learner is free.
pub struct Replay<'a> {
    stream: Stream<'a>,
    conditions: Conditions,
    /// The catalogue that the columns of Y stand for.
    labels: Vec<Id>,
    /// The mean number of values in a row.
    stored: usize,
    pending: VecDeque<Pending>,
    spare: Pending,
    row: Row,
    pub judge: Judge<'a>,
}

impl<'a> Replay<'a> {
    pub fn new(
        learner: &Learner,
        stream: Stream<'a>,
        conditions: Conditions,
        windows: usize,
    ) -> Result<Self> {
        stream.check(learner)?;
        let labels: Vec<Id> = learner.labels().cloned().collect();
        let judge = Judge::new(stream, learner.options().length.clone(), labels.len(), windows)?;
        let (pending, spare, row) = Default::default();
        Ok(Self {
            stream,
            conditions,
            labels,
            stored: stream.rows.mean_stored(),
            pending,
            spare,
            row,
            judge,
        })
    }

    pub fn is_done(&self) -> bool {
        self.judge.rounds() == self.stream.rounds() && self.pending.is_empty()
    }

    /// Plays on for about `work` multiply-adds. At the end, all late feedback is delivered.
    pub fn run(&mut self, learner: &mut Learner, work: usize, watch: &mut Watch) -> Result<()> {
        let (stored, length) = (self.stored, learner.options().length.most());
        let told = if self.conditions.full_feedback { usize::MAX } else { length };
        let request = Request { explore: self.conditions.explore, ..Request::default() };
        // Regret takes a pass over every label, which the learner's pruning may be far below.
        let judging = if self.stream.probabilities.is_some() { 25 * self.labels.len() } else { 0 };
        let mut spent = 0_usize;
        while spent < work && !self.is_done() {
            let choosing = self.judge.rounds() < self.stream.rounds();
            if choosing {
                let i = self.stream.row_of(self.judge.rounds());
                self.choose(learner, i).map_err(|error| error.in_row(i))?;
            }
            let update = learner.update_work(stored, told.min(self.labels.len()));
            if (!choosing || self.pending.len() > self.conditions.delay)
                && let Some(due) = self.pending.pop_front()
            {
                // An update that can be stopped must be recorded, which only a long one is worth.
                let delivered = if update >= work {
                    self.deliver(learner, &due, watch)
                } else {
                    self.deliver(learner, &due, &mut Watch::none())
                };
                delivered.map_err(|error| error.in_row(due.row))?;
                self.spare = due;
            }
            spent = update.saturating_add(spent + judging + learner.select_work(stored, &request));
        }
        Ok(())
    }

    fn choose(&mut self, learner: &Learner, i: usize) -> Result<()> {
        self.stream.rows.read(i, &mut self.row)?;
        let seed = mix(self.conditions.seed).wrapping_add(self.judge.rounds() as u64);
        let request = Request { explore: self.conditions.explore, seed, ..Request::default() };
        let picks = learner.select(&self.row, &request)?;
        let same =
            |pick: &crate::slate::Pick| self.labels.get(pick.position as usize) == Some(&pick.id);
        ensure!(picks.iter().all(same), "the learner's labels were changed during the simulation");

        let mut next = std::mem::take(&mut self.spare);
        self.judge.score(picks.iter().map(|pick| pick.position as usize), &mut next.rewards)?;
        for (pick, &reward) in picks.iter().zip(&next.rewards) {
            self.judge.note_estimate(learner.options().rule.probability(pick.margin), reward);
        }
        next.row = i;
        next.shown.clear();
        next.shown.extend(picks.into_iter().map(|pick| pick.id));
        self.pending.push_back(next);
        Ok(())
    }

    fn deliver(&mut self, learner: &mut Learner, due: &Pending, watch: &mut Watch) -> Result<()> {
        if self.conditions.delay > 0 {
            self.stream.rows.read(due.row, &mut self.row)?;
        }
        if self.conditions.full_feedback {
            let mut relevance = Row::default();
            self.stream.relevance.read_sparse(due.row, &mut relevance)?;
            return learner.update_all(&self.row, &relevance, watch);
        }
        learner.update(&self.row, &due.shown, Outcome::Rewards(&due.rewards), watch)
    }
}
