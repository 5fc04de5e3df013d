//! Diagonal covariances, by feature, so that a round touches only its row's non-zero features.

mod column;

use bytemuck::cast;
use hashbrown::HashMap;

pub(crate) use column::Cell;

use super::bound::{NarrowGauge, narrow};
use super::{Point, retain_seated};
use crate::error::{out_of_memory, reserve};
use crate::rule::{Gauge, Moments, Prior, Step};
use crate::simd::{Lanes, Level, Quad, dispatch};
use crate::{Effort, Result, Watch};
use column::Column;

/// Stands for a column in which the intercepts are kept.
const INTERCEPT: u32 = u32::MAX;
/// Stands for the column of a feature that no label has met.
const UNMET: u32 = u32::MAX;

pub(crate) struct Diagonal {
    pub(super) level: Level,
    prior: Prior,
    /// By seat.
    intercepts: Vec<Cell>,
    /// Each feature that has been met, and its column.
    columns: Vec<(u32, Column)>,
    /// Where each feature is in `columns`.
    index: HashMap<u32, u32>,
    journal: Option<Journal>,
}

/// The cells, by column and seat, of the labels that had seats when a transaction began, as they
/// were before their first change.
struct Journal {
    seats: usize,
    cells: HashMap<(u32, u32), Cell>,
}

/// One of a row's non-zero values.
#[derive(Clone, Copy)]
struct Term {
    feature: u32,
    column: u32,
    /// zⱼ and zⱼ², which multiply a cell's weight and variance.
    powers: [f64; 2],
}

#[derive(Default)]
pub(super) struct Prepared(Vec<Term>);

#[derive(Default)]
pub(super) struct Scratch {
    sums: Vec<Cell>,
    steps: Vec<Step>,
    places: Vec<u32>,
}

/// Every exact margin and spread is this, from the intercept, over a row's terms in order.
#[inline(always)]
fn add(sum: Cell, term: &Term, cell: Cell) -> Cell {
    [sum[0] + term.powers[0] * cell[0], sum[1] + term.powers[1] * cell[1]]
}

fn moments_of([margin, spread]: Cell) -> Moments {
    Moments { margin, spread }
}

impl Diagonal {
    pub(super) fn new(prior: Prior, level: Level) -> Self {
        let (intercepts, columns, index) = Default::default();
        Self { level, prior, intercepts, columns, index, journal: None }
    }

    fn unmet(&self) -> Cell {
        [0.0, self.prior.variance]
    }

    fn first_intercept(&self) -> Cell {
        [self.prior.intercept, self.prior.intercept_variance]
    }

    fn column(&self, term: &Term) -> Option<&Column> {
        self.columns.get(term.column as usize).map(|(_, column)| column)
    }

    pub(super) fn prepare(&self, point: &mut Point) {
        let Prepared(terms) = &mut point.diagonal;
        terms.clear();
        terms.extend(point.scaled.entries().filter(|entry| entry.1 != 0.0).map(|(feature, z)| {
            let column = self.index.get(&feature).copied().unwrap_or(UNMET);
            Term { feature, column, powers: [z, z * z] }
        }));
    }

    pub(super) fn prior_moments(&self, point: &Point) -> Moments {
        let terms = point.diagonal.0.iter();
        moments_of(terms.fold(self.first_intercept(), |sum, term| add(sum, term, self.unmet())))
    }

    pub(super) fn moments(&self, seat: usize, point: &Point, effort: &mut Effort) -> Moments {
        let terms = &point.diagonal.0;
        effort.count(true, (terms.len() + 1) * size_of::<Cell>());
        moments_of(terms.iter().fold(self.intercepts[seat], |sum, term| {
            add(
                sum,
                term,
                self.column(term).and_then(|column| column.get(seat)).unwrap_or(self.unmet()),
            )
        }))
    }

    /// Starts every label at the prior's spread and adds only how its cells differ from the prior.
    /// The margins are exact; the spreads, being differences, only bounds.
    pub(super) fn bound_all(
        &self,
        point: &Point,
        gauge: &Gauge,
        bounds: &mut [f32],
        Scratch { sums, .. }: &mut Scratch,
        effort: &mut Effort,
    ) {
        let (terms, variance) = (&point.diagonal.0, self.prior.variance);
        let slack = 1.0 + 1e-15 * (terms.len() + 4) as f64;
        let rest = slack * variance * terms.iter().map(|term| term.powers[1]).sum::<f64>();
        let gauge = NarrowGauge::new(gauge);
        sums.clear();
        sums.extend_from_slice(&self.intercepts);
        dispatch!(self.level, |lanes| {
            for (i, term) in terms.iter().enumerate() {
                if let Some(ahead) = terms.get(i + 2).and_then(|term| self.column(term)) {
                    ahead.prefetch(lanes);
                }
                let Some((cells, seats)) = self.column(term).map(Column::parts) else { continue };
                effort.bytes += size_of_val(cells) + size_of_val(seats);
                let (term, change) = (*term, |cell: Cell| [cell[0], cell[1] - variance]);
                if !seats.is_empty() {
                    for (&seat, &cell) in seats.iter().zip(cells) {
                        sums[seat as usize] = add(sums[seat as usize], &term, change(cell));
                    }
                    continue;
                }
                // Two cells to a quad. Left to itself, the compiler would part weights from variances.
                let powers: Quad = cast([term.powers; 2]);
                let less_prior = Quad([-0.0, -variance, -0.0, -variance]);
                let (sums, last_sum) = sums[..cells.len()].as_chunks_mut::<2>();
                let (cells, last) = cells.as_chunks::<2>();
                for (sums, &cells) in sums.iter_mut().zip(cells) {
                    let terms = lanes.mul(powers, lanes.add(cast(cells), less_prior));
                    *sums = cast(lanes.add(cast(*sums), terms));
                }
                if let ([sum], &[cell]) = (last_sum, last) {
                    *sum = add(*sum, &term, change(cell));
                }
            }
            for (bound, sum) in bounds.iter_mut().zip(&*sums) {
                *bound = gauge.bound(sum[0] as f32, narrow(sum[1] + rest), *bound);
            }
        });
    }

    pub(super) fn grow(&mut self, count: usize) -> Result<()> {
        reserve(&mut self.intercepts, count, "labels")?;
        self.intercepts.resize(self.intercepts.len() + count, self.first_intercept());
        Ok(())
    }

    pub(super) fn truncate(&mut self, seats: usize) {
        if seats < self.intercepts.len() {
            self.intercepts.truncate(seats);
            self.reseat(|seat| (seat < seats).then_some(seat as u32));
        }
    }

    pub(super) fn close_ranks(&mut self, moves: &[Option<u32>]) {
        retain_seated(&mut self.intercepts, moves);
        self.reseat(|seat| moves[seat]);
        // An open journal names columns by their place, so only this may drop them.
        self.columns.retain(|(_, column)| !column.parts().0.is_empty());
        self.index.clear();
        self.index.extend(self.columns.iter().zip(0..).map(|(column, at)| (column.0, at)));
    }

    fn reseat(&mut self, moved: impl Fn(usize) -> Option<u32>) {
        for (_, column) in &mut self.columns {
            column.reseat(&moved);
        }
    }

    /// The place of a new, empty column.
    fn meet(&mut self, feature: u32) -> Result<u32> {
        let at = self.columns.len();
        reserve(&mut self.columns, 1, "features")?;
        self.index.try_reserve(1).map_err(|_| out_of_memory::<u64>(at, "features"))?;
        self.columns.push((feature, Column::default()));
        self.index.insert(feature, at as u32);
        Ok(at as u32)
    }

    /// wⱼ ← wⱼ + gain·Pⱼ·zⱼ, and 1/Pⱼ ← 1/Pⱼ + h·zⱼ². All that can fail comes before any change.
    #[inline]
    pub(super) fn learn(
        &mut self,
        seats: &[usize],
        point: &mut Point,
        rule: impl Fn(usize, Moments) -> Step,
        Scratch { sums, steps, places }: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        if seats.is_empty() {
            return Ok(());
        }
        let (terms, unmet) = (&mut point.diagonal.0, self.unmet());
        sums.clear();
        sums.extend(seats.iter().map(|&seat| self.intercepts[seat]));
        places.clear();
        reserve(places, terms.len() * seats.len(), "an update")?;
        places.resize(terms.len() * seats.len(), 0);
        for (term, places) in terms.iter_mut().zip(places.chunks_exact_mut(seats.len())) {
            if term.column == UNMET {
                term.column = self.meet(term.feature)?;
            }
            let column = &mut self.columns[term.column as usize].1;
            column.place_all(seats, unmet, places)?;
            for ((sum, &seat), &place) in sums.iter_mut().zip(seats).zip(&*places) {
                let cell = column.parts().0[place as usize];
                record(&mut self.journal, term.column, seat, cell)?;
                *sum = add(*sum, term, cell);
            }
            watch.spend(40 * seats.len())?;
        }
        for &seat in seats {
            record(&mut self.journal, INTERCEPT, seat, self.intercepts[seat])?;
        }

        steps.clear();
        steps.extend(sums.iter().enumerate().map(|(i, &sum)| rule(i, moments_of(sum))));
        let take = |[weight, variance]: &mut Cell, [z, zz]: [f64; 2], step: &Step| {
            *weight += step.gain * *variance * z;
            *variance /= 1.0 + step.curvature * zz * *variance;
        };
        for (&seat, step) in seats.iter().zip(&*steps) {
            take(&mut self.intercepts[seat], [1.0; 2], step);
        }
        for (term, places) in terms.iter().zip(places.chunks_exact(seats.len())) {
            let cells = self.columns[term.column as usize].1.cells_mut();
            for (&place, step) in places.iter().zip(&*steps) {
                take(&mut cells[place as usize], term.powers, step);
            }
        }
        Ok(())
    }

    pub(super) fn decay(&mut self, keep: f64) {
        let fade = |cells: &mut [Cell], [mean, first]: Cell| {
            for [weight, variance] in cells {
                // P/(old P), written so that a cell at the prior stays there exactly.
                let growth = (keep + (1.0 - keep) * (*variance / first)).recip();
                let offset = keep * growth * (*weight - mean);
                *weight = if offset.abs() > 1e-150 { mean + offset } else { mean };
                let settled = keep == 0.0 || *variance == first;
                *variance = if settled { first } else { first.min(*variance * growth) };
            }
        };
        let (unmet, intercept) = (self.unmet(), self.first_intercept());
        fade(&mut self.intercepts, intercept);
        self.columns.iter_mut().for_each(|(_, column)| fade(column.cells_mut(), unmet));
    }

    pub(super) fn begin(&mut self) {
        self.journal = Some(Journal { seats: self.intercepts.len(), cells: HashMap::new() });
    }

    pub(super) fn end(&mut self, undo: bool) {
        let Some(journal) = self.journal.take().filter(|_| undo) else { return };
        for ((column, seat), cell) in journal.cells {
            if column == INTERCEPT {
                self.intercepts[seat as usize] = cell;
            } else {
                // A cell is only ever dropped at the prior, and a step only lowers its variance.
                let column = &mut self.columns[column as usize].1;
                if let Some(place) = column.find(seat as usize) {
                    column.cells_mut()[place] = cell;
                }
            }
        }
    }

    pub fn intercept(&self, seat: usize) -> Cell {
        self.intercepts[seat]
    }

    pub fn set_intercept(&mut self, seat: usize, cell: Cell) {
        self.intercepts[seat] = cell;
    }

    /// A label's weight for each feature in whose column it has a cell.
    pub fn weights(&self, seat: usize) -> impl Iterator<Item = (u32, f64)> {
        let columns = self.columns.iter();
        columns.filter_map(move |(feature, column)| Some((*feature, column.get(seat)?[0])))
    }

    /// The features that have columns, ascending.
    pub fn features(&self) -> Vec<u32> {
        let mut features: Vec<u32> = self.columns.iter().map(|column| column.0).collect();
        features.sort_unstable();
        features
    }

    /// A feature's cells that are not at the prior, with their seats, vacant ones included.
    pub fn cells(&self, feature: u32) -> impl Iterator<Item = (usize, Cell)> {
        let column = self.index.get(&feature).map(|&at| &self.columns[at as usize].1);
        column.into_iter().flat_map(Column::entries).filter(|entry| entry.1 != self.unmet())
    }

    /// Sets one cell, quickest in ascending order of seats.
    pub fn set_cell(&mut self, feature: u32, seat: usize, cell: Cell) -> Result<()> {
        let at = match self.index.get(&feature) {
            Some(&at) => at,
            None => self.meet(feature)?,
        };
        let unmet = self.unmet();
        let column = &mut self.columns[at as usize].1;
        let mut place = [0];
        column.place_all(&[seat], unmet, &mut place)?;
        column.cells_mut()[place[0] as usize] = cell;
        Ok(())
    }

    pub(super) fn nbytes(&self) -> usize {
        self.columns.iter().map(|(_, column)| column.nbytes()).sum::<usize>()
            + self.columns.capacity() * size_of::<(u32, Column)>()
            + self.index.allocation_size()
            + self.intercepts.capacity() * size_of::<Cell>()
    }
}

#[inline(always)]
fn record(journal: &mut Option<Journal>, column: u32, seat: usize, cell: Cell) -> Result<()> {
    if let Some(Journal { cells, .. }) = journal.as_mut().filter(|journal| seat < journal.seats) {
        let full = |_| out_of_memory::<Cell>(seat, "the record that undoes a batch");
        cells.try_reserve(1).map_err(full)?;
        cells.entry((column, seat as u32)).or_insert(cell);
    }
    Ok(())
}
