//! The results of `select` and `select_many`. They build a list or an array only when it is read.

use std::hash::{DefaultHasher, Hash, Hasher};

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::{PyIndexError, PyOverflowError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PySlice, PyTuple};
use shortlist_core::input::Row;
use shortlist_core::rule::Link;
use shortlist_core::slate::{Pick, Ragged};
use shortlist_core::{Id, vec_with_room};

use crate::errors::{Outcome, shown};
use crate::results::{self, check_room, frozen_array};

/// A pick as it is pickled: id, position, margin, width and score, and then any pair row's columns
/// and values.
type Fields<'py> = Bound<'py, PyTuple>;

fn to_fields<'py>(py: Python<'py>, picks: &[Pick]) -> Outcome<Vec<Fields<'py>>> {
    check_room(4 * picks.len())?;
    let fields = |p: &Pick| {
        let id = results::to_python(py, &p.id);
        let Some(pair) = &p.pair else {
            return (id, p.position, p.margin, p.width, p.score).into_pyobject(py);
        };
        let pair: Vec<_> = pair.nonzeros().collect();
        (id, p.position, p.margin, p.width, p.score, pair).into_pyobject(py)
    };
    Ok(picks.iter().map(fields).collect::<PyResult<_>>()?)
}

fn from_fields(fields: Vec<Fields>) -> Outcome<Vec<Pick>> {
    let pick = |fields: Fields| {
        let (id, position, margin, width, score): (Bound<PyAny>, _, _, _, _) =
            fields.get_slice(0, 5).extract()?;
        let id = id
            .extract()
            .map(Id::Int)
            .or_else(|_| id.extract::<&str>().map(|it| Id::Str(it.into())))?;
        let pair: Option<Vec<(u32, f64)>> =
            fields.get_item(5).ok().map(|pair| pair.extract()).transpose()?;
        Ok(Pick {
            id,
            position,
            margin,
            width,
            score,
            pair: pair.map(|pair| Row::sparse(pair).into()),
        })
    };
    check_room(fields.len())?;
    fields.into_iter().map(pick).collect()
}

/// The labels to show for one request, best first. It is an immutable sequence of their ids.
///
/// >>> from shortlist import Learner
/// >>> slate = Learner(["news", "sport", "music"], 0, size=2).select([])
/// >>> len(slate), slate.estimates.tolist(), slate.widths.round(2).tolist()
/// (2, [0.5, 0.5], [1.1, 1.1])
#[pyclass(frozen, eq, sequence, module = "shortlist")]
#[derive(PartialEq)]
pub struct Slate {
    pub picks: Vec<Pick>,
    pub link: Link,
}

impl Slate {
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &Id> {
        self.picks.iter().map(|pick| &pick.id)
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

    /// What the labels were ranked by, on the margin's scale.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<f64>>> {
        self.column(py, |pick| pick.score)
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

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.ids().for_each(|id| id.hash(&mut hasher));
        hasher.finish()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Slate({})", self.labels(py)?.repr()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let restore = py.get_type::<Self>().getattr("_restore")?;
        (restore, (self.link.name(), to_fields(py, &self.picks)?)).into_pyobject(py)
    }

    #[staticmethod]
    fn _restore(link: &str, picks: Vec<Fields>) -> Outcome<Self> {
        Ok(Self { picks: from_fields(picks)?, link: link.parse()? })
    }
}

/// The slates of many rows: an immutable sequence of `Slate`.
///
/// >>> from shortlist import Learner
/// >>> slates = Learner(3, 1, size=2).select_many([[0.5], [2.0]], eligible=[[2], []])
/// >>> slates.labels, slates.sizes.tolist(), slates.indices.tolist()
/// ([[2], []], [1, 0], [[2], [-1]])
#[pyclass(frozen, eq, sequence, module = "shortlist")]
#[derive(PartialEq)]
pub struct Slates {
    pub picks: Ragged<Pick>,
    pub link: Link,
}

impl Slates {
    pub fn longest(&self) -> usize {
        self.picks.lists().map(<[Pick]>::len).max().unwrap_or(0)
    }

    fn slate(&self, row: usize) -> Slate {
        Slate { picks: self.picks.get(row).to_vec(), link: self.link }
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
        let (rows, longest) = (self.picks.len(), self.longest());
        let mut indices = vec_with_room(rows.saturating_mul(longest), "indices")?;
        for picks in self.picks.lists() {
            let positions = picks.iter().map(|pick| i64::from(pick.position));
            indices.extend(positions.chain(std::iter::repeat(-1)).take(longest));
        }
        Ok(frozen_array(py, indices).reshape([rows, longest])?)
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
            return Ok(Bound::new(py, Self { picks, link: self.link })?.into_any());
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
        (py.get_type::<Self>().getattr("_restore")?, (self.link.name(), rows)).into_pyobject(py)
    }

    #[staticmethod]
    fn _restore(link: &str, rows: Vec<Vec<Fields>>) -> Outcome<Self> {
        let mut picks = Ragged::default();
        for row in rows {
            picks.push(from_fields(row)?.into_iter())?;
        }
        Ok(Self { picks, link: link.parse()? })
    }
}
