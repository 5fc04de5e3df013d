//! Learning from feedback.

use std::cell::Cell;

use super::cost::BRIEF_WORK;
use super::history::KeptRound;
use super::options::Unknown;
use super::outcome::{Outcome, Outcomes};
use super::{Learner, with_buffers};
use crate::base::{Id, Result, Watch, ensure, reserve};
use crate::input::{Matrix, Row};
use crate::model::{Feedback, Round, StepBuffers};
use crate::rule::Rule;
use crate::slate::Ragged;

#[derive(Default)]
struct UpdateBuffers {
    round: Round,
    step: StepBuffers,
    clicks: Vec<f64>,
}

thread_local!(static BUFFERS: Cell<Option<Box<UpdateBuffers>>> = const { Cell::new(None) });

impl Learner {
    /// Learns from the labels that were shown for a row, in display order.
    pub fn update(
        &mut self,
        row: &Row,
        shown: &[Id],
        outcome: Outcome,
        watch: &mut Watch,
    ) -> Result<()> {
        with_buffers(&BUFFERS, |buffers| {
            let UpdateBuffers { round, clicks, .. } = buffers;
            self.read_outcome(shown, outcome, self.options.unknown, &mut round.feedback, clicks)?;
            self.update_one(row, buffers, true, watch)
        })
    }

    /// [`update`](Self::update) long after the request. Labels that have left the catalogue are
    /// passed over, and the others keep their positions. However long it is, an error changes
    /// nothing, since the watch can stop only a refit.
    pub fn update_late(
        &mut self,
        row: &Row,
        shown: &[Id],
        outcome: Outcome,
        watch: &mut Watch,
    ) -> Result<()> {
        with_buffers(&BUFFERS, |buffers| {
            let UpdateBuffers { round, clicks, .. } = buffers;
            self.read_outcome(shown, outcome, Unknown::Skip, &mut round.feedback, clicks)?;
            self.update_one(row, buffers, false, watch)
        })
    }

    /// [`update`](Self::update) on each row in turn.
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
        let (work, mut clicks) = (self.batch_work(rows, shown.items().len()), Vec::new());
        self.update_rows(rows, work, watch, |learner, i, feedback| {
            let unknown = learner.options.unknown;
            learner.read_outcome(shown.get(i), outcomes.get(i), unknown, feedback, &mut clicks)
        })
    }

    /// Learns from fully labelled rows. Each is a round and a show of every label.
    pub fn update_full(
        &mut self,
        rows: &Matrix,
        rewards: &Matrix,
        watch: &mut Watch,
    ) -> Result<()> {
        rewards.check_rows("Y", rows.rows())?;
        rewards.check_columns("Y", self.catalogue.len(), "labels")?;
        let mut row = Row::default();
        self.update_rows(rows, self.full_work(rows), watch, |learner, i, feedback| {
            rewards.read_sparse(i, &mut row)?;
            learner.read_all_rewards(&row, feedback)
        })
    }

    /// One round of [`update_full`](Self::update_full).
    pub fn update_all(&mut self, row: &Row, rewards: &Row, watch: &mut Watch) -> Result<()> {
        with_buffers(&BUFFERS, |buffers| {
            self.read_all_rewards(rewards, &mut buffers.round.feedback)?;
            self.update_one(row, buffers, true, watch)
        })
    }

    /// Counts all past evidence `keep` times. If `frees`, a sparse model drops the cells that are
    /// then at the prior to rounding; only the replay of a log from before it did so says no.
    pub fn decay(&mut self, keep: f64, frees: bool, watch: &mut Watch) -> Result<()> {
        ensure!(matches!(self.options.rule, Rule::Default(_)), "the paper's rule has no decay");
        ensure!((0.0..=1.0).contains(&keep), "keep is {keep:?}: it must be from 0 to 1");
        if keep == 1.0 {
            return Ok(());
        }
        self.model.store.decay(keep, frees, watch)?;
        if let Some((_, last)) = self.history.as_mut().and_then(|history| history.0.last_mut()) {
            *last *= keep;
        }
        Ok(())
    }

    fn update_rows(
        &mut self,
        rows: &Matrix,
        work: usize,
        watch: &mut Watch,
        mut read_feedback: impl FnMut(&Self, usize, &mut Vec<Feedback>) -> Result<()>,
    ) -> Result<()> {
        rows.check_columns("X", self.features.width(), "features")?;
        let (mut row, mut buffers, mut rounds) = (Row::default(), UpdateBuffers::default(), vec![]);
        for i in 0..rows.rows() {
            let mut one = || {
                rows.read(i, &mut row)?;
                read_feedback(self, i, &mut buffers.round.feedback)?;
                if work > BRIEF_WORK {
                    return self.update_one(&row, &mut buffers, true, watch);
                }
                // A brief batch is made in place, so every row is checked before any is learned.
                self.scale(&row, &mut buffers.round.row)?;
                reserve(&mut rounds, 1, "a batch")?;
                rounds.push(std::mem::take(&mut buffers.round));
                Ok(())
            };
            one().map_err(|error| error.in_row(i))?;
            watch.spend(100 + 10 * row.stored())?;
        }
        self.learn(&mut rounds, &mut buffers.step, watch)?;
        self.rounds += rounds.len() as u64;
        Ok(())
    }

    /// One round, whose feedback is in the buffers. `halts` lets the watch stop it half done.
    #[inline]
    fn update_one(
        &mut self,
        row: &Row,
        UpdateBuffers { round, step, .. }: &mut UpdateBuffers,
        halts: bool,
        watch: &mut Watch,
    ) -> Result<()> {
        self.scale(row, &mut round.row)?;
        let keep = || KeptRound::new(row, &round.feedback, &self.catalogue);
        let kept = self.is_warming_up().then(keep).transpose()?;
        if !kept.as_ref().map_or(Ok(false), |kept| self.refit_with(kept, watch))? {
            let rounds = std::slice::from_mut(round);
            if halts {
                self.learn(rounds, step, watch)
            } else {
                self.learn(rounds, step, &mut Watch::none())
            }?;
        }
        if let Some(kept) = kept {
            self.keep(kept);
        }
        self.rounds += 1;
        Ok(())
    }

    fn learn(
        &mut self,
        rounds: &mut [Round],
        step: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        if rounds.is_empty() {
            return Ok(());
        }
        self.model.learn(rounds, |slot| self.catalogue.key(slot), step, watch)
    }
}
