//! Shards and their driver, for `shortlist.distributed`, which carries the bytes between them.
//! A driver is a `LearnerBase` like any other, and these are its further calls.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};
use shortlist_core::learner::LONG_WORK;
use shortlist_core::shard::driver::{self, Commands, Loaded};
use shortlist_core::shard::{self, Shards};
use shortlist_core::{Learner, Result};

use crate::convert::scalars::count;
use crate::errors::{Failure, Outcome};
use crate::learner::LearnerBase;
use crate::signals::{call_back, in_python};
use crate::state::State;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<DriverCore>()?;
    module.add_class::<Shard>()
}

fn copied(bytes: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    let bytes = bytes.cast::<PyBytes>()?.as_bytes();
    let mut copy =
        shortlist_core::vec_with_room(bytes.len(), "a message").map_err(Failure::from)?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

fn pull(pieces: &Py<PyIterator>) -> impl Iterator<Item = Result<Vec<u8>>> {
    let next = |py: Python| pieces.bind(py).clone().next().map(|piece| copied(&piece?)).transpose();
    std::iter::from_fn(move || in_python(next).transpose())
}

fn reach(shards: usize, ask: Py<PyAny>) -> Result<Shards> {
    let ask = move |query: &[u8]| {
        in_python(|py| {
            ask.bind(py).call1((query,))?.try_iter()?.map(|answer| copied(&answer?)).collect()
        })
    };
    Shards::new(shards, Arc::new(ask))
}

#[pyclass(frozen, module = "shortlist._core")]
struct DriverCore;

#[pymethods]
impl DriverCore {
    /// The argument `shards` as a number, if it is one that a driver can have.
    #[staticmethod]
    fn check_shards(shards: &Bound<PyAny>) -> Outcome<usize> {
        let shards = count("shards", shards)?;
        Shards::check(shards)?;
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
        let shards = reach(shards, ask)?;
        let mut take = |shard: usize, piece: &[u8]| call_back(&take, (shard, piece));
        long(learner, |learner| driver::split(learner, shards, token, &mut take)).map(State::new)
    }

    #[staticmethod]
    fn gather(driver: &Bound<LearnerBase>, token: u64, pieces: &Bound<PyAny>) -> Outcome<State> {
        let pieces = pieces.try_iter()?.unbind();
        long(driver, |it| driver::gather(it, token, &mut pull(&pieces))).map(State::new)
    }

    #[staticmethod]
    fn save(driver: &Bound<LearnerBase>, token: u64, write: Bound<PyAny>) -> Outcome<()> {
        let write = write.unbind();
        long(driver, |it| driver::save(it, token, &mut |piece| call_back(&write, (piece,))))
    }

    #[staticmethod]
    fn saved_shards(data: &[u8]) -> Outcome<usize> {
        Ok(driver::saved_shards(data)?)
    }

    /// A driver, its parts' token, and for each shard the parts that hold its labels.
    #[staticmethod]
    fn load(
        py: Python,
        data: &[u8],
        shards: usize,
        ask: Py<PyAny>,
    ) -> Outcome<(State, u64, Vec<Vec<usize>>)> {
        let shards = reach(shards, ask)?;
        let Loaded { driver, token, sources } = py.detach(|| driver::load(data, shards))?;
        Ok((State::new(driver), token, sources))
    }

    #[staticmethod]
    fn plans(driver: &Bound<LearnerBase>, token: u64) -> Outcome<Vec<Vec<u8>>> {
        long(driver, |it| driver::plans(it, token))
    }

    /// The number, bytes and shards of the batch that is waiting, if one is.
    #[staticmethod]
    #[allow(clippy::type_complexity)]
    fn commands(driver: &Bound<LearnerBase>) -> Outcome<Option<(u64, Vec<u8>, Vec<usize>)>> {
        let commands = driver.get().lock.read(driver.py(), |_| 0, |it, _| driver::commands(it))?;
        Ok(commands.map(|Commands { number, bytes, shards }| (number, bytes, shards)))
    }

    #[staticmethod]
    fn delivered(driver: &Bound<LearnerBase>) -> Outcome<()> {
        driver.get().lock.write(driver.py(), |_| 0, |it, _| driver::delivered(it))
    }
}

fn long<R: Send>(
    learner: &Bound<LearnerBase>,
    call: impl FnOnce(&Learner) -> Result<R> + Send,
) -> Outcome<R> {
    learner.get().lock.read(learner.py(), |_| LONG_WORK, |learner, _| call(learner))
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

    fn apply(&mut self, py: Python, commands: &[u8]) -> Outcome<()> {
        Ok(py.detach(|| self.0.apply(commands))?)
    }

    fn answer(&self, py: Python, query: &[u8]) -> Outcome<Vec<u8>> {
        Ok(py.detach(|| self.0.answer(query))?)
    }

    fn write_part(&self, plan: &[u8], take: Bound<PyAny>) -> Outcome<()> {
        let (py, take) = (take.py(), take.unbind());
        Ok(py.detach(|| self.0.write_part(plan, &mut |piece| call_back(&take, (piece,))))?)
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.nbytes()
    }
}
