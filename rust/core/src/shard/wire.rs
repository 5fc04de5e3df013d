//! The values that several kinds of message hold. Messages pass between processes of one release,
//! and are never saved.

use std::sync::Arc;

use crate::base::codec::{Kind, Reader, Writer};
use crate::base::{Result, vec_with_room};
use crate::catalogue::{LabelKey, MAX_LABELS, Slot};
use crate::format::added::{read_scaler, write_scaler};
use crate::input::Row;
use crate::scaling::{Scaled, Scaler};

pub(super) const MAX_SHARDS: usize = 4096;

/// Labels are dealt out in turn, and stay where they are when others are removed.
pub(super) fn owner(key: LabelKey, shards: usize) -> usize {
    (key.serial % shards as u64) as usize
}

pub(super) const fn message(magic: [u8; 8]) -> Kind {
    Kind { magic, version: 2, name: "message between shards" }
}

impl Writer<'_> {
    pub(super) fn key(&mut self, key: LabelKey) {
        self.u32(key.slot);
        self.u64(key.serial);
        self.u64(key.hash);
    }

    pub(super) fn scaler(&mut self, scaler: &Scaler) {
        self.bool(*scaler.first() == Scaler::Unit);
        write_scaler(self, scaler);
    }

    pub(super) fn label_rows<'a>(
        &mut self,
        rows: impl ExactSizeIterator<Item = (Slot, &'a Arc<Row>)>,
    ) {
        self.list(rows, |out, (slot, row)| {
            out.u32(slot);
            out.row(row);
        });
    }

    pub(super) fn scaled(&mut self, row: &Scaled) {
        self.size(row.values.len());
        for (column, value) in row.entries() {
            self.u32(column);
            self.f64(value);
        }
    }
}

impl Reader<'_> {
    pub(super) fn slot(&mut self) -> Result<Slot> {
        self.ascending(&mut 0, MAX_LABELS)
    }

    pub(super) fn key(&mut self) -> Result<LabelKey> {
        Ok(LabelKey { slot: self.slot()?, serial: self.u64()?, hash: self.u64()? })
    }

    /// That of label features.
    pub(super) fn scaler(&mut self, width: usize) -> Result<Arc<Scaler>> {
        let plain = if self.bool()? { Scaler::Unit } else { Scaler::None };
        read_scaler(self, width, plain).map(Arc::new)
    }

    pub(super) fn label_rows(&mut self, width: usize) -> Result<Vec<(Slot, Arc<Row>)>> {
        self.list(12, |from| Ok((from.slot()?, Arc::new(from.any_row(width)?.tight(width)?))))
    }

    pub(super) fn scaled(&mut self, features: usize) -> Result<Scaled> {
        let (count, mut next) = (self.count(12)?, 0);
        let (columns, values) = (vec_with_room(count, "a row")?, vec_with_room(count, "a row")?);
        let mut row = Scaled { columns, values };
        for _ in 0..count {
            row.columns.push(self.ascending(&mut next, features)?);
            row.values.push(self.f64()?);
        }
        Ok(row)
    }
}
