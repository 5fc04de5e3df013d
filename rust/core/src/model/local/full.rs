//! Full covariances, by label.

use super::kernels::{Kernels, retain_moved};
use super::runs::Runs;
use super::twins::{Stamp, Stamps, stamp_of};
use crate::base::memory::check_total;
use crate::base::simd::{Lanes, Quad, dispatch, flat};
use crate::base::{Result, Watch, copy_of, reserve};
use crate::linalg::bound::{ROWS_IN_A_PASS, Shifts};
use crate::linalg::factor::{self, Factor, FactorMut};
use crate::linalg::narrow::Narrow;
use crate::linalg::sketch::Sketch;
use crate::model::Refit;
use crate::model::buffers::{ColumnSums, Effort, StepBuffers};
use crate::model::memo::{Memo, Source};
use crate::model::point::{Cell, Point, Shape};
use crate::rule::{Moments, Step, WidthParams};

/// A smaller `keep` is applied in parts: one decay loses about −log₁₀ √keep digits.
const LEAST_KEEP: f64 = 1e-8;

pub(crate) struct Full {
    pub(super) shape: Shape,
    groups: usize,
    pub(super) runs: Runs,
    sketches: Vec<Sketch>,
    narrow: Narrow,
    stamps: Stamps,
}

impl Full {
    pub(super) fn new(shape: Shape) -> Self {
        let groups = shape.groups();
        let (runs, narrow) = (Runs::new(factor::quads(groups)), Narrow::new(groups));
        Self { shape, groups, runs, sketches: Vec::new(), narrow, stamps: Stamps::default() }
    }

    pub(super) fn fork(&self) -> Result<Self> {
        let (runs, narrow) = (self.runs.fork()?, self.narrow.try_clone()?);
        let mut sketches = crate::base::vec_with_room(self.sketches.len(), "labels")?;
        for some in self.sketches.chunks(1 << 14) {
            sketches.append(&mut copy_of(some, "labels")?);
        }
        Ok(Self { runs, sketches, narrow, stamps: self.stamps.try_clone()?, ..*self })
    }

    pub(super) fn source(&self) -> Source {
        (self.stamps.owner, std::mem::discriminant(&self.shape.level))
    }

    pub(super) fn weights(&self, index: usize) -> impl Iterator<Item = (u32, f64)> {
        (0..).zip(flat(self.factor(index).weights).iter().copied())
    }

    #[inline(always)]
    pub fn factor(&self, index: usize) -> Factor<'_> {
        Factor::new(self.runs.get(index), self.groups)
    }

    #[inline]
    fn prefetch_quads(&self, quads: &[Quad], most: usize) {
        let lines = quads.iter().take(most).step_by(2);
        dispatch!(self.shape.level, |lanes| lines.for_each(|quad| lanes.prefetch(quad)));
    }

    pub(super) fn add(&mut self, count: usize, watch: &mut Watch) -> Result<()> {
        let quads = factor::quads(self.groups);
        if count * quads > 1 << 22 {
            check_total(count * quads * size_of::<Quad>(), "covariances")?;
        }
        reserve(&mut self.sketches, count, "labels")?;
        self.narrow.reserve(self.runs.len() + count)?;
        self.stamps.resize(self.runs.len() + count)?;
        for _ in 0..count {
            self.runs.push()?;
            self.sketches.push(Sketch::default());
            self.narrow.resize(self.runs.len());
            self.start_over(self.runs.len() - 1);
            watch.spend(self.shape.label_work(0))?;
        }
        Ok(())
    }

    /// Sets an index to the prior.
    fn start_over(&mut self, index: usize) {
        self.runs.get_mut(index).fill(Quad::ZERO);
        let mut factor = FactorMut::new(self.runs.get_mut(index), self.groups);
        factor.set_prior(&self.shape.prior);
        factor.reset_ceiling(self.shape.features, &self.shape.prior, 0);
        self.copy_narrow(index);
    }

    /// Lets `fill` write the state of a label that has taken `steps` steps.
    pub fn restore(
        &mut self,
        index: usize,
        steps: u64,
        fill: impl FnOnce(&mut FactorMut) -> Result<()>,
    ) -> Result<()> {
        let mut factor = FactorMut::new(self.runs.get_mut(index), self.groups);
        fill(&mut factor)?;
        factor.reset_ceiling(self.shape.features, &self.shape.prior, steps);
        dispatch!(self.shape.level, |lanes| factor.measure_ceiling(
            lanes,
            self.shape.features,
            &self.shape.prior
        ));
        self.stamps.note(index, stamp_of(self.runs.get(index)), [0.0; 2]);
        self.copy_narrow(index);
        Ok(())
    }

    /// Brings an index's narrow copies in line with a state that has changed in any way.
    fn copy_narrow(&mut self, index: usize) {
        self.sketches[index].clear();
        let factor = Factor::new(self.runs.get(index), self.groups);
        dispatch!(self.shape.level, |lanes| self.narrow.set(lanes, index, &factor));
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.runs.truncate(len);
        self.sketches.truncate(len);
        self.stamps.truncate(len);
        self.narrow.resize(len);
    }

    pub(super) fn compact(&mut self, moves: &[Option<u32>]) -> Result<()> {
        self.runs.compact(moves)?;
        retain_moved(&mut self.sketches, moves);
        self.stamps.compact(moves);
        self.narrow.resize(self.runs.len());
        let first_moved = moves.iter().position(Option::is_none).unwrap_or(moves.len());
        (first_moved..self.runs.len()).for_each(|index| self.copy_narrow(index));
        Ok(())
    }

    pub(super) fn decay(&mut self, keep: f64, watch: &mut Watch) -> Result<()> {
        let (mut scratch, d, prior) =
            (vec![Quad::ZERO; 4 * self.groups], self.shape.features, self.shape.prior);
        self.runs.unshare_all()?;
        self.stamps.note_all();
        for index in 0..self.runs.len() {
            if keep == 0.0 {
                self.stamps.clear(index);
                self.start_over(index);
                continue;
            }
            let (mut left, work) = (keep, self.shape.label_work(0));
            while left < 1.0 {
                let part = left.max(LEAST_KEEP);
                left /= part;
                let mut factor = FactorMut::new(self.runs.get_mut(index), self.groups);
                let pause = || watch.spend(work);
                dispatch!(self.shape.level, |lanes| {
                    factor.decay(lanes, part, d, &prior, &mut scratch, pause)
                })?;
                factor.decay_ceiling(part, &prior);
            }
            self.copy_narrow(index);
        }
        Ok(())
    }

    pub(super) fn refit(&mut self, features: &[Refit]) -> Result<()> {
        self.runs.unshare_all()?;
        self.stamps.note_all();
        let Shape { features: d, prior, .. } = self.shape;
        for index in 0..self.runs.len() {
            let mut factor = FactorMut::new(self.runs.get_mut(index), self.groups);
            for &Refit { feature, usual } in features {
                factor.refit(feature as usize, usual, d, &prior);
            }
            factor.reset_ceiling(d, &prior, 0);
            self.copy_narrow(index);
        }
        Ok(())
    }

    pub(super) fn nbytes(&self) -> usize {
        self.runs.nbytes()
            + self.sketches.iter().map(Sketch::nbytes).sum::<usize>()
            + self.sketches.capacity() * size_of::<Sketch>()
            + self.narrow.bytes_in_use()
            + self.stamps.nbytes()
    }
}

impl Kernels for Full {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn stamps(&self) -> &[Stamp] {
        self.stamps.all()
    }

    /// The columns from j on add zᵀSz to q, where S is the covariance of those weights given the
    /// earlier ones. That is at most λ times the rest of ‖x‖², which is when to give up.
    #[inline]
    fn moments(
        &self,
        index: usize,
        point: &Point,
        needed: impl FnOnce(f64) -> f64,
        effort: &mut Effort,
        memo: &mut Memo,
    ) -> Option<Moments> {
        let (Point { x, tails, narrow, .. }, sketch) = (point, &self.sketches[index]);
        let (mut skipped, product) = (0, memo.room());
        let moments = dispatch!(self.shape.level, |lanes| 'kernel: {
            let factor = self.factor(index);
            let (margin, lead) = (factor.margin(lanes, x), factor.lead(lanes, 1.0, x));
            let (needed, ceiling) = (needed(margin), factor.head.ceiling);
            let first_term = factor.head.intercept_variance * lead * lead;
            if first_term < needed
                && let Some(rest) = sketch.bound(lanes, narrow)
            {
                effort.bytes += sketch.nbytes();
                if first_term + rest < needed {
                    skipped = x.len();
                    break 'kernel None;
                }
            }
            let go_on = |group: usize, sum: f64| {
                let hopeless = sum + ceiling * tails[group] < needed;
                skipped = if hopeless { x.len() - group } else { 0 };
                !hopeless
            };
            let found = |group: usize, f| {
                if let Some(place) = product.get_mut(group) {
                    *place = f;
                }
            };
            let spread = factor.spread(lanes, lead, x, go_on, found);
            if skipped < x.len() && spread.is_none_or(|spread| spread < needed) {
                effort.sketches +=
                    usize::from(sketch.note_loss(lanes, &factor, effort.allows_a_sketch()));
            }
            spread.map(|spread| Moments { margin, spread })
        });
        if moments.is_some() {
            memo.keep(|| self.stamps.all()[index]);
        }
        effort.count(moments.is_some(), 32 * factor::quads(x.len()) - 64 * skipped * (skipped + 1));
        moments
    }

    fn margins(&self, point: &Point, sums: &mut Vec<Cell>) {
        dispatch!(self.shape.level, |lanes| {
            for index in 0..self.runs.len() {
                sums.push([self.factor(index).margin(lanes, &point.x), 0.0]);
            }
        });
    }

    fn moments_together<const N: usize>(&self, index: usize, points: [&Point; N]) -> [Moments; N] {
        let xs = points.map(|point| &point.x[..]);
        dispatch!(self.shape.level, |lanes| self.factor(index).moments_together(lanes, xs))
    }

    fn ceiling(&self, index: usize, point: &Point, effort: &mut Effort) -> Moments {
        let Point { x, tails, .. } = point;
        effort.bytes += 32 * (1 + 2 * x.len());
        dispatch!(self.shape.level, |lanes| {
            let factor = self.factor(index);
            let (head, lead) = (factor.head, factor.lead(lanes, 1.0, x));
            let spread = head.intercept_variance * lead * lead + head.ceiling * tails[0];
            Moments { margin: factor.margin(lanes, x), spread }
        })
    }

    #[inline]
    fn prefetch(&self, index: usize, whole: bool) {
        // Beyond a few kilobytes the CPU foresees the rest of a run by itself.
        let quads = if whole { 170 } else { 2 * self.groups.min(16) + 1 };
        self.prefetch_quads(self.runs.get(index), quads);
        if !whole {
            dispatch!(self.shape.level, |lanes| self.sketches[index].prefetch(lanes));
        }
    }

    #[inline]
    fn has_sketch(&self, index: usize) -> bool {
        self.sketches[index].exists()
    }

    #[inline(always)]
    fn prefetch_location(&self, lanes: impl Lanes, index: usize) {
        lanes.prefetch(self.runs.place(index));
        lanes.prefetch(&self.sketches[index]);
    }

    #[inline]
    fn prefetch_point(&self, point: &Point) {
        self.prefetch_quads(&point.x, 32);
    }

    fn bound_all(
        &self,
        points: &[(&Point, Shifts)],
        params: &WidthParams,
        bounds: &mut [f32],
        _sums: &mut ColumnSums,
        effort: &mut Effort,
    ) -> Result<()> {
        if let Ok(points) = <[(&Point, Shifts); ROWS_IN_A_PASS]>::try_from(points) {
            let (rows, shifts) = (points.map(|point| &point.0.narrow), points.map(|point| point.1));
            effort.bytes += self.narrow.bytes_in_use();
            dispatch!(self.shape.level, |lanes| self
                .narrow
                .bound(lanes, rows, shifts, params, bounds));
            return Ok(());
        }
        for (point, bounds) in points.iter().zip(bounds.chunks_mut(bounds.len() / points.len())) {
            let (rows, shifts) = ([&point.0.narrow], [point.1]);
            effort.bytes += self.narrow.bytes_in_use();
            dispatch!(self.shape.level, |lanes| self
                .narrow
                .bound(lanes, rows, shifts, params, bounds));
        }
        Ok(())
    }

    #[inline]
    fn place(&mut self, buffers: &mut StepBuffers, watch: &mut Watch) -> Result<bool> {
        for &index in &buffers.indices {
            self.runs.unshare(index)?;
            watch.spend(self.shape.label_work(0) / 4)?;
        }
        Ok(true)
    }

    fn unshare_all(&mut self) -> Result<()> {
        self.runs.unshare_all()
    }

    #[inline]
    fn step(
        &mut self,
        rule: impl Fn(usize, Moments) -> Step,
        StepBuffers { point, indices, quads, .. }: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        quads.resize(3 * self.groups, Quad::ZERO);
        let row = stamp_of(&point.x);
        Memo::with_last(self.source(), &point.x, |memo| {
            for (i, &index) in indices.iter().enumerate() {
                self.sketches[index].note_step();
                let product = memo.and_then(|memo| memo.find(self.stamps.all()[index]));
                dispatch!(self.shape.level, |lanes| {
                    let mut factor = FactorMut::new(self.runs.get_mut(index), self.groups);
                    let step = factor.step(
                        lanes,
                        (1.0, &point.x),
                        product,
                        |moments| rule(i, moments),
                        quads,
                    );
                    self.stamps.note_step(index, row, step);
                    factor.head.steps_to_measure -= 1.0;
                    factor.measure_ceiling(lanes, self.shape.features, &self.shape.prior);
                    self.narrow.set(lanes, index, &factor.view());
                });
                watch.spend(self.shape.label_work(0))?;
            }
            Ok(())
        })
    }
}
