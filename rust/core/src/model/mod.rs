//! What has been learned. A model knows labels only by their keys, and rows only once they are
//! scaled.
//!
//! A [`Model`] keeps the counts of the labels that have been shown, and leaves their weights and
//! covariances to a [`Store`]. [`Local`] is the store in this process's memory.

mod buffers;
pub(crate) mod local;
mod point;
pub(crate) mod search;
mod shown;
mod store;

use std::any::Any;

pub use buffers::Effort;
pub(crate) use buffers::{SearchBuffers, StepBuffers};
pub(crate) use local::Local;
pub(crate) use point::{Cell, Point, Shape};
pub(crate) use shown::{ShownLabel, ShownLabels};
pub use store::Garbage;
pub(crate) use store::{Feedback, Job, Lookup, Round, Split, Store};

use crate::base::simd::Level;
use crate::base::{Error, Result, Watch};
use crate::catalogue::{LabelKey, Slot};
use crate::rule::Rule;

pub(crate) struct Model {
    pub rule: Rule,
    pub shown: ShownLabels,
    pub store: Box<dyn Store>,
}

impl Model {
    pub fn new(rule: Rule, features: usize, diagonal: bool) -> Self {
        let shape = Shape { features, prior: rule.prior(), diagonal, level: Level::best() };
        Self { rule, shown: ShownLabels::default(), store: Box::new(Local::new(shape)) }
    }

    pub fn shape(&self) -> &Shape {
        self.store.shape()
    }

    pub fn fork(&self) -> Result<Self> {
        Ok(Self { rule: self.rule, shown: self.shown.try_clone()?, store: self.store.fork()? })
    }

    /// A model that has learned nothing, to take this one's place.
    pub fn restart(&self, diagonal: bool) -> Self {
        let store = self.store.restart(Shape { diagonal, ..*self.shape() });
        Self { rule: self.rule, shown: ShownLabels::default(), store }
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
        buffers: &mut StepBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        let before = self.shown.len();
        let slots = rounds.iter().flat_map(|round| &round.feedback).map(|seen| seen.slot);
        let ready = self
            .add(slots, key, watch)
            .and_then(|()| self.store.make_room(&self.rule, &self.shown, rounds, buffers, watch));
        if ready.is_err() {
            self.shown.truncate(before);
            self.store.truncate(before);
            return ready;
        }
        for seen in rounds.iter().flat_map(|round| &round.feedback) {
            self.shown.count_show(seen.slot, seen.reward);
        }
        self.store.learn(&self.rule, &self.shown, rounds, buffers, watch)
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
            new => self.store.add(new, watch),
        }
    }

    /// Adds a label that has none, at the prior but with these counts, and gives its index.
    pub fn add_counted(&mut self, key: LabelKey, shows: u64, clicks: f64) -> Result<usize> {
        self.add([key.slot].into_iter(), |_| key, &mut Watch::none())?;
        self.shown.set_counts(self.shown.len() - 1, shows, clicks);
        Ok(self.shown.len() - 1)
    }

    /// Forgets distinct labels.
    pub fn remove(&mut self, slots: &[Slot]) -> Result<()> {
        self.shown.make_room_to_remove(slots.len())?;
        self.store.remove(&self.shown, slots)?;
        for &slot in slots {
            if let Some(index) = self.shown.index(slot) {
                self.shown.remove(index);
            }
        }
        // With no memory to compact in, the gaps wait for the next removal.
        if self.shown.is_worth_compacting(0)
            && self.shown.moves().and_then(|moves| self.store.compact(&moves)).is_ok()
        {
            self.shown.compact();
        }
        Ok(())
    }

    pub fn nbytes(&self) -> usize {
        self.shown.nbytes() + self.store.nbytes()
    }
}

fn kept_elsewhere() -> Error {
    Error::Type("this learner's labels are not kept where this call needs them".into())
}
