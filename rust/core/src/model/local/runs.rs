//! Memory for the labels' runs, side by side in blocks that never move.
//!
//! Blocks double in size up to a limit, so a small model stays small. A large block asks for huge
//! pages: a search hops between labels, and would otherwise miss the TLB at every hop.
//!
//! A fork shares the blocks. A run that is to be written in a shared block is first copied out, so
//! a fork costs memory only for the labels that it changes. Once the blocks have one owner again,
//! [`Runs::tidy`] moves those runs back.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;
use memmap2::MmapMut;

use super::kernels::retain_moved;
use crate::base::simd::{Quad, Wide};
use crate::base::{Result, copy_of, filled, out_of_memory, reserve, vec_with_room};
use crate::model::store::Garbage;

const HUGE_PAGE: usize = 2 << 20;
const LARGEST_BLOCK: usize = 32 * HUGE_PAGE;
/// Moving this many bytes back takes a millisecond or two.
const TIDY_BYTES: usize = 8 << 20;

/// A cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Aligned(Wide);

enum Block {
    Small(Vec<Aligned>),
    Large(MmapMut),
}

impl Block {
    fn new(quads: usize) -> Result<Self> {
        let (bytes, what) = (quads * size_of::<Quad>(), "covariances");
        if bytes < HUGE_PAGE {
            return filled(Aligned::zeroed(), quads.div_ceil(2), what).map(Self::Small);
        }
        let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE));
        let map = map.map_err(|_| out_of_memory::<Quad>(quads, what))?;
        // Without huge pages it is only slower.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, 0, bytes / HUGE_PAGE * HUGE_PAGE);
        Ok(Self::Large(map))
    }

    #[inline(always)]
    fn quads(&self) -> &[Quad] {
        match self {
            Self::Small(lines) => bytemuck::cast_slice(lines),
            Self::Large(map) => bytemuck::cast_slice(map),
        }
    }

    #[inline(always)]
    fn quads_mut(&mut self) -> &mut [Quad] {
        match self {
            Self::Small(lines) => bytemuck::cast_slice_mut(lines),
            Self::Large(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

pub(super) struct Runs {
    /// The length of each run.
    quads: usize,
    /// No block holds more than 2 to this power of them.
    most: u32,
    /// Where each index's run is. They fill the blocks from the start, in any order.
    places: Vec<u32>,
    blocks: Vec<Arc<Block>>,
    /// By index, the runs that were copied out. Their places in the blocks are stale.
    copies: HashMap<u32, Arc<Vec<Quad>>>,
}

impl Runs {
    pub fn new(quads: usize) -> Self {
        let most = (LARGEST_BLOCK / (quads * size_of::<Quad>())).max(1).ilog2();
        Self { quads, most, places: Vec::new(), blocks: Vec::new(), copies: HashMap::new() }
    }

    pub fn fork(&self) -> Result<Self> {
        let (places, mut copies) = (copy_of(&self.places, "labels")?, HashMap::new());
        copies.try_reserve(self.copies.len()).map_err(|_| self.no_room())?;
        copies.extend(self.copies.iter().map(|(&index, run)| (index, run.clone())));
        Ok(Self { places, blocks: self.blocks.clone(), copies, ..*self })
    }

    fn no_room(&self) -> crate::base::Error {
        out_of_memory::<Quad>(self.quads, "covariances")
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn place(&self, index: usize) -> &u32 {
        &self.places[index]
    }

    /// A place's block, and where in it the run starts. The blocks hold 1, 2, 4, … runs.
    #[inline(always)]
    fn locate(&self, place: usize) -> (usize, usize) {
        let number = place + 1;
        let power = number.ilog2().min(self.most);
        (power as usize + (number >> power) - 1, (number & ((1 << power) - 1)) * self.quads)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[Quad] {
        if !self.copies.is_empty()
            && let Some(run) = self.copies.get(&(index as u32))
        {
            return run;
        }
        let (block, start) = self.locate(self.places[index] as usize);
        &self.blocks[block].quads()[start..][..self.quads]
    }

    /// A run that has been [`unshare`](Self::unshare)d.
    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> &mut [Quad] {
        let (block, start) = self.locate(self.places[index] as usize);
        let run = match self.copies.get_mut(&(index as u32)) {
            Some(run) => Arc::get_mut(run).map(|run| &mut run[..]),
            None => Arc::get_mut(&mut self.blocks[block])
                .map(|block| &mut block.quads_mut()[start..][..self.quads]),
        };
        run.expect("a run is unshared before it is written")
    }

    /// Makes a run this store's own.
    #[inline]
    pub fn unshare(&mut self, index: usize) -> Result<()> {
        let owners = match self.copies.get(&(index as u32)) {
            Some(run) => Arc::strong_count(run),
            None => Arc::strong_count(&self.blocks[self.locate(self.places[index] as usize).0]),
        };
        if owners > 1 { self.copy_out(index) } else { Ok(()) }
    }

    #[cold]
    fn copy_out(&mut self, index: usize) -> Result<()> {
        let run = Arc::new(copy_of(self.get(index), "covariances")?);
        self.copies.try_reserve(1).map_err(|_| self.no_room())?;
        self.copies.insert(index as u32, run);
        Ok(())
    }

    /// Makes every run this store's own, in new blocks if they are shared.
    pub fn unshare_all(&mut self) -> Result<()> {
        if !self.is_shared() && self.copies.values().all(|run| Arc::strong_count(run) == 1) {
            return Ok(());
        }
        let mut own = Self::new(self.quads);
        for index in 0..self.len() {
            own.push()?;
            own.get_mut(index).copy_from_slice(self.get(index));
        }
        *self = own;
        Ok(())
    }

    fn is_shared(&self) -> bool {
        self.blocks.iter().any(|block| Arc::strong_count(block) > 1)
    }

    pub fn is_untidy(&self) -> bool {
        !self.copies.is_empty() && !self.is_shared()
    }

    /// Moves some of the copied runs back into their blocks.
    pub fn tidy(&mut self) -> Option<Garbage> {
        if !self.is_untidy() {
            return None;
        }
        let most = TIDY_BYTES.div_ceil(self.quads * size_of::<Quad>()).min(4096);
        let moved: Vec<_> = self.copies.extract_if(|_, _| true).take(most).collect();
        for (index, run) in &moved {
            self.get_mut(*index as usize).copy_from_slice(run);
        }
        if self.copies.is_empty() {
            self.copies = HashMap::new();
        }
        Some(Box::new(moved))
    }

    /// Adds an index, whose run may hold anything.
    pub fn push(&mut self) -> Result<()> {
        reserve(&mut self.places, 1, "labels")?;
        if self.locate(self.len()).0 == self.blocks.len() {
            reserve(&mut self.blocks, 1, "covariances")?;
            let runs = 1 << self.blocks.len().min(self.most as usize);
            self.blocks.push(Arc::new(Block::new(runs * self.quads)?));
        }
        self.places.push(self.len() as u32);
        self.unshare(self.len() - 1)
    }

    /// Takes back the indices last added.
    pub fn truncate(&mut self, len: usize) {
        self.places.truncate(len);
        self.copies.retain(|&index, _| (index as usize) < len);
        self.blocks.truncate(self.len().checked_sub(1).map_or(0, |last| self.locate(last).0 + 1));
    }

    /// Drops the indices that do not move, and fills their places with the last runs.
    pub fn compact(&mut self, moves: &[Option<u32>]) -> Result<()> {
        let staying = moves.iter().flatten().count();
        let among_the_first = |index: usize| (self.places[index] as usize) < staying;
        let holes = (0..moves.len()).filter(|&i| moves[i].is_none() && among_the_first(i));
        let last = (0..moves.len()).filter(|&i| moves[i].is_some() && !among_the_first(i));
        let mut swaps = vec_with_room(moves.len() - staying, "labels")?;
        swaps.extend(holes.zip(last));
        // A run that has been copied out can be given any place.
        swaps.iter().try_for_each(|&(_, index)| self.copy_out(index))?;
        let mut copies = HashMap::new();
        copies.try_reserve(self.copies.len()).map_err(|_| self.no_room())?;

        copies.extend(self.copies.drain().filter_map(|(i, run)| Some((moves[i as usize]?, run))));
        self.copies = copies;
        for (hole, index) in swaps {
            self.places.swap(hole, index);
        }
        retain_moved(&mut self.places, moves);
        self.truncate(staying);
        Ok(())
    }

    pub fn nbytes(&self) -> usize {
        (self.len() + self.copies.len()) * (self.quads * size_of::<Quad>() + size_of::<u32>())
    }
}
