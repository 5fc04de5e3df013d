//! The changes to a learner other than updates. A ledger passes them on, so that they are logged.

use super::json::Lines;
use super::log::{Log, open_line};
use crate::base::{Id, Result, Watch};
use crate::catalogue::MAX_LABELS;
use crate::input::{Added, Addition};
use crate::learner::options::Options;
use crate::learner::{LONG_WORK, Labels, Learner};

pub enum Change {
    Add(Labels),
    Remove(Vec<Id>),
    Set(Labels),
    SetRows(Labels),
    Decay(f64),
    /// Each of these comes with the members of its line, as JSON.
    Columns(Addition, String),
    Options(Box<Options>, String),
}

impl Change {
    /// A function that gives its work.
    pub fn cost(&self) -> impl Fn(&Learner) -> usize + use<> {
        let (ids, leaving) = match self {
            Self::Add(labels) | Self::SetRows(labels) => (labels.ids.len(), 0),
            Self::Remove(ids) => (ids.len(), ids.len()),
            Self::Set(labels) => (labels.ids.len(), MAX_LABELS),
            _ => (0, 0),
        };
        let work: fn(&Learner, usize, usize) -> usize = match self {
            Self::Decay(_) => |learner, _, _| learner.decay_work(),
            Self::Columns(..) => |_, _, _| LONG_WORK,
            Self::Options(..) => |_, _, _| 0,
            _ => Learner::catalogue_work,
        };
        move |learner| work(learner, ids, leaving)
    }

    pub fn apply(self, learner: &mut Learner, watch: &mut Watch) -> Result<()> {
        match self {
            Self::Add(labels) => learner.add_labels(labels),
            Self::Remove(ids) => learner.remove_labels(&ids),
            Self::Set(labels) => learner.set_labels(labels),
            Self::SetRows(labels) => learner.set_label_rows(labels),
            Self::Decay(keep) => learner.decay(keep, true, watch),
            Self::Columns(addition, _) => learner.add_columns(&addition, watch),
            Self::Options(options, _) => learner.set_options(*options),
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
        let (kind, ids, rows) = match self {
            Self::Add(Labels { ids, rows }) => ("add_labels", ids, rows),
            Self::Remove(ids) => ("remove_labels", ids, &None),
            Self::Set(Labels { ids, rows }) => ("set_labels", ids, rows),
            Self::SetRows(Labels { ids, rows }) => ("set_label_rows", ids, rows),
            Self::Columns(addition, members) => {
                let is_features = matches!(addition.added, Added::Features(_));
                let kind = if is_features { "add_features" } else { "add_categories" };
                return open_line(lines, kind, round, time).members(&[members]).finish();
            }
            Self::Options(_, members) => {
                return open_line(lines, "set_options", round, time).members(&[members]).finish();
            }
            Self::Decay(keep) => {
                return open_line(lines, "decay", round, time).member("keep", keep).finish();
            }
        };
        let mut line = open_line(lines, kind, round, time);
        line.member("ids", ids);
        if let Some(rows) = rows {
            line.member("rows", rows);
        }
        line.finish()
    }
}
