//! Rows and matrices. The plain forms are read here; `shortlist._input` turns any other into one.

use std::sync::{Arc, Mutex, MutexGuard};

use numpy::{
    PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::call::PyCallArgs;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use shortlist_core::hash::token_column;
use shortlist_core::input::{Csr, Features, Kind, Matrix, Row, Schema};
use shortlist_core::learner::options::Missing;
use shortlist_core::learner::{Absences, Fit};
use shortlist_core::{Error, ensure, quoted};

use super::encode::{Encoder, Entries, encoded_column, may_be_misread, number, token};
use super::features::spelt_names;
use super::scalars::count;
use super::{each_row, push};
use crate::errors::{Failure, Outcome, shown, warn};
use crate::results::check_room;

/// Reads rows for one learner.
pub struct RowReader {
    pub features: Arc<Features>,
    pub(super) encoder: Encoder,
    /// Under `Missing::Mean`, where a user may well take an absent key for a missing value.
    absences: Option<Mutex<Absences>>,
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

#[inline]
fn encoded(entries: Entries, mut unmatched: Vec<u32>) -> Row {
    let mut row = Row::sparse(entries);
    unmatched.sort_unstable();
    unmatched.dedup();
    row.unmatched = unmatched.into();
    row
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
                schema.columns().iter().map(|column| column.kind != Kind::Number).collect(),
            ),
            _ => (None, Vec::new()),
        };
        let hashed = matches!(*features, Features::Hashed(_));
        let recorded = match &*features {
            Features::Hashed(hashed) => hashed.ids.iter().chain(&hashed.text).collect(),
            _ => Vec::new(),
        };
        let spelt = spelt_names(py, &features)?;
        let (counts, widths): (Vec<_>, Vec<_>) = features.stages().into_iter().unzip();
        let layout = input(py)?.call_method1(
            "Layout",
            (features.width(), names, categorical, hashed, counts, widths, recorded, spelt),
        )?;
        let (encoder, absences) =
            (Encoder::new(&features, missing), (missing == Missing::Mean).then(Mutex::default));
        Ok(Self { encoder, absences, features, layout: layout.unbind() })
    }

    /// It is locked only with the GIL held and around no Python code, so it is always free.
    #[inline]
    fn absences(&self) -> Option<MutexGuard<'_, Absences>> {
        self.absences.as_ref()?.try_lock().ok()
    }

    #[inline]
    pub fn follow(&self, fit: Fit) {
        if let Some(mut absences) = self.absences() {
            absences.follow(fit);
        }
    }

    /// Takes what a reader of fewer columns knew, so that no warning comes twice.
    pub fn take_over(&self, old: &Self) {
        if let Some((mut new, mut old)) = self.absences().zip(old.absences()) {
            std::mem::swap(&mut *new, &mut *old);
        }
    }

    /// Takes the row that a dict gave.
    #[inline]
    fn warn_of_absent_keys(&self, py: Python, row: &Row) {
        // A column that was added later is scaled so that its absence moves nothing.
        let is_number = |column: u32| match &*self.features {
            Features::Named(schema) => {
                (column as usize) < schema.stages()[0].1
                    && schema.column_at(column as usize).kind == Kind::Number
            }
            Features::Hashed(_) => self.encoder.hashed_name(column).is_some(),
            Features::Count(_) => true,
            Features::Grown(widths) => (column as usize) < widths[0],
        };
        let Some(found) = self.absences().map(|mut it| it.check(row, is_number)) else { return };
        for (column, usual) in found {
            let usual: f64 = format!("{usual:.2e}").parse().unwrap_or(usual);
            let message = format!(
                "a dict has no key for the feature {}, which is usually about {usual:?}: an absent \
                 key means 0, even with missing=\"mean\", so give None if the value is not known",
                self.describe(column)
            );
            warn(py, &message);
        }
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
        self.features.check_columns("x", &matrix)?;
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
            let row = self.dict(dict)?.0;
            self.warn_of_absent_keys(x.py(), &row);
            return Ok(Some(row));
        }
        if let Ok(list) = x.cast_exact::<PyList>() {
            check_room(list.len())?;
            return self.listed(&list.iter().collect::<Vec<_>>()).map(Some);
        }
        Ok(x.cast_exact::<LoggedRow>().ok().map(|logged| logged.get().0.clone()))
    }

    /// The schema, if it has more than numbers and a row of `len` values has one for each of its names.
    #[inline]
    fn categorical(&self, len: usize) -> Option<&Schema> {
        let Features::Named(schema) = &*self.features else { return None };
        schema.encodes(len).then_some(schema)
    }

    /// The schema, if these are the values of its names and not of its columns.
    pub(super) fn by_name(&self, values: &[Bound<PyAny>]) -> Outcome<Option<&Schema>> {
        let Some(schema) = self.categorical(values.len()) else { return Ok(None) };
        let is_earlier =
            schema.was_width(values.len()) && self.encoder.is_encoded(schema, values)?;
        Ok((!is_earlier).then_some(schema))
    }

    fn listed(&self, values: &[Bound<PyAny>]) -> Outcome<Row> {
        let (mut entries, mut unmatched) = (Vec::new(), Vec::new());
        if let Features::Hashed(hashed) = &*self.features {
            for value in values {
                entries.push((token_column(token("a token in x", value)?, hashed.buckets), 1.0));
            }
        } else if let Some(schema) = self.by_name(values)? {
            for (feature, value) in values.iter().enumerate() {
                self.encoder.named(schema, feature, value, &mut entries, &mut unmatched)?;
            }
        } else {
            if let Features::Named(schema) = &*self.features {
                let (len, names) = (values.len(), schema.columns().len());
                ensure!(
                    self.features.takes(len),
                    "x has {len} values, but the learner has {names} features"
                );
            }
            let numbers =
                values.iter().enumerate().map(|(i, value)| number(value, || format!("x[{i}]")));
            return Ok(Row::dense(numbers.collect::<Outcome<_>>()?));
        }
        Ok(encoded(entries, unmatched))
    }

    /// Reads a dict as it is or, failing that, as a reader of a file would have meant it, in
    /// which case it also gives the dict that it read.
    #[inline]
    pub(super) fn dict<'py>(
        &self,
        dict: &Bound<'py, PyDict>,
    ) -> Outcome<(Row, Option<Bound<'py, PyDict>>)> {
        // Converting a value can run Python code, and a dict must not change while it is read.
        let pairs: Vec<_> = dict.iter().collect();
        let is_doubtful = matches!(&*self.features, Features::Hashed(hashed)
            if pairs.iter().any(|(key, value)| may_be_misread(hashed, key, value)));
        let row = self.named(pairs);
        if !(is_doubtful || matches!(row, Err(Failure::Core(Error::Type(_) | Error::Value(_))))) {
            return Ok((row?, None));
        }
        match self.ask(dict.py(), "respelt", (dict,))?.cast_into::<PyDict>() {
            Ok(respelt) => Ok((self.named(respelt.iter().collect())?, Some(respelt))),
            Err(_) => Ok((row?, None)),
        }
    }

    fn named(&self, pairs: Vec<(Bound<PyAny>, Bound<PyAny>)>) -> Outcome<Row> {
        let (mut entries, mut unknown) = (Vec::with_capacity(pairs.len()), Vec::new());
        let mut unmatched = Vec::new();
        for (key, value) in pairs {
            match &*self.features {
                Features::Named(schema) => {
                    match key.extract().ok().and_then(|name| schema.find(name)) {
                        Some(feature) => {
                            self.encoder.named(
                                schema,
                                feature,
                                &value,
                                &mut entries,
                                &mut unmatched,
                            )?;
                        }
                        None => {
                            match key.extract().ok().and_then(|key| encoded_column(schema, key)) {
                                Some(column) => {
                                    entries.push((column, number(&value, || shown(&key))?));
                                }
                                None => unknown.push(shown(&key)),
                            }
                        }
                    }
                }
                Features::Hashed(hashed) => {
                    self.encoder.hash(hashed, token("a name in x", &key)?, &value, &mut entries)?;
                }
                Features::Count(_) | Features::Grown(_) => {
                    let width = &self.features.width();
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
        Ok(encoded(entries, unmatched))
    }

    /// A column as a warning names it.
    pub fn describe(&self, column: u32) -> String {
        let name = match &*self.features {
            Features::Named(schema) => Some(&*schema.column_at(column as usize).name),
            _ => self.encoder.hashed_name(column),
        };
        name.map_or_else(|| format!("in column {column}"), quoted)
    }

    /// One of the methods of the `Layout`.
    pub fn ask<'py>(
        &self,
        py: Python<'py>,
        method: &str,
        arguments: impl PyCallArgs<'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.layout.bind(py).call_method1(method, arguments)
    }
}

/// A row in the columns that a log holds. `None` is a missing value.
#[pyclass(frozen, module = "shortlist._core")]
pub struct LoggedRow(Row);

#[pymethods]
impl LoggedRow {
    #[new]
    pub fn new(columns: Vec<u32>, values: Vec<Option<f64>>) -> Outcome<Self> {
        ensure!(columns.len() == values.len(), "the row lacks columns or values");
        let values = values.into_iter().map(|value| value.unwrap_or(f64::NAN));
        Ok(Self(Row::sparse(columns.into_iter().zip(values))))
    }

    fn __len__(&self) -> usize {
        self.0.stored()
    }
}
