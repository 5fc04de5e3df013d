//! Bounds on every label of a diagonal store, summed column by column.
//!
//! A long dense column is read from its narrow copy. For any other, every label starts with the
//! prior's spread, and only how its cell differs from the prior is added.

use std::ops::Range;

use bytemuck::cast;

use super::column::Column;
use crate::base::simd::{Lanes, Quad, dispatch};
use crate::base::{Result, resize};
use crate::linalg::bound::{LANES, NarrowParams, Shifts, WIDE, narrow, write_bounds};
use crate::linalg::narrow_cell::NarrowTerm;
use crate::model::buffers::{ColumnSums, Effort};
use crate::model::point::{Cell, Shape, Term};
use crate::rule::WidthParams;

/// Indices are summed this many at a time, so that their sums stay in the cache.
const STRETCH: usize = 2048;

/// A row's terms, and the way to their columns.
pub(super) struct RowColumns<'a, F> {
    pub shape: &'a Shape,
    pub intercepts: &'a [Cell],
    pub terms: &'a [Term],
    pub column: F,
}

impl<'a, F: Fn(&Term) -> Option<&'a Column>> RowColumns<'a, F> {
    /// As [`Kernels::bound_all`](super::kernels::Kernels::bound_all), for one row.
    pub fn bound(
        &self,
        shifts: Shifts,
        params: &WidthParams,
        bounds: &mut [f32],
        sums: &mut ColumnSums,
        effort: &mut Effort,
    ) -> Result<()> {
        let most = bounds.len().next_multiple_of(WIDE).min(STRETCH);
        resize(&mut sums.cells, most, [0.0; 2], "a search")?;
        resize(&mut sums.margins, most, 0.0, "a search")?;
        resize(&mut sums.spreads, most, 0.0, "a search")?;
        sums.taken.clear();
        resize(&mut sums.taken, self.terms.len(), 0, "a search")?;
        let params = NarrowParams::new(params);
        dispatch!(self.shape.level, |lanes| {
            for (start, bounds) in (0..).step_by(STRETCH).zip(bounds.chunks_mut(STRETCH)) {
                let stretch = start..self.intercepts.len().min(start + STRETCH);
                let [more, rest] = self.sum(lanes, &stretch, sums, effort);
                let (cells, _) = sums.cells.as_chunks::<WIDE>();
                let rough =
                    [sums.margins.as_chunks::<WIDE>().0, sums.spreads.as_chunks::<WIDE>().0];
                for (pair, panels) in bounds.as_chunks_mut::<LANES>().0.chunks_mut(2).enumerate() {
                    let (cells, rough) = (cells[pair], [rough[0][pair], rough[1][pair]]);
                    let [mut margins, mut spreads] = shifts.wide(start / WIDE + pair);
                    for i in 0..WIDE {
                        let exact = (cells[i][0] + more) as f32;
                        margins[i] +=
                            exact + rough[0][i] + 1e-6 * (exact.abs() + rough[0][i].abs());
                        spreads[i] += narrow(cells[i][1] + rest) + rough[1][i];
                    }
                    write_bounds(params, [margins, spreads], panels);
                }
            }
        });
        Ok(())
    }

    /// Fills in a stretch's sums, and gives what all its margins and spreads have besides.
    #[inline(always)]
    fn sum(
        &self,
        lanes: impl Lanes,
        stretch: &Range<usize>,
        ColumnSums { cells: sums, margins, spreads, taken }: &mut ColumnSums,
        effort: &mut Effort,
    ) -> Cell {
        let (terms, variance) = (self.terms, self.shape.prior.variance);
        sums[..stretch.len()].copy_from_slice(&self.intercepts[stretch.clone()]);
        margins.fill(0.0);
        spreads.fill(0.0);
        let (mut more, mut squares) = (0.0, 0.0);
        for (i, (term, taken)) in terms.iter().zip(taken).enumerate() {
            if stretch.start == 0
                && let Some(ahead) = terms.get(i + 2).and_then(&self.column)
            {
                ahead.prefetch(lanes);
            }
            let column = (self.column)(term);
            let copy = column.map(Column::narrow).unwrap_or_default();
            if copy.len() > stretch.start {
                let (next, copy) = (&copy[stretch.end.min(copy.len())..], within(copy, stretch));
                effort.bytes += size_of_val(copy);
                NarrowTerm::new(term.powers, terms.len()).add(lanes, copy, next, margins, spreads);
                more += NarrowTerm::underflow(term.powers[0]);
                for sum in &mut sums[copy.len()..stretch.len()] {
                    sum[1] += term.powers[1] * variance;
                }
                continue;
            }
            squares += term.powers[1];
            let Some((cells, indices)) = column.map(Column::parts) else { continue };
            if indices.is_empty() {
                effort.bytes += size_of_val(within(cells, stretch));
                add_dense(lanes, term, variance, within(cells, stretch), sums);
                continue;
            }
            let ahead = cells.len() / self.intercepts.len().div_ceil(STRETCH);
            let entries = (&indices[*taken..], &cells[*taken..]);
            let count = add_sparse(lanes, *term, variance, entries, ahead, (stretch.start, sums));
            *taken += count;
            effort.bytes += count * (size_of::<Cell>() + size_of::<u32>());
        }
        // Spreads are differences, whose rounding goes with the size of what was taken away.
        [more, (1.0 + 1e-15 * (terms.len() + 4) as f64) * variance * squares]
    }
}

#[inline(always)]
fn within<'a, T>(items: &'a [T], stretch: &Range<usize>) -> &'a [T] {
    &items[stretch.start.min(items.len())..stretch.end.min(items.len())]
}

/// Two cells to a quad. Left to itself, the compiler would part weights from variances.
#[inline(always)]
fn add_dense(lanes: impl Lanes, term: &Term, variance: f64, cells: &[Cell], sums: &mut [Cell]) {
    let powers: Quad = cast([term.powers; 2]);
    let less_prior = Quad([-0.0, -variance, -0.0, -variance]);
    let (sums, last_sum) = sums[..cells.len()].as_chunks_mut::<2>();
    let (cells, last) = cells.as_chunks::<2>();
    for (sums, &cells) in sums.iter_mut().zip(cells) {
        let terms = lanes.mul(powers, lanes.add(cast(cells), less_prior));
        *sums = cast(lanes.add(cast(*sums), terms));
    }
    if let ([sum], [cell]) = (last_sum, last) {
        *sum = term.add(*sum, [cell[0], cell[1] - variance]);
    }
}

/// Adds the entries that fall within `sums`, whose first index is `start`, and counts them. It asks
/// for those that are so far `ahead`, which are about the next stretch's.
#[inline(always)]
fn add_sparse(
    lanes: impl Lanes,
    term: Term,
    variance: f64,
    (indices, cells): (&[u32], &[Cell]),
    ahead: usize,
    (start, sums): (usize, &mut [Cell]),
) -> usize {
    for (i, (&index, cell)) in indices.iter().zip(cells).enumerate() {
        let Some(sum) = sums.get_mut(index as usize - start) else { return i };
        *sum = term.add(*sum, [cell[0], cell[1] - variance]);
        if let (Some(index), Some(cell)) = (indices.get(i + ahead), cells.get(i + ahead)) {
            lanes.prefetch(index);
            lanes.prefetch(cell);
        }
    }
    indices.len()
}
