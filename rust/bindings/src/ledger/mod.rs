//! The calls behind `shortlist.Ledger`.
//!
//! The ledger has a lock of its own, which is held only for moments and never around Python code.
//! Whatever changes the learner or writes to the log first takes the learner's turn. A request never
//! waits for that: it leaves its settling to whoever comes later.

mod log_file;
mod metrics;
mod replay;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};
use shortlist_core::input::Addition;
use shortlist_core::learner::{Outcome as Feedback, Shown};
use shortlist_core::ledger::{
    self, Change, Choice, Ledger, NewDecision, Settings, Settler, check_time,
};
use shortlist_core::{Learner, Result, ensure};

use crate::convert::choice::choice;
use crate::convert::ids::{self, one_id};
use crate::convert::options::{Given, to_dict};
use crate::convert::request::{Argument, RequestArguments, RuleArguments};
use crate::convert::scalars::{self, as_real, count, optional, real};
use crate::convert::side::carried_pairs;
use crate::errors::{Failure, Outcome, wrong_type};
use crate::learner::LearnerBase;
use crate::lock::{Lock, Turn};
use crate::reshape;
use crate::signals::{call_back, detached};
use crate::slate::Slate;
use crate::state::State;
use log_file::LogFile;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("LOG_OPENING", ledger::LOG_OPENING)?;
    module.add("LOG_VERSION", ledger::LOG_VERSION)?;
    module.add_class::<LedgerCore>()?;
    module.add_class::<crate::convert::rows::LoggedRow>()?;
    module.add_class::<replay::ExaminationFit>()?;
    module.add_function(wrap_pyfunction!(replay::constant_log_loss, module)?)?;
    module.add_function(wrap_pyfunction!(replay::learn_logged, module)?)?;
    module.add_function(wrap_pyfunction!(replay::model_checksum, module)?)
}

/// A ledger, less its clock.
#[pyclass(frozen, module = "shortlist._core")]
pub struct LedgerCore {
    #[pyo3(get)]
    learner: Py<LearnerBase>,
    ledger: Mutex<Ledger>,
    /// Locked only in the learner's turn, so never waited for.
    log: Mutex<Option<LogFile>>,
    /// The process that opened the log, or 0 if there is none.
    log_owner: AtomicU32,
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

impl LedgerCore {
    fn holding(learner: Py<LearnerBase>, ledger: Ledger) -> Self {
        Self { learner, ledger: Mutex::new(ledger), log: Mutex::default(), log_owner: 0.into() }
    }

    fn lock(&self) -> &Lock {
        &self.learner.get().lock
    }

    /// The ledger, for a call that only reads it.
    fn reading(&self) -> PyResult<MutexGuard<'_, Ledger>> {
        self.lock().check_read()?;
        Ok(locked(&self.ledger))
    }

    /// The ledger, for a call that changes it. A forked child's lines would be mixed with its
    /// parent's, so it is refused until it has a log of its own.
    fn writing(&self) -> PyResult<MutexGuard<'_, Ledger>> {
        self.lock().check_write()?;
        let owner = self.log_owner.load(Relaxed);
        if owner != 0 && owner != std::process::id() {
            return Err(PyRuntimeError::new_err(
                "this ledger's log belongs to the process from which this one was forked: give it \
                 one of its own with log_to, or build the ledger after the fork",
            ));
        }
        Ok(locked(&self.ledger))
    }

    fn turn(&self, py: Python) -> PyResult<Turn<'_>> {
        drop(self.writing()?);
        self.lock().turn(py)
    }

    fn change(&self, change: Change, time: &Bound<PyAny>) -> Outcome<()> {
        let (py, time) = (time.py(), real("the clock's time", time)?);
        check_time(time)?;
        let turn = self.turn(py)?;
        let work = change.cost()(&turn.learner());
        turn.write(py, work, |learner, watch| {
            change.apply_logged(learner, &mut *locked(&self.log), time, watch)
        })
    }

    fn add_columns(&self, addition: Addition, time: &Bound<PyAny>) -> Outcome<()> {
        let (py, time) = (time.py(), real("the clock's time", time)?);
        check_time(time)?;
        self.learner.get().add_columns(&self.turn(py)?, py, addition, |change, learner, watch| {
            change.apply_logged(learner, &mut *locked(&self.log), time, watch)
        })
    }

    /// Settles what is due for a request that passes `check`, unless the learner is busy. Says
    /// whether it did.
    fn settle_for_request(
        &self,
        py: Python,
        time: f64,
        check: impl FnOnce(&Learner) -> Result<()>,
    ) -> Outcome<bool> {
        if !locked(&self.ledger).is_due(time) {
            return Ok(false);
        }
        let Some(turn) = self.lock().try_turn() else {
            locked(&self.ledger).fall_behind();
            return Ok(false);
        };
        check(&turn.learner())?;
        let keeps_serving = locked(&self.ledger).settings().settle_limit == Some(0);
        match self.settle_in(py, &turn, Settler::Request, time) {
            Err(Failure::Python(error))
                if keeps_serving && error.is_instance_of::<PyOSError>(py) =>
            {
                locked(&self.ledger).drop_excess();
                Ok(false)
            }
            settled => settled.map(|_| true),
        }
    }

    fn settle_in(&self, py: Python, turn: &Turn, settler: Settler, now: f64) -> Outcome<usize> {
        let (due, work) = {
            let learner = turn.learner();
            let due = locked(&self.ledger).close(settler, now, &learner);
            let work = due.work(&learner);
            (due, work)
        };
        let learned = turn.write(py, work, |learner, watch| {
            Ok((due.learn(learner, &mut *locked(&self.log), watch)?, learner.take_rescaled()))
        });
        let (mut learned, rescaled) = learned.inspect_err(|_| locked(&self.ledger).reopen())?;
        let mut step = || locked(&self.ledger).retire(&mut learned);
        if step().is_some() {
            py.detach(|| {
                while let Some(garbage) = step() {
                    drop(garbage);
                    // The lock is not fair, so a request that waits for it needs a moment to take it.
                    std::thread::sleep(std::time::Duration::from_micros(20));
                }
            });
        }
        self.learner.get().readers().warn(py, rescaled);
        learned.stopped.map_or(Ok(learned.count), |error| Err(error.into()))
    }
}

#[allow(clippy::too_many_arguments)]
#[pymethods]
impl LedgerCore {
    #[new]
    #[pyo3(signature = (learner, window, capacity, settle_limit))]
    fn new(
        learner: &Bound<PyAny>,
        window: &Bound<PyAny>,
        capacity: &Bound<PyAny>,
        settle_limit: Argument,
    ) -> Outcome<Self> {
        let owner = learner.cast::<LearnerBase>();
        let owner = owner.map_err(|_| wrong_type("learner", learner, "it must be a Learner"))?;
        let ledger = Ledger::new(Settings {
            window: real("window", window)?,
            capacity: count("capacity", capacity)?,
            settle_limit: optional("settle_limit", settle_limit, count)?,
        })?;
        Ok(Self::holding(owner.clone().unbind(), ledger))
    }

    /// The ledger and the metadata that were saved. `own` makes a `Learner` of a `State`.
    #[staticmethod]
    #[pyo3(signature = (data, own, settle_limit))]
    fn from_bytes(
        data: &[u8],
        own: &Bound<PyAny>,
        settle_limit: Argument,
    ) -> Outcome<(Self, String)> {
        let settle_limit = optional("settle_limit", settle_limit, count)?;
        let (mut ledger, learner, metadata) =
            detached(own.py(), |watch| Ledger::from_bytes(data, watch))?;
        if let Some(limit) = settle_limit {
            ledger.set_settle_limit(limit);
        }
        let learner = own.call1((State::new(learner),))?.cast_into().map_err(PyErr::from)?;
        Ok((Self::holding(learner.unbind(), ledger), metadata))
    }

    /// The window, the capacity and the settle limit.
    fn settings(&self) -> (f64, usize, Option<usize>) {
        let Settings { window, capacity, settle_limit } = locked(&self.ledger).settings();
        (window, capacity, settle_limit)
    }

    #[pyo3(signature = (x, id, time, size, eligible, exclude, pairs, explore, seed, epsilon, propensities, pin, values, groups, max_per_group))]
    fn select(
        &self,
        x: &Bound<PyAny>,
        id: &Bound<PyAny>,
        time: &Bound<PyAny>,
        size: Argument,
        eligible: Argument,
        exclude: Argument,
        pairs: Argument,
        #[pyo3(from_py_with = scalars::explore)] explore: &str,
        seed: Argument,
        #[pyo3(from_py_with = scalars::epsilon)] epsilon: f64,
        #[pyo3(from_py_with = scalars::propensities)] propensities: bool,
        pin: Argument,
        values: Argument,
        groups: Argument,
        max_per_group: Argument,
    ) -> Outcome<Slate> {
        let (py, owner) = (x.py(), self.learner.get());
        let (row, id, time) =
            (owner.readers().row.row(x)?, one_id("id", id)?, real("the time", time)?);
        let rules = RuleArguments { pin, values, groups, max_per_group };
        let request = RequestArguments {
            size,
            eligible,
            exclude,
            pairs,
            explore,
            epsilon,
            seed,
            propensities,
            rules,
        }
        .for_one(&owner.readers())?;
        check_time(time)?;
        self.writing()?.check_id(&id, time)?;
        let settled = self.settle_for_request(py, time, |it| it.check_request(&row, &request))?;
        let lists_all = propensities && request.pairs.is_some() && request.eligible.is_none();
        let (picks, rounds, labels, all) = owner.lock.read(
            py,
            |learner| learner.select_work(row.stored(), &request),
            |it, _| {
                Ok((
                    it.select(&row, &request)?,
                    it.rounds(),
                    it.labels().len(),
                    lists_all.then(|| it.labels().cloned().collect()),
                ))
            },
        )?;
        let mut shown = shortlist_core::vec_with_room(picks.len(), "a slate")?;
        shown.extend(picks.iter().map(|pick| pick.id.clone()));
        let pairs = owner.readers().pair.as_ref().and_then(|_| carried_pairs(&picks));
        let slate = Slate { picks, link: owner.rule.link(), has_propensities: propensities };
        let choice = Choice::of(request, rounds, slate.details(), all);
        let new = NewDecision { row, shown, pairs, choice, labels };
        // Another thread may have taken the id meanwhile.
        let mut ledger = locked(&self.ledger);
        ledger.check_id(&id, time)?;
        ledger.add(id, time, new, settled)?;
        Ok(slate)
    }

    #[pyo3(signature = (x, shown, id, at, pairs, how))]
    fn record(
        &self,
        x: &Bound<PyAny>,
        shown: &Bound<PyAny>,
        id: &Bound<PyAny>,
        at: &Bound<PyAny>,
        pairs: Argument,
        how: &Bound<PyDict>,
    ) -> Outcome<bool> {
        let (py, readers, slate) = (x.py(), &self.learner.get().readers(), shown);
        let (row, shown) = (readers.row.row(x)?, ids::shown(slate)?);
        let choice = choice(readers, slate, pairs, how)?;
        let pairs = readers.shown_pairs(pairs, slate, &shown)?;
        choice.details.check(shown.len())?;
        let (id, time) = (one_id("id", id)?, real("at", at)?);
        check_time(time)?;
        let check = |learner: &Learner| {
            learner.check_row(&row)?;
            if let Some(rows) = &choice.details.eligible_pairs {
                learner.check_pairs(Some(rows), rows.len(), "eligible labels")?;
            }
            let shown = Shown { ids: &shown, pairs: pairs.as_deref() };
            Ok((learner.check_outcome(shown, Feedback::Clicked(&[])), learner.labels().len()))
        };
        let (slate_is_fine, labels) = self.lock().read(py, |_| 0, |learner, _| check(learner))?;
        if self.writing()?.is_repeat(&id, time) {
            return Ok(false);
        }
        slate_is_fine?;
        let settled = self.settle_for_request(py, time, |_| Ok(()))?;
        // Another thread may have brought the same decision meanwhile.
        let mut ledger = locked(&self.ledger);
        if ledger.is_repeat(&id, time) {
            return Ok(false);
        }
        ledger.add(id, time, NewDecision { row, shown, pairs, choice, labels }, settled)?;
        Ok(true)
    }

    fn click(
        &self,
        id: &Bound<PyAny>,
        label: &Bound<PyAny>,
        at: &Bound<PyAny>,
        reward: &Bound<PyAny>,
    ) -> Outcome<bool> {
        let (id, label, time) = (one_id("id", id)?, one_id("label", label)?, real("at", at)?);
        let reward =
            as_real(reward).ok_or_else(|| wrong_type("reward", reward, "it must be a number"))?;
        self.learner.get().rule.check_reward(reward, || "reward".into())?;
        Ok(self.writing()?.click(id, label, reward, time)?)
    }

    fn settle(&self, now: &Bound<PyAny>) -> Outcome<usize> {
        let (py, now) = (now.py(), real("now", now)?);
        ensure!(!now.is_nan(), "the time is NaN: it must be a number of seconds");
        self.settle_in(py, &self.turn(py)?, Settler::Timer, now)
    }

    #[pyo3(signature = (ids, rows, time))]
    fn add_labels(&self, ids: &Bound<PyAny>, rows: Argument, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Add(self.learner.get().readers().changed_labels(ids, rows)?), time)
    }

    fn remove_labels(&self, ids: &Bound<PyAny>, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Remove(ids::ids("ids", ids)?), time)
    }

    #[pyo3(signature = (ids, rows, time))]
    fn set_labels(&self, ids: &Bound<PyAny>, rows: Argument, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Set(self.learner.get().readers().changed_labels(ids, rows)?), time)
    }

    #[pyo3(signature = (ids, rows, time))]
    fn set_label_rows(
        &self,
        ids: &Bound<PyAny>,
        rows: Argument,
        time: &Bound<PyAny>,
    ) -> Outcome<()> {
        self.change(Change::SetRows(self.learner.get().readers().changed_labels(ids, rows)?), time)
    }

    fn decay(&self, keep: &Bound<PyAny>, time: &Bound<PyAny>) -> Outcome<()> {
        self.change(Change::Decay(real("keep", keep)?), time)
    }

    fn add_features(
        &self,
        spec: &Bound<PyAny>,
        #[pyo3(from_py_with = scalars::of)] of: &str,
        time: &Bound<PyAny>,
    ) -> Outcome<()> {
        self.add_columns(reshape::features(spec, of)?, time)
    }

    fn add_categories(
        &self,
        name: &Bound<PyAny>,
        values: &Bound<PyAny>,
        #[pyo3(from_py_with = scalars::of)] of: &str,
        time: &Bound<PyAny>,
    ) -> Outcome<()> {
        self.add_columns(reshape::categories(name, values, of)?, time)
    }

    /// `own` holds the ledger's options, and `options` the learner's.
    fn set_options(
        &self,
        own: &Bound<PyDict>,
        options: &Bound<PyDict>,
        time: &Bound<PyAny>,
    ) -> Outcome<()> {
        let (py, time) = (time.py(), real("the clock's time", time)?);
        check_time(time)?;
        let (turn, own, line) = (self.turn(py)?, Given(own), PyDict::new(py));
        let mut settings = locked(&self.ledger).settings();
        if own.0.contains("window")? {
            settings.window = own.get("window", real)?;
            line.set_item("window", settings.window)?;
        }
        if own.0.contains("capacity")? {
            settings.capacity = own.get("capacity", count)?;
            line.set_item("capacity", settings.capacity)?;
        }
        settings.check()?;
        let new = reshape::options(&turn, options)?;
        let (all, changed) = (to_dict(py, &new)?, PyDict::new(py));
        for name in options.keys() {
            changed.set_item(&name, all.get_item(&name)?)?;
        }
        line.set_item("options", changed)?;
        let change = Change::Options(Box::new(new), reshape::members(&line)?);
        turn.write(py, 0, |learner, watch| {
            change.apply_logged(learner, &mut *locked(&self.log), time, watch)
        })?;
        locked(&self.ledger).set_settings(settings);
        Ok(())
    }

    fn stats(&self) -> Outcome<Vec<(&'static str, u64)>> {
        Ok(self.reading()?.stats())
    }

    fn metrics<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyDict>> {
        let recent = self.reading()?.recent();
        let metrics = py.detach(move || recent.metrics())?;
        let inputs = self.lock().read(py, |_| 0, |learner, _| Ok(learner.inputs().clone()))?;
        Ok(metrics::to_dict(py, metrics, &inputs)?)
    }

    /// Goes on in another log, or in none. `prepare` is called once no line is being written. It
    /// gives the path of a file that ends with a whole line, a claim on it, and a description.
    #[pyo3(signature = (prepare))]
    fn log_to(&self, py: Python, prepare: Argument) -> Outcome<()> {
        let turn = self.lock().turn(py)?;
        let mut new = None;
        if let Some(prepare) = prepare {
            let learner = turn.learner();
            let options = to_dict(py, &learner.chosen_options())?;
            let (path, claim, description): (PathBuf, Py<PyAny>, String) =
                prepare.call1((options, reshape::history(py, learner.inputs())?))?.extract()?;
            let log = new.insert(LogFile::open(path, claim)?);
            detached(py, |watch| ledger::start_log(log, &learner, &description, watch))?;
        }
        self.log_owner.store(new.as_ref().map_or(0, |_| std::process::id()), Relaxed);
        let old = std::mem::replace(&mut *locked(&self.log), new);
        drop((turn, old));
        Ok(())
    }

    /// Passes the bytes of a ledger file to `write`. Then it syncs the log, which a loss of power
    /// must not leave behind that file.
    fn stream(&self, py: Python, metadata: &str, write: Bound<PyAny>) -> Outcome<()> {
        let (write, turn) = (write.unbind(), self.lock().turn_to_read(py)?);
        let (saved, sync) =
            (locked(&self.ledger).saved(), locked(&self.log).as_ref().map(LogFile::syncer));
        let (learner, reading) = turn.into_read();
        py.detach(move || {
            saved.write(&learner, metadata, &mut |piece| call_back(&write, (piece,)))
        })?;
        drop(reading);
        Ok(sync.map_or(Ok(()), |sync| py.detach(sync))?)
    }

    #[allow(clippy::needless_pass_by_value)]
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.learner)
    }
}
