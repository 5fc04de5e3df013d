//! How well a learner foresaw a logged decision.

use super::Learner;
use super::inputs::Shown;
use super::options::Unknown;
use super::values::{Among, Quantity};
use crate::base::{Result, Watch};
use crate::input::Row;

/// A chance is kept this far from 0 and 1, so that one surprise cannot make a mean infinite.
const LEAST_CHANCE: f64 = 1e-15;

impl Learner {
    /// The sum of −y·ln(c) − (1−y)·ln(1−c) over the shown labels that are in the catalogue, where
    /// y is the reward and c the chance that the label is looked at and clicked.
    pub fn log_loss(&self, row: &Row, shown: Shown, rewards: &[f64]) -> Result<f64> {
        let among = Among { eligible: Some(shown.ids), pairs: shown.pairs };
        let chances = self.values_among(
            row,
            among,
            Unknown::Skip,
            Quantity::Probability,
            &mut Watch::none(),
        )?;
        let known = chances
            .into_iter()
            .take(rewards.len())
            .enumerate()
            .filter(|(_, chance)| !chance.is_nan());
        let losses = known.map(|(j, chance)| {
            let c = (self.options.look(j) * chance).clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
            rewards[j] * c.ln() + (1.0 - rewards[j]) * (-c).ln_1p()
        });
        Ok(losses.fold(0.0, |loss, term| loss - term))
    }
}
