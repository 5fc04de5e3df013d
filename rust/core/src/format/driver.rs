//! The driver's file in a sharded learner's folder, laid out in `docs/scaling.md`: all that labels
//! have in common, and for each shown label its counts and the part that holds its state.

use super::{Kind, Reader, Sink, Writer};
use crate::catalogue::Tag;
use crate::shard::MAX_SHARDS;
use crate::{Learner, Result, Watch};

pub(crate) const DRIVER: Kind = Kind { magic: *b"SHORTDRV", version: 1, name: "sharded model" };

pub(crate) fn save(
    driver: &Learner,
    token: u64,
    parts: usize,
    part_of: impl Fn(Tag) -> usize,
    sink: Sink,
) -> Result<()> {
    let mut out = Writer::new(DRIVER, sink);
    write(driver, token, parts, part_of, &mut out)?;
    out.finish()
}

pub(crate) fn write(
    driver: &Learner,
    token: u64,
    parts: usize,
    part_of: impl Fn(Tag) -> usize,
    out: &mut Writer,
) -> Result<()> {
    out.u32(parts as u32);
    out.u64(token);
    driver.write_common(out)?;
    out.size(driver.model.roster.occupied());
    for place in driver.places() {
        out.u32(place.position);
        out.u32(part_of(place.tag) as u32);
        out.u64(place.shows);
        out.f64(place.clicks);
        out.pause()?;
    }
    Ok(())
}

/// The number of parts that go with the file.
pub(crate) fn parts(bytes: &[u8]) -> Result<usize> {
    read_parts(&mut Reader::new(DRIVER, bytes)?)
}

/// A learner with seats and counts but an empty store, and its parts' token. `held` is told which
/// part holds each shown label.
pub(crate) fn load(bytes: &[u8], mut held: impl FnMut(Tag, usize)) -> Result<(Learner, u64)> {
    let mut from = Reader::new(DRIVER, bytes)?;
    let (parts, token) = (read_parts(&mut from)?, from.u64()?);
    let (mut driver, mut next) = (Learner::read_common(&mut from, &mut Watch::none())?, 0);
    let Learner { catalogue, model, rounds, .. } = &mut driver;
    for _ in 0..from.count(24)? {
        let position = from.ascending(&mut next, catalogue.len())?;
        let tag = catalogue.tag(catalogue.order()[position as usize]);
        held(tag, from.ascending(&mut 0, parts)? as usize);
        super::model::read_counts(&mut model.roster, tag, *rounds, &mut from)?;
    }
    from.finish()?;
    Ok((driver, token))
}

fn read_parts(from: &mut Reader) -> Result<usize> {
    Ok(from.ascending(&mut 1, MAX_SHARDS + 1)? as usize)
}
