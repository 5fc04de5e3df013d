//! Columns that a learner gains after it is built. They go last in a row.

use super::{Features, MAX_FEATURES, Schema};
use crate::base::{Error, Id, Result, choice};

// The three kinds of feature.
choice!(Side, "of", Row = "row", Label = "label", Pair = "pair");

#[derive(Debug, Clone, PartialEq)]
pub struct Addition {
    pub of: Side,
    pub added: Added,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Added {
    Features(Features),
    /// A feature's name, and its new categories.
    Categories(String, Vec<Id>),
}

impl Added {
    pub fn width(&self) -> usize {
        match self {
            Self::Features(features) => features.width(),
            Self::Categories(_, categories) => categories.len(),
        }
    }

    /// Some features, or none, with these columns too.
    pub(crate) fn to(&self, features: Option<&Features>) -> Result<Features> {
        use Features::{Count, Grown, Hashed, Named};
        let refuse = |why: &str| Err(Error::Value(why.into()));
        let none = Schema::new(Vec::new(), false)?;
        let grown = |widths: &[usize], more: usize| {
            Grown([widths, &[widths[widths.len() - 1] + more.min(MAX_FEATURES + 1)]].concat())
        };
        match (features.unwrap_or(&Count(0)), self) {
            (Hashed(_), _) => refuse(
                "Hashed features take any new name or token as it comes, so there is nothing to add",
            ),
            (_, Self::Features(Hashed(_) | Grown(_))) => {
                refuse("Hashed cannot be added to other features: add a Text column")
            }
            (Named(schema), Self::Categories(name, more)) => {
                schema.with_categories(name, more).map(Named)
            }
            (_, Self::Categories(name, more)) => none.with_categories(name, more).map(Named),
            (Named(schema), Self::Features(Named(more))) => schema.with_features(more).map(Named),
            (Count(0), Self::Features(Named(more))) => none.with_features(more).map(Named),
            (Count(width), Self::Features(Count(more))) => Ok(grown(&[*width], *more)),
            (Grown(widths), Self::Features(Count(more))) => Ok(grown(widths, *more)),
            (Named(_), _) => refuse("these features have names, so new ones need names too"),
            _ => refuse("these features have numbers and no names, so give a count of new ones"),
        }
    }
}
