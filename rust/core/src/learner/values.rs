//! Labels' margins, widths and chances, each worked out exactly.

use super::Learner;
use crate::base::{Result, Watch, filled, vec_with_room};
use crate::catalogue::Slot;
use crate::input::{Matrix, Row};
use crate::model::{Job, Lookup, Point};
use crate::rule::{self, Moments, WidthParams};
use crate::scaling::Scaled;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Margin,
    Width,
    Probability,
}

impl Learner {
    /// A quantity for every label, in label order, for one row after another.
    pub fn values(&self, rows: &Matrix, quantity: Quantity, watch: &mut Watch) -> Result<Vec<f64>> {
        rows.check_columns("X", self.features.width(), "features")?;
        let (count, labels, stored) = (rows.rows(), self.catalogue.len(), rows.mean_stored());
        let mut values =
            vec_with_room(count.saturating_mul(labels), "a value for every row and label")?;
        let row_work = self.values_work(stored);
        let job = Job { rows: count, stored, answers: labels, row_work, threads: Some(1) };
        let (size, mut row) =
            (self.model.store.split(&self.model.shown, &job).rows, Row::default());
        for start in (0..count).step_by(size) {
            let mut scaled = vec![Scaled::default(); size.min(count - start)];
            for (i, scaled) in (start..).zip(&mut scaled) {
                let read = rows.read(i, &mut row).and_then(|()| self.scale(&row, scaled));
                read.map_err(|error| error.in_row(i))?;
            }
            self.append_values(&scaled, quantity, &mut values, watch)?;
        }
        Ok(values)
    }

    pub fn values_for_row(
        &self,
        row: &Row,
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let mut values = vec_with_room(self.catalogue.len(), "a value for every label")?;
        let mut scaled = [Scaled::default()];
        self.scale(row, &mut scaled[0])?;
        self.append_values(&scaled, quantity, &mut values, watch)?;
        Ok(values)
    }

    /// A quantity for some labels, in their order.
    pub(super) fn values_of(
        &self,
        row: &Row,
        slots: &[Slot],
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let (mut rows, params) = ([Scaled::default()], self.width_params());
        self.scale(row, &mut rows[0])?;
        let fresh = self.fresh_value(&rows[0], quantity, &params)?;
        let mut values = filled(fresh, slots.len(), "a value for every label")?;
        let mut places: Vec<(Slot, usize)> = slots.iter().copied().zip(0..).collect();
        places.sort_unstable();
        let lookup =
            Lookup { rows: &rows, slots: Some(slots), spreads: quantity == Quantity::Width };
        self.model.store.moments(&self.model.shown, lookup, watch, &mut |_, slot, moments| {
            let first = places.partition_point(|place| place.0 < slot);
            for &(_, at) in places[first..].iter().take_while(|place| place.0 == slot) {
                values[at] = self.value(Some(slot), moments, quantity, &params);
            }
        })?;
        Ok(values)
    }

    fn append_values(
        &self,
        rows: &[Scaled],
        quantity: Quantity,
        values: &mut Vec<f64>,
        watch: &mut Watch,
    ) -> Result<()> {
        let (start, labels, params) = (values.len(), self.catalogue.len(), self.width_params());
        for row in rows {
            values.resize(values.len() + labels, self.fresh_value(row, quantity, &params)?);
            watch.spend(100 + row.values.len() + 4 * labels)?;
        }
        let lookup = Lookup { rows, slots: None, spreads: quantity == Quantity::Width };
        self.model.store.moments(&self.model.shown, lookup, watch, &mut |i, slot, moments| {
            let at = start + i * labels + self.catalogue.position(slot) as usize;
            values[at] = self.value(Some(slot), moments, quantity, &params);
        })
    }

    /// The quantity for a label that was never shown.
    fn fresh_value(&self, row: &Scaled, quantity: Quantity, params: &WidthParams) -> Result<f64> {
        let (shape, mut point) = (self.model.shape(), Point::default());
        shape.prepare(row, &mut point)?;
        Ok(self.value(None, shape.prior_moments(&point), quantity, params))
    }

    #[inline]
    fn value(
        &self,
        slot: Option<Slot>,
        moments: Moments,
        quantity: Quantity,
        params: &WidthParams,
    ) -> f64 {
        match quantity {
            Quantity::Margin => params.margin(moments.margin),
            Quantity::Probability => self.model.rule.probability(moments.margin),
            Quantity::Width => {
                let label = slot.and_then(|slot| self.model.shown.get(slot));
                params.width(
                    moments.spread,
                    label.map_or_else(|| rule::log_shows(0), |label| label.log_shows),
                )
            }
        }
    }
}
