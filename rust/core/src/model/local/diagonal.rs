//! Diagonal covariances, by feature, so that a round touches only its row's non-zero features.
//! A fork shares each column until it writes to it.

use std::sync::Arc;

use hashbrown::HashMap;

use super::column::Column;
use super::column_sums::RowColumns;
use super::kernels::{Kernels, retain_moved};
use super::twins::{Stamp, Stamps, stamp_of};
use crate::base::{Result, Watch, copy_of, out_of_memory, reserve, resize, vec_with_room};
use crate::linalg::bound::Shifts;
use crate::model::Refit;
use crate::model::buffers::{ColumnSums, Effort, StepBuffers};
use crate::model::memo::Memo;
use crate::model::point::{Cell, Point, Shape, Term, faded};
use crate::rule::{Moments, Step, WidthParams};

/// Stands for the column of a feature that no label has met.
const NO_COLUMN: u32 = u32::MAX;

pub(crate) struct Diagonal {
    pub(super) shape: Shape,
    /// By index.
    intercepts: Vec<Cell>,
    /// Each feature that has been met, and its column.
    columns: Vec<(u32, Arc<Column>)>,
    /// Where each feature is in `columns`.
    index: HashMap<u32, u32>,
    stamps: Stamps,
}

/// A column that is this store's own.
#[inline]
fn unshare(column: &mut Arc<Column>) -> Result<&mut Column> {
    crate::base::unshare(column, Column::try_clone)
}

impl Diagonal {
    pub(super) fn new(shape: Shape) -> Self {
        let (intercepts, columns, index, stamps) = Default::default();
        Self { shape, intercepts, columns, index, stamps }
    }

    pub(super) fn fork(&self) -> Result<Self> {
        let columns = copy_of(&self.columns, "features")?;
        let intercepts = copy_of(&self.intercepts, "labels")?;
        let (mut index, count) = (HashMap::new(), columns.len());
        index.try_reserve(count).map_err(|_| out_of_memory::<u64>(count, "features"))?;
        index.extend(&self.index);
        Ok(Self { shape: self.shape, intercepts, columns, index, stamps: self.stamps.try_clone()? })
    }

    fn column(&self, term: &Term) -> Option<&Column> {
        self.columns.get(term.column as usize).map(|(_, column)| &**column)
    }

    pub(super) fn add(&mut self, count: usize) -> Result<()> {
        let len = self.intercepts.len() + count;
        self.stamps.resize(len)?;
        resize(&mut self.intercepts, len, self.shape.prior_intercept(), "labels")
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.stamps.truncate(len);
        if len < self.intercepts.len() {
            self.intercepts.truncate(len);
            // A column that was given a cell for a new label is no longer shared.
            let longer = self.columns.iter_mut().filter(|(_, column)| column.span() > len);
            for column in longer.filter_map(|(_, column)| Arc::get_mut(column)) {
                column.reindex(|index| (index < len).then_some(index as u32));
            }
        }
    }

    pub(super) fn compact(&mut self, moves: &[Option<u32>]) -> Result<()> {
        self.unshare_all()?;
        retain_moved(&mut self.intercepts, moves);
        self.stamps.compact(moves);
        for (_, column) in &mut self.columns {
            unshare(column)?.reindex(|index| moves[index]);
        }
        self.drop_empty_columns();
        Ok(())
    }

    fn drop_empty_columns(&mut self) {
        let before = self.columns.len();
        self.columns.retain(|(_, column)| column.span() > 0);
        if self.columns.len() < before {
            self.index.clear();
            self.index.extend(self.columns.iter().zip(0..).map(|(column, at)| (column.0, at)));
            self.columns.shrink_to(2 * self.columns.len());
            // A smaller table is a new allocation, which is made only if it is a small one.
            if self.index.len() < 1 << 18 {
                self.index.shrink_to(2 * self.index.len());
            }
        }
    }

    /// The place of a new, empty column.
    fn add_column(&mut self, feature: u32) -> Result<u32> {
        let at = self.columns.len();
        reserve(&mut self.columns, 1, "features")?;
        self.index.try_reserve(1).map_err(|_| out_of_memory::<u64>(at, "features"))?;
        self.columns.push((feature, Arc::default()));
        self.index.insert(feature, at as u32);
        Ok(at as u32)
    }

    pub(super) fn decay(&mut self, keep: f64, frees: bool, watch: &mut Watch) -> Result<()> {
        for (_, column) in &mut self.columns {
            watch.spend(200 + 10 * unshare(column)?.parts().0.len())?;
        }
        let (prior, intercept) = (self.shape.prior_cell(), self.shape.prior_intercept());
        self.stamps.note_all();
        self.intercepts.iter_mut().for_each(|cell| *cell = faded(*cell, intercept, keep).0);
        for (_, column) in &mut self.columns {
            let column = unshare(column)?;
            column.change_all(|cell| {
                let (decayed, is_back) = faded(*cell, prior, keep);
                *cell = if frees && is_back { prior } else { decayed };
            });
            watch.spend(200 + 20 * column.parts().0.len())?;
            column.drop_prior_cells(prior);
        }
        self.drop_empty_columns();
        Ok(())
    }

    pub(super) fn refit(&mut self, features: &[Refit]) -> Result<()> {
        let prior = self.shape.prior;
        for at in features.iter().filter_map(|refit| self.index.get(&refit.feature)) {
            unshare(&mut self.columns[*at as usize].1)?;
        }
        self.stamps.note_all();
        for refit in features {
            let Some(&at) = self.index.get(&refit.feature) else { continue };
            let column = unshare(&mut self.columns[at as usize].1)?;
            for (index, [weight, _]) in column.entries() {
                self.intercepts[index][0] += refit.split(weight).1;
            }
            column.change_all(|cell| *cell = [refit.split(cell[0]).0, prior.variance]);
        }
        if features.iter().any(|refit| refit.usual.is_some()) {
            self.intercepts.iter_mut().for_each(|cell| cell[1] = prior.intercept_variance);
        }
        Ok(())
    }

    pub fn intercept(&self, index: usize) -> Cell {
        self.intercepts[index]
    }

    pub fn set_intercept(&mut self, index: usize, cell: Cell) {
        self.intercepts[index] = cell;
        self.stamps.note(index, Stamp::MAX, cell);
    }

    /// A label's weight for each feature in whose column it has a cell.
    pub(super) fn weights(&self, index: usize) -> impl Iterator<Item = (u32, f64)> {
        let columns = self.columns.iter();
        columns.filter_map(move |(feature, column)| Some((*feature, column.get(index)?[0])))
    }

    /// The features that have columns, ascending.
    pub fn features(&self) -> Result<Vec<u32>> {
        let mut features = vec_with_room(self.columns.len(), "features")?;
        features.extend(self.columns.iter().map(|column| column.0));
        features.sort_unstable();
        Ok(features)
    }

    /// A feature's cells that are not at the prior, with their indices, removed ones included.
    pub fn cells(&self, feature: u32) -> impl Iterator<Item = (usize, Cell)> {
        let column = self.index.get(&feature).map(|&at| &*self.columns[at as usize].1);
        column
            .into_iter()
            .flat_map(Column::entries)
            .filter(|entry| entry.1 != self.shape.prior_cell())
    }

    /// Sets one cell, quickest in ascending order of indices.
    pub fn set_cell(&mut self, feature: u32, index: usize, cell: Cell) -> Result<()> {
        let at = match self.index.get(&feature) {
            Some(&at) => at,
            None => self.add_column(feature)?,
        };
        let prior_cell = self.shape.prior_cell();
        let column = unshare(&mut self.columns[at as usize].1)?;
        let mut place = [0];
        column.place_all(&[index], prior_cell, &mut place)?;
        column.change(place[0] as usize, |old| *old = cell);
        self.stamps.note(index, feature.into(), cell);
        Ok(())
    }

    pub(super) fn nbytes(&self) -> usize {
        self.columns
            .iter()
            .map(|(_, column)| column.nbytes() + size_of::<Column>() + 16)
            .sum::<usize>()
            + self.columns.capacity() * size_of::<(u32, Arc<Column>)>()
            + self.index.allocation_size()
            + self.stamps.nbytes()
            + self.intercepts.capacity() * size_of::<Cell>()
    }
}

impl Kernels for Diagonal {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn stamps(&self) -> &[Stamp] {
        self.stamps.all()
    }

    #[inline]
    fn locate(&self, point: &mut Point) {
        for term in &mut point.terms {
            term.column = self.index.get(&term.feature).copied().unwrap_or(NO_COLUMN);
        }
    }

    #[inline]
    fn moments(
        &self,
        index: usize,
        point: &Point,
        _needed: impl FnOnce(f64) -> f64,
        effort: &mut Effort,
        _memo: &mut Memo,
    ) -> Option<Moments> {
        Some(self.ceiling(index, point, effort))
    }

    fn ceiling(&self, index: usize, point: &Point, effort: &mut Effort) -> Moments {
        effort.count(true, (point.terms.len() + 1) * size_of::<Cell>());
        let cell = |term| self.column(term).and_then(|column| column.get(index));
        let add = |sum, term| Term::add(term, sum, cell(term).unwrap_or(self.shape.prior_cell()));
        point.terms.iter().fold(self.intercepts[index], add).into()
    }

    fn margins(&self, point: &Point, sums: &mut Vec<Cell>) {
        sums.extend_from_slice(&self.intercepts);
        for term in &point.terms {
            for (index, [weight, _]) in self.column(term).into_iter().flat_map(Column::entries) {
                sums[index][0] += term.powers[0] * weight;
            }
        }
    }

    fn moments_together<const N: usize>(&self, index: usize, points: [&Point; N]) -> [Moments; N] {
        points.map(|point| self.ceiling(index, point, &mut Effort::default()))
    }

    fn bound_all(
        &self,
        points: &[(&Point, Shifts)],
        params: &WidthParams,
        bounds: &mut [f32],
        sums: &mut ColumnSums,
        effort: &mut Effort,
    ) -> Result<()> {
        for (&(point, shifts), bounds) in
            points.iter().zip(bounds.chunks_mut(bounds.len() / points.len()))
        {
            let (shape, intercepts, terms) = (&self.shape, &self.intercepts[..], &point.terms[..]);
            let row =
                RowColumns { shape, intercepts, terms, column: |term: &Term| self.column(term) };
            row.bound(shifts, params, bounds, sums, effort)?;
        }
        Ok(())
    }

    /// Gives each label a cell in each of the point's columns, and sums its moments on the way.
    #[inline]
    fn place(&mut self, buffers: &mut StepBuffers, watch: &mut Watch) -> Result<bool> {
        let StepBuffers { point, indices, sums, steps, places, .. } = buffers;
        sums.clear();
        steps.clear();
        if indices.is_empty() {
            return Ok(true);
        }
        reserve(sums, indices.len(), "an update")?;
        reserve(steps, indices.len(), "an update")?;
        resize(places, point.terms.len() * indices.len(), 0, "an update")?;
        sums.extend(indices.iter().map(|&index| self.intercepts[index]));
        self.locate(point);
        let (prior, mut kept) = (self.shape.prior_cell(), true);
        for (term, places) in point.terms.iter_mut().zip(places.chunks_exact_mut(indices.len())) {
            if term.column == NO_COLUMN {
                term.column = self.add_column(term.feature)?;
            }
            let column = unshare(&mut self.columns[term.column as usize].1)?;
            kept &= column.place_all(indices, prior, places)?;
            for (sum, &place) in sums.iter_mut().zip(&*places) {
                *sum = term.add(*sum, column.parts().0[place as usize]);
            }
            watch.spend(40 * indices.len())?;
        }
        Ok(kept)
    }

    fn unshare_all(&mut self) -> Result<()> {
        self.columns.iter_mut().try_for_each(|(_, column)| unshare(column).map(|_| ()))
    }

    /// wⱼ ← wⱼ + gain·Pⱼ·zⱼ, and 1/Pⱼ ← 1/Pⱼ + h·zⱼ².
    #[inline]
    fn step(
        &mut self,
        rule: impl Fn(usize, Moments) -> Step,
        StepBuffers { point, indices, sums, steps, places, .. }: &mut StepBuffers,
        _watch: &mut Watch,
    ) -> Result<()> {
        if indices.is_empty() {
            return Ok(());
        }
        steps.clear();
        steps.extend(sums.iter().enumerate().map(|(i, &sum)| rule(i, sum.into())));
        let take = |[weight, variance]: &mut Cell, [z, zz]: [f64; 2], step: &Step| {
            *weight += step.gain * *variance * z;
            *variance /= 1.0 + step.curvature * zz * *variance;
        };
        let row = stamp_of(&point.terms);
        for (&index, step) in indices.iter().zip(&*steps) {
            self.stamps.note_step(index, row, *step);
            take(&mut self.intercepts[index], [1.0; 2], step);
        }
        for (term, places) in point.terms.iter().zip(places.chunks_exact(indices.len())) {
            let column = unshare(&mut self.columns[term.column as usize].1)?;
            for (&place, step) in places.iter().zip(&*steps) {
                column.change(place as usize, |cell| take(cell, term.powers, step));
            }
        }
        Ok(())
    }
}
