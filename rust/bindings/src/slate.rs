//! The results of `select` and `select_many`. They build a list or an array only when it is read.

use std::hash::{DefaultHasher, Hash, Hasher};

use numpy::{Element, PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::{PyIndexError, PyOverflowError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PySlice, PyTuple};
use shortlist_core::ledger::Details;
use shortlist_core::rule::Link;
use shortlist_core::slate::{Chances, Pick, Ragged};
use shortlist_core::{Id, vec_with_room};

use crate::errors::{Outcome, shown};
use crate::pickled::{Fields, from_fields, to_fields};
use crate::results::{self, check_room, frozen_array};

fn chance(pick: &Pick, value: fn(&Chances) -> f64) -> f64 {
    pick.chances.as_deref().map_or(f64::NAN, value)
}

/// The labels to show for one request, best first. It is an immutable sequence of their ids.
///
/// >>> from shortlist import Learner
/// >>> slate = Learner(["news", "sport", "music"], 0, size=2).select([])
/// >>> len(slate), slate.estimates.tolist(), slate.widths.round(2).tolist()
/// (2, [0.5, 0.5], [1.1, 1.1])
#[pyclass(frozen, eq, sequence, generic, module = "shortlist")]
#[derive(PartialEq)]
pub struct Slate {
    pub picks: Vec<Pick>,
    pub link: Link,
    pub has_propensities: bool,
}

impl Slate {
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &Id> {
        self.picks.iter().map(|pick| &pick.id)
    }

    /// What a ledger keeps of it.
    pub fn details(&self) -> Details {
        Details::of(&self.picks, self.link, self.has_propensities)
    }

    fn chances<'py>(
        &self,
        py: Python<'py>,
        value: fn(&Chances) -> f64,
    ) -> Outcome<Option<Bound<'py, PyArray1<f64>>>> {
        self.has_propensities.then(|| self.column(py, |pick| chance(pick, value))).transpose()
    }

    fn column<'py>(
        &self,
        py: Python<'py>,
        value: impl Fn(&Pick) -> f64,
    ) -> Outcome<Bound<'py, PyArray1<f64>>> {
        check_room(self.picks.len())?;
        Ok(frozen_array(py, self.picks.iter().map(value).collect()))
    }
}

#[pymethods]
impl Slate {
    /// The ids, as a new list.
    #[getter]
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        results::to_list(py, self.ids())
    }

    /// Each label's chance of a click, with no bonus.
    #[getter]
    fn estimates<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<f64>>> {
        self.column(py, |pick| self.link.probability(pick.margin))
    }

    /// How unsure each label's margin is.
    #[getter]
    fn widths<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<f64>>> {
        self.column(py, |pick| pick.width)
    }

    /// What the labels were ranked by: a margin with its bonus or, under `values`, value × chance.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<f64>>> {
        self.column(py, |pick| pick.score)
    }

    /// The chance that each label came at its position. None unless asked for.
    #[getter]
    fn propensities<'py>(&self, py: Python<'py>) -> Outcome<Option<Bound<'py, PyArray1<f64>>>> {
        self.chances(py, |chances| chances.propensity)
    }

    /// The chance that each label was shown and looked at, at any position. None unless asked for.
    #[getter]
    fn exposures<'py>(&self, py: Python<'py>) -> Outcome<Option<Bound<'py, PyArray1<f64>>>> {
        self.chances(py, |chances| chances.exposure)
    }

    fn __len__(&self) -> usize {
        self.picks.len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.labels(py)?.try_iter()
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.labels(index.py())?.as_any().get_item(index)
    }

    /// The position of an id in the slate, as `list.index` finds it.
    #[pyo3(signature = (*arguments))]
    fn index(&self, arguments: &Bound<PyTuple>) -> PyResult<usize> {
        self.labels(arguments.py())?.call_method1("index", arguments)?.extract()
    }

    /// 1 if the id is in the slate, and 0 if not.
    #[pyo3(signature = (id, /))]
    fn count(&self, id: &Bound<PyAny>) -> PyResult<usize> {
        self.labels(id.py())?.as_sequence().count(id)
    }

    fn __contains__(&self, id: &Bound<PyAny>) -> PyResult<bool> {
        self.labels(id.py())?.contains(id)
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.ids().for_each(|id| id.hash(&mut hasher));
        hasher.finish()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Slate({})", self.labels(py)?.repr()?))
    }

    fn _repr_html_<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("shortlist._notebook")?.call_method1("slate_table", (this,))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let restore = py.get_type::<Self>().getattr("_restore")?;
        (restore, (self.link.name(), to_fields(py, &self.picks)?, self.has_propensities))
            .into_pyobject(py)
    }

    #[staticmethod]
    #[pyo3(signature = (link, picks, has_propensities=false))]
    fn _restore(link: &str, picks: Vec<Fields>, has_propensities: bool) -> Outcome<Self> {
        Ok(Self { picks: from_fields(picks)?, link: link.parse()?, has_propensities })
    }
}

/// The slates of many rows: an immutable sequence of `Slate`.
///
/// >>> from shortlist import Learner
/// >>> slates = Learner(3, 1, size=2).select_many([[0.5], [2.0]], eligible=[[2], []])
/// >>> slates.labels, slates.sizes.tolist(), slates.indices.tolist()
/// ([[2], []], [1, 0], [[2], [-1]])
#[pyclass(frozen, eq, sequence, generic, module = "shortlist")]
#[derive(PartialEq)]
pub struct Slates {
    pub picks: Ragged<Pick>,
    pub link: Link,
    pub has_propensities: bool,
}

impl Slates {
    pub fn longest(&self) -> usize {
        self.picks.lists().map(<[Pick]>::len).max().unwrap_or(0)
    }

    fn padded<'py, T: Element + Copy>(
        &self,
        py: Python<'py>,
        padding: T,
        value: impl Fn(&Pick) -> T,
    ) -> Outcome<Bound<'py, PyArray2<T>>> {
        let (rows, longest) = (self.picks.len(), self.longest());
        let mut values = vec_with_room(rows.saturating_mul(longest), "a value for every pick")?;
        for picks in self.picks.lists() {
            values.extend(picks.iter().map(&value).chain(std::iter::repeat(padding)).take(longest));
        }
        Ok(frozen_array(py, values).reshape([rows, longest])?)
    }

    fn chances<'py>(
        &self,
        py: Python<'py>,
        value: fn(&Chances) -> f64,
    ) -> Outcome<Option<Bound<'py, PyArray2<f64>>>> {
        self.has_propensities
            .then(|| self.padded(py, f64::NAN, |pick| chance(pick, value)))
            .transpose()
    }

    fn slate(&self, row: usize) -> Slate {
        Slate {
            picks: self.picks.get(row).to_vec(),
            link: self.link,
            has_propensities: self.has_propensities,
        }
    }

    fn check_room(&self) -> Outcome<()> {
        check_room(self.picks.len() + self.picks.items().len())
    }

    fn slates<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.check_room()?;
        PyList::new(py, (0..self.picks.len()).map(|row| self.slate(row)))
    }
}

#[pymethods]
impl Slates {
    /// Each row's ids, as new lists.
    #[getter]
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyList>>> {
        self.check_room()?;
        self.picks
            .lists()
            .map(|picks| results::to_list(py, picks.iter().map(|pick| &pick.id)))
            .collect()
    }

    /// Each slate's length.
    #[getter]
    fn sizes<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<i64>>> {
        check_room(self.picks.len())?;
        Ok(frozen_array(py, self.picks.lists().map(|picks| picks.len() as i64).collect()))
    }

    /// The labels' positions in the catalogue as it stood, n × longest, padded with −1.
    #[getter]
    fn indices<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray2<i64>>> {
        self.padded(py, -1, |pick| pick.position.into())
    }

    /// The chance that each label came at its position, padded with NaN.
    #[getter]
    fn propensities<'py>(&self, py: Python<'py>) -> Outcome<Option<Bound<'py, PyArray2<f64>>>> {
        self.chances(py, |chances| chances.propensity)
    }

    /// The chance that each label was shown and looked at, at any position, padded with NaN.
    #[getter]
    fn exposures<'py>(&self, py: Python<'py>) -> Outcome<Option<Bound<'py, PyArray2<f64>>>> {
        self.chances(py, |chances| chances.exposure)
    }

    fn __len__(&self) -> usize {
        self.picks.len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.slates(py)?.try_iter()
    }

    /// The first row that has this slate, as `list.index` finds it.
    #[pyo3(signature = (*arguments))]
    fn index(&self, arguments: &Bound<PyTuple>) -> PyResult<usize> {
        self.slates(arguments.py())?.call_method1("index", arguments)?.extract()
    }

    /// The number of rows that have this slate.
    #[pyo3(signature = (slate, /))]
    fn count(&self, slate: &Bound<PyAny>) -> PyResult<usize> {
        self.slates(slate.py())?.as_sequence().count(slate)
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> Outcome<Bound<'py, PyAny>> {
        let (py, len) = (index.py(), self.picks.len() as isize);
        if let Ok(slice) = index.cast::<PySlice>() {
            let (span, mut picks) = (slice.indices(len)?, Ragged::default());
            for i in 0..span.slicelength as isize {
                picks
                    .push(self.picks.get((span.start + i * span.step) as usize).iter().cloned())?;
            }
            return Ok(Bound::new(
                py,
                Self { picks, link: self.link, has_propensities: self.has_propensities },
            )?
            .into_any());
        }
        let row = match index.extract::<isize>() {
            Ok(row) if (-len..len).contains(&row) => row,
            Err(error) if !error.is_instance_of::<PyOverflowError>(py) => return Err(error.into()),
            _ => {
                let message = format!("there is no row {} among {len} slates", shown(index));
                return Err(PyIndexError::new_err(message).into());
            }
        };
        let row = row.rem_euclid(len) as usize;
        check_room(self.picks.get(row).len())?;
        Ok(Bound::new(py, self.slate(row))?.into_any())
    }

    fn __repr__(&self) -> String {
        format!("<Slates for {} rows>", self.picks.len())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        check_room(4 * (self.picks.len() + self.picks.items().len()))?;
        let rows: Vec<_> =
            self.picks.lists().map(|picks| to_fields(py, picks)).collect::<Outcome<_>>()?;
        (
            py.get_type::<Self>().getattr("_restore")?,
            (self.link.name(), rows, self.has_propensities),
        )
            .into_pyobject(py)
    }

    #[staticmethod]
    #[pyo3(signature = (link, rows, has_propensities=false))]
    fn _restore(link: &str, rows: Vec<Vec<Fields>>, has_propensities: bool) -> Outcome<Self> {
        let mut picks = Ragged::default();
        for row in rows {
            picks.push(from_fields(row)?.into_iter())?;
        }
        Ok(Self { picks, link: link.parse()?, has_propensities })
    }
}
