//! What has been learned of some labels: a rule, who is seated, and their state.
//! It knows labels only by their tags, and rows only once they are scaled.

use hashbrown::HashMap;

use crate::catalogue::{Slot, Tag};
use crate::roster::Roster;
use crate::rule::{Projection, Rule};
use crate::shard::Relay;
use crate::simd::Level;
use crate::store::{self, Point, Store};
use crate::{Result, Watch};

/// What was seen of one shown label.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Feedback {
    pub slot: Slot,
    pub reward: f64,
    /// The chance that its position was looked at.
    pub look: f64,
}

#[derive(Default)]
pub(crate) struct Scratch {
    store: store::Scratch,
    seats: Vec<usize>,
}

pub(crate) struct Model {
    pub rule: Rule,
    pub roster: Roster,
    pub store: Store,
    /// In a driver, the way to the shards that hold the state. Its own store then stays empty.
    pub relay: Option<Box<Relay>>,
    journal: Option<Journal>,
}

/// The number of seats when a transaction began, and their counts before their first change.
struct Journal {
    seats: usize,
    counts: HashMap<usize, (u64, f64)>,
}

impl Model {
    pub fn new(rule: Rule, features: usize, diagonal: bool, level: Level) -> Self {
        let store = Store::new(features, rule.prior(), diagonal, level);
        Self { rule, roster: Roster::default(), store, relay: None, journal: None }
    }

    /// A model that has learned nothing, to take this one's place.
    pub fn successor(&self, features: usize, diagonal: bool) -> Self {
        let relay = self.relay.as_ref().map(|relay| Box::new(relay.starting_over(diagonal)));
        Self { relay, ..Self::new(self.rule, features, diagonal, self.store.level()) }
    }

    /// Learns one round, for distinct labels, from a point whose scaled row has been written.
    ///
    /// Outside a transaction, and with a watch that cannot stop it, an error changes nothing.
    pub fn learn(
        &mut self,
        point: &mut Point,
        feedback: &[Feedback],
        tag: impl Fn(Slot) -> Tag,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let before = self.roster.len();
        self.store.prepare(point);
        let stepped = self.seat(feedback, tag, &mut scratch.seats, watch).and_then(|()| {
            let rule = self.rule;
            if let Some(relay) = &mut self.relay {
                return relay.learn(rule, &point.scaled, feedback, &self.roster, before);
            }
            let step = |i: usize, moments| rule.step(moments, feedback[i].reward, feedback[i].look);
            self.store.learn(&scratch.seats, point, step, &mut scratch.store, watch)
        });
        if stepped.is_err() {
            self.truncate(before);
            return stepped;
        }
        for (&seat, seen) in scratch.seats.iter().zip(feedback) {
            let member = self.roster.members()[seat];
            if let Some(journal) = self.journal.as_mut().filter(|journal| seat < journal.seats) {
                journal.counts.entry(seat).or_insert((member.shows, member.clicks));
            }
            self.roster.set_counts(seat, member.shows + 1, member.clicks + seen.reward);
        }
        self.project_the_rest(point, scratch, watch)
    }

    /// Lists the labels' seats, giving one to each that has none.
    fn seat(
        &mut self,
        feedback: &[Feedback],
        tag: impl Fn(Slot) -> Tag,
        seats: &mut Vec<usize>,
        watch: &mut Watch,
    ) -> Result<()> {
        let before = self.roster.len();
        seats.clear();
        for seen in feedback {
            seats.push(match self.roster.seat(seen.slot) {
                Some(seat) => seat,
                None => self.roster.admit(tag(seen.slot))?,
            });
        }
        match self.roster.len() - before {
            admitted if admitted > 0 && self.relay.is_none() => self.store.grow(admitted, watch),
            _ => Ok(()),
        }
    }

    /// The paper projects the labels that were not shown, too.
    fn project_the_rest(
        &mut self,
        point: &mut Point,
        Scratch { store: scratch, seats }: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (Rule::Paper(rule), Store::Full(full)) = (self.rule, &self.store) else {
            return Ok(());
        };
        if rule.project == Projection::Shown || self.relay.is_some() {
            return Ok(());
        }
        seats.sort_unstable();
        let outside: Vec<usize> = (0..self.roster.len())
            .filter(|&seat| {
                !self.roster.is_vacant(seat) && full.margin(seat, point).abs() > rule.radius
            })
            .filter(|seat| seats.binary_search(seat).is_err())
            .collect();
        watch.spend(self.roster.len() * point.scaled.values.len())?;
        self.store.learn(&outside, point, |_, moments| rule.projection(moments), scratch, watch)
    }

    fn truncate(&mut self, seats: usize) {
        self.roster.truncate(seats);
        if self.relay.is_none() {
            self.store.truncate(seats);
        }
    }

    /// Counts all past evidence `keep` times.
    pub fn decay(&mut self, keep: f64, watch: &mut Watch) -> Result<()> {
        match &mut self.relay {
            Some(relay) => relay.decay(keep),
            None => self.store.decay(keep, watch),
        }
    }

    /// Forgets labels. Not for use in a transaction.
    pub fn remove(&mut self, slots: &[Slot]) {
        for &slot in slots {
            if let Some(seat) = self.roster.seat(slot) {
                if let Some(relay) = &mut self.relay {
                    relay.remove(self.roster.members()[seat].tag);
                }
                self.roster.vacate(seat);
            }
        }
        // Closing ranks visits the whole store, so it waits until it frees a good share of it.
        if 4 * self.roster.vacant().len() > self.roster.len() {
            let moves = self.roster.close_ranks();
            if self.relay.is_none() {
                self.store.close_ranks(&moves);
            }
        }
    }

    /// Begins a transaction, which records only the labels that it touches.
    pub fn begin(&mut self) {
        self.journal = Some(Journal { seats: self.roster.len(), counts: HashMap::new() });
        self.store.begin();
        self.relay.iter_mut().for_each(|relay| relay.begin());
    }

    /// Ends a transaction, having taken all of it back if `undo`.
    pub fn end(&mut self, undo: bool) {
        self.store.end(undo);
        self.relay.iter_mut().for_each(|relay| relay.end(undo));
        if let Some(journal) = self.journal.take().filter(|_| undo) {
            for (seat, (shows, clicks)) in journal.counts {
                self.roster.set_counts(seat, shows, clicks);
            }
            self.truncate(journal.seats);
        }
    }
}
