//! The steps of `shortlist train`.

use pyo3::prelude::*;
use shortlist_core::{evaluation, learner, ledger};

use crate::convert::ids;
use crate::convert::request::Argument;
use crate::errors::Outcome;
use crate::learner::LearnerBase;

/// Learns from a decision, passing over unknown labels, and gives the log-loss from before.
#[pyfunction]
#[pyo3(signature = (learner, x, shown, rewards, pairs=None))]
#[allow(clippy::needless_pass_by_value)]
pub fn learn_logged(
    learner: &LearnerBase,
    x: &Bound<PyAny>,
    shown: &Bound<PyAny>,
    rewards: Vec<f64>,
    pairs: Argument,
) -> Outcome<f64> {
    let (row, ids) = (learner.readers().row.row(x)?, ids::shown(shown)?);
    let pairs = learner.readers().shown_pairs(pairs, shown, &ids)?;
    let shown = learner::Shown { ids: &ids, pairs: pairs.as_deref() };
    learner.learn(
        x.py(),
        |learner| learner.update_work(row.stored(), ids.len()),
        |learner, watch| {
            let loss = learner.log_loss(&row, shown, &rewards)?;
            learner.update_late(&row, shown, learner::Outcome::Rewards(&rewards), watch)?;
            Ok(loss)
        },
    )
}

/// The checksum by which a log names the state of a learner.
#[pyfunction]
pub fn model_checksum(py: Python, learner: &LearnerBase) -> Outcome<u32> {
    learner.lock.read(py, |_| learner::LONG_WORK, ledger::checksum)
}

/// The mean log-loss of the best constant chance, at this click rate.
#[pyfunction]
pub fn constant_log_loss(rate: f64) -> f64 {
    learner::constant_log_loss(rate)
}

/// Estimates position bias from logged slates.
#[pyclass(module = "shortlist._core")]
pub struct ExaminationFit(evaluation::ExaminationFit);

#[pymethods]
impl ExaminationFit {
    #[new]
    fn new() -> Self {
        Self(evaluation::ExaminationFit::default())
    }

    fn add(
        &mut self,
        shown: &Bound<PyAny>,
        positions: Vec<usize>,
        rewards: Vec<f64>,
        propensities: Vec<f64>,
    ) -> Outcome<()> {
        let places = ids::shown(shown)?.into_iter().zip(positions);
        for ((label, position), (reward, chance)) in
            places.zip(rewards.into_iter().zip(propensities))
        {
            self.0.add(label, position, reward, chance);
        }
        Ok(())
    }

    /// The chance of a look at each position, and the clicks that each rests on.
    fn finish(&self) -> Outcome<(Vec<f64>, Vec<f64>)> {
        let evaluation::Examination { chances, clicks } = self.0.finish()?;
        Ok((chances, clicks))
    }
}
