//! A normal draw for each label that depends only on the seed, the row's number and the label,
//! so that it is the same whichever labels a search looks at.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use crate::base::hash::mix;

/// The most that each factor of a Box–Muller draw can be, given the top bits of its uniform.
struct Ceilings {
    radius: [f32; 1024],
    cosine: [f32; 64],
}

static CEILINGS: LazyLock<Ceilings> = LazyLock::new(|| Ceilings {
    radius: std::array::from_fn(|i| radius((i as u32) << 22) as f32 + 1e-5),
    cosine: std::array::from_fn(|i| {
        let [start, end] = [i, i + 1].map(|edge| (TAU * edge as f64 / 64.0).cos());
        (start.max(end) as f32 + 1e-5).max(0.0)
    }),
});

fn radius(bits: u32) -> f64 {
    (-2.0 * ((f64::from(bits) + 0.5) / 4_294_967_296.0).ln()).sqrt()
}

#[derive(Clone, Copy)]
pub(crate) struct Draws {
    stream: u64,
    ceilings: &'static Ceilings,
}

impl std::fmt::Debug for Draws {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Draws({})", self.stream)
    }
}

impl Draws {
    pub fn new(seed: u64, row: usize) -> Self {
        Self::of_stream(mix(mix(seed).wrapping_add(row as u64)))
    }

    pub fn of_stream(stream: u64) -> Self {
        Self { stream, ceilings: &CEILINGS }
    }

    pub fn stream(self) -> u64 {
        self.stream
    }

    /// Builds the tables now, so that no fork can catch another thread in the middle of it.
    pub fn warm() {
        LazyLock::force(&CEILINGS);
    }

    #[inline]
    pub fn normal(self, hash: u64) -> f64 {
        let bits = mix(self.stream ^ hash);
        radius((bits >> 32) as u32) * (TAU * f64::from(bits as u32) / 4_294_967_296.0).cos()
    }

    /// At least the draw and at least 0, at the cost of a hash.
    #[inline]
    pub fn ceiling(self, hash: u64) -> f32 {
        let bits = mix(self.stream ^ hash);
        self.ceilings.radius[(bits >> 54) as usize]
            * self.ceilings.cosine[(bits >> 26) as usize % 64]
    }
}
