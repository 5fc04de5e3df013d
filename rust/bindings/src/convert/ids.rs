//! Labels' ids, alone and in collections.

use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyOverflowError};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};
use shortlist_core::base::{MAX_TEXT_BYTES, memory};
use shortlist_core::learner::PerRow;
use shortlist_core::{Error, Id, MAX_LABELS, ensure, vec_with_room};

use super::scalars::{count, is_bool, optional};
use super::{each_item, each_row, is_set, items, push, within_rows};
use crate::errors::{Failure, Outcome, wrong_type, wrong_value};
use crate::slate::Slate;

const LIST_OF_IDS: &str = "it must be a list of ids";
const IDS_PER_ROW: &str = "it must be a list of ids, or one such list for each row";

/// An id or a token, with memory to copy it.
#[inline]
pub fn short_text<'a>(what: impl Fn() -> String, text: &'a Bound<PyString>) -> Outcome<&'a str> {
    let too_long = || wrong_value(&what(), text, "it is longer than the limit of 1 MiB");
    if text.len()? > MAX_TEXT_BYTES {
        return Err(too_long());
    }
    memory::check()?;
    match text.to_str() {
        Ok(text) if text.len() <= MAX_TEXT_BYTES => Ok(text),
        Ok(_) => Err(too_long()),
        Err(error) if error.is_instance_of::<PyMemoryError>(text.py()) => Err(error.into()),
        Err(_) => Err(wrong_value(&what(), text, "it must be valid Unicode")),
    }
}

/// One of the ids in the argument `name`.
#[inline]
pub fn id(name: &str, value: &Bound<PyAny>) -> Outcome<Id> {
    let what = || format!("an id in {name}");
    if !value.is_exact_instance_of::<PyInt>() {
        if let Ok(text) = value.cast::<PyString>() {
            return Ok(Id::Str(short_text(what, text)?.into()));
        }
        if is_bool(value) {
            let cure = if name == "clicked" {
                "; a bool for each shown label goes in rewards"
            } else {
                ""
            };
            return Err(wrong_type(&what(), value, &format!("ids are str or int{cure}")));
        }
    }
    value.extract().map(Id::Int).map_err(|error| {
        if error.is_instance_of::<PyOverflowError>(value.py()) {
            wrong_value(&what(), value, "an int id must be from -2**63 to 2**63 - 1; use str ids")
        } else {
            wrong_type(&what(), value, "ids are str or int")
        }
    })
}

/// The one id in the argument `name`.
pub fn one_id(name: &str, value: &Bound<PyAny>) -> Outcome<Id> {
    id(name, value).map_err(|failure| match failure {
        Failure::Core(Error::Type(_)) => wrong_type(name, value, "it must be a str or an int"),
        other => other,
    })
}

#[inline]
pub fn ids(name: &str, value: &Bound<PyAny>) -> Outcome<Vec<Id>> {
    if let Ok(slate) = value.cast_exact::<Slate>() {
        return Ok(slate.get().ids().cloned().collect());
    }
    if let Ok(array) = value.cast_exact::<PyArray1<i64>>()
        && array.len() <= 4096
        && let Ok(numbers) = array.to_vec()
    {
        return Ok(numbers.into_iter().map(Id::Int).collect());
    }
    each_item(name, value, LIST_OF_IDS, |item| id(name, item))
}

/// Ids in display order, which a set does not have.
#[inline]
pub fn shown(value: &Bound<PyAny>) -> Outcome<Vec<Id>> {
    let slate = value.is_exact_instance_of::<Slate>();
    if !slate && is_set(value) {
        return Err(wrong_type("shown", value, "it must be a list of ids in display order"));
    }
    ids("shown", value)
}

/// A count K, for the labels 0 … K−1, or the ids themselves.
pub fn catalogue(value: &Bound<PyAny>) -> Outcome<Vec<Id>> {
    if value.try_iter().is_ok() {
        return ids("labels", value);
    }
    if !value.hasattr("__index__")? {
        return Err(wrong_type("labels", value, "it must be a count, or a list of ids"));
    }
    let count = count("labels", value)?;
    ensure!(count <= MAX_LABELS, "labels is {count}, which is more than the limit of 10 million");
    let mut ids = vec_with_room(count, "labels")?;
    ids.extend((0..count as i64).map(Id::Int));
    Ok(ids)
}

/// One collection of ids for all rows, or one (or `None`) for each.
pub fn per_row(name: &str, value: Option<&Bound<PyAny>>) -> Outcome<PerRow<Option<Vec<Id>>>> {
    let Some(value) = value else { return Ok(PerRow::All(None)) };
    let (all, nested) = peek(name, value)?;
    if !nested {
        return Ok(PerRow::All(Some(ids(name, &all)?)));
    }
    let mut each = Vec::new();
    each_row(name, &all, IDS_PER_ROW, |_, row| push(&mut each, optional(name, Some(row), ids)?))?;
    Ok(PerRow::Each(each))
}

/// The same, reading no more collections than a batch of `rows` rows can use.
pub fn per_row_within(
    name: &str,
    value: Option<&Bound<PyAny>>,
    rows: usize,
) -> Outcome<PerRow<Option<Vec<Id>>>> {
    let bounded = optional(name, value, |name, value| {
        let (all, nested) = peek(name, value)?;
        if nested { within_rows(name, &all, rows) } else { Ok(all) }
    })?;
    per_row(name, bounded.as_ref())
}

/// All the items of a collection, and whether the first is a row's own and not an id.
fn peek<'py>(name: &str, value: &Bound<'py, PyAny>) -> Outcome<(Bound<'py, PyAny>, bool)> {
    let mut rest = items(name, value, IDS_PER_ROW)?;
    let Some(first) = rest.next().transpose()? else { return Ok((value.clone(), false)) };
    let nested =
        first.is_none() || (!first.is_instance_of::<PyString>() && first.try_iter().is_ok());
    if value.is_instance_of::<PyList>() || is_set(value) {
        return Ok((value.clone(), nested));
    }
    Ok((value.py().import("itertools")?.call_method1("chain", ((first,), rest))?, nested))
}
