//! The calls that give an array for a row, or one with a line for each row of a matrix.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use shortlist_core::Learner;
use shortlist_core::learner::{Among, LONG_WORK, Quantity};

use super::LearnerBase;
use crate::convert::request::{Argument, RequestArguments, eligible_and_pairs};
use crate::convert::scalars::optional;
use crate::convert::{check_order, feedback, ids, within_rows};
use crate::errors::Outcome;

impl LearnerBase {
    pub(super) fn chances<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        shown: &Bound<PyAny>,
        arguments: RequestArguments,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (py, reader) = (x.py(), &self.readers().row);
        if !reader.is_matrix(x)? {
            let (row, shown, request) =
                (reader.row(x)?, ids::shown(shown)?, arguments.for_one(&self.readers())?);
            let work = |learner: &Learner| {
                learner
                    .select_work(row.stored(), &request)
                    .saturating_add(shown.len().saturating_pow(2))
            };
            let chances = self.lock.read(py, work, |learner, watch| {
                learner.propensities(&row, &request, &shown, watch)
            })?;
            return Ok(chances.into_pyarray(py).into_any());
        }
        let held = reader.matrix(x)?;
        let rows = held.matrix()?;
        let shown = feedback::slates(&within_rows("shown", shown, rows.rows())?)?;
        let batch = arguments.for_many(&self.readers(), rows.rows(), None)?;
        let (chances, longest) = self.lock.read(
            py,
            |_| LONG_WORK,
            |learner, watch| learner.propensities_many(&rows, &batch, &shown, watch),
        )?;
        Ok(chances.into_pyarray(py).reshape([rows.rows(), longest])?.into_any())
    }

    pub(super) fn values<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        eligible: Argument,
        pairs: Argument,
        quantity: Quantity,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (py, reader) = (x.py(), &self.readers().row);
        check_order("eligible", eligible, "the answer is")?;
        let work = |learner: &Learner, stored| learner.values_work(stored);
        if !reader.is_matrix(x)? {
            let (row, mut eligible) = (reader.row(x)?, optional("eligible", eligible, ids::ids)?);
            let pairs = self.readers().pairs(pairs, &mut eligible)?;
            let among = Among { eligible: eligible.as_deref(), pairs: pairs.as_deref() };
            let work = |learner: &Learner| work(learner, row.stored());
            let values = self.lock.read(py, work, |learner, watch| {
                learner.values_for_row(&row, among, quantity, watch)
            })?;
            return Ok(values.into_pyarray(py).into_any());
        }
        let held = reader.matrix(x)?;
        let rows = held.matrix()?;
        let (eligible, pairs) = eligible_and_pairs(&self.readers(), eligible, pairs, rows.rows())?;
        let among = |i| Among {
            eligible: eligible.get(i).as_deref(),
            pairs: pairs.as_ref().map(|pairs| pairs.get(i)),
        };
        let (values, labels) = self.lock.read(
            py,
            |learner| work(learner, rows.mean_stored()).saturating_mul(rows.rows()),
            |learner, watch| learner.values(&rows, among, quantity, watch),
        )?;
        Ok(values.into_pyarray(py).reshape([rows.rows(), labels])?.into_any())
    }
}
