//! The few vector operations that the kernels are written in, and the choice of instructions.
//!
//! Every level works on four `f64` at a time, so one memory layout serves them all. AVX-512 does
//! two such quads at once, and rounds exactly as AVX2 does.

#[cfg(target_arch = "x86_64")]
mod x86;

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

/// Those for sixteen: one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [Pairs; 2]);

/// Two quads, which a wide level holds in one register.
pub(crate) type Wide = [Quad; 2];

/// Applies an operator lane by lane.
macro_rules! lanewise {
    ($a:ident $op:tt $b:ident) => {
        Quad([$a.0[0] $op $b.0[0], $a.0[1] $op $b.0[1], $a.0[2] $op $b.0[2], $a.0[3] $op $b.0[3]])
    };
}

/// Proof that a level's instructions exist, and the operations in them. The defaults are plain
/// Rust. All but `mul_add` round alike at every level.
pub(crate) trait Lanes: Copy {
    /// Whether there are 32 registers, each of which holds a [`Wide`].
    const IS_WIDE: bool = false;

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

    #[inline(always)]
    fn join(self, low: Quad, high: Quad) -> Wide {
        [low, high]
    }

    #[inline(always)]
    fn mul_wide(self, a: Wide, b: Wide) -> Wide {
        [self.mul(a[0], b[0]), self.mul(a[1], b[1])]
    }

    #[inline(always)]
    fn mul_add_wide(self, a: Wide, b: Wide, c: Wide) -> Wide {
        [self.mul_add(a[0], b[0], c[0]), self.mul_add(a[1], b[1], c[1])]
    }

    /// The sums of eight quads.
    #[inline(always)]
    fn sums_wide(self, [a, b, c, d]: [Wide; 4]) -> Wide {
        [self.sums([a[0], a[1], b[0], b[1]]), self.sums([c[0], c[1], d[0], d[1]])]
    }

    /// The first halves of two, and their second halves.
    #[inline(always)]
    fn transpose(self, a: Wide, b: Wide) -> [Wide; 2] {
        [[a[0], b[0]], [a[1], b[1]]]
    }

    /// [`pair_dots`](Self::pair_dots) for both halves of a line.
    #[inline(always)]
    fn pair_dots_wide(self, line: &Line, pair: [i16; 2], sums: [[i32; 8]; 2]) -> [[i32; 8]; 2] {
        [self.pair_dots(line.0[0], pair, sums[0]), self.pair_dots(line.0[1], pair, sums[1])]
    }

    #[inline(always)]
    fn add_dots(self, parts: [[[i32; 8]; 2]; 4]) -> [[i32; 8]; 2] {
        let sum =
            |half: usize, i: usize| parts.iter().fold(0, |sum, it| it[half][i].wrapping_add(sum));
        [0, 1].map(|half| std::array::from_fn(|i| sum(half, i)))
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

/// A set of instructions that this CPU has.
#[derive(Debug, Clone, Copy)]
pub enum Level {
    /// What every CPU of the target has.
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
}

impl Level {
    /// The levels of this CPU, the best last.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let wider =
            [pulp::x86::V3::try_new().map(Self::Avx2), x86::Avx512::try_new().map(Self::Avx512)];
        #[cfg(not(target_arch = "x86_64"))]
        let wider = [None];
        std::iter::once(Self::Scalar).chain(wider.into_iter().flatten())
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Scalar)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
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
            #[cfg(target_arch = "x86_64")]
            $crate::base::simd::Level::Avx512(token) => token.vectorize($crate::base::simd::once(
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

/// For each of N rows of pairs, its dot products with the sixteen vectors that run down `lines`.
#[inline(always)]
pub(crate) fn line_dots<L: Lanes, const N: usize>(
    lanes: L,
    mut lines: &[Line],
    mut rows: [&[[i16; 2]]; N],
) -> [[[i32; 8]; 2]; N] {
    let mut dots = [[[0; 8]; 2]; N];
    // A wide level multiplies and adds in one slow instruction, so it needs more sums in flight.
    if L::IS_WIDE {
        let (fours, rest) = lines.as_chunks::<4>();
        let mut parts = [dots; 4];
        let mut pairs = [&[][..]; N];
        for n in 0..N {
            pairs[n] = &rows[n].as_chunks::<4>().0[..fours.len()];
            rows[n] = &rows[n][4 * fours.len()..];
        }
        for (p, four) in fours.iter().enumerate() {
            for k in 0..4 {
                for n in 0..N {
                    parts[k][n] = lanes.pair_dots_wide(&four[k], pairs[n][p][k], parts[k][n]);
                }
            }
        }
        for n in 0..N {
            dots[n] = lanes.add_dots([parts[0][n], parts[1][n], parts[2][n], parts[3][n]]);
        }
        lines = rest;
    }
    for row in &mut rows {
        *row = &row[..lines.len()];
    }
    for (p, line) in lines.iter().enumerate() {
        for n in 0..N {
            dots[n] = lanes.pair_dots_wide(line, rows[n][p], dots[n]);
        }
    }
    dots
}

pub(crate) fn flat(quads: &[Quad]) -> &[f64] {
    bytemuck::cast_slice(quads)
}

pub(crate) fn flat_mut(quads: &mut [Quad]) -> &mut [f64] {
    bytemuck::cast_slice_mut(quads)
}
