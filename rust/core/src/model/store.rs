//! What a model needs of wherever its labels' weights and covariances are kept.

use std::any::Any;
use std::sync::Arc;

use super::buffers::{SearchBuffers, StepBuffers};
use super::label_rows::LabelRows;
use super::point::Shape;
use super::search::Search;
use super::shown::{ShownLabel, ShownLabels};
use crate::base::simd::Level;
use crate::base::{Result, Watch};
use crate::catalogue::Slot;
use crate::input::Row;
use crate::rule::{Moments, Rule};
use crate::scaling::{Scaled, Scaler};

/// What was seen of one shown label.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Feedback {
    pub slot: Slot,
    pub reward: f64,
    /// The chance that its position was looked at.
    pub look: f64,
    /// What the shared model adds to its margin. The model fills this in.
    pub offset: f64,
}

impl Feedback {
    pub fn new(slot: Slot, reward: f64, look: f64) -> Self {
        Self { slot, reward, look, offset: 0.0 }
    }
}

/// One update: a scaled row, and the feedback on distinct labels.
#[derive(Debug, Default)]
pub(crate) struct Round {
    pub row: Scaled,
    pub feedback: Vec<Feedback>,
    /// With pair features, a scaled row for each of those labels.
    pub pairs: Vec<Scaled>,
    /// Whether it is a row of `update_full`.
    pub is_full: bool,
}

/// Which exact moments are asked for.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub rows: &'a [Scaled],
    /// `None` for every shown label. Those that were never shown are passed over.
    pub slots: Option<&'a [Slot]>,
    /// If not, a spread may be anything.
    pub spreads: bool,
}

/// A read of many rows.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub rows: usize,
    /// The mean number of values in a row, and of those that come back for it.
    pub stored: usize,
    pub answers: usize,
    /// The labels that a search keeps a bound for, if their features are to be bounded.
    pub bounded: usize,
    /// Roughly the multiply-adds for a row.
    pub row_work: usize,
    /// `None` for as many as there are cores, if there is work for them.
    pub threads: Option<usize>,
}

/// How a [`Job`] is best cut up.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    /// The rows to pass in one call.
    pub rows: usize,
    /// The threads that make such calls, and those that the store may use within each.
    pub callers: usize,
    pub threads: usize,
}

/// A feature that has been scaled anew. Its weights get the prior's variance again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Refit {
    pub feature: u32,
    /// `None` if the weights mean what they did, as after a change of units. Otherwise they start
    /// again from 0, and the intercept takes what they added at this value, with its prior variance.
    pub usual: Option<f64>,
}

impl Refit {
    /// What a weight becomes, and what the intercept gains.
    pub fn split(&self, weight: f64) -> (f64, f64) {
        self.usual.map_or((weight, 0.0), |usual| (0.0, usual * weight))
    }
}

/// Memory that is best freed where no request waits for it.
pub type Garbage = Box<dyn Send>;

/// The state of the shown labels, each at its index in [`ShownLabels`].
///
/// A method that fails changes nothing, unless it says otherwise.
pub(crate) trait Store: Any + Send + Sync {
    fn shape(&self) -> &Shape;

    fn set_level(&mut self, level: Level);

    /// A copy, which shares whatever is large until either of the two writes to it.
    fn fork(&self) -> Result<Box<dyn Store>>;

    /// A store with no labels, to take this one's place.
    fn restart(&self, shape: Shape, rows: Option<&LabelRows>) -> Box<dyn Store>;

    fn split(&self, shown: &ShownLabels, job: &Job) -> Split;

    /// Offers each search every shown label that could enter its top.
    fn search(
        &self,
        shown: &ShownLabels,
        rows: Option<&LabelRows>,
        searches: &mut [Search],
        threads: usize,
        buffers: &mut SearchBuffers,
    ) -> Result<()>;

    /// Visits each label's moments, with the number of the row.
    fn moments(
        &self,
        shown: &ShownLabels,
        lookup: Lookup,
        watch: &mut Watch,
        visit: &mut dyn FnMut(usize, Slot, Moments),
    ) -> Result<()>;

    /// The columns and values of a label's own weights that are not zero, by column.
    fn weights(&self, shown: &ShownLabels, slot: Slot) -> Result<Vec<(u32, f64)>>;

    /// Takes at least as many features as it has, the new ones at the prior; and notes that the
    /// label rows now have the width and the scaler of these.
    fn reshape(
        &mut self,
        features: usize,
        shown: &ShownLabels,
        rows: Option<&LabelRows>,
        watch: &mut Watch,
    ) -> Result<()>;

    /// Adds labels at the prior, which take the next indices. After an error,
    /// [`truncate`](Self::truncate).
    fn add(
        &mut self,
        labels: &[ShownLabel],
        rows: Option<&LabelRows>,
        watch: &mut Watch,
    ) -> Result<()>;

    /// Drops the labels that were just added, from index `len` on.
    fn truncate(&mut self, len: usize);

    /// Allocates all that it will take to learn the rounds, whose labels have been added.
    fn make_room(
        &mut self,
        rule: &Rule,
        shown: &ShownLabels,
        rounds: &[Round],
        buffers: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()>;

    /// Learns the rounds that room was last made for. Only the watch
    /// can stop it, which leaves it half done.
    fn learn(
        &mut self,
        rule: &Rule,
        shown: &ShownLabels,
        rounds: &[Round],
        buffers: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()>;

    /// Counts all past evidence `keep` times. If `frees`, what is then at the prior to rounding is
    /// dropped. The watch can leave it half done.
    fn decay(&mut self, keep: f64, frees: bool, watch: &mut Watch) -> Result<()>;

    /// Notes that some labels are about to be removed, and others to be given new rows. Indices
    /// stay until [`compact`](Self::compact).
    fn change_labels(
        &mut self,
        _shown: &ShownLabels,
        _leaving: &[Slot],
        _rows: &[(Slot, Arc<Row>)],
    ) -> Result<()> {
        Ok(())
    }

    fn refit(&mut self, features: &[Refit]) -> Result<()>;

    /// For a store that keeps label rows of its own.
    fn set_label_scaler(&mut self, _scaler: Arc<Scaler>) -> Result<()> {
        Ok(())
    }

    /// Moves every index down to where `moves` says, and drops the others.
    fn compact(&mut self, moves: &[Option<u32>]) -> Result<()>;

    /// Takes a moment to free what a fork left over. `None` if there is nothing more to do now.
    fn tidy(&mut self) -> Option<Garbage> {
        None
    }

    fn is_untidy(&self) -> bool {
        false
    }

    fn nbytes(&self) -> usize;
}
