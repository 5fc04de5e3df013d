//! Long calls that let the GIL go, and still answer Ctrl-C.

use std::time::{Duration, Instant};

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use shortlist_core::{Result, Watch};

use crate::errors::{Outcome, external};

/// How often a long call or a wait looks for signals.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs Python from within the core, which hands back whatever it raises.
pub fn in_python<R>(work: impl FnOnce(Python) -> PyResult<R>) -> Result<R> {
    Python::attach(work).map_err(external)
}

/// Calls a Python function from within the core, and then any signal handlers.
pub fn call_back(function: &Py<PyAny>, arguments: impl for<'py> PyCallArgs<'py>) -> Result<()> {
    in_python(|py| function.call1(py, arguments).and_then(|_| py.check_signals()))
}

/// Runs `call` without the GIL. On the main thread, the only one to which Python gives signals, its
/// watch runs their handlers and stops it if one raises.
pub fn detached<R: Send>(
    py: Python,
    call: impl FnOnce(&mut Watch) -> Result<R> + Send,
) -> Outcome<R> {
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    if !main.eq(threading.call_method0("get_ident")?)? {
        return Ok(py.detach(|| call(&mut Watch::none()))?);
    }
    let mut looked = Instant::now();
    let mut go_on = |last: bool| {
        if last || looked.elapsed() >= SIGNAL_INTERVAL {
            Python::attach(|py| py.check_signals().map_err(external))?;
            looked = Instant::now();
        }
        Ok(())
    };
    Ok(py.detach(|| call(&mut Watch::new(&mut go_on)))?)
}
