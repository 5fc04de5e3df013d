//! The changes to a learner other than updates. A ledger passes them on, so that they are logged.

use super::json::Lines;
use super::log::{Log, open_line};
use crate::base::{Id, Result, Watch};
use crate::catalogue::MAX_LABELS;
use crate::learner::Learner;

pub enum Change {
    Add(Vec<Id>),
    Remove(Vec<Id>),
    Set(Vec<Id>),
    Decay(f64),
}

impl Change {
    /// A function that gives its work.
    pub fn cost(&self) -> impl Fn(&Learner) -> usize + use<> {
        let sizes = match self {
            Self::Add(ids) => Some((ids.len(), 0)),
            Self::Remove(ids) => Some((ids.len(), ids.len())),
            Self::Set(ids) => Some((ids.len(), MAX_LABELS)),
            Self::Decay(_) => None,
        };
        move |learner| match sizes {
            Some((ids, leaving)) => learner.catalogue_work(ids, leaving),
            None => learner.decay_work(),
        }
    }

    pub fn apply(self, learner: &mut Learner, watch: &mut Watch) -> Result<()> {
        match self {
            Self::Add(ids) => learner.add_labels(ids),
            Self::Remove(ids) => learner.remove_labels(&ids),
            Self::Set(ids) => learner.set_labels(ids),
            Self::Decay(keep) => learner.decay(keep, true, watch),
        }
    }

    /// Writes the line and makes the change. If that fails, the line is taken back.
    pub fn apply_logged(
        self,
        learner: &mut Learner,
        log: &mut dyn Log,
        time: f64,
        watch: &mut Watch,
    ) -> Result<()> {
        let mut lines = Lines::default();
        if log.is_open() {
            self.write(&mut lines, learner.rounds(), time)?;
            log.append(&lines.0)?;
        }
        let applied = self.apply(learner, watch).and_then(|()| watch.finish());
        applied.inspect_err(|_| log.take_back(lines.0.len()))
    }

    fn write(&self, lines: &mut Lines, round: u64, time: f64) -> Result<usize> {
        let (kind, ids) = match self {
            Self::Add(ids) => ("add_labels", ids),
            Self::Remove(ids) => ("remove_labels", ids),
            Self::Set(ids) => ("set_labels", ids),
            Self::Decay(keep) => {
                return open_line(lines, "decay", round, time).member("keep", keep).finish();
            }
        };
        open_line(lines, kind, round, time).member("ids", ids).finish()
    }
}
