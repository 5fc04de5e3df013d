//! What a policy would have earned on the requests of a log.
//!
//! | stage | gives |
//! |---|---|
//! | `logged` | a request, with what was shown and how likely that was |
//! | the learner, or `choices` | the policy's chance of each label at each position |
//! | `click_model` | an estimate of each of those labels' rewards |
//! | `tally` | a term for each estimator, kept in the bounded sums of `terms` |
//! | `interval` | limits for their means |
//! | `summary` | those limits, widened for what the log never showed |

mod choices;
mod click_model;
mod examination;
mod interval;
mod logged;
mod summary;
mod tally;
mod terms;
#[cfg(test)]
mod tests;

use crate::base::{Id, Result, Watch, ensure};
use crate::learner::{Among, Inputs, Learner, PositionChances};
use crate::policy::{Explore, Request};
use click_model::ClickModel;
use tally::{Scored, Tally};

pub use examination::{Examination, ExaminationFit};
pub use interval::Estimate;
pub use logged::Logged;
pub use summary::Summary;

/// A smaller propensity counts as this, so that no square of a weight overflows.
const LEAST_PROPENSITY: f64 = 1e-30;

#[derive(Debug, Clone)]
pub struct Settings {
    pub explore: Explore,
    pub epsilon: f64,
    pub examination: Option<Vec<f64>>,
    pub confidence: f64,
}

/// Judges one policy, a request at a time. After an error its sums mean nothing.
pub struct Evaluator {
    settings: Settings,
    clicks: ClickModel,
    tally: Tally,
    /// The expected number of requests in which a learner's slate went on past the log's.
    overruns: f64,
}

impl Evaluator {
    /// `inputs` are the policy's or, if it is no learner, those of the log's rows.
    pub fn new(inputs: &Inputs, settings: Settings, watch: &mut Watch) -> Result<Self> {
        let Settings { epsilon, confidence, .. } = settings;
        ensure!((0.0..=1.0).contains(&epsilon), "epsilon is {epsilon:?}: it must be from 0 to 1");
        ensure!(
            confidence > 0.0 && confidence < 1.0,
            "confidence is {confidence:?}: it must be above 0 and below 1, such as 0.95"
        );
        let clicks = ClickModel::new(inputs, settings.examination.clone(), watch)?;
        Ok(Self { settings, clicks, tally: Tally::default(), overruns: 0.0 })
    }

    /// Scores what a learner would have shown.
    pub fn add(&mut self, policy: &Learner, logged: &Logged, watch: &mut Watch) -> Result<()> {
        logged.check()?;
        let Settings { explore, epsilon, .. } = self.settings;
        let request = Request { explore, epsilon, ..logged.request_for(policy)? };
        let choices = policy.position_chances(&logged.row, &request, watch)?;
        self.overruns +=
            (0..choices.labels.len()).map(|k| choices.at(k, logged.depth())).sum::<f64>();
        self.clicks.meet(&choices.labels, Some(policy))?;
        self.score(&choices, logged, Some(policy), watch)
    }

    /// As [`add`](Self::add), after which the learner learns from the request.
    pub fn add_and_teach(
        &mut self,
        policy: &mut Learner,
        logged: &Logged,
        watch: &mut Watch,
    ) -> Result<()> {
        self.add(policy, logged, watch)?;
        logged.teach(policy, watch)
    }

    /// Scores a slate that was chosen elsewhere. Under epsilon, the request must list `eligible`.
    pub fn add_slate(&mut self, slate: &[Id], logged: &Logged, watch: &mut Watch) -> Result<()> {
        logged.check()?;
        let eligible = logged.request.eligible.as_deref().unwrap_or_default();
        let choices = choices::of_slate(slate, eligible, self.settings.epsilon, logged.depth())?;
        self.score(&choices, logged, None, watch)
    }

    fn score(
        &mut self,
        choices: &PositionChances,
        logged: &Logged,
        policy: Option<&Learner>,
        watch: &mut Watch,
    ) -> Result<()> {
        let (model, pairs) = (&mut self.clicks, logged.pairs_of(&choices.labels)?);
        let among = Among { eligible: Some(&choices.labels), pairs: pairs.as_deref() };
        let (chances, trust) = (model.chances(&logged.row, among, watch)?, model.trust());
        let mut scored = Vec::with_capacity(logged.shown.len());
        for (i, (id, &position)) in logged.shown.iter().zip(&logged.positions).enumerate() {
            let (look, reward) = (model.look(position), logged.rewards[i]);
            let k = choices.labels.iter().position(|other| other == id);
            let chance_at = |position| k.map_or(0.0, |k| choices.at(k, position));
            let (own, logs) = match &logged.exposures {
                Some(exposures) => {
                    let looks = logged.positions.iter().map(|&j| model.look(j) * chance_at(j));
                    (looks.sum(), exposures[i])
                }
                None => (chance_at(position), logged.propensities[i]),
            };
            let (mut filled, mut expected, mut top) = (0.0, 0.0, 0.0_f64);
            for (k, chance) in chances.iter().enumerate() {
                top = top.max(choices.at(k, position));
                filled += choices.at(k, position);
                expected += choices.at(k, position) * chance;
            }
            let estimate = k.map_or(0.0, |k| look * chances[k]);
            // Where the weight is 0 the estimate is not used, so its fit does not matter.
            if own > 0.0 {
                model.compare(estimate, reward);
            }
            let (pooled, propensity) = (logged.exposures.is_some(), logs.max(LEAST_PROPENSITY));
            scored.push(Scored {
                position: (!pooled).then_some(position),
                look: if pooled { look } else { 1.0 },
                weight: own / propensity,
                reward,
                estimate: trust * estimate,
                filled,
                expected: trust * look * expected,
                propensity,
                top_chance: if pooled { (top * logged.shown.len() as f64).min(1.0) } else { top },
            });
        }
        self.tally.add(&scored);
        model.meet(&logged.shown, policy)?;
        model.learn(logged, watch)
    }

    /// The share of requests in which a learner would have filled a position past the last logged.
    pub fn overrun_share(&self) -> f64 {
        self.overruns / self.tally.requests.max(1) as f64
    }

    pub fn summary(&self) -> Result<Summary> {
        ensure!(self.tally.impressions > 0, "no label was shown, so there is nothing to go by");
        Ok(Summary::of(&self.tally, self.settings.confidence))
    }
}
