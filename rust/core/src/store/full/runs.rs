//! Memory for the labels' runs, side by side in blocks that never move.
//!
//! Blocks double in size up to a limit, so a small model stays small. A large block asks for huge
//! pages: a search hops between labels, and would otherwise miss the TLB at every hop.

use memmap2::MmapMut;

use crate::error::{out_of_memory, reserve};
use crate::simd::Quad;
use crate::store::retain_seated;
use crate::{Result, vec_with_room};

const HUGE_PAGE: usize = 2 << 20;
const LARGEST_BLOCK: usize = 32 * HUGE_PAGE;

enum Block {
    Small(Vec<Quad>),
    Large(MmapMut),
}

impl Block {
    fn new(quads: usize) -> Result<Self> {
        let (bytes, what) = (quads * size_of::<Quad>(), "covariances");
        if bytes < HUGE_PAGE {
            let mut block = vec_with_room(quads, what)?;
            block.resize(quads, Quad::ZERO);
            return Ok(Self::Small(block));
        }
        let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE));
        let map = map.map_err(|_| out_of_memory::<Quad>(quads, what))?;
        // Without huge pages it is only slower.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, 0, bytes / HUGE_PAGE * HUGE_PAGE);
        Ok(Self::Large(map))
    }
}

pub(super) struct Runs {
    /// The length of each run.
    quads: usize,
    /// No block holds more than 2 to this power of them.
    most: u32,
    /// Where each seat's run is. They fill the blocks from the start, in any order.
    places: Vec<u32>,
    blocks: Vec<Block>,
}

impl Runs {
    pub fn new(quads: usize) -> Self {
        let most = (LARGEST_BLOCK / (quads * size_of::<Quad>())).max(1).ilog2();
        Self { quads, most, places: Vec::new(), blocks: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn place(&self, seat: usize) -> &u32 {
        &self.places[seat]
    }

    /// A place's block, and where in it the run starts. The blocks hold 1, 2, 4, … runs.
    #[inline(always)]
    fn locate(&self, place: usize) -> (usize, usize) {
        let number = place + 1;
        let power = number.ilog2().min(self.most);
        (power as usize + (number >> power) - 1, (number & ((1 << power) - 1)) * self.quads)
    }

    #[inline(always)]
    pub fn get(&self, seat: usize) -> &[Quad] {
        let (block, start) = self.locate(self.places[seat] as usize);
        let block: &[Quad] = match &self.blocks[block] {
            Block::Small(quads) => quads,
            Block::Large(map) => bytemuck::cast_slice(map),
        };
        &block[start..][..self.quads]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, seat: usize) -> &mut [Quad] {
        let (block, start) = self.locate(self.places[seat] as usize);
        let block: &mut [Quad] = match &mut self.blocks[block] {
            Block::Small(quads) => quads,
            Block::Large(map) => bytemuck::cast_slice_mut(map),
        };
        &mut block[start..][..self.quads]
    }

    /// Adds a seat, whose run may hold anything.
    pub fn push(&mut self) -> Result<()> {
        reserve(&mut self.places, 1, "labels")?;
        if self.locate(self.len()).0 == self.blocks.len() {
            reserve(&mut self.blocks, 1, "covariances")?;
            let runs = 1 << self.blocks.len().min(self.most as usize);
            self.blocks.push(Block::new(runs * self.quads)?);
        }
        self.places.push(self.len() as u32);
        Ok(())
    }

    /// Takes back the seats last added.
    pub fn truncate(&mut self, len: usize) {
        self.places.truncate(len);
        self.blocks.truncate(self.len().checked_sub(1).map_or(0, |last| self.locate(last).0 + 1));
    }

    /// Drops the seats that do not move, and fills their places with the last runs.
    pub fn close_ranks(&mut self, moves: &[Option<u32>]) {
        let (staying, mut run) = (moves.iter().flatten().count(), Vec::new());
        let among_the_first = |runs: &Self, seat: usize| (runs.places[seat] as usize) < staying;
        let holes = (0..moves.len()).filter(|&s| moves[s].is_none() && among_the_first(self, s));
        let last = (0..moves.len()).filter(|&s| moves[s].is_some() && !among_the_first(self, s));
        for (hole, seat) in holes.zip(last).collect::<Vec<_>>() {
            self.get(seat).clone_into(&mut run);
            self.places.swap(hole, seat);
            self.get_mut(seat).copy_from_slice(&run);
        }
        retain_seated(&mut self.places, moves);
        self.truncate(staying);
    }

    pub fn nbytes(&self) -> usize {
        self.len() * (self.quads * size_of::<Quad>() + size_of::<u32>())
    }
}
