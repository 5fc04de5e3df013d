//! Choosing many slates, in blocks of rows that are shared out among threads.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::Learner;
use super::compose::{Given, Way};
use crate::base::memory::check_total;
use crate::base::{Id, Result, Watch, ensure};
use crate::input::{Matrix, Row};
use crate::model::search::Filter;
use crate::model::{Job, Split};
use crate::policy::{Block, Explore, Request, Rules};
use crate::slate::{Length, Pick, Ragged};

/// How long the threads take new blocks before the watch is asked whether to go on.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// One value for all rows, or one for each.
#[derive(Debug, Clone)]
pub enum PerRow<T> {
    All(T),
    Each(Vec<T>),
}

impl<T> PerRow<T> {
    pub fn get(&self, row: usize) -> &T {
        match self {
            Self::All(value) => value,
            Self::Each(values) => &values[row],
        }
    }

    fn values(&self) -> &[T] {
        match self {
            Self::All(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }

    /// Refuses values for another number of rows.
    pub fn check(&self, name: &str, rows: usize) -> Result<()> {
        if let Self::Each(values) = self {
            ensure!(values.len() == rows, "{name} has {} rows, but X has {rows}", values.len());
        }
        Ok(())
    }
}

/// A [`Request`] for many rows.
#[derive(Debug, Clone)]
pub struct Batch {
    pub size: PerRow<Option<usize>>,
    pub eligible: PerRow<Option<Vec<Id>>>,
    pub exclude: PerRow<Option<Vec<Id>>>,
    /// For each row, a row for each of its eligible labels.
    pub pairs: Option<Ragged<Row>>,
    pub explore: Explore,
    pub epsilon: f64,
    pub seed: u64,
    pub rules: PerRow<Rules>,
    pub propensities: bool,
    /// `None` for as many as there are cores, if there is work for them.
    pub threads: Option<usize>,
}

impl Batch {
    fn way(&self) -> Way {
        let Self { explore, epsilon, seed, propensities, .. } = *self;
        Way { explore, epsilon, seed, propensities }
    }

    /// The request of one of its rows, but that a sample's draws are those of the first.
    pub fn request(&self, row: usize) -> Request {
        let Way { explore, epsilon, seed, propensities } = self.way();
        Request {
            size: *self.size.get(row),
            eligible: self.eligible.get(row).clone(),
            exclude: self.exclude.get(row).clone(),
            pairs: self.pairs.as_ref().map(|pairs| pairs.get(row).to_vec()),
            rules: self.rules.get(row).clone(),
            explore,
            epsilon,
            seed,
            propensities,
        }
    }

    /// Refuses arguments for another number of rows.
    pub fn check(&self, rows: usize) -> Result<()> {
        self.size.check("size", rows)?;
        self.eligible.check("eligible", rows)?;
        self.exclude.check("exclude", rows)?;
        self.rules.check("a rule", rows)?;
        if let Some(pairs) = &self.pairs {
            ensure!(pairs.len() == rows, "pairs has {} rows, but X has {rows}", pairs.len());
        }
        ensure!(self.threads != Some(0), "threads is 0: it must be at least 1");
        self.way().check()
    }
}

/// Joins blocks' slates in the order of their rows, as they come, so that no thread is left to do
/// it all at the end.
#[derive(Default)]
struct InOrder {
    slates: Ragged<Pick>,
    /// By first row, the blocks that wait for earlier ones, and those that failed.
    waiting: BTreeMap<usize, Result<Ragged<Pick>>>,
}

impl InOrder {
    /// Returns whether all is well so far.
    fn add(&mut self, start: usize, block: Result<Ragged<Pick>>) -> bool {
        let fine = block.is_ok();
        self.waiting.insert(start, block);
        while let Some(block) = self.waiting.remove(&self.slates.len()) {
            if let Err(error) = block.and_then(|block| self.slates.append(block)) {
                self.waiting.insert(self.slates.len(), Err(error));
                return false;
            }
        }
        fine
    }

    /// Blocks are taken in order and each is finished, so the first error is the first row's.
    fn finish(self) -> Result<Ragged<Pick>> {
        self.waiting.into_values().find(Result::is_err).unwrap_or(Ok(self.slates))
    }
}

impl Learner {
    /// What [`select`](Self::select) gives for each row, but that a sample draws anew for each.
    pub fn select_many(
        &self,
        rows: &Matrix,
        batch: &Batch,
        watch: &mut Watch,
    ) -> Result<Ragged<Pick>> {
        let count = rows.rows();
        self.inputs.row.check_columns("X", rows)?;
        batch.check(count)?;
        if let PerRow::All(size) = batch.size {
            self.wanted(size)?;
        }
        let shared = match (&batch.eligible, &batch.exclude) {
            (PerRow::All(only), PerRow::All(not)) => {
                Some(self.filter(only.as_deref(), not.as_deref())?)
            }
            _ => None,
        };
        self.check_room(count, batch, shared.as_ref())?;

        let (stored, row_work) = (rows.mean_stored(), self.row_work(rows, batch));
        let job = Job {
            rows: count,
            stored,
            answers: 0,
            bounded: self.bounded_labels(),
            row_work,
            threads: batch.threads,
        };
        let Split { rows: size, callers, threads } =
            self.model.store.split(&self.model.shown, &job);

        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let done = Mutex::new(InOrder::default());
        let run = |block: &mut Block, until: Option<Instant>| {
            while !failed.load(Relaxed) && until.is_none_or(|until| Instant::now() < until) {
                let start = next.fetch_add(size, Relaxed);
                if start >= count {
                    break;
                }
                let span = start..count.min(start + size);
                let slates = self.select_block(rows, span, batch, shared.as_ref(), threads, block);
                let fine = done.lock().unwrap_or_else(PoisonError::into_inner).add(start, slates);
                failed.fetch_or(!fine, Relaxed);
            }
        };
        let mut own = Block::default();
        // The watch is asked only while no helper runs. It may fork, and the child would wait for
        // ever for helpers that it does not have.
        loop {
            let until = watch.can_stop().then(|| Instant::now() + POLL_INTERVAL);
            let help = || run(&mut Block::default(), until);
            thread::scope(|scope| {
                for _ in 1..callers {
                    // Where the system refuses a thread, the others do its share.
                    let _ = thread::Builder::new().spawn_scoped(scope, help);
                }
                run(&mut own, until);
            });
            if failed.load(Relaxed) || next.load(Relaxed) >= count {
                break;
            }
            watch.spend(usize::MAX)?;
        }
        done.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
    }

    /// The labels for which a search bounds label features.
    fn bounded_labels(&self) -> usize {
        self.model.rows.as_ref().filter(|_| self.inputs.pair.is_none()).map_or(0, |rows| rows.len())
    }

    /// Refuses a result that could never fit.
    fn check_room(&self, rows: usize, batch: &Batch, shared: Option<&Filter>) -> Result<()> {
        let left = shared.map_or(0, |filter| filter.count(self.catalogue.len()));
        let least = match (&self.options.length, &batch.size) {
            (Length::Fixed(usual), PerRow::All(size)) => size.unwrap_or(*usual),
            (Length::Fixed(_), PerRow::Each(_)) => 0,
            (Length::Chosen(costs), _) => costs.min_size,
        };
        let bytes = rows.saturating_mul(size_of::<usize>() + least.min(left) * size_of::<Pick>());
        if bytes > 1 << 27 {
            check_total(bytes, "slates")?;
        }
        Ok(())
    }

    /// Roughly the multiply-adds for one row of a batch.
    pub fn row_work(&self, rows: &Matrix, batch: &Batch) -> usize {
        let size = batch.size.values().iter().flatten().copied().max();
        let hardest = Request {
            size,
            explore: batch.explore,
            propensities: batch.propensities,
            rules: batch.rules.values().first().cloned().unwrap_or_default(),
            ..Request::default()
        };
        self.select_work(rows.mean_stored(), &hardest)
    }

    /// The slates of some rows of a batch. `shared` is the filter, if all rows have the same.
    fn select_block(
        &self,
        rows: &Matrix,
        span: Range<usize>,
        batch: &Batch,
        shared: Option<&Filter>,
        threads: usize,
        block: &mut Block,
    ) -> Result<Ragged<Pick>> {
        let filter = |i| match shared {
            Some(filter) => Ok(filter.clone()),
            None => self.filter(batch.eligible.get(i).as_deref(), batch.exclude.get(i).as_deref()),
        };
        if !batch.way().is_plain() || span.clone().any(|i| !batch.rules.get(i).is_empty()) {
            return self.compose_block(rows, span, batch, filter, threads, block);
        }
        let (mut row, params) = (Row::default(), self.width_params());
        let mut all_pairs = Vec::with_capacity(span.len());
        block.clear();
        for i in span {
            let mut add = || {
                rows.read(i, &mut row)?;
                let filter = filter(i)?;
                let pairs = self.pair_rows(
                    batch.eligible.get(i).as_deref(),
                    batch.pairs.as_ref().map(|pairs| pairs.get(i)),
                )?;
                let bonus = batch.explore.bonus(&self.options.rule, batch.seed, i);
                self.add_row(block, &row, params, bonus, (filter, &pairs), *batch.size.get(i))
                    .map(|()| pairs)
            };
            all_pairs.push(add().map_err(|error| error.in_row(i))?);
        }
        block.choose(&self.model, &self.catalogue, &self.options.length, threads)?;
        let mut slates = Ragged::default();
        for (slate, pairs) in block.slates().zip(&all_pairs) {
            self.note_length(slate.len());
            slates.push(self.picks(slate, pairs))?;
        }
        Ok(slates)
    }

    fn compose_block(
        &self,
        rows: &Matrix,
        span: Range<usize>,
        batch: &Batch,
        filter: impl Fn(usize) -> Result<Filter>,
        threads: usize,
        block: &mut Block,
    ) -> Result<Ragged<Pick>> {
        let (mut asks, mut slates) = (Vec::with_capacity(span.len()), Ragged::default());
        for number in span {
            let (eligible, pairs) = (
                batch.eligible.get(number).as_deref(),
                batch.pairs.as_ref().map(|pairs| pairs.get(number)),
            );
            let given = Given {
                number,
                size: *batch.size.get(number),
                eligible,
                pairs,
                rules: batch.rules.get(number),
            };
            let mut row = Row::default();
            let ask = rows
                .read(number, &mut row)
                .and_then(|()| self.ask(row, given, filter(number)?, batch.way(), asks.last()));
            asks.push(ask.map_err(|error| error.in_row(number))?);
        }
        for picks in self.compose(&asks, batch.way(), block, threads)? {
            slates.push(picks.into_iter())?;
        }
        Ok(slates)
    }
}
