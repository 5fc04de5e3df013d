//! The first rounds, in which the scaling and the kind of covariance are fitted to the rows seen.

use std::mem::replace;

use super::Learner;
use super::update::Lesson;
use crate::input::{Matrix, Row};
use crate::model::{Feedback, Model};
use crate::options::{Missing, Scaling};
use crate::rule::Rule;
use crate::scaling::{self, Scaler};
use crate::{Result, Watch, ensure, vec_with_room};

/// After this round everything is frozen.
pub(crate) const WARMUP_ROUNDS: usize = 256;

/// Every round so far, from which the model can be learned again.
#[derive(Debug, Clone, Default)]
pub(crate) struct History {
    pub rows: Vec<Row>,
    pub feedback: Vec<Vec<Feedback>>,
    /// The product of the decays that followed each round, since decays compose by multiplying.
    pub keeps: Vec<f64>,
}

/// What the rounds of one call have put aside, and a failure is to bring back.
#[derive(Default)]
pub(super) struct Replaced {
    /// As they were before the first refit.
    pub fit: Option<(Scaler, Model)>,
    /// Once the warm-up is over.
    pub history: Option<History>,
}

impl History {
    pub fn push(&mut self, row: Row, feedback: Vec<Feedback>, keep: f64) {
        self.rows.push(row);
        self.feedback.push(feedback);
        self.keeps.push(keep);
    }

    pub fn truncate(&mut self, rounds: usize) {
        self.rows.truncate(rounds);
        self.feedback.truncate(rounds);
        self.keeps.truncate(rounds);
    }

    pub fn nbytes(&self) -> usize {
        self.rows.iter().map(Row::nbytes).sum::<usize>()
            + self.feedback.iter().map(|round| size_of_val(&**round)).sum::<usize>()
    }
}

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
        if let Some(refitted) = self.refit(rows, watch)? {
            (self.scaler, self.model) = refitted;
        }
        self.history = None;
        Ok(())
    }

    /// A round of the warm-up. It refits after rounds 1, 2, 4, … 256.
    pub(super) fn warm_up(
        &mut self,
        row: &Row,
        lesson: &mut Lesson,
        replaced: &mut Replaced,
        watch: &mut Watch,
    ) -> Result<()> {
        let history = self.history.get_or_insert_default();
        let mut feedback = vec_with_room(lesson.feedback.len(), "a round of the warm-up")?;
        feedback.extend_from_slice(&lesson.feedback);
        history.push(row.compact()?, feedback, 1.0);
        let kept = history.rows.len();
        let refitted = match &self.history {
            Some(history) if kept.is_power_of_two() => {
                self.refit(&Matrix::Rows(&history.rows), watch)
            }
            _ => Ok(None),
        };
        let learned = refitted.and_then(|refitted| {
            let Some((scaler, model)) = refitted else { return self.learn(lesson, watch) };
            let old = (replace(&mut self.scaler, scaler), replace(&mut self.model, model));
            replaced.fit.get_or_insert(old);
            Ok(())
        });
        if learned.is_err() {
            self.history.iter_mut().for_each(|history| history.truncate(kept - 1));
        } else if kept >= WARMUP_ROUNDS {
            replaced.history = self.history.take();
        }
        learned
    }

    /// A scaler fitted to `rows` and a model that has learned the history through it, unless they
    /// would be the present ones.
    fn refit(&self, rows: &Matrix, watch: &mut Watch) -> Result<Option<(Scaler, Model)>> {
        let (options, width) = (&self.options, self.features.width());
        let fitted = scaling::fit(rows, width, options.missing == Missing::Mean, watch)?;
        let diagonal = options.is_diagonal(width, fitted.others == 0.0);
        let automatic = options.scaling == Scaling::Auto;
        if !automatic && diagonal == self.model.store.is_diagonal() {
            return Ok(None);
        }
        let scaler = if automatic { Scaler::Fitted(fitted) } else { self.scaler.clone() };
        let mut model = self.model.successor(width, diagonal);
        let Lesson { mut point, mut scratch, .. } = Lesson::default();
        if let Some(History { rows, feedback, keeps }) = &self.history {
            for ((row, feedback), &keep) in rows.iter().zip(feedback).zip(keeps) {
                scaler.apply(row, &mut point.scaled)?;
                let tag = |slot| self.catalogue.tag(slot);
                model.learn(&mut point, feedback, tag, &mut scratch, watch)?;
                if keep < 1.0 {
                    model.decay(keep, watch)?;
                }
            }
        }
        Ok(Some((scaler, model)))
    }
}
