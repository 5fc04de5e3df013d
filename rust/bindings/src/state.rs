//! Learner constructors.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::Learner;
use shortlist_core::learner::options::Options;

use crate::convert::ids;
use crate::convert::options::{Given, features};
use crate::errors::Outcome;
use crate::signals::detached;

/// A learner on its way into the Python object that is to own it.
#[pyclass(module = "shortlist._core")]
pub struct State(Option<Learner>);

impl State {
    pub fn new(learner: Learner) -> Self {
        Self(Some(learner))
    }

    pub fn take(&mut self) -> PyResult<Learner> {
        self.0.take().ok_or_else(|| PyRuntimeError::new_err("this state already has an owner"))
    }

    fn build(labels: &Bound<PyAny>, columns: &Bound<PyAny>, options: Options) -> Outcome<Self> {
        let (py, columns, labels) = (labels.py(), features(columns)?, ids::catalogue(labels)?);
        detached(py, |watch| Learner::new(labels, columns, options, watch)).map(Self::new)
    }
}

#[pymethods]
impl State {
    #[staticmethod]
    fn default(
        labels: &Bound<PyAny>,
        features: &Bound<PyAny>,
        options: &Bound<PyDict>,
    ) -> Outcome<Self> {
        Self::build(labels, features, Given(options).default_options()?)
    }

    #[staticmethod]
    fn paper(
        labels: &Bound<PyAny>,
        features: &Bound<PyAny>,
        options: &Bound<PyDict>,
    ) -> Outcome<Self> {
        Self::build(labels, features, Given(options).paper_options()?)
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> Outcome<Self> {
        detached(py, |watch| Learner::from_bytes(data, watch)).map(Self::new)
    }
}
