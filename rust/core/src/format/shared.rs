//! The shared model in a file.

use super::model::{read_cell, write_cell};
use crate::base::codec::{Reader, Writer};
use crate::base::{Result, Watch};
use crate::model::{Shared, SharedShape};

pub(super) fn write(shared: &Shared, out: &mut Writer) -> Result<()> {
    shared.cells_of(None).for_each(|cell| write_cell(cell, out));
    out.list(shared.features()?.into_iter(), |out, feature| {
        out.u32(feature);
        shared.cells_of(Some(feature)).for_each(|cell| write_cell(cell, out));
    });
    (0..shared.shape.pair_features).for_each(|at| write_cell(shared.pairs.get(at), out));
    out.check()
}

/// Fills a shared model that is at the prior.
pub(super) fn read(shared: &mut Shared, from: &mut Reader, watch: &mut Watch) -> Result<()> {
    let (shape, mut next) = (shared.shape, 0);
    let mut read_line = |feature: Option<u32>, from: &mut Reader| {
        for j in 0..=shape.label_features {
            shared.set_cell(feature, j, read_cell(shape.prior(feature.is_none(), j)[1], from)?)?;
        }
        watch.spend(100 + 40 * shape.label_features)
    };
    read_line(None, from)?;
    for _ in 0..from.count(20 + 16 * shape.label_features)? {
        read_line(Some(from.ascending(&mut next, shape.features)?), from)?;
    }
    for at in 0..shape.pair_features {
        shared.pairs.set(at, read_cell(SharedShape::PAIR_PRIOR[1], from)?);
    }
    Ok(())
}
