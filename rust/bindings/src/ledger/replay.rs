//! The steps of `shortlist train`.

use pyo3::prelude::*;
use shortlist_core::{learner, ledger};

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
    let (row, ids) = (learner.readers.row.row(x)?, ids::shown(shown)?);
    let pairs = learner.readers.shown_pairs(pairs, shown, &ids)?;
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
