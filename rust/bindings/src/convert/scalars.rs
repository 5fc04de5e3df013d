//! Single numbers and words.

use std::str::FromStr;

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::exceptions::PyOverflowError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};
use shortlist_core::Error;

use crate::errors::{Outcome, wrong_type, wrong_value};

/// Python's bool or NumPy's, which are never counts or ids.
pub fn is_bool(value: &Bound<PyAny>) -> bool {
    !value.is_exact_instance_of::<PyInt>()
        && (value.is_instance_of::<PyBool>() || value.extract::<bool>().is_ok())
}

/// A whole number from 0 to 2⁶⁴−1.
pub fn natural(name: &str, value: &Bound<PyAny>) -> Outcome<u64> {
    match value.extract() {
        Ok(number) if !is_bool(value) => Ok(number),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(wrong_value(name, value, "it must not be negative, and must be below 2**64"))
        }
        _ => Err(wrong_type(name, value, "it must be an int")),
    }
}

pub fn count(name: &str, value: &Bound<PyAny>) -> Outcome<usize> {
    natural(name, value).map(|number| number.try_into().unwrap_or(usize::MAX))
}

/// Any real number or bool. An int too large for a float is infinite, and so refused later.
#[inline]
pub fn as_real(value: &Bound<PyAny>) -> Option<f64> {
    if let Ok(float) = value.cast_exact::<PyFloat>() {
        return Some(float.value());
    }
    if let Ok(flag) = value.cast_exact::<PyBool>() {
        return Some(flag.is_true().into());
    }
    let plain = value.is_exact_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>();
    if !plain && only_passes_for_real(value) {
        return None;
    }
    match value.extract() {
        Ok(number) => Some(number),
        Err(error) => error.is_instance_of::<PyOverflowError>(value.py()).then_some(f64::INFINITY),
    }
}

/// NumPy's text, dates, complex numbers and one-element arrays would all convert to a float.
fn only_passes_for_real(value: &Bound<PyAny>) -> bool {
    let dtype = value.getattr_opt(intern!(value.py(), "dtype")).ok().flatten();
    let kind = dtype.and_then(|dtype| Some(dtype.cast::<PyArrayDescr>().ok()?.kind()));
    kind.is_some_and(|kind| !b"biuf".contains(&kind)) || value.len().is_ok()
}

pub fn real(name: &str, value: &Bound<PyAny>) -> Outcome<f64> {
    let number = as_real(value).filter(|_| !is_bool(value));
    number.ok_or_else(|| wrong_type(name, value, "it must be a number"))
}

pub fn flag(name: &str, value: &Bound<PyAny>) -> Outcome<bool> {
    value.extract().map_err(|_| wrong_type(name, value, "it must be True or False"))
}

pub fn word<T: FromStr<Err = Error>>(name: &str, value: &Bound<PyAny>) -> Outcome<T> {
    let word: &str = value.extract().map_err(|_| wrong_type(name, value, "it must be a str"))?;
    Ok(word.parse()?)
}

/// The argument `explore`, which is yet to be parsed.
#[inline]
pub fn explore<'a>(value: &'a Bound<PyAny>) -> PyResult<&'a str> {
    let right = "it must be one of \"optimistic\", \"sample\", \"none\"";
    value.extract().map_err(|_| wrong_type("explore", value, right).into())
}

pub fn of<'a>(value: &'a Bound<PyAny>) -> PyResult<&'a str> {
    let right = "it must be one of \"row\", \"label\", \"pair\"";
    value.extract().map_err(|_| wrong_type("of", value, right).into())
}

pub fn epsilon(value: &Bound<PyAny>) -> PyResult<f64> {
    Ok(real("epsilon", value)?)
}

pub fn propensities(value: &Bound<PyAny>) -> PyResult<bool> {
    Ok(flag("propensities", value)?)
}

/// Converts an argument that may have been left out.
pub fn optional<'py, T>(
    name: &str,
    value: Option<&Bound<'py, PyAny>>,
    convert: impl FnOnce(&str, &Bound<'py, PyAny>) -> Outcome<T>,
) -> Outcome<Option<T>> {
    value.filter(|value| !value.is_none()).map(|value| convert(name, value)).transpose()
}
