//! How a driver comes from a learner or a file and goes back, and how its orders are taken.

use super::plan::Plan;
use super::relay::owner;
use super::{Crew, Pieces, Place, Relay, orders};
use crate::format::{Sink, driver, part};
use crate::{Error, Learner, Result, vec_with_room};

/// A numbered batch of orders. Numbers ascend from 1.
pub struct Orders {
    pub number: u64,
    pub bytes: Vec<u8>,
    /// The shards that must carry it out.
    pub shards: Vec<usize>,
}

/// A driver whose shards have yet to be built.
pub struct Loaded {
    pub driver: Learner,
    pub token: u64,
    /// By shard, the parts that hold its labels.
    pub sources: Vec<Vec<usize>>,
}

impl Learner {
    /// A driver in this learner's state. `take` gets each piece of each shard's part.
    pub fn split(
        &self,
        crew: Crew,
        token: u64,
        take: &mut dyn FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<Self> {
        let shards = crew.size;
        let mut copy = self.without_state()?;
        copy.model.relay = Some(Box::new(Relay::new(crew)));
        for (index, places) in copy.deal(shards)?.iter().enumerate() {
            let seat = |&Place { position, .. }| {
                Some((position, self.model.roster.seat(self.catalogue.order()[position as usize])?))
            };
            let seats: Vec<_> = places.iter().filter_map(seat).collect();
            let sink = &mut |piece: &[u8]| take(index, piece);
            part::write(&self.model, self.features.width(), token, index, &seats, sink)?;
        }
        Ok(copy)
    }

    /// A learner in this driver's state, given all its shards' parts.
    pub fn gather(&self, token: u64, pieces: Pieces) -> Result<Self> {
        let mut whole = self.without_state()?;
        let (places, width) = (whole.deal(1)?.remove(0), whole.features.width());
        whole.model = whole.model.successor(width, whole.is_diagonal());
        part::read(&mut whole.model, width, token, &places, pieces)?;
        Ok(whole)
    }

    /// Passes on the bytes of the file that goes with the parts that have this token.
    pub fn save_driver(&self, token: u64, sink: Sink) -> Result<()> {
        let shards = self.relay()?.crew.size;
        driver::save(self, token, shards, |tag| owner(tag, shards), sink)
    }

    /// The number of shards that a driver was saved with.
    pub fn saved_shards(bytes: &[u8]) -> Result<usize> {
        driver::parts(bytes)
    }

    pub fn load_driver(bytes: &[u8], crew: Crew) -> Result<Loaded> {
        let mut needed = vec![vec![false; driver::parts(bytes)?]; crew.size];
        let (mut driver, token) =
            driver::load(bytes, |tag, part| needed[owner(tag, crew.size)][part] = true)?;
        driver.model.relay = Some(Box::new(Relay::new(crew)));
        Ok(Loaded { driver, token, sources: needed.iter().map(|parts| flagged(parts)).collect() })
    }

    /// Each shard's plan, as things stand.
    pub fn plans(&self, token: u64) -> Result<Vec<Vec<u8>>> {
        let shards = self.relay()?.crew.size;
        let dealt = self.deal(shards)?.into_iter().enumerate();
        dealt.map(|(index, places)| Plan::write(self, (index, shards), token, &places)).collect()
    }

    /// The orders that are waiting. They go on waiting until [`delivered`](Self::delivered).
    pub fn orders(&self) -> Result<Option<Orders>> {
        let relay = self.relay()?;
        if relay.orders.is_empty() {
            return Ok(None);
        }
        let (bytes, shards) = (orders::write(&relay.orders)?, flagged(&relay.concerned));
        Ok(Some(Orders { number: relay.number, bytes, shards }))
    }

    pub fn delivered(&mut self) {
        if let Some(relay) = &mut self.model.relay {
            relay.orders = Vec::new();
            relay.concerned.fill(false);
            relay.number += 1;
        }
    }

    /// The labels that have been shown, in label order.
    pub(crate) fn places(&self) -> impl Iterator<Item = Place> {
        let roster = &self.model.roster;
        self.catalogue.order().iter().zip(0..).filter_map(|(&slot, position)| {
            let member = &roster.members()[roster.seat(slot)?];
            Some(Place { position, tag: member.tag, shows: member.shows, clicks: member.clicks })
        })
    }

    fn deal(&self, shards: usize) -> Result<Vec<Vec<Place>>> {
        let share = self.model.roster.occupied().div_ceil(shards);
        let mut dealt: Vec<Vec<Place>> =
            (0..shards).map(|_| vec_with_room(share, "labels")).collect::<Result<_>>()?;
        self.places().for_each(|place| dealt[owner(place.tag, shards)].push(place));
        Ok(dealt)
    }

    /// A copy whose labels have their seats and counts, and whose store is empty.
    fn without_state(&self) -> Result<Self> {
        let bytes = driver::DRIVER.bytes(|out| driver::write(self, 0, 1, |_| 0, out))?;
        Ok(driver::load(&bytes, |_, _| ())?.0)
    }

    fn relay(&self) -> Result<&Relay> {
        self.model.relay.as_deref().ok_or_else(|| Error::Type("this learner has no shards".into()))
    }
}

fn flagged(flags: &[bool]) -> Vec<usize> {
    (0..flags.len()).filter(|&i| flags[i]).collect()
}
