//! The arguments of a `select`, on a learner or a ledger, and of a `select_many`.

use numpy::PyUntypedArray;
use pyo3::prelude::*;
use shortlist_core::input::Row;
use shortlist_core::learner::{Batch, PerRow};
use shortlist_core::policy::{Explore, Request};
use shortlist_core::slate::Ragged;
use shortlist_core::{Id, ensure};

pub use super::rules::RuleArguments;
use super::scalars::{count, natural, optional};
use super::side::{Readers, check_beside};
use super::{each_row, ids, push, within_rows};
use crate::errors::Outcome;

/// An argument that may have been left out.
pub type Argument<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

#[derive(Clone, Copy)]
pub struct RequestArguments<'a, 'py> {
    pub size: Argument<'a, 'py>,
    pub eligible: Argument<'a, 'py>,
    pub exclude: Argument<'a, 'py>,
    pub pairs: Argument<'a, 'py>,
    pub explore: &'a str,
    pub epsilon: f64,
    pub seed: Argument<'a, 'py>,
    pub propensities: bool,
    pub rules: RuleArguments<'a, 'py>,
}

impl RequestArguments<'_, '_> {
    #[inline]
    pub fn for_one(self, readers: &Readers) -> Outcome<Request> {
        let explore = self.explore.parse()?;
        check_beside(("eligible", self.eligible), self.pairs)?;
        let mut eligible = optional("eligible", self.eligible, ids::ids)?;
        Ok(Request {
            pairs: readers.pairs(self.pairs, &mut eligible)?,
            eligible,
            exclude: optional("exclude", self.exclude, ids::ids)?,
            size: optional("size", self.size, count)?,
            explore,
            epsilon: self.epsilon,
            seed: seed(explore == Explore::Sample || self.epsilon != 0.0, self.seed)?,
            rules: self.rules.for_one()?,
            propensities: self.propensities,
        })
    }

    pub fn for_many(self, readers: &Readers, rows: usize, threads: Argument) -> Outcome<Batch> {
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
        let (eligible, pairs) = eligible_and_pairs(readers, self.eligible, self.pairs, rows)?;
        Ok(Batch {
            size,
            eligible,
            pairs,
            exclude: ids::per_row_within("exclude", self.exclude, rows)?,
            explore,
            epsilon: self.epsilon,
            seed: seed(explore == Explore::Sample || self.epsilon != 0.0, self.seed)?,
            rules: self.rules.for_many(rows)?,
            propensities: self.propensities,
            threads: optional("threads", threads, count)?,
        })
    }
}

type Eligible = PerRow<Option<Vec<Id>>>;

/// The two arguments of a batch, in which each row has its own `pairs`.
pub fn eligible_and_pairs(
    readers: &Readers,
    eligible: Argument,
    pairs: Argument,
    rows: usize,
) -> Outcome<(Eligible, Option<Ragged<Row>>)> {
    let (given, eligible) = (eligible, ids::per_row_within("eligible", eligible, rows)?);
    eligible.check("eligible", rows)?;
    let Some(pairs) = pairs.filter(|pairs| !pairs.is_none()) else { return Ok((eligible, None)) };
    readers.pair_reader()?;
    let (mut each, mut all) = (Vec::new(), Ragged::default());
    each_batch_item("pairs", pairs, rows, |i, pairs| {
        check_beside(("eligible", given), Some(pairs))?;
        let mut own = eligible.get(i).clone();
        all.push(readers.pairs(Some(pairs), &mut own)?.unwrap_or_default().into_iter())?;
        push(&mut each, own)
    })?;
    Ok((PerRow::Each(each), Some(all)))
}

/// Visits an argument's matrix or mapping for each of so many rows.
pub fn each_batch_item(
    name: &str,
    value: &Bound<PyAny>,
    rows: usize,
    mut visit: impl FnMut(usize, &Bound<PyAny>) -> Outcome<()>,
) -> Outcome<()> {
    let (mut value, mut seen) = (within_rows(name, value, rows)?, 0);
    if value.is_instance_of::<PyUntypedArray>() && value.len().is_ok() {
        // Its items are to stay arrays.
        value = value.try_iter()?.into_any();
    }
    each_row(name, &value, "it must have a matrix or a mapping for each row", |i, item| {
        seen += 1;
        visit(i, item)
    })?;
    ensure!(seen == rows, "{name} has {seen} rows, but X has {rows}");
    Ok(())
}

/// The seed of a random slate: the one given, or else a new one from the system, which no fork repeats.
fn seed(sampling: bool, seed: Option<&Bound<PyAny>>) -> Outcome<u64> {
    let seed = optional("seed", seed, natural)?;
    ensure!(
        sampling || seed.is_none(),
        "seed has no effect without explore=\"sample\" or an epsilon above 0"
    );
    match seed {
        None if sampling => Ok(getrandom::u64().map_err(|error| {
            pyo3::exceptions::PyOSError::new_err(format!("the system gave no random seed: {error}"))
        })?),
        seed => Ok(seed.unwrap_or(0)),
    }
}
