use proptest::prelude::*;

use super::interval::{Estimate, two_sided};
use super::terms::Terms;
use crate::base::hash::mix;
use crate::tests::support::config;

fn terms(values: impl IntoIterator<Item = f64>) -> Terms {
    let mut terms = Terms::default();
    values.into_iter().for_each(|x| terms.add(x));
    terms
}

/// The chance of at most `k` successes in `n`.
fn binomial_up_to(k: u32, n: u32, p: f64) -> f64 {
    let (mut term, mut sum) = ((1.0 - p).powi(n as i32), 0.0);
    for i in 0..=k {
        sum += term;
        term *= f64::from(n - i) / f64::from(i + 1) * p / (1.0 - p);
    }
    sum
}

#[test]
fn the_normal_quantiles_are_the_tables() {
    assert!((two_sided(0.95) - 1.959_964).abs() < 1e-6);
    assert!((two_sided(0.999) - 3.290_527).abs() < 1e-6);
}

#[test]
fn limits_for_zeros_and_ones_are_clopper_and_pearsons() {
    for (k, n) in [(0, 10), (0, 5000), (1, 5000), (5, 5000), (3, 20), (200, 1000)] {
        let mut terms = terms((0..n).map(|i| f64::from(i < k)));
        terms.allow(1.0);
        let Estimate { low, high, .. } = Estimate::of(&terms, two_sided(0.95));
        assert!((binomial_up_to(k, n, high) - 0.025).abs() < 0.001, "{k} of {n}: {high}");
        if k == 0 {
            assert_eq!(low, 0.0);
        } else {
            assert!((binomial_up_to(k - 1, n, low) - 0.975).abs() < 0.001, "{k} of {n}: {low}");
        }
    }
}

#[test]
fn limits_for_heavy_terms_are_quantiles_of_randomly_weighted_means() {
    let uniform = |i: u64| ((mix(i + 1) >> 11) as f64 + 0.5) / (1_u64 << 53) as f64;
    let values: Vec<f64> = (0..60).map(|i| uniform(i).powf(-0.9) - 3.0).collect();
    let terms = terms(values.clone());
    let Estimate { low, high, .. } = Estimate::of(&terms, two_sided(0.9));
    let share_below = |limit: f64, extra: f64| {
        let is_below = |draw: &u64| {
            let all = values.iter().chain([&extra]).zip(100 * draw..);
            all.map(|(x, i)| -uniform(i).ln() * (x - limit)).sum::<f64>() < 0.0
        };
        (1..=40_000).filter(is_below).count() as f64 / 40_000.0
    };
    assert!((share_below(low, terms.least) - 0.05).abs() < 0.005);
    assert!((share_below(high, terms.most) - 0.95).abs() < 0.005);
}

#[test]
fn a_million_terms_are_kept_as_a_few_hundred_with_their_variance() {
    let terms = terms((0..1_000_000).map(f64::from));
    let squares: f64 = terms.points().map(|(x, count)| count * (x - 499_999.5).powi(2)).sum();
    assert!(terms.points().count() < 400);
    assert!((squares / 1e6 / (1e12 / 12.0) - 1.0).abs() < 1e-9);
}

#[test]
fn a_lopsided_bin_keeps_its_variance_within_the_range() {
    for sign in [1.0, -1.0] {
        let terms = terms([0.0, 0.0, sign * 3e-16]);
        let Estimate { low, high, .. } = Estimate::of(&terms, two_sided(0.99));
        assert!(terms.least <= low && high <= terms.most, "{low} to {high}");
        let squares: f64 = terms.points().map(|(x, count)| count * x * x).sum();
        assert!((squares / 9e-32 - 1.0).abs() < 1e-9);
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn limits_stay_in_order_within_the_range(
        values in prop::collection::vec(
            prop_oneof![Just(0.0), Just(1.0), -3.0..3.0, (-30.0..30.0).prop_map(|e| 10_f64.powf(e))],
            1..40,
        ),
    ) {
        let terms = terms(values);
        let [narrow, wide] = [0.8, 0.99].map(|level| Estimate::of(&terms, two_sided(level)));
        let slack = 1e-12 * (terms.most - terms.least);
        let ends =
            [terms.least, wide.low, narrow.low, narrow.value, narrow.high, wide.high, terms.most];
        prop_assert!(ends.is_sorted_by(|a, b| *a <= b + slack), "{ends:?}");
    }
}
