//! Each store's bounds against its exact moments.

use proptest::collection::vec;
use proptest::prelude::*;

use super::{Effort, Kernels, Local, Memo, Point};
use crate::linalg::bound::{LANES, Shift, Shifts};
use crate::model::buffers::ColumnSums;
use crate::rule::WidthParams;
use crate::scaling::Scaled;
use crate::tests::support::{Random, changes, config, kinds, randoms};

fn check_bounds(store: &impl Kernels, labels: usize, magnitude: f64, random: &mut Random) {
    let (features, effort) = (store.shape().features, &mut Effort::default());
    let memo = &mut Memo::default();
    let mut point = || {
        let values = random.values(features).iter().map(|x| x * magnitude).collect();
        let (row, mut point) =
            (Scaled { columns: (0..features as u32).collect(), values }, Point::default());
        store.shape().prepare(&row, &mut point).unwrap();
        store.locate(&mut point);
        point
    };
    let points = [(); 5].map(|()| point());
    let [radius, cap] = [(); 2].map(|()| [1.0, f64::INFINITY][random.below(2)]);
    let params = WidthParams { radius, cap, factor: 0.7, ..WidthParams::default() };
    let padded = labels.next_multiple_of(LANES);
    let multiples: Vec<f32> = (0..5 * padded).map(|_| random.below(3) as f32).collect();
    let mut bounds = multiples.clone();
    let none = [Shift::default()];
    let shifted = points.each_ref().map(|point| (point, Shifts(&none)));
    store.bound_all(&shifted, &params, &mut bounds, &mut ColumnSums::default(), effort).unwrap();
    for (row, point) in points.iter().enumerate() {
        for index in 0..labels {
            let exact = store.moments(index, point, |_| 0.0, effort, memo).unwrap();
            let (ceiling, at) = (store.ceiling(index, point, effort), row * padded + index);
            assert!(ceiling.margin == exact.margin && ceiling.spread >= exact.spread);
            let width = (0.7 * exact.spread.sqrt()).min(cap);
            let score = exact.margin.clamp(-radius, radius) + f64::from(multiples[at]) * width;
            assert!(f64::from(bounds[at]) >= score, "{} for {score}", bounds[at]);
            let needed = |_| exact.spread * (1.0 - 1e-9);
            assert!(store.moments(index, point, needed, effort, memo).is_some(), "it was given up");
        }
    }
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn no_bound_of_either_store_is_below_the_exact_score(
        kind in kinds(1..30, 0..40), changes in vec(changes(60), 1..8),
        power in prop_oneof![3 => -1..3, 1 => -30..30], mut random in randoms(),
    ) {
        let model = kind.after(&changes).model;
        let (labels, magnitude) = (model.shown.len(), 10f64.powi(power));
        prop_assume!(labels > 0);
        either!(model.store_as::<Local>().unwrap(), store => {
            check_bounds(store, labels, magnitude, &mut random);
        });
    }
}
