//! Learning from feedback.

use std::cell::Cell;

use super::cost::{BRIEF_WORK, LONG_WORK};
use super::history::KeptRound;
use super::inputs::Shown;
use super::options::Unknown;
use super::outcome::{Outcome, Outcomes, Reading};
use super::{Learner, with_buffers};
use crate::base::{Id, Result, Watch, ensure, reserve};
use crate::input::{Matrix, Row};
use crate::model::{LearnBuffers, Round};
use crate::rule::Rule;
use crate::slate::{Length, Ragged};

#[derive(Default)]
struct UpdateBuffers {
    reading: Reading,
    learning: LearnBuffers,
}

/// Reads the feedback on a batch's row.
type ReadFeedback<'a> = &'a mut dyn FnMut(&Learner, usize, &mut Reading) -> Result<()>;

thread_local!(static BUFFERS: Cell<Option<Box<UpdateBuffers>>> = const { Cell::new(None) });

impl Learner {
    /// Learns from the labels that were shown for a row, in display order.
    pub fn update(
        &mut self,
        row: &Row,
        shown: Shown,
        outcome: Outcome,
        watch: &mut Watch,
    ) -> Result<()> {
        with_buffers(&BUFFERS, |buffers| {
            self.read_outcome(shown, outcome, self.options.unknown, &mut buffers.reading)?;
            self.update_one(row, buffers, true, watch)
        })
    }

    /// [`update`](Self::update) long after the request. Labels that have left the catalogue are
    /// passed over, and the others keep their positions. However long it is, an error changes
    /// nothing, since the watch can stop only a refit.
    pub fn update_late(
        &mut self,
        row: &Row,
        shown: Shown,
        outcome: Outcome,
        watch: &mut Watch,
    ) -> Result<()> {
        with_buffers(&BUFFERS, |buffers| {
            self.read_outcome(shown, outcome, Unknown::Skip, &mut buffers.reading)?;
            self.update_one(row, buffers, false, watch)
        })
    }

    /// [`update`](Self::update) on each row in turn.
    pub fn update_many(
        &mut self,
        rows: &Matrix,
        shown: &Ragged<Id>,
        pairs: Option<&Ragged<Row>>,
        outcomes: &Outcomes,
        watch: &mut Watch,
    ) -> Result<()> {
        let (name, given) = match outcomes {
            Outcomes::Clicked(clicked) => ("clicked", clicked.len()),
            Outcomes::Rewards(rewards) => ("rewards", rewards.len()),
        };
        for (name, given) in [
            ("shown", shown.len()),
            (name, given),
            ("pairs", pairs.map_or(rows.rows(), Ragged::len)),
        ] {
            ensure!(given == rows.rows(), "{name} has {given} rows, but X has {}", rows.rows());
        }
        let work = self.batch_work(rows, shown.items().len());
        self.update_rows(rows, work, watch, &mut |learner, i, reading| {
            let shown = Shown { ids: shown.get(i), pairs: pairs.map(|pairs| pairs.get(i)) };
            learner.read_outcome(shown, outcomes.get(i), learner.options.unknown, reading)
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
        self.update_rows(rows, self.full_work(rows), watch, &mut |learner, i, reading| {
            rewards.read_sparse(i, &mut row)?;
            learner.read_all_rewards(&row, reading)
        })
    }

    /// One round of [`update_full`](Self::update_full).
    pub fn update_all(&mut self, row: &Row, rewards: &Row, watch: &mut Watch) -> Result<()> {
        with_buffers(&BUFFERS, |buffers| {
            self.read_all_rewards(rewards, &mut buffers.reading)?;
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
        self.model.decay(keep, frees, watch)?;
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
        read: ReadFeedback,
    ) -> Result<()> {
        self.inputs.row.check_columns("X", rows)?;
        let (mut row, mut buffers) = (Row::default(), UpdateBuffers::default());
        if work <= BRIEF_WORK {
            if !self.update_in_place(rows, &mut buffers, read)? {
                let mut fork = self.fork()?;
                fork.update_rows(rows, LONG_WORK, watch, read)?;
                *self = fork;
            }
            return Ok(());
        }
        for i in 0..rows.rows() {
            rows.read(i, &mut row)
                .and_then(|()| read(self, i, &mut buffers.reading))
                .and_then(|()| self.update_one(&row, &mut buffers, true, watch))
                .map_err(|error| error.in_row(i))?;
            watch.spend(100 + 10 * row.stored())?;
        }
        Ok(())
    }

    /// Reads and scales every row before it learns any. False, with nothing changed, if a column
    /// turns out to be rescaled on the way, or if projections may need cells that cannot be foreseen.
    fn update_in_place(
        &mut self,
        rows: &Matrix,
        buffers: &mut UpdateBuffers,
        read: ReadFeedback,
    ) -> Result<bool> {
        if rows.rows() > 1 && self.is_diagonal() && self.options.rule.projects_all().is_some() {
            return Ok(false);
        }
        let (mut row, mut rounds, mut monitors) =
            (Row::default(), Vec::new(), self.monitors.clone());
        let (reading, mut short) = (&mut buffers.reading, 0);
        reserve(&mut rounds, rows.rows(), "a batch")?;
        for (i, number) in (0..rows.rows()).zip(self.rounds..) {
            rows.read(i, &mut row)
                .and_then(|()| read(self, i, reading))
                .and_then(|()| self.scale(&row, &mut reading.round.row))
                .map_err(|error| error.in_row(i))?;
            if self.observes(&row, &reading.pairs) {
                return Ok(false);
            }
            if self.monitors(number) {
                let found =
                    self.monitor(&mut monitors, number, (&row, &reading.pairs), &reading.round);
                if !found.is_empty() {
                    return Ok(false);
                }
            }
            short += u64::from(self.is_short(&reading.round));
            rounds.push(std::mem::take(&mut reading.round));
        }
        if !rounds.is_empty() {
            self.learn(&mut rounds, &mut buffers.learning, &mut Watch::none())?;
        }
        (self.rounds, self.monitors) = (self.rounds + rounds.len() as u64, monitors);
        self.short_rounds += short;
        Ok(true)
    }

    /// One round, whose feedback is in the buffers. `halts` lets the watch stop it half done.
    #[inline]
    fn update_one(
        &mut self,
        row: &Row,
        UpdateBuffers { reading: Reading { round, pairs, .. }, learning }: &mut UpdateBuffers,
        halts: bool,
        watch: &mut Watch,
    ) -> Result<()> {
        self.scale(row, &mut round.row)?;
        let (is_short, is_monitored) = (self.is_short(round), self.monitors(self.rounds));
        let keep =
            || KeptRound::new(row, (&round.feedback, round.is_full), pairs.iter(), &self.catalogue);
        let kept = self.is_warming_up().then(keep).transpose()?;
        if !kept.as_ref().map_or(Ok(false), |kept| self.refit_with(kept, watch))? {
            let rounds = std::slice::from_mut(round);
            if halts {
                self.learn(rounds, learning, watch)
            } else {
                self.learn(rounds, learning, &mut Watch::none())
            }?;
        }
        if let Some(kept) = kept {
            self.keep(kept);
        }
        if is_monitored {
            let mut monitors = std::mem::take(&mut self.monitors);
            let found = self.monitor(&mut monitors, self.rounds, (row, pairs), round);
            self.monitors = monitors;
            if !found.is_empty() {
                self.rescale(found);
            }
        }
        if self.observes(row, pairs) {
            self.observe(row, pairs);
        }
        self.rounds += 1;
        self.short_rounds += u64::from(is_short);
        Ok(())
    }

    /// Whether a round counts towards the horizon of a chosen length.
    #[inline]
    fn is_short(&self, round: &Round) -> bool {
        matches!(self.options.length, Length::Chosen(_))
            && self.options.rule.default_rule().is_some_and(|rule| rule.growth > 0.0)
            && round.feedback.len() < self.options.length.most().min(self.catalogue.len())
    }

    fn learn(
        &mut self,
        rounds: &mut [Round],
        buffers: &mut LearnBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        self.model.learn(rounds, |slot| self.catalogue.key(slot), buffers, watch)
    }
}
