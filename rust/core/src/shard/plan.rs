//! What a shard is, and which labels it holds at one moment.

use super::wire::message;
use crate::catalogue::{MAX_LABELS, Tag};
use crate::format::{Kind, Reader, options};
use crate::rule::Rule;
use crate::{Learner, Result};

const PLAN: Kind = message(*b"SHORTPLN");

/// A label that has been shown. A part knows it by its position in label order.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub position: u32,
    pub tag: Tag,
    pub shows: u64,
    pub clicks: f64,
}

pub(super) struct Plan {
    pub rule: Rule,
    pub features: usize,
    pub diagonal: bool,
    pub index: usize,
    pub among: usize,
    /// Marks the parts that belong together.
    pub token: u64,
    /// In label order.
    pub places: Vec<Place>,
}

impl Plan {
    pub fn write(
        driver: &Learner,
        (index, among): (usize, usize),
        token: u64,
        places: &[Place],
    ) -> Result<Vec<u8>> {
        PLAN.bytes(|out| {
            options::write(&driver.options, out);
            out.size(driver.features.width());
            out.bool(driver.is_diagonal());
            out.size(index);
            out.size(among);
            out.u64(token);
            out.list(places.iter(), |out, place| {
                out.u32(place.position);
                out.tag(place.tag);
                out.u64(place.shows);
                out.f64(place.clicks);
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
            index: from.size()?,
            among: from.size()?,
            token: from.u64()?,
            places: from.list(40, |from| {
                let (position, tag) = (from.ascending(&mut next, MAX_LABELS)?, from.tag()?);
                Ok(Place { position, tag, shows: from.u64()?, clicks: from.f64()? })
            })?,
        };
        from.expect(plan.index < plan.among, "it is for no shard")?;
        from.finish()?;
        Ok(plan)
    }
}
