//! What a learner holds.

use super::Learner;
use super::history::History;
use super::options::{Covariance, Options};
use crate::base::Result;
use crate::model::{Local, ShownLabel};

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

    /// The columns and values of a label's weights that are not zero. They apply to scaled rows.
    pub fn weights(&self, position: usize) -> Result<Vec<(u32, f64)>> {
        let (slot, store) = (self.catalogue.order().get(position), self.model.store_as::<Local>()?);
        let index = slot.and_then(|&slot| self.model.shown.index(slot));
        Ok(index.map_or_else(Vec::new, |index| store.weights(index)))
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
            + self.model.nbytes()
            + self.history.as_ref().map_or(0, History::nbytes)
    }
}
