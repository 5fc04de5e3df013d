//! A learner's logical state as bytes, laid out in `docs/format.md`. Nothing of the memory layout
//! is saved, so equal states give equal bytes.

pub(crate) mod added;
pub(crate) mod model;
pub(crate) mod options;
pub(crate) mod rows;
mod shared;

use std::sync::Arc;

use crate::base::codec::{Kind, Reader, Sink, Writer};
use crate::base::{Error, Result, Watch};
use crate::input::{Row, Side};
use crate::learner::history::{History, KeptRound, WARMUP_ROUNDS};
use crate::learner::options::Scaling;
use crate::learner::rescale::PARTS;
use crate::learner::{Inputs, Labels, Learner};
use crate::model::Feedback;
use crate::scaling::Scaler;

/// The first bytes of a saved ledger, which holds a learner too.
pub(crate) const LEDGER_MAGIC: [u8; 8] = *b"SHORTLDG";
pub const MODEL: Kind = Kind { magic: *b"SHORTLST", version: 2, name: "model" };

impl Learner {
    /// The first version of the format that can hold it. Logs hold the checksums of those bytes.
    pub fn version(&self) -> u32 {
        let is_first = self.options.are_of_first_version()
            && self.inputs.row.are_of_first_version()
            && self.inputs.additions.is_empty()
            && self.short_rounds == 0;
        1 + u32::from(!is_first)
    }

    /// A kind of file, in that version.
    pub(crate) fn kind(&self, kind: Kind) -> Kind {
        Kind { version: self.version(), ..kind }
    }

    /// Passes the bytes of a model file to `sink`, piece by piece.
    pub fn save(&self, sink: Sink) -> Result<()> {
        let mut writer = Writer::new(self.kind(MODEL), sink);
        self.write(&mut writer)?;
        writer.finish()
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.kind(MODEL).bytes(|out| self.write(out))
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
        let Inputs { row, label, pair, .. } = self.inputs.first();
        options::write_features(row, out);
        if out.version > 1 {
            for features in [label, pair] {
                out.option(features.as_ref(), |out, features| {
                    options::write_features(features, out);
                });
            }
            added::write_additions(&self.inputs, out);
        }
        options::write(&self.options, out);
        out.size(self.catalogue.len());
        self.labels().for_each(|id| out.id(id));
        for row in self.all_label_rows() {
            out.row(row);
            out.check()?;
        }
        out.u64(self.rounds);
        added::write_scaler(out, &self.scaler);
        if let Some(kept) = &self.model.rows {
            added::write_scaler(out, &kept.scaler);
            out.bool(kept.is_fitted);
        }
        if self.inputs.pair.is_some() {
            added::write_scaler(out, &self.pair_scaler);
        }
        if out.version > 1 {
            out.u64(self.short_rounds);
            for (part, monitor) in PARTS.into_iter().zip(&self.monitors) {
                if self.monitored_width(part).is_some() {
                    rows::write_monitor(out, monitor);
                }
            }
        }
        out.bool(self.history.is_some());
        self.history.iter().try_for_each(|history| self.write_history(history, out))?;
        out.bool(self.is_diagonal());
        self.model.shared.iter().try_for_each(|model| shared::write(model, out))
    }

    pub(crate) fn read_common(from: &mut Reader, watch: &mut Watch) -> Result<Self> {
        let side = |from: &mut Reader| {
            if from.version > 1 {
                from.option(|from| options::read_features(from).map(Arc::new))
            } else {
                Ok(None)
            }
        };
        let mut inputs =
            Inputs::new(Arc::new(options::read_features(from)?), side(from)?, side(from)?);
        if from.version > 1 {
            inputs = added::read_additions(from, inputs)?;
        }
        let (options, ids) = (options::read(from)?, from.list(9, Reader::id)?);
        from.checked(inputs.check(&options))?;
        let rows = inputs
            .label
            .as_ref()
            .map(|features| read_rows(from, ids.len(), features.width(), watch))
            .transpose()?;
        let mut learner = from.checked(Self::new(Labels { ids, rows }, inputs, options, watch))?;
        learner.rounds = from.u64()?;
        from.ensure(learner.rounds < 1 << 62, "its count of rounds is too large")?;
        learner.read_scaling(from, watch)?;
        learner.history = from.option(|from| learner.read_history(from))?;
        let diagonal = from.bool()?;
        let possible = [true, false].map(|dense| learner.keeps_diagonal(dense));
        from.ensure(
            possible.contains(&diagonal),
            "its covariance is not of the kind in its options",
        )?;
        learner.model = learner.model.restart(diagonal, learner.model.rows.clone());
        learner.model.shared.iter_mut().try_for_each(|model| shared::read(model, from, watch))?;
        Ok(learner)
    }

    fn read_scaling(&mut self, from: &mut Reader, watch: &mut Watch) -> Result<()> {
        let is_automatic = self.options.scaling == Scaling::Auto;
        let (widths, first) = (self.inputs.widths(), self.inputs.first().widths());
        let first = if self.scales_added_apart() { first } else { widths };
        let read = |from: &mut Reader, side: Side, plain: &Scaler| {
            let scaler = added::read_scaler(from, widths[side as usize], plain.clone())?;
            let fits = scaler.first_width(widths[side as usize]) == first[side as usize];
            from.ensure(
                fits && (is_automatic || scaler.fitted().is_none()),
                "it has a scaling that it does not use",
            )?;
            Ok::<_, Error>(Arc::new(scaler))
        };
        self.scaler = read(from, Side::Row, &self.scaler)?;
        if let Some(kept) = &mut self.model.rows {
            let mut rows = kept.rescaled(read(from, Side::Label, &kept.scaler)?, watch)?;
            rows.is_fitted = from.bool()?;
            *kept = Arc::new(rows);
        }
        if self.inputs.pair.is_some() {
            self.pair_scaler = read(from, Side::Pair, &self.pair_scaler)?;
        }
        if from.version > 1 {
            self.short_rounds = from.u64()?;
            from.ensure(
                self.short_rounds <= self.rounds,
                "its count of short rounds is too large",
            )?;
            for (at, part) in PARTS.into_iter().enumerate() {
                let Some(width) = self.monitored_width(part) else { continue };
                let standardised = self.monitored_fit(part).map_or(0, |it| it.columns.len());
                self.monitors[at] = rows::read_monitor(from, width, standardised)?;
            }
        }
        Ok(())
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
            round.pairs(&self.catalogue).for_each(|pair| out.row(pair));
            if self.model.shared.is_some() {
                out.bool(round.is_full);
            }
            out.f64(*keep);
            out.check()?;
        }
        Ok(())
    }

    fn read_history(&self, from: &mut Reader) -> Result<History> {
        let (mut history, count) = (History::default(), from.count(24)?);
        let is_unmonitored =
            self.monitors.iter().all(|it| it.tallies.is_empty() && it.suspects.is_empty());
        let fits = self.options.warms_up() && count < WARMUP_ROUNDS && count as u64 == self.rounds;
        from.ensure(fits && is_unmonitored, "its warm-up does not match its rounds or options")?;
        for _ in 0..count {
            let row = from.row(self)?;
            let feedback = from.list(20, |from| {
                let slot = self.catalogue.order().get(from.u32()? as usize).copied();
                let slot = slot.ok_or_else(|| from.damaged("its warm-up names no label"))?;
                Ok(Feedback::new(
                    slot,
                    from.f64_in(0.0, 1.0)?,
                    from.f64_in(f64::from_bits(1), 1.0)?,
                ))
            })?;
            let mut slots: Vec<_> = feedback.iter().map(|seen| seen.slot).collect();
            slots.sort_unstable();
            from.ensure(slots.is_sorted_by(|a, b| a < b), "its warm-up repeats a label")?;
            let pairs = from.pair_rows(self, feedback.len())?;
            let is_full = self.model.shared.is_some() && from.bool()?;
            let kept = KeptRound::new(
                &row,
                (&feedback, is_full),
                pairs.iter().flatten(),
                &self.catalogue,
            )?;
            history.0.push((kept, from.f64_in(0.0, 1.0)?));
        }
        Ok(history)
    }
}

fn read_rows(from: &mut Reader, count: usize, width: usize, watch: &mut Watch) -> Result<Vec<Row>> {
    let mut rows = crate::base::vec_with_room(count, "label features")?;
    for _ in 0..count {
        rows.push(from.any_row(width)?.tight(width)?);
        watch.spend(100 + 20 * rows[rows.len() - 1].stored())?;
    }
    Ok(rows)
}
