//! How often each thing has happened.

/// The order is that of a saved ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Settled,
    SettledEarly,
    RepeatedDecision,
    RemovedLabel,
    Click,
    EarlyClick,
    RepeatedClick,
    LateClick,
    UnshownClick,
    UnmatchedClick,
    DroppedDecision,
}

pub(super) const NAMES: [&str; 11] = [
    "settled",
    "settled_early",
    "repeated_decisions",
    "removed_labels",
    "clicks",
    "early_clicks",
    "repeated_clicks",
    "late_clicks",
    "unshown_clicks",
    "unmatched_clicks",
    "dropped_decisions",
];

#[derive(Default, Clone, Copy)]
pub(super) struct Counts(pub [u64; NAMES.len()]);

impl Counts {
    pub fn add(&mut self, event: Event, times: usize) {
        let count = &mut self.0[event as usize];
        *count = count.saturating_add(times as u64);
    }
}
