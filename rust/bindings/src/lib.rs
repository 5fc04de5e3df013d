//! The extension module: it converts arguments and errors, and holds the lock.

mod readers;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    readers::register(module)?;
    Ok(())
}
