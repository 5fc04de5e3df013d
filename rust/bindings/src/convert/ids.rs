//! Labels' ids, alone and in collections.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PyInt, PyList, PySet, PyString};
use shortlist_core::learner::PerRow;
use shortlist_core::{Id, MAX_LABELS, ensure, vec_with_room};

use super::scalars::{count, is_bool, optional};
use super::{each_item, each_row, items};
use crate::errors::{Outcome, wrong_type, wrong_value};
use crate::slate::Slate;

const LIST_OF_IDS: &str = "it must be a list of ids";

/// One of the ids in the argument `name`.
#[inline]
pub fn id(name: &str, value: &Bound<PyAny>) -> Outcome<Id> {
    let what = || format!("an id in {name}");
    if !value.is_exact_instance_of::<PyInt>() {
        if let Ok(text) = value.cast::<PyString>() {
            let text = text
                .to_str()
                .map_err(|_| wrong_value(&what(), value, "it must be valid Unicode"))?;
            return Ok(Id::Str(text.into()));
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

#[inline]
pub fn ids(name: &str, value: &Bound<PyAny>) -> Outcome<Vec<Id>> {
    if let Ok(slate) = value.cast_exact::<Slate>() {
        return Ok(slate.get().ids().cloned().collect());
    }
    if let Ok(array) = value.cast_exact::<PyArray1<i64>>()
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
    if !slate && (value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>()) {
        return Err(wrong_type("shown", value, "it must be a list of ids in display order"));
    }
    ids("shown", value)
}

/// A count K, for the labels 0 … K−1, or the ids themselves.
pub fn catalogue(value: &Bound<PyAny>) -> Outcome<Vec<Id>> {
    if value.try_iter().is_ok() {
        return ids("labels", value);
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
    let right = "it must be a list of ids, or one such list for each row";
    let list = value.py().get_type::<PyList>().call1((items(name, value, right)?,))?;
    let nested = |first: Bound<PyAny>| {
        first.is_none() || (!first.is_instance_of::<PyString>() && first.try_iter().is_ok())
    };
    if !list.get_item(0).is_ok_and(nested) {
        return Ok(PerRow::All(Some(ids(name, &list)?)));
    }
    let mut each = Vec::new();
    each_row(name, &list, right, |_, row| {
        each.push(optional(name, Some(row), ids)?);
        Ok(())
    })?;
    Ok(PerRow::Each(each))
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
    PyList::new(py, ids.map(|id| to_python(py, id)))
}
