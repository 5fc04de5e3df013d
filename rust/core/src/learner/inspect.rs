//! What a learner holds.

use std::collections::BTreeMap;

use super::Learner;
use super::history::History;
use super::options::{Covariance, Options};
use crate::base::Result;
use crate::model::ShownLabel;
use crate::scaling::Scaled;

impl Learner {
    fn counts(&self) -> impl Iterator<Item = Option<&ShownLabel>> {
        self.catalogue.order().iter().map(|&slot| self.model.shown.get(slot))
    }

    /// How often each label was shown, in label order.
    pub fn shows(&self) -> impl Iterator<Item = u64> {
        self.counts().map(|label| label.map_or(0, |label| label.shows))
    }

    /// The sum of each label's rewards, in label order.
    pub fn clicks(&self) -> impl Iterator<Item = f64> {
        self.counts().map(|label| label.map_or(0.0, |label| label.clicks))
    }

    /// The columns and values of a label's weights that are not zero: its own, plus what the shared
    /// model gives a label with its features. They apply to scaled rows.
    pub fn weights(&self, position: usize) -> Result<Vec<(u32, f64)>> {
        let Some(&slot) = self.catalogue.order().get(position) else { return Ok(Vec::new()) };
        let own = self.model.store.weights(&self.model.shown, slot)?;
        crate::base::memory::check_total(64 * own.len(), "weights")?;
        let mut weights: BTreeMap<u32, f64> = own.into_iter().collect();
        if let Some(shared) = &self.model.shared {
            let mut psi = Scaled::default();
            if let Some(rows) = &self.model.rows {
                rows.make_room_in(&mut psi)?;
                rows.scale(slot, &mut psi);
            }
            for feature in shared.features()? {
                let line: Vec<f64> = shared.cells_of(Some(feature)).map(|cell| cell[0]).collect();
                *weights.entry(feature).or_default() +=
                    line[0] + psi.entries().map(|(j, x)| line[1 + j as usize] * x).sum::<f64>();
            }
        }
        Ok(weights.into_iter().filter(|weight| weight.1 != 0.0).collect())
    }

    /// The options, with the kind of covariance once that has been chosen for good.
    pub fn chosen_options(&self) -> Options {
        let kind = if self.is_diagonal() { Covariance::Diagonal } else { Covariance::Full };
        let covariance = if self.is_warming_up() { self.options.covariance } else { kind };
        Options { covariance, ..Options::clone(&self.options) }
    }

    /// Whether only the diagonal of each covariance is kept, as things stand.
    pub fn is_diagonal(&self) -> bool {
        self.model.shape().diagonal
    }

    /// The memory that the learner has allocated.
    pub fn nbytes(&self) -> usize {
        size_of::<Self>()
            + self.catalogue.nbytes()
            + self.scaler.nbytes()
            + self.gathered.nbytes()
            + self.pair_scaler.nbytes()
            + self.monitors.iter().map(crate::scaling::monitor::Monitor::nbytes).sum::<usize>()
            + self.model.nbytes()
            + self.history.as_ref().map_or(0, History::nbytes)
    }
}
