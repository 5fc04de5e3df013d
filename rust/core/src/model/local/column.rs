//! One feature's weight and variance for the labels that have met it.

use crate::base::simd::Lanes;
use crate::base::{Result, copy_of, filled, memory, out_of_memory, vec_with_room};
use crate::linalg::narrow_cell::NarrowCell;
use crate::model::point::Cell;

/// A shorter column is too quickly read to be worth a narrow copy.
const LEAST_NARROW: usize = 128;

/// Whether a column is to be dense, given how many indices it spans and has met. A dense cell needs
/// no search and is read several times faster, which is worth a few idle ones.
fn is_dense(span: usize, met: usize) -> bool {
    span <= 3 * met + 8
}

/// An index that has no cell is at the prior.
#[derive(Default)]
pub(super) struct Column {
    /// The indices of `cells`, ascending. If there are none, the column is dense: cell i is index i's.
    indices: Vec<u32>,
    cells: Vec<Cell>,
    /// A copy of all the cells of a long dense column, memory allowing; or else empty.
    narrow: Vec<NarrowCell>,
}

impl Column {
    pub fn try_clone(&self) -> Result<Self> {
        let indices = copy_of(&self.indices, "weights")?;
        Ok(Self {
            indices,
            cells: copy_of(&self.cells, "weights")?,
            narrow: copy_of(&self.narrow, "weights")?,
        })
    }

    /// The cells of the first indices if the column is dense; else the cells and their indices.
    #[inline(always)]
    pub fn parts(&self) -> (&[Cell], &[u32]) {
        (&self.cells, &self.indices)
    }

    #[inline(always)]
    pub fn narrow(&self) -> &[NarrowCell] {
        &self.narrow
    }

    #[inline(always)]
    pub fn change(&mut self, place: usize, change: impl FnOnce(&mut Cell)) {
        change(&mut self.cells[place]);
        if let Some(narrow) = self.narrow.get_mut(place) {
            *narrow = NarrowCell::new(self.cells[place]);
        }
    }

    pub fn change_all(&mut self, change: impl FnMut(&mut Cell)) {
        self.cells.iter_mut().for_each(change);
        self.narrow.clear();
        self.extend_narrow();
    }

    /// Copies the cells that the narrow copy lacks.
    fn extend_narrow(&mut self) {
        let (len, done) = (self.cells.len(), self.narrow.len());
        if !self.indices.is_empty() || len < LEAST_NARROW {
            return;
        }
        if make_room(&mut self.narrow, len - done).is_ok() {
            self.narrow.extend(self.cells[done..].iter().copied().map(NarrowCell::new));
        } else {
            self.narrow = Vec::new();
        }
    }

    /// Where an index's cell is.
    #[inline]
    pub fn find(&self, index: usize) -> Option<usize> {
        if self.indices.is_empty() {
            (index < self.cells.len()).then_some(index)
        } else {
            self.indices.binary_search(&(index as u32)).ok()
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Cell> {
        self.find(index).map(|place| self.cells[place])
    }

    /// Asks for the start of the column, which is too short a run for the CPU to foresee.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Lanes) {
        if !self.narrow.is_empty() {
            return self.narrow.iter().step_by(16).take(16).for_each(|cell| lanes.prefetch(cell));
        }
        self.cells.iter().step_by(4).take(16).for_each(|cell| lanes.prefetch(cell));
        self.indices.iter().step_by(16).take(4).for_each(|index| lanes.prefetch(index));
    }

    /// Lists where the cells of distinct indices are, giving one to each that has none. False
    /// if the column turned sparse, which drops the other cells that are at the prior.
    #[inline]
    pub fn place_all(
        &mut self,
        indices: &[usize],
        prior: Cell,
        places: &mut [u32],
    ) -> Result<bool> {
        let mut find_all = |column: &Self| {
            let mut all = true;
            for (place, &index) in places.iter_mut().zip(indices) {
                let found = column.find(index);
                (all, *place) = (all & found.is_some(), found.unwrap_or(0) as u32);
            }
            all
        };
        if find_all(self) {
            return Ok(true);
        }
        // Only the last index can turn the column sparse, so it goes first.
        let (last, was_dense) =
            (indices.iter().max(), self.indices.is_empty() && !self.cells.is_empty());
        last.into_iter().try_for_each(|&index| self.include(index, prior))?;
        let turned_sparse = was_dense && !self.indices.is_empty();
        indices.iter().try_for_each(|&index| self.include(index, prior))?;
        find_all(self);
        Ok(!turned_sparse)
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, Cell)> {
        let index = |i: usize| self.indices.get(i).map_or(i, |&index| index as usize);
        self.cells.iter().enumerate().map(move |(i, &cell)| (index(i), cell))
    }

    /// Gives an index a cell if it has none, which may move the other cells.
    #[inline]
    fn include(&mut self, index: usize, prior: Cell) -> Result<()> {
        if self.indices.is_empty() {
            return if index < self.cells.len() { Ok(()) } else { self.extend_dense(index, prior) };
        }
        let Err(at) = self.indices.binary_search(&(index as u32)) else { return Ok(()) };
        make_room(&mut self.indices, 1)?;
        make_room(&mut self.cells, 1)?;
        self.indices.insert(at, index as u32);
        self.cells.insert(at, prior);
        let span = self.indices[self.indices.len() - 1] as usize + 1;
        if is_dense(span, self.indices.len()) {
            let mut cells = filled(prior, span, "weights")?;
            self.entries().for_each(|(index, cell)| cells[index] = cell);
            *self = Self { cells, ..Self::default() };
            self.extend_narrow();
        }
        Ok(())
    }

    fn extend_dense(&mut self, index: usize, prior: Cell) -> Result<()> {
        // Counting only when the cells must move anyway keeps its cost in step with theirs.
        if index >= self.cells.capacity() {
            let met = self.cells.iter().filter(|&&cell| cell != prior).count() + 1;
            // Only at half that share does it go sparse again, so that it does not go to and fro.
            if !is_dense(index + 1, 2 * met) {
                *self = Self::sparse(
                    self.entries().filter(|e| e.1 != prior).chain([(index, prior)]),
                    met,
                )?;
                return Ok(());
            }
        }
        let more = index + 1 - self.cells.len();
        make_room(&mut self.cells, more)?;
        self.cells.resize(index + 1, prior);
        self.extend_narrow();
        Ok(())
    }

    fn sparse(entries: impl Iterator<Item = (usize, Cell)>, count: usize) -> Result<Self> {
        let mut parts = (vec_with_room(count, "weights")?, vec_with_room(count, "weights")?);
        parts.extend(entries.map(|(index, cell)| (index as u32, cell)));
        Ok(Self { indices: parts.0, cells: parts.1, narrow: Vec::new() })
    }

    /// Frees the cells that are at the prior, unless a dense column is still the better form or
    /// there is no memory for a new one.
    pub fn drop_prior_cells(&mut self, prior: Cell) {
        let met = self.cells.iter().filter(|&&cell| cell != prior).count();
        let stays_dense = self.indices.is_empty() && met > 0 && is_dense(self.cells.len(), 2 * met);
        if met < self.cells.len()
            && !stays_dense
            && let Ok(smaller) = Self::sparse(self.entries().filter(|e| e.1 != prior), met)
        {
            *self = smaller;
        }
    }

    /// One more than the last index that has a cell.
    pub fn span(&self) -> usize {
        self.indices.last().map_or(self.cells.len(), |&last| last as usize + 1)
    }

    /// Gives each cell the index that `moved` says, or drops it. Indices keep their order, and leave
    /// no gap where there was none.
    pub fn reindex(&mut self, moved: impl Fn(usize) -> Option<u32>) {
        let mut kept = 0;
        for i in 0..self.cells.len() {
            if let Some(index) = moved(self.indices.get(i).map_or(i, |&index| index as usize)) {
                self.cells[kept] = self.cells[i];
                if let Some(place) = self.indices.get_mut(kept) {
                    *place = index;
                }
                kept += 1;
            }
        }
        self.cells.truncate(kept);
        self.indices.truncate(kept);
        self.cells.shrink_to(2 * kept);
        self.indices.shrink_to(2 * kept);
        self.narrow = Vec::new();
        self.extend_narrow();
    }

    pub fn nbytes(&self) -> usize {
        self.narrow.capacity() * size_of::<NarrowCell>()
            + self.indices.capacity() * size_of::<u32>()
            + self.cells.capacity() * size_of::<Cell>()
    }
}

/// Grows by a quarter, since doubling would leave much of a large model's memory idle.
fn make_room<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let more = more.max(items.len() / 4 + 4);
    items.try_reserve_exact(more).map_err(|_| out_of_memory::<T>(items.len() + more, "weights"))?;
    memory::check()
}
