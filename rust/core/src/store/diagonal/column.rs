//! One feature's weight and variance for the labels that have met it.

use crate::error::out_of_memory;
use crate::{Result, vec_with_room};

/// A weight and its variance.
pub(crate) type Cell = [f64; 2];

/// A column goes dense when it has met one in this many of the seats that it spans, and sparse
/// again at one in twice as many. A dense cell is read several times faster than a sparse one.
const DENSE_AT: usize = 2;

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

    pub fn entries(&self) -> impl Iterator<Item = (usize, Cell)> {
        let seat = |i: usize| self.seats.get(i).map_or(i, |&seat| seat as usize);
        self.cells.iter().enumerate().map(move |(i, &cell)| (seat(i), cell))
    }

    /// Gives a seat a cell if it has none, which may move the other cells.
    #[inline]
    pub fn include(&mut self, seat: usize, prior: Cell) -> Result<()> {
        if self.seats.is_empty() {
            return if seat < self.cells.len() { Ok(()) } else { self.extend_dense(seat, prior) };
        }
        let Err(at) = self.seats.binary_search(&(seat as u32)) else { return Ok(()) };
        make_room(&mut self.seats, 1)?;
        make_room(&mut self.cells, 1)?;
        self.seats.insert(at, seat as u32);
        self.cells.insert(at, prior);
        let span = self.seats[self.seats.len() - 1] as usize + 1;
        if span <= DENSE_AT * self.seats.len() {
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
            if seat >= 2 * DENSE_AT * met {
                // Cells at the prior go, so the caller includes its seats in descending order.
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
