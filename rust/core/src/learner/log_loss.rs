//! How well a learner foresaw a logged decision.

use super::Learner;
use super::inputs::Shown;
use super::options::Unknown;
use super::values::{Among, Quantity};
use crate::base::{Result, Watch};
use crate::input::Row;

/// A chance is kept this far from 0 and 1, so that one surprise cannot make a mean infinite.
const LEAST_CHANCE: f64 = 1e-15;

/// −y·ln(c) − (1−y)·ln(1−c), for a reward y and a chance c.
pub(crate) fn loss(reward: f64, chance: f64) -> f64 {
    let c = chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
    -(reward * c.ln() + (1.0 - reward) * (-c).ln_1p())
}

/// The mean log-loss of always giving the click rate itself as the chance.
pub fn constant_log_loss(rate: f64) -> f64 {
    loss(rate, rate)
}

impl Learner {
    /// Each shown label's chance of a click, given a look; NaN if it is not in the catalogue.
    pub(crate) fn estimates(&self, row: &Row, shown: Shown) -> Result<Vec<f64>> {
        let among = Among { eligible: Some(shown.ids), pairs: shown.pairs };
        self.values_among(row, among, Unknown::Skip, Quantity::Probability, &mut Watch::none())
    }

    /// The sum of [`loss`] over the shown labels that are in the catalogue, for the chance that each
    /// is looked at and clicked.
    pub fn log_loss(&self, row: &Row, shown: Shown, rewards: &[f64]) -> Result<f64> {
        let chances = self.estimates(row, shown)?.into_iter().take(rewards.len()).enumerate();
        let known = chances.filter(|(_, chance)| !chance.is_nan());
        Ok(known
            .fold(0.0, |sum, (j, chance)| sum + loss(rewards[j], self.options.look(j) * chance)))
    }
}
