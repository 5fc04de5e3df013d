//! What a simulation replays.

use crate::base::{Result, ensure};
use crate::input::Matrix;
use crate::learner::Learner;

/// Fully labelled rows, and the order in which they come.
#[derive(Debug, Clone, Copy)]
pub struct Stream<'a> {
    pub rows: Matrix<'a>,
    /// 1 where a label is relevant.
    pub relevance: Matrix<'a>,
    /// The true chance of that, where it is known.
    pub probabilities: Option<Matrix<'a>>,
    pub order: Option<&'a [i64]>,
}

impl Stream<'_> {
    pub fn rounds(&self) -> usize {
        self.rows.rows()
    }

    /// The number of a round's row.
    pub(super) fn row_of(&self, round: usize) -> usize {
        self.order.map_or(round, |order| order[round] as usize)
    }

    pub(super) fn check(&self, learner: &Learner) -> Result<()> {
        ensure!(
            learner.inputs().pair.is_none(),
            "a simulation has no pair rows, which this learner needs: build it without pair_features"
        );
        let (rounds, labels) = (self.rounds(), learner.labels().len());
        learner.features().check_columns("X", &self.rows)?;
        for (name, matrix) in [("Y", Some(self.relevance)), ("probabilities", self.probabilities)] {
            if let Some(matrix) = matrix {
                matrix.check_rows(name, rounds)?;
                matrix.check_columns(name, labels, "labels")?;
            }
        }
        let within =
            |order: &[i64]| order.len() == rounds && order.iter().all(|&i| (i as usize) < rounds);
        ensure!(self.order.is_none_or(within), "the order does not match the {rounds} rows");
        Ok(())
    }
}
