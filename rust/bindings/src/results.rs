//! The core's values as Python's.

use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};
use shortlist_core::Id;
use shortlist_core::base::memory::check_total;

use crate::errors::Outcome;

/// Refuses an argument or result of so many items that there is no room to work on them. Its
/// working copies may be too large for the allocator's reserve to cover.
#[inline]
pub fn check_room(items: usize) -> Outcome<()> {
    if items >= 1 << 16 {
        check_total(items.saturating_mul(64), "the working copies of a long list")?;
    }
    Ok(())
}

pub fn to_python<'py>(py: Python<'py>, id: &Id) -> Bound<'py, PyAny> {
    match id {
        Id::Int(number) => PyInt::new(py, *number).into_any(),
        Id::Str(text) => PyString::new(py, text).into_any(),
    }
}

pub fn to_list<'a, 'py>(
    py: Python<'py>,
    ids: impl ExactSizeIterator<Item = &'a Id>,
) -> PyResult<Bound<'py, PyList>> {
    check_room(ids.len())?;
    PyList::new(py, ids.map(|id| to_python(py, id)))
}

/// An array that cannot be written to.
pub fn frozen_array<T: Element>(py: Python<'_>, values: Vec<T>) -> Bound<'_, PyArray1<T>> {
    let array = values.into_pyarray(py);
    array.readwrite().make_nonwriteable();
    array
}
