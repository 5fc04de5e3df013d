//! The ids of labels, categories and decisions.

use std::fmt;
use std::sync::Arc;

use super::error::quoted;
use super::hash;

/// The longest id or token that a call takes, in bytes of UTF-8.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// What the user calls a label.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Int(i64),
    Str(Arc<str>),
}

impl Id {
    /// The same in every process and release.
    pub(crate) fn stable_hash(&self) -> u64 {
        match self {
            Self::Int(number) => hash::mix(*number as u64),
            Self::Str(text) => xxhash_rust::xxh3::xxh3_64(text.as_bytes()),
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Int(_) => "int",
            Self::Str(_) => "str",
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => number.fmt(f),
            Self::Str(text) => quoted(text).fmt(f),
        }
    }
}
