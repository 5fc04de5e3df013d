//! The outcomes in `docs/ledger.md`, with lists that are searched from end to end.

use std::collections::HashMap;

use crate::base::Id;
use crate::ledger::Settings;
use crate::ledger::state::STEP;
use crate::tests::support::Round;

pub struct Pending {
    pub time: f64,
    pub id: Id,
    pub round: Round,
    closed: bool,
}

/// Each list is oldest first.
pub struct Naive {
    settings: Settings,
    pending: Vec<Pending>,
    held: Vec<(f64, Id, Id)>,
    remembered: Vec<(f64, Id)>,
    counts: HashMap<&'static str, usize>,
    settling: bool,
}

impl Naive {
    pub fn new(settings: Settings) -> Self {
        let (pending, held, remembered) = (Vec::new(), Vec::new(), Vec::new());
        Self { settings, pending, held, remembered, counts: HashMap::new(), settling: false }
    }

    pub fn stat(&self, name: &str) -> usize {
        match name {
            "pending" => self.pending.len(),
            "held_clicks" => self.held.len(),
            "remembered" => self.remembered.len(),
            _ => self.counts.get(name).copied().unwrap_or(0),
        }
    }

    fn count(&mut self, name: &'static str) {
        *self.counts.entry(name).or_default() += 1;
    }

    /// A request does a bounded share of the expiring, unless it has the ledger to itself.
    fn share(&self) -> usize {
        if self.settling || self.settings.settle_limit.is_some() { STEP } else { usize::MAX }
    }

    fn drop_unmatched(&mut self, now: f64, most: usize) {
        let due = self.held.iter().filter(|click| click.0 + self.settings.window <= now).count();
        for _ in 0..due.min(most) {
            self.held.remove(0);
            self.count("unmatched_clicks");
        }
    }

    fn expire(&mut self, now: f64, most: usize) {
        let span = 2.0 * self.settings.window;
        let due = self.remembered.iter().filter(|id| id.0 + span <= now).count();
        self.remembered.drain(..due.min(most));
        self.drop_unmatched(now, most);
    }

    pub fn is_open(&self, id: &Id, time: f64) -> bool {
        self.pending.iter().any(|it| it.id == *id && time < it.time + self.settings.window)
    }

    pub fn is_repeat(&mut self, id: &Id, time: f64) -> bool {
        let pending = self.pending.iter().map(|it| (it.time, &it.id));
        let mut known = pending.chain(self.remembered.iter().map(|it| (it.0, &it.1)));
        let repeat = known.any(|it| it.1 == id && time < it.0 + 2.0 * self.settings.window);
        if repeat {
            self.count("repeated_decisions");
        }
        repeat
    }

    pub fn add(&mut self, id: &Id, time: f64, round: Round, settled: bool) {
        if !settled {
            self.expire(time, self.share());
        }
        self.remembered.retain(|it| it.1 != *id);
        let at = self.pending.partition_point(|it| it.time <= time);
        self.pending.insert(at, Pending { time, id: id.clone(), round, closed: false });
        let early: Vec<_> = self.held.extract_if(.., |click| click.1 == *id).collect();
        for (clicked, _, label) in early {
            if self.judge(at, &label, clicked) {
                self.count("early_clicks");
            }
        }
    }

    fn judge(&mut self, at: usize, label: &Id, clicked: f64) -> bool {
        let Pending { time, round, closed, .. } = &mut self.pending[at];
        let outcome = match round.shown.iter().position(|shown| shown == label) {
            _ if *closed || clicked >= *time + self.settings.window => "late_clicks",
            None => "unshown_clicks",
            Some(j) if std::mem::replace(&mut round.rewards[j], 1.0) == 1.0 => "repeated_clicks",
            Some(_) => "clicks",
        };
        self.count(outcome);
        outcome == "clicks"
    }

    pub fn click(&mut self, id: &Id, label: &Id, time: f64) -> bool {
        self.drop_unmatched(time, self.share());
        if let Some(at) = self.pending.iter().rposition(|it| it.id == *id) {
            return self.judge(at, label, time);
        }
        if self.remembered.iter().any(|it| it.1 == *id) {
            self.count("late_clicks");
        } else if self.held.iter().any(|click| click.1 == *id && click.2 == *label) {
            self.count("repeated_clicks");
        } else {
            let at = self.held.partition_point(|click| click.0 <= time);
            self.held.insert(at, (time, id.clone(), label.clone()));
            if self.held.len() > self.settings.capacity {
                self.drop_unmatched(f64::INFINITY, 1);
            }
        }
        false
    }

    /// How many decisions a request settles, or a timer.
    pub fn due(&self, request: bool, now: f64) -> usize {
        let Settings { window, capacity, settle_limit } = self.settings;
        let closed = self.pending.iter().filter(|it| it.time + window <= now).count();
        let excess = (self.pending.len() + usize::from(request)).saturating_sub(capacity);
        match settle_limit.filter(|_| request) {
            None => closed.max(excess),
            Some(0) => excess.min(1),
            Some(limit) => closed.max(excess).min(limit),
        }
    }

    pub fn close(&mut self, count: usize) {
        self.settling = true;
        self.pending[..count].iter_mut().for_each(|it| it.closed = true);
    }

    pub fn reopen(&mut self) {
        self.settling = false;
        self.pending.iter_mut().for_each(|it| it.closed = false);
    }

    /// Gives up the closed decisions, to be learned.
    pub fn retire(&mut self, request: bool, now: f64) -> Vec<Pending> {
        self.settling = false;
        self.expire(now, if request { self.share() } else { usize::MAX });
        let mut retired = Vec::new();
        while let Some(at) = self.pending.iter().position(|it| it.closed) {
            let decision = self.pending.remove(at);
            self.count("settled");
            if now < decision.time + self.settings.window {
                self.count("settled_early");
            }
            self.remember(&decision);
            retired.push(decision);
        }
        retired
    }

    pub fn drop_excess(&mut self) {
        if self.pending.len() >= 2 * self.settings.capacity {
            let decision = self.pending.remove(0);
            self.count("dropped_decisions");
            self.remember(&decision);
        }
    }

    fn remember(&mut self, Pending { time, id, .. }: &Pending) {
        if self.pending.iter().all(|it| it.id != *id) {
            if self.remembered.len() >= self.settings.capacity {
                self.remembered.remove(0);
            }
            let at = self.remembered.partition_point(|it| it.0 <= *time);
            self.remembered.insert(at, (*time, id.clone()));
        }
    }
}
