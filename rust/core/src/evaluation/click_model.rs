//! The doubly robust estimator's ŷ: a default learner, asked about each request before it learns it.

use super::Logged;
use crate::base::{Id, Result, Watch};
use crate::input::Row;
use crate::learner::options::{Covariance, Missing, Options, Unknown};
use crate::learner::{Among, Inputs, Labels, Learner, Quantity};
use crate::rule::{GivenRule, Rule};
use crate::slate::Length;

/// With more, a full covariance would cost more than all the rest of an evaluation.
const MOST_FULL_FEATURES: usize = 32;

pub(super) struct ClickModel {
    learner: Learner,
    /// Σ ŷ·y and Σ ŷ², so far. Their ratio is the multiple of ŷ that has fitted best.
    fit: (f64, f64),
}

impl ClickModel {
    pub fn new(inputs: &Inputs, examination: Option<Vec<f64>>, watch: &mut Watch) -> Result<Self> {
        let described = inputs.label.is_some() || inputs.pair.is_some();
        let is_full = inputs.row.width() <= MOST_FULL_FEATURES;
        let options = Options {
            rule: Rule::Default(GivenRule::default().choose(None, described)),
            covariance: if is_full { Covariance::Full } else { Covariance::Diagonal },
            missing: Missing::Mean,
            unknown: Unknown::Skip,
            examination,
            ..Options::new(Length::Fixed(1))
        };
        let labels = Labels { ids: Vec::new(), rows: inputs.label.as_ref().map(|_| Vec::new()) };
        Ok(Self { learner: Learner::new(labels, inputs.clone(), options, watch)?, fit: (0.0, 0.0) })
    }

    /// The chance that a position is looked at.
    pub fn look(&self, position: usize) -> f64 {
        self.learner.options.look(position)
    }

    /// Adds the labels that are new to it, if `policy` has them, and with the rows that it has.
    pub fn meet(&mut self, ids: &[Id], policy: Option<&Learner>) -> Result<()> {
        let mut new =
            Labels { ids: Vec::new(), rows: self.learner.inputs.label.as_ref().map(|_| vec![]) };
        for id in ids.iter().filter(|id| self.learner.position(id).is_none()) {
            if let Some(policy) = policy {
                let Some(slot) = policy.catalogue.find(id) else { continue };
                if let Some((rows, row)) = new.rows.as_mut().zip(policy.label_row(slot)) {
                    rows.push(Row::clone(row));
                }
            }
            new.ids.push(id.clone());
        }
        if new.ids.is_empty() { Ok(()) } else { self.learner.add_labels(new) }
    }

    /// The chance of a click on each label if it is looked at, or 0 for one that it has not met.
    pub fn chances(&self, row: &Row, among: Among, watch: &mut Watch) -> Result<Vec<f64>> {
        let mut chances = self.learner.values_for_row(row, among, Quantity::Probability, watch)?;
        chances.iter_mut().filter(|chance| chance.is_nan()).for_each(|chance| *chance = 0.0);
        Ok(chances)
    }

    /// The factor, from 0 to 1, on those chances. A young or a poor model is thus not believed, and
    /// the estimator stays close to ips instead of adding that model's noise.
    pub fn trust(&self) -> f64 {
        if self.fit.1 > 0.0 { (self.fit.0 / self.fit.1).min(1.0) } else { 0.0 }
    }

    /// Notes an impression's reward, and what was estimated of it before the factor.
    pub fn compare(&mut self, estimate: f64, reward: f64) {
        self.fit = (self.fit.0 + estimate * reward, self.fit.1 + estimate * estimate);
    }

    pub fn learn(&mut self, logged: &Logged, watch: &mut Watch) -> Result<()> {
        logged.teach(&mut self.learner, watch)
    }
}
