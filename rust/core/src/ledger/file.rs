//! A ledger, its learner and its caller's metadata as bytes, laid out in `docs/ledger.md`.

use std::collections::HashSet;
use std::sync::Arc;

use super::counts::{Counts, Event};
use super::decision::{Choice, Decision, Details, NewDecision};
use super::id_list::Interner;
use super::recent::{Recent, named_features};
use super::state::{Ledger, Settings};
use super::timeline::Snapshot;
use crate::base::codec::{Kind, Reader, Sink, Writer};
use crate::base::{Id, Result, Watch, memory};
use crate::format::LEDGER_MAGIC;
use crate::input::{Features, Row};
use crate::learner::Learner;

const LEDGER: Kind = Kind { magic: LEDGER_MAGIC, version: 2, name: "ledger" };
/// Version 1 has only the first so many counts.
const FIRST_COUNTS: usize = Event::DroppedDecision as usize;

/// A ledger as it stood, which can be written while the ledger goes on.
pub struct Saved {
    settings: Settings,
    counts: Counts,
    pending: Snapshot<Id, Arc<Decision>>,
    repeats_an_id: bool,
    held: Snapshot<super::held::Key, ()>,
    remembered: Snapshot<Id, ()>,
    recent: Recent,
}

impl Saved {
    /// The first version that can hold it, less its metrics, which are no reason for a later one.
    fn version(&self) -> u32 {
        let is_new = self.settings.settle_limit.is_some()
            || self.counts.0[FIRST_COUNTS..].iter().any(|&count| count > 0)
            || self.pending.len.max(self.held.len).max(self.remembered.len)
                > self.settings.capacity
            || self.repeats_an_id
            || self.held.iter().any(|entry| f64::from_bits(entry.key.2) != 1.0)
            || self
                .pending
                .iter()
                .any(|it| it.value.is_graded() || it.value.choice.details != Details::default());
        1 + u32::from(is_new)
    }

    /// Passes the bytes of a ledger file to `sink`, piece by piece.
    pub fn write(&self, learner: &Learner, metadata: &str, sink: Sink) -> Result<()> {
        let version = self.version().max(learner.version());
        let mut out = Writer::new(Kind { version, ..LEDGER }, sink);
        out.text(metadata);
        out.f64(self.settings.window);
        out.size(self.settings.capacity);
        let (first, later) = self.counts.0.split_at(FIRST_COUNTS);
        for &count in first {
            out.u64(count);
        }
        if version > 1 {
            for &count in later {
                out.u64(count);
            }
            out.option(self.settings.settle_limit, Writer::size);
        }
        learner.write(&mut out)?;
        out.size(self.pending.len);
        for entry in self.pending.iter() {
            write_entry(&mut out, entry.place.time, &entry.key)?;
            write_decision(&mut out, &entry.value, version, learner.inputs().pair.is_some());
        }
        out.size(self.held.len);
        for entry in self.held.iter() {
            write_entry(&mut out, entry.place.time, &entry.key.0)?;
            out.id(&entry.key.1);
            if version > 1 {
                out.f64(f64::from_bits(entry.key.2));
            }
        }
        out.size(self.remembered.len);
        for entry in self.remembered.iter() {
            write_entry(&mut out, entry.place.time, &entry.key)?;
        }
        if version > 1 {
            self.recent.write(&mut out);
        }
        out.finish()
    }
}

impl Ledger {
    /// To be called while no decision is being settled.
    pub fn saved(&self) -> Saved {
        Saved {
            settings: self.settings,
            counts: self.counts,
            pending: self.pending.snapshot(),
            repeats_an_id: self.pending.repeats_a_key(),
            held: self.held.snapshot(),
            remembered: self.remembered.snapshot(),
            recent: self.recent(),
        }
    }

    /// The ledger, the learner and the metadata that were saved.
    pub fn from_bytes(bytes: &[u8], watch: &mut Watch) -> Result<(Self, Learner, String)> {
        let mut from = Reader::new(LEDGER, bytes)?;
        let (metadata, window, capacity) = (from.text()?.to_owned(), from.f64()?, from.size()?);
        let mut ledger =
            from.checked(Self::new(Settings { window, capacity, settle_limit: None }))?;
        let first_version = from.version == 1;
        for count in
            ledger.counts.0.iter_mut().take(if first_version { FIRST_COUNTS } else { usize::MAX })
        {
            *count = from.u64()?;
        }
        if !first_version {
            ledger.settings.settle_limit = from.option(Reader::size)?;
        }
        let learner = Learner::read(&mut from, watch)?;
        let most = if first_version { capacity } else { usize::MAX };
        read_entries(&mut from, most, watch, |from, time, id| {
            let new = !first_version || ledger.pending.time(&id).is_none();
            let decision = read_decision(from, &learner, &mut ledger.interner)?;
            ledger.pending.insert(time, id, Arc::new(decision));
            Ok(new)
        })?;
        read_entries(&mut from, most, watch, |from, time, id| {
            let label = from.id()?;
            let reward = if first_version { 1.0 } else { read_reward(from, &learner)? };
            Ok(ledger.held.insert(time, id, label, reward))
        })?;
        read_entries(&mut from, most, watch, |_, time, id| {
            let new = ledger.pending.time(&id).or(ledger.remembered.time(&id)).is_none();
            ledger.remembered.insert(time, id, ());
            Ok(new)
        })?;
        if !first_version {
            ledger.recent = Recent::read(&mut from, &learner)?;
        }
        from.finish()?;
        Ok((ledger, learner, metadata))
    }
}

fn write_entry(out: &mut Writer, time: f64, id: &Id) -> Result<()> {
    out.f64(time);
    out.id(id);
    out.check()
}

/// `keep` reads the rest of an entry, and says whether it is new.
fn read_entries(
    from: &mut Reader,
    capacity: usize,
    watch: &mut Watch,
    mut keep: impl FnMut(&mut Reader, f64, Id) -> Result<bool>,
) -> Result<()> {
    let count = from.count(17)?;
    from.ensure(count <= capacity, "it holds more than its capacity")?;
    for _ in 0..count {
        let (time, id) = (from.f64()?, from.id()?);
        let new = keep(from, time, id)?;
        from.ensure(new, "it repeats an id")?;
        memory::check()?;
        watch.spend(2000)?;
    }
    Ok(())
}

fn write_decision(
    out: &mut Writer,
    Decision { row, shown, pairs, rewards, choice }: &Decision,
    version: u32,
    has_pairs: bool,
) {
    out.row(row);
    out.list(shown.iter(), Writer::id);
    // It may have been made before the learner had pair features.
    let zeros = (has_pairs && pairs.is_none()).then(|| vec![Row::default(); shown.len()]);
    let pairs = pairs.as_ref().or(zeros.as_ref());
    pairs.into_iter().flatten().for_each(|pair| out.row(pair));
    for &reward in rewards {
        if version > 1 { out.f64(reward) } else { out.bool(reward == 1.0) }
    }
    out.option(choice.size, Writer::size);
    for filter in [&choice.eligible, &choice.exclude] {
        out.option(filter.as_ref(), |out, ids| out.list(ids.iter(), |out, id| out.id(&id)));
    }
    out.option(choice.explore, |out, explore| out.text(explore.name()));
    out.option(choice.seed, Writer::u64);
    out.option(choice.rounds, Writer::u64);
    if version == 1 {
        return;
    }
    let details = &choice.details;
    out.option(details.epsilon, Writer::f64);
    for has in details.rules {
        out.bool(has);
    }
    for (_, values) in details.by_label() {
        out.option(values, |out, values| values.iter().for_each(|&value| out.f64(value)));
    }
    out.option(details.eligible_pairs.as_ref(), |out, rows| {
        rows.iter().for_each(|row| out.row(row));
    });
    for row in std::iter::once(row).chain(pairs.into_iter().flatten()) {
        out.list(row.unmatched.iter().copied(), Writer::u32);
    }
}

fn read_unmatched(from: &mut Reader, row: &mut Row, features: Option<&Features>) -> Result<()> {
    let (mut next, limit) = (0, named_features(features));
    row.unmatched = from.list(4, |from| from.ascending(&mut next, limit))?.into();
    Ok(())
}

fn read_reward(from: &mut Reader, learner: &Learner) -> Result<f64> {
    let reward = if from.version == 1 { from.bool()?.into() } else { from.f64()? };
    from.checked(learner.options().rule.check_reward(reward, || "a reward".into())).map(|()| reward)
}

fn read_details(
    from: &mut Reader,
    learner: &Learner,
    shown: usize,
    eligible: Option<usize>,
) -> Result<Details> {
    let numbers = |from: &mut Reader| (0..shown).map(|_| from.f64()).collect();
    let rows = |from: &mut Reader| {
        let rows = eligible.map(|count| from.pair_rows(learner, count)).transpose()?.flatten();
        rows.map(Vec::into_boxed_slice)
            .ok_or_else(|| from.damaged("a decision has rows of no labels"))
    };
    let details = Details {
        epsilon: from.option(Reader::f64)?,
        rules: [from.bool()?, from.bool()?, from.bool()?],
        estimates: from.option(numbers)?,
        propensities: from.option(numbers)?,
        exposures: from.option(numbers)?,
        eligible_pairs: from.option(rows)?,
    };
    from.checked(details.check(shown)).map(|()| details)
}

fn read_decision(
    from: &mut Reader,
    learner: &Learner,
    interner: &mut Interner,
) -> Result<Decision> {
    let ids = |from: &mut Reader| from.list(9, Reader::id);
    let (mut row, shown) = (from.row(learner)?, ids(from)?);
    memory::check_total(32 * shown.len(), "a decision")?;
    let distinct = shown.iter().collect::<HashSet<_>>().len() == shown.len();
    from.ensure(distinct, "a slate repeats a label")?;
    let mut pairs = from.pair_rows(learner, shown.len())?;
    let rewards = shown.iter().map(|_| read_reward(from, learner)).collect::<Result<_>>()?;
    let mut choice = Choice {
        size: from.option(Reader::size)?,
        eligible: from.option(ids)?,
        exclude: from.option(ids)?,
        explore: from.option(Reader::word)?,
        seed: from.option(Reader::u64)?,
        rounds: from.option(Reader::u64)?,
        details: Details::default(),
    };
    if from.version > 1 {
        choice.details =
            read_details(from, learner, shown.len(), choice.eligible.as_ref().map(Vec::len))?;
        read_unmatched(from, &mut row, Some(learner.features()))?;
        for pair in pairs.iter_mut().flatten() {
            read_unmatched(from, pair, learner.inputs().pair.as_deref())?;
        }
    }
    let new = NewDecision { row, shown, pairs, choice, labels: learner.labels().len() };
    Ok(Decision { rewards, ..Decision::new(new, interner)? })
}
