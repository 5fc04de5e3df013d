//! The few vector operations that the kernels are written in, and the choice of instructions.
//!
//! Every level works on four `f64` at a time, so one memory layout serves them all.

use bytemuck::{Pod, Zeroable};

/// Four neighbouring values, aligned for one load.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Quad(pub [f64; 4]);

impl Quad {
    pub const ZERO: Self = Self([0.0; 4]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        (self.0[0] + self.0[2]) + (self.0[1] + self.0[3])
    }
}

/// Two neighbouring 16-bit values for each of eight labels.
pub(crate) type Pairs = [[i16; 2]; 8];

/// Applies an operator lane by lane.
macro_rules! lanewise {
    ($a:ident $op:tt $b:ident) => {
        Quad([$a.0[0] $op $b.0[0], $a.0[1] $op $b.0[1], $a.0[2] $op $b.0[2], $a.0[3] $op $b.0[3]])
    };
}

/// Proof that a level's instructions exist, and the operations in them. The defaults are plain
/// Rust. All but `mul_add` round alike at every level.
pub(crate) trait Lanes: Copy {
    #[inline(always)]
    fn add(self, a: Quad, b: Quad) -> Quad {
        lanewise!(a + b)
    }

    #[inline(always)]
    fn mul(self, a: Quad, b: Quad) -> Quad {
        lanewise!(a * b)
    }

    #[inline(always)]
    fn div(self, a: Quad, b: Quad) -> Quad {
        lanewise!(a / b)
    }

    /// a·b + c
    #[inline(always)]
    fn mul_add(self, a: Quad, b: Quad, c: Quad) -> Quad {
        self.add(self.mul(a, b), c)
    }

    /// The sums of four quads, as one.
    #[inline(always)]
    fn sums(self, quads: [Quad; 4]) -> Quad {
        Quad(quads.map(|Quad(q)| (q[0] + q[1]) + (q[2] + q[3])))
    }

    /// For each of eight labels, `sums` plus the dot product of its pair with `pair`.
    #[inline(always)]
    fn pair_dots(self, pairs: Pairs, pair: [i16; 2], sums: [i32; 8]) -> [i32; 8] {
        let product = |a: i16, b: i16| i32::from(a) * i32::from(b);
        std::array::from_fn(|i| {
            let dot = product(pairs[i][0], pair[0]).wrapping_add(product(pairs[i][1], pair[1]));
            sums[i].wrapping_add(dot)
        })
    }

    /// a·b + c, for eight narrow values.
    #[inline(always)]
    fn mul_add_narrow(self, a: f32, b: [f32; 8], c: [f32; 8]) -> [f32; 8] {
        std::array::from_fn(|i| a * b[i] + c[i])
    }

    /// A bit for each value that reaches `from` and not `below`. Nothing reaches NaN.
    #[inline(always)]
    fn within(self, values: [f32; 8], from: f32, below: f32) -> u32 {
        let reaching =
            |limit: f32| (0..8).fold(0, |bits, i| bits | u32::from(values[i] >= limit) << i);
        reaching(from) & !reaching(below)
    }

    /// Asks for the cache line that holds `item`.
    #[inline(always)]
    fn prefetch<T>(self, _item: &T) {}
}

impl Lanes for pulp::Scalar {}

#[cfg(target_arch = "x86_64")]
impl Lanes for pulp::x86::V3 {
    #[inline(always)]
    fn add(self, a: Quad, b: Quad) -> Quad {
        pulp::cast(self.avx._mm256_add_pd(pulp::cast(a), pulp::cast(b)))
    }

    #[inline(always)]
    fn mul(self, a: Quad, b: Quad) -> Quad {
        pulp::cast(self.avx._mm256_mul_pd(pulp::cast(a), pulp::cast(b)))
    }

    #[inline(always)]
    fn div(self, a: Quad, b: Quad) -> Quad {
        pulp::cast(self.avx._mm256_div_pd(pulp::cast(a), pulp::cast(b)))
    }

    #[inline(always)]
    fn mul_add(self, a: Quad, b: Quad, c: Quad) -> Quad {
        pulp::cast(self.fma._mm256_fmadd_pd(pulp::cast(a), pulp::cast(b), pulp::cast(c)))
    }

    #[inline(always)]
    fn sums(self, [a, b, c, d]: [Quad; 4]) -> Quad {
        let ab = self.avx._mm256_hadd_pd(pulp::cast(a), pulp::cast(b));
        let cd = self.avx._mm256_hadd_pd(pulp::cast(c), pulp::cast(d));
        let crossed = self.avx._mm256_permute2f128_pd::<0x21>(ab, cd);
        pulp::cast(self.avx._mm256_add_pd(crossed, self.avx._mm256_blend_pd::<0b1100>(ab, cd)))
    }

    #[inline(always)]
    fn pair_dots(self, pairs: Pairs, pair: [i16; 2], sums: [i32; 8]) -> [i32; 8] {
        let pair = self.avx._mm256_set1_epi32(pulp::cast(pair));
        let dots = self.avx2._mm256_madd_epi16(pulp::cast(pairs), pair);
        pulp::cast(self.avx2._mm256_add_epi32(pulp::cast(sums), dots))
    }

    #[inline(always)]
    fn mul_add_narrow(self, a: f32, b: [f32; 8], c: [f32; 8]) -> [f32; 8] {
        pulp::cast(self.fma._mm256_fmadd_ps(
            self.avx._mm256_set1_ps(a),
            pulp::cast(b),
            pulp::cast(c),
        ))
    }

    #[inline(always)]
    fn within(self, values: [f32; 8], from: f32, below: f32) -> u32 {
        use std::arch::x86_64::{_CMP_GE_OQ, _CMP_NGE_UQ};
        let (avx, values) = (self.avx, pulp::cast(values));
        let reached = avx._mm256_cmp_ps::<_CMP_GE_OQ>(values, avx._mm256_set1_ps(from));
        let under = avx._mm256_cmp_ps::<_CMP_NGE_UQ>(values, avx._mm256_set1_ps(below));
        avx._mm256_movemask_ps(avx._mm256_and_ps(reached, under)) as u32
    }

    #[inline(always)]
    fn prefetch<T>(self, item: &T) {
        self.sse
            ._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(item).cast());
    }
}

/// A set of instructions that this CPU has.
#[derive(Debug, Clone, Copy)]
pub enum Level {
    /// What every CPU of the target has.
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

impl Level {
    /// The levels of this CPU, the best last.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let wider = pulp::x86::V3::try_new().map(Self::Avx2);
        #[cfg(not(target_arch = "x86_64"))]
        let wider = None;
        std::iter::once(Self::Scalar).chain(wider)
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Scalar)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
        }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// Evaluates `$body` with `$lanes` bound to the level's [`Lanes`], compiled for that level.
macro_rules! dispatch {
    ($level:expr, |$lanes:pat_param| $body:expr) => {
        match $level {
            $crate::base::simd::Level::Scalar => {
                let $lanes = pulp::Scalar;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::base::simd::Level::Avx2(token) => token.vectorize($crate::base::simd::once(
                #[inline(always)]
                || {
                    let $lanes = token;
                    $body
                },
            )),
        }
    };
}
pub(crate) use dispatch;

/// Makes a closure `FnOnce` and nothing more. Any other is called through a shim that need not be
/// inlined, and is then compiled without the level's instructions, ten times slower.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// Σ aᵢ·bᵢ
#[inline(always)]
pub(crate) fn dot(lanes: impl Lanes, a: &[Quad], b: &[Quad]) -> f64 {
    let (a_pairs, a_last) = a.as_chunks::<2>();
    let (b_pairs, b_last) = b.as_chunks::<2>();
    let (mut even, mut odd) = (Quad::ZERO, Quad::ZERO);
    for (a, b) in a_pairs.iter().zip(b_pairs) {
        even = lanes.mul_add(a[0], b[0], even);
        odd = lanes.mul_add(a[1], b[1], odd);
    }
    if let ([a], [b]) = (a_last, b_last) {
        even = lanes.mul_add(*a, *b, even);
    }
    lanes.add(even, odd).sum()
}

pub(crate) fn flat(quads: &[Quad]) -> &[f64] {
    bytemuck::cast_slice(quads)
}

pub(crate) fn flat_mut(quads: &mut [Quad]) -> &mut [f64] {
    bytemuck::cast_slice_mut(quads)
}
