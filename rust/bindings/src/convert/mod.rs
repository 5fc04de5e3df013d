//! Python values to the core's types, and back. All of it runs before or after the lock is held.

pub mod feedback;
pub mod ids;
pub mod options;
pub mod rows;
pub mod scalars;

use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyIterator, PyList, PyMapping, PyString, PyTuple};
use shortlist_core::{Error, MAX_LABELS};

use crate::errors::{Outcome, wrong_type};

/// The items of a collection, which text and mappings are not. `right` says what would do.
pub fn items<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
) -> Outcome<Bound<'py, PyIterator>> {
    let py = value.py();
    if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
        return Ok(value.try_iter()?);
    }
    let text = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>();
    // A table iterates over its columns, or their names.
    if text || value.cast::<PyMapping>().is_ok() || value.hasattr(intern!(py, "columns"))? {
        return Err(wrong_type(name, value, right));
    }
    // Arrays give up plain Python values faster than their own scalars.
    let mut plain = value.clone();
    if let Some(tolist) = value.getattr_opt(intern!(py, "tolist"))? {
        plain = tolist.call0()?;
    } else if let Some(to_pylist) = value.getattr_opt(intern!(py, "to_pylist"))? {
        plain = to_pylist.call0()?;
    }
    plain.try_iter().map_err(|_| wrong_type(name, value, right))
}

/// Converts each item of a collection that has an item for each of some labels.
#[inline]
pub fn each_item<'py, T>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
    convert: impl Fn(&Bound<'py, PyAny>) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let too_many = || Error::Value(format!("{name} has more than the limit of 10 million labels"));
    if let Ok(list) = value.cast_exact::<PyList>()
        && list.len() <= 4096
    {
        let mut converted = Vec::with_capacity(list.len());
        for item in list {
            converted.push(convert(&item)?);
        }
        return Ok(converted);
    }
    let (all, mut converted) = (items(name, value, right)?, Vec::new());
    if value.len().is_ok_and(|len| len > MAX_LABELS) {
        return Err(too_many().into());
    }
    for (i, item) in all.enumerate() {
        if i == MAX_LABELS {
            return Err(too_many().into());
        }
        converted.push(convert(&item?)?);
        breathe(value.py(), i)?;
    }
    Ok(converted)
}

/// Visits each item of a collection that has an item for each row.
pub fn each_row<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
    mut visit: impl FnMut(usize, &Bound<'py, PyAny>) -> Outcome<()>,
) -> Outcome<()> {
    for (i, item) in items(name, value, right)?.enumerate() {
        visit(i, &item?).map_err(|failure| failure.in_row(i))?;
        breathe(value.py(), i)?;
    }
    Ok(())
}

/// Lets other threads and Ctrl-C in, now and then, while a long list is converted.
fn breathe(py: Python, done: usize) -> PyResult<()> {
    if done % 8192 == 8191 {
        py.detach(|| ());
        py.check_signals()?;
    }
    Ok(())
}

/// An array that cannot be written to.
pub fn frozen_array<T: Element>(py: Python<'_>, values: Vec<T>) -> Bound<'_, PyArray1<T>> {
    let array = values.into_pyarray(py);
    array.readwrite().make_nonwriteable();
    array
}
