//! The calls behind `shortlist.Ledger`.
//!
//! A ledger is only touched under its learner's lock. So there is one lock to take, a save sees
//! both at one instant, and all that `lock` says of threads, signals and forks holds here too.

mod log_file;
mod replay;

use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use shortlist_core::learner::Request;
use shortlist_core::ledger::{self, Change, Choice, Context, Decision, Ledger, Log};
use shortlist_core::options::Explore;
use shortlist_core::{Error, Id, Learner, Result};

use crate::convert::ids;
use crate::convert::scalars::{self, count, natural, optional, real, word};
use crate::errors::{Failure, Outcome, wrong_type};
use crate::learner::LearnerBase;
use crate::lock::{LONG, detached};
use crate::slate::Slate;
use crate::state::State;
use log_file::LogFile;

type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("LOG_OPENING", ledger::LOG_OPENING)?;
    module.add("LOG_VERSION", ledger::LOG_VERSION)?;
    module.add_class::<Book>()?;
    module.add_class::<replay::LoggedRow>()?;
    module.add_function(wrap_pyfunction!(replay::learn_logged, module)?)?;
    module.add_function(wrap_pyfunction!(replay::model_checksum, module)?)
}

struct Pages {
    ledger: Ledger,
    log: Option<LogFile>,
}

/// A ledger, less its clock.
#[pyclass(frozen, module = "shortlist._core")]
pub struct Book {
    #[pyo3(get)]
    learner: Py<LearnerBase>,
    #[pyo3(get)]
    window: f64,
    #[pyo3(get)]
    capacity: usize,
    /// Locked as the learner is, and after it, so never waited for.
    pages: RwLock<Pages>,
}

/// The one id in the argument `name`.
fn one_id(name: &str, value: &Bound<PyAny>) -> Outcome<Id> {
    ids::id(name, value).map_err(|failure| match failure {
        Failure::Core(Error::Type(_)) => wrong_type(name, value, "it must be a str or an int"),
        other => other,
    })
}

impl Book {
    fn holding(learner: Py<LearnerBase>, ledger: Ledger) -> Self {
        let (window, capacity) = (ledger.window(), ledger.capacity());
        Self { learner, window, capacity, pages: RwLock::new(Pages { ledger, log: None }) }
    }

    fn pages(&self) -> RwLockReadGuard<'_, Pages> {
        self.pages.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a call that changes the ledger, and may change the learner and write to the log.
    fn write<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Ledger, &Learner) -> usize,
        call: impl FnOnce(&mut Ledger, &mut Context) -> Result<R> + Send,
    ) -> Outcome<R> {
        let work = |learner: &Learner| work(&self.pages().ledger, learner);
        self.learner.get().lock.write(py, work, |learner, watch| {
            let mut pages = self.pages.write().unwrap_or_else(PoisonError::into_inner);
            let Pages { ledger, log } = &mut *pages;
            if let Some(Err(error)) = log.as_ref().map(LogFile::check_owner) {
                return Ok(Err(error.into()));
            }
            let lines = log.as_mut().map(|log| log as &mut dyn Log);
            let result = call(ledger, &mut Context { learner, log: lines, watch });
            match log.as_mut().map(LogFile::check_failure) {
                Some(Err(error)) => Ok(Err(error.into())),
                _ => result.map(Ok),
            }
        })?
    }

    fn change(&self, change: Change, time: &Bound<PyAny>) -> Outcome<()> {
        let (py, time) = (time.py(), real("the clock's time", time)?);
        let own = match &change {
            Change::Add(ids) => Some(500 * ids.len()),
            Change::Remove(_) | Change::Set(_) => Some(LONG),
            Change::Decay(_) => None,
        };
        let work = |_: &Ledger, learner: &Learner| own.unwrap_or_else(|| learner.decay_work());
        self.write(py, work, |_, context| change.apply(context, time))
    }
}

#[allow(clippy::too_many_arguments)]
#[pymethods]
impl Book {
    #[new]
    fn new(
        learner: &Bound<PyAny>,
        window: &Bound<PyAny>,
        capacity: &Bound<PyAny>,
    ) -> Outcome<Self> {
        let owner = learner.cast::<LearnerBase>();
        let owner = owner.map_err(|_| wrong_type("learner", learner, "it must be a Learner"))?;
        let ledger = Ledger::new(real("window", window)?, count("capacity", capacity)?)?;
        Ok(Self::holding(owner.clone().unbind(), ledger))
    }

    /// The book and the metadata that were saved. `own` makes a `Learner` of a `State`.
    #[staticmethod]
    fn from_bytes(data: &[u8], own: &Bound<PyAny>) -> Outcome<(Self, String)> {
        let (ledger, learner, metadata) =
            detached(own.py(), |watch| Ledger::from_bytes(data, watch))?;
        let learner = own.call1((State::new(learner),))?.cast_into().map_err(PyErr::from)?;
        Ok((Self::holding(learner.unbind(), ledger), metadata))
    }

    #[pyo3(signature = (x, id, time, size, eligible, exclude, explore, seed))]
    fn select(
        &self,
        x: &Bound<PyAny>,
        id: &Bound<PyAny>,
        time: &Bound<PyAny>,
        size: Given,
        eligible: Given,
        exclude: Given,
        explore: &Bound<PyAny>,
        seed: Given,
    ) -> Outcome<Slate> {
        let owner = self.learner.get();
        let (row, id, time) = (owner.rows.row(x)?, one_id("id", id)?, real("the time", time)?);
        let filters =
            [optional("eligible", eligible, ids::ids)?, optional("exclude", exclude, ids::ids)?];
        let [eligible, exclude] = filters.each_ref().map(Option::as_deref);
        let (size, explore) = (optional("size", size, count)?, word("explore", explore)?);
        let seed = scalars::seed(explore == Explore::Sample, seed)?;
        let (request, stored) = (Request { size, eligible, exclude, explore, seed }, row.stored());
        let picks = self.write(
            x.py(),
            |ledger, learner| {
                let settling = ledger.settle_work(learner, time, 1);
                settling.saturating_add(learner.select_work(stored, &request))
            },
            |ledger, context| ledger.select(context, id, time, row, &request),
        )?;
        Ok(Slate { picks, link: owner.rule.link() })
    }

    #[pyo3(signature = (x, shown, id, at, eligible, exclude, explore, rounds))]
    fn record(
        &self,
        x: &Bound<PyAny>,
        shown: &Bound<PyAny>,
        id: &Bound<PyAny>,
        at: &Bound<PyAny>,
        eligible: Given,
        exclude: Given,
        explore: Given,
        rounds: Given,
    ) -> Outcome<bool> {
        let choice = Choice {
            eligible: optional("eligible", eligible, ids::ids)?,
            exclude: optional("exclude", exclude, ids::ids)?,
            explore: optional("explore", explore, word)?,
            rounds: optional("rounds", rounds, natural)?,
            ..Choice::default()
        };
        let decision = Decision::new(self.learner.get().rows.row(x)?, ids::shown(shown)?, choice);
        let (id, time) = (one_id("id", id)?, real("at", at)?);
        self.write(
            x.py(),
            |ledger, learner| ledger.settle_work(learner, time, 1),
            |ledger, context| ledger.record(context, id, time, decision),
        )
    }

    fn click(&self, id: &Bound<PyAny>, label: &Bound<PyAny>, at: &Bound<PyAny>) -> Outcome<bool> {
        let (id, label, time) = (one_id("id", id)?, one_id("label", label)?, real("at", at)?);
        self.write(at.py(), |_, _| 0, |ledger, _| ledger.click(id, label, time))
    }

    fn settle(&self, now: &Bound<PyAny>) -> Outcome<usize> {
        let (py, now) = (now.py(), real("now", now)?);
        self.write(
            py,
            |ledger, learner| ledger.settle_work(learner, now, 0),
            |ledger, context| ledger.settle(context, now),
        )
    }

    fn add_labels(&self, ids: &Bound<PyAny>, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Add(ids::ids("ids", ids)?), time)
    }

    fn remove_labels(&self, ids: &Bound<PyAny>, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Remove(ids::ids("ids", ids)?), time)
    }

    fn set_labels(&self, ids: &Bound<PyAny>, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Set(ids::ids("ids", ids)?), time)
    }

    fn decay(&self, keep: &Bound<PyAny>, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Decay(real("keep", keep)?), time)
    }

    fn stats(&self, py: Python) -> Outcome<Vec<(&'static str, u64)>> {
        self.learner.get().lock.read(py, |_| 0, |_, _| Ok(self.pages().ledger.stats()))
    }

    /// Goes on in the log at `path`, which exists and ends with a whole line, or in none.
    #[pyo3(signature = (path, description))]
    fn log_to(&self, py: Python, path: Option<PathBuf>, description: &str) -> Outcome<()> {
        let mut new = path.map(LogFile::open).transpose()?;
        let started = self.learner.get().lock.write(
            py,
            |_| LONG,
            |learner, watch| {
                if let Some(log) = &mut new {
                    ledger::start_log(log, learner, description, watch)?;
                }
                self.pages.write().unwrap_or_else(PoisonError::into_inner).log = new.take();
                Ok(())
            },
        );
        new.as_mut().map_or(Ok(()), LogFile::check_failure)?;
        started
    }

    /// Passes the bytes of a ledger file to `write`. Then it syncs the log, which a loss of power
    /// must not leave behind that file.
    fn stream(&self, py: Python, metadata: &str, write: Bound<PyAny>) -> Outcome<()> {
        let (write, mut raised) = (write.unbind(), None);
        let saved = self.learner.get().lock.read(
            py,
            |_| LONG,
            |learner, _| {
                let pages = self.pages();
                pages.ledger.save(learner, metadata, &mut |piece| {
                    let written = Python::attach(|py| {
                        write.call1(py, (piece,))?;
                        py.check_signals()
                    });
                    written.map_err(|error| {
                        raised = Some(error);
                        Error::Interrupted
                    })
                })?;
                Ok(pages.log.as_ref().map(LogFile::syncer))
            },
        );
        let sync = raised.map_or(saved, |error| Err(error.into()))?;
        Ok(sync.map_or(Ok(()), |sync| py.detach(sync))?)
    }

    #[allow(clippy::needless_pass_by_value)]
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.learner)
    }
}
