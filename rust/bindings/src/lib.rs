//! The extension module: it converts arguments and errors, and holds the lock.

// The doc comments here are Python docstrings.
#![allow(clippy::doc_link_with_quotes)]

mod convert;
mod errors;
mod evaluation;
mod explain;
mod learner;
mod ledger;
mod lock;
mod pickled;
mod readers;
mod reshape;
mod results;
mod shard;
mod signals;
mod simulation;
mod slate;
mod state;
mod theory;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use shortlist_core::base::memory::Allocator;
use shortlist_core::base::simd::Level;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// The names of this CPU's SIMD levels, the best last.
#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    Level::available().map(Level::name).collect()
}

// The lock's bookkeeping relies on the GIL.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // The numpy crate sets itself up on first use, and panics if Ctrl-C arrives meanwhile.
    module.py().import("numpy")?;
    PyArray1::<f64>::zeros(module.py(), 1, false).try_readonly()?;
    shortlist_core::base::memory::check().map_err(errors::Failure::from)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("LearnerBase", module.py().get_type::<learner::LearnerBase>())?;
    module.add_class::<slate::Slate>()?;
    module.add_class::<slate::Slates>()?;
    module.add_class::<state::State>()?;
    module.add_class::<evaluation::Evaluator>()?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    module.add_function(wrap_pyfunction!(simulation::replay, module)?)?;
    ledger::register(module)?;
    readers::register(module)?;
    shard::register(module)?;
    module.add_class::<theory::Theory>()?;
    Ok(())
}
