//! A learner's logical state as bytes, laid out in `docs/format.md`. Nothing of the memory layout
//! is saved, so equal states give equal bytes.

pub(crate) mod model;
pub(crate) mod options;
mod rows;

use std::sync::Arc;

use crate::base::codec::{Kind, Reader, Sink, Writer};
use crate::base::{Error, Result, Watch};
use crate::learner::Learner;
use crate::learner::history::{History, KeptRound, WARMUP_ROUNDS};
use crate::learner::options::Scaling;
use crate::model::{Feedback, Model};
use crate::scaling::Scaler;

/// The first bytes of a saved ledger, which holds a learner too.
pub(crate) const LEDGER_MAGIC: [u8; 8] = *b"SHORTLDG";
pub const MODEL: Kind = Kind { magic: *b"SHORTLST", version: 1, name: "model" };

impl Learner {
    /// Passes the bytes of a model file to `sink`, piece by piece.
    pub fn save(&self, sink: Sink) -> Result<()> {
        let mut writer = Writer::new(MODEL, sink);
        self.write(&mut writer)?;
        writer.finish()
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        MODEL.bytes(|out| self.write(out))
    }

    pub fn from_bytes(bytes: &[u8], watch: &mut Watch) -> Result<Self> {
        if bytes.starts_with(&LEDGER_MAGIC) {
            let message =
                "this is not a saved shortlist model but a ledger: read it with Ledger.load";
            return Err(Error::File(message.into()));
        }
        let mut reader = Reader::new(MODEL, bytes)?;
        let learner = Self::read(&mut reader, watch)?;
        reader.finish()?;
        Ok(learner)
    }

    /// Writes the learner into a file that may hold more.
    pub fn write(&self, out: &mut Writer) -> Result<()> {
        self.write_common(out)?;
        model::write(&self.model, &self.catalogue, out)
    }

    pub fn read(from: &mut Reader, watch: &mut Watch) -> Result<Self> {
        let mut learner = Self::read_common(from, watch)?;
        model::read(&mut learner.model, &learner.catalogue, learner.rounds, from, watch)?;
        Ok(learner)
    }

    /// All but what the labels have learned.
    pub(crate) fn write_common(&self, out: &mut Writer) -> Result<()> {
        options::write_features(&self.features, out);
        options::write(&self.options, out);
        out.size(self.catalogue.len());
        for id in self.labels() {
            out.id(id);
            out.check()?;
        }
        out.u64(self.rounds);
        let fitted = if let Scaler::Fitted(fitted) = &*self.scaler { Some(fitted) } else { None };
        out.option(fitted, rows::write_fitted);
        out.bool(self.history.is_some());
        self.history.iter().try_for_each(|history| self.write_history(history, out))?;
        out.bool(self.is_diagonal());
        Ok(())
    }

    pub(crate) fn read_common(from: &mut Reader, watch: &mut Watch) -> Result<Self> {
        let (features, options) = (options::read_features(from)?, options::read(from)?);
        let labels = from.list(9, Reader::id)?;
        let mut learner = from.checked(Self::new(labels, features, options, watch))?;
        let (options, width) = (learner.options.clone(), learner.features.width());
        learner.rounds = from.u64()?;
        from.ensure(learner.rounds < 1 << 62, "its count of rounds is too large")?;
        if let Some(fitted) = from.option(|from| rows::read_fitted(from, width))? {
            from.ensure(options.scaling == Scaling::Auto, "it has a scaling that it does not use")?;
            learner.scaler = Arc::new(Scaler::Fitted(fitted));
        }
        learner.history = from.option(|from| learner.read_history(from))?;
        let diagonal = from.bool()?;
        let possible = [true, false].map(|dense| options.is_diagonal(width, dense));
        let reachable = possible.contains(&diagonal);
        from.ensure(reachable, "its covariance is not of the kind in its options")?;
        learner.model = Model::new(options.rule, width, diagonal);
        Ok(learner)
    }

    fn write_history(&self, history: &History, out: &mut Writer) -> Result<()> {
        out.size(history.0.len());
        for (round, keep) in &history.0 {
            out.row(&round.row);
            out.list(round.feedback(&self.catalogue)?.iter(), |out, seen| {
                out.u32(self.catalogue.position(seen.slot));
                out.f64(seen.reward);
                out.f64(seen.look);
            });
            out.f64(*keep);
            out.check()?;
        }
        Ok(())
    }

    fn read_history(&self, from: &mut Reader) -> Result<History> {
        let (mut history, count) = (History::default(), from.count(24)?);
        let fits = self.options.warms_up() && count < WARMUP_ROUNDS && count as u64 == self.rounds;
        from.ensure(fits, "its warm-up does not match its rounds or options")?;
        for _ in 0..count {
            let row = from.row(self)?;
            let feedback = from.list(20, |from| {
                let slot = self.catalogue.order().get(from.u32()? as usize).copied();
                let slot = slot.ok_or_else(|| from.damaged("its warm-up names no label"))?;
                let (reward, look) = (from.f64_in(0.0, 1.0)?, from.f64_in(f64::from_bits(1), 1.0)?);
                Ok(Feedback { slot, reward, look })
            })?;
            let mut slots: Vec<_> = feedback.iter().map(|seen| seen.slot).collect();
            slots.sort_unstable();
            from.ensure(slots.is_sorted_by(|a, b| a < b), "its warm-up repeats a label")?;
            history
                .0
                .push((KeptRound::new(&row, &feedback, &self.catalogue)?, from.f64_in(0.0, 1.0)?));
        }
        Ok(history)
    }
}
