//! The standard normal distribution, by linear interpolation. The relative error is below 10⁻⁵·(1 + z²).

use std::f64::consts::{SQRT_2, TAU};

use once_cell::race::OnceBox;

const STEPS: f64 = 128.0;
const RANGE: f64 = 8.0;
const POINTS: usize = 2048;

pub(super) struct Normal {
    tail: [f64; POINTS + 2],
    density: [f64; POINTS + 2],
}

impl Normal {
    pub fn get() -> &'static Self {
        static TABLES: OnceBox<Normal> = OnceBox::new();
        let z = |i: usize| i as f64 / STEPS - RANGE;
        TABLES.get_or_init(|| {
            Box::new(Self {
                tail: std::array::from_fn(|i| libm::erfc(z(i) / SQRT_2) / 2.0),
                density: std::array::from_fn(|i| (-z(i) * z(i) / 2.0).exp() / TAU.sqrt()),
            })
        })
    }

    /// The chance of a draw above each z.
    #[inline(always)]
    pub fn tail<const N: usize>(&self, z: [f64; N]) -> [f64; N] {
        interpolate(&self.tail, z)
    }

    #[inline(always)]
    pub fn density<const N: usize>(&self, z: [f64; N]) -> [f64; N] {
        interpolate(&self.density, z)
    }
}

#[inline(always)]
fn interpolate<const N: usize>(table: &[f64; POINTS + 2], mut z: [f64; N]) -> [f64; N] {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let mut places = [0; N];
    for (z, place) in z.iter_mut().zip(&mut places) {
        let at = (*z + RANGE) * STEPS;
        let at = if at > 0.0 { at } else { 0.0 };
        let at = if at < (POINTS - 1) as f64 { at } else { (POINTS - 1) as f64 };
        let whole = (at - 0.499_999_999) + ROUNDER;
        (*place, *z) = (whole.to_bits() as usize % POINTS, at - (whole - ROUNDER));
    }
    for (z, place) in z.iter_mut().zip(places) {
        *z = table[place] + *z * (table[place + 1] - table[place]);
    }
    z
}
