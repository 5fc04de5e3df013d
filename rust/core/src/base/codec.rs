//! The envelope of every saved file, and little-endian values within it.

use super::error::{Error, Result};
use super::id::Id;
use super::memory::{self, reserve, vec_with_room};

/// Bytes are passed on in pieces of about this size, so that a save holds no copy of the model.
const PIECE: usize = 1 << 22;

/// A kind of file: eight bytes that name it, and the newest version of its format.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub magic: [u8; 8],
    pub version: u32,
    pub name: &'static str,
}

impl Kind {
    /// All that `write` writes, in this kind's envelope.
    pub(crate) fn bytes(self, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut sink = |piece: &[u8]| {
            reserve(&mut bytes, piece.len(), self.name)?;
            bytes.extend_from_slice(piece);
            Ok(())
        };
        let mut writer = Writer::new(self, &mut sink);
        write(&mut writer)?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// Takes the next piece of a file.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Writes magic, version, values, and the CRC-32 of all those.
pub struct Writer<'a> {
    piece: Vec<u8>,
    checksum: crc32fast::Hasher,
    sink: Sink<'a>,
    /// The sink's first error. Nothing is passed on after it.
    outcome: Result<()>,
    pub version: u32,
}

impl<'a> Writer<'a> {
    pub fn new(kind: Kind, sink: Sink<'a>) -> Self {
        let mut writer = Self {
            piece: kind.magic.to_vec(),
            checksum: crc32fast::Hasher::new(),
            sink,
            outcome: Ok(()),
            version: kind.version,
        };
        writer.u32(kind.version);
        writer
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        if self.piece.len() + bytes.len() > PIECE {
            self.flush();
        }
        self.piece.extend_from_slice(bytes);
    }

    #[cold]
    fn flush(&mut self) {
        if self.outcome.is_ok() {
            self.checksum.update(&self.piece);
            self.outcome = (self.sink)(&self.piece);
        }
        self.piece.clear();
    }

    pub fn bool(&mut self, value: bool) {
        self.u8(value.into());
    }

    pub fn u8(&mut self, value: u8) {
        self.put(&[value]);
    }

    pub fn u32(&mut self, value: u32) {
        self.put(&value.to_le_bytes());
    }

    pub fn u64(&mut self, value: u64) {
        self.put(&value.to_le_bytes());
    }

    pub fn size(&mut self, value: usize) {
        self.u64(value as u64);
    }

    pub fn f64(&mut self, value: f64) {
        self.u64(value.to_bits());
    }

    pub fn text(&mut self, text: &str) {
        self.size(text.len());
        text.as_bytes().chunks(PIECE).for_each(|part| self.put(part));
    }

    pub fn id(&mut self, id: &Id) {
        self.bool(matches!(id, Id::Str(_)));
        match id {
            Id::Int(number) => self.u64(*number as u64),
            Id::Str(text) => self.text(text),
        }
    }

    pub fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.bool(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// A count, and then each item.
    pub fn list<I: ExactSizeIterator>(
        &mut self,
        items: I,
        mut write: impl FnMut(&mut Self, I::Item),
    ) {
        self.size(items.len());
        items.for_each(|item| write(self, item));
    }

    /// Fails if the sink has, so that a long save stops early.
    pub fn check(&self) -> Result<()> {
        self.outcome.clone()
    }

    pub fn finish(mut self) -> Result<()> {
        self.check()?;
        self.checksum.update(&self.piece);
        self.piece.extend(self.checksum.finalize().to_le_bytes());
        (self.sink)(&self.piece)
    }
}

/// Reads what a [`Writer`] wrote. No count is believed beyond the bytes that are left.
pub struct Reader<'a> {
    rest: &'a [u8],
    kind: Kind,
    pub version: u32,
}

impl<'a> Reader<'a> {
    /// Checks the envelope.
    pub fn new(kind: Kind, bytes: &'a [u8]) -> Result<Self> {
        let name = kind.name;
        if !bytes.starts_with(&kind.magic[..bytes.len().min(8)]) {
            return Err(Error::File(format!("this is not a saved shortlist {name}")));
        }
        let mut reader = Self { rest: bytes, kind, version: 0 };
        reader.take(8)?;
        reader.version = reader.u32()?;
        if reader.version > kind.version {
            return Err(Error::File(format!(
                "this {name} is in format version {}, which is newer than version {}, the last that \
                 this release reads: upgrade shortlist",
                reader.version, kind.version
            )));
        }
        let intact = reader.rest.split_last_chunk().filter(|(_, checksum)| {
            crc32fast::hash(&bytes[..bytes.len() - 4]) == u32::from_le_bytes(**checksum)
        });
        reader.rest =
            intact.ok_or_else(|| reader.damaged("its checksum is wrong, or it is cut short"))?.0;
        reader.ensure(reader.version > 0, "its format version is 0")?;
        Ok(reader)
    }

    pub fn damaged(&self, why: impl std::fmt::Display) -> Error {
        Error::File(format!("this {} is damaged: {why}", self.kind.name))
    }

    pub fn ensure(&self, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.damaged(otherwise)) }
    }

    /// Blames the file for a value that was refused.
    pub fn checked<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| match error {
            Error::Type(why) | Error::Value(why) => self.damaged(why),
            other => other,
        })
    }

    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| self.damaged("it is cut short"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        bytes.copy_from_slice(self.take(N)?);
        Ok(bytes)
    }

    pub fn bool(&mut self) -> Result<bool> {
        let byte = self.u8()?;
        self.ensure(byte <= 1, "a flag is neither 0 nor 1")?;
        Ok(byte == 1)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn size(&mut self) -> Result<usize> {
        usize::try_from(self.u64()?).map_err(|_| self.damaged("a size is too large"))
    }

    /// Any value, NaN included.
    pub fn any_f64(&mut self) -> Result<f64> {
        self.u64().map(f64::from_bits)
    }

    /// A finite value.
    pub fn f64(&mut self) -> Result<f64> {
        let value = self.any_f64()?;
        self.ensure(value.is_finite(), "a number is not finite")?;
        Ok(value)
    }

    /// A value from `low` to `high`.
    pub fn f64_in(&mut self, low: f64, high: f64) -> Result<f64> {
        let value = self.f64()?;
        self.ensure((low..=high).contains(&value), "a number is out of its range")?;
        Ok(value)
    }

    /// A count of items that take at least `least` bytes each.
    pub fn count(&mut self, least: usize) -> Result<usize> {
        let count = self.size()?;
        self.ensure(count <= self.rest.len() / least, "a count exceeds its size")?;
        Ok(count)
    }

    /// An index below `limit`, which must be at least `next`; `next` is moved past it.
    pub fn ascending(&mut self, next: &mut usize, limit: usize) -> Result<u32> {
        let index = self.u32()?;
        self.ensure(
            (*next..limit).contains(&(index as usize)),
            "an index is out of order or range",
        )?;
        *next = index as usize + 1;
        Ok(index)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        let length = self.size()?;
        // The caller will copy it.
        if length > 1 << 20 {
            memory::check_total(length.min(self.rest.len()), "text")?;
        } else {
            memory::check()?;
        }
        str::from_utf8(self.take(length)?).map_err(|_| self.damaged("some text is not UTF-8"))
    }

    /// One of an option's words.
    pub fn word<T: std::str::FromStr<Err = Error>>(&mut self) -> Result<T> {
        let word = self.text()?;
        self.checked(word.parse())
    }

    pub fn id(&mut self) -> Result<Id> {
        Ok(if self.bool()? { Id::Str(self.text()?.into()) } else { Id::Int(self.u64()? as i64) })
    }

    pub fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.bool()?.then(|| read(self)).transpose()
    }

    /// A list of items that take at least `least` bytes each.
    pub fn list<T>(
        &mut self,
        least: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = self.count(least)?;
        let mut items = vec_with_room(count, "a saved list")?;
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn finish(self) -> Result<()> {
        self.ensure(self.rest.is_empty(), "there are bytes after its end")
    }
}
