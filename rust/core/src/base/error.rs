//! What can go wrong, by who is to mend it.

use std::fmt::Display;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An argument is of the wrong kind.
    #[error("{0}")]
    Type(String),
    /// An argument is of the right kind, and its value is wrong.
    #[error("{0}")]
    Value(String),
    /// Saved bytes are damaged, are something else, or are from a newer release.
    #[error("{0}")]
    File(String),
    #[error("cannot allocate {bytes} bytes for {what}")]
    Memory { bytes: u128, what: &'static str },
    /// The caller's own error: from its watch, its sink, its log or its way to the shards.
    #[error("{}", .0.0)]
    External(Cause),
}

/// An error of the caller's own, on its way back to it.
#[derive(Debug, Clone)]
pub struct Cause(pub Arc<dyn std::error::Error + Send + Sync>);

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Cause {}

impl Error {
    /// Says where a wrong argument was found.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        match self {
            Self::Type(message) => Self::Type(format!("{place}: {message}")),
            Self::Value(message) => Self::Value(format!("{place}: {message}")),
            other => other,
        }
    }

    /// Rewrites a message about a request's row `x`, or the rows `X`, for label or pair features.
    #[must_use]
    pub fn about(self, argument: &str, kind: &str) -> Self {
        let rewrite = |message: String| {
            // What comes after the first quote may be the user's text.
            let (ours, rest) = message.split_at(message.find('\'').unwrap_or(message.len()));
            let word = |word: &str| match word.split_at_checked(1) {
                Some(("x" | "X", after)) if !after.starts_with(char::is_alphanumeric) => {
                    format!("{argument}{after}")
                }
                _ if word.starts_with("features") => format!("{kind} {word}"),
                _ => word.into(),
            };
            ours.split(' ').map(word).collect::<Vec<_>>().join(" ") + rest
        };
        match self {
            Self::Type(message) => Self::Type(rewrite(message)),
            Self::Value(message) => Self::Value(rewrite(message)),
            other => other,
        }
    }

    #[must_use]
    pub fn in_row(self, row: usize) -> Self {
        self.within(format_args!("row {row}"))
    }
}

/// Returns an [`Error::Value`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::Value(format!($($message)+)).into());
        }
    };
}
pub(crate) use ensure;

/// A user's text as it may stand in a message: quoted, escaped and short.
pub fn quoted(text: &str) -> String {
    let start: String = text.chars().take(80).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    format!("'{}{more}'", start.escape_debug())
}
