//! A learner whose labels are spread over shards. Only messages are made and read here: carrying
//! them is the caller's job.
//!
//! The *driver* is an ordinary [`Learner`](crate::Learner) whose model has a relay. It keeps all
//! that labels have in common, and every label's counts, so it checks and undoes a call as any
//! learner does. What it would have done to a store becomes *orders*, and what it would have read
//! from one becomes a *question*. A [`Shard`] holds the state of the labels that are dealt to it.
//!
//! State moves as *parts*, one from each shard. A *plan* lists a shard's labels, so that it can
//! write its part, or be built from the parts of any number of other shards.

mod driver;
mod orders;
mod plan;
pub(crate) mod question;
mod relay;
mod wire;

pub use driver::{Loaded, Orders};
pub(crate) use plan::Place;
pub(crate) use relay::Relay;
pub use relay::{Ask, Crew, MAX_SHARDS};

use crate::format::{Sink, part};
use crate::model::Model;
use crate::simd::Level;
use crate::{Error, Result};
use plan::Plan;

/// The pieces of some parts, one part after another.
pub type Pieces<'a> = &'a mut dyn Iterator<Item = Result<Vec<u8>>>;

/// The weights and covariances of some of a driver's labels.
pub struct Shard {
    model: Model,
    features: usize,
    index: usize,
    /// How many shards the labels are dealt to.
    among: usize,
}

impl Shard {
    /// The shard that a plan describes, from parts that hold its labels and perhaps others.
    pub fn new(plan: &[u8], pieces: Pieces) -> Result<Self> {
        let Plan { rule, features, diagonal, index, among, token, places } = Plan::read(plan)?;
        let mut model = Model::new(rule, features, diagonal, Level::best());
        part::read(&mut model, features, token, &places, pieces)?;
        Ok(Self { model, features, index, among })
    }

    /// Passes each piece of this shard's part to `sink`, given the driver's present plan for it.
    pub fn write_part(&self, plan: &[u8], sink: Sink) -> Result<()> {
        let Plan { token, places, .. } = Plan::read(plan)?;
        let roster = &self.model.roster;
        let seat = |place: &Place| {
            let seat = roster.seat(place.tag.slot)?;
            (roster.members()[seat].shows == place.shows).then_some((place.position, seat))
        };
        let seats: Option<Vec<_>> = places.iter().map(seat).collect();
        let seats = seats.filter(|seats| seats.len() == roster.occupied()).ok_or_else(|| {
            Error::Value(format!("shard {} has not seen what its driver has", self.index))
        })?;
        part::write(&self.model, self.features, token, self.index, &seats, sink)
    }

    /// The memory that the shard has allocated.
    pub fn nbytes(&self) -> usize {
        self.model.roster.nbytes() + self.model.store.nbytes()
    }
}
