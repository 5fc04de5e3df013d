//! The learner: a catalogue, a scaler and a model, joined.

mod batch;
mod inspect;
mod labels;
mod late;
mod remote;
mod select;
mod update;
pub(crate) mod warmup;

use std::cell::Cell;

pub use batch::{Batch, PerRow};
pub use inspect::Quantity;
pub use select::Request;
pub(crate) use select::bonus;
pub use update::{Outcome, Outcomes};

use crate::catalogue::Catalogue;
use crate::input::{Features, Row};
use crate::model::Model;
use crate::options::{Missing, Options, Scaling};
use crate::rule::{Gauge, Rule};
use crate::scaling::{Scaled, Scaler};
use crate::search::Draws;
use crate::simd::Level;
use crate::{Id, Result, Watch};
use warmup::History;

/// Picks slates and learns from the feedback on them. A call that fails changes nothing.
pub struct Learner {
    pub(crate) options: Options,
    pub(crate) features: Features,
    pub(crate) catalogue: Catalogue,
    pub(crate) scaler: Scaler,
    pub(crate) model: Model,
    pub(crate) rounds: u64,
    /// Kept until the scaling and the kind of covariance are frozen.
    pub(crate) history: Option<History>,
}

impl Learner {
    pub fn new(labels: Vec<Id>, features: Features, options: Options) -> Result<Self> {
        Self::build(labels, features, options, &mut Watch::none())
    }

    /// A [`new`](Self::new) that can be stopped.
    pub fn build(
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
            model: Model::new(options.rule, features.width(), diagonal, Level::best()),
            history: options.warms_up().then(History::default),
            catalogue: Catalogue::new(labels, watch)?,
            rounds: 0,
            options,
            features,
            scaler,
        })
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn features(&self) -> &Features {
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

    fn gauge(&self) -> Gauge {
        let shows = self.model.roster.total_shows() as f64;
        self.options.rule.gauge(self.catalogue.len(), self.features.width(), self.rounds, shows)
    }
}

/// Lends a thread's buffers. They are out of their cell meanwhile, so a call made from within a
/// watch gets new ones.
fn with_buffers<B: Default, T>(
    cell: &'static std::thread::LocalKey<Cell<Option<Box<B>>>>,
    work: impl FnOnce(&mut B) -> T,
) -> T {
    let mut buffers = cell.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut buffers);
    // A thread that is ending has no cell, and no use for the buffers.
    let _ = cell.try_with(|cell| cell.set(Some(buffers)));
    result
}
