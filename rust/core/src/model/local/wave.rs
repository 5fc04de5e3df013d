//! Picks out of many bounds the few labels that are to be scored next, which make up a *wave*.

use crate::base::simd::Lanes;
use crate::base::{Result, reserve, resize};
use crate::linalg::bound::{LANES, SPAN, bits_within};
use crate::model::buffers::Queued;

/// The bound of a label that may not be chosen. Every other bound is above it.
pub(super) const OUT: f32 = f32::NEG_INFINITY;

impl Queued {
    /// From the i-th bound, which is of the i-th index unless some are `listed`.
    #[inline(always)]
    pub(super) fn new(bound: f32, i: usize, listed: &[u32], row: usize) -> Self {
        Self { bound, index: listed.get(i).copied().unwrap_or(i as u32), row: row as u32 }
    }
}

/// Sorts by index, by counting.
pub(super) fn group_by_index(
    wave: &mut Vec<Queued>,
    indices: usize,
    spare: &mut Vec<Queued>,
    starts: &mut Vec<u32>,
) -> Result<()> {
    starts.clear();
    resize(starts, indices, 0, "a search")?;
    for queued in &*wave {
        starts[queued.index as usize] += 1;
    }
    let mut total = 0;
    for start in &mut *starts {
        total += std::mem::replace(start, total);
    }
    spare.clear();
    reserve(spare, wave.len(), "a search")?;
    spare.extend_from_slice(wave);
    for &queued in &*spare {
        let start = &mut starts[queued.index as usize];
        wave[*start as usize] = queued;
        *start += 1;
    }
    Ok(())
}

/// A value that at least `count` bounds reach, and few more.
#[inline(always)]
pub(super) fn leading_bound(bounds: &[f32], count: usize, spare: &mut Vec<f32>) -> f32 {
    const GROUPS: usize = 32;
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    if count >= bounds.len() {
        return OUT;
    }
    if count > GROUPS * 3 / 4 {
        spare.clear();
        spare.extend_from_slice(bounds);
        return *spare.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1;
    }
    // The count-th of the maxima of interleaved groups, found without a branch.
    let (full, rest) = bounds.as_chunks::<GROUPS>();
    let mut maxima = [OUT; GROUPS];
    maxima[..rest.len()].copy_from_slice(rest);
    for values in full {
        for i in 0..GROUPS {
            maxima[i] = larger(values[i], maxima[i]);
        }
    }
    let mut reached_by = [0_u32; GROUPS];
    for &other in &maxima[..bounds.len().min(GROUPS)] {
        for i in 0..GROUPS {
            reached_by[i] += u32::from(other >= maxima[i]);
        }
    }
    let enough = |i: usize| if reached_by[i] >= count as u32 { maxima[i] } else { OUT };
    let quarters: [f32; LANES] = std::array::from_fn(|i| {
        larger(larger(enough(i), enough(i + 8)), larger(enough(i + 16), enough(i + 24)))
    });
    quarters.into_iter().fold(OUT, larger)
}

/// Visits the bounds that reach `from` and not `below`, which may be NaN for no upper limit.
#[inline(always)]
pub(super) fn gather(
    lanes: impl Lanes,
    bounds: &[f32],
    from: f32,
    below: f32,
    mut visit: impl FnMut(usize, f32),
) {
    for (span, values) in bounds.chunks(SPAN).enumerate() {
        let mut bits = bits_within(lanes, values, from, below);
        while bits != 0 {
            let i = bits.trailing_zeros() as usize;
            visit(SPAN * span + i, values[i]);
            bits &= bits - 1;
        }
    }
}
