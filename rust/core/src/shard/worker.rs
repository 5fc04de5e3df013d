//! A shard: it applies commands to its own labels, and answers queries about them.

use std::sync::{Arc, Mutex};
use std::thread;

use super::commands::{self, Command, NewRows};
use super::part::{self, Pieces};
use super::plan::{Plan, PlannedLabel};
use super::query::{self, ANSWER, Query};
use super::wire::owner;
use crate::base::codec::{Sink, Writer};
use crate::base::{Error, Result, Watch};
use crate::model::search::Search;
use crate::model::{Job, LearnBuffers, Lookup, Model, Offsets, SearchBuffers};

/// The weights and covariances of some of a driver's labels.
pub struct Shard {
    model: Model,
    number: usize,
    /// How many shards the labels are dealt to.
    among: usize,
}

impl Shard {
    /// The shard that a plan describes, from parts that hold its labels and perhaps others.
    pub fn new(plan: &[u8], pieces: Pieces) -> Result<Self> {
        let Plan { rule, features, diagonal, number, among, token, labels, rows } =
            Plan::read(plan)?;
        let mut model = Model::new(rule, features, diagonal);
        model.rows = rows.map(Arc::new);
        part::read(&mut model, token, &labels, pieces)?;
        Ok(Self { model, number, among })
    }

    /// Passes each piece of this shard's part to `sink`, given the driver's present plan for it.
    pub fn write_part(&self, plan: &[u8], sink: Sink) -> Result<()> {
        let (Plan { token, labels, .. }, shown) = (Plan::read(plan)?, &self.model.shown);
        let agrees = |label: &PlannedLabel| {
            shown.get(label.key.slot).is_some_and(|own| own.shows == label.shows)
        };
        if labels.len() != shown.count() || !labels.iter().all(agrees) {
            return Err(Error::Value(format!(
                "shard {} has not seen what its driver has",
                self.number
            )));
        }
        part::write(&self.model, token, self.number, &labels, sink)
    }

    /// The memory that the shard has allocated.
    pub fn nbytes(&self) -> usize {
        self.model.nbytes()
    }

    /// Applies a batch of commands. After an error, the shard must be built again.
    pub fn apply(&mut self, commands: &[u8]) -> Result<()> {
        let (mut buffers, watch) = (LearnBuffers::default(), &mut Watch::none());
        let Self { model, number, among } = self;
        commands::read(commands, [model.shape().features, model.label_features()], |command| {
            match command {
                Command::Restart { diagonal, label_scaler } => {
                    let rows = model
                        .rows
                        .as_ref()
                        .zip(label_scaler)
                        .map(|(rows, scaler)| Arc::new(rows.emptied(scaler)));
                    *model = model.restart(diagonal, rows);
                    Ok(())
                }
                Command::Reshape(features, labels) => {
                    let shown = &model.shown;
                    let held = (0..shown.len()).filter(|&index| !shown.is_removed(index));
                    let slots: Vec<_> = held.map(|index| shown.labels()[index].key.slot).collect();
                    model.reshape(features, labels, &slots, watch)
                }
                Command::Add(keys, rows) => {
                    for key in keys.into_iter().filter(|&key| owner(key, *among) == *number) {
                        model.add_counted(key, 0, 0.0)?;
                    }
                    set_own_rows(model, rows)
                }
                Command::Learn(mut round) => {
                    round.feedback.retain(|seen| model.shown.index(seen.slot).is_some());
                    let key = |_| unreachable!("every label that is left has been added");
                    model.learn(&mut [round], key, &mut buffers, watch)
                }
                Command::Decay { keep, frees } => model.store.decay(keep, frees, watch),
                Command::Change(leaving, rows) => {
                    model.change_labels(&leaving, &[])?;
                    model.rows_mut()?.into_iter().for_each(|rows| rows.remove(&leaving));
                    set_own_rows(model, rows)
                }
                Command::Refit(features) => model.store.refit(&features),
                Command::SetLabelScaler(scaler) => {
                    let rows = model.rows.as_ref().map(|rows| rows.rescaled(scaler, watch));
                    model.rows = rows.transpose()?.map(Arc::new);
                    Ok(())
                }
            }
        })?;
        while model.store.tidy().is_some() {}
        Ok(())
    }

    /// Nothing changes.
    pub fn answer(&self, query: &[u8]) -> Result<Vec<u8>> {
        ANSWER.bytes(|out| match Query::read(query, &self.model)? {
            Query::Candidates { mut searches, threads } => {
                self.search(&mut searches, threads)?;
                let mut best = Vec::new();
                searches.iter_mut().try_for_each(|search| {
                    search.top.drain_into(&mut best)?;
                    query::write_candidates(&best, out);
                    out.check()
                })
            }
            Query::Weights(slot) => {
                query::write_weights(&self.model.store.weights(&self.model.shown, slot)?, out);
                Ok(())
            }
            Query::Moments { rows, slots, spreads } => {
                self.write_moments(Lookup { rows: &rows, slots: slots.as_deref(), spreads }, out)
            }
        })
    }

    fn search(&self, searches: &mut [Search], threads: usize) -> Result<()> {
        let Model { store, shown, rows, .. } = &self.model;
        let row_work = 1000 + shown.len() * (4 + store.shape().features.min(64) / 2);
        let job = Job {
            rows: searches.len(),
            stored: 0,
            answers: 0,
            bounded: rows.as_ref().map_or(0, |rows| rows.len()),
            row_work,
            threads: Some(threads),
        };
        let split = store.split(shown, &job);
        let blocks = Mutex::new(searches.chunks_mut(split.rows));
        let run = || {
            let mut buffers = SearchBuffers::default();
            let mut next = std::iter::from_fn(|| blocks.lock().ok()?.next());
            next.try_for_each(|block| {
                store.search(shown, rows.as_deref(), block, 1, &mut buffers)?;
                // Their bounds are as long as the catalogue.
                for search in block.iter_mut() {
                    search.offsets = Offsets::default();
                }
                Ok(())
            })
        };
        thread::scope(|scope| {
            // Where the system refuses a thread, the others do its share.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, run).ok();
            let helpers: Vec<_> = (1..split.callers).filter_map(spawn).collect();
            run()?;
            let mut joined = helpers.into_iter().map(thread::ScopedJoinHandle::join);
            joined
                .try_for_each(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn write_moments(&self, lookup: Lookup, out: &mut Writer) -> Result<()> {
        let Model { store, shown, .. } = &self.model;
        let held = (0..shown.len()).filter(|&index| !shown.is_removed(index));
        let own: Vec<_> = lookup.slots.map_or_else(
            || held.map(|index| shown.labels()[index].key.slot).collect(),
            |slots| slots.iter().copied().filter(|&slot| shown.index(slot).is_some()).collect(),
        );
        out.list(own.iter().copied(), Writer::u32);
        let write = &mut |_, _, moments| query::write_moments(moments, lookup.spreads, out);
        store.moments(shown, Lookup { slots: Some(&own), ..lookup }, &mut Watch::none(), write)
    }
}

/// Keeps those of the rows that are of this shard's labels.
fn set_own_rows(model: &mut Model, mut rows: NewRows) -> Result<()> {
    rows.retain(|(slot, _)| model.shown.index(*slot).is_some());
    model.rows_mut()?.map_or(Ok(()), |kept| kept.set_all(&rows))
}
