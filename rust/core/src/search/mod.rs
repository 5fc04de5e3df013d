//! Finds a row's best labels: a cheap bound for each, then exact scores for those that could win.
//! The result is that of scoring every label exactly.

mod draw;
mod fresh;
mod prune;
mod top;
mod wave;

use std::sync::Arc;

pub(crate) use draw::Draws;
pub(crate) use prune::Workspace;
pub(crate) use top::{Candidate, Top};

use crate::catalogue::{Slot, Tag};
use crate::rule::{Gauge, Moments};
use crate::store::Point;

/// What searches cost, for benchmarks.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effort {
    /// Widths that were worked out in full.
    pub exact: usize,
    /// Widths that were begun and given up.
    pub abandoned: usize,
    /// Bytes of the model that were read.
    pub bytes: usize,
}

impl Effort {
    #[inline(always)]
    pub(crate) fn count(&mut self, finished: bool, bytes: usize) {
        self.exact += usize::from(finished);
        self.abandoned += usize::from(!finished);
        self.bytes += bytes;
    }
}

/// Which labels may be chosen. The slots ascend and are distinct.
#[derive(Debug, Clone, Default)]
pub(crate) enum Filter {
    #[default]
    Any,
    Only(Arc<[Slot]>),
    Except(Arc<[Slot]>),
}

/// What is added to a label's margin.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Bonus {
    /// Its width.
    #[default]
    Width,
    /// Its width times a normal draw.
    Drawn(Draws),
    None,
}

/// One row's search: what is asked, and in `top` the answer so far.
#[derive(Default)]
pub(crate) struct Search {
    pub point: Point,
    pub gauge: Gauge,
    pub bonus: Bonus,
    pub filter: Filter,
    /// Equal scores go in label order, from the label with this stamp, wrapping round.
    pub first_stamp: u64,
    pub top: Top,
}

impl Bonus {
    /// The multiple of its width that a label gets.
    #[inline]
    fn multiple(self, key: u64) -> f64 {
        match self {
            Self::Width => 1.0,
            Self::Drawn(draws) => draws.normal(key),
            Self::None => 0.0,
        }
    }

    /// At least that multiple, and at least 0.
    #[inline]
    fn ceiling(self, key: u64) -> f32 {
        match self {
            Self::Drawn(draws) => draws.ceiling(key),
            _ => self.multiple(key) as f32,
        }
    }
}

impl Search {
    /// Every exact score comes from here.
    #[inline]
    fn candidate(&self, tag: Tag, age: f64, multiple: f64, moments: Moments) -> Candidate {
        let margin = self.gauge.margin(moments.margin);
        let width = self.gauge.width(moments.spread, age);
        // Adding 0 turns −0 into 0, which it must tie with.
        let score = margin + multiple * width + 0.0;
        let turn = tag.stamp.wrapping_sub(self.first_stamp);
        Candidate { score, turn, margin, width, slot: tag.slot }
    }
}
