//! The arguments of a `select`, on a learner or a ledger, and of a `select_many`.

use pyo3::prelude::*;
use shortlist_core::ensure;
use shortlist_core::learner::{Batch, PerRow};
use shortlist_core::policy::{Explore, Request};

use super::scalars::{count, natural, optional};
use super::{each_row, ids, push, within_rows};
use crate::errors::Outcome;

/// An argument that may have been left out.
pub type Argument<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

#[derive(Clone, Copy)]
pub struct RequestArguments<'a, 'py> {
    pub size: Argument<'a, 'py>,
    pub eligible: Argument<'a, 'py>,
    pub exclude: Argument<'a, 'py>,
    pub explore: &'a str,
    pub seed: Argument<'a, 'py>,
}

impl RequestArguments<'_, '_> {
    #[inline]
    pub fn for_one(self) -> Outcome<Request> {
        let explore = self.explore.parse()?;
        Ok(Request {
            eligible: optional("eligible", self.eligible, ids::ids)?,
            exclude: optional("exclude", self.exclude, ids::ids)?,
            size: optional("size", self.size, count)?,
            explore,
            seed: seed(explore == Explore::Sample, self.seed)?,
        })
    }

    pub fn for_many(self, rows: usize, threads: Argument) -> Outcome<Batch> {
        let explore = self.explore.parse()?;
        let size = if let Some(sizes) = self.size.filter(|size| size.try_iter().is_ok()) {
            let (sizes, mut each) = (within_rows("size", sizes, rows)?, Vec::new());
            each_row("size", &sizes, "it must be an int, or one for each row", |_, size| {
                push(&mut each, optional("size", Some(size), count)?)
            })?;
            PerRow::Each(each)
        } else {
            PerRow::All(optional("size", self.size, count)?)
        };
        Ok(Batch {
            size,
            eligible: ids::per_row_within("eligible", self.eligible, rows)?,
            exclude: ids::per_row_within("exclude", self.exclude, rows)?,
            explore,
            seed: seed(explore == Explore::Sample, self.seed)?,
            threads: optional("threads", threads, count)?,
        })
    }
}

/// The seed of a sample: the one given, or else a new one from the system, which no fork repeats.
fn seed(sampling: bool, seed: Option<&Bound<PyAny>>) -> Outcome<u64> {
    let seed = optional("seed", seed, natural)?;
    ensure!(sampling || seed.is_none(), "seed has no effect without explore=\"sample\"");
    match seed {
        None if sampling => Ok(getrandom::u64().map_err(|error| {
            pyo3::exceptions::PyOSError::new_err(format!("the system gave no random seed: {error}"))
        })?),
        seed => Ok(seed.unwrap_or(0)),
    }
}
