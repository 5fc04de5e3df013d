//! The estimators, as sums over requests.
//!
//! With w an impression's weight, y its reward and ŷ an estimate of it made beforehand, a request's
//! term is Σ (the policy's expected ŷ at that position + w·(y − ŷ)). Any such ŷ leaves it unbiased.
//!
//! | estimator | ŷ |
//! |---|---|
//! | ips | 0 |
//! | dr | the click model's |
//! | snips | its value is a ratio of sums. Its interval takes for ŷ that ratio so far |

use std::collections::BTreeMap;

use super::terms::Terms;

/// A logged position, and what the policy would have done there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scored {
    /// `None` if the weight is a ratio of exposures, which pools the positions.
    pub position: Option<usize>,
    /// Under exposures, the chance that the position is looked at. Otherwise 1.
    pub look: f64,
    pub weight: f64,
    pub reward: f64,
    /// ŷ for the label that was shown.
    pub estimate: f64,
    /// The chance that the policy shows any label here.
    pub filled: f64,
    /// Σ π·ŷ over the labels.
    pub expected: f64,
    /// The weight's denominator, and the most that its numerator could be for any label.
    pub propensity: f64,
    pub top_chance: f64,
}

/// The sums behind snips, for one position.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ratio {
    /// The looks that the policy expects.
    pub looks: f64,
    weighted_looks: f64,
    weighted_rewards: f64,
}

impl Ratio {
    pub fn rate(&self) -> f64 {
        if self.weighted_looks > 0.0 { self.weighted_rewards / self.weighted_looks } else { 0.0 }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    pub requests: u64,
    pub impressions: u64,
    pub ips: Terms,
    pub snips: Terms,
    pub dr: Terms,
    pub logged: Terms,
    pub lift: Terms,
    /// The looks that the policy expects, less the weighted looks. Its mean is 0 if the log could
    /// have made each of the policy's choices.
    pub shortfall: Terms,
    /// dr less ips. Its mean is then 0 too, unless ŷ knows something of what was shown.
    pub correction: Terms,
    pub ratios: BTreeMap<Option<usize>, Ratio>,
    pub filled: f64,
    pub weights: f64,
    pub squared_weights: f64,
    pub largest: Largest,
}

/// The largest of each, so far.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Largest {
    pub slate: usize,
    pub weight: f64,
    pub chance: f64,
    pub inverse_propensity: f64,
    pub expected: f64,
}

/// Adds a request's term, in which an impression's reward has the factor w − `less`. The term could
/// as well have had any one reward at 0 or at 1.
fn add_term(terms: &mut Terms, term: f64, scored: &[Scored], less: f64) {
    terms.add(term);
    for Scored { weight, reward, .. } in scored {
        terms.allow(term + (weight - less) * (1.0 - reward));
        terms.allow(term - (weight - less) * reward);
    }
}

impl Tally {
    pub fn add(&mut self, scored: &[Scored]) {
        let sum = |part: &dyn Fn(&Scored) -> f64| scored.iter().map(part).sum::<f64>();
        let logged = sum(&|it| it.reward);
        let dr = sum(&|it| it.expected + it.weight * (it.reward - it.estimate));
        let snips = sum(&|it| {
            let rate = self.ratios.get(&it.position).map_or(0.0, Ratio::rate).min(1.0) * it.look;
            it.filled * rate + it.weight * (it.reward - rate)
        });
        add_term(&mut self.ips, sum(&|it| it.weight * it.reward), scored, 0.0);
        add_term(&mut self.snips, snips, scored, 0.0);
        add_term(&mut self.dr, dr, scored, 0.0);
        add_term(&mut self.lift, dr - logged, scored, 1.0);
        self.logged.add(logged);
        self.logged.allow(logged + scored.iter().map(|it| 1.0 - it.reward).fold(0.0, f64::max));
        self.shortfall.add(sum(&|it| it.look * (it.filled - it.weight)));
        self.shortfall.allow(sum(&|it| it.look * it.filled));
        self.correction.add(sum(&|it| it.expected - it.weight * it.estimate));
        self.correction.allow(sum(&|it| it.expected));
        for it in scored {
            let ratio = self.ratios.entry(it.position).or_default();
            ratio.looks += it.look * it.filled;
            ratio.weighted_looks += it.look * it.weight;
            ratio.weighted_rewards += it.weight * it.reward;
            self.filled += it.filled;
            self.weights += it.weight;
            self.squared_weights += it.weight * it.weight;
            let largest = &mut self.largest;
            largest.weight = largest.weight.max(it.weight);
            largest.chance = largest.chance.max(it.top_chance);
            largest.inverse_propensity = largest.inverse_propensity.max(it.propensity.recip());
            largest.expected = largest.expected.max(it.expected);
        }
        self.requests += 1;
        self.impressions += scored.len() as u64;
        self.largest.slate = self.largest.slate.max(scored.len());
    }
}
