//! Joins clicks to the decisions that they answer, and teaches a learner when each window closes.
//!
//! A ledger keeps no time of its own. Each call acts on the time that it is given, so one wrong
//! time does not outlast its call.

mod change;
mod counts;
mod decision;
mod file;
mod held;
mod json;
mod log;
mod timeline;

pub use change::Change;
pub use decision::{Choice, Decision};
pub use log::{LOG_OPENING, LOG_VERSION, Log, checksum, start_log};

use crate::input::Row;
use crate::learner::{Outcome, Request};
use crate::slate::Pick;
use crate::{Id, Learner, Result, Watch, ensure};
use counts::{Counts, Event};
use held::Held;
use timeline::Timeline;

pub struct Ledger {
    window: f64,
    /// The most entries in each of the three collections below.
    capacity: usize,
    pending: Timeline<Id, Decision>,
    held: Held,
    /// The ids of settled decisions, which tell a late click from an early one.
    remembered: Timeline<Id, ()>,
    counts: Counts,
}

/// What a call that may settle acts on, besides the ledger.
pub struct Context<'a, 'w> {
    pub learner: &'a mut Learner,
    pub log: Option<&'a mut dyn Log>,
    pub watch: &'a mut Watch<'w>,
}

fn check_time(time: f64) -> Result<()> {
    ensure!(time.is_finite(), "the time is {time:?}: it must be a finite number of seconds");
    Ok(())
}

impl Ledger {
    pub fn new(window: f64, capacity: usize) -> Result<Self> {
        ensure!(
            window > 0.0 && window.is_finite(),
            "window is {window:?}: it must be a finite number of seconds above 0"
        );
        ensure!(capacity > 0, "capacity is 0: it must be at least 1");
        Ok(Self {
            window,
            capacity,
            pending: Timeline::new(),
            held: Held::new(),
            remembered: Timeline::new(),
            counts: Counts::default(),
        })
    }

    pub fn window(&self) -> f64 {
        self.window
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// What is held now, and how often each outcome has come about, by name.
    pub fn stats(&self) -> Vec<(&'static str, u64)> {
        let sizes = [
            ("pending", self.pending.len() as u64),
            ("held_clicks", self.held.len() as u64),
            ("remembered", self.remembered.len() as u64),
        ];
        sizes.into_iter().chain(counts::NAMES.into_iter().zip(self.counts.0)).collect()
    }

    /// Settles what is due, then chooses a slate and keeps the decision.
    pub fn select(
        &mut self,
        context: &mut Context,
        id: Id,
        time: f64,
        row: Row,
        request: &Request,
    ) -> Result<Vec<Pick>> {
        check_time(time)?;
        ensure!(
            self.pending.time(&id).is_none_or(|made| made + self.window <= time),
            "the id {id} belongs to a decision that is still pending: give each request its own id"
        );
        context.learner.check_request(request)?;
        context.learner.check_row(&row)?;
        self.settle_oldest(context, self.due(time, 1).count(), time)?;
        let picks = context.learner.select(&row, request)?;
        let shown = picks.iter().map(|pick| pick.id.clone()).collect();
        let choice = Choice::of(request, context.learner.rounds());
        self.admit(id, time, Decision::new(row, shown, choice));
        Ok(picks)
    }

    /// Settles what is due, then keeps a decision made elsewhere. False if it is a repeat.
    pub fn record(
        &mut self,
        context: &mut Context,
        id: Id,
        time: f64,
        decision: Decision,
    ) -> Result<bool> {
        check_time(time)?;
        context.learner.check_row(&decision.row)?;
        let earlier = self.pending.time(&id).or_else(|| self.remembered.time(&id));
        if earlier.is_some_and(|made| time < made + 2.0 * self.window) {
            self.counts.add(Event::RepeatedDecision, 1);
            return Ok(false);
        }
        context.learner.check_outcome(&decision.shown, Outcome::Clicked(&[]))?;
        self.settle_oldest(context, self.due(time, 1).count(), time)?;
        self.admit(id, time, decision);
        Ok(true)
    }

    /// Takes a click, and says whether it counted now. It settles nothing, so clicks may come in
    /// any order.
    pub fn click(&mut self, id: Id, label: Id, time: f64) -> Result<bool> {
        check_time(time)?;
        self.drop_unmatched(time);
        let event = if let Some((made, decision)) = self.pending.get_mut(&id) {
            decision.click(&label, time, made + self.window)
        } else if self.remembered.time(&id).is_some() {
            Event::LateClick
        } else if !self.held.insert(time, id, label) {
            Event::RepeatedClick
        } else if self.held.len() > self.capacity {
            self.held.drop_if(|_| true);
            Event::UnmatchedClick
        } else {
            return Ok(false);
        };
        self.counts.add(event, 1);
        Ok(event == Event::Click)
    }

    /// Learns from every decision whose window has closed by `now`, and says how many.
    pub fn settle(&mut self, context: &mut Context, now: f64) -> Result<usize> {
        ensure!(!now.is_nan(), "the time is NaN: it must be a number of seconds");
        let due = self.due(now, 0).count();
        self.settle_oldest(context, due, now)?;
        Ok(due)
    }

    /// Roughly the multiply-adds of settling at `now`, with room made for `room` decisions.
    pub fn settle_work(&self, learner: &Learner, now: f64, room: usize) -> usize {
        const MANY: usize = 256;
        let mut work: usize = 0;
        for (i, (_, _, Decision { row, shown, .. })) in self.due(now, room).enumerate() {
            // Any round of the warm-up but the next may be a refit that is not foreseen.
            if i == MANY || (i > 0 && learner.is_warming_up()) {
                return usize::MAX;
            }
            work = work.saturating_add(learner.update_work(row.stored(), shown.len()));
        }
        work
    }

    /// The decisions whose windows have closed, and any more that must go to make room.
    fn due(&self, now: f64, room: usize) -> impl Iterator<Item = (f64, &Id, &Decision)> {
        let excess = (self.pending.len() + room).saturating_sub(self.capacity);
        let oldest = self.pending.iter().enumerate();
        oldest
            .take_while(move |(i, (made, ..))| *i < excess || made + self.window <= now)
            .map(|(_, entry)| entry)
    }

    /// The lines are written first, so a full disk changes nothing. If the learning is then
    /// stopped, the decisions that it did not reach stay pending, and their lines are taken back.
    fn settle_oldest(&mut self, context: &mut Context, count: usize, now: f64) -> Result<()> {
        let lengths = log::write_decisions(context, self.pending.iter().take(count))?;
        let span = 2.0 * self.window;
        while self.remembered.pop_if(|made| made + span <= now).is_some() {}
        self.drop_unmatched(now);
        for done in 0..count {
            if let Err(error) = self.settle_one(context, now) {
                log::take_back(context, lengths.iter().skip(done).sum());
                return Err(error);
            }
        }
        Ok(())
    }

    fn settle_one(&mut self, Context { learner, watch, .. }: &mut Context, now: f64) -> Result<()> {
        let Some((made, _, Decision { row, shown, rewards, .. })) = self.pending.iter().next()
        else {
            return Ok(());
        };
        watch.spend(2000 + 10 * row.stored())?;
        learner.update_late(row, shown, Outcome::Rewards(rewards), watch)?;
        let removed = shown.iter().filter(|label| learner.position(label).is_none()).count();
        self.counts.add(Event::RemovedLabel, removed);
        self.counts.add(Event::Settled, 1);
        self.counts.add(Event::SettledEarly, usize::from(now < made + self.window));
        if let Some((_, id, _)) = self.pending.pop_if(|_| true) {
            if self.remembered.len() == self.capacity {
                self.remembered.pop_if(|_| true);
            }
            self.remembered.insert(made, id, ());
        }
        Ok(())
    }

    fn drop_unmatched(&mut self, now: f64) {
        while self.held.drop_if(|clicked| clicked + self.window <= now) {
            self.counts.add(Event::UnmatchedClick, 1);
        }
    }

    fn admit(&mut self, id: Id, time: f64, mut decision: Decision) {
        for (clicked, label) in self.held.take(&id) {
            let event = decision.click(&label, clicked, time + self.window);
            self.counts.add(event, 1);
            self.counts.add(Event::EarlyClick, usize::from(event == Event::Click));
        }
        self.remembered.remove(&id);
        self.pending.insert(time, id, decision);
    }
}
