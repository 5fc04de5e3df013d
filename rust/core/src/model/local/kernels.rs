//! What differs between the two local stores.

use super::twins::Stamp;
use crate::base::simd::Lanes;
use crate::base::{Result, Watch};
use crate::linalg::bound::Shifts;
use crate::model::buffers::{ColumnSums, Effort, StepBuffers};
use crate::model::memo::Memo;
use crate::model::point::{Cell, Point, Shape};
use crate::rule::{Moments, Step, WidthParams};

/// The operations on labels' state from which searching and learning are built.
pub(super) trait Kernels {
    fn shape(&self) -> &Shape;

    /// By index.
    fn stamps(&self) -> &[Stamp];

    /// Completes a point for the reads below.
    fn locate(&self, _point: &mut Point) {}

    /// A label's exact moments. Given its margin, `needed` says what spread would make it of
    /// interest; the answer may be `None` if it is certain to have less.
    fn moments(
        &self,
        index: usize,
        point: &Point,
        needed: impl FnOnce(f64) -> f64,
        effort: &mut Effort,
        memo: &mut Memo,
    ) -> Option<Moments>;

    /// A label's exact margin, and at least its spread.
    fn ceiling(&self, index: usize, point: &Point, effort: &mut Effort) -> Moments;

    /// Adds to `sums`, which has room, a cell for each index that starts with its exact margin.
    fn margins(&self, point: &Point, sums: &mut Vec<Cell>);

    /// A label's exact moments for several rows, perhaps for less than each would cost alone.
    fn moments_together<const N: usize>(&self, index: usize, points: [&Point; N]) -> [Moments; N];

    /// For each point, `bounds` holds a number c ≥ 0 for every index, padded to whole lanes. Each
    /// is replaced by at least margin + c·width, with the shifts added and at the unit factor.
    fn bound_all(
        &self,
        points: &[(&Point, Shifts)],
        params: &WidthParams,
        bounds: &mut [f32],
        sums: &mut ColumnSums,
        effort: &mut Effort,
    ) -> Result<()>;

    /// Whether a label that will not get in can be dismissed without reading its covariance.
    fn has_sketch(&self, _index: usize) -> bool {
        false
    }

    /// Asks for a label's weights, and for its covariance too if `whole`.
    fn prefetch(&self, _index: usize, _whole: bool) {}

    /// Asks for what [`prefetch`](Self::prefetch) will read.
    fn prefetch_location(&self, _lanes: impl Lanes, _index: usize) {}

    fn prefetch_point(&self, _point: &Point) {}

    /// Gets the buffers' labels ready for a step at the buffers' point. This changes no result, and
    /// may have to be repeated: `false` says that it undid some of an earlier call.
    fn place(&mut self, buffers: &mut StepBuffers, watch: &mut Watch) -> Result<bool>;

    /// Makes sure that any label can be placed without allocating.
    fn unshare_all(&mut self) -> Result<()>;

    /// Takes, for the i-th of the labels that were placed last, the step `rule(i, moments)`.
    /// In a diagonal store they may take several, and the moments are those from before the first.
    fn step(
        &mut self,
        rule: impl Fn(usize, Moments) -> Step,
        buffers: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()>;
}

/// Keeps the items, one for each index, that have somewhere to move to.
pub(super) fn retain_moved<T>(items: &mut Vec<T>, moves: &[Option<u32>]) {
    let mut moves = moves.iter();
    items.retain(|_| moves.next().is_some_and(Option::is_some));
}
