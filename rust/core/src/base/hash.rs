//! Hashes that are the same in every process and release, because saved models depend on them.

use xxhash_rust::xxh3::xxh3_64;

/// The column, out of `buckets`, that a token adds to.
pub fn token_column(token: &str, buckets: usize) -> u32 {
    (xxh3_64(token.as_bytes()) % buckets as u64) as u32
}

/// The `SplitMix64` finaliser: a bijection in which every bit moves every other.
#[inline(always)]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// One value's share of its row's hash. Shares add up, and a zero has none, so that a dense row
/// and its sparse copy hash alike.
#[inline(always)]
pub(crate) fn value_share(column: usize, value: f64) -> u64 {
    let bits = if value.is_nan() { u64::MAX } else { value.to_bits() };
    let odd = (2 * column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    if value == 0.0 { 0 } else { (bits ^ (bits >> 32)).wrapping_mul(odd).rotate_left(29) }
}
