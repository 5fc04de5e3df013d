//! Rows and matrices. The plain forms are read here; `shortlist._input` turns any other into one.

use std::sync::Arc;

use numpy::{
    PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use shortlist_core::base::{MAX_TEXT_BYTES, MAX_VALUE};
use shortlist_core::hash::token_column;
use shortlist_core::input::{Csr, Features, Matrix, Row, Schema};
use shortlist_core::learner::options::Missing;
use shortlist_core::{Error, Id, ensure, quoted};

use super::ids::short_text;
use super::scalars::{as_real, count};
use super::{each_row, is_set, push};
use crate::errors::{Outcome, shown, wrong_type};
use crate::results::check_room;

/// Reads rows for one learner.
pub struct RowReader {
    pub features: Arc<Features>,
    missing: Missing,
    /// A `shortlist._input.Layout`.
    layout: Py<PyAny>,
}

/// A matrix's values, borrowed from NumPy or converted.
pub enum Borrowed<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
    U8(PyReadonlyArray2<'py, u8>),
    Csr(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f64>, usize),
    Rows(Vec<Row>),
}

fn input(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import(intern!(py, "shortlist._input"))
}

impl<'py> Borrowed<'py> {
    /// Borrows what `shortlist._input` gave: an aligned array in C order, or a `Sparse`.
    fn borrow(plain: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(if let Ok(array) = plain.cast::<PyArray2<f64>>() {
            Self::F64(array.try_readonly()?)
        } else if let Ok(array) = plain.cast::<PyArray2<f32>>() {
            Self::F32(array.try_readonly()?)
        } else if let Ok(array) = plain.cast::<PyArray2<u8>>() {
            Self::U8(array.try_readonly()?)
        } else {
            let (indptr, indices, data, columns) = plain.extract()?;
            Self::Csr(indptr, indices, data, columns)
        })
    }

    /// A matrix with a column for each label. A table's are matched to `labels()` by name.
    pub fn by_label(
        name: &str,
        value: &Bound<'py, PyAny>,
        learner: &Bound<'py, PyAny>,
    ) -> PyResult<Self> {
        Self::borrow(&input(value.py())?.call_method1("by_label", (name, value, learner))?)
    }

    pub fn matrix(&self) -> PyResult<Matrix<'_>> {
        macro_rules! dense {
            ($kind:ident, $array:ident) => {
                Matrix::$kind {
                    values: $array.as_slice()?,
                    rows: $array.shape()[0],
                    columns: $array.shape()[1],
                }
            };
        }
        Ok(match self {
            Self::F64(array) => dense!(F64, array),
            Self::F32(array) => dense!(F32, array),
            Self::U8(array) => dense!(U8, array),
            Self::Csr(indptr, indices, data, columns) => Matrix::Csr(Csr {
                indptr: indptr.as_slice()?,
                indices: indices.as_slice()?,
                data: data.as_slice()?,
                columns: *columns,
            }),
            Self::Rows(rows) => Matrix::Rows(rows),
        })
    }
}

impl RowReader {
    pub fn new(py: Python, features: Arc<Features>, missing: Missing) -> PyResult<Self> {
        let (names, categorical) = match &*features {
            Features::Named(schema) => (
                Some(PyTuple::new(py, schema.columns().iter().map(|column| &column.name))?),
                schema.columns().iter().map(|column| column.categories.is_some()).collect(),
            ),
            _ => (None, Vec::new()),
        };
        let hashed = matches!(*features, Features::Hashed(_));
        let layout =
            input(py)?.call_method1("Layout", (features.width(), names, categorical, hashed))?;
        Ok(Self { features, missing, layout: layout.unbind() })
    }

    pub fn is_matrix(&self, x: &Bound<PyAny>) -> PyResult<bool> {
        self.layout.bind(x.py()).call_method1(intern!(x.py(), "is_matrix"), (x,))?.extract()
    }

    pub fn matrix<'py>(&self, x: &Bound<'py, PyAny>) -> Outcome<Borrowed<'py>> {
        let plain = self.layout.bind(x.py()).call_method1(intern!(x.py(), "matrix"), (x,))?;
        if !plain.is_instance_of::<PyList>() {
            let held = Borrowed::borrow(&plain)?;
            check_room(held.matrix()?.mean_stored())?;
            return Ok(held);
        }
        let mut rows = Vec::new();
        each_row("X", &plain, "", |_, row| push(&mut rows, self.row(row)?))?;
        Ok(Borrowed::Rows(rows))
    }

    #[inline]
    pub fn row(&self, x: &Bound<PyAny>) -> Outcome<Row> {
        if let Some(row) = self.plain_row(x)? {
            return Ok(row);
        }
        let plain = self.layout.bind(x.py()).call_method1(intern!(x.py(), "row"), (x,))?;
        if let Some(row) = self.plain_row(&plain)? {
            return Ok(row);
        }
        let (held, mut row) = (Borrowed::borrow(&plain)?, Row::default());
        let matrix = held.matrix()?;
        matrix.check_columns("x", self.features.width(), "features")?;
        ensure!(matrix.rows() == 1, "x has {} rows: it must be a single row", matrix.rows());
        check_room(matrix.mean_stored())?;
        matrix.read(0, &mut row)?;
        Ok(row)
    }

    #[inline]
    fn plain_row(&self, x: &Bound<PyAny>) -> Outcome<Option<Row>> {
        if let Ok(array) = x.cast_exact::<PyUntypedArray>() {
            let len = array.len();
            check_room(len)?;
            let no_tokens = len == 0 && matches!(*self.features, Features::Hashed(_));
            let values = if no_tokens || self.categorical(len).is_some() {
                None
            } else if array.dtype().itemsize() == 8 {
                x.cast::<PyArray1<f64>>().ok().and_then(|array| array.to_vec().ok())
            } else {
                let narrow = x.cast::<PyArray1<f32>>().ok().and_then(|array| array.to_vec().ok());
                narrow.map(|values| values.into_iter().map(f64::from).collect())
            };
            return Ok(values.map(Row::dense));
        }
        if let Ok(dict) = x.cast_exact::<PyDict>() {
            check_room(dict.len())?;
            // Converting a value can run Python code, and a dict must not change while it is read.
            return self.named(dict.iter().collect()).map(Some);
        }
        if let Ok(list) = x.cast_exact::<PyList>() {
            check_room(list.len())?;
            return self.listed(&list.iter().collect::<Vec<_>>()).map(Some);
        }
        Ok(None)
    }

    /// The schema, if it has categories and a row of `len` values has one for each of its names.
    #[inline]
    fn categorical(&self, len: usize) -> Option<&Schema> {
        let Features::Named(schema) = &*self.features else { return None };
        (schema.columns().len() == len && schema.has_categories()).then_some(schema)
    }

    fn listed(&self, values: &[Bound<PyAny>]) -> Outcome<Row> {
        let mut entries = Vec::new();
        if let Features::Hashed(buckets) = *self.features {
            for token in values {
                entries.push((token_column(text("a token in x", token)?, buckets), 1.0));
            }
        } else if let Some(schema) = self.categorical(values.len()) {
            for (feature, value) in values.iter().enumerate() {
                entries.extend(entry(schema, feature, value)?);
            }
        } else {
            if let Features::Named(schema) = &*self.features {
                let (len, names) = (values.len(), schema.columns().len());
                ensure!(
                    len == schema.width(),
                    "x has {len} values, but the learner has {names} features"
                );
            }
            let numbers =
                values.iter().enumerate().map(|(i, value)| number(value, || format!("x[{i}]")));
            return Ok(Row::dense(numbers.collect::<Outcome<_>>()?));
        }
        Ok(Row::sparse(entries))
    }

    fn named(&self, pairs: Vec<(Bound<PyAny>, Bound<PyAny>)>) -> Outcome<Row> {
        let (mut entries, mut unknown) = (Vec::with_capacity(pairs.len()), Vec::new());
        for (key, value) in pairs {
            match &*self.features {
                Features::Named(schema) => {
                    match key.extract().ok().and_then(|name| schema.find(name)) {
                        Some(feature) => entries.extend(entry(schema, feature, &value)?),
                        None => unknown.push(shown(&key)),
                    }
                }
                Features::Hashed(buckets) => {
                    self.hash(text("a name in x", &key)?, &value, *buckets, &mut entries)?;
                }
                Features::Count(width) => {
                    let column = count("", &key).ok().filter(|column| column < width);
                    let column = column.ok_or_else(|| {
                        Error::Value(format!(
                            "x has the key {}, but this learner's {width} features have numbers and no \
                             names: build it with a list of names",
                            shown(&key)
                        ))
                    })?;
                    entries.push((column as u32, number(&value, || format!("x[{column}]"))?));
                }
            }
        }
        let more = if unknown.len() > 10 { ", …" } else { "" };
        unknown.truncate(10);
        ensure!(unknown.is_empty(), "x has unknown features: {}{more}", unknown.join(", "));
        Ok(Row::sparse(entries))
    }

    /// A number adds to its name's column, and each string is the token `name=value`.
    fn hash(
        &self,
        name: &str,
        value: &Bound<PyAny>,
        buckets: usize,
        entries: &mut Vec<(u32, f64)>,
    ) -> Outcome<()> {
        let what = || format!("x[{}]", quoted(name));
        let mut token = |value: &Bound<PyAny>| -> Outcome<()> {
            let token = format!("{name}={}", text("a token in x", value)?);
            push(entries, (token_column(&token, buckets), 1.0))
        };
        if value.is_instance_of::<PyString>() {
            token(value)?;
        } else if is_collection(value) {
            value.try_iter()?.try_for_each(|item| token(&item?))?;
            check_room(entries.len())?;
        } else if self.missing == Missing::Mean || !is_null(value) {
            let number = number(value, what)?;
            ensure!(
                number.abs() <= MAX_VALUE || (number.is_nan() && self.missing == Missing::Mean),
                "{} is {number:?}: values must be finite and within ±1e30, and NaN needs missing=\"mean\"",
                what()
            );
            entries.push((token_column(name, buckets), number));
        }
        Ok(())
    }
}

fn text<'a>(what: &str, value: &'a Bound<PyAny>) -> Outcome<&'a str> {
    let text = value
        .cast::<PyString>()
        .map_err(|_| wrong_type(what, value, "with Hashed it must be a str"))?;
    short_text(|| what.into(), text)
}

fn is_collection(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PyList>()
        || value.is_instance_of::<PyTuple>()
        || is_set(value)
        || value.cast::<PyUntypedArray>().is_ok_and(|array| array.ndim() > 0)
}

/// `None`, or the NA of pandas.
fn is_null(value: &Bound<PyAny>) -> bool {
    value.is_none() || value.get_type().name().is_ok_and(|name| name == "NAType")
}

/// A feature's value; NaN if it is missing.
#[inline]
fn number(value: &Bound<PyAny>, what: impl Fn() -> String) -> Outcome<f64> {
    if let Some(number) = as_real(value).or_else(|| is_null(value).then_some(f64::NAN)) {
        return Ok(number);
    }
    ensure!(
        !is_collection(value),
        "{} is a sequence, so x has the wrong shape: it must be a single row",
        what()
    );
    Err(wrong_type(&what(), value, "it must be a number"))
}

/// The column and value that a named feature sets. A null or unlisted category sets none.
fn entry(schema: &Schema, feature: usize, value: &Bound<PyAny>) -> Outcome<Option<(u32, f64)>> {
    let column = &schema.columns()[feature];
    let what = || format!("the feature {}", quoted(&column.name));
    if column.categories.is_none() {
        return Ok(Some((schema.start(feature), number(value, what)?)));
    }
    let category = if let Ok(text) = value.cast::<PyString>() {
        // Text that is too long, or is not valid Unicode, is in no list.
        (text.len()? <= MAX_TEXT_BYTES)
            .then(|| text.to_str().ok())
            .flatten()
            .map(|text| Id::Str(text.into()))
    } else if let Ok(whole) = value.extract() {
        Some(Id::Int(whole))
    } else if let Some(number) = as_real(value) {
        // Whole numbers come as floats from a column that also has nulls.
        (number.fract() == 0.0 && number.abs() < 9e18).then_some(Id::Int(number as i64))
    } else if is_null(value) {
        None
    } else {
        return Err(wrong_type(&what(), value, "a category must be a str or an int"));
    };
    Ok(category.and_then(|category| schema.category(feature, category)).map(|column| (column, 1.0)))
}
