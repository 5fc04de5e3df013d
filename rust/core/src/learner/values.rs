//! Labels' margins, widths and chances, each worked out exactly.

use super::Learner;
use super::options::Unknown;
use crate::base::{Id, Result, Watch, ensure, filled, vec_with_room};
use crate::catalogue::Slot;
use crate::input::{Matrix, Row};
use crate::model::{Job, Lookup, Offsets, Point};
use crate::rule::{LogShows, Moments, WidthParams};
use crate::scaling::Scaled;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Margin,
    Width,
    Probability,
}

/// The labels that are asked about for one row, as in a request.
#[derive(Debug, Clone, Copy, Default)]
pub struct Among<'a> {
    pub eligible: Option<&'a [Id]>,
    pub pairs: Option<&'a [Row]>,
}

impl Learner {
    /// A quantity for each label that is asked about, for one row after another; and how many that
    /// is for a row.
    pub fn values<'a>(
        &self,
        rows: &Matrix,
        among: impl Fn(usize) -> Among<'a>,
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<(Vec<f64>, usize)> {
        self.inputs.row.check_columns("X", rows)?;
        let (count, stored, mut row) = (rows.rows(), rows.mean_stored(), Row::default());
        let asked = |i| among(i).eligible.map_or(self.catalogue.len(), <[_]>::len);
        let labels = asked(0);
        let mut values =
            vec_with_room(count.saturating_mul(labels), "a value for every row and label")?;
        if (0..count).any(|i| among(i).eligible.is_some() || among(i).pairs.is_some())
            || self.inputs.pair.is_some()
        {
            for i in 0..count {
                ensure!(
                    asked(i) == labels,
                    "row {i} has {} eligible labels and row 0 has {labels}, so they make no matrix",
                    asked(i)
                );
                let own = rows
                    .read(i, &mut row)
                    .and_then(|()| self.values_for_row(&row, among(i), quantity, watch));
                values.extend(own.map_err(|error| error.in_row(i))?);
            }
            return Ok((values, labels));
        }
        let row_work = self.values_work(stored);
        let job =
            Job { rows: count, stored, answers: labels, bounded: 0, row_work, threads: Some(1) };
        let size = self.model.store.split(&self.model.shown, &job).rows;
        for start in (0..count).step_by(size) {
            let mut scaled = vec![Scaled::default(); size.min(count - start)];
            for (i, scaled) in (start..).zip(&mut scaled) {
                let read = rows.read(i, &mut row).and_then(|()| self.scale(&row, scaled));
                read.map_err(|error| error.in_row(i))?;
            }
            self.append_values(&scaled, quantity, &mut values, watch)?;
        }
        Ok((values, labels))
    }

    /// An unknown label that is passed over has NaN.
    pub fn values_for_row(
        &self,
        row: &Row,
        among: Among,
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        self.values_among(row, among, self.options.unknown, quantity, watch)
    }

    pub(super) fn values_among(
        &self,
        row: &Row,
        among: Among,
        unknown: Unknown,
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let (mut rows, pairs) = ([Scaled::default()], self.pair_rows(among.eligible, among.pairs)?);
        self.scale(row, &mut rows[0])?;
        let count = among.eligible.map_or(self.catalogue.len(), <[_]>::len);
        let mut values = vec_with_room(count, "a value for every label")?;
        if among.eligible.is_none() && pairs.is_empty() {
            return self.append_values(&rows, quantity, &mut values, watch).map(|()| values);
        }
        // Each known label's slot, and its place in the answer.
        let mut places: Vec<(Slot, usize)> = vec_with_room(count, "labels")?;
        for (at, id) in among.eligible.into_iter().flatten().enumerate() {
            places.extend(self.slot("eligible", id, unknown)?.map(|slot| (slot, at)));
        }
        if among.eligible.is_none() {
            places.extend(self.catalogue.order().iter().copied().zip(0..));
        }
        places.sort_unstable();
        let mut slots = vec_with_room(count, "labels")?;
        slots.extend(places.iter().map(|place| place.0));
        slots.dedup();

        let (prior, mut offsets) = self.common_moments(&rows[0])?;
        self.add_pairs(&pairs, &mut offsets)?;
        let (mut own, params) = (filled(prior, slots.len(), "labels")?, self.width_params());
        let lookup =
            Lookup { rows: &rows, slots: Some(&slots), spreads: quantity == Quantity::Width };
        let find = |slot| slots.binary_search(&slot).unwrap_or_default();
        self.model.store.moments(&self.model.shown, lookup, watch, &mut |_, slot, moments| {
            own[find(slot)] = moments;
        })?;
        values.resize(count, f64::NAN);
        for (slot, at) in places {
            values[at] = self.value(slot, own[find(slot)], &mut offsets, quantity, &params);
        }
        Ok(values)
    }

    fn append_values(
        &self,
        rows: &[Scaled],
        quantity: Quantity,
        values: &mut Vec<f64>,
        watch: &mut Watch,
    ) -> Result<()> {
        let (start, order, params) = (values.len(), self.catalogue.order(), self.width_params());
        let mut offsets = Vec::with_capacity(rows.len());
        for row in rows {
            let (prior, mut own) = self.common_moments(row)?;
            let mut alike = None;
            for &slot in order {
                let is_fresh = self.model.shown.index(slot).is_none();
                if is_fresh && (alike.is_none() || own.vary()) {
                    alike = Some(self.value(slot, prior, &mut own, quantity, &params));
                }
                values.push(alike.unwrap_or_default());
            }
            watch.spend(100 + row.values.len() + order.len() * (4 + 10 * own.weights.len()))?;
            offsets.push(own);
        }
        let lookup = Lookup { rows, slots: None, spreads: quantity == Quantity::Width };
        self.model.store.moments(&self.model.shown, lookup, watch, &mut |i, slot, moments| {
            let at = start + i * order.len() + self.catalogue.position(slot) as usize;
            values[at] = self.value(slot, moments, &mut offsets[i], quantity, &params);
        })
    }

    /// The own moments of a label that was never shown, and the row's offsets.
    pub(super) fn common_moments(&self, row: &Scaled) -> Result<(Moments, Offsets)> {
        let (shape, mut point, mut offsets) =
            (self.model.shape(), Point::default(), Offsets::default());
        shape.prepare(row, &mut point)?;
        self.model.project(row, &mut offsets)?;
        Ok((shape.prior_moments(&point), offsets))
    }

    #[inline]
    fn value(
        &self,
        slot: Slot,
        own: Moments,
        offsets: &mut Offsets,
        quantity: Quantity,
        params: &WidthParams,
    ) -> f64 {
        let Moments { margin, spread } = own + offsets.of(self.model.rows.as_deref(), slot);
        match quantity {
            Quantity::Margin => params.margin(margin),
            Quantity::Probability => self.model.rule.probability(margin),
            Quantity::Width => params.width(
                spread,
                self.model.shown.get(slot).map_or(LogShows::NONE, |label| label.log_shows),
            ),
        }
    }
}
