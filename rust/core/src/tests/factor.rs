//! The triangular factor against plain matrices.

use proptest::prelude::*;

use super::dense::{Label, priors, quads, square};
use super::support::{config, levels, randoms};
use crate::base::simd::{dispatch, flat};

fn is_near(found: f64, wanted: f64) -> bool {
    (found - wanted).abs() <= 1e-9 * (1.0 + wanted.abs())
}

/// Multiplies out L·D·Lᵀ.
fn assert_matches_its_matrices(label: &Label) {
    let (factor, size) = (label.factor(), label.features + 1);
    let weights = [&[factor.head.intercept], flat(factor.weights)].concat();
    let d = [&[factor.head.intercept_variance], flat(factor.diagonal)].concat();
    let l = square(size, |i, j| match (i, j) {
        (0, 0) => 1.0,
        _ if i < j => 0.0,
        (_, 0) => flat(factor.first)[i - 1],
        _ => factor.entry(i - 1, j - 1),
    });
    for (i, row) in label.covariance().into_iter().enumerate() {
        assert!(is_near(weights[i], label.weights[i]), "w[{i}] is {}", weights[i]);
        for (j, wanted) in row.into_iter().enumerate() {
            let found = (0..size).map(|k| l[i][k] * d[k] * l[j][k]).sum();
            assert!(is_near(found, wanted), "P[{i}][{j}] is {found}, not {wanted}");
        }
    }
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn steps_follow_the_plain_formulas(
        features in 0..27usize, prior in priors(), level in levels(),
        steps in 0..60usize, mut random in randoms(),
    ) {
        let mut label = Label::new(features, prior, level);
        label.learn(steps, &mut random);
        assert_matches_its_matrices(&label);
    }

    #[test]
    fn a_decay_mixes_the_evidence_with_the_prior(
        features in 0..27usize, prior in priors(), level in levels(),
        steps in 0..60usize, keep in 0.001..1.0, mut random in randoms(),
    ) {
        let mut label = Label::new(features, prior, level);
        label.learn(steps, &mut random);
        label.decay(keep);
        assert_matches_its_matrices(&label);
    }

    #[test]
    fn moments_are_the_plain_products_and_the_same_alone_or_together(
        features in 0..27usize, prior in priors(), level in levels(),
        steps in 0..60usize, mut random in randoms(),
    ) {
        let mut label = Label::new(features, prior, level);
        label.learn(steps, &mut random);
        let rows = [(); 3].map(|()| random.values(features));
        let (xs, factor) = (rows.each_ref().map(|row| quads(row)), label.factor());
        let together =
            dispatch!(level, |lanes| factor.moments_together(lanes, xs.each_ref().map(|x| &x[..])));
        for ((row, x), together) in rows.iter().zip(&xs).zip(together) {
            let (wanted, mut greatest) = (label.moments(row), 0.0_f64);
            let go_on = |_, so_far| {
                greatest = greatest.max(so_far);
                true
            };
            let (margin, spread) = dispatch!(level, |lanes| {
                let spread = factor.spread(lanes, factor.lead(lanes, 1.0, x), x, go_on, |_, _| ());
                (factor.margin(lanes, x), spread.unwrap())
            });
            prop_assert!(is_near(margin, wanted.margin) && is_near(spread, wanted.spread));
            prop_assert!(greatest <= spread);
            prop_assert_eq!((together.margin, together.spread), (margin, spread));
        }
    }
}
