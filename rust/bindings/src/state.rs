//! Learner constructors.

use std::sync::Arc;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::Learner;
use shortlist_core::learner::Inputs;
use shortlist_core::learner::options::Options;

use crate::convert::features::features;
use crate::convert::ids;
use crate::convert::options::Given;
use crate::convert::side::Readers;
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

    fn build(
        labels: &Bound<PyAny>,
        columns: &Bound<PyAny>,
        given: &Given,
        options: Options,
    ) -> Outcome<Self> {
        let side = |name| Outcome::Ok(given.optional(name, features)?.map(Arc::new));
        let row = Arc::new(features("features", columns)?);
        let inputs = Inputs::new(row, side("label_features")?, side("pair_features")?);
        inputs.check(&options)?;
        let (py, rows) = (labels.py(), given.0.get_item("label_rows")?);
        let readers = Readers::new(py, &inputs, options.missing)?;
        let labels =
            readers.labels(("labels", labels), ("label_rows", rows.as_ref()), ids::catalogue)?;
        detached(py, |watch| Learner::new(labels, inputs, options, watch)).map(Self::new)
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
        let given = Given(options);
        let has = |name| Outcome::Ok(given.optional(name, |_, _| Ok(()))?.is_some());
        let described = has("label_features")? || has("pair_features")?;
        Self::build(labels, features, &given, given.default_options(described)?)
    }

    #[staticmethod]
    fn paper(
        labels: &Bound<PyAny>,
        features: &Bound<PyAny>,
        options: &Bound<PyDict>,
    ) -> Outcome<Self> {
        Self::build(labels, features, &Given(options), Given(options).paper_options()?)
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> Outcome<Self> {
        detached(py, |watch| Learner::from_bytes(data, watch)).map(Self::new)
    }
}
