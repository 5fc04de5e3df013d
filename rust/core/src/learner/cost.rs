//! What a call will cost, roughly in multiply-adds, so that its caller can choose how to run it.

use std::sync::atomic::Ordering::Relaxed;

use super::Learner;
use crate::input::Matrix;
use crate::policy::{self, Explore, Request};
use crate::rule::LogShows;
use crate::slate::Length;

/// About ten milliseconds. A write of more must be made on a fork.
pub const BRIEF_WORK: usize = 20_000_000;
/// The work of a call that is long whatever the learner's size.
pub const LONG_WORK: usize = usize::MAX;

impl Learner {
    /// A select, for a row of `stored` values.
    pub fn select_work(&self, stored: usize, request: &Request) -> usize {
        let labels = request.eligible.as_ref().map_or(self.catalogue.len(), Vec::len);
        let size = request.size.unwrap_or_else(|| self.likely_length()).min(labels);
        let (shape, shown) = (self.model.shape(), self.model.shown.len().min(labels));
        let bound = if shape.diagonal { 2 * stored } else { shape.features / 2 };
        let exact = (size.min(shown) + shown / 64) * shape.label_work(stored) / 2;
        let drawn = if request.explore == Explore::Sample { 10 * labels } else { 0 };
        let sides = self.label_width() / 2 * labels
            + request.pairs.as_ref().map_or(0, |pairs| 200 * pairs.len());
        let rules =
            if request.rules.is_empty() { 0 } else { 10 * labels + 100 * request.rules.listed() };
        let integrals = if request.propensities && request.explore == Explore::Sample {
            (shown
                + request.pairs.as_ref().map_or(0, Vec::len)
                + self.label_width().min(1) * labels)
                .saturating_mul(shape.label_work(stored) + 100 * size)
        } else {
            0
        };
        let chances = if request.propensities { size.saturating_mul(size).min(1 << 50) } else { 0 };
        1000 + sides
            + rules
            + integrals.min(1 << 50)
            + chances
            + (10 + 2 * self.label_width()) * stored
            + shown * (bound + 4)
            + exact
            + drawn
            + 100 * size
    }

    fn label_width(&self) -> usize {
        self.model.rows.as_ref().map_or(0, |rows| 8 + rows.width().min(256))
    }

    /// Whether any of the next so many rounds may take a pass over the whole model. A refit may
    /// also switch to a full covariance, and replays decays.
    #[inline]
    pub fn reworks_within(&self, rounds: usize) -> bool {
        self.refits_within(rounds) || self.rescales_within(rounds)
    }

    /// For a chosen length: that of recent slates, and every untried label if those may get in.
    fn likely_length(&self) -> usize {
        let (length, rule) = (&self.options.length, &self.options.rule);
        let Length::Chosen(costs) = length else { return length.most() };
        let recent = self.recent_length.load(Relaxed).max(costs.min_size);
        let fresh = self.catalogue.len() - self.model.shown.count();
        if recent + fresh <= 1024 {
            return (recent + fresh).min(length.most());
        }
        // A scaled row has a length of about 1.
        let (prior, params) = (rule.prior(), self.width_params());
        let width = params.width(prior.intercept_variance + prior.variance, LogShows::NONE);
        let floor = policy::wanted(length, rule, None).map_or(0.0, |(_, floor)| floor);
        (recent
            + if prior.intercept + width >= floor || rule.sharing().is_some() { fresh } else { 0 })
        .min(length.most())
    }

    /// Notes the length of a slate that was chosen among all labels.
    #[inline]
    pub(super) fn note_length(&self, length: usize) {
        if matches!(self.options.length, Length::Chosen(_)) {
            self.recent_length.store(length.max(self.recent_length.load(Relaxed) / 2), Relaxed);
        }
    }

    /// The margins, widths or chances of all labels for one row.
    pub fn values_work(&self, stored: usize) -> usize {
        100 + 10 * stored
            + self.catalogue.len()
                * (self.model.shape().label_work(stored) + 10 * self.label_width())
    }

    pub fn explain_work(&self, stored: usize) -> usize {
        let columns = stored + self.scaler.standardised();
        columns * (self.model.shape().features.min(4096) + 500 * (1 + self.label_width()))
    }

    /// An update of `shown` labels.
    pub fn update_work(&self, stored: usize, shown: usize) -> usize {
        if self.reworks_within(1) {
            return LONG_WORK;
        }
        let (shape, labels) = (self.model.shape(), self.model.shown.len());
        // A new cell in a sparse column moves those after it.
        let moves = if shape.diagonal { stored * (labels / 256) } else { 0 };
        let rest = if self.model.rule.projects_all().is_some() { labels } else { 0 };
        let margin = if shape.diagonal { shape.label_work(stored) } else { shape.features + 20 };
        let steps = shown.saturating_mul(
            shape.label_work(stored) + moves + 4 * (stored + 8) * self.label_width(),
        );
        steps.saturating_add(100 + 10 * stored + rest * margin)
    }

    /// An update for every row, of `shown` labels in all.
    pub fn batch_work(&self, rows: &Matrix, shown: usize) -> usize {
        if self.is_warming_up() || self.rescales_within(rows.rows()) {
            return LONG_WORK;
        }
        let each = self.update_work(rows.mean_stored(), shown.div_ceil(rows.rows().max(1)));
        each.saturating_add(500).saturating_mul(rows.rows())
    }

    /// An update of every label for every row.
    pub fn full_work(&self, rows: &Matrix) -> usize {
        self.batch_work(rows, rows.rows().saturating_mul(self.catalogue.len()))
    }

    pub fn decay_work(&self) -> usize {
        let shape = self.model.shape();
        let each = if shape.diagonal { 30 } else { shape.label_work(shape.features) };
        let shared = self.model.shared.as_ref().map_or(0, |shared| 50 * shared.len());
        self.model.shown.len().saturating_mul(each * (shape.features + 1)).saturating_add(shared)
    }

    /// A change to the catalogue that names so many ids, and removes at most `leaving` labels.
    pub fn catalogue_work(&self, ids: usize, leaving: usize) -> usize {
        if ids > 0
            && ids != leaving
            && self.model.rows.as_ref().is_some_and(|rows| rows.scaler.is_learning())
        {
            return LONG_WORK;
        }
        let (shape, shown) = (self.model.shape(), &self.model.shown);
        let compacting = match shape.diagonal {
            _ if leaving == 0 || !shown.is_worth_compacting(leaving) => 0,
            true => self.decay_work(),
            false => shown.len() * (200 + shape.label_work(0) / 2),
        };
        let renumbering = if leaving > 0 { 10 * self.catalogue.len() } else { 0 };
        compacting.saturating_add((300 + 20 * self.label_width()) * ids + renumbering)
    }
}
