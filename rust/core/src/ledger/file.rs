//! A ledger, its learner and its caller's metadata as bytes, laid out in `docs/ledger.md`.

use std::collections::HashSet;

use super::{Choice, Decision, Ledger};
use crate::format::{Kind, Reader, Sink, Writer};
use crate::{Id, Learner, Result, Watch};

const LEDGER: Kind = Kind { magic: *b"SHORTLDG", version: 1, name: "ledger" };

impl Ledger {
    /// Passes the bytes of a ledger file to `sink`, piece by piece.
    pub fn save(&self, learner: &Learner, metadata: &str, sink: Sink) -> Result<()> {
        let mut out = Writer::new(LEDGER, sink);
        out.text(metadata);
        out.f64(self.window);
        out.size(self.capacity);
        self.counts.0.iter().for_each(|&count| out.u64(count));
        learner.write(&mut out)?;
        out.size(self.pending.len());
        for (time, id, decision) in self.pending.iter() {
            write_entry(&mut out, time, id)?;
            write_decision(&mut out, decision);
        }
        out.size(self.held.len());
        for (time, id, label) in self.held.iter() {
            write_entry(&mut out, time, id)?;
            out.id(label);
        }
        out.size(self.remembered.len());
        for (time, id, ()) in self.remembered.iter() {
            write_entry(&mut out, time, id)?;
        }
        out.finish()
    }

    /// The ledger, the learner and the metadata that were saved.
    pub fn from_bytes(bytes: &[u8], watch: &mut Watch) -> Result<(Self, Learner, String)> {
        let mut from = Reader::new(LEDGER, bytes)?;
        let (metadata, window, capacity) = (from.text()?.to_owned(), from.f64()?, from.size()?);
        let mut ledger = from.checked(Self::new(window, capacity))?;
        for count in &mut ledger.counts.0 {
            *count = from.u64()?;
        }
        let learner = Learner::read(&mut from, watch)?;
        read_entries(&mut from, capacity, watch, |from, time, id| {
            let new = ledger.pending.time(&id).is_none();
            ledger.pending.insert(time, id, read_decision(from, &learner)?);
            Ok(new)
        })?;
        read_entries(&mut from, capacity, watch, |from, time, id| {
            Ok(ledger.held.insert(time, id, from.id()?))
        })?;
        read_entries(&mut from, capacity, watch, |_, time, id| {
            let new = ledger.pending.time(&id).or(ledger.remembered.time(&id)).is_none();
            ledger.remembered.insert(time, id, ());
            Ok(new)
        })?;
        from.finish()?;
        Ok((ledger, learner, metadata))
    }
}

fn write_entry(out: &mut Writer, time: f64, id: &Id) -> Result<()> {
    out.f64(time);
    out.id(id);
    out.pause()
}

/// `keep` reads the rest of an entry, and says whether it is new.
fn read_entries(
    from: &mut Reader,
    capacity: usize,
    watch: &mut Watch,
    mut keep: impl FnMut(&mut Reader, f64, Id) -> Result<bool>,
) -> Result<()> {
    let count = from.count(17)?;
    from.expect(count <= capacity, "it holds more than its capacity")?;
    for _ in 0..count {
        let (time, id) = (from.f64()?, from.id()?);
        let new = keep(from, time, id)?;
        from.expect(new, "it repeats an id")?;
        watch.spend(2000)?;
    }
    Ok(())
}

fn write_decision(out: &mut Writer, Decision { row, shown, rewards, choice }: &Decision) {
    out.row(row);
    out.list(shown.iter(), Writer::id);
    for &reward in rewards {
        out.bool(reward == 1.0);
    }
    out.option(choice.size, Writer::size);
    for filter in [&choice.eligible, &choice.exclude] {
        out.option(filter.as_ref(), |out, ids| out.list(ids.iter(), Writer::id));
    }
    out.option(choice.explore, |out, explore| out.text(explore.name()));
    out.option(choice.seed, Writer::u64);
    out.option(choice.rounds, Writer::u64);
}

fn read_decision(from: &mut Reader, learner: &Learner) -> Result<Decision> {
    let ids = |from: &mut Reader| from.list(9, Reader::id);
    let (row, shown) = (from.row(learner)?, ids(from)?);
    let distinct = shown.iter().collect::<HashSet<_>>().len() == shown.len();
    from.expect(distinct, "a slate repeats a label")?;
    let rewards = shown.iter().map(|_| from.bool().map(f64::from)).collect::<Result<_>>()?;
    let choice = Choice {
        size: from.option(Reader::size)?,
        eligible: from.option(ids)?,
        exclude: from.option(ids)?,
        explore: from.option(Reader::word)?,
        seed: from.option(Reader::u64)?,
        rounds: from.option(Reader::u64)?,
    };
    Ok(Decision { row, shown, rewards, choice })
}
