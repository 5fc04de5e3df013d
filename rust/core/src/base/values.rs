//! Checks on the words and numbers that a user gives.

use super::error::{Result, ensure};

/// The largest magnitude of any number that the user gives. Products of a few stay finite.
pub const MAX_VALUE: f64 = 1e30;

/// Declares an option that is one of a few words.
macro_rules! choice {
    ($type:ident, $option:literal, $($variant:ident = $word:literal),+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $type {
            $($variant),+
        }

        impl $type {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Error::Value(format!(
                        "{} is {}: it must be one of \"{}\"",
                        $option,
                        $crate::quoted(word),
                        [$($word),+].join("\", \""),
                    ))),
                }
            }
        }
    };
}
pub(crate) use choice;

pub(crate) fn not_negative(name: &str, value: f64) -> Result<()> {
    ensure!((0.0..=MAX_VALUE).contains(&value), "{name} is {value:?}: it must be from 0 to 1e30");
    Ok(())
}
