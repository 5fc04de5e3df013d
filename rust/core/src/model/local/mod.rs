//! The store in this process's memory: full covariances by label, or diagonal ones by feature.

mod block;
mod column;
mod column_sums;
mod copies;
mod diagonal;
mod full;
mod kernels;
mod learn;
mod prune;
mod runs;
mod twins;
mod wave;
mod widen;

use crate::model::Refit;
use std::thread;

pub(crate) use diagonal::Diagonal;
pub(crate) use full::Full;
use kernels::Kernels;
use prune::Pruner;

use super::buffers::{Effort, SearchBuffers, StepBuffers};
use super::label_rows::LabelRows;
use super::memo::Memo;
use super::point::{Point, Shape};
use super::search::Search;
use super::shown::{ShownLabel, ShownLabels};
use super::store::{Garbage, Job, Lookup, Round, Split, Store};
use crate::base::simd::Level;
use crate::base::{Result, Watch};
use crate::catalogue::Slot;
use crate::linalg::bound::ROWS_IN_A_PASS;
use crate::rule::{Moments, Rule};

/// A block has about this many bounds, which stay in the cache, and at most this many rows.
const BLOCK_BOUNDS: usize = 1 << 18;
const BLOCK_ROWS: usize = 256;
/// A block's work is cut to a few hundredths of a second, so that a call can be stopped promptly.
const BLOCK_WORK: usize = 200_000_000;
/// Less work than this does not pay for starting a thread.
const THREAD_WORK: usize = 1_000_000;

pub(crate) enum Local {
    Full(Full),
    Diagonal(Diagonal),
}

/// Runs the same expression on either store.
macro_rules! either {
    ($store:expr, $inner:ident => $call:expr) => {
        match $store {
            Local::Full($inner) => $call,
            Local::Diagonal($inner) => $call,
        }
    };
}

impl Local {
    pub fn new(shape: Shape) -> Self {
        if shape.diagonal {
            Self::Diagonal(Diagonal::new(shape))
        } else {
            Self::Full(Full::new(shape))
        }
    }
}

impl Store for Local {
    fn shape(&self) -> &Shape {
        either!(self, store => &store.shape)
    }

    fn set_level(&mut self, level: Level) {
        either!(self, store => store.shape.level = level);
    }

    fn fork(&self) -> Result<Box<dyn Store>> {
        Ok(Box::new(match self {
            Self::Full(store) => Self::Full(store.fork()?),
            Self::Diagonal(store) => Self::Diagonal(store.fork()?),
        }))
    }

    fn restart(&self, shape: Shape, _rows: Option<&LabelRows>) -> Box<dyn Store> {
        Box::new(Self::new(shape))
    }

    fn split(&self, shown: &ShownLabels, job: &Job) -> Split {
        let useful = (job.rows.saturating_mul(job.row_work) / THREAD_WORK).max(1);
        let callers = match job.threads {
            _ if useful == 1 => 1,
            Some(threads) => threads.min(useful).min(256),
            None => thread::available_parallelism().map_or(1, usize::from).min(useful),
        };
        let cached = BLOCK_BOUNDS
            .div_ceil((shown.len() + 2 * job.bounded).max(1))
            .next_multiple_of(ROWS_IN_A_PASS);
        let most = cached.min(if self.shape().diagonal { 16 } else { BLOCK_ROWS });
        let rows = most.min(BLOCK_WORK / job.row_work.max(1)).min(job.rows.div_ceil(callers));
        Split { rows: rows.max(1), callers, threads: 1 }
    }

    fn search(
        &self,
        shown: &ShownLabels,
        rows: Option<&LabelRows>,
        searches: &mut [Search],
        _threads: usize,
        buffers: &mut SearchBuffers,
    ) -> Result<()> {
        if let (Self::Full(store), [search]) = (self, &mut *searches) {
            search.memo.begin(store.source(), &search.point.x);
        }
        let searched = either!(self, store => {
            for search in searches.iter_mut() { store.locate(&mut search.point); }
            Pruner { store, shown, rows }.search(searches, buffers)
        });
        if let [search] = searches {
            search.memo.end();
        }
        searched
    }

    fn moments(
        &self,
        shown: &ShownLabels,
        lookup: Lookup,
        watch: &mut Watch,
        visit: &mut dyn FnMut(usize, Slot, Moments),
    ) -> Result<()> {
        either!(self, store => look_up(store, shown, lookup, watch, visit))
    }

    fn add(
        &mut self,
        labels: &[ShownLabel],
        _rows: Option<&LabelRows>,
        watch: &mut Watch,
    ) -> Result<()> {
        match self {
            Self::Full(store) => store.add(labels.len(), watch),
            Self::Diagonal(store) => store.add(labels.len()),
        }
    }

    fn weights(&self, shown: &ShownLabels, slot: Slot) -> Result<Vec<(u32, f64)>> {
        let Some(index) = shown.index(slot) else { return Ok(Vec::new()) };
        let mut weights = Vec::new();
        either!(self, store => for weight in store.weights(index).filter(|weight| weight.1 != 0.0) {
            crate::base::reserve(&mut weights, 1, "weights")?;
            weights.push(weight);
        });
        weights.sort_unstable_by_key(|weight| weight.0);
        Ok(weights)
    }

    fn reshape(
        &mut self,
        features: usize,
        shown: &ShownLabels,
        _rows: Option<&LabelRows>,
        watch: &mut Watch,
    ) -> Result<()> {
        self.widen(features, shown, watch)
    }

    fn truncate(&mut self, len: usize) {
        either!(self, store => store.truncate(len));
    }

    fn make_room(
        &mut self,
        rule: &Rule,
        shown: &ShownLabels,
        rounds: &[Round],
        buffers: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        either!(self, store => learn::make_room(store, rule, shown, rounds, buffers, watch))
    }

    fn learn(
        &mut self,
        rule: &Rule,
        shown: &ShownLabels,
        rounds: &[Round],
        buffers: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        either!(self, store => learn::learn(store, rule, shown, rounds, buffers, watch))
    }

    fn decay(&mut self, keep: f64, frees: bool, watch: &mut Watch) -> Result<()> {
        match self {
            Self::Full(store) => store.decay(keep, watch),
            Self::Diagonal(store) => store.decay(keep, frees, watch),
        }
    }

    fn refit(&mut self, features: &[Refit]) -> Result<()> {
        either!(self, store => store.refit(features))
    }

    fn compact(&mut self, moves: &[Option<u32>]) -> Result<()> {
        either!(self, store => store.compact(moves))
    }

    fn tidy(&mut self) -> Option<Garbage> {
        if let Self::Full(store) = self { store.runs.tidy() } else { None }
    }

    fn is_untidy(&self) -> bool {
        matches!(self, Self::Full(store) if store.runs.is_untidy())
    }

    fn nbytes(&self) -> usize {
        either!(self, store => store.nbytes())
    }
}

fn look_up(
    store: &impl Kernels,
    shown: &ShownLabels,
    Lookup { rows, slots, spreads }: Lookup,
    watch: &mut Watch,
    visit: &mut dyn FnMut(usize, Slot, Moments),
) -> Result<()> {
    let (mut point, effort) = (Point::default(), &mut Effort::default());
    for (i, row) in rows.iter().enumerate() {
        store.shape().prepare(row, &mut point)?;
        store.locate(&mut point);
        let work = store.shape().label_work(row.values.len());
        let one = |index: usize| {
            let moments = if spreads {
                store
                    .moments(index, &point, |_| 0.0, effort, &mut Memo::default())
                    .unwrap_or_default()
            } else {
                store.ceiling(index, &point, effort)
            };
            visit(i, shown.labels()[index].key.slot, moments);
            watch.spend(work)
        };
        match slots {
            Some(slots) => slots.iter().filter_map(|&slot| shown.index(slot)).try_for_each(one)?,
            None => (0..shown.len()).filter(|&index| !shown.is_removed(index)).try_for_each(one)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
