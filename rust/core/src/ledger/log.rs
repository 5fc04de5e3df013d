//! The lines of a ledger's log, laid out in `docs/ledger.md`.

use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::decision::{Decision, RULES};
use super::id_list::IdList;
use super::json::{Line, Lines, List};
use super::timeline::Snapshot;
use crate::base::{Id, Result, Watch, vec_with_room};
use crate::input::Row;
use crate::learner::Learner;
use crate::policy::Explore;

/// The newest version. A log has that of its learner's model file.
pub const LOG_VERSION: u32 = 2;
/// The first bytes of every log.
pub const LOG_OPENING: &str = r#"{"format":"shortlist-log""#;
/// Many lines are passed on in pieces of about this size.
const PIECE: usize = 1 << 20;

/// Where lines go.
pub trait Log {
    /// If not, no line need be made.
    fn is_open(&self) -> bool {
        true
    }

    /// Adds all of `lines`, or none.
    fn append(&mut self, lines: &[u8]) -> Result<()>;
    /// Removes the last `length` bytes.
    fn take_back(&mut self, length: usize);
}

/// `None` for a ledger with no log.
impl<L: Log> Log for Option<L> {
    fn is_open(&self) -> bool {
        self.is_some()
    }

    fn append(&mut self, lines: &[u8]) -> Result<()> {
        self.as_mut().map_or(Ok(()), |log| log.append(lines))
    }

    fn take_back(&mut self, length: usize) {
        if let Some(log) = self {
            log.take_back(length);
        }
    }
}

/// The last four bytes of the learner's model file, which tell one state from another.
pub fn checksum(learner: &Learner, watch: &mut Watch) -> Result<u32> {
    let mut last = [0; 4];
    learner.save(&mut |piece| {
        last = piece.last_chunk().copied().unwrap_or(last);
        watch.spend(4 * piece.len())
    })?;
    Ok(u32::from_le_bytes(last))
}

/// Writes the line that says where the learner stands. `description` is further members, as JSON.
pub fn start_log(
    log: &mut dyn Log,
    learner: &Learner,
    description: &str,
    watch: &mut Watch,
) -> Result<()> {
    let mut lines = Lines::default();
    let mut line = lines.line();
    line.member("format", "shortlist-log")
        .member("version", learner.version())
        .member("type", "start");
    line.member("round", learner.rounds()).member("checksum", checksum(learner, watch)?);
    line.member("labels", List(|| learner.labels())).member("decay_frees_cells", true);
    if learner.inputs().label.is_some() {
        line.member("label_rows", List(|| learner.all_label_rows()));
    }
    line.members(&[description]).finish()?;
    log.append(&lines.0)
}

/// Writes a line for each decision that is about to be learned, or none. Gives their lengths.
pub(super) fn write_decisions(
    log: &mut dyn Log,
    learner: &Learner,
    decisions: &Snapshot<Id, Arc<Decision>>,
    watch: &mut Watch,
) -> Result<Vec<usize>> {
    if !log.is_open() {
        return Ok(Vec::new());
    }
    let (mut lines, mut written) = (Lines::default(), 0);
    let mut lengths = vec_with_room(decisions.len, "the lines of a log")?;
    let all = decisions.iter().try_for_each(|entry| {
        let round = learner.rounds() + lengths.len() as u64;
        let mut line = open_line(&mut lines, "decision", round, entry.place.time);
        lengths.push(finish_decision(line.member("id", &entry.key), &entry.value, learner)?);
        if lines.0.len() >= PIECE || lengths.len() == decisions.len {
            watch.spend(20 * lines.0.len())?;
            log.append(&lines.0)?;
            written += lines.0.len();
            lines.0.clear();
        }
        Ok(())
    });
    all.inspect_err(|_| log.take_back(written)).map(|()| lengths)
}

pub(super) fn open_line<'a>(lines: &'a mut Lines, kind: &str, round: u64, time: f64) -> Line<'a> {
    let mut line = lines.line();
    line.member("type", kind).member("round", round).member("time", time);
    line
}

fn finish_decision(line: &mut Line, decision: &Decision, learner: &Learner) -> Result<usize> {
    let Decision { row, shown, choice, .. } = decision;
    line.member("row", row).member("size", choice.size);
    line.member("eligible", &choice.eligible).member("exclude", &choice.exclude);
    line.member("explore", choice.explore.map(Explore::name));
    line.member("seed", choice.seed).member("rounds", choice.rounds);
    line.member("shown", shown).member("clicked", List(|| decision.clicked()));
    if let Some(pairs) = &decision.pairs {
        line.member("pairs", pairs);
    }
    if decision.is_graded() {
        line.member("rewards", &decision.rewards);
    }
    let details = &choice.details;
    for (name, values) in details.by_label().into_iter().filter(|it| it.1.is_some()) {
        line.member(name, values);
    }
    if let Some(epsilon) = details.epsilon {
        line.member("epsilon", epsilon);
    }
    if details.rules.contains(&true) {
        line.member(
            "rules",
            List(|| RULES.iter().zip(details.rules).filter_map(|(name, has)| has.then_some(name))),
        );
    }
    if let Some(pairs) = &details.eligible_pairs {
        line.member("eligible_pairs", pairs);
    }
    let removed = || shown.iter().filter(|label| learner.position(label).is_none());
    line.member("removed", List(removed)).finish()
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut parts = out.serialize_map(None)?;
        parts.serialize_entry("columns", &List(|| self.nonzeros().map(|entry| entry.0)))?;
        parts.serialize_entry("values", &List(|| self.nonzeros().map(|entry| entry.1)))?;
        parts.end()
    }
}

impl Serialize for IdList {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter())
    }
}
