//! Why a file could not be read.

use std::collections::TryReserveError;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// `line` counts from 1, and `problem` ends with the cure.
    #[error("line {line}: {problem}")]
    Broken { line: u64, problem: String },
    #[error("the file does not fit in memory")]
    OutOfMemory,
}

/// What went wrong within a line, before its number is attached.
pub(crate) enum Fault {
    Broken(String),
    OutOfMemory,
}

impl Fault {
    pub(crate) fn at(self, line: u64) -> ReadError {
        match self {
            Self::Broken(problem) => ReadError::Broken { line, problem },
            Self::OutOfMemory => ReadError::OutOfMemory,
        }
    }
}

impl From<TryReserveError> for Fault {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

/// Returns from the enclosing function with a formatted [`Fault::Broken`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Fault::Broken(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// The file's own text, made short and safe for a one-line message.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(40).flat_map(char::escape_debug).collect();
    let more = if text.chars().nth(40).is_some() { "..." } else { "" };
    format!("'{shown}{more}'")
}
