//! The steps of `shortlist train`.

use pyo3::prelude::*;
use shortlist_core::input::Row;
use shortlist_core::{learner, ledger};

use crate::convert::ids;
use crate::errors::Outcome;
use crate::learner::LearnerBase;

/// A row in the columns that a log holds. `None` is a missing value.
#[pyclass(frozen, module = "shortlist._core")]
pub struct LoggedRow(Row);

#[pymethods]
impl LoggedRow {
    #[new]
    fn new(columns: Vec<u32>, values: Vec<Option<f64>>) -> Outcome<Self> {
        shortlist_core::ensure!(columns.len() == values.len(), "the row lacks columns or values");
        let values = values.into_iter().map(|value| value.unwrap_or(f64::NAN));
        Ok(Self(Row::sparse(columns.into_iter().zip(values))))
    }
}

/// Learns from a decision, passing over unknown labels, and gives the log-loss from before.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)]
pub fn learn_logged(
    learner: &LearnerBase,
    x: &Bound<PyAny>,
    shown: &Bound<PyAny>,
    rewards: Vec<f64>,
) -> Outcome<f64> {
    let row = match x.cast::<LoggedRow>() {
        Ok(logged) => logged.get().0.clone(),
        Err(_) => learner.rows.row(x)?,
    };
    let shown = ids::shown(shown)?;
    learner.lock.write(
        x.py(),
        |learner| learner.update_work(row.stored(), shown.len()),
        |learner, watch| {
            let loss = learner.log_loss(&row, &shown, &rewards)?;
            learner.update_late(&row, &shown, learner::Outcome::Rewards(&rewards), watch)?;
            Ok(loss)
        },
    )
}

/// The checksum by which a log names the state of a learner.
#[pyfunction]
pub fn model_checksum(py: Python, learner: &LearnerBase) -> Outcome<u32> {
    learner.lock.read(py, |_| learner::LONG_WORK, ledger::checksum)
}
