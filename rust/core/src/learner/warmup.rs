//! The first rounds, in which the scaling and the kind of covariance are fitted to the rows seen.

use std::sync::Arc;

use super::Learner;
use super::history::{History, KeptRound, WARMUP_ROUNDS};
use super::options::{Missing, Scaling};
use crate::base::{Result, Watch, ensure};
use crate::input::{Matrix, Row};
use crate::model::{Model, Round, StepBuffers};
use crate::rule::Rule;
use crate::scaling::{self, Sample, Scaler};

impl Learner {
    /// Whether the first rows are still being kept, and the scaling may still change.
    pub fn is_warming_up(&self) -> bool {
        self.history.is_some()
    }

    /// Fits the scaling to `rows`, learns the rounds so far again, and freezes.
    pub fn calibrate(&mut self, rows: &Matrix, watch: &mut Watch) -> Result<()> {
        ensure!(matches!(self.options.rule, Rule::Default(_)), "the paper's rule has no calibrate");
        ensure!(
            self.history.is_some(),
            "the scaling is frozen: calibrate works once, in the first {WARMUP_ROUNDS} rounds of a \
             learner whose scaling or covariance is \"auto\""
        );
        rows.check_columns("X", self.features.width(), "features")?;
        ensure!(rows.rows() > 0, "X has no rows: calibrate needs at least one");
        let mut row = Row::default();
        for i in 0..rows.rows() {
            let missing = self.options.missing == Missing::Mean;
            let checked = rows.read(i, &mut row).and_then(|()| row.check(&self.features, missing));
            checked.map_err(|error| error.in_row(i))?;
            watch.spend(10 + 2 * row.stored())?;
        }
        let history = self.history.clone().unwrap_or_default();
        self.refit((rows.rows(), &|i, row| rows.read(i, row)), &history, watch)?;
        self.history = None;
        Ok(())
    }

    /// Whether any of the next so many rounds is followed by a refit: 1, 2, 4, … 256 are.
    pub fn refits_within(&self, rounds: usize) -> bool {
        let kept = self.history.as_ref().map(|history| history.0.len());
        kept.is_some_and(|kept| (kept + 1).next_power_of_two() <= kept.saturating_add(rounds))
    }

    /// Refits if this is a round that calls for it, and says whether that has learned the round.
    pub(super) fn refit_with(&mut self, round: &Arc<KeptRound>, watch: &mut Watch) -> Result<bool> {
        if !self.refits_within(1) {
            return Ok(false);
        }
        let mut history = self.history.clone().unwrap_or_default();
        history.0.push((round.clone(), 1.0));
        let read = |i: usize, row: &mut Row| {
            row.clone_from(&history.0[i].0.row);
            Ok(())
        };
        self.refit((history.0.len(), &read), &history, watch)
    }

    pub(super) fn keep(&mut self, round: Arc<KeptRound>) {
        if let Some(history) = &mut self.history {
            history.0.push((round, 1.0));
        }
        self.history.take_if(|history| history.0.len() >= WARMUP_ROUNDS);
    }

    /// Fits the scaler to `rows`, and learns the history through it in a new model. False if those
    /// would be the present ones. An error changes nothing.
    fn refit(&mut self, rows: Sample, history: &History, watch: &mut Watch) -> Result<bool> {
        let (options, width) = (&self.options, self.features.width());
        let fitted = scaling::fit(rows, width, options.missing == Missing::Mean, watch)?;
        let diagonal = options.is_diagonal(width, fitted.others == 0.0);
        let automatic = options.scaling == Scaling::Auto;
        if !automatic && diagonal == self.is_diagonal() {
            return Ok(false);
        }
        let scaler = if automatic { Arc::new(Scaler::Fitted(fitted)) } else { self.scaler.clone() };
        let model = self.relearn(history, &scaler, diagonal, watch)?;
        (self.scaler, self.model) = (scaler, model);
        Ok(true)
    }

    fn relearn(
        &self,
        history: &History,
        scaler: &Scaler,
        diagonal: bool,
        watch: &mut Watch,
    ) -> Result<Model> {
        let mut model = self.model.restart(diagonal);
        let (mut rounds, mut buffers) = ([Round::default()], StepBuffers::default());
        for (kept, keep) in &history.0 {
            scaler.apply(&kept.row, &mut rounds[0].row)?;
            rounds[0].feedback = kept.feedback(&self.catalogue)?;
            model.learn(&mut rounds, |slot| self.catalogue.key(slot), &mut buffers, watch)?;
            if *keep < 1.0 {
                model.store.decay(*keep, false, watch)?;
            }
        }
        Ok(model)
    }
}
