//! The core's errors as Python's.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use shortlist_core::{Error, quoted};

pyo3::import_exception!(shortlist._errors, ModelFileError);

/// An error from either side of the border.
pub enum Failure {
    Core(Error),
    Python(PyErr),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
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
            Failure::Core(Error::Interrupted) => PyKeyboardInterrupt::new_err(()),
            Failure::Core(Error::Transport(cause)) => match cause.0.downcast_ref::<PyErr>() {
                Some(error) => Python::attach(|py| error.clone_ref(py)),
                None => pyo3::exceptions::PyRuntimeError::new_err(cause.0.to_string()),
            },
        }
    }
}

impl Failure {
    pub fn in_row(self, row: usize) -> Self {
        match self {
            Self::Core(error) => Self::Core(error.in_row(row)),
            Self::Python(error) => Python::attach(|py| {
                let message = error.value(py).to_string();
                if error.get_type(py).is(py.get_type::<PyTypeError>()) {
                    Error::Type(message).in_row(row).into()
                } else if error.get_type(py).is(py.get_type::<PyValueError>()) {
                    Error::Value(message).in_row(row).into()
                } else {
                    error.into()
                }
            }),
        }
    }
}

/// A value as a message shows it: short, and with nothing that a terminal would obey.
pub fn shown(value: &Bound<PyAny>) -> String {
    if let Ok(text) = value.extract::<&str>() {
        return quoted(text);
    }
    let text = value.repr().map(|text| text.to_string()).unwrap_or_default();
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
