//! One feature's weight and variance for the labels that have met it.

use crate::error::out_of_memory;
use crate::simd::Lanes;
use crate::{Result, vec_with_room};

/// A weight and its variance.
pub(crate) type Cell = [f64; 2];

/// Whether a column is to be dense, given how many seats it spans and has met. A dense cell needs
/// no search and is read several times faster, which is worth a few idle ones.
fn is_dense(span: usize, met: usize) -> bool {
    span <= 3 * met + 8
}

/// A seat that has no cell is at the prior.
#[derive(Default)]
pub(super) struct Column {
    /// The seats of `cells`, ascending. If there are none, the column is dense: cell i is seat i's.
    seats: Vec<u32>,
    cells: Vec<Cell>,
}

impl Column {
    /// The cells of the first seats if the column is dense; else the cells and their seats.
    #[inline(always)]
    pub fn parts(&self) -> (&[Cell], &[u32]) {
        (&self.cells, &self.seats)
    }

    pub fn cells_mut(&mut self) -> &mut [Cell] {
        &mut self.cells
    }

    /// Where a seat's cell is.
    #[inline]
    pub fn find(&self, seat: usize) -> Option<usize> {
        if self.seats.is_empty() {
            (seat < self.cells.len()).then_some(seat)
        } else {
            self.seats.binary_search(&(seat as u32)).ok()
        }
    }

    #[inline]
    pub fn get(&self, seat: usize) -> Option<Cell> {
        self.find(seat).map(|place| self.cells[place])
    }

    /// Asks for the start of the column, which is too short a run for the CPU to foresee.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Lanes) {
        self.cells.iter().step_by(4).take(16).for_each(|cell| lanes.prefetch(cell));
        self.seats.iter().step_by(16).take(4).for_each(|seat| lanes.prefetch(seat));
    }

    /// Lists where the cells of distinct seats are, giving one to each that has none.
    #[inline]
    pub fn place_all(&mut self, seats: &[usize], prior: Cell, places: &mut [u32]) -> Result<()> {
        let mut find_all = |column: &Self| {
            let mut all = true;
            for (place, &seat) in places.iter_mut().zip(seats) {
                let found = column.find(seat);
                (all, *place) = (all & found.is_some(), found.unwrap_or(0) as u32);
            }
            all
        };
        if !find_all(self) {
            // Only the last seat can turn the column sparse, which drops cells at the prior.
            let last = seats.iter().max();
            last.into_iter().chain(seats).try_for_each(|&seat| self.include(seat, prior))?;
            find_all(self);
        }
        Ok(())
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, Cell)> {
        let seat = |i: usize| self.seats.get(i).map_or(i, |&seat| seat as usize);
        self.cells.iter().enumerate().map(move |(i, &cell)| (seat(i), cell))
    }

    /// Gives a seat a cell if it has none, which may move the other cells.
    #[inline]
    fn include(&mut self, seat: usize, prior: Cell) -> Result<()> {
        if self.seats.is_empty() {
            return if seat < self.cells.len() { Ok(()) } else { self.extend_dense(seat, prior) };
        }
        let Err(at) = self.seats.binary_search(&(seat as u32)) else { return Ok(()) };
        make_room(&mut self.seats, 1)?;
        make_room(&mut self.cells, 1)?;
        self.seats.insert(at, seat as u32);
        self.cells.insert(at, prior);
        let span = self.seats[self.seats.len() - 1] as usize + 1;
        if is_dense(span, self.seats.len()) {
            let mut cells = vec_with_room(span, "weights")?;
            cells.resize(span, prior);
            self.entries().for_each(|(seat, cell)| cells[seat] = cell);
            *self = Self { seats: Vec::new(), cells };
        }
        Ok(())
    }

    fn extend_dense(&mut self, seat: usize, prior: Cell) -> Result<()> {
        // Counting only when the cells must move anyway keeps its cost in step with theirs.
        if seat >= self.cells.capacity() {
            let met = self.cells.iter().filter(|&&cell| cell != prior).count() + 1;
            // Only at half that share does it go sparse again, so that it does not go to and fro.
            if !is_dense(seat + 1, 2 * met) {
                let mut sparse = Self {
                    seats: vec_with_room(met, "weights")?,
                    cells: vec_with_room(met, "weights")?,
                };
                for (seat, cell) in self.entries().filter(|e| e.1 != prior).chain([(seat, prior)]) {
                    sparse.seats.push(seat as u32);
                    sparse.cells.push(cell);
                }
                *self = sparse;
                return Ok(());
            }
        }
        let more = seat + 1 - self.cells.len();
        make_room(&mut self.cells, more)?;
        self.cells.resize(seat + 1, prior);
        Ok(())
    }

    /// Gives each cell the seat that `moved` says, or drops it. Seats keep their order, and leave
    /// no gap where there was none.
    pub fn reseat(&mut self, moved: impl Fn(usize) -> Option<u32>) {
        let mut kept = 0;
        for i in 0..self.cells.len() {
            if let Some(seat) = moved(self.seats.get(i).map_or(i, |&seat| seat as usize)) {
                self.cells[kept] = self.cells[i];
                if let Some(place) = self.seats.get_mut(kept) {
                    *place = seat;
                }
                kept += 1;
            }
        }
        self.cells.truncate(kept);
        self.seats.truncate(kept);
        self.cells.shrink_to(2 * kept);
        self.seats.shrink_to(2 * kept);
    }

    pub fn nbytes(&self) -> usize {
        self.seats.capacity() * size_of::<u32>() + self.cells.capacity() * size_of::<Cell>()
    }
}

/// Grows by a quarter, since doubling would leave much of a large model's memory idle.
fn make_room<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let more = more.max(items.len() / 4 + 4);
    items.try_reserve_exact(more).map_err(|_| out_of_memory::<T>(items.len() + more, "weights"))
}
