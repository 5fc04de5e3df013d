//! Buffers that outlive a call, so that the next allocates nothing.

use super::point::{Cell, Point};
use crate::base::simd::Quad;
use crate::linalg::bound::{ROWS_IN_A_PASS, Shift};
use crate::rule::Step;

/// What searches cost, for benchmarks.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effort {
    /// Widths that were worked out in full.
    pub exact: usize,
    /// Widths that were begun and given up.
    pub abandoned: usize,
    /// Bytes of the model that were read.
    pub bytes: usize,
    /// Sketches that were made.
    pub sketches: usize,
}

impl Effort {
    /// A sketch costs ten widths, and thousands may fall due at once. This keeps them to a few, and
    /// a quarter of the other work.
    #[inline(always)]
    pub(super) fn allows_a_sketch(&self) -> bool {
        self.sketches < 8 + (self.exact + self.abandoned) / 40
    }

    #[inline(always)]
    pub(super) fn count(&mut self, finished: bool, bytes: usize) {
        self.exact += usize::from(finished);
        self.abandoned += usize::from(!finished);
        self.bytes += bytes;
    }
}

/// A label that is to be scored for a row, if its bound still reaches the row's threshold by then.
#[derive(Clone, Copy)]
pub(super) struct Queued {
    pub bound: f32,
    pub index: u32,
    pub row: u32,
}

/// A diagonal store's sums over a row's columns, for a stretch of indices.
#[derive(Default)]
pub(super) struct ColumnSums {
    pub cells: Vec<Cell>,
    /// The same over narrow copies.
    pub margins: Vec<f32>,
    pub spreads: Vec<f32>,
    /// For each of the row's columns, how many cells the earlier stretches took.
    pub taken: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct SearchBuffers {
    pub effort: Effort,
    /// For each row of a block, a bound for each index or for each of `listed`.
    pub(super) bounds: Vec<f32>,
    pub(super) listed: Vec<u32>,
    pub(super) spare: Vec<f32>,
    pub(super) cuts: Vec<f32>,
    pub(super) wave: Vec<Queued>,
    pub(super) spare_wave: Vec<Queued>,
    pub(super) starts: Vec<u32>,
    pub(super) sums: ColumnSums,
    /// For each row of a pass, its shifts by index.
    pub(super) shifts: [Vec<Shift>; ROWS_IN_A_PASS],
}

#[derive(Default)]
pub(crate) struct StepBuffers {
    pub(super) point: Point,
    /// The indices of the labels that are to take a step.
    pub(super) indices: Vec<usize>,
    pub(super) quads: Vec<Quad>,
    /// For a diagonal store: each label's moments and step, and where its cell is in each column.
    pub(super) sums: Vec<Cell>,
    pub(super) steps: Vec<Step>,
    pub(super) places: Vec<u32>,
}
