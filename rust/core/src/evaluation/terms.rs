//! Any number of numbers, summed up in bounded memory well enough to bound their mean.

use std::collections::BTreeMap;

/// A bin holds the numbers that share a sign, an exponent and this many more bits.
const MANTISSA_BITS: u32 = 3;
/// Anything smaller shares the bin of 0.
const TINY: f64 = 1e-9;

/// A count, a mean, and the sum of squared distances from it, kept as Welford does.
#[derive(Debug, Clone, Copy, Default)]
struct Bin {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Bin {
    fn add(&mut self, x: f64) {
        let step = x - self.mean;
        self.count += 1.0;
        self.mean += step / self.count;
        self.squares += step * (x - self.mean);
    }
}

/// One number for each request, whose mean is an estimate.
#[derive(Debug, Clone, Default)]
pub(super) struct Terms {
    bins: BTreeMap<u64, Bin>,
    all: Bin,
    /// What a term could be, seen or not. The range always holds 0.
    pub least: f64,
    pub most: f64,
}

impl Terms {
    pub fn add(&mut self, x: f64) {
        let key = if x.abs() < TINY { 0 } else { x.to_bits() >> (52 - MANTISSA_BITS) };
        self.bins.entry(key).or_default().add(x);
        self.all.add(x);
        self.allow(x);
    }

    /// Notes that a term could have been `x`.
    pub fn allow(&mut self, x: f64) {
        (self.least, self.most) = (self.least.min(x), self.most.max(x));
    }

    pub fn mean(&self) -> f64 {
        self.all.mean
    }

    pub fn standard_error(&self) -> f64 {
        self.all.squares.sqrt() / self.all.count
    }

    /// Values within the range, with their counts, which have each bin's own count, mean and variance.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.bins.values().flat_map(|&Bin { count, mean, squares }| {
            // The two distances from the mean multiply to the variance. They are equal unless the
            // range cuts one short.
            let (variance, room) = (squares / count, self.most - mean);
            let below = variance.sqrt().max(variance / room).min(mean - self.least);
            if below <= 0.0 {
                return [(mean, count / 2.0); 2];
            }
            let above = (variance / below).min(room);
            let each = count / (below + above);
            [(mean - below, each * above), (mean + above, each * below)]
        })
    }
}
