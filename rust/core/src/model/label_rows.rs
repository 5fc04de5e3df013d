//! The labels' features. A row is kept as it was given, and scaled whenever it is needed exactly.

use std::sync::Arc;

use crate::base::{Result, Watch, copy_of, reserve, resize};
use crate::catalogue::Slot;
use crate::input::Row;
use crate::linalg::narrow_rows::NarrowRows;
use crate::scaling::{Scaled, Scaler};

const NONE: u32 = u32::MAX;
/// Fewer rows than this are likely to be in the cache.
const CACHED_ROWS: usize = 10_000;
const WHAT: &str = "label features";

/// Rows are numbered, so that a shard's, which are of only some slots, lie side by side.
pub(crate) struct LabelRows {
    width: usize,
    pub scaler: Arc<Scaler>,
    /// Whether the scaler was fitted to just these rows.
    pub is_fitted: bool,
    /// By slot.
    numbers: Vec<u32>,
    /// By number; `None` and `Slot::MAX` where that is free.
    rows: Vec<Option<Arc<Row>>>,
    slots: Vec<Slot>,
    free: Vec<u32>,
    pub(super) narrow: NarrowRows,
}

impl LabelRows {
    /// No rows yet. `mean_stored` is how many values that are not zero they will have.
    pub fn new(width: usize, scaler: Arc<Scaler>, mean_stored: usize) -> Self {
        // A dense value is read about eight times as fast as a listed one.
        let dense = width <= 8 * (2 + mean_stored + scaler.standardised());
        let (numbers, rows, slots, free) = Default::default();
        Self {
            width,
            scaler,
            is_fitted: false,
            numbers,
            rows,
            slots,
            free,
            narrow: NarrowRows::new(width, dense),
        }
    }

    /// No rows, in place of these.
    pub fn emptied(&self, scaler: Arc<Scaler>) -> Self {
        let stored = self.rows.iter().flatten().map(|row| row.stored()).sum::<usize>();
        Self::new(self.width, scaler, stored / self.len().max(1))
    }

    pub fn try_clone(&self) -> Result<Self> {
        self.with(self.scaler.clone(), self.narrow.try_clone()?)
    }

    fn with(&self, scaler: Arc<Scaler>, narrow: NarrowRows) -> Result<Self> {
        let (numbers, rows) = (copy_of(&self.numbers, WHAT)?, copy_of(&self.rows, WHAT)?);
        let (slots, free) = (copy_of(&self.slots, WHAT)?, copy_of(&self.free, WHAT)?);
        Ok(Self { scaler, numbers, rows, slots, free, narrow, ..*self })
    }

    /// The same rows under another scaler.
    pub fn rescaled(&self, scaler: Arc<Scaler>, watch: &mut Watch) -> Result<Self> {
        self.reshaped(self.width, scaler, watch)
    }

    /// The same with at least as many columns, in which the rows have zeros.
    pub fn reshaped(&self, width: usize, scaler: Arc<Scaler>, watch: &mut Watch) -> Result<Self> {
        let held =
            || (0..).zip(&self.rows).filter_map(|(number, row)| Some((number, row.as_ref()?)));
        let (count, stored) = (self.rows.len(), held().map(|(_, row)| row.stored()).sum::<usize>());
        let mut narrow = Self::new(width, scaler.clone(), stored / count.max(1)).narrow;
        narrow.make_room(count, stored + count * scaler.standardised())?;
        let mut scaled = Scaled::default();
        for (number, row) in held() {
            scaler.apply(row, &mut scaled)?;
            narrow.set(number, &scaled);
            watch.spend(50 + 10 * scaled.values.len())?;
        }
        Ok(Self { width, ..self.with(scaler, narrow)? })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// One more than the last number.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn number(&self, slot: Slot) -> Option<usize> {
        self.numbers
            .get(slot as usize)
            .filter(|&&number| number != NONE)
            .map(|&number| number as usize)
    }

    #[inline]
    pub fn slot(&self, number: usize) -> Option<Slot> {
        self.slots.get(number).copied().filter(|&slot| slot != Slot::MAX)
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn get(&self, slot: Slot) -> Option<&Arc<Row>> {
        self.rows[self.number(slot)?].as_ref()
    }

    /// Reads a little of each row in a loop so short that their cache misses overlap.
    pub fn prefetch(&self, slots: &[Slot]) {
        if self.len() < CACHED_ROWS {
            return;
        }
        for row in slots.iter().filter_map(|&slot| self.get(slot)) {
            std::hint::black_box(
                row.as_dense().map(|values| values.iter().step_by(8).sum::<f64>()),
            );
        }
    }

    /// A buffer in which [`scale`](Self::scale) needs no more memory.
    pub fn make_room_in(&self, scaled: &mut Scaled) -> Result<()> {
        scaled.columns.clear();
        scaled.values.clear();
        reserve(&mut scaled.columns, 2 * self.width, WHAT)?;
        reserve(&mut scaled.values, 2 * self.width, WHAT)
    }

    #[inline]
    pub fn scale(&self, slot: Slot, scaled: &mut Scaled) {
        let row = self.get(slot).expect("every label has a row");
        self.scaler.apply(row, scaled).expect("the buffer has room, and the scaler refuses no row");
    }

    /// Makes sure that these rows can be [`set`](Self::set), in slots below `slots`, and that
    /// `leaving` labels can be removed. It gives a buffer for that.
    pub fn make_room<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a Arc<Row>>,
        slots: usize,
        leaving: usize,
    ) -> Result<Scaled> {
        let (len, mut scaled) = (self.numbers.len().max(slots), Scaled::default());
        resize(&mut self.numbers, len, NONE, WHAT)?;
        let each = self.scaler.standardised();
        let (count, values) =
            rows.fold((0, 0), |(count, values), row| (count + 1, values + row.stored() + each));
        let most = len.min(self.rows.len() + count).max(self.rows.len());
        let more = most - self.rows.len();
        reserve(&mut self.rows, more, WHAT)?;
        reserve(&mut self.slots, more, WHAT)?;
        reserve(&mut self.free, leaving, WHAT)?;
        self.narrow.make_room(most, values)?;
        self.make_room_in(&mut scaled).map(|()| scaled)
    }

    pub fn set(&mut self, slot: Slot, row: Arc<Row>, scaled: &mut Scaled) {
        if self.numbers[slot as usize] == NONE {
            self.numbers[slot as usize] = self.free.pop().unwrap_or_else(|| {
                self.rows.push(None);
                self.slots.push(Slot::MAX);
                self.rows.len() as u32 - 1
            });
        }
        let number = self.numbers[slot as usize] as usize;
        (self.rows[number], self.slots[number], self.is_fitted) = (Some(row), slot, false);
        self.scale(slot, scaled);
        self.narrow.set(number, scaled);
    }

    /// Sets the rows of distinct slots, all or none.
    pub fn set_all(&mut self, rows: &[(Slot, Arc<Row>)]) -> Result<()> {
        let slots = rows.iter().map(|(slot, _)| *slot as usize + 1).max().unwrap_or(0);
        let mut scaled = self.make_room(rows.iter().map(|(_, row)| row), slots, 0)?;
        for (slot, row) in rows {
            self.set(*slot, row.clone(), &mut scaled);
        }
        Ok(())
    }

    /// Passes over slots that have no row.
    pub fn remove(&mut self, slots: &[Slot]) {
        for &slot in slots {
            if self.get(slot).is_some() {
                let number = std::mem::replace(&mut self.numbers[slot as usize], NONE);
                (self.rows[number as usize], self.is_fitted) = (None, false);
                self.slots[number as usize] = Slot::MAX;
                self.narrow.set(number as usize, &Scaled::default());
                self.free.push(number);
            }
        }
    }

    pub fn nbytes(&self) -> usize {
        self.rows.iter().flatten().map(|row| row.nbytes() + 32).sum::<usize>()
            + size_of_val(&*self.rows)
            + 4 * (self.numbers.len() + self.slots.len() + self.free.len())
            + self.narrow.nbytes()
            + self.scaler.nbytes()
    }
}
