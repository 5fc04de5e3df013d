//! Joins clicks to the decisions that they answer, and teaches a learner when each window closes.
//!
//! A ledger keeps no time of its own. Each call acts on the time that it is given, so one wrong
//! time does not outlast its call.
//!
//! Every call on a [`Ledger`] is short, so that one lock can guard it. Settling has three steps, of
//! which only the first and last need that lock: [`Ledger::close`] takes the decisions that are due,
//! [`Due::learn`] logs and learns them, and [`Ledger::retire`] drops them, a few at a time.

mod change;
mod counts;
mod decision;
mod file;
mod held;
mod id_list;
mod json;
mod log;
mod map;
mod metrics;
mod recent;
mod settle;
mod state;
mod timeline;

pub use change::Change;
pub use decision::{Choice, Details, NewDecision};
pub use file::Saved;
pub use log::{LOG_OPENING, LOG_VERSION, Log, checksum, start_log};
pub use metrics::Metrics;
pub use recent::Recent;
pub use settle::{Due, Learned, Settler};
pub use state::{Ledger, Settings, check_time};

#[cfg(test)]
mod tests;
