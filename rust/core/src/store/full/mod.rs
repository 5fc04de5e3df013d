//! Full covariances, by label.

mod ceiling;
pub(crate) mod factor;
mod narrow;
mod runs;
mod sketch;

use hashbrown::HashMap;

use super::{Point, ROWS_IN_A_PASS, retain_seated};
use crate::error::{out_of_memory, reserve};
use crate::rule::{Gauge, Moments, Prior, Step};
use crate::simd::{Lanes, Level, Quad, dispatch, flat_mut};
use crate::{Effort, Result, Watch, vec_with_room};
use factor::{Factor, FactorMut};
use narrow::{Narrow, NarrowRow};
use runs::Runs;
use sketch::Sketch;

/// A smaller `keep` is applied in parts: one decay loses about −log₁₀ √keep digits.
const LEAST_KEEP: f64 = 1e-8;

pub(crate) struct Full {
    pub(super) level: Level,
    features: usize,
    groups: usize,
    prior: Prior,
    runs: Runs,
    sketches: Vec<Sketch>,
    narrow: Narrow,
    journal: Option<Journal>,
}

/// The labels that had seats when a transaction began, as they were before their first change.
struct Journal {
    seats: usize,
    runs: HashMap<usize, Vec<Quad>>,
}

#[derive(Default)]
pub(super) struct Prepared {
    x: Vec<Quad>,
    /// ‖x‖² from each quad on, and a last 0.
    tails: Vec<f64>,
    narrow: NarrowRow,
}

#[derive(Default)]
pub(super) struct Scratch(Vec<Quad>);

impl Full {
    pub(super) fn new(features: usize, prior: Prior, level: Level) -> Self {
        let groups = features.div_ceil(4);
        let narrow = Narrow::new(groups);
        Self {
            level,
            features,
            groups,
            prior,
            runs: Runs::new(factor::quads(groups)),
            sketches: Vec::new(),
            narrow,
            journal: None,
        }
    }

    #[inline(always)]
    pub fn factor(&self, seat: usize) -> Factor<'_> {
        Factor::new(self.runs.get(seat), self.groups)
    }

    pub(super) fn prepare(&self, point: &mut Point) {
        let Prepared { x, tails, narrow } = &mut point.full;
        x.clear();
        x.resize(self.groups, Quad::ZERO);
        let values = &mut flat_mut(x)[..self.features];
        if point.scaled.values.len() == values.len() {
            values.copy_from_slice(&point.scaled.values);
        } else {
            point.scaled.entries().for_each(|(column, value)| values[column as usize] = value);
        }
        tails.resize(self.groups + 1, 0.0);
        tails[self.groups] = 0.0;
        dispatch!(self.level, |lanes| {
            let mut sum = 0.0;
            for (tail, &x) in tails[..self.groups].iter_mut().zip(&*x).rev() {
                sum += lanes.mul(x, x).sum();
                *tail = sum;
            }
            narrow.set(lanes, x, sum);
        });
    }

    pub(super) fn prior_moments(&self, point: &Point) -> Moments {
        let spread = factor::prior_spread(&self.prior, &point.full.x);
        Moments { margin: self.prior.intercept, spread }
    }

    /// The columns from j on add zᵀSz to q, where S is the covariance of those weights given the
    /// earlier ones. That is at most λ times the rest of ‖x‖², which is when to give up.
    #[inline]
    pub(super) fn moments(
        &self,
        seat: usize,
        point: &Point,
        needed: impl FnOnce(f64) -> f64,
        effort: &mut Effort,
    ) -> Option<Moments> {
        let (Prepared { x, tails, narrow }, sketch) = (&point.full, &self.sketches[seat]);
        let mut skipped = 0;
        let moments = dispatch!(self.level, |lanes| 'kernel: {
            let factor = self.factor(seat);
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
            let spread = factor.spread(lanes, lead, x, go_on, |_, _| ());
            if skipped < x.len() && spread.is_none_or(|spread| spread < needed) {
                sketch.note_loss(lanes, &factor);
            }
            spread.map(|spread| Moments { margin, spread })
        });
        effort.count(moments.is_some(), 32 * factor::quads(x.len()) - 64 * skipped * (skipped + 1));
        moments
    }

    pub(super) fn moments_together<const N: usize>(
        &self,
        seat: usize,
        points: [&Point; N],
    ) -> [Moments; N] {
        let xs = points.map(|point| &point.full.x[..]);
        dispatch!(self.level, |lanes| self.factor(seat).moments_together(lanes, xs))
    }

    pub fn margin(&self, seat: usize, point: &Point) -> f64 {
        dispatch!(self.level, |lanes| self.factor(seat).margin(lanes, &point.full.x))
    }

    pub(super) fn ceiling(&self, seat: usize, point: &Point, effort: &mut Effort) -> Moments {
        let Prepared { x, tails, .. } = &point.full;
        effort.bytes += 32 * (1 + 2 * x.len());
        dispatch!(self.level, |lanes| {
            let factor = self.factor(seat);
            let (head, lead) = (factor.head, factor.lead(lanes, 1.0, x));
            let spread = head.intercept_variance * lead * lead + head.ceiling * tails[0];
            Moments { margin: factor.margin(lanes, x), spread }
        })
    }

    #[inline]
    pub(super) fn expect(&self, seat: usize, whole: bool) {
        // Beyond a few kilobytes the CPU foresees the rest of a run by itself.
        let quads = if whole { 170 } else { 2 * self.groups.min(16) + 1 };
        self.prefetch(self.runs.get(seat), quads);
    }

    #[inline]
    pub(super) fn has_sketch(&self, seat: usize) -> bool {
        self.sketches[seat].exists()
    }

    #[inline(always)]
    pub(super) fn expect_place(&self, lanes: impl Lanes, seat: usize) {
        lanes.prefetch(self.runs.place(seat));
        lanes.prefetch(&self.sketches[seat]);
    }

    #[inline]
    pub(super) fn expect_point(&self, point: &Point) {
        self.prefetch(&point.full.x, 32);
    }

    #[inline]
    fn prefetch(&self, quads: &[Quad], most: usize) {
        let lines = quads.iter().take(most).step_by(2);
        dispatch!(self.level, |lanes| lines.for_each(|quad| lanes.prefetch(quad)));
    }

    pub(super) fn bound_all(
        &self,
        points: &[&Point],
        gauge: &Gauge,
        bounds: &mut [f32],
        effort: &mut Effort,
    ) {
        if let Ok(points) = <[&Point; ROWS_IN_A_PASS]>::try_from(points) {
            let rows = points.map(|point| &point.full.narrow);
            effort.bytes += self.narrow.bytes_in_use();
            return dispatch!(self.level, |lanes| self.narrow.bound(lanes, rows, gauge, bounds));
        }
        for (point, bounds) in points.iter().zip(bounds.chunks_mut(bounds.len() / points.len())) {
            let rows = [&point.full.narrow];
            effort.bytes += self.narrow.bytes_in_use();
            dispatch!(self.level, |lanes| self.narrow.bound(lanes, rows, gauge, bounds));
        }
    }

    pub(super) fn grow(&mut self, count: usize, watch: &mut Watch) -> Result<()> {
        let quads = factor::quads(self.groups);
        // The system grants any number of small requests and then kills the process, but it
        // refuses one large request that it could never meet.
        if count * quads > 1 << 22 {
            std::hint::black_box(vec_with_room::<Quad>(count * quads, "covariances")?);
        }
        reserve(&mut self.sketches, count, "labels")?;
        self.narrow.reserve(self.runs.len() + count)?;
        for _ in 0..count {
            self.runs.push()?;
            self.sketches.push(Sketch::default());
            self.narrow.resize(self.runs.len());
            self.start_over(self.runs.len() - 1);
            watch.spend(self.label_work())?;
        }
        Ok(())
    }

    /// Sets a seat to the prior.
    fn start_over(&mut self, seat: usize) {
        self.runs.get_mut(seat).fill(Quad::ZERO);
        let mut factor = FactorMut::new(self.runs.get_mut(seat), self.groups);
        factor.set_prior(&self.prior);
        factor.reset_ceiling(self.features, &self.prior, 0);
        self.copy_narrow(seat);
    }

    /// Lets `fill` write the state of a label that has taken `steps` steps.
    pub fn restore(
        &mut self,
        seat: usize,
        steps: u64,
        fill: impl FnOnce(&mut FactorMut) -> Result<()>,
    ) -> Result<()> {
        let mut factor = FactorMut::new(self.runs.get_mut(seat), self.groups);
        fill(&mut factor)?;
        factor.reset_ceiling(self.features, &self.prior, steps);
        dispatch!(self.level, |lanes| factor.measure_ceiling(lanes, self.features, &self.prior));
        self.copy_narrow(seat);
        Ok(())
    }

    /// Brings a seat's narrow copies in line with a state that has changed in any way.
    fn copy_narrow(&mut self, seat: usize) {
        self.sketches[seat].clear();
        let factor = Factor::new(self.runs.get(seat), self.groups);
        dispatch!(self.level, |lanes| self.narrow.set(lanes, seat, &factor));
    }

    pub(super) fn truncate(&mut self, seats: usize) {
        self.runs.truncate(seats);
        self.sketches.truncate(seats);
        self.narrow.resize(seats);
    }

    pub(super) fn close_ranks(&mut self, moves: &[Option<u32>]) {
        retain_seated(&mut self.sketches, moves);
        self.runs.close_ranks(moves);
        self.narrow.resize(self.runs.len());
        let first_moved = moves.iter().position(Option::is_none).unwrap_or(moves.len());
        (first_moved..self.runs.len()).for_each(|seat| self.copy_narrow(seat));
    }

    #[inline]
    pub(super) fn learn(
        &mut self,
        seats: &[usize],
        point: &Point,
        rule: impl Fn(usize, Moments) -> Step,
        Scratch(scratch): &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        scratch.resize(3 * self.groups, Quad::ZERO);
        for (i, &seat) in seats.iter().enumerate() {
            self.record(seat)?;
            self.sketches[seat].note_step();
            dispatch!(self.level, |lanes| {
                let mut factor = FactorMut::new(self.runs.get_mut(seat), self.groups);
                factor.step(lanes, 1.0, &point.full.x, |moments| rule(i, moments), scratch);
                factor.head.steps_to_measure -= 1.0;
                factor.measure_ceiling(lanes, self.features, &self.prior);
                self.narrow.set(lanes, seat, &factor.view());
            });
            watch.spend(self.label_work())?;
        }
        Ok(())
    }

    pub(super) fn decay(&mut self, keep: f64, watch: &mut Watch) -> Result<()> {
        let (mut scratch, d, prior) =
            (vec![Quad::ZERO; 4 * self.groups], self.features, self.prior);
        for seat in 0..self.runs.len() {
            self.record(seat)?;
            if keep == 0.0 {
                self.start_over(seat);
                continue;
            }
            let (mut left, work) = (keep, self.label_work());
            while left < 1.0 {
                let part = left.max(LEAST_KEEP);
                left /= part;
                let mut factor = FactorMut::new(self.runs.get_mut(seat), self.groups);
                let pause = || watch.spend(work);
                dispatch!(self.level, |lanes| {
                    factor.decay(lanes, part, d, &prior, &mut scratch, pause)
                })?;
                factor.decay_ceiling(part, &prior);
            }
            self.copy_narrow(seat);
        }
        Ok(())
    }

    pub(super) fn begin(&mut self) {
        self.journal = Some(Journal { seats: self.runs.len(), runs: HashMap::new() });
    }

    #[inline]
    fn record(&mut self, seat: usize) -> Result<()> {
        let Some(journal) = &mut self.journal else { return Ok(()) };
        if seat < journal.seats && !journal.runs.contains_key(&seat) {
            let what = "the record that undoes a batch";
            let mut copy = vec_with_room(self.runs.get(seat).len(), what)?;
            copy.extend_from_slice(self.runs.get(seat));
            journal.runs.try_reserve(1).map_err(|_| out_of_memory::<Vec<Quad>>(seat, what))?;
            journal.runs.insert(seat, copy);
        }
        Ok(())
    }

    pub(super) fn end(&mut self, undo: bool) {
        for (seat, run) in self.journal.take().filter(|_| undo).into_iter().flat_map(|j| j.runs) {
            self.runs.get_mut(seat).copy_from_slice(&run);
            self.copy_narrow(seat);
        }
    }

    pub(super) fn label_work(&self) -> usize {
        200 + 8 * factor::quads(self.groups)
    }

    pub(super) fn nbytes(&self) -> usize {
        self.runs.nbytes()
            + self.sketches.iter().map(Sketch::nbytes).sum::<usize>()
            + self.sketches.capacity() * size_of::<Sketch>()
            + self.narrow.bytes_in_use()
    }
}
