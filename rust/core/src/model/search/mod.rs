//! One row's search for its best labels: what is asked, and the answer so far. A store may pass
//! over any label that a bound rules out, so the result is that of scoring every label exactly.

mod draw;
mod fresh;
mod ranking;
mod ruled;
mod top;

use std::sync::Arc;

pub(crate) use draw::Draws;
pub(crate) use fresh::Fresh;
pub(crate) use ranking::{BySlot, Groups, NO_GROUP, Values};
pub(crate) use top::{Candidate, Top};

use super::memo::Memo;
use super::offsets::Offsets;
use super::point::Point;
use crate::catalogue::{LabelKey, Slot};
use crate::rule::{LogShows, Moments, WidthParams};
use crate::scaling::Scaled;

/// Which labels may be chosen. The slots ascend and are distinct.
#[derive(Debug, Clone, Default)]
pub(crate) enum Filter {
    #[default]
    Any,
    Only(Arc<Vec<Slot>>),
    Except(Arc<Vec<Slot>>),
}

impl Filter {
    /// How many of a catalogue's labels it allows.
    pub fn count(&self, labels: usize) -> usize {
        match self {
            Self::Any => labels,
            Self::Only(slots) => slots.len(),
            Self::Except(slots) => labels - slots.len(),
        }
    }

    #[inline]
    pub fn allows(&self, slot: Slot) -> bool {
        match self {
            Self::Any => true,
            Self::Only(slots) => slots.binary_search(&slot).is_ok(),
            Self::Except(slots) => slots.binary_search(&slot).is_err(),
        }
    }
}

/// What is added to a label's margin.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Bonus {
    /// Its width.
    #[default]
    Width,
    /// Its width times a normal draw N.
    Drawn(Draws),
    /// Its width times (1 + N)/3.
    DrawnAbove(Draws),
    None,
}

/// One row's search: what is asked, and in `top` the answer so far.
#[derive(Default)]
pub(crate) struct Search {
    pub row: Scaled,
    pub point: Point,
    pub offsets: Offsets,
    pub params: WidthParams,
    pub bonus: Bonus,
    pub filter: Filter,
    pub values: Option<Values>,
    /// Equal scores go in label order, from the label with this serial, wrapping round.
    pub first_serial: u64,
    pub top: Top,
    pub memo: Memo,
}

impl Bonus {
    pub fn is_drawn(self) -> bool {
        matches!(self, Self::Drawn(_) | Self::DrawnAbove(_))
    }

    /// The multiple of its width that a label gets.
    #[inline]
    pub(super) fn multiple(self, hash: u64) -> f64 {
        match self {
            Self::Width => 1.0,
            Self::Drawn(draws) => draws.normal(hash),
            Self::DrawnAbove(draws) => (1.0 + draws.normal(hash)) / 3.0,
            Self::None => 0.0,
        }
    }

    /// At least that multiple, and at least 0.
    #[inline]
    pub(super) fn ceiling(self, hash: u64) -> f32 {
        match self {
            Self::Drawn(draws) => draws.ceiling(hash),
            Self::DrawnAbove(draws) => (1.0 + draws.ceiling(hash)) * 0.333_334,
            _ => self.multiple(hash) as f32,
        }
    }
}

impl Search {
    /// Whether to look at the eligible labels one by one, each for `cost` times what it takes to
    /// bound one of `labels` together. Pair features leave no choice.
    #[inline]
    pub(super) fn is_listed(&self, labels: usize, cost: usize) -> bool {
        matches!(&self.filter, Filter::Only(slots) if cost * slots.len() < labels || self.offsets.pairs.is_some())
    }

    /// A score below which this label cannot enter.
    #[inline]
    pub(super) fn score_floor(&self, slot: Slot) -> f64 {
        let threshold = self.top.threshold_for(slot);
        self.values.as_ref().map_or(threshold, |values| values.score_floor(slot, threshold))
    }

    /// Every exact score comes from here. The moments include the offset's.
    #[inline]
    pub fn candidate(
        &self,
        key: LabelKey,
        log_shows: LogShows,
        multiple: f64,
        moments: Moments,
    ) -> Candidate {
        let margin = self.params.margin(moments.margin);
        let width = self.params.width(moments.spread, log_shows);
        // Adding 0 turns −0 into 0, which it must tie with.
        let score = margin + multiple * width + 0.0;
        let turn = key.serial.wrapping_sub(self.first_serial);
        let rank = self.values.as_ref().map_or(score, |values| values.rank(key.slot, score));
        Candidate { rank, score, turn, margin, width, slot: key.slot }
    }
}
