//! Shards and their driver, for `shortlist.distributed`, which carries the bytes between them.
//! A driver is a `LearnerBase` like any other, and these are its further calls.

use std::sync::Arc;

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};
use shortlist_core::shard::{self, Crew, Loaded, Orders};
use shortlist_core::{Cause, Error, Learner, Result};

use crate::convert::scalars::count;
use crate::errors::Outcome;
use crate::learner::LearnerBase;
use crate::lock::LONG;
use crate::state::State;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Driving>()?;
    module.add_class::<Shard>()
}

/// Runs Python from within the core, which hands back whatever it raises.
fn in_python<R>(work: impl FnOnce(Python) -> PyResult<R>) -> Result<R> {
    Python::attach(work).map_err(|error| Error::Transport(Cause(Arc::new(error))))
}

fn tell(callback: &Py<PyAny>, arguments: impl for<'py> PyCallArgs<'py>) -> Result<()> {
    in_python(|py| callback.call1(py, arguments).and_then(|_| py.check_signals()))
}

fn copied(bytes: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    Ok(bytes.cast::<PyBytes>()?.as_bytes().to_vec())
}

fn pull(pieces: &Py<PyIterator>) -> impl Iterator<Item = Result<Vec<u8>>> {
    let next = |py: Python| pieces.bind(py).clone().next().map(|piece| copied(&piece?)).transpose();
    std::iter::from_fn(move || in_python(next).transpose())
}

fn crew(shards: usize, ask: Py<PyAny>) -> Result<Crew> {
    let ask = move |question: &[u8]| {
        in_python(|py| {
            ask.bind(py).call1((question,))?.try_iter()?.map(|answer| copied(&answer?)).collect()
        })
    };
    Crew::new(shards, Arc::new(ask))
}

#[pyclass(frozen, module = "shortlist._core")]
struct Driving;

#[pymethods]
impl Driving {
    /// The argument `shards` as a number, if it is one that a driver can have.
    #[staticmethod]
    fn check_shards(shards: &Bound<PyAny>) -> Outcome<usize> {
        let shards = count("shards", shards)?;
        Crew::check(shards)?;
        Ok(shards)
    }

    /// A driver in the learner's state. `take(shard, piece)` gets the shards' parts.
    #[staticmethod]
    #[allow(clippy::needless_pass_by_value)]
    fn split(
        learner: &Bound<LearnerBase>,
        shards: usize,
        ask: Py<PyAny>,
        token: u64,
        take: Py<PyAny>,
    ) -> Outcome<State> {
        let crew = crew(shards, ask)?;
        let mut take = |shard: usize, piece: &[u8]| tell(&take, (shard, piece));
        long(learner, |learner| learner.split(crew, token, &mut take)).map(State::new)
    }

    #[staticmethod]
    fn gather(driver: &Bound<LearnerBase>, token: u64, pieces: &Bound<PyAny>) -> Outcome<State> {
        let pieces = pieces.try_iter()?.unbind();
        long(driver, |driver| driver.gather(token, &mut pull(&pieces))).map(State::new)
    }

    #[staticmethod]
    fn save(driver: &Bound<LearnerBase>, token: u64, write: Bound<PyAny>) -> Outcome<()> {
        let write = write.unbind();
        long(driver, |driver| driver.save_driver(token, &mut |piece| tell(&write, (piece,))))
    }

    #[staticmethod]
    fn saved_shards(data: &[u8]) -> Outcome<usize> {
        Ok(Learner::saved_shards(data)?)
    }

    /// A driver, its parts' token, and for each shard the parts that hold its labels.
    #[staticmethod]
    fn load(
        py: Python,
        data: &[u8],
        shards: usize,
        ask: Py<PyAny>,
    ) -> Outcome<(State, u64, Vec<Vec<usize>>)> {
        let crew = crew(shards, ask)?;
        let Loaded { driver, token, sources } = py.detach(|| Learner::load_driver(data, crew))?;
        Ok((State::new(driver), token, sources))
    }

    #[staticmethod]
    fn plans(driver: &Bound<LearnerBase>, token: u64) -> Outcome<Vec<Vec<u8>>> {
        long(driver, |driver| driver.plans(token))
    }

    /// The number, bytes and shards of the batch that is waiting, if one is.
    #[staticmethod]
    #[allow(clippy::type_complexity)]
    fn orders(driver: &Bound<LearnerBase>) -> Outcome<Option<(u64, Vec<u8>, Vec<usize>)>> {
        let orders = driver.get().lock.read(driver.py(), |_| 0, |driver, _| driver.orders())?;
        Ok(orders.map(|Orders { number, bytes, shards }| (number, bytes, shards)))
    }

    #[staticmethod]
    fn delivered(driver: &Bound<LearnerBase>) -> Outcome<()> {
        let clear = |driver: &mut Learner, _: &mut shortlist_core::Watch| {
            driver.delivered();
            Ok(())
        };
        driver.get().lock.write(driver.py(), |_| 0, clear)
    }
}

fn long<R: Send>(
    learner: &Bound<LearnerBase>,
    call: impl FnOnce(&Learner) -> Result<R> + Send,
) -> Outcome<R> {
    learner.get().lock.read(learner.py(), |_| LONG, |learner, _| call(learner))
}

#[pyclass(module = "shortlist._core")]
struct Shard(shard::Shard);

#[pymethods]
impl Shard {
    #[new]
    fn new(plan: &[u8], pieces: &Bound<PyAny>) -> Outcome<Self> {
        let (py, pieces) = (pieces.py(), pieces.try_iter()?.unbind());
        Ok(Self(py.detach(|| shard::Shard::new(plan, &mut pull(&pieces)))?))
    }

    fn obey(&mut self, py: Python, orders: &[u8]) -> Outcome<()> {
        Ok(py.detach(|| self.0.obey(orders))?)
    }

    fn answer(&self, py: Python, question: &[u8]) -> Outcome<Vec<u8>> {
        Ok(py.detach(|| self.0.answer(question))?)
    }

    fn write_part(&self, plan: &[u8], take: Bound<PyAny>) -> Outcome<()> {
        let (py, take) = (take.py(), take.unbind());
        Ok(py.detach(|| self.0.write_part(plan, &mut |piece| tell(&take, (piece,))))?)
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.nbytes()
    }
}
