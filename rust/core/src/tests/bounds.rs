//! A factor's bounds are never below the exact values, and not far above them.

use proptest::prelude::*;

use super::dense::{Label, dot, inverse, priors, quads, square, times};
use super::support::{config, levels, randoms};
use crate::base::simd::dispatch;
use crate::linalg::bound::{LANES, round_up};
use crate::linalg::bound::{Shift, Shifts};
use crate::linalg::narrow::{Narrow, NarrowRow};
use crate::linalg::sketch::Sketch;
use crate::rule::WidthParams;

fn narrowed(label: &Label, x: &[f64]) -> NarrowRow {
    let mut row = NarrowRow::default();
    dispatch!(label.level, |lanes| row.set(lanes, &quads(x), dot(x, x)));
    row
}

/// M, the covariance of the features' weights given the intercept.
fn conditional(label: &Label) -> Vec<Vec<f64>> {
    inverse(&square(label.features, |i, j| label.precision[i + 1][j + 1])).unwrap()
}

fn is_under_its_ceiling(label: &Label) -> bool {
    let (m, ceiling) = (conditional(label), label.factor().head.ceiling);
    inverse(&square(label.features, |i, j| f64::from(i == j) * ceiling - m[i][j])).is_some()
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn a_score_that_is_rounded_up_is_no_lower(score in any::<f64>()) {
        prop_assert!(f64::from(round_up(score)) >= score);
    }

    #[test]
    fn the_ceiling_falls_and_stays_above_every_eigenvalue(
        features in 1..14usize, prior in priors(), level in levels(),
        keep in 0.01..1.0, mut random in randoms(),
    ) {
        let mut label = Label::new(features, prior, level);
        for _ in 0..60 {
            label.learn(5 * features, &mut random);
            prop_assert!(is_under_its_ceiling(&label));
        }
        prop_assert!(label.factor().head.ceiling < 0.9 * prior.variance);
        label.decay(keep);
        prop_assert!(is_under_its_ceiling(&label));
    }

    #[test]
    fn the_narrow_copy_bounds_the_score_at_any_magnitude(
        features in 0..40usize, prior in priors(), level in levels(), steps in 0..150usize,
        power in prop_oneof![3 => -1..3, 1 => -30..30], index in 0..LANES, mut random in randoms(),
    ) {
        let mut label = Label::new(features, prior, level);
        label.learn(steps, &mut random);
        let mut narrow = Narrow::new(features.div_ceil(4));
        narrow.resize(LANES);
        dispatch!(level, |lanes| narrow.set(lanes, index, &label.factor()));
        let (radius, cap) = (f64::INFINITY, f64::INFINITY);
        let params = WidthParams { radius, cap, factor: 0.7, ..WidthParams::default() };
        for multiple in [0.0, 0.0, 0.0, 1.0, 3.0] {
            let x: Vec<_> = random.values(features).iter().map(|x| x * 10f64.powi(power)).collect();
            let (row, exact) = (narrowed(&label, &x), label.moments(&x));
            let mut bounds = [multiple; LANES];
            dispatch!(level, |lanes| narrow.bound(lanes, [&row], [Shifts(&[Shift::default()])], &params, &mut bounds));
            let score = exact.margin + f64::from(multiple) * 0.7 * exact.spread.sqrt();
            let above = f64::from(bounds[index]) - score;
            prop_assert!(above >= 0.0, "{above}");
            let reach = (dot(&label.weights, &label.weights) * (1.0 + dot(&x, &x))).sqrt();
            prop_assert!(multiple > 0.0 || power > 10 || above < 1e-3 * reach, "{above}");
        }
    }

    #[test]
    fn a_sketch_bounds_the_spread_closely_and_still_does_when_stale(
        features in 29..50usize, prior in priors(), level in levels(),
        steps in 0..100usize, mut random in randoms(),
    ) {
        let (mut label, sketch) = (Label::new(features, prior, level), Sketch::default());
        label.learn(steps, &mut random);
        for _ in 0..20 {
            dispatch!(level, |lanes| sketch.note_loss(lanes, &label.factor(), true));
        }
        for most in [1.02, f64::INFINITY] {
            let x = random.values(features);
            let (row, exact) = (narrowed(&label, &x), dot(&x, &times(&conditional(&label), &x)));
            let bound = dispatch!(level, |lanes| sketch.bound(lanes, &row)).unwrap();
            prop_assert!(exact <= bound && bound <= most * exact, "{bound} for {exact}");
            label.learn(5, &mut random);
        }
    }
}
