//! The rounds of the warm-up, from which the model can be learned again.

use std::sync::Arc;

use crate::base::{Result, copy_of, filled, vec_with_room};
use crate::catalogue::Catalogue;
use crate::input::Row;
use crate::model::Feedback;

/// After this round everything is frozen.
pub(crate) const WARMUP_ROUNDS: usize = 256;

#[derive(Debug)]
pub(crate) struct KeptRound {
    pub row: Row,
    /// Each with its label's serial, which tells it from a later label in the same slot.
    feedback: Vec<(Feedback, u64)>,
    /// With pair features, a row for each of those.
    pairs: Vec<Row>,
    pub is_full: bool,
}

/// Each round, with the product of the decays that followed it: decays compose by multiplying.
#[derive(Debug, Clone, Default)]
pub(crate) struct History(pub Vec<(Arc<KeptRound>, f64)>);

impl KeptRound {
    pub fn new<'a>(
        row: &Row,
        (feedback, is_full): (&[Feedback], bool),
        pairs: impl Iterator<Item = &'a Row>,
        catalogue: &Catalogue,
    ) -> Result<Arc<Self>> {
        let mut kept = vec_with_room(feedback.len(), "a round of the warm-up")?;
        kept.extend(feedback.iter().map(|&seen| (seen, catalogue.key(seen.slot).serial)));
        let pairs = pairs.map(Row::compact).collect::<Result<_>>()?;
        Ok(Arc::new(Self { row: row.compact()?, feedback: kept, pairs, is_full }))
    }

    /// The pair rows of the labels that are still in the catalogue.
    pub fn pairs<'a>(&'a self, catalogue: &'a Catalogue) -> impl Iterator<Item = &'a Row> {
        let all = self.pairs.iter().zip(&self.feedback);
        all.filter(|(_, (seen, serial))| catalogue.holds(seen.slot, *serial)).map(|(pair, _)| pair)
    }

    /// The feedback on the labels that are still in the catalogue.
    pub fn feedback(&self, catalogue: &Catalogue) -> Result<Vec<Feedback>> {
        let mut left = vec_with_room(self.feedback.len(), "a round of the warm-up")?;
        let held =
            self.feedback.iter().filter(|(seen, serial)| catalogue.holds(seen.slot, *serial));
        left.extend(held.map(|(seen, _)| seen));
        Ok(left)
    }
}

impl History {
    /// Gives each shown label a pair row of zeros, if it has none.
    pub fn add_pairs(&mut self) -> Result<()> {
        for (round, _) in self.0.iter_mut().filter(|(round, _)| round.pairs.is_empty()) {
            let (feedback, what) = (&round.feedback, "a round of the warm-up");
            let (pairs, feedback) =
                (filled(Row::default(), feedback.len(), what)?, copy_of(feedback, what)?);
            *round = Arc::new(KeptRound {
                row: round.row.clone(),
                feedback,
                pairs,
                is_full: round.is_full,
            });
        }
        Ok(())
    }

    /// Frees the feedback on labels that have been removed, as far as there is memory to.
    pub fn drop_removed(&mut self, catalogue: &Catalogue) {
        for (round, _) in &mut self.0 {
            if round.feedback.iter().any(|(seen, serial)| !catalogue.holds(seen.slot, *serial))
                && let Ok(left) = round.feedback(catalogue)
                && let Ok(smaller) = KeptRound::new(
                    &round.row,
                    (&left, round.is_full),
                    round.pairs(catalogue),
                    catalogue,
                )
            {
                *round = smaller;
            }
        }
    }

    pub fn nbytes(&self) -> usize {
        self.0
            .iter()
            .map(|(round, _)| {
                round.row.nbytes()
                    + round.pairs.iter().map(Row::nbytes).sum::<usize>()
                    + size_of_val(&*round.feedback)
            })
            .sum()
    }
}
