//! The products f = Lᵀz that a thread's last search worked out, which a step on the same row and
//! state need not work out again. They are the same to the bit, so this changes no result.

use std::cell::Cell;
use std::mem::Discriminant;

use crate::base::simd::{Level, Quad};

/// The best labels are mostly scored first, so later ones are seldom wanted.
const MOST_LABELS: usize = 48;
/// A smaller factor is read again as soon as a product is kept and found.
const LEAST_GROUPS: usize = 10;

/// A store, which no other in the process is taken for, and the kernels that it runs.
pub(super) type Source = (u64, Discriminant<Level>);

#[derive(Default)]
pub(crate) struct Memo {
    /// `None` while it keeps nothing.
    source: Option<Source>,
    row: Vec<Quad>,
    /// The stamp of each state that has a product, and those products end to end.
    stamps: Vec<u128>,
    products: Vec<Quad>,
}

thread_local!(static LAST: Cell<Memo> = Cell::default());

impl Memo {
    /// Starts on a row, if that is worth it and there is memory.
    #[inline]
    pub(super) fn begin(&mut self, source: Source, row: &[Quad]) {
        self.source = None;
        if row.len() < LEAST_GROUPS {
            return;
        }
        self.row.clear();
        self.stamps.clear();
        let more = (MOST_LABELS * row.len()).saturating_sub(self.products.len());
        if self.row.try_reserve(row.len()).is_ok()
            && self.stamps.try_reserve(MOST_LABELS).is_ok()
            && self.products.try_reserve(more).is_ok()
        {
            self.source = Some(source);
            self.row.extend_from_slice(row);
            self.products.resize(self.products.len() + more, Quad::ZERO);
        }
    }

    /// Where the next product is to be written, which is nowhere if no more are kept.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [Quad] {
        let (count, groups) = (self.stamps.len(), self.row.len());
        if self.has_room() { &mut self.products[count * groups..][..groups] } else { &mut [] }
    }

    /// Keeps the product that was written, as that of a state.
    #[inline(always)]
    pub(super) fn keep(&mut self, stamp: impl FnOnce() -> u128) {
        if self.has_room() {
            self.stamps.push(stamp());
        }
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.source.is_some() && self.stamps.len() < MOST_LABELS
    }

    /// Makes it the thread's last, and takes the buffers of the one before.
    #[inline]
    pub(super) fn end(&mut self) {
        if self.source.is_some() {
            let _ = LAST.try_with(|last| last.swap(Cell::from_mut(self)));
            self.source = None;
        }
    }

    /// Lends the thread's last, if that is of this source and row.
    #[inline]
    pub(super) fn with_last<T>(
        source: Source,
        row: &[Quad],
        work: impl FnOnce(Option<&Self>) -> T,
    ) -> T {
        let last = if row.len() < LEAST_GROUPS { None } else { LAST.try_with(Cell::take).ok() };
        let bytes = bytemuck::cast_slice::<Quad, u8>;
        let is_same = |it: &&Self| it.source == Some(source) && bytes(&it.row) == bytes(row);
        let result = work(last.as_ref().filter(is_same));
        if let Some(last) = last {
            let _ = LAST.try_with(|cell| cell.set(last));
        }
        result
    }

    #[inline]
    pub(super) fn find(&self, stamp: u128) -> Option<&[Quad]> {
        let at = self.stamps.iter().position(|&other| other == stamp)?;
        Some(&self.products[at * self.row.len()..][..self.row.len()])
    }
}
