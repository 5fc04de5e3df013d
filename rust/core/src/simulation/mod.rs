//! Replays fully labelled rows to a learner, which is told only about the labels that it shows.

mod baselines;
mod scorer;
mod stream;

use std::collections::VecDeque;

pub use baselines::Baselines;
pub use scorer::{CALIBRATION_BINS, Scorer, Tally};
pub use stream::Stream;

use crate::base::hash::mix;
use crate::base::{Id, Result, Watch, ensure};
use crate::input::Row;
use crate::learner::{BRIEF_WORK, Learner, Outcome};
use crate::policy::Request;

/// How a replay is run.
#[derive(Debug, Clone)]
pub struct Conditions {
    /// The number of further rounds that are chosen before a round's feedback arrives.
    pub delay: usize,
    /// Whether the learner is told about every label, shown or not.
    pub full_feedback: bool,
    /// That of every round, but that its seed stands for one for each.
    pub request: Request,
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
    pub scorer: Scorer<'a>,
}

impl<'a> Replay<'a> {
    pub fn new(
        learner: &Learner,
        stream: Stream<'a>,
        mut conditions: Conditions,
        windows: usize,
    ) -> Result<Self> {
        stream.check(learner)?;
        learner.check_rules(&conditions.request)?;
        conditions.request.seed = mix(conditions.request.seed);
        let labels: Vec<Id> = learner.labels().cloned().collect();
        let scorer = Scorer::new(stream, learner.options().length.clone(), labels.len(), windows)?;
        let (pending, spare, row) = Default::default();
        Ok(Self {
            stream,
            conditions,
            labels,
            stored: stream.rows.mean_stored(),
            pending,
            spare,
            row,
            scorer,
        })
    }

    pub fn is_done(&self) -> bool {
        self.scorer.rounds() == self.stream.rounds() && self.pending.is_empty()
    }

    /// The work of the next call of [`run`](Self::run): brief, unless a single round is not.
    pub fn work(&self, learner: &Learner) -> usize {
        self.round_work(learner).max(BRIEF_WORK)
    }

    fn round_work(&self, learner: &Learner) -> usize {
        let length = learner.options().length.most();
        let told = if self.conditions.full_feedback { usize::MAX } else { length };
        // Regret takes a pass over every label, which the learner's pruning may be far below.
        let scoring = if self.stream.probabilities.is_some() { 25 * self.labels.len() } else { 0 };
        let update = learner.update_work(self.stored, told.min(self.labels.len()));
        update.saturating_add(scoring + learner.select_work(self.stored, &self.conditions.request))
    }

    /// Plays one round or, if `work` is brief, as many as it allows. An error leaves the rounds before
    /// it played. At the end, all late feedback is delivered.
    pub fn run(&mut self, learner: &mut Learner, work: usize, watch: &mut Watch) -> Result<()> {
        let mut spent = self.round_work(learner);
        while !self.is_done() {
            let choosing = self.scorer.rounds() < self.stream.rounds();
            if choosing {
                let i = self.stream.row_of(self.scorer.rounds());
                self.choose(learner, i).map_err(|error| error.in_row(i))?;
            }
            if (!choosing || self.pending.len() > self.conditions.delay)
                && let Some(due) = self.pending.pop_front()
            {
                self.deliver(learner, &due, watch).map_err(|error| error.in_row(due.row))?;
                self.spare = due;
            }
            spent = spent.saturating_add(self.round_work(learner));
            if spent > work.min(BRIEF_WORK) {
                break;
            }
        }
        Ok(())
    }

    fn choose(&mut self, learner: &Learner, i: usize) -> Result<()> {
        self.stream.rows.read(i, &mut self.row)?;
        let picks = learner.select(&self.row, &self.conditions.request)?;
        self.conditions.request.seed = self.conditions.request.seed.wrapping_add(1);
        let same =
            |pick: &crate::slate::Pick| self.labels.get(pick.position as usize) == Some(&pick.id);
        ensure!(picks.iter().all(same), "the learner's labels were changed during the simulation");

        let mut next = std::mem::take(&mut self.spare);
        self.scorer.score(picks.iter().map(|pick| pick.position as usize), &mut next.rewards)?;
        for (pick, &reward) in picks.iter().zip(&next.rewards) {
            self.scorer.note_estimate(learner.options().rule.probability(pick.margin), reward);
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
        learner.update(&self.row, due.shown[..].into(), Outcome::Rewards(&due.rewards), watch)
    }
}
