//! Hashes that are the same in every process and release, because saved models depend on them.

use xxhash_rust::xxh3::xxh3_64;

/// The column, out of `buckets`, that a token adds to.
pub fn token_column(token: &str, buckets: usize) -> u32 {
    (xxh3_64(token.as_bytes()) % buckets as u64) as u32
}
