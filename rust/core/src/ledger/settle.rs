//! The three steps of settling. Only one caller at a time may be between the first and the last.

use std::sync::Arc;

use super::counts::Event;
use super::decision::Decision;
use super::log::{self, Log};
use super::recent::Recent;
use super::state::{Closed, Ledger, STEP};
use super::timeline::{Entry, Snapshot};
use crate::base::{Error, Id, Result, Watch};
use crate::learner::{BRIEF_WORK, Garbage, LONG_WORK, Learner, Outcome};

/// What a request spends on catching up, when earlier ones had to leave their settling.
const CATCH_UP_WORK: usize = BRIEF_WORK / 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Settler {
    /// A `select` or `record`, which also needs room for its own decision.
    Request,
    /// A call of `settle`.
    Timer,
}

/// Decisions that have been closed, oldest first.
pub struct Due {
    decisions: Snapshot<Id, Arc<Decision>>,
    settler: Settler,
    now: f64,
}

/// What became of a [`Due`].
pub struct Learned {
    /// How many of its decisions were learned, and why no more were.
    pub count: usize,
    pub stopped: Option<Error>,
    settler: Settler,
    now: f64,
    removed_labels: usize,
    recent: Recent,
    /// What is left to do in the ledger.
    to_retire: usize,
    to_expire: bool,
}

impl Ledger {
    /// Whether a request at this time has anything to settle.
    pub fn is_due(&self, now: f64) -> bool {
        let settings = &self.settings;
        let closes = |made: f64| made + settings.window <= now;
        self.pending.len() >= settings.capacity
            || (settings.settle_limit != Some(0) && self.pending.oldest_time().is_some_and(closes))
    }

    /// Notes that a request had something to settle, and left it.
    pub fn fall_behind(&mut self) {
        self.behind = true;
    }

    /// Takes the decisions whose windows have closed, and any more that must go to make room.
    pub fn close(&mut self, settler: Settler, now: f64, learner: &Learner) -> Due {
        let (settings, request) = (self.settings, settler == Settler::Request);
        let excess = (self.pending.len() + usize::from(request)).saturating_sub(settings.capacity);
        let limit = settings.settle_limit.filter(|_| request).unwrap_or(usize::MAX);
        let closes = |made: f64| made + settings.window <= now;
        let mut decisions = self.pending.oldest(excess, limit.max(excess.min(1)), closes);
        if request && self.behind {
            let all = decisions.len;
            decisions.len = within_work(&decisions, learner, CATCH_UP_WORK).0.max(2).min(all);
            self.behind = decisions.len < all;
        } else {
            self.behind = false;
        }
        let last = decisions.last().map(|entry| entry.place);
        self.closed = Some(Closed { last, arrivals: self.pending.arrivals() });
        Due { decisions, settler, now }
    }

    /// Opens the closed decisions again, none having been learned.
    pub fn reopen(&mut self) {
        self.closed = None;
    }

    /// Drops some of the decisions that were learned. `None` once all are gone and any others are
    /// open again.
    pub fn retire(&mut self, learned: &mut Learned) -> Option<Garbage> {
        if learned.to_expire {
            let one_step = learned.settler == Settler::Request
                && (self.behind || self.settings.settle_limit.is_some());
            learned.to_expire = !self.expire(learned.now, STEP) && !one_step;
            if learned.to_expire {
                return Some(Box::new(()));
            }
        }
        self.counts.add(Event::RemovedLabel, std::mem::take(&mut learned.removed_labels));
        self.recent.append(std::mem::take(&mut learned.recent), self.settings.capacity);
        let arrivals = self.closed?.arrivals;
        let mut retired = Vec::new();
        for _ in 0..learned.to_retire.min(STEP) {
            let Some(Entry { place, key, value }) = self.pending.pop_earlier(arrivals) else {
                break;
            };
            self.counts.add(Event::Settled, 1);
            self.counts
                .add(Event::SettledEarly, (learned.now < place.time + self.settings.window).into());
            self.remember(place.time, key);
            retired.push(value);
        }
        learned.to_retire = learned.to_retire.saturating_sub(STEP);
        if learned.to_retire == 0 {
            self.reopen();
            return None;
        }
        Some(Box::new(retired))
    }

    /// Keeps a ledger whose decisions cannot be logged within twice its capacity.
    pub fn drop_excess(&mut self) {
        if self.pending.len() >= self.settings.capacity.saturating_mul(2)
            && let Some(entry) = self.pending.pop_if(|_| true)
        {
            self.counts.add(Event::DroppedDecision, 1);
            self.remember(entry.place.time, entry.key);
        }
    }

    fn remember(&mut self, made: f64, id: Id) {
        // The id may have been given to a new decision while this one waited.
        if self.pending.time(&id).is_none() {
            self.remembered.remove(&id);
            if self.remembered.len() >= self.settings.capacity {
                self.remembered.pop_if(|_| true);
            }
            self.remembered.insert(made, id, ());
        }
    }
}

/// How many of the oldest decisions can be settled within `most` work, and their work.
fn within_work(
    decisions: &Snapshot<Id, Arc<Decision>>,
    learner: &Learner,
    most: usize,
) -> (usize, usize) {
    let mut total: usize = 0;
    for (i, Entry { value, .. }) in decisions.iter().enumerate() {
        let update = learner.update_work(value.row.stored(), value.shown.len());
        let more = total.saturating_add(update).saturating_add(3000 + 100 * value.logged_items());
        if more > most || learner.reworks_within(i + 1) {
            return (i, total);
        }
        total = more;
    }
    (decisions.len, total)
}

impl Due {
    pub fn work(&self, learner: &Learner) -> usize {
        match within_work(&self.decisions, learner, BRIEF_WORK) {
            (count, work) if count == self.decisions.len => work,
            _ => LONG_WORK,
        }
    }

    /// The lines are written first, so a full disk is an error that changes nothing. If the learning
    /// is then stopped, the lines of the decisions that it did not reach are taken back.
    pub fn learn(
        self,
        learner: &mut Learner,
        log: &mut dyn Log,
        watch: &mut Watch,
    ) -> Result<Learned> {
        let lengths = log::write_decisions(log, learner, &self.decisions, watch)?;
        let (mut count, mut removed_labels, mut recent) = (0, 0, Recent::default());
        let all = self.decisions.iter().try_for_each(|entry| {
            let Decision { row, shown, rewards, .. } = &*entry.value;
            // A refit counts its own work.
            watch.spend(2000 + learner.update_work(row.stored(), shown.len()).min(BRIEF_WORK))?;
            recent.add(&entry.value, learner, |learner| {
                learner.update_late(row, entry.value.shown(), Outcome::Rewards(rewards), watch)
            })?;
            removed_labels +=
                shown.iter().filter(|label| learner.position(label).is_none()).count();
            count += 1;
            Ok(())
        });
        if all.is_err() {
            log.take_back(lengths.iter().skip(count).sum());
        }
        let Self { settler, now, .. } = self;
        Ok(Learned {
            count,
            stopped: all.err(),
            settler,
            now,
            removed_labels,
            recent,
            to_retire: count,
            to_expire: true,
        })
    }
}
