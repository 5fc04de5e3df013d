//! A 16-bit copy of a whole factor, for a label that keeps passing the first bound only to lose.
//!
//! That happens when rows are correlated, and so lie where labels have learned most. The copy is a
//! quarter of the size and bounds q to within about a percent. A step only lowers P, so the copy
//! still gives a bound when it is stale, and is made anew only once it lets too many through.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::bound::{LANES, narrow};
use super::factor::Factor;
use super::narrow::{self, NarrowRow};
use crate::base::simd::{Lanes, Line, Quad, dot, line_dots};

/// Making a copy costs about what this many lost widths do.
const LOSSES: u32 = 10;
/// A smaller factor is too cheap to be worth one.
const LEAST_GROUPS: usize = 8;
/// Columns are taken this many at a time, which is a cache line for each two rows.
const PANEL: usize = 2 * LANES;

/// A label's copy, if it has one. Searches share it, and none ever waits for another.
#[derive(Default)]
pub(crate) struct Sketch {
    copy: OnceBox<Arc<Columns>>,
    /// Widths worked on in vain. A copy is made at the [`LOSSES`]th.
    losses: AtomicU32,
}

struct Columns {
    /// For each panel, its rows in pairs from the diagonal down.
    lines: Vec<Line>,
    /// Dⱼ·‖Lⱼ‖²
    sizes: Vec<[f32; PANEL]>,
}

impl Clone for Sketch {
    fn clone(&self) -> Self {
        // Another search may be making the copy, so without one the count stops short of that.
        let (copy, losses) = (self.copy.clone(), self.losses.load(Relaxed));
        let losses = if copy.get().is_some() { losses } else { losses.min(LOSSES - 1) };
        Self { copy, losses: AtomicU32::new(losses) }
    }
}

impl Sketch {
    /// Drops the copy, as is needed whenever P may have grown.
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn exists(&self) -> bool {
        self.copy.get().is_some()
    }

    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Lanes) {
        if let Some(copy) = self.copy.get() {
            copy.lines.iter().take(16).for_each(|line| lanes.prefetch(line));
            copy.sizes.iter().take(8).for_each(|sizes| lanes.prefetch(sizes));
        }
    }

    /// Drops a copy that has let through as many losses again, so that the next makes a new one.
    #[inline]
    pub fn note_step(&mut self) {
        if *self.losses.get_mut() >= 2 * LOSSES {
            *self = Self { copy: OnceBox::new(), losses: AtomicU32::new(LOSSES - 1) };
        }
    }

    /// Notes that a width was worked on in vain, and says whether that made the copy. Unless it
    /// `may_copy`, the deciding loss is left to a later search.
    #[inline(always)]
    pub fn note_loss(&self, lanes: impl Lanes, factor: &Factor, may_copy: bool) -> bool {
        let losses = self.losses.load(Relaxed);
        let wanted = factor.weights.len() >= LEAST_GROUPS && losses < 2 * LOSSES;
        if wanted
            && (may_copy || losses != LOSSES - 1)
            && self.losses.fetch_add(1, Relaxed) == LOSSES - 1
            && let Some(columns) = Columns::new(lanes, factor)
        {
            // Only one search counts the deciding loss, so there is no other copy to lose to.
            return self.copy.set(Box::new(Arc::new(columns))).is_ok();
        }
        false
    }

    /// At least the part of q that comes after the intercept's column; perhaps NaN.
    #[inline(always)]
    pub fn bound(&self, lanes: impl Lanes, row: &NarrowRow) -> Option<f64> {
        let Columns { lines, sizes } = &**self.copy.get()?;
        let (error, mut lines) = (narrow::error(row.pairs.len()), &lines[..]);
        let mut sums = [0.0; LANES];
        for (panel, sizes) in sizes.iter().enumerate() {
            let below = &row.pairs[panel * PANEL / 2..];
            let (column, rest) = lines.split_at(below.len());
            lines = rest;
            let [dots] = line_dots(lanes, column, [below]);
            for (dots, sizes) in dots.into_iter().zip(sizes.as_chunks::<LANES>().0) {
                let mut terms = [0.0; LANES];
                for j in 0..LANES {
                    let cosine = (dots[j] as f32 * narrow::UNIT).abs() + error;
                    terms[j] = sizes[j] * cosine * cosine;
                }
                sums = lanes.mul_add_narrow(1.0, terms, sums);
            }
        }
        Some(f64::from(sums.iter().sum::<f32>()) * f64::from(row.norm).powi(2) * (1.0 + 1e-4))
    }

    pub fn nbytes(&self) -> usize {
        self.copy.get().map_or(0, |copy| size_of_val(&*copy.lines) + size_of_val(&*copy.sizes))
    }
}

impl Columns {
    /// `None` if there is no memory for it, which costs only time.
    #[inline(always)]
    fn new(lanes: impl Lanes, factor: &Factor) -> Option<Self> {
        let groups = factor.weights.len();
        let heights = (0..2 * groups).step_by(PANEL / 2).map(|top| 2 * groups - top);
        let mut lines = crate::base::vec_with_room(heights.clone().sum(), "").ok()?;
        let mut sizes = vec![[0.0; PANEL]; heights.len()];
        let mut column = Vec::<Quad>::with_capacity(groups);
        for (panel, height) in heights.enumerate() {
            lines.resize(lines.len() + height, Line::default());
            for (lane, size) in sizes[panel].iter_mut().enumerate().take(2 * height) {
                let j = panel * PANEL + lane;
                column.clear();
                column.extend(factor.column(j));
                let squared_norm = dot(lanes, &column, &column);
                *size = narrow(factor.diagonal[j / 4].0[j % 4] * squared_norm);
                let (scale, start) =
                    (narrow::measure(squared_norm).1, lines.len() - 2 * column.len());
                for ([a, b], &quad) in lines[start..].as_chunks_mut().0.iter_mut().zip(&column) {
                    let (half, lane) = (lane / LANES, lane % LANES);
                    [a.0[half][lane], b.0[half][lane]] = narrow::round(lanes, quad, scale);
                }
            }
        }
        Some(Self { lines, sizes })
    }
}
