//! The driver's file in a sharded learner's folder, laid out in `docs/scaling.md`: all that labels
//! have in common, and for each shown label its counts and the part that holds its state.

use super::plan::shown_labels;
use super::remote::{RemoteStore, Shards};
use super::wire::{MAX_SHARDS, owner};
use crate::base::codec::{Kind, Reader, Sink, Writer};
use crate::base::{Result, Watch};
use crate::catalogue::LabelKey;
use crate::format::model::{read_counts, write_counts};
use crate::learner::Learner;

const DRIVER: Kind = Kind { magic: *b"SHORTDRV", version: 2, name: "sharded model" };

pub(super) fn save(driver: &Learner, token: u64, parts: usize, sink: Sink) -> Result<()> {
    let mut out = Writer::new(driver.kind(DRIVER), sink);
    out.u32(parts as u32);
    out.u64(token);
    driver.write_common(&mut out)?;
    out.size(driver.model.shown.count());
    for label in shown_labels(driver) {
        out.u32(label.position);
        out.u32(owner(label.key, parts) as u32);
        driver
            .model
            .shown
            .get(label.key.slot)
            .into_iter()
            .for_each(|own| write_counts(&driver.model, own, &mut out));
        out.check()?;
    }
    out.finish()
}

/// The number of parts that go with the file.
pub fn parts(bytes: &[u8]) -> Result<usize> {
    read_parts(&mut Reader::new(DRIVER, bytes)?)
}

/// A driver, and its parts' token. `held` is told which part holds each shown label.
pub(super) fn load(
    bytes: &[u8],
    shards: Shards,
    mut held: impl FnMut(LabelKey, usize),
) -> Result<(Learner, u64)> {
    let mut from = Reader::new(DRIVER, bytes)?;
    let (parts, token) = (read_parts(&mut from)?, from.u64()?);
    let (mut driver, mut next) = (Learner::read_common(&mut from, &mut Watch::none())?, 0);
    let Learner { catalogue, model, rounds, .. } = &mut driver;
    for _ in 0..from.count(24)? {
        let position = from.ascending(&mut next, catalogue.len())?;
        let key = catalogue.key(catalogue.order()[position as usize]);
        held(key, from.ascending(&mut 0, parts)? as usize);
        let index = model.shown.add(key)?;
        read_counts(model, index, *rounds, &mut from)?;
    }
    from.finish()?;
    model.store = Box::new(RemoteStore::new(shards, *model.shape(), model.shown.len()));
    Ok((driver, token))
}

fn read_parts(from: &mut Reader) -> Result<usize> {
    Ok(from.ascending(&mut 1, MAX_SHARDS + 1)? as usize)
}
