//! From a tally to estimates with intervals.
//!
//! An interval is only as good as its idea of the largest term. The tally knows what each impression
//! could have earned. But the policy's heaviest choices may never have been shown at all. The weights
//! then fall short of the looks that the policy expects, and that shortfall is allowed for twice:
//!
//! | part | is | and |
//! |---|---|---|
//! | missing | what chance cannot explain | widens each interval by all that it could earn |
//! | hidden | what more could be lost in the weights' noise | stands as one heavy term not yet seen |

use super::interval::{Estimate, two_sided};
use super::tally::{Ratio, Tally};
use super::terms::Terms;

/// The count of requests needed is for a lift of at least this share of the logged clicks.
const LEAST_LIFT: f64 = 0.05;
/// A standard normal is below this four times in five.
const POWER: f64 = 0.8416;

/// What a log says of a policy. Clicks are for each request.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub requests: u64,
    pub ips: Estimate,
    pub snips: Estimate,
    pub dr: Estimate,
    pub logged: Estimate,
    /// `dr` less `logged`, paired by request.
    pub lift: Estimate,
    /// About how many requests served by the policy itself would tell as much.
    pub effective_size: f64,
    pub max_weight: f64,
    pub unsupported: f64,
    /// The weights' mean, if it is too far above 1 for the propensities to be right.
    pub excess_weight: Option<f64>,
    /// Whether `dr` is too far from `ips` for the rows to have been known before their slates.
    pub leaks: bool,
    /// If the lift's interval holds 0, about how many requests in all would settle it.
    pub requests_needed: Option<f64>,
}

impl Summary {
    /// There must have been an impression.
    pub(super) fn of(tally: &Tally, confidence: f64) -> Self {
        let (n, z) = (tally.requests as f64, two_sided(confidence));
        let mean = |part: fn(&Ratio) -> f64| tally.ratios.values().map(part).sum::<f64>() / n;
        let (most, most_logged) = (tally.filled / n, tally.impressions as f64 / n);
        let (looks, snips) = (mean(|it| it.looks), mean(|it| it.looks * it.rate()).min(most));
        let (missing, hidden) = (missing_looks(tally), hidden_weight(tally, confidence));
        // Weights that add up to more than the looks mean wrong propensities, which must not pass
        // for a verdict.
        let shortfall = Estimate::of(&tally.shortfall, two_sided(0.999));
        let excess = if shortfall.high < -0.05 * looks { -shortfall.value } else { 0.0 };
        let bias = if excess > 0.0 { 0.0 } else { bias_of_dr(tally, missing, hidden) };
        let unbiased = |it: Estimate| Estimate {
            low: it.low - bias.max(0.0),
            high: it.high - bias.min(0.0),
            ..it
        };
        let rate = if looks > 0.0 { snips / looks } else { 0.0 };
        // Weights' noise adds to a value as the root of the click rate does. Letting hidden choices
        // earn 1 would make an interval ten times as wide at a rate of 1%, so they may earn 20% there.
        let hidden_rate = (2.0 * rate.max(tally.logged.mean() / most_logged).sqrt()).min(1.0);

        // Whatever the weights were, a request could have gone to either policy alone. With no click
        // to go by, clicks may come a slate at a time.
        let has_clicks = tally.logged.mean() > 0.0;
        let clicks = if has_clicks { tally.logged.most } else { tally.largest.slate as f64 };
        let limits = |terms: &Terms, others: &[f64]| {
            let mut terms = terms.clone();
            others.iter().chain([&clicks]).for_each(|&x| terms.allow(x));
            Estimate::of(&terms, z)
        };
        // An estimator whose mean is `own` credits the missing looks with what it has beyond ips,
        // and the hidden ones with at most `guess` each.
        let widened = |terms: &Terms, least: f64, own: f64, guess: f64| {
            let (loss, gain) = (hidden * guess.min(hidden_rate), hidden * hidden_rate);
            let Estimate { value, low, high } =
                limits(terms, &[least, terms.mean() - loss, terms.mean() + gain]);
            let credit = (own - tally.ips.mean()).clamp(0.0, missing);
            Estimate { value, low: low - credit - excess, high: high + missing - credit + excess }
        };
        let policy = |terms: &Terms, value: f64, guess: f64| {
            widened(terms, 0.0, terms.mean(), guess).around(value, 0.0, most)
        };

        let dr = policy(&tally.dr, tally.dr.mean().clamp(0.0, most), tally.largest.expected);
        let dr = unbiased(dr).around(dr.value, 0.0, most);
        let logged = limits(&tally.logged, &[]).around(tally.logged.mean(), 0.0, most_logged);
        let lift = widened(&tally.lift, -clicks, tally.dr.mean(), tally.largest.expected);
        let lift = unbiased(lift).around(dr.value - logged.value, -logged.high, most - logged.low);
        let effective = tally.weights.powi(2) / tally.squared_weights / most_logged;
        Self {
            requests: tally.requests,
            ips: policy(&tally.ips, tally.ips.mean(), 0.0),
            snips: policy(&tally.snips, snips, rate),
            dr,
            logged,
            lift,
            effective_size: if tally.squared_weights > 0.0 { effective.min(n) } else { 0.0 },
            max_weight: tally.largest.weight,
            unsupported: if looks > 0.0 { (missing / looks).min(1.0) } else { 0.0 },
            excess_weight: (excess > 0.0).then(|| 1.0 + excess / looks),
            leaks: bias != 0.0,
            requests_needed: (lift.low <= 0.0 && lift.high >= 0.0)
                .then(|| requests_needed(tally, lift, z)),
        }
    }
}

/// The most that dr may be off by, or 0 if chance and the weights' shortfall explain how it differs
/// from ips. A row that gives away its label or its click biases dr, and leaves ips as it is.
fn bias_of_dr(tally: &Tally, missing: f64, hidden: f64) -> f64 {
    let mut terms = tally.correction.clone();
    terms.allow(-hidden * tally.largest.expected);
    let Estimate { low, high, .. } = Estimate::of(&terms, two_sided(0.9999));
    if high < 0.0 {
        low
    } else if low > missing {
        high
    } else {
        0.0
    }
}

/// The policy's looks, for each request, that the log has nothing for. A shortfall d that could be
/// off by h counts as √(d² − h²): not at all if chance explains it, and soon in full.
fn missing_looks(tally: &Tally) -> f64 {
    let Estimate { value, low, .. } = Estimate::of(&tally.shortfall, two_sided(0.95));
    if low > 0.0 { (low * (2.0 * value - low)).sqrt() } else { 0.0 }
}

/// The largest weight that may have gone unseen. The log's least propensity bounds it. So does the
/// shortfall, since at an interval's limit an unseen term counts ln(2/(1 − confidence)) times.
fn hidden_weight(tally: &Tally, confidence: f64) -> f64 {
    let room = Estimate::of(&tally.shortfall, two_sided(confidence)).high - missing_looks(tally);
    let fitting = room.max(0.0) * tally.requests as f64 / (2.0 / (1.0 - confidence)).ln();
    fitting.min(tally.largest.chance * tally.largest.inverse_propensity)
}

/// How many requests would tell a lift of the estimated size from 0, four times in five.
///
/// With m times the data, the normal part a of the interval's reach shrinks to a/√m, and the rest b,
/// which stands for events not yet seen, to b/m. This solves a/√m + b/m = the lift.
fn requests_needed(tally: &Tally, lift: Estimate, z: f64) -> f64 {
    let (n, error) = (tally.requests as f64, tally.lift.standard_error());
    let size = lift.value.abs().max(LEAST_LIFT * tally.logged.mean().max(1.0 / n));
    let reach = if lift.value > 0.0 { lift.value - lift.low } else { lift.high - lift.value };
    let (a, b) = ((z + POWER) * error, (reach - z * error).max(0.0));
    let times = ((a + (a * a + 4.0 * b * size).sqrt()) / (2.0 * size)).powi(2);
    // A log that could not tell needs to grow, even for the least lift that is looked for.
    let needed = n * times.max(2.0);
    let unit = 10_f64.powf((needed.log10().floor() - 1.0).max(0.0));
    (needed / unit).ceil() * unit
}
