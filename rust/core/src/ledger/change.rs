//! The changes to a learner that a ledger passes on, so that they are logged.

use super::{Context, log};
use crate::{Id, Result};

pub enum Change {
    Add(Vec<Id>),
    Remove(Vec<Id>),
    Set(Vec<Id>),
    Decay(f64),
}

impl Change {
    /// Writes the line and makes the change, or does neither.
    pub fn apply(self, context: &mut Context, time: f64) -> Result<()> {
        super::check_time(time)?;
        let length = log::write_change(context, &self, time)?;
        let learner = &mut *context.learner;
        let result = match self {
            Self::Add(ids) => learner.add_labels(ids),
            Self::Remove(ids) => learner.remove_labels(&ids),
            Self::Set(ids) => learner.set_labels(ids),
            Self::Decay(keep) => learner.decay(keep, context.watch),
        };
        result.inspect_err(|_| log::take_back(context, length))
    }
}
