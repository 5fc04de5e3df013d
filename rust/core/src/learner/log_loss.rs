//! How well a learner foresaw a logged decision.

use super::Learner;
use super::values::Quantity;
use crate::base::{Id, Result, Watch};
use crate::input::Row;

/// A chance is kept this far from 0 and 1, so that one surprise cannot make a mean infinite.
const LEAST_CHANCE: f64 = 1e-15;

impl Learner {
    /// The sum of −y·ln(c) − (1−y)·ln(1−c) over the shown labels that are in the catalogue, where
    /// y is the reward and c the chance that the label is looked at and clicked.
    pub fn log_loss(&self, row: &Row, shown: &[Id], rewards: &[f64]) -> Result<f64> {
        let known = |(j, id): (usize, &Id)| Some((j, self.catalogue.find(id)?));
        let (positions, slots): (Vec<_>, Vec<_>) =
            shown.iter().take(rewards.len()).enumerate().filter_map(known).unzip();
        let chances = self.values_of(row, &slots, Quantity::Probability, &mut Watch::none())?;
        let losses = positions.into_iter().zip(chances).map(|(j, chance)| {
            let c = (self.options.look(j) * chance).clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
            rewards[j] * c.ln() + (1.0 - rewards[j]) * (-c).ln_1p()
        });
        Ok(losses.fold(0.0, |loss, term| loss - term))
    }
}
