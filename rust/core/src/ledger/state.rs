//! What a ledger holds, and the calls that add to it.

use std::sync::Arc;

use super::counts::{self, Counts, Event};
use super::decision::{Decision, NewDecision};
use super::held::Held;
use super::id_list::Interner;
use super::recent::Recent;
use super::timeline::{Entry, Place, Timeline};
use crate::base::{Id, Result, ensure, memory};

/// The most entries that are dropped in one step, by a call that must not take long.
pub(super) const STEP: usize = if cfg!(test) { 3 } else { 512 };

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    pub window: f64,
    /// The most pending decisions, the most held clicks, and the most remembered ids.
    pub capacity: usize,
    /// The most decisions that one request settles.
    pub settle_limit: Option<usize>,
}

/// The decisions that are being settled, and take no more clicks.
#[derive(Clone, Copy)]
pub(super) struct Closed {
    /// The place of the last of them, if there are any.
    pub last: Option<Place>,
    /// Those that have come since are not among them, whatever their times.
    pub arrivals: u64,
}

pub struct Ledger {
    pub(super) settings: Settings,
    pub(super) pending: Timeline<Id, Arc<Decision>>,
    pub(super) held: Held,
    /// The ids of settled decisions, which tell a late click from an early one.
    pub(super) remembered: Timeline<Id, ()>,
    pub(super) counts: Counts,
    pub(super) recent: Recent,
    pub(super) interner: Interner,
    pub(super) closed: Option<Closed>,
    /// Requests have left their settling for later, and no one request is to pay for all of it.
    pub(super) behind: bool,
}

pub fn check_time(time: f64) -> Result<()> {
    ensure!(time.is_finite(), "the time is {time:?}: it must be a finite number of seconds");
    Ok(())
}

impl Settings {
    pub fn check(self) -> Result<()> {
        let Self { window, capacity, .. } = self;
        ensure!(
            window > 0.0 && window.is_finite(),
            "window is {window:?}: it must be a finite number of seconds above 0"
        );
        ensure!(capacity > 0, "capacity is 0: it must be at least 1");
        Ok(())
    }
}

impl Ledger {
    pub fn new(settings: Settings) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            settings,
            pending: Timeline::new(),
            held: Held::new(),
            remembered: Timeline::new(),
            counts: Counts::default(),
            recent: Recent::default(),
            interner: Interner::default(),
            closed: None,
            behind: false,
        })
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Takes settings that have been checked. No one request is to pay for what they make due.
    pub fn set_settings(&mut self, settings: Settings) {
        self.behind |=
            settings.window < self.settings.window || settings.capacity < self.settings.capacity;
        self.settings = settings;
    }

    pub fn set_settle_limit(&mut self, limit: usize) {
        self.settings.settle_limit = Some(limit);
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

    /// A copy that is quick to make, and whose metrics can be worked out while the ledger goes on.
    pub fn recent(&self) -> Recent {
        self.recent.clone()
    }

    /// Refuses the id of a select, if its last decision is still open.
    pub fn check_id(&self, id: &Id, time: f64) -> Result<()> {
        ensure!(
            self.pending.time(id).is_none_or(|made| made + self.settings.window <= time),
            "the id {id} belongs to a decision that is still pending: give each request its own id"
        );
        Ok(())
    }

    /// Whether a decision that was made elsewhere has come before. If so, that is counted.
    pub fn is_repeat(&mut self, id: &Id, time: f64) -> bool {
        let earlier = self.pending.time(id).or_else(|| self.remembered.time(id));
        let repeat = earlier.is_some_and(|made| time < made + 2.0 * self.settings.window);
        self.counts.add(Event::RepeatedDecision, repeat.into());
        repeat
    }

    /// Keeps a decision. `settled` says that its call has settled others, and so has dropped what
    /// had expired.
    pub fn add(&mut self, id: Id, time: f64, new: NewDecision, settled: bool) -> Result<()> {
        let mut decision = Decision::new(new, &mut self.interner)?;
        if !settled {
            self.expire(time, self.most_to_expire());
        }
        for (clicked, label, reward) in self.held.take(&id) {
            let (event, _) = decision.click(&label, reward, clicked, time + self.settings.window);
            self.counts.add(event, 1);
            self.counts.add(Event::EarlyClick, usize::from(event == Event::Click));
        }
        self.remembered.remove(&id);
        self.pending.insert(time, id, Arc::new(decision));
        Ok(())
    }

    /// Takes a click, and says whether it counted now. It settles nothing, so clicks may come in
    /// any order.
    pub fn click(&mut self, id: Id, label: Id, reward: f64, time: f64) -> Result<bool> {
        ensure!((0.0..=1.0).contains(&reward), "reward is {reward:?}: it must be from 0 to 1");
        check_time(time)?;
        memory::check()?;
        self.drop_unmatched(time, self.most_to_expire());
        let Settings { window, capacity, .. } = self.settings;
        let (event, counted) = if let Some(Entry { place, value, .. }) = self.pending.get_mut(&id) {
            if self.closed.is_some_and(|closed| closed.holds(*place)) {
                (Event::LateClick, false)
            } else {
                Arc::make_mut(value).click(&label, reward, time, place.time + window)
            }
        } else if self.remembered.time(&id).is_some() {
            (Event::LateClick, false)
        } else if !self.held.insert(time, id, label, reward) {
            (Event::RepeatedClick, false)
        } else if self.held.len() > capacity {
            self.held.drop_if(|_| true);
            (Event::UnmatchedClick, false)
        } else {
            return Ok(false);
        };
        self.counts.add(event, 1);
        Ok(counted)
    }

    fn most_to_expire(&self) -> usize {
        let hurried = self.settings.settle_limit.is_some() || self.behind || self.closed.is_some();
        if hurried { STEP } else { usize::MAX }
    }

    /// Drops up to `most` each of the remembered ids and the held clicks whose time is up, and says
    /// whether that was all of them.
    pub(super) fn expire(&mut self, now: f64, most: usize) -> bool {
        let span = 2.0 * self.settings.window;
        let all = (0..most).any(|_| self.remembered.pop_if(|made| made + span <= now).is_none());
        self.drop_unmatched(now, most) && all
    }

    fn drop_unmatched(&mut self, now: f64, most: usize) -> bool {
        (0..most).any(|_| {
            let dropped = self.held.drop_if(|clicked| clicked + self.settings.window <= now);
            self.counts.add(Event::UnmatchedClick, dropped.into());
            !dropped
        })
    }
}

impl Closed {
    fn holds(self, place: Place) -> bool {
        place.arrival < self.arrivals && self.last.is_some_and(|last| !last.is_before(place))
    }
}
