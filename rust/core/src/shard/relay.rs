//! What stands in for a driver's store: it notes each change as an order for the shards.

use std::sync::Arc;

use super::orders::Order;
use crate::catalogue::Tag;
use crate::error::reserve;
use crate::model::Feedback;
use crate::roster::Roster;
use crate::rule::{Projection, Rule};
use crate::scaling::Scaled;
use crate::{Result, ensure, vec_with_room};

pub const MAX_SHARDS: usize = 4096;

/// Puts a question to every shard, each having carried out all its orders, and gives their answers.
pub type Ask = Arc<dyn Fn(&[u8]) -> Result<Vec<Vec<u8>>> + Send + Sync>;

/// A driver's shards.
#[derive(Clone)]
pub struct Crew {
    pub(super) size: usize,
    pub(crate) ask: Ask,
}

impl Crew {
    pub fn new(size: usize, ask: Ask) -> Result<Self> {
        Self::check(size).map(|()| Self { size, ask })
    }

    pub fn check(size: usize) -> Result<()> {
        ensure!((1..=MAX_SHARDS).contains(&size), "shards is {size}: it must be from 1 to 4,096");
        Ok(())
    }
}

/// Labels are dealt out in turn, and stay where they are when others are removed.
pub(super) fn owner(tag: Tag, shards: usize) -> usize {
    (tag.stamp % shards as u64) as usize
}

pub(crate) struct Relay {
    pub crew: Crew,
    /// The orders that have yet to be delivered. They are the batch with this `number`.
    pub(super) orders: Vec<Order>,
    pub(super) number: u64,
    /// By shard, whether any of them may be for it.
    pub(super) concerned: Vec<bool>,
    /// How many there were when a transaction began.
    before: usize,
}

impl Relay {
    pub(super) fn new(crew: Crew) -> Self {
        Self { concerned: vec![false; crew.size], crew, orders: Vec::new(), number: 1, before: 0 }
    }

    /// The relay of a model that is to take the place of this one's.
    pub fn starting_over(&self, diagonal: bool) -> Self {
        let (orders, concerned) = (vec![Order::Reset { diagonal }], vec![true; self.crew.size]);
        Self { crew: self.crew.clone(), orders, number: self.number, concerned, before: 0 }
    }

    /// Notes a round, for which the seats from `first_new` on have just been given out.
    #[inline(never)]
    pub fn learn(
        &mut self,
        rule: Rule,
        row: &Scaled,
        feedback: &[Feedback],
        roster: &Roster,
        first_new: usize,
    ) -> Result<()> {
        if matches!(rule, Rule::Paper(rule) if rule.project == Projection::All) {
            self.concerned.fill(true);
        } else if feedback.is_empty() {
            return Ok(());
        }
        let members = roster.members();
        for seat in feedback.iter().filter_map(|seen| roster.seat(seen.slot)) {
            self.concerned[owner(members[seat].tag, self.crew.size)] = true;
        }
        let admitted = members[first_new..].iter().map(|member| member.tag).collect();
        let mut copy = vec_with_room(feedback.len(), "a batch of feedback")?;
        copy.extend_from_slice(feedback);
        self.push(Order::Learn { row: row.clone(), admitted, feedback: copy })
    }

    pub fn decay(&mut self, keep: f64) -> Result<()> {
        self.concerned.fill(true);
        self.push(Order::Decay { keep })
    }

    /// Notes the removal of a seated label.
    pub fn remove(&mut self, tag: Tag) {
        self.concerned[owner(tag, self.crew.size)] = true;
        // Removals come outside transactions, so none of those is split by joining them.
        match self.orders.last_mut() {
            Some(Order::Remove { slots }) => slots.push(tag.slot),
            _ => self.orders.push(Order::Remove { slots: vec![tag.slot] }),
        }
    }

    pub fn begin(&mut self) {
        self.before = self.orders.len();
    }

    pub fn end(&mut self, undo: bool) {
        if undo {
            self.orders.truncate(self.before);
        }
    }

    fn push(&mut self, order: Order) -> Result<()> {
        reserve(&mut self.orders, 1, "a batch of feedback")?;
        self.orders.push(order);
        Ok(())
    }
}
