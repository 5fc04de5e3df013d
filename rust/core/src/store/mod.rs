//! The weights w and covariance P of every seated label.

mod bound;
pub(crate) mod diagonal;
pub(crate) mod full;

pub(crate) use bound::{LANES, ROWS_IN_A_PASS, round_up};

use crate::rule::{Gauge, Moments, Prior, Step};
use crate::scaling::Scaled;
use crate::simd::{Lanes, Level};
use crate::{Effort, Result, Watch};
use diagonal::Diagonal;
use full::Full;

/// A scaled row, with what a store works out once for all labels.
#[derive(Default)]
pub(crate) struct Point {
    pub scaled: Scaled,
    full: full::Prepared,
    diagonal: diagonal::Prepared,
}

/// Buffers that outlive a call, so that the next allocates nothing.
#[derive(Default)]
pub(crate) struct Scratch {
    full: full::Scratch,
    diagonal: diagonal::Scratch,
}

pub(crate) enum Store {
    Full(Full),
    Diagonal(Diagonal),
}

/// Keeps the items, one for each seat, whose seats have somewhere to move to.
fn retain_seated<T>(items: &mut Vec<T>, moves: &[Option<u32>]) {
    let mut moves = moves.iter();
    items.retain(|_| moves.next().is_some_and(Option::is_some));
}

/// Runs the same expression on either store.
macro_rules! either {
    ($store:expr, $inner:ident => $call:expr) => {
        match $store {
            Store::Full($inner) => $call,
            Store::Diagonal($inner) => $call,
        }
    };
}

impl Store {
    pub fn new(features: usize, prior: Prior, diagonal: bool, level: Level) -> Self {
        if diagonal {
            Self::Diagonal(Diagonal::new(prior, level))
        } else {
            Self::Full(Full::new(features, prior, level))
        }
    }

    pub fn is_diagonal(&self) -> bool {
        matches!(self, Self::Diagonal(_))
    }

    pub fn level(&self) -> Level {
        either!(self, store => store.level)
    }

    pub fn set_level(&mut self, level: Level) {
        either!(self, store => store.level = level);
    }

    /// Completes a point whose scaled row has just been written.
    pub fn prepare(&self, point: &mut Point) {
        either!(self, store => store.prepare(point));
    }

    /// The moments of a label at the prior, to the bit what a seated one at the prior has.
    pub fn prior_moments(&self, point: &Point) -> Moments {
        either!(self, store => store.prior_moments(point))
    }

    /// A label's exact moments. Given its margin, `needed` says what spread would make it of
    /// interest; the answer may be `None` if it is certain to have less.
    #[inline]
    pub fn moments(
        &self,
        seat: usize,
        point: &Point,
        needed: impl FnOnce(f64) -> f64,
        effort: &mut Effort,
    ) -> Option<Moments> {
        match self {
            Self::Full(store) => store.moments(seat, point, needed, effort),
            Self::Diagonal(store) => Some(store.moments(seat, point, effort)),
        }
    }

    /// A label's exact margin, and at least its spread.
    pub fn ceiling(&self, seat: usize, point: &Point, effort: &mut Effort) -> Moments {
        match self {
            Self::Full(store) => store.ceiling(seat, point, effort),
            Self::Diagonal(store) => store.moments(seat, point, effort),
        }
    }

    /// A label's exact moments for several rows, for less than each would cost alone.
    #[inline]
    pub fn moments_together<const N: usize>(
        &self,
        seat: usize,
        points: [&Point; N],
    ) -> [Moments; N] {
        match self {
            Self::Full(store) => store.moments_together(seat, points),
            Self::Diagonal(store) => {
                points.map(|point| store.moments(seat, point, &mut Effort::default()))
            }
        }
    }

    /// Says that a label's margin is about to be read, and its width too if `whole`.
    #[inline]
    pub fn expect(&self, seat: usize, whole: bool) {
        if let Self::Full(store) = self {
            store.expect(seat, whole);
        }
    }

    /// Whether a label that will not get in can be dismissed without reading its covariance.
    #[inline]
    pub fn has_sketch(&self, seat: usize) -> bool {
        matches!(self, Self::Full(store) if store.has_sketch(seat))
    }

    /// Says that a label is soon to be [`expect`](Self::expect)ed.
    #[inline(always)]
    pub fn expect_place(&self, lanes: impl Lanes, seat: usize) {
        if let Self::Full(store) = self {
            store.expect_place(lanes, seat);
        }
    }

    /// Says that a point is about to be read.
    #[inline]
    pub fn expect_point(&self, point: &Point) {
        if let Self::Full(store) = self {
            store.expect_point(point);
        }
    }

    /// For each point, `bounds` holds a number c ≥ 0 for every seat, padded to whole [`LANES`].
    /// Each is replaced by at least margin + c·width, the width being without its boost.
    pub fn bound_all(
        &self,
        points: &[&Point],
        gauge: &Gauge,
        bounds: &mut [f32],
        scratch: &mut Scratch,
        effort: &mut Effort,
    ) {
        match self {
            Self::Full(store) => store.bound_all(points, gauge, bounds, effort),
            Self::Diagonal(store) => {
                for (point, bounds) in
                    points.iter().zip(bounds.chunks_mut(bounds.len() / points.len()))
                {
                    store.bound_all(point, gauge, bounds, &mut scratch.diagonal, effort);
                }
            }
        }
    }

    /// Adds `count` seats at the prior. After an error, [`truncate`](Self::truncate).
    pub fn grow(&mut self, count: usize, watch: &mut Watch) -> Result<()> {
        match self {
            Self::Full(store) => store.grow(count, watch),
            Self::Diagonal(store) => store.grow(count),
        }
    }

    pub fn truncate(&mut self, seats: usize) {
        either!(self, store => store.truncate(seats));
    }

    /// Moves every seat down to where `moves` says, and drops the others.
    pub fn close_ranks(&mut self, moves: &[Option<u32>]) {
        either!(self, store => store.close_ranks(moves));
    }

    /// Takes, for the i-th of distinct `seats`, the step that `rule(i, moments)` gives.
    ///
    /// Outside a transaction, and with a watch that cannot stop it, an error changes nothing.
    #[inline]
    pub fn learn(
        &mut self,
        seats: &[usize],
        point: &mut Point,
        rule: impl Fn(usize, Moments) -> Step,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        match self {
            Self::Full(store) => store.learn(seats, point, rule, &mut scratch.full, watch),
            Self::Diagonal(store) => store.learn(seats, point, rule, &mut scratch.diagonal, watch),
        }
    }

    /// Counts all past evidence `keep` times.
    pub fn decay(&mut self, keep: f64, watch: &mut Watch) -> Result<()> {
        match self {
            Self::Full(store) => store.decay(keep, watch),
            Self::Diagonal(store) => {
                store.decay(keep);
                Ok(())
            }
        }
    }

    /// Starts to record the state of each label before its first change.
    pub fn begin(&mut self) {
        either!(self, store => store.begin());
    }

    /// Ends the record, having put back what it holds if `undo`.
    pub fn end(&mut self, undo: bool) {
        either!(self, store => store.end(undo));
    }

    /// Roughly the multiply-adds of one label's step or exact width, for a row of `stored` values.
    pub fn label_work(&self, stored: usize) -> usize {
        match self {
            Self::Full(store) => store.label_work(),
            Self::Diagonal(_) => 40 * (stored + 2),
        }
    }

    pub fn nbytes(&self) -> usize {
        either!(self, store => store.nbytes())
    }
}
