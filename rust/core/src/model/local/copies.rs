//! The runs that have been copied out of shared blocks.
//!
//! They lie side by side in blocks of their own, which go back to the system one at a time. Were each
//! an allocation, the allocator would keep them all and return them at once, at some later call,
//! while every other thread waited for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

use super::block::Block;
use crate::base::simd::Quad;
use crate::base::{Result, out_of_memory};

/// Moving this many bytes back takes a millisecond or two.
const LARGEST_CHUNK: usize = 8 << 20;

#[derive(Clone)]
struct Chunk {
    block: Arc<Block>,
    /// How many runs it has room for, has been given, and still holds.
    room: usize,
    given: usize,
    held: usize,
}

/// A chunk's number, and where in it a run starts.
type Place = (u64, usize);

pub(super) struct Copies {
    /// The length of each run.
    quads: usize,
    by_index: HashMap<u32, Place>,
    chunks: BTreeMap<u64, Chunk>,
}

impl Copies {
    pub fn new(quads: usize) -> Self {
        Self { quads, by_index: HashMap::new(), chunks: BTreeMap::new() }
    }

    /// It shares the chunks.
    pub fn fork(&self) -> Result<Self> {
        let mut by_index = self.room_for_all()?;
        by_index.extend(&self.by_index);
        Ok(Self { quads: self.quads, by_index, chunks: self.chunks.clone() })
    }

    fn room_for_all(&self) -> Result<HashMap<u32, Place>> {
        let mut places = HashMap::new();
        places.try_reserve(self.by_index.len()).map_err(|_| self.no_room())?;
        Ok(places)
    }

    fn no_room(&self) -> crate::base::Error {
        out_of_memory::<Quad>(self.quads, "covariances")
    }

    pub fn is_empty(&self) -> bool {
        self.by_index.is_empty()
    }

    /// How many runs take up memory.
    pub fn given(&self) -> usize {
        self.chunks.values().map(|chunk| chunk.given).sum()
    }

    /// How many of those have since been copied again or dropped.
    pub fn stale(&self) -> usize {
        self.given() - self.by_index.len()
    }

    pub fn is_shared(&self) -> bool {
        self.chunks.values().any(|chunk| Arc::strong_count(&chunk.block) > 1)
    }

    /// The block that holds an index's run, and where the run starts.
    #[inline(always)]
    pub fn find(&self, index: usize) -> Option<(&Arc<Block>, usize)> {
        if self.is_empty() { None } else { self.look_up(index) }
    }

    #[inline(never)]
    fn look_up(&self, index: usize) -> Option<(&Arc<Block>, usize)> {
        let (number, start) = self.by_index.get(&(index as u32))?;
        Some((&self.chunks.get(number)?.block, *start))
    }

    #[inline(never)]
    pub fn find_mut(&mut self, index: usize) -> Option<(&mut Arc<Block>, usize)> {
        let (number, start) = self.by_index.get(&(index as u32))?;
        Some((&mut self.chunks.get_mut(number)?.block, *start))
    }

    fn most_in_a_chunk(&self) -> usize {
        LARGEST_CHUNK.div_ceil(self.quads * size_of::<Quad>()).min(4096)
    }

    /// Gives an index a copy of `run` that no fork shares.
    pub fn insert(&mut self, index: usize, run: &[Quad]) -> Result<()> {
        self.by_index.try_reserve(1).map_err(|_| self.no_room())?;
        let last = self.chunks.last_key_value();
        let own = last.map(|last| last.1).filter(|chunk| Arc::strong_count(&chunk.block) == 1);
        if own.is_none_or(|chunk| chunk.given == chunk.room) {
            let room = own.map_or(1, |chunk| 2 * chunk.room).min(self.most_in_a_chunk());
            let (number, block) =
                (last.map_or(0, |last| last.0 + 1), Block::new(room * self.quads)?);
            self.chunks.insert(number, Chunk { block: Arc::new(block), room, given: 0, held: 0 });
        }
        let mut last = self.chunks.last_entry().expect("there is a chunk with room");
        let (number, chunk) = (*last.key(), last.get_mut());
        let (start, block) = (chunk.given * self.quads, Arc::get_mut(&mut chunk.block));
        block.expect("it has no other owner").quads_mut()[start..][..run.len()]
            .copy_from_slice(run);
        (chunk.given, chunk.held) = (chunk.given + 1, chunk.held + 1);
        if let Some((old, _)) = self.by_index.insert(index as u32, (number, start)) {
            release(&mut self.chunks, old);
        }
        Ok(())
    }

    /// Drops the indices from `len` on.
    pub fn truncate(&mut self, len: usize) {
        for (_, (number, _)) in self.by_index.extract_if(|&index, _| index as usize >= len) {
            release(&mut self.chunks, number);
        }
    }

    /// Gives each run the index that `moves` says, or drops it.
    pub fn compact(&mut self, moves: &[Option<u32>]) -> Result<()> {
        let mut moved = self.room_for_all()?;
        for (index, place) in self.by_index.drain() {
            match moves[index as usize] {
                Some(index) => _ = moved.insert(index, place),
                None => release(&mut self.chunks, place.0),
            }
        }
        self.by_index = moved;
        Ok(())
    }

    /// Takes out the last chunks, with as many runs as the largest has.
    pub fn split_off_some(&mut self) -> Self {
        let (most, mut count) = (self.most_in_a_chunk(), 0);
        let some = self.chunks.iter().rev().take_while(|(_, chunk)| {
            count += chunk.held;
            count <= most
        });
        let first = some.last().map_or(0, |(&number, _)| number);
        let by_index = self.by_index.extract_if(|_, place| place.0 >= first).collect();
        if self.is_empty() {
            self.by_index = HashMap::new();
        }
        Self { quads: self.quads, by_index, chunks: self.chunks.split_off(&first) }
    }

    pub fn runs(&self) -> impl Iterator<Item = (usize, &[Quad])> {
        self.by_index.iter().map(|(&index, (number, start))| {
            (index as usize, &self.chunks[number].block.quads()[*start..][..self.quads])
        })
    }
}

fn release(chunks: &mut BTreeMap<u64, Chunk>, number: u64) {
    if let Some(chunk) = chunks.get_mut(&number) {
        chunk.held -= 1;
        if chunk.held == 0 {
            chunks.remove(&number);
        }
    }
}
