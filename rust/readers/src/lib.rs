//! Parsers for ARFF and multilabel LIBSVM, and for the plain rows of CSV.
//!
//! Each is fed decoded text, any number of whole lines at a time, and keeps only what it has
//! parsed. No allocation is sized by a number that the file states.

pub mod arff;
pub mod delimited;
mod error;
pub mod libsvm;
mod rows;

pub use error::ReadError;
pub use rows::SparseRows;

/// The most labels that a file may ask for.
pub const MAX_LABELS: u64 = 10_000_000;
/// The most features that a file may ask for.
pub const MAX_FEATURES: u64 = 1 << 26;
/// The largest magnitude of a value.
pub const MAX_VALUE: f64 = 1e30;
