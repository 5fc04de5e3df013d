//! The steps of `shortlist.evaluate`.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::evaluation::{self, Estimate, Logged, Settings};
use shortlist_core::policy::Request;
use shortlist_core::{Learner, Watch};

use crate::convert::request::Argument;
use crate::convert::scalars::{count, flag, optional, real, word};
use crate::convert::{each_item, ids};
use crate::errors::Outcome;
use crate::learner::LearnerBase;

/// Judges one policy on a log, a request at a time.
///
/// `learner` is the policy, which `learn` changes. Where slates are given, it only reads the rows.
#[pyclass(module = "shortlist._core")]
pub struct Evaluator {
    learner: Py<LearnerBase>,
    learn: bool,
    core: evaluation::Evaluator,
}

#[allow(clippy::too_many_arguments)]
#[pymethods]
impl Evaluator {
    #[new]
    fn new(
        learner: Bound<LearnerBase>,
        explore: &Bound<PyAny>,
        epsilon: &Bound<PyAny>,
        examination: Argument,
        learn: &Bound<PyAny>,
        confidence: &Bound<PyAny>,
    ) -> Outcome<Self> {
        let settings = Settings {
            explore: word("explore", explore)?,
            epsilon: real("epsilon", epsilon)?,
            examination: optional("examination", examination, |name, looks| {
                each_item(name, looks, "it must be a list of numbers", |look| real(name, look))
            })?,
            confidence: real("confidence", confidence)?,
        };
        let inputs =
            learner.get().lock.read(learner.py(), |_| 0, |it, _| Ok(it.inputs().clone()))?;
        let core = evaluation::Evaluator::new(&inputs, settings, &mut Watch::none())?;
        Ok(Self { learner: learner.unbind(), learn: flag("learn", learn)?, core })
    }

    /// Scores `slate` on a logged request or, if there is none, what the learner would show.
    #[pyo3(signature = (x, shown, positions, rewards, propensities, exposures=None, size=None, eligible=None, exclude=None, pairs=None, slate=None))]
    fn add(
        &mut self,
        x: &Bound<PyAny>,
        shown: &Bound<PyAny>,
        positions: Vec<usize>,
        rewards: Vec<f64>,
        propensities: Vec<f64>,
        exposures: Option<Vec<f64>>,
        size: Argument,
        eligible: Argument,
        exclude: Argument,
        pairs: Argument,
        slate: Argument,
    ) -> Outcome<()> {
        let (py, learner) = (x.py(), self.learner.get());
        let (lock, readers) = (&learner.lock, learner.readers());
        let mut eligible = optional("eligible", eligible, ids::ids)?;
        let request = Request {
            pairs: readers.pairs(pairs, &mut eligible)?,
            eligible,
            exclude: optional("exclude", exclude, ids::ids)?,
            size: optional("size", size, count)?,
            ..Request::default()
        };
        let (row, shown, core) = (readers.row.row(x)?, ids::shown(shown)?, &mut self.core);
        let logged = Logged { row, request, shown, positions, rewards, propensities, exposures };
        if let Some(slate) = optional("the policy's slate", slate, ids::ids)? {
            return Ok(core.add_slate(&slate, &logged, &mut Watch::none())?);
        }
        let (stored, shown) = (logged.row.stored(), logged.shown.len());
        let work = |it: &Learner| it.values_work(stored);
        if self.learn {
            let work = |it: &Learner| it.update_work(stored, shown);
            return lock.write(py, work, |it, watch| core.add_and_teach(it, &logged, watch));
        }
        lock.read(py, work, |it, watch| core.add(it, &logged, watch))
    }

    /// The figures so far. An estimate is its value and its two limits.
    fn summary<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyDict>> {
        let (it, figures) = (self.core.summary()?, PyDict::new(py));
        let estimates = [it.ips, it.snips, it.dr, it.logged, it.lift];
        for (name, Estimate { value, low, high }) in
            ["ips", "snips", "dr", "logged", "lift"].into_iter().zip(estimates)
        {
            figures.set_item(name, (value, low, high))?;
        }
        figures.set_item("requests", it.requests)?;
        figures.set_item("effective_size", it.effective_size)?;
        figures.set_item("max_weight", it.max_weight)?;
        figures.set_item("unsupported", it.unsupported)?;
        figures.set_item("excess_weight", it.excess_weight)?;
        figures.set_item("leaks", it.leaks)?;
        figures.set_item("requests_needed", it.requests_needed)?;
        figures.set_item("overrun_share", self.core.overrun_share())?;
        Ok(figures)
    }
}
