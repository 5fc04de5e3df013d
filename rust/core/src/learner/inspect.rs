//! What a learner holds, and what its calls will cost.

use super::{Learner, Request};
use crate::input::{Matrix, Row};
use crate::model::Model;
use crate::options::Explore;
use crate::roster::Member;
use crate::rule::{self, Gauge, Moments, Projection, Rule};
use crate::simd::flat;
use crate::store::{Point, Store};
use crate::{Effort, Result, Watch, vec_with_room};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Margin,
    Width,
    Probability,
}

impl Quantity {
    /// The quantity for the label in a seat or, with no seat, for a label that was never shown.
    #[inline]
    pub(crate) fn of(
        self,
        model: &Model,
        seat: Option<usize>,
        point: &Point,
        gauge: &Gauge,
    ) -> f64 {
        let (store, effort) = (&model.store, &mut Effort::default());
        let Moments { margin, spread } = match (seat, self) {
            (None, _) => store.prior_moments(point),
            (Some(seat), Self::Width) => {
                store.moments(seat, point, |_| 0.0, effort).unwrap_or_default()
            }
            (Some(seat), _) => store.ceiling(seat, point, effort),
        };
        let age = || seat.map_or_else(|| rule::age(0), |seat| model.roster.members()[seat].age);
        match self {
            Self::Margin => gauge.margin(margin),
            Self::Width => gauge.width(spread, age()),
            Self::Probability => model.rule.probability(margin),
        }
    }
}

impl Learner {
    /// A quantity for every label, in label order, for one row after another.
    pub fn evaluate(
        &self,
        rows: &Matrix,
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        rows.check_columns("X", self.features.width(), "features")?;
        let cells = rows.rows().saturating_mul(self.catalogue.len());
        let mut values = vec_with_room(cells, "a value for every row and label")?;
        if let Some(relay) = &self.model.relay {
            return self.ask_values(relay, rows, quantity, values, watch);
        }
        let (mut row, mut point) = (Row::default(), Point::default());
        for i in 0..rows.rows() {
            rows.read(i, &mut row)
                .and_then(|()| self.evaluate_into(&row, quantity, &mut point, &mut values, watch))
                .map_err(|error| error.in_row(i))?;
        }
        Ok(values)
    }

    pub fn evaluate_row(
        &self,
        row: &Row,
        quantity: Quantity,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        if self.model.relay.is_some() {
            self.check_row(row)?;
            return self.evaluate(&Matrix::Rows(std::slice::from_ref(row)), quantity, watch);
        }
        let mut values = vec_with_room(self.catalogue.len(), "a value for every label")?;
        self.evaluate_into(row, quantity, &mut Point::default(), &mut values, watch)?;
        Ok(values)
    }

    fn evaluate_into(
        &self,
        row: &Row,
        quantity: Quantity,
        point: &mut Point,
        values: &mut Vec<f64>,
        watch: &mut Watch,
    ) -> Result<()> {
        let (store, roster, gauge) = (&self.model.store, &self.model.roster, self.gauge());
        self.scale(row, &mut point.scaled)?;
        store.prepare(point);
        let fresh = quantity.of(&self.model, None, point, &gauge);
        let work = store.label_work(row.stored());
        for &slot in self.catalogue.order() {
            let Some(seat) = roster.seat(slot) else {
                values.push(fresh);
                continue;
            };
            values.push(quantity.of(&self.model, Some(seat), point, &gauge));
            watch.spend(work)?;
        }
        watch.spend(100 + row.stored() + 4 * self.catalogue.len())
    }

    fn members(&self) -> impl Iterator<Item = Option<&Member>> {
        let roster = &self.model.roster;
        self.catalogue.order().iter().map(|&slot| Some(&roster.members()[roster.seat(slot)?]))
    }

    /// How often each label was shown, in label order.
    pub fn shows(&self) -> impl Iterator<Item = u64> {
        self.members().map(|member| member.map_or(0, |member| member.shows))
    }

    /// The sum of each label's rewards, in label order.
    pub fn clicks(&self) -> impl Iterator<Item = f64> {
        self.members().map(|member| member.map_or(0.0, |member| member.clicks))
    }

    /// The columns and values of a label's weights that are not zero. They apply to scaled rows.
    pub fn weights(&self, position: usize) -> Vec<(u32, f64)> {
        let slot = self.catalogue.order().get(position);
        let Some(seat) = slot.and_then(|&slot| self.model.roster.seat(slot)) else {
            return Vec::new();
        };
        let mut weights: Vec<_> = match &self.model.store {
            Store::Full(full) => {
                (0..).zip(flat(full.factor(seat).weights).iter().copied()).collect()
            }
            Store::Diagonal(diagonal) => diagonal.weights(seat).collect(),
        };
        weights.retain(|weight| weight.1 != 0.0);
        weights.sort_unstable_by_key(|weight| weight.0);
        weights
    }

    /// Whether only the diagonal of each covariance is kept, as things stand.
    pub fn is_diagonal(&self) -> bool {
        self.model.store.is_diagonal()
    }

    /// The memory that the learner has allocated.
    pub fn nbytes(&self) -> usize {
        size_of::<Self>()
            + self.catalogue.nbytes()
            + self.scaler.nbytes()
            + self.model.roster.nbytes()
            + self.model.store.nbytes()
            + self.history.as_ref().map_or(0, super::History::nbytes)
    }

    /// Roughly the multiply-adds of a select, for a row of `stored` values.
    pub fn select_work(&self, stored: usize, request: &Request) -> usize {
        let labels = request.eligible.map_or(self.catalogue.len(), <[_]>::len);
        let size = request.size.unwrap_or(self.options.length.most()).min(labels);
        let (store, seated) = (&self.model.store, self.model.roster.len().min(labels));
        let bound = if store.is_diagonal() { 2 * stored } else { self.features.width() / 2 };
        let exact = (size.min(seated) + seated / 64) * store.label_work(stored) / 2;
        let drawn = if request.explore == Explore::Sample { 10 * labels } else { 0 };
        1000 + 10 * stored + seated * (bound + 4) + exact + drawn + 100 * size
    }

    /// The same for an update of `shown` labels.
    pub fn update_work(&self, stored: usize, shown: usize) -> usize {
        let round = 100 + 10 * stored + shown * self.model.store.label_work(stored);
        match self.options.rule {
            Rule::Paper(rule) if rule.project == Projection::All => {
                round + self.model.roster.len() * (self.features.width() + 20)
            }
            // A refit may switch to a full covariance, and replays decays.
            _ if self.is_warming_up() && (self.rounds + 1).is_power_of_two() => usize::MAX,
            _ => round,
        }
    }

    /// The same for a decay.
    pub fn decay_work(&self) -> usize {
        let (store, d) = (&self.model.store, self.features.width());
        let each = if store.is_diagonal() { 10 } else { store.label_work(d) };
        self.model.roster.len().saturating_mul(each * (d + 1))
    }
}
