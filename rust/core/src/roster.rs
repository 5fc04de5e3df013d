//! The labels that have been shown. Each has a seat in the store; the others have no state at all.

use crate::Result;
use crate::catalogue::{Slot, Tag};
use crate::error::reserve;
use crate::rule;

const NONE: u32 = u32::MAX;

/// A seated label and what it has seen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member {
    pub tag: Tag,
    pub shows: u64,
    pub clicks: f64,
    /// [`rule::age`] of `shows`.
    pub age: f64,
}

/// Seats are handed out in order. A removed label leaves its seat vacant until
/// [`close_ranks`](Self::close_ranks), which keeps the order of the others.
#[derive(Default)]
pub(crate) struct Roster {
    seats: Vec<u32>,
    members: Vec<Member>,
    /// The members' ages again, narrow and side by side, for the bounds.
    ages: Vec<f32>,
    vacant: Vec<u32>,
    total_shows: u128,
}

impl Roster {
    /// The number of seats, vacant ones included.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn occupied(&self) -> usize {
        self.len() - self.vacant.len()
    }

    pub fn vacant(&self) -> &[u32] {
        &self.vacant
    }

    pub fn is_vacant(&self, seat: usize) -> bool {
        self.members[seat].tag.slot == NONE
    }

    pub fn total_shows(&self) -> u128 {
        self.total_shows
    }

    #[inline]
    pub fn seat(&self, slot: Slot) -> Option<usize> {
        self.seats.get(slot as usize).filter(|&&seat| seat != NONE).map(|&seat| seat as usize)
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn ages(&self) -> &[f32] {
        &self.ages
    }

    /// Gives a label the next seat.
    pub fn admit(&mut self, tag: Tag) -> Result<usize> {
        let (slot, seat) = (tag.slot as usize, self.len());
        reserve(&mut self.members, 1, "labels")?;
        reserve(&mut self.ages, 1, "labels")?;
        if let Some(more) = (slot + 1).checked_sub(self.seats.len()) {
            reserve(&mut self.seats, more, "labels")?;
            self.seats.resize(slot + 1, NONE);
        }
        self.seats[slot] = seat as u32;
        self.members.push(Member { tag, shows: 0, clicks: 0.0, age: rule::age(0) });
        self.ages.push(rule::age(0) as f32);
        Ok(seat)
    }

    pub fn set_counts(&mut self, seat: usize, shows: u64, clicks: f64) {
        let member = &mut self.members[seat];
        self.total_shows = self.total_shows + u128::from(shows) - u128::from(member.shows);
        *member = Member { tag: member.tag, shows, clicks, age: rule::age(shows) };
        self.ages[seat] = member.age as f32;
    }

    /// Takes back the seats from `len` on, none of which is vacant.
    pub fn truncate(&mut self, len: usize) {
        self.ages.truncate(len);
        for member in self.members.drain(len..) {
            self.seats[member.tag.slot as usize] = NONE;
            self.total_shows -= u128::from(member.shows);
        }
    }

    pub fn vacate(&mut self, seat: usize) {
        self.set_counts(seat, 0, 0.0);
        let slot = std::mem::replace(&mut self.members[seat].tag.slot, NONE);
        self.seats[slot as usize] = NONE;
        self.vacant.push(seat as u32);
    }

    /// Closes the gaps, and returns where each old seat went.
    pub fn close_ranks(&mut self) -> Vec<Option<u32>> {
        let mut next = 0..;
        let moves = (0..self.len()).map(|s| (!self.is_vacant(s)).then(|| next.next())?).collect();
        self.members.retain(|member| member.tag.slot != NONE);
        self.ages = self.members.iter().map(|member| member.age as f32).collect();
        self.vacant.clear();
        for (seat, member) in self.members.iter().enumerate() {
            self.seats[member.tag.slot as usize] = seat as u32;
        }
        moves
    }

    pub fn nbytes(&self) -> usize {
        (self.seats.capacity() + self.ages.capacity() + self.vacant.capacity()) * 4
            + self.members.capacity() * size_of::<Member>()
    }
}
