//! What it takes to learn from a request long after it, when the catalogue may have changed.

use super::{Learner, Outcome, Request};
use crate::input::Row;
use crate::options::Unknown;
use crate::store::Point;
use crate::{Effort, Id, Result, Watch};

/// A chance is kept this far from 0 and 1, so that one surprise cannot make a mean infinite.
const LEAST_CHANCE: f64 = 1e-15;

impl Learner {
    /// Refuses what [`select`](Self::select) would refuse of a request.
    pub fn check_request(&self, request: &Request) -> Result<()> {
        self.filter(request.eligible, request.exclude)?;
        self.wanted(request.size).map(|_| ())
    }

    /// [`update`](Self::update) as under `unknown="skip"`: labels that are not in the catalogue
    /// are passed over, and the others keep their positions.
    pub fn update_late(
        &mut self,
        row: &Row,
        shown: &[Id],
        outcome: Outcome,
        watch: &mut Watch,
    ) -> Result<()> {
        let unknown = std::mem::replace(&mut self.options.unknown, Unknown::Skip);
        let result = self.update(row, shown, outcome, watch);
        self.options.unknown = unknown;
        result
    }

    /// The sum of −y·ln(c) − (1−y)·ln(1−c) over the shown labels that are in the catalogue, where
    /// y is the reward and c the chance that the label is looked at and clicked.
    pub fn log_loss(&self, row: &Row, shown: &[Id], rewards: &[f64]) -> Result<f64> {
        let (store, mut point) = (&self.model.store, Point::default());
        self.scale(row, &mut point.scaled)?;
        store.prepare(&mut point);
        let mut loss = 0.0;
        for (j, (id, y)) in shown.iter().zip(rewards).enumerate() {
            let Some(slot) = self.catalogue.find(id) else { continue };
            let moments = match self.model.roster.seat(slot) {
                Some(seat) => store.ceiling(seat, &point, &mut Effort::default()),
                None => store.prior_moments(&point),
            };
            let c = self.options.look(j) * self.options.rule.probability(moments.margin);
            let c = c.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
            loss -= y * c.ln() + (1.0 - y) * (-c).ln_1p();
        }
        Ok(loss)
    }
}
