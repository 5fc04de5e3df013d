//! The learner: a catalogue, a scaler and a model, joined.
//!
//! # Undo
//!
//! A write of at most [`BRIEF_WORK`] does all that can fail before it changes anything, so it can be
//! made in place, with a watch that cannot stop it. Any other may fail half done. It is made on a
//! [`fork`](Learner::fork), which takes the learner's place if it succeeds and is dropped if not.

mod batch;
mod cost;
pub(crate) mod history;
mod inspect;
mod labels;
mod log_loss;
pub mod options;
mod outcome;
mod select;
mod update;
mod values;
mod warmup;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use batch::{Batch, PerRow};
pub use cost::{BRIEF_WORK, LONG_WORK};
pub use outcome::{Outcome, Outcomes};
pub use values::Quantity;

use crate::base::simd::Level;
use crate::base::{Id, Result, Watch};
use crate::catalogue::Catalogue;
use crate::input::{Features, Row};
pub use crate::model::Garbage;
use crate::model::Model;
use crate::model::search::Draws;
use crate::rule::{Rule, WidthParams};
use crate::scaling::{Scaled, Scaler};
use history::History;
use options::{Missing, Options, Scaling};

/// Picks slates and learns from the feedback on them.
pub struct Learner {
    pub(crate) options: Arc<Options>,
    pub(crate) features: Arc<Features>,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) scaler: Arc<Scaler>,
    pub(crate) model: Model,
    pub(crate) rounds: u64,
    /// Kept until the scaling and the kind of covariance are frozen.
    pub(crate) history: Option<History>,
    /// About the longest of the latest chosen lengths. It serves only to price a select.
    recent_length: AtomicUsize,
}

impl Learner {
    pub fn new(
        labels: Vec<Id>,
        features: Features,
        options: Options,
        watch: &mut Watch,
    ) -> Result<Self> {
        options.check(&features)?;
        Draws::warm();
        let scaler = match (options.scaling, options.rule) {
            (Scaling::None, Rule::Paper(_)) => Scaler::Bounded,
            (Scaling::None, Rule::Default(_)) => Scaler::None,
            (Scaling::Auto | Scaling::Unit, _) => Scaler::Unit,
        };
        let diagonal = options.is_diagonal(features.width(), false);
        Ok(Self {
            model: Model::new(options.rule, features.width(), diagonal),
            history: options.warms_up().then(History::default),
            recent_length: AtomicUsize::new(labels.len()),
            catalogue: Arc::new(Catalogue::new(labels, watch)?),
            rounds: 0,
            options: Arc::new(options),
            features: Arc::new(features),
            scaler: Arc::new(scaler),
        })
    }

    /// A copy that shares whatever is large, until either of the two writes to it.
    pub fn fork(&self) -> Result<Self> {
        Ok(self.with_model(self.model.fork()?))
    }

    /// A copy of all but the model.
    pub(crate) fn with_model(&self, model: Model) -> Self {
        Self {
            options: self.options.clone(),
            features: self.features.clone(),
            catalogue: self.catalogue.clone(),
            scaler: self.scaler.clone(),
            model,
            rounds: self.rounds,
            history: self.history.clone(),
            recent_length: AtomicUsize::new(self.recent_length.load(Relaxed)),
        }
    }

    /// Whether there is memory to free, now that the learner that this was forked from is gone.
    pub fn is_untidy(&self) -> bool {
        self.model.store.is_untidy()
    }

    /// Does a millisecond or two of that.
    pub fn tidy(&mut self) -> Option<Garbage> {
        self.model.store.tidy()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn features(&self) -> &Arc<Features> {
        &self.features
    }

    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Runs the kernels at another level than the best, to compare them.
    pub fn set_level(&mut self, level: Level) {
        self.model.store.set_level(level);
    }

    /// Refuses a row that `select` and `update` would refuse.
    pub fn check_row(&self, row: &Row) -> Result<()> {
        self.scale(row, &mut Scaled::default())
    }

    fn scale(&self, row: &Row, scaled: &mut Scaled) -> Result<()> {
        row.check(&self.features, self.options.missing == Missing::Mean)?;
        self.scaler.apply(row, scaled)
    }

    fn width_params(&self) -> WidthParams {
        let shows = self.model.shown.total_shows() as f64;
        self.options.rule.params(self.catalogue.len(), self.features.width(), self.rounds, shows)
    }
}

/// Lends a thread's buffers. They are out of their cell meanwhile, so a call made from within a
/// watch gets new ones. A call that fails drops them, as it may have run out of memory.
#[inline]
fn with_buffers<B: Default, T>(
    cell: &'static std::thread::LocalKey<Cell<Option<Box<B>>>>,
    work: impl FnOnce(&mut B) -> Result<T>,
) -> Result<T> {
    let mut buffers = cell.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut buffers)?;
    // A thread that is ending has no cell, and no use for the buffers.
    let _ = cell.try_with(|cell| cell.set(Some(buffers)));
    Ok(result)
}
