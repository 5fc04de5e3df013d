//! The core's errors as Python's.

use std::sync::Arc;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyString};
use shortlist_core::{Cause, Error, quoted};

pyo3::import_exception!(shortlist._errors, ModelFileError);

/// An error from either side of the border.
pub enum Failure {
    Core(Error),
    Python(PyErr),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Error::External(cause) = &error else { return Self::Core(error) };
        match cause.0.downcast_ref::<PyErr>() {
            Some(raised) => Self::Python(Python::attach(|py| raised.clone_ref(py))),
            None => Self::Core(error),
        }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Core(Error::Type(message)) => PyTypeError::new_err(message),
            Failure::Core(Error::Value(message)) => PyValueError::new_err(message),
            Failure::Core(Error::File(message)) => ModelFileError::new_err(message),
            Failure::Core(error @ Error::Memory { .. }) => {
                PyMemoryError::new_err(error.to_string())
            }
            Failure::Core(error @ Error::External(_)) => PyRuntimeError::new_err(error.to_string()),
        }
    }
}

/// A Python error, to be carried through the core.
pub fn external(error: PyErr) -> Error {
    Error::External(Cause(Arc::new(error)))
}

impl Failure {
    pub fn in_row(self, row: usize) -> Self {
        self.reworded(|error| error.in_row(row))
    }

    /// Changes the message of a `TypeError` or a `ValueError`.
    #[cold]
    pub fn reworded(self, reword: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Core(error) => Self::Core(reword(error)),
            Self::Python(error) => Python::attach(|py| {
                let message = error.value(py).to_string();
                if error.get_type(py).is(py.get_type::<PyTypeError>()) {
                    reword(Error::Type(message)).into()
                } else if error.get_type(py).is(py.get_type::<PyValueError>()) {
                    reword(Error::Value(message)).into()
                } else {
                    error.into()
                }
            }),
        }
    }
}

/// A value as a message shows it: short, and with nothing that a terminal would apply.
pub fn shown<'py>(value: &Bound<'py, PyAny>) -> String {
    // No more of a long text is copied than can be shown.
    let start =
        |text: &Bound<'py, PyString>| text.get_item(PySlice::new(value.py(), 0, 100, 1)).ok();
    let words = value.cast::<PyString>().ok().and_then(start);
    if let Some(text) = words.as_ref().and_then(|words| words.extract::<&str>().ok()) {
        return quoted(text);
    }
    let text = words.as_ref().unwrap_or(value).repr().ok().as_ref().and_then(start);
    let text = text.map(|text| text.to_string()).unwrap_or_default();
    let start: String =
        text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().count() > 60 { start + "…" } else { start }
}

/// "`what` is 1.5, of type float: `right`"
#[cold]
pub fn wrong_type(what: &str, value: &Bound<PyAny>, right: &str) -> Failure {
    let kind = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    Error::Type(format!("{what} is {}, of type {kind}: {right}", shown(value))).into()
}

#[cold]
pub fn wrong_value(what: &str, value: &Bound<PyAny>, right: &str) -> Failure {
    Error::Value(format!("{what} is {}: {right}", shown(value))).into()
}

/// The call goes on, or has already taken effect, so a filter that turns the warning into an error
/// cannot make it fail.
#[cold]
pub fn warn(py: Python, message: &str) {
    if let Err(error) = py.import("warnings").and_then(|it| it.call_method1("warn", (message,))) {
        error.write_unraisable(py, None);
    }
}
