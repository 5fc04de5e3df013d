//! What a shard is, and which labels it holds at one moment.

use super::wire::{message, owner};
use crate::base::codec::{Kind, Reader};
use crate::base::{Result, reserve};
use crate::catalogue::{LabelKey, MAX_LABELS};
use crate::format::options;
use crate::input::MAX_SIDE_FEATURES;
use crate::learner::Learner;
use crate::model::LabelRows;
use crate::rule::Rule;

const PLAN: Kind = message(*b"SHORTPLN");

/// A label that has been shown. A part knows it by its position in label order.
#[derive(Clone, Copy)]
pub(super) struct PlannedLabel {
    pub position: u32,
    pub key: LabelKey,
    pub shows: u64,
    pub clicks: f64,
}

pub(super) struct Plan {
    pub rule: Rule,
    pub features: usize,
    pub diagonal: bool,
    pub number: usize,
    pub among: usize,
    /// Marks the parts that belong together.
    pub token: u64,
    /// In label order.
    pub labels: Vec<PlannedLabel>,
    /// Their features.
    pub rows: Option<LabelRows>,
}

impl Plan {
    pub fn write(
        driver: &Learner,
        (number, among): (usize, usize),
        token: u64,
        labels: &[PlannedLabel],
    ) -> Result<Vec<u8>> {
        PLAN.bytes(|out| {
            options::write(&driver.options, out);
            out.size(driver.features().width());
            out.bool(driver.is_diagonal());
            out.size(number);
            out.size(among);
            out.u64(token);
            out.list(labels.iter(), |out, label| {
                out.u32(label.position);
                out.key(label.key);
                out.u64(label.shows);
                out.f64(label.clicks);
            });
            out.option(driver.model.rows.as_ref(), |out, rows| {
                out.u32(rows.width() as u32);
                out.scaler(&rows.scaler);
                let row = |label: &PlannedLabel| {
                    (label.key.slot, rows.get(label.key.slot).expect("every label has a row"))
                };
                out.label_rows(labels.iter().map(row));
            });
            Ok(())
        })
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (mut from, mut next) = (Reader::new(PLAN, bytes)?, 0);
        let plan = Self {
            rule: options::read(&mut from)?.rule,
            features: from.size()?,
            diagonal: from.bool()?,
            number: from.size()?,
            among: from.size()?,
            token: from.u64()?,
            labels: from.list(40, |from| {
                let (position, key) = (from.ascending(&mut next, MAX_LABELS)?, from.key()?);
                Ok(PlannedLabel { position, key, shows: from.u64()?, clicks: from.f64()? })
            })?,
            rows: from.option(|from| {
                let width = from.ascending(&mut 1, MAX_SIDE_FEATURES + 1)? as usize;
                let (scaler, given) = (from.scaler(width)?, from.label_rows(width)?);
                let stored =
                    given.iter().map(|(_, row)| row.stored()).sum::<usize>() / given.len().max(1);
                let mut rows = LabelRows::new(width, scaler, stored);
                rows.set_all(&given).map(|()| rows)
            })?,
        };
        from.ensure(plan.number < plan.among, "it is for no shard")?;
        from.finish()?;
        Ok(plan)
    }
}

/// A learner's labels that have been shown, in label order.
pub(super) fn shown_labels(learner: &Learner) -> impl Iterator<Item = PlannedLabel> {
    learner.catalogue.order().iter().zip(0..).filter_map(|(&slot, position)| {
        let label = learner.model.shown.get(slot)?;
        Some(PlannedLabel { position, key: label.key, shows: label.shows, clicks: label.clicks })
    })
}

/// The same, for each of so many shards.
pub(super) fn deal(learner: &Learner, shards: usize) -> Result<Vec<Vec<PlannedLabel>>> {
    let mut dealt = vec![Vec::new(); shards];
    for label in shown_labels(learner) {
        let own = &mut dealt[owner(label.key, shards)];
        reserve(own, 1, "labels")?;
        own.push(label);
    }
    Ok(dealt)
}
