//! One request, as a log has it.

use hashbrown::{HashMap, HashSet};

use crate::base::{Id, Result, Watch, ensure};
use crate::input::Row;
use crate::learner::{Learner, Outcome, Shown};
use crate::policy::Request;
use crate::slate::Length;

/// The lists from `shown` to `exposures` have an item for each impression.
#[derive(Debug, Clone, Default)]
pub struct Logged {
    pub row: Row,
    /// Only its size, its filters and its pair rows count.
    pub request: Request,
    pub shown: Vec<Id>,
    /// Ascending, from 0. A log may leave some out.
    pub positions: Vec<usize>,
    pub rewards: Vec<f64>,
    pub propensities: Vec<f64>,
    /// Given only if they are to be weighed by, in place of the propensities.
    pub exposures: Option<Vec<f64>>,
}

impl Logged {
    pub(super) fn check(&self) -> Result<()> {
        let lists = [
            ("reward", Some(&self.rewards)),
            ("propensity", Some(&self.propensities)),
            ("exposure", self.exposures.as_ref()),
        ];
        let count = self.shown.len();
        for (name, values) in lists.into_iter().filter_map(|(name, list)| Some((name, list?))) {
            ensure!(values.len() == count, "each of the {count} labels shown needs one {name}");
            for (id, &value) in self.shown.iter().zip(values) {
                ensure!(
                    (0.0..=1.0 + 1e-6).contains(&value),
                    "the {name} of the label {id} is {value:?}: it must be from 0 to 1"
                );
                ensure!(
                    value > 0.0 || name == "reward",
                    "the {name} of the label {id} is 0, yet it was shown: log it with all its digits"
                );
            }
        }
        ensure!(
            self.positions.len() == count && self.positions.is_sorted_by(|a, b| a < b),
            "each of the {count} labels shown needs a position of its own"
        );
        ensure!(
            self.shown.iter().collect::<HashSet<_>>().len() == count,
            "a label is shown twice: a slate has each once"
        );
        if let Some(pairs) = &self.request.pairs {
            ensure!(
                self.request.eligible.as_ref().is_some_and(|ids| ids.len() == pairs.len()),
                "there must be a pair row for each eligible label"
            );
        }
        Ok(())
    }

    /// How many positions there are up to the last that was logged.
    pub(super) fn depth(&self) -> usize {
        self.positions.last().map_or(0, |last| last.saturating_add(1))
    }

    /// The request as it is put to a policy, which may not have every label that it names.
    pub(super) fn request_for(&self, policy: &Learner) -> Result<Request> {
        let known = |ids: &Vec<Id>| -> Vec<Id> {
            ids.iter().filter(|id| policy.position(id).is_some()).cloned().collect()
        };
        let eligible = self.request.eligible.as_ref().map(known);
        // One position past the log's is enough to tell that the slate goes on.
        let size = match policy.options.length {
            Length::Fixed(own) => {
                Some(self.request.size.unwrap_or(own).min(self.depth().saturating_add(1)))
            }
            Length::Chosen(_) => None,
        };
        Ok(Request {
            size,
            exclude: self.request.exclude.as_ref().map(known),
            pairs: self.pairs_of(eligible.as_deref().unwrap_or_default())?,
            eligible,
            ..Request::default()
        })
    }

    /// The pair rows of some eligible labels, if the request has pair rows.
    pub(super) fn pairs_of(&self, ids: &[Id]) -> Result<Option<Vec<Row>>> {
        let Request { eligible: Some(eligible), pairs: Some(pairs), .. } = &self.request else {
            return Ok(None);
        };
        let (by_id, mut rows): (HashMap<_, _>, _) = (eligible.iter().zip(pairs).collect(), vec![]);
        for id in ids {
            ensure!(by_id.contains_key(id), "the label {id} was shown, but was not eligible");
            rows.push(by_id[id].clone());
        }
        Ok(Some(rows))
    }

    /// Updates a learner with the impressions of the labels that it has.
    pub(super) fn teach(&self, learner: &mut Learner, watch: &mut Watch) -> Result<()> {
        let shown_pairs = self.pairs_of(&self.shown)?;
        // Past the end of `examination`, all positions are alike.
        let distinct = learner.options.examination.as_ref().map_or(0, Vec::len);
        let (mut ids, mut rewards, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (i, id) in self.shown.iter().enumerate() {
            while ids.len() < self.positions[i].min(distinct) {
                // An id of the other kind is no label's, so it only takes up a position.
                ids.push(match id {
                    Id::Str(_) => Id::Int(ids.len() as i64),
                    Id::Int(_) => Id::Str(ids.len().to_string().into()),
                });
                rewards.push(0.0);
            }
            ids.push(id.clone());
            rewards.push(self.rewards[i].min(1.0));
            if let Some(shown_pairs) = &shown_pairs {
                pairs.resize(ids.len(), shown_pairs[i].clone());
            }
        }
        let shown = Shown { ids: &ids, pairs: shown_pairs.is_some().then_some(&pairs) };
        learner.update_late(&self.row, shown, Outcome::Rewards(&rewards), watch)?;
        // It is a private copy, so no one is to be told.
        learner.take_rescaled();
        Ok(())
    }
}
