//! What has been learned. A model knows labels only by their keys, and rows only once they are
//! scaled.
//!
//! A [`Model`] keeps the counts of the labels that have been shown, and leaves their weights and
//! covariances to a [`Store`]. [`Local`] is the store in this process's memory. With sharing, it also
//! has the [`Shared`] model, which gives each label an offset, and any [`LabelRows`].

mod buffers;
mod cells;
mod label_rows;
pub(crate) mod local;
mod memo;
mod offsets;
mod point;
pub(crate) mod search;
mod shared;
mod shown;
mod store;

use std::any::Any;
use std::sync::Arc;

pub use buffers::Effort;
pub(crate) use buffers::{SearchBuffers, StepBuffers};
pub(crate) use label_rows::LabelRows;
pub(crate) use local::Local;
pub(crate) use offsets::Offsets;
pub(crate) use point::{Cell, Point, Shape};
pub(crate) use shared::{Shared, SharedShape};
pub(crate) use shown::{ShownLabel, ShownLabels};
pub use store::Garbage;
pub(crate) use store::{Feedback, Job, Lookup, Refit, Round, Split, Store};

use crate::base::simd::Level;
use crate::base::{Error, Result, Watch, unshare};
use crate::catalogue::{LabelKey, Slot};
use crate::input::Row;
use crate::rule::{Moments, Rule};
use crate::scaling::{Scaled, Scaler};

pub(crate) struct Model {
    pub rule: Rule,
    pub shown: ShownLabels,
    pub store: Box<dyn Store>,
    /// A shard has none, since it is told the offsets.
    pub shared: Option<Shared>,
    pub rows: Option<Arc<LabelRows>>,
}

#[derive(Default)]
pub(crate) struct LearnBuffers {
    store: StepBuffers,
    shared: shared::SharedBuffers,
}

impl Model {
    pub fn new(rule: Rule, features: usize, diagonal: bool) -> Self {
        let shape = Shape { features, prior: rule.prior(), diagonal, level: Level::best() };
        Self {
            rule,
            shown: ShownLabels::default(),
            store: Box::new(Local::new(shape)),
            shared: None,
            rows: None,
        }
    }

    pub fn shape(&self) -> &Shape {
        self.store.shape()
    }

    pub fn fork(&self) -> Result<Self> {
        self.with_store(self.shown.try_clone()?, self.store.fork()?)
    }

    /// A copy whose labels' own state is another.
    pub fn with_store(&self, shown: ShownLabels, store: Box<dyn Store>) -> Result<Self> {
        let shared = self.shared.as_ref().map(Shared::try_clone).transpose()?;
        Ok(Self { rule: self.rule, shown, store, shared, rows: self.rows.clone() })
    }

    /// A model that has learned nothing, to take this one's place.
    pub fn restart(&self, diagonal: bool, rows: Option<Arc<LabelRows>>) -> Self {
        let store = self.store.restart(Shape { diagonal, ..*self.shape() }, rows.as_deref());
        let shared = self.shared.as_ref().map(|shared| Shared::new(shared.shape));
        Self { rule: self.rule, shown: ShownLabels::default(), store, shared, rows }
    }

    /// Takes at least as many features as it has, and label rows of a width and scaler. If there
    /// were none, each of `slots` gets a row of zeros. The watch can leave it half done.
    pub fn reshape(
        &mut self,
        features: usize,
        labels: Option<(usize, Arc<Scaler>)>,
        slots: &[Slot],
        watch: &mut Watch,
    ) -> Result<()> {
        self.rows = match (self.rows.take(), labels) {
            (Some(rows), Some((width, scaler)))
                if width != rows.width() || scaler != rows.scaler =>
            {
                Some(Arc::new(rows.reshaped(width, scaler, watch)?))
            }
            (None, Some((width, scaler))) => {
                let (mut rows, zeros) =
                    (LabelRows::new(width, scaler, 0), Arc::new(Row::default()));
                let mut all = crate::base::vec_with_room(slots.len(), "label features")?;
                all.extend(slots.iter().map(|&slot| (slot, zeros.clone())));
                rows.set_all(&all)?;
                Some(Arc::new(rows))
            }
            (rows, _) => rows,
        };
        self.store.reshape(features, &self.shown, self.rows.as_deref(), watch)
    }

    pub fn label_features(&self) -> usize {
        self.rows.as_ref().map_or(0, |rows| rows.width())
    }

    /// The label rows, to be changed.
    pub fn rows_mut(&mut self) -> Result<Option<&mut LabelRows>> {
        self.rows.as_mut().map(|rows| unshare(rows, LabelRows::try_clone)).transpose()
    }

    /// Sets a row's offsets, less any for pair features.
    #[inline]
    pub fn project(&self, row: &Scaled, offsets: &mut Offsets) -> Result<()> {
        offsets.pairs = None;
        if let Some(shared) = &self.shared {
            shared.project(row, self.shape().level, offsets);
        } else {
            offsets.base = Moments::default();
            offsets.weights.clear();
            offsets.variances.clear();
        }
        offsets.finish(self.rows.as_deref())
    }

    /// Counts all past evidence `keep` times. The watch can leave it half done.
    pub fn decay(&mut self, keep: f64, frees: bool, watch: &mut Watch) -> Result<()> {
        let shared = self.shared.as_ref().map(|shared| shared.decayed(keep, watch)).transpose()?;
        self.store.decay(keep, frees, watch)?;
        self.shared = shared;
        self.shown.decay(keep);
        Ok(())
    }

    /// The store, for a caller that can work only on one kind.
    pub fn store_as<S: Store>(&self) -> Result<&S> {
        (&*self.store as &dyn Any).downcast_ref().ok_or_else(kept_elsewhere)
    }

    pub fn store_as_mut<S: Store>(&mut self) -> Result<&mut S> {
        (&mut *self.store as &mut dyn Any).downcast_mut().ok_or_else(kept_elsewhere)
    }

    /// Learns the rounds in turn. All that can fail comes first and changes nothing, except for the
    /// watch, which can leave the model half changed.
    pub fn learn(
        &mut self,
        rounds: &mut [Round],
        key: impl Fn(Slot) -> LabelKey,
        buffers: &mut LearnBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        let before = self.shown.len();
        let slots = rounds.iter().flat_map(|round| &round.feedback).map(|seen| seen.slot);
        let ready = self.add(slots, key, watch).and_then(|()| {
            if let Some(shared) = &mut self.shared {
                shared.make_room(rounds, self.rows.as_deref(), &mut buffers.shared)?;
            }
            self.store.make_room(&self.rule, &self.shown, rounds, &mut buffers.store, watch)
        });
        if ready.is_err() {
            self.shown.truncate(before);
            self.store.truncate(before);
            return ready;
        }
        let level = self.shape().level;
        for round in &mut *rounds {
            if let Some(shared) = &mut self.shared {
                let labels = (&mut self.shown, self.rows.as_deref());
                shared.learn(level, labels, round, &mut buffers.shared, watch)?;
            } else {
                for seen in &round.feedback {
                    self.shown.count_show(seen.slot, seen.reward);
                }
            }
        }
        self.store.learn(&self.rule, &self.shown, rounds, &mut buffers.store, watch)
    }

    /// Gives an index to each label that has none.
    #[inline]
    pub fn add(
        &mut self,
        slots: impl Iterator<Item = Slot>,
        key: impl Fn(Slot) -> LabelKey,
        watch: &mut Watch,
    ) -> Result<()> {
        let before = self.shown.len();
        for slot in slots {
            if self.shown.index(slot).is_none() {
                self.shown.add(key(slot))?;
            }
        }
        match &self.shown.labels()[before..] {
            [] => Ok(()),
            new => self.store.add(new, self.rows.as_deref(), watch),
        }
    }

    /// Adds a label that has none, at the prior but with these counts, and gives its index.
    pub fn add_counted(&mut self, key: LabelKey, shows: u64, clicks: f64) -> Result<usize> {
        self.add([key.slot].into_iter(), |_| key, &mut Watch::none())?;
        self.shown.set_counts(self.shown.len() - 1, shows, clicks);
        Ok(self.shown.len() - 1)
    }

    /// Forgets what was learned of distinct labels, and tells the store of others' new rows.
    pub fn change_labels(&mut self, slots: &[Slot], rows: &[(Slot, Arc<Row>)]) -> Result<()> {
        self.shown.make_room_to_remove(slots.len())?;
        self.store.change_labels(&self.shown, slots, rows)?;
        for &slot in slots {
            if let Some(index) = self.shown.index(slot) {
                self.shown.remove(index);
            }
        }
        // With no memory to compact in, the gaps wait for the next removal.
        if !slots.is_empty()
            && self.shown.is_worth_compacting(0)
            && self.shown.moves().and_then(|moves| self.store.compact(&moves)).is_ok()
        {
            self.shown.compact();
        }
        Ok(())
    }

    pub fn nbytes(&self) -> usize {
        self.shown.nbytes()
            + self.store.nbytes()
            + self.shared.as_ref().map_or(0, Shared::nbytes)
            + self.rows.as_ref().map_or(0, |rows| rows.nbytes())
    }
}

fn kept_elsewhere() -> Error {
    Error::Type("this learner's labels are not kept where this call needs them".into())
}
