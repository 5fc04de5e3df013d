//! Memory for covariances. A large block asks for huge pages: a search hops between labels, and would
//! otherwise miss the TLB at every hop.

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::base::simd::{Quad, Wide};
use crate::base::{Result, filled, out_of_memory};

pub(super) const HUGE_PAGE: usize = 2 << 20;

/// A cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Aligned(Wide);

pub(super) enum Block {
    Small(Vec<Aligned>),
    Large(MmapMut),
}

impl Block {
    pub fn new(quads: usize) -> Result<Self> {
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
    pub fn quads(&self) -> &[Quad] {
        match self {
            Self::Small(lines) => bytemuck::cast_slice(lines),
            Self::Large(map) => bytemuck::cast_slice(map),
        }
    }

    #[inline(always)]
    pub fn quads_mut(&mut self) -> &mut [Quad] {
        match self {
            Self::Small(lines) => bytemuck::cast_slice_mut(lines),
            Self::Large(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
