//! The learner: a catalogue, a scaler and a model, joined.
//!
//! # Undo
//!
//! A write of at most [`BRIEF_WORK`] does all that can fail before it changes anything, so it can be
//! made in place, with a watch that cannot stop it. Any other may fail half done. It is made on a
//! [`fork`](Learner::fork), which takes the learner's place if it succeeds and is dropped if not.

mod batch;
mod chances;
mod compose;
mod cost;
mod explain;
pub(crate) mod history;
mod inputs;
mod inspect;
mod labels;
pub(crate) mod log_loss;
pub mod options;
mod outcome;
pub(crate) mod rescale;
mod reshape;
mod rules;
mod select;
mod update;
mod values;
mod warmup;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::base::simd::Level;
use crate::base::{Result, Watch};
use crate::catalogue::Catalogue;
use crate::model::search::Draws;
use crate::model::{LabelRows, Model, Shared, SharedShape};
use crate::rule::{Rule, Totals, WidthParams};
use crate::scaling::Scaler;
use crate::slate::Length;
use history::History;
use options::{Options, Scaling};
use rescale::Monitors;

pub use batch::{Batch, PerRow};
pub use chances::PositionChances;
pub use cost::{BRIEF_WORK, LONG_WORK};
pub use explain::{Explanation, Tokens};
pub use inputs::{Inputs, Labels, Shown};
pub use log_loss::constant_log_loss;
pub use outcome::{Outcome, Outcomes};
pub use rescale::{Rescaled, ScalingNews};
pub use values::{Among, Quantity};

pub use crate::model::Garbage;
pub use crate::scaling::absent::{Absences, Fit};

/// Picks slates and learns from the feedback on them.
pub struct Learner {
    pub(crate) options: Arc<Options>,
    pub(crate) inputs: Inputs,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) scaler: Arc<Scaler>,
    pub(crate) pair_scaler: Arc<Scaler>,
    pub(crate) monitors: Monitors,
    pub(crate) model: Model,
    pub(crate) rounds: u64,
    /// For a chosen length with growth: the updates that showed fewer labels than they could have.
    pub(crate) short_rounds: u64,
    /// What the user has yet to be told.
    rescaled: Vec<Rescaled>,
    gathered: rules::Gathered,
    /// Kept until the scaling and the kind of covariance are frozen.
    pub(crate) history: Option<History>,
    /// About the longest of the latest chosen lengths. It serves only to price a select.
    recent_length: AtomicUsize,
}

impl Learner {
    pub fn new(
        labels: impl Into<Labels>,
        inputs: impl Into<Inputs>,
        options: Options,
        watch: &mut Watch,
    ) -> Result<Self> {
        let (Labels { ids, rows }, inputs) = (labels.into(), inputs.into());
        inputs.check(&options)?;
        Draws::warm();
        let scaler = match (options.scaling, options.rule) {
            (Scaling::None, Rule::Paper(_)) => Scaler::Bounded,
            (Scaling::None, Rule::Default(_)) => Scaler::None,
            (Scaling::Auto | Scaling::Unit, _) => Scaler::Unit,
        };
        let (scaler, features) = (Arc::new(scaler), inputs.row.width());
        let mut model = Model::new(options.rule, features, options.is_diagonal(features, false));
        let [label_features, pair_features] =
            [&inputs.label, &inputs.pair].map(|it| it.as_ref().map_or(0, |it| it.width()));
        model.shared = options.rule.sharing().map(|rule| {
            let (base_rate, chosen_length) = (rule.base_rate, options.length.miss_cost().is_some());
            Shared::new(SharedShape {
                features,
                label_features,
                pair_features,
                base_rate,
                chosen_length,
            })
        });
        let mut learner = Self {
            model,
            history: options.warms_up().then(History::default),
            recent_length: AtomicUsize::new(ids.len()),
            catalogue: Arc::default(),
            rounds: 0,
            short_rounds: 0,
            rescaled: Vec::new(),
            gathered: rules::Gathered::default(),
            monitors: Monitors::default(),
            options: Arc::new(options),
            inputs,
            pair_scaler: scaler.clone(),
            scaler: scaler.clone(),
        };
        let rows = learner.label_rows(&ids, rows)?;
        learner.catalogue = Arc::new(Catalogue::new(ids, watch)?);
        if label_features > 0 {
            let stored = rows.iter().map(|row| row.stored()).sum::<usize>() / rows.len().max(1);
            let mut kept = LabelRows::new(label_features, scaler, stored);
            let mut scaled = kept.make_room(rows.iter(), rows.len(), 0)?;
            for (slot, row) in (0..).zip(rows) {
                kept.set(slot, row, &mut scaled);
                watch.spend(50 + 10 * stored)?;
            }
            learner.model.rows = Some(Arc::new(kept));
        }
        Ok(learner)
    }

    /// A copy that shares whatever is large, until either of the two writes to it.
    pub fn fork(&self) -> Result<Self> {
        Ok(self.with_model(self.model.fork()?))
    }

    /// A copy of all but the model.
    pub(crate) fn with_model(&self, model: Model) -> Self {
        Self {
            options: self.options.clone(),
            inputs: self.inputs.clone(),
            pair_scaler: self.pair_scaler.clone(),
            monitors: self.monitors.clone(),
            short_rounds: self.short_rounds,
            rescaled: self.rescaled.clone(),
            gathered: self.gathered.clone(),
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

    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Runs the kernels at another level than the best, to compare them.
    pub fn set_level(&mut self, level: Level) {
        self.model.store.set_level(level);
    }

    #[inline]
    fn width_params(&self) -> WidthParams {
        let (shown, labels) = (&self.model.shown, self.catalogue.len());
        let horizon = match self.options.length {
            Length::Fixed(_) => shown.typical_shows(),
            Length::Chosen(_) => 4.0 * self.short_rounds as f64 / labels.max(1) as f64,
        };
        let (features, shows) = (self.model.shape().features, shown.total_shows() as f64);
        self.options.rule.params(Totals { labels, features, rounds: self.rounds, shows, horizon })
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
