//! What was shown, and what came of it.

use numpy::{
    Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use shortlist_core::input::Row;
use shortlist_core::learner::{self, Outcomes};
use shortlist_core::slate::Ragged;
use shortlist_core::{Error, Id};

use super::request::{Argument, each_batch_item};
use super::scalars::{as_real, is_bool};
use super::side::{Readers, carried_pairs};
use super::{Pacer, aside, each_item, each_row, ids, is_set};
use crate::errors::{Failure, Outcome, wrong_type};
use crate::slate::Slates;

/// The owner of a [`learner::Outcome`].
pub enum Feedback {
    Clicked(Vec<Id>),
    Rewards(Vec<f64>),
}

impl Feedback {
    #[inline]
    pub fn new(clicked: Option<&Bound<PyAny>>, given: Option<&Bound<PyAny>>) -> Outcome<Self> {
        match (clicked, given) {
            (Some(clicked), None) => clicks(clicked).map(Self::Clicked),
            (None, Some(given)) => rewards(given).map(Self::Rewards),
            _ => Err(not_exactly_one()),
        }
    }

    pub fn outcome(&self) -> learner::Outcome<'_> {
        match self {
            Self::Clicked(clicked) => learner::Outcome::Clicked(clicked),
            Self::Rewards(rewards) => learner::Outcome::Rewards(rewards),
        }
    }
}

fn not_exactly_one() -> Failure {
    let message = "give exactly one of clicked, the ids that were relevant (it may be empty), and \
                   rewards, a number for each shown label";
    Error::Value(message.into()).into()
}

#[inline]
fn clicks(value: &Bound<PyAny>) -> Outcome<Vec<Id>> {
    let right = "it must be a list of ids; a bool for each shown label goes in rewards";
    ids::ids("clicked", value).map_err(|failure| {
        if is_bool(value) { wrong_type("clicked", value, right) } else { failure }
    })
}

fn rewards(value: &Bound<PyAny>) -> Outcome<Vec<f64>> {
    fn widen<T: Element + Copy>(value: &Bound<PyAny>, to: impl Fn(T) -> f64) -> Option<Vec<f64>> {
        Some(value.cast::<PyArray1<T>>().ok()?.to_vec().ok()?.into_iter().map(to).collect())
    }
    let right = "it must be a list with a number or a bool for each shown label";
    if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
        let direct = match array.dtype().kind() {
            b'b' => widen::<bool>(value, f64::from),
            b'u' => widen::<u8>(value, f64::from),
            b'i' => widen::<i64>(value, |number| number as f64),
            _ => widen::<f64>(value, f64::from),
        };
        if let Some(rewards) = direct {
            return Ok(rewards);
        }
    } else if is_set(value) {
        return Err(wrong_type("rewards", value, right));
    }
    each_item("rewards", value, right, |item| {
        as_real(item).ok_or_else(|| wrong_type("a reward", item, "rewards are numbers or bools"))
    })
}

fn lists<T>(
    name: &str,
    value: &Bound<PyAny>,
    convert: impl Fn(usize, &Bound<PyAny>) -> Outcome<Vec<T>>,
) -> Outcome<Ragged<T>> {
    let mut lists = Ragged::default();
    let right = "it must have a list for each row";
    each_row(name, value, right, |i, row| Ok(lists.push(convert(i, row)?.into_iter())?))?;
    Ok(lists)
}

/// `Slates`, or ids for each row.
pub fn slates(shown: &Bound<PyAny>) -> Outcome<Ragged<Id>> {
    let Ok(chosen) = shown.cast::<Slates>() else {
        return lists("shown", shown, |_, row| ids::shown(row));
    };
    let (all, mut slates) = (&chosen.get().picks, Ragged::default());
    aside(shown.py(), all.items().len(), || {
        all.lists().try_for_each(|picks| slates.push(picks.iter().map(|pick| pick.id.clone())))
    })?;
    Ok(slates)
}

/// The arguments of `update_many`.
pub fn batch(
    shown: &Bound<PyAny>,
    clicked: Option<&Bound<PyAny>>,
    given: Option<&Bound<PyAny>>,
) -> Outcome<(Ragged<Id>, Outcomes)> {
    let (slates, padded) =
        (slates(shown)?, shown.cast::<Slates>().ok().map(|it| it.get().longest()));
    let unpadded = |i: usize, row: &Bound<PyAny>| {
        let mut rewards = rewards(row)?;
        if padded == Some(rewards.len()) && i < slates.len() {
            rewards.truncate(slates.get(i).len());
        }
        Ok(rewards)
    };
    let outcomes = match (clicked, given) {
        (Some(clicked), None) => {
            Outcomes::Clicked(lists("clicked", clicked, |_, row| clicks(row))?)
        }
        (None, Some(given)) => Outcomes::Rewards(lists("rewards", given, unpadded)?),
        _ => return Err(not_exactly_one()),
    };
    Ok((slates, outcomes))
}

/// The pair rows for `update_many`: those given, or else those that its slates carry.
pub fn batch_pairs(
    readers: &Readers,
    pairs: Argument,
    shown: &Bound<PyAny>,
    ids: &Ragged<Id>,
) -> Outcome<Option<Ragged<Row>>> {
    let mut all = Ragged::default();
    if let Some(pairs) = pairs.filter(|pairs| !pairs.is_none()) {
        let reader = readers.pair_reader()?;
        each_batch_item("pairs", pairs, ids.len(), |i, pairs| {
            Ok(all.push(reader.beside("pairs", pairs, Some(ids.get(i)))?.into_iter())?)
        })?;
    } else if readers.pair.is_none() {
        return Ok(None);
    } else if let Ok(slates) = shown.cast::<Slates>() {
        let picks = &slates.get().picks;
        aside(shown.py(), picks.items().len(), || {
            let mut each = picks.lists().map(|picks| carried_pairs(picks).unwrap_or_default());
            each.try_for_each(|pairs| all.push(pairs.into_iter()))
        })?;
    } else {
        let mut pacer = Pacer::default();
        for slate in shown.try_iter()?.take(ids.len()) {
            pacer.take(shown.py())?;
            let Some(pairs) = readers.shown_pairs(None, &slate?, &[])? else { return Ok(None) };
            all.push(pairs.into_iter())?;
        }
    }
    Ok(Some(all))
}
