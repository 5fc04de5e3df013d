//! A driver's store. It notes each change as a command, and puts each read to the shards.

use crate::scaling::Scaler;
use std::sync::Arc;

use super::commands::Command;
use super::query;
use super::wire::{MAX_SHARDS, owner};
use crate::base::simd::Level;
use crate::base::{Result, Watch, copy_of, ensure, reserve, vec_with_room};
use crate::catalogue::Slot;
use crate::input::Row;
use crate::model::search::Search;
use crate::model::{
    Job, LabelRows, Lookup, Refit, Round, SearchBuffers, Shape, ShownLabel, ShownLabels, Split,
    StepBuffers, Store,
};
use crate::rule::{Moments, Rule};

/// A query has at most this many rows, and with its answers about this many numbers.
const QUERY_ROWS: usize = 4096;
const QUERY_NUMBERS: usize = 1 << 22;

/// Puts a query to every shard, each having applied all its commands, and gives their answers.
pub type Ask = Arc<dyn Fn(&[u8]) -> Result<Vec<Vec<u8>>> + Send + Sync>;

/// A driver's shards.
#[derive(Clone)]
pub struct Shards {
    pub(super) count: usize,
    ask: Ask,
}

impl Shards {
    pub fn new(count: usize, ask: Ask) -> Result<Self> {
        Self::check(count).map(|()| Self { count, ask })
    }

    pub fn check(count: usize) -> Result<()> {
        ensure!((1..=MAX_SHARDS).contains(&count), "shards is {count}: it must be from 1 to 4,096");
        Ok(())
    }
}

pub(super) struct RemoteStore {
    pub shards: Shards,
    shape: Shape,
    len: usize,
    /// The commands that have yet to be delivered. They are the batch with this `number`.
    pub commands: Vec<Arc<Command>>,
    pub number: u64,
    /// By shard, whether any of them may be for it.
    pub concerned: Vec<bool>,
}

impl RemoteStore {
    pub fn new(shards: Shards, shape: Shape, len: usize) -> Self {
        Self {
            concerned: vec![false; shards.count],
            shards,
            shape,
            len,
            commands: Vec::new(),
            number: 1,
        }
    }

    pub fn delivered(&mut self) {
        self.commands = Vec::new();
        self.concerned.fill(false);
        self.number += 1;
    }

    fn push(&mut self, command: Command) -> Result<()> {
        reserve(&mut self.commands, 1, "a batch of feedback")?;
        crate::base::memory::check()?;
        self.commands.push(Arc::new(command));
        Ok(())
    }

    fn concern(&mut self, shown: &ShownLabels, slots: impl Iterator<Item = Slot>) {
        for label in slots.filter_map(|slot| shown.get(slot)) {
            self.concerned[owner(label.key, self.shards.count)] = true;
        }
    }
}

impl Store for RemoteStore {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn set_level(&mut self, level: Level) {
        self.shape.level = level;
    }

    fn fork(&self) -> Result<Box<dyn Store>> {
        let commands = copy_of(&self.commands, "a batch of feedback")?;
        let (shards, concerned) = (self.shards.clone(), self.concerned.clone());
        Ok(Box::new(Self { shards, commands, concerned, ..*self }))
    }

    fn restart(&self, shape: Shape, rows: Option<&LabelRows>) -> Box<dyn Store> {
        Box::new(Self {
            commands: vec![Arc::new(Command::Restart {
                diagonal: shape.diagonal,
                label_scaler: rows.map(|rows| rows.scaler.clone()),
            })],
            concerned: vec![true; self.shards.count],
            number: self.number,
            ..Self::new(self.shards.clone(), shape, 0)
        })
    }

    fn split(&self, _shown: &ShownLabels, job: &Job) -> Split {
        let held = if self.shape.diagonal { job.stored } else { self.shape.features };
        let rows =
            (QUERY_NUMBERS / (1 + 4 * held + job.answers + job.bounded / 4)).clamp(1, QUERY_ROWS);
        Split { rows, callers: 1, threads: job.threads.unwrap_or(1) }
    }

    fn search(
        &self,
        _shown: &ShownLabels,
        _rows: Option<&LabelRows>,
        searches: &mut [Search],
        threads: usize,
        _buffers: &mut SearchBuffers,
    ) -> Result<()> {
        let answers = (self.shards.ask)(&query::for_candidates(searches, threads)?)?;
        answers.iter().try_for_each(|answer| query::read_candidates(answer, searches))
    }

    fn moments(
        &self,
        _shown: &ShownLabels,
        lookup: Lookup,
        _watch: &mut Watch,
        visit: &mut dyn FnMut(usize, Slot, Moments),
    ) -> Result<()> {
        let answers = (self.shards.ask)(&query::for_moments(lookup)?)?;
        answers.iter().try_for_each(|answer| query::read_moments(answer, lookup, visit))
    }

    fn add(
        &mut self,
        labels: &[ShownLabel],
        rows: Option<&LabelRows>,
        _watch: &mut Watch,
    ) -> Result<()> {
        let mut keys = vec_with_room(labels.len(), "labels")?;
        keys.extend(labels.iter().map(|label| label.key));
        let mut own = vec_with_room(rows.map_or(0, |_| labels.len()), "labels")?;
        own.extend(keys.iter().map_while(|key| Some((key.slot, rows?.get(key.slot)?.clone()))));
        self.push(Command::Add(keys, own))?;
        self.len += labels.len();
        Ok(())
    }

    fn weights(&self, shown: &ShownLabels, slot: Slot) -> Result<Vec<(u32, f64)>> {
        let Some(label) = shown.get(slot) else { return Ok(Vec::new()) };
        let answers = (self.shards.ask)(&query::for_weights(slot)?)?;
        let answer = answers.get(owner(label.key, self.shards.count));
        query::read_weights(answer.map_or(&[], Vec::as_slice), self.shape.features)
    }

    fn reshape(
        &mut self,
        features: usize,
        _shown: &ShownLabels,
        rows: Option<&LabelRows>,
        _watch: &mut Watch,
    ) -> Result<()> {
        self.push(Command::Reshape(
            features,
            rows.map(|rows| (rows.width(), rows.scaler.clone())),
        ))?;
        self.shape.features = features;
        self.concerned.fill(true);
        Ok(())
    }

    fn truncate(&mut self, len: usize) {
        if std::mem::replace(&mut self.len, len) > len {
            self.commands.pop();
        }
    }

    fn make_room(
        &mut self,
        _rule: &Rule,
        _shown: &ShownLabels,
        rounds: &[Round],
        _buffers: &mut StepBuffers,
        _watch: &mut Watch,
    ) -> Result<()> {
        let bytes =
            |round: &Round| 256 + 12 * round.row.values.len() + size_of_val(&*round.feedback);
        crate::base::memory::check_total(rounds.iter().map(bytes).sum(), "a batch of feedback")?;
        reserve(&mut self.commands, rounds.len(), "a batch of feedback")
    }

    fn learn(
        &mut self,
        rule: &Rule,
        shown: &ShownLabels,
        rounds: &[Round],
        _buffers: &mut StepBuffers,
        _watch: &mut Watch,
    ) -> Result<()> {
        for round in rounds {
            if rule.projects_all().is_some() {
                self.concerned.fill(true);
            } else if round.feedback.is_empty() {
                continue;
            }
            self.concern(shown, round.feedback.iter().map(|seen| seen.slot));
            let Round { row, feedback, .. } = round;
            let own = Round { row: row.clone(), feedback: feedback.clone(), ..Round::default() };
            self.commands.push(Arc::new(Command::Learn(own)));
        }
        Ok(())
    }

    fn decay(&mut self, keep: f64, frees: bool, _watch: &mut Watch) -> Result<()> {
        self.push(Command::Decay { keep, frees })?;
        self.concerned.fill(true);
        Ok(())
    }

    fn change_labels(
        &mut self,
        shown: &ShownLabels,
        leaving: &[Slot],
        rows: &[(Slot, Arc<Row>)],
    ) -> Result<()> {
        let (mut held, mut changed) = (copy_of(leaving, "labels")?, copy_of(rows, "labels")?);
        held.retain(|&slot| shown.index(slot).is_some());
        changed.retain(|(slot, _)| shown.index(*slot).is_some());
        if !held.is_empty() || !changed.is_empty() {
            self.push(Command::Change(held, changed))?;
            self.concern(shown, leaving.iter().copied().chain(rows.iter().map(|row| row.0)));
        }
        Ok(())
    }

    fn refit(&mut self, features: &[Refit]) -> Result<()> {
        self.push(Command::Refit(features.to_vec()))?;
        self.concerned.fill(true);
        Ok(())
    }

    fn set_label_scaler(&mut self, scaler: Arc<Scaler>) -> Result<()> {
        self.push(Command::SetLabelScaler(scaler))?;
        self.concerned.fill(true);
        Ok(())
    }

    fn compact(&mut self, moves: &[Option<u32>]) -> Result<()> {
        self.len = moves.iter().flatten().count();
        Ok(())
    }

    fn nbytes(&self) -> usize {
        0
    }
}
