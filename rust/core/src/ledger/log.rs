//! The lines of a ledger's log, laid out in `docs/ledger.md`.

use super::json::Json;
use super::{Change, Context, Decision};
use crate::options::Explore;
use crate::{Id, Learner, Result, Watch};

pub const LOG_VERSION: u32 = 1;
/// The first bytes of every log.
pub const LOG_OPENING: &str = r#"{"format":"shortlist-log""#;
/// Many lines are passed on in pieces of about this size.
const PIECE: usize = 1 << 20;

/// Where lines go.
pub trait Log {
    /// Adds all of `lines`, or none.
    fn append(&mut self, lines: &[u8]) -> Result<()>;
    /// Removes the last `length` bytes.
    fn take_back(&mut self, length: usize);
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
    let mut json = Json(LOG_OPENING.into());
    json.key("version").raw(LOG_VERSION).key("type").text("start");
    json.key("round").raw(learner.rounds()).key("checksum").raw(checksum(learner, watch)?);
    json.key("labels").ids(learner.labels()).raw(',').raw(description).raw("}\n");
    log.append(json.0.as_bytes())
}

/// Writes a line for each decision that is about to be learned, or none. Gives their lengths.
pub(super) fn write_decisions<'a>(
    Context { learner, log, watch }: &mut Context,
    mut decisions: impl Iterator<Item = (f64, &'a Id, &'a Decision)>,
) -> Result<Vec<usize>> {
    let Some(log) = log else { return Ok(Vec::new()) };
    let (mut json, mut lengths, mut written) = (Json::default(), Vec::new(), 0);
    loop {
        json.0.clear();
        for (time, id, decision) in decisions.by_ref() {
            let (start, round) = (json.0.len(), learner.rounds() + lengths.len() as u64);
            open_line(&mut json, "decision", round, time).key("id").id(id);
            finish_decision(&mut json, decision, learner);
            lengths.push(json.0.len() - start);
            if json.0.len() >= PIECE {
                break;
            }
        }
        if json.0.is_empty() {
            return Ok(lengths);
        }
        let appended = watch.spend(20 * json.0.len()).and_then(|()| log.append(json.0.as_bytes()));
        appended.inspect_err(|_| log.take_back(written))?;
        written += json.0.len();
    }
}

/// Writes the line of a change that is about to be made, and gives its length.
pub(super) fn write_change(context: &mut Context, change: &Change, time: f64) -> Result<usize> {
    let Some(log) = &mut context.log else { return Ok(0) };
    let (mut json, round) = (Json::default(), context.learner.rounds());
    match change {
        Change::Add(ids) => open_line(&mut json, "add_labels", round, time).key("ids").ids(ids),
        Change::Set(ids) => open_line(&mut json, "set_labels", round, time).key("ids").ids(ids),
        Change::Remove(ids) => {
            open_line(&mut json, "remove_labels", round, time).key("ids").ids(ids)
        }
        Change::Decay(keep) => open_line(&mut json, "decay", round, time).key("keep").number(*keep),
    };
    log.append(json.raw("}\n").0.as_bytes())?;
    Ok(json.0.len())
}

pub(super) fn take_back(context: &mut Context, length: usize) {
    if let Some(log) = &mut context.log {
        log.take_back(length);
    }
}

fn open_line<'a>(json: &'a mut Json, kind: &str, round: u64, time: f64) -> &'a mut Json {
    json.raw("{\"type\":").text(kind).key("round").raw(round).key("time").number(time)
}

fn finish_decision(json: &mut Json, decision: &Decision, learner: &Learner) {
    let Decision { row, shown, choice, .. } = decision;
    json.key("row").raw("{\"columns\":").list(row.nonzeros(), |json, (at, _)| json.raw(at));
    json.key("values").list(row.nonzeros(), |json, (_, value)| json.number(value)).raw('}');
    json.key("size").option(choice.size, Json::raw);
    json.key("eligible").option(choice.eligible.as_ref(), Json::ids);
    json.key("exclude").option(choice.exclude.as_ref(), Json::ids);
    json.key("explore").option(choice.explore.map(Explore::name), Json::text);
    json.key("seed").option(choice.seed, Json::raw);
    json.key("rounds").option(choice.rounds, Json::raw);
    json.key("shown").ids(shown).key("clicked").ids(decision.clicked());
    json.key("removed").ids(shown.iter().filter(|label| learner.position(label).is_none()));
    json.raw("}\n");
}
