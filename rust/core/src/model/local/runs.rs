//! Memory for the labels' runs, side by side in blocks that never move.
//!
//! Blocks double in size up to a limit, so a small model stays small.
//!
//! A fork shares the blocks. A run that is to be written in a shared block is first copied out, so
//! a fork costs memory only for the labels that it changes. Once the blocks have one owner again,
//! [`Runs::tidy`] moves those runs back.

use std::sync::Arc;

use super::block::{Block, HUGE_PAGE};
use super::copies::Copies;
use super::kernels::retain_moved;
use crate::base::simd::Quad;
use crate::base::{Result, copy_of, reserve, vec_with_room};
use crate::model::store::Garbage;

const LARGEST_BLOCK: usize = 32 * HUGE_PAGE;

pub(super) struct Runs {
    /// The length of each run.
    quads: usize,
    /// No block holds more than 2 to this power of them.
    most: u32,
    /// Where each index's run is. They fill the blocks from the start, in any order.
    places: Vec<u32>,
    blocks: Vec<Arc<Block>>,
    /// By index, the runs that were copied out. Their places in the blocks are stale.
    copies: Copies,
}

impl Runs {
    pub fn new(quads: usize) -> Self {
        let most = (LARGEST_BLOCK / (quads * size_of::<Quad>())).max(1).ilog2();
        Self { quads, most, places: Vec::new(), blocks: Vec::new(), copies: Copies::new(quads) }
    }

    pub fn fork(&self) -> Result<Self> {
        // While there are always readers nothing is tidied, and copies of copies would pile up.
        if self.copies.stale() > self.len() / 4 + 16 {
            return self.copy();
        }
        let (places, copies) = (copy_of(&self.places, "labels")?, self.copies.fork()?);
        Ok(Self { places, blocks: self.blocks.clone(), copies, ..*self })
    }

    /// The same runs, in new blocks.
    fn copy(&self) -> Result<Self> {
        let mut own = Self::new(self.quads);
        for index in 0..self.len() {
            own.push()?;
            own.get_mut(index).copy_from_slice(self.get(index));
        }
        Ok(own)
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

    /// The block that holds an index's run, and where the run starts.
    #[inline(always)]
    fn find(&self, index: usize) -> (&Arc<Block>, usize) {
        if let Some(copy) = self.copies.find(index) {
            return copy;
        }
        let (block, start) = self.locate(self.places[index] as usize);
        (&self.blocks[block], start)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[Quad] {
        let (block, start) = self.find(index);
        &block.quads()[start..][..self.quads]
    }

    /// A run that has been [`unshare`](Self::unshare)d.
    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> &mut [Quad] {
        let (block, start) = self.locate(self.places[index] as usize);
        let copy = if self.copies.is_empty() { None } else { self.copies.find_mut(index) };
        let (block, start) = copy.unwrap_or((&mut self.blocks[block], start));
        let block = Arc::get_mut(block).expect("a run is unshared before it is written");
        &mut block.quads_mut()[start..][..self.quads]
    }

    /// Makes a run this store's own.
    #[inline]
    pub fn unshare(&mut self, index: usize) -> Result<()> {
        if Arc::strong_count(self.find(index).0) > 1 { self.copy_out(index) } else { Ok(()) }
    }

    #[cold]
    fn copy_out(&mut self, index: usize) -> Result<()> {
        let (block, start) = self.find(index);
        let block = block.clone();
        self.copies.insert(index, &block.quads()[start..][..self.quads])
    }

    /// Makes every run this store's own, in new blocks if they are shared.
    pub fn unshare_all(&mut self) -> Result<()> {
        if self.is_shared() || self.copies.is_shared() {
            *self = self.copy()?;
        }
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
        let moved = self.copies.split_off_some();
        for (index, run) in moved.runs() {
            self.get_mut(index).copy_from_slice(run);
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
        self.copies.truncate(len);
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
        for &(_, index) in &swaps {
            if self.copies.find(index).is_none() {
                self.copy_out(index)?;
            }
        }
        self.copies.compact(moves)?;
        for (hole, index) in swaps {
            self.places.swap(hole, index);
        }
        retain_moved(&mut self.places, moves);
        self.truncate(staying);
        Ok(())
    }

    pub fn nbytes(&self) -> usize {
        (self.len() + self.copies.given()) * (self.quads * size_of::<Quad>() + size_of::<u32>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_do_not_pile_up_while_nothing_is_tidied() {
        let (mut runs, mut expected, mut readers) = (Runs::new(2), [0.0; 1000], Vec::new());
        (0..1000).for_each(|_| runs.push().unwrap());
        let whole = runs.nbytes();
        for round in 1..200_u32 {
            let fork = runs.fork().unwrap();
            readers.push(std::mem::replace(&mut runs, fork));
            for i in 0..100 {
                let index = (crate::base::hash::mix(u64::from(100 * round + i)) % 1000) as usize;
                runs.unshare(index).unwrap();
                expected[index] = round.into();
                runs.get_mut(index).fill(Quad::splat(round.into()));
            }
            assert!(2 * runs.nbytes() < 5 * whole);
            assert!((0..1000).all(|index| runs.get(index) == [Quad::splat(expected[index]); 2]));
        }
    }
}
