//! The first rounds, in which the scaling and the kind of covariance are fitted to the rows seen.

use std::borrow::Cow;
use std::sync::Arc;

use super::Learner;
use super::history::{History, KeptRound, WARMUP_ROUNDS};
use super::options::Scaling;
use crate::base::{Result, Watch, ensure};
use crate::input::{Features, Matrix, Row, Side};
use crate::model::{LabelRows, LearnBuffers, Model, Round};
use crate::rule::Rule;
use crate::scaling::{self, Sample, Scaled, Scaler};

impl Learner {
    /// Whether the first rows are still being kept, and the scaling may still change.
    pub fn is_warming_up(&self) -> bool {
        self.history.is_some()
    }

    /// Fits the scaling to `rows`, and that of pair features to any `pairs`. Then it learns the rounds so far again, and freezes.
    pub fn calibrate(
        &mut self,
        rows: &Matrix,
        pairs: Option<&Matrix>,
        watch: &mut Watch,
    ) -> Result<()> {
        ensure!(matches!(self.options.rule, Rule::Default(_)), "the paper's rule has no calibrate");
        ensure!(
            self.history.is_some(),
            "the scaling is frozen: calibrate works once, in the first {WARMUP_ROUNDS} rounds of a \
             learner whose scaling or covariance is \"auto\""
        );
        self.check_sample(rows, &self.inputs.row, watch)?;
        if let Some(pairs) = pairs {
            let Some(features) = &self.inputs.pair else {
                return self.check_pairs(Some(&[]), 0, "").map(|_| ());
            };
            self.check_sample(pairs, features, watch)
                .map_err(|error| error.about("pairs", "pair"))?;
        }
        let history = self.history.clone().unwrap_or_default();
        self.refit((rows.rows(), &|i, row| rows.read(i, row)), pairs, &history, watch)?;
        self.history = None;
        Ok(())
    }

    fn check_sample(&self, rows: &Matrix, features: &Features, watch: &mut Watch) -> Result<()> {
        features.check_columns("X", rows)?;
        ensure!(rows.rows() > 0, "X has no rows: calibrate needs at least one");
        let mut row = Row::default();
        for i in 0..rows.rows() {
            let checked =
                rows.read(i, &mut row).and_then(|()| row.check(features, self.allows_missing()));
            checked.map_err(|error| error.in_row(i))?;
            watch.spend(10 + 2 * row.stored())?;
        }
        Ok(())
    }

    /// Whether any of the next so many rounds is followed by a refit: 1, 2, 4, … 256 are.
    pub(super) fn refits_within(&self, rounds: usize) -> bool {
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
        self.refit((history.0.len(), &read), None, &history, watch)
    }

    pub(super) fn keep(&mut self, round: Arc<KeptRound>) {
        if let Some(history) = &mut self.history {
            history.0.push((round, 1.0));
        }
        self.history.take_if(|history| history.0.len() >= WARMUP_ROUNDS);
    }

    /// Fits the scaler to `rows`, and learns the history through it in a new model. False if those
    /// would be the present ones. An error changes nothing.
    fn refit(
        &mut self,
        rows: Sample,
        pairs: Option<&Matrix>,
        history: &History,
        watch: &mut Watch,
    ) -> Result<bool> {
        let fitted = self.fit_first(Side::Row, rows, watch)?;
        let diagonal = self.keeps_diagonal(fitted.fitted().is_some_and(|it| it.others == 0.0));
        let (mut scalers, mut rows) =
            ([self.scaler.clone(), self.pair_scaler.clone()], self.model.rows.clone());
        if self.options.scaling == Scaling::Auto {
            scalers = [fitted, self.fit_pairs(pairs, history, watch)?];
            rows = rows.map(|rows| self.fit_label_rows(rows, watch)).transpose()?;
        } else if diagonal == self.is_diagonal() && rows.is_none() {
            return Ok(false);
        }
        let mut model = self.model.restart(diagonal, rows);
        self.relearn(&mut model, history, &scalers, watch)?;
        ([self.scaler, self.pair_scaler], self.model) = (scalers, model);
        Ok(true)
    }

    /// A scaler for some rows. With none, it is that of a row of zeros, which takes any column for
    /// a count until `rescale` finds otherwise.
    fn fit_to(&self, rows: &[&Row], side: Side, watch: &mut Watch) -> Result<Arc<Scaler>> {
        let read = |i: usize, row: &mut Row| {
            row.clone_from(rows.get(i).unwrap_or(&&Row::default()));
            Ok(())
        };
        self.fit_first(side, (rows.len().max(1), &read), watch)
    }

    /// A scaler whose first columns are fitted to some rows. Any that were added stay as they are.
    fn fit_first(
        &self,
        side: Side,
        (count, read): Sample,
        watch: &mut Watch,
    ) -> Result<Arc<Scaler>> {
        let old = self.scaler_of(side).unwrap_or(&Scaler::None);
        let read = |i: usize, row: &mut Row| {
            read(i, row)?;
            if let Cow::Owned(first) = old.first_part(row) {
                *row = first;
            }
            Ok(())
        };
        let width = old.first_width(self.inputs.widths()[side as usize]);
        let fitted = scaling::fit((count, &read), width, self.allows_missing(), watch)?;
        Ok(Arc::new(old.with_first(Scaler::Fitted(fitted))))
    }

    fn fit_pairs(
        &self,
        given: Option<&Matrix>,
        history: &History,
        watch: &mut Watch,
    ) -> Result<Arc<Scaler>> {
        if self.inputs.pair.is_none() {
            return Ok(self.pair_scaler.clone());
        }
        if let Some(pairs) = given {
            return self.fit_first(Side::Pair, (pairs.rows(), &|i, row| pairs.read(i, row)), watch);
        }
        let kept: Vec<&Row> =
            history.0.iter().flat_map(|(round, _)| round.pairs(&self.catalogue)).collect();
        self.fit_to(&kept, Side::Pair, watch)
    }

    fn fit_label_rows(&self, rows: Arc<LabelRows>, watch: &mut Watch) -> Result<Arc<LabelRows>> {
        if rows.is_fitted {
            return Ok(rows);
        }
        let mut all = crate::base::vec_with_room(self.catalogue.len(), "calibration")?;
        all.extend(self.all_label_rows());
        let mut rescaled = rows.rescaled(self.fit_to(&all, Side::Label, watch)?, watch)?;
        rescaled.is_fitted = true;
        Ok(Arc::new(rescaled))
    }

    fn relearn(
        &self,
        model: &mut Model,
        history: &History,
        [scaler, pair_scaler]: &[Arc<Scaler>; 2],
        watch: &mut Watch,
    ) -> Result<()> {
        let (mut round, mut buffers) = (Round::default(), LearnBuffers::default());
        for (kept, keep) in &history.0 {
            scaler.apply(&kept.row, &mut round.row)?;
            (round.feedback, round.is_full) = (kept.feedback(&self.catalogue)?, kept.is_full);
            round.pairs.clear();
            for pair in kept.pairs(&self.catalogue) {
                let mut scaled = Scaled::default();
                pair_scaler.apply(pair, &mut scaled)?;
                round.pairs.push(scaled);
            }
            model.learn(
                std::slice::from_mut(&mut round),
                |slot| self.catalogue.key(slot),
                &mut buffers,
                watch,
            )?;
            if *keep < 1.0 {
                model.decay(*keep, false, watch)?;
            }
        }
        Ok(())
    }
}
