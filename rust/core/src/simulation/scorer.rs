//! Scores the slates of a stream's rounds against all of their labels.

use super::stream::Stream;
use crate::base::{Result, ensure};
use crate::input::Row;
use crate::slate::Length;

/// Estimates are counted in this many equal parts of [0, 1].
pub const CALIBRATION_BINS: usize = 20;

/// Sums over a window of rounds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub rounds: f64,
    pub shown: f64,
    pub hits: f64,
    pub relevant: f64,
    pub loss: f64,
    /// 0 unless the stream has probabilities.
    pub regret: f64,
}

pub struct Scorer<'a> {
    pub(super) stream: Stream<'a>,
    pub(super) length: Length,
    rounds: usize,
    /// For windows of nearly equal length.
    pub tallies: Vec<Tally>,
    /// By label.
    pub shows: Vec<f64>,
    pub clicks: Vec<f64>,
    pub relevant: Vec<f64>,
    /// For each bin: the number of shown labels, and the sums of their estimates and their clicks.
    pub calibration: [[f64; 3]; CALIBRATION_BINS],
    row: Row,
    slate: Vec<usize>,
    chances: Vec<f64>,
}

impl<'a> Scorer<'a> {
    /// The stream's matrices must have been checked to have `labels` columns and equal rows.
    pub(super) fn new(
        stream: Stream<'a>,
        length: Length,
        labels: usize,
        windows: usize,
    ) -> Result<Self> {
        ensure!(windows > 0, "a report needs at least one window");
        Ok(Self {
            tallies: vec![Tally::default(); windows.min(stream.rounds())],
            shows: vec![0.0; labels],
            clicks: vec![0.0; labels],
            relevant: vec![0.0; labels],
            calibration: [[0.0; 3]; CALIBRATION_BINS],
            rounds: 0,
            row: Row::default(),
            slate: Vec::new(),
            chances: Vec::new(),
            stream,
            length,
        })
    }

    /// A judge of the same stream, in the same windows, that has scored nothing.
    pub(super) fn anew(&self) -> Result<Self> {
        Self::new(self.stream, self.length.clone(), self.shows.len(), self.tallies.len().max(1))
    }

    /// The number of rounds scored.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// Scores the next round's slate, given as positions, and lists its labels' rewards.
    pub(super) fn score(
        &mut self,
        slate: impl Iterator<Item = usize>,
        rewards: &mut Vec<f64>,
    ) -> Result<()> {
        let i = self.stream.row_of(self.rounds);
        self.slate.clear();
        self.slate.extend(slate);
        let regret = self.regret(i)?;
        self.stream.relevance.read_sparse(i, &mut self.row)?;
        let mut relevant = 0.0;
        for (column, value) in self.row.nonzeros() {
            ensure!(value == 1.0, "Y is {value:?} in column {column}: it must be 0 or 1");
            relevant += 1.0;
            self.relevant[column as usize] += 1.0;
        }
        rewards.clear();
        for &label in &self.slate {
            rewards.push(self.row.value(label as u32));
            self.shows[label] += 1.0;
            self.clicks[label] += rewards[rewards.len() - 1];
        }
        let hits: f64 = rewards.iter().sum();
        let window = self.rounds * self.tallies.len() / self.stream.rounds();
        let tally = &mut self.tallies[window];
        tally.rounds += 1.0;
        tally.shown += rewards.len() as f64;
        tally.hits += hits;
        tally.relevant += relevant;
        tally.loss += self.length.loss(rewards, relevant - hits);
        tally.regret += regret;
        self.rounds += 1;
        Ok(())
    }

    /// The slate's expected loss on row `i`, less that of the best slate.
    fn regret(&mut self, i: usize) -> Result<f64> {
        let Some(probabilities) = self.stream.probabilities else { return Ok(0.0) };
        probabilities.read(i, &mut self.row)?;
        self.chances.clear();
        self.chances.resize(self.shows.len(), 0.0);
        for (column, p) in self.row.nonzeros() {
            ensure!(
                (0.0..=1.0).contains(&p),
                "probabilities is {p:?} in column {column}: it must be from 0 to 1"
            );
            self.chances[column as usize] = p;
        }
        let loss = |slate: &[usize]| self.length.expected_loss(slate, &self.chances);
        Ok((loss(&self.slate) - loss(&self.length.best_slate(&self.chances))).max(0.0))
    }

    pub(super) fn note_estimate(&mut self, estimate: f64, reward: f64) {
        let bin = ((estimate * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        let [count, estimates, clicks] = &mut self.calibration[bin];
        *count += 1.0;
        *estimates += estimate;
        *clicks += reward;
    }
}
