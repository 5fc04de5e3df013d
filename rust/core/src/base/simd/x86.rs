//! The operations in AVX2, and in AVX-512.

use std::arch::x86_64::__m512d;

use pulp::cast;

use super::{Lanes, Line, Pairs, Quad, Wide};

// With VNNI the compiler can fuse a dot product's steps. It also leaves out the first CPUs with
// AVX-512, which slow their clocks most for it.
pulp::simd_type!({
    pub struct Avx512 {
        sse: f!("sse"),
        sse2: f!("sse2"),
        fxsr: f!("fxsr"),
        sse3: f!("sse3"),
        ssse3: f!("ssse3"),
        sse4_1: f!("sse4.1"),
        sse4_2: f!("sse4.2"),
        popcnt: f!("popcnt"),
        avx: f!("avx"),
        avx2: f!("avx2"),
        bmi1: f!("bmi1"),
        bmi2: f!("bmi2"),
        fma: f!("fma"),
        lzcnt: f!("lzcnt"),
        avx512f: f!("avx512f"),
        avx512bw: f!("avx512bw"),
        avx512cd: f!("avx512cd"),
        avx512dq: f!("avx512dq"),
        avx512vl: f!("avx512vl"),
        avx512vnni: f!("avx512vnni"),
    }
});

/// What both levels do with the same instructions.
macro_rules! in_avx2 {
    () => {
        #[inline(always)]
        fn add(self, a: Quad, b: Quad) -> Quad {
            cast(self.avx._mm256_add_pd(cast(a), cast(b)))
        }

        #[inline(always)]
        fn mul(self, a: Quad, b: Quad) -> Quad {
            cast(self.avx._mm256_mul_pd(cast(a), cast(b)))
        }

        #[inline(always)]
        fn div(self, a: Quad, b: Quad) -> Quad {
            cast(self.avx._mm256_div_pd(cast(a), cast(b)))
        }

        #[inline(always)]
        fn mul_add(self, a: Quad, b: Quad, c: Quad) -> Quad {
            cast(self.fma._mm256_fmadd_pd(cast(a), cast(b), cast(c)))
        }

        #[inline(always)]
        fn sums(self, [a, b, c, d]: [Quad; 4]) -> Quad {
            let ab = self.avx._mm256_hadd_pd(cast(a), cast(b));
            let cd = self.avx._mm256_hadd_pd(cast(c), cast(d));
            let crossed = self.avx._mm256_permute2f128_pd::<0x21>(ab, cd);
            cast(self.avx._mm256_add_pd(crossed, self.avx._mm256_blend_pd::<0b1100>(ab, cd)))
        }

        #[inline(always)]
        fn pair_dots(self, pairs: Pairs, pair: [i16; 2], sums: [i32; 8]) -> [i32; 8] {
            let pair = self.avx._mm256_set1_epi32(cast(pair));
            let dots = self.avx2._mm256_madd_epi16(cast(pairs), pair);
            cast(self.avx2._mm256_add_epi32(cast(sums), dots))
        }

        #[inline(always)]
        fn mul_add_narrow(self, a: f32, b: [f32; 8], c: [f32; 8]) -> [f32; 8] {
            cast(self.fma._mm256_fmadd_ps(self.avx._mm256_set1_ps(a), cast(b), cast(c)))
        }

        #[inline(always)]
        fn within(self, values: [f32; 8], from: f32, below: f32) -> u32 {
            use std::arch::x86_64::{_CMP_GE_OQ, _CMP_NGE_UQ};
            let (avx, values) = (self.avx, cast(values));
            let reached = avx._mm256_cmp_ps::<_CMP_GE_OQ>(values, avx._mm256_set1_ps(from));
            let under = avx._mm256_cmp_ps::<_CMP_NGE_UQ>(values, avx._mm256_set1_ps(below));
            avx._mm256_movemask_ps(avx._mm256_and_ps(reached, under)) as u32
        }

        #[inline(always)]
        fn prefetch<T>(self, item: &T) {
            self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
                std::ptr::from_ref(item).cast(),
            );
        }
    };
}

impl Lanes for pulp::x86::V3 {
    in_avx2!();
}

impl Lanes for Avx512 {
    const IS_WIDE: bool = true;

    in_avx2!();

    #[inline(always)]
    fn join(self, low: Quad, high: Quad) -> Wide {
        let low = self.avx512f._mm512_castpd256_pd512(cast(low));
        cast(self.avx512f._mm512_insertf64x4::<1>(low, cast(high)))
    }

    #[inline(always)]
    fn mul_wide(self, a: Wide, b: Wide) -> Wide {
        cast(self.avx512f._mm512_mul_pd(cast(a), cast(b)))
    }

    #[inline(always)]
    fn mul_add_wide(self, a: Wide, b: Wide, c: Wide) -> Wide {
        cast(self.avx512f._mm512_fmadd_pd(cast(a), cast(b), cast(c)))
    }

    #[inline(always)]
    fn sums_wide(self, quads: [Wide; 4]) -> Wide {
        let (f, [a, b, c, d]): (_, [__m512d; 4]) = (self.avx512f, cast(quads));
        let ab = f._mm512_add_pd(f._mm512_unpacklo_pd(a, b), f._mm512_unpackhi_pd(a, b));
        let cd = f._mm512_add_pd(f._mm512_unpacklo_pd(c, d), f._mm512_unpackhi_pd(c, d));
        let firsts = f._mm512_permutex2var_pd(ab, cast([0_i64, 4, 1, 5, 8, 12, 9, 13]), cd);
        let seconds = f._mm512_permutex2var_pd(ab, cast([2_i64, 6, 3, 7, 10, 14, 11, 15]), cd);
        cast(f._mm512_add_pd(firsts, seconds))
    }

    #[inline(always)]
    fn transpose(self, a: Wide, b: Wide) -> [Wide; 2] {
        let (f, a, b) = (self.avx512f, cast(a), cast(b));
        [cast(f._mm512_shuffle_f64x2::<0x44>(a, b)), cast(f._mm512_shuffle_f64x2::<0xee>(a, b))]
    }

    #[inline(always)]
    fn pair_dots_wide(self, line: &Line, pair: [i16; 2], sums: [[i32; 8]; 2]) -> [[i32; 8]; 2] {
        let pair = self.avx512f._mm512_set1_epi32(cast(pair));
        let dots = self.avx512bw._mm512_madd_epi16(cast(line.0), pair);
        cast(self.avx512f._mm512_add_epi32(cast(sums), dots))
    }

    #[inline(always)]
    fn add_dots(self, [a, b, c, d]: [[[i32; 8]; 2]; 4]) -> [[i32; 8]; 2] {
        let f = self.avx512f;
        let (ab, cd) = (f._mm512_add_epi32(cast(a), cast(b)), f._mm512_add_epi32(cast(c), cast(d)));
        cast(f._mm512_add_epi32(ab, cd))
    }
}
