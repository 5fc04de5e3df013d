//! The values that several kinds of message hold. Messages pass between processes of one release,
//! and are never saved.

use crate::Result;
use crate::catalogue::{MAX_LABELS, Slot, Tag};
use crate::format::{Kind, Reader, Writer};
use crate::scaling::Scaled;

pub(super) const fn message(magic: [u8; 8]) -> Kind {
    Kind { magic, version: 1, name: "message between shards" }
}

impl Writer<'_> {
    pub(super) fn tag(&mut self, tag: Tag) {
        self.u32(tag.slot);
        self.u64(tag.stamp);
        self.u64(tag.key);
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

    pub(super) fn tag(&mut self) -> Result<Tag> {
        Ok(Tag { slot: self.slot()?, stamp: self.u64()?, key: self.u64()? })
    }

    pub(super) fn scaled_into(&mut self, features: usize, row: &mut Scaled) -> Result<()> {
        row.columns.clear();
        row.values.clear();
        let mut next = 0;
        for _ in 0..self.count(12)? {
            row.columns.push(self.ascending(&mut next, features)?);
            row.values.push(self.f64()?);
        }
        Ok(())
    }
}
